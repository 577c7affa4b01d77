package gmm

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// maxShownRows limits the rows that a returned dataset displays.
const maxShownRows = 60

// SummarizeClusters returns the distribution of each column within each cluster, in the units of the data.
//
// The result has a row for each column and cluster, and in a text column for each category. Its
// columns are "column", "cluster", the cluster's "weight", and the "mean" and standard "deviation".
// The mean of a category, such as "island=Dream", is its probability.
func (m *Model) SummarizeClusters() *qnn.Dataset {
	if err := m.getCore().CheckFitted(); err != nil {
		return &qnn.Dataset{Err: err}
	}
	schema, componentCount := m.data.Schema, m.K()
	rowCount := componentCount * len(schema.Features)
	summary := &qnn.Dataset{
		Name: "Clusters", X: mat.NewDense(rowCount, 3, nil), Features: []string{"weight", "mean", "deviation"},
		Aside:  map[string][]string{"column": make([]string, rowCount), "cluster": slices.Repeat(schema.Classes, len(schema.Features))},
		Header: []qnn.ColumnHeader{{Name: "column"}, {Name: "cluster"}}, ShownRowCount: maxShownRows,
	}
	for k, g := range m.data.gaussians {
		means, variances := m.computeMarginalMoments(k)
		for _, c := range m.data.encoding.categorical {
			if c.findMode(g.probabilities) < 0 { // the column had no observed cell
				c.setLevel(means, -1)
				c.setLevel(variances, -1)
			}
		}
		for j, feature := range schema.Features {
			summary.Aside["column"][j*componentCount+k] = feature
			summary.X.SetRow(j*componentCount+k, []float64{g.weight, means[j], math.Sqrt(variances[j])})
		}
	}
	return summary
}

func (m *Model) buildSummary() qnn.Table {
	table := m.buildComponentTable("Gaussian mixture")
	if m.data.rowCount > 0 {
		icl := ""
		if !math.IsNaN(m.ICL()) {
			icl = fmt.Sprintf(", ICL %.2f", m.ICL())
		}
		table.Notes = append(table.Notes, fmt.Sprintf("On %d rows: log-likelihood %.2f, BIC %.2f%s, AIC %.2f.", m.data.rowCount, m.LogLikelihood(), m.BIC(), icl, m.AIC()))
	}
	return table
}

func (c *Classifier) buildSummary() qnn.Table {
	table := c.buildComponentTable("Mixture classifier")
	if t := c.data.tuning; t != nil {
		pooling := t.Pooling
		if pooling == math.MaxFloat64 {
			pooling = math.Inf(1)
		}
		note := fmt.Sprintf("Cross-validation chose %s for a class of average size, with Pooling %g and Shrinkage %g.", names.FormatCount(t.ComponentCount, "component"), pooling, t.Shrinkage)
		if t.RunCount > 1 {
			note += fmt.Sprintf(" The mixtures of %d runs are averaged.", t.RunCount)
		}
		table.Notes = append(table.Notes, note)
	}
	return table
}

// buildComponentTable returns a table of the weights, and of the mean or the most probable
// category of each column. It is truncated if it is large.
func (m *mixture) buildComponentTable(title string) qnn.Table {
	const maxRows, maxColumns = 40, 8
	data, columns := &m.data, m.data.Schema.Columns()
	componentCount, shownColumns := len(data.gaussians), columns[:min(len(columns), maxColumns)]
	table := qnn.Table{Title: title + " " + data.form.formatModelName(componentCount, len(data.Schema.Features)), Header: []string{"", "weight"}}
	for _, c := range shownColumns {
		table.Header = append(table.Header, c.Name)
	}
	rowNoun, groups := "component", m.groupComponents()
	if len(groups) < componentCount {
		rowNoun = "class"
	}
	for _, group := range groups[:min(len(groups), maxRows)] {
		weight, means := m.computeGroupMean(group.components)
		row := []any{data.Schema.Classes[group.label], weight}
		for _, c := range shownColumns {
			row = append(row, m.formatCenter(c, means))
		}
		table.Add(row...)
	}
	note := "The weight and mean of each " + rowNoun
	if len(groups) > maxRows {
		note += fmt.Sprintf(", for the first %d", maxRows)
	}
	if len(columns) > maxColumns {
		note += fmt.Sprintf(", in the first %d of %d columns", maxColumns, len(columns))
	}
	table.Notes = append(table.Notes, fmt.Sprintf("%s; %v covariances, %d parameters.", note, data.form, data.parameterCount))
	if categorical := m.listCategoricalColumns(); categorical != nil {
		table.Notes = append(table.Notes, fmt.Sprintf("Categorical within each component: %s.", names.FormatList(categorical)))
	}
	if data.History.Status != qnn.NotFitted {
		table.Notes = append(table.Notes, fmt.Sprintf("EM %v.", data.History))
	}
	if floored := listFloored(data.gaussians); floored != nil {
		table.Notes = append(table.Notes, fmt.Sprintf("A variance is held at the floor in components %v: their rows are too few, or do not vary in every direction.", floored))
	}
	if data.Scaler.Fill != nil {
		table.Notes = append(table.Notes, data.Scaler.Notes()...)
	} else if data.Scaler.Missing > 0 {
		table.Notes = append(table.Notes, fmt.Sprintf("Missing cells (%d in training) are marginalized: a row counts by its observed cells.", data.Scaler.Missing))
	}
	return table
}

// A componentGroup is the components behind one row of a summary.
type componentGroup struct {
	label      int
	components []int
}

// groupComponents returns a group for each component or, if cross-validation chose them, for each class.
func (m *mixture) groupComponents() (groups []componentGroup) {
	for k, label := range m.listComponentLabels() {
		if k == 0 || m.data.tuning == nil || label != groups[len(groups)-1].label {
			groups = append(groups, componentGroup{label: label})
		}
		groups[len(groups)-1].components = append(groups[len(groups)-1].components, k)
	}
	return groups
}

// computeGroupMean returns the total weight of some components, and their mean in the units of the data.
func (m *mixture) computeGroupMean(components []int) (weight float64, mean []float64) {
	mean = make([]float64, len(m.data.Schema.Features))
	for _, k := range components {
		g := &m.data.gaussians[k]
		own, _ := m.computeCategoricalMoments(k)
		m.unscaleContinuous(own, g.mean)
		floats.Sub(own, mean)
		weight += g.weight
		floats.AddScaled(mean, g.weight/weight, own)
	}
	return weight, mean
}

// formatCenter returns the table cell of column c: its mean, or its most probable category with the probability.
func (m *mixture) formatCenter(c qnn.Column, means []float64) any {
	if slices.ContainsFunc(m.data.encoding.categorical, func(own categoricalColumn) bool { return own.features[0] == c.Features[0] && own.start == own.end }) {
		return "" // the column had no observed cell
	}
	if c.Kind == qnn.NumericColumn {
		return means[c.Features[0]]
	}
	mode := 0
	for level, j := range c.Features {
		if means[j] > means[c.Features[mode]] {
			mode = level
		}
	}
	return fmt.Sprintf("%s %.0f%%", names.FormatCategory(c.Categories[mode]), 100*means[c.Features[mode]])
}

// listCategoricalColumns returns the names of the columns that are not Gaussian.
func (m *mixture) listCategoricalColumns() (columnNames []string) {
	for _, c := range m.data.Schema.Columns() {
		if _, isContinuous := slices.BinarySearch(m.data.encoding.continuous, c.Features[0]); !isContinuous {
			columnNames = append(columnNames, c.Name)
		}
	}
	return columnNames
}
