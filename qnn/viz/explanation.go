package viz

import (
	"errors"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// PlotImportance draws a bar for each of the 20 most important columns, with one standard deviation over the shuffles.
func PlotImportance(importance *eval.Importance) Figure {
	const kind, maxBars = "permutation importance", 20
	if importance == nil || len(importance.Columns) == 0 {
		return newFailedFigure(kind, errors.New("the importance is nil or empty"))
	}
	var columnNames []string
	var losses []eval.Sample
	for _, c := range importance.Columns[:min(len(importance.Columns), maxBars)] {
		columnNames, losses = append(columnNames, c.Name), append(losses, c.Losses)
	}
	means, deviations := computeSampleMoments(losses)
	f := plotRowBars(kind, columnNames, Series{Y: means}.PlusMinus(deviations)).XLabel(importance.FormatQuantity() + " when shuffled")
	if len(columnNames) < len(importance.Columns) {
		f.Scene.addNote("The %d most important of %d columns.", maxBars, len(importance.Columns))
	}
	return f
}

// PlotPartialDependence draws a panel for each column: a curve if it is numeric, and bars if it is categorical. It
// shows the positive class of two, and otherwise every class. The panels share one range of probabilities.
func PlotPartialDependence(p *eval.PartialDependence) Figure {
	const kind = "partial dependence"
	if p == nil || len(p.Columns) == 0 {
		return newFailedFigure(kind, errors.New("the partial dependence is nil or empty"))
	} else if len(p.Classes) > maxGroups {
		return newFailedFigure(kind, fmt.Errorf("the model has %d classes, expected at most %d", len(p.Classes), maxGroups))
	}
	label, highest := "mean probability", 0.0
	if p.Positive != "" {
		label = fmt.Sprintf("mean p(%s)", truncateName(p.Positive))
	}
	allSeries := make([][]Series, len(p.Columns))
	for j, c := range p.Columns {
		for k, means := range c.Probabilities[:min(len(c.Probabilities), len(p.Classes))] {
			series := Series{Name: p.Classes[k], X: c.Values, Y: means}
			if series.Name == p.Positive {
				series.Name = ""
			} else if p.Positive != "" {
				continue
			}
			if len(means) == 0 {
				return newFailedFigure(kind, fmt.Errorf("column %.80q has only missing cells", c.Name))
			} else if len(means) < 12 {
				series.Style = LineDots
			}
			allSeries[j], highest = append(allSeries[j], series), max(highest, slices.Max(means))
		}
	}
	panels := make([]Figure, len(p.Columns))
	for j, c := range p.Columns {
		if c.Categories == nil {
			panels[j] = Curves(allSeries[j]...).XLabel(truncateName(c.Name)).YLabel(label).YRange(0, 1.05*highest)
			panels[j].Scene.Kind = kind
			continue
		}
		const maxBars = 14
		categories := make([]string, min(len(c.Categories), maxBars))
		for i := range categories {
			categories[i] = names.FormatCategory(c.Categories[i])
		}
		for k, series := range allSeries[j] {
			allSeries[j][k].Y = series.Y[:min(len(series.Y), maxBars)]
		}
		if panels[j] = plotRowBars(kind, categories, allSeries[j]...).YLabel(truncateName(c.Name)).XLabel(label).XRange(0, 1.05*highest); len(c.Categories) > maxBars {
			panels[j].Scene.addNote("The %d most frequent categories.", maxBars)
		}
	}
	if len(panels) == 1 {
		return panels[0]
	}
	return Grid(panels...)
}
