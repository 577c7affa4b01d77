package viz

import (
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Boundary draws the decision region of each class or cluster of the model, under the
// rows of d as [Scatter] draws them. Columns and classes are matched to the model's by
// name, or by position for a model that was fitted to a matrix without names.
// Unlabeled rows get the predicted labels. With labeled rows, a cluster has the color
// of its majority class. Of more than 5,000 rows a stratified sample is drawn, so that
// the regions stay visible.
//
// With more than two features, the regions are a 2-D slice through the mean of d. A
// row outside that slice can be projected into a region other than its own, so
// misclassified rows are circled, if there are at most 60.
func Boundary(model qnn.Predictor, d *qnn.Dataset, features ...string) Figure {
	const kind = "decision regions"
	s, err := buildBoundaryScene(kind, model, d, features)
	if err != nil {
		return newFailedFigure(kind, err)
	}
	regions, _ := findLayer[*regionLayer](&s)
	if points := regions.Points; len(points.X) > maxSampledRows {
		regions.Points = points.selectPoints(sampleStratified(len(points.X), points.Labels, len(points.LabelNames), maxSampledRows))
		s.addNote("Points sampled from %d rows.", len(points.X))
	}
	return Figure{s}
}

func buildBoundaryScene(kind string, model qnn.Predictor, d *qnn.Dataset, features []string) (scene, error) {
	if arg.IsNil(model) {
		return scene{}, errNilModel
	}
	if err := d.Validate(); err != nil {
		return scene{}, err
	}
	d, labelNames, isClustering := matchDataset(model, d)
	data, err := projectDataset(d, 2, features)
	if err != nil {
		return scene{}, err
	}
	s, points := data.buildScatter(kind, d)
	regions := &regionLayer{Points: points}
	s.Model, s.Layers = model, newLayerStack(regions)
	if !hasDefaultFeatureNames(model) {
		regions.Schema = qnn.Schema{Features: d.Features, Categories: d.Categories}.Clone()
	}
	if m, ok := model.(interface{ History() qnn.History }); ok {
		h := m.History()
		if s.Title = h.Model; h.Status == qnn.Interrupted {
			s.addNote("The fit was interrupted.")
		}
	}
	probabilities, err := model.Probabilities(regions.wrapInDataset(mat.NewDense(1, len(data.Center), slices.Clone(data.Center))))
	if err != nil {
		return s, err
	}
	_, labelCount := probabilities.Dims()
	for k, name := range names.GenerateClasses(labelCount) {
		if k < len(labelNames) {
			name = labelNames[k]
		} else if isClustering {
			name = "cluster " + name
		}
		regions.LabelNames, regions.Styles = append(regions.LabelNames, name), append(regions.Styles, seriesStyle(k))
	}

	hiddenFeatureCount := len(data.Center) - len(data.axisLabels)
	if data.usesPCA {
		s.addNote("Regions are a slice along it.")
	} else if hiddenFeatureCount > 0 {
		s.addNote("Regions hold %s at the mean.", names.FormatCount(hiddenFeatureCount, "other feature"))
	}
	if d.Y != nil && !isClustering && hiddenFeatureCount == 0 {
		return s, nil
	}
	// Prefer the model's own imputation of missing values, which eval.Score also uses.
	predicted, err := regions.predictLabels(model, d.X)
	if err != nil {
		predicted, err = regions.predictLabels(model, data.imputed)
	}
	switch {
	case err != nil:
	case d.Y == nil:
		points.Labels, points.LabelNames = predicted, regions.LabelNames
	case isClustering:
		regions.Styles = findMajorityStyles(predicted, labelCount, points)
		s.addNote("%s, colored by majority class.", names.FormatCount(labelCount, "cluster"))
	default:
		s.circleMisclassified(points, predicted)
	}
	return s, err
}

// matchDataset returns d with the column and class order of the model, the names of
// the model's labels if they are known, and whether those labels are clusters rather
// than classes of d. If matching fails it returns d, and leaves validation to the
// model.
func matchDataset(model qnn.Predictor, d *qnn.Dataset) (_ *qnn.Dataset, labelNames []string, isClustering bool) {
	datasetClasses := d.Schema().Classes
	classifier, ok := model.(qnn.Classifier)
	if !ok {
		if _, isClustering = model.(Mixture); isClustering {
			return d, nil, true
		}
		return d, datasetClasses, false
	}
	schema := classifier.Schema()
	labelNames = schema.Classes
	if isClustering = !slices.ContainsFunc(datasetClasses, func(name string) bool { return slices.Contains(labelNames, name) }); isClustering {
		schema.Classes = nil
	}
	if len(schema.Features) == 0 {
		return d, labelNames, isClustering
	}
	matched, err := schema.Match(d)
	if err != nil {
		return d, labelNames, isClustering
	}
	if hasDefaultFeatureNames(model) && !slices.Contains(d.Features, matched.Features[0]) { // keep the dataset's feature names
		matched.Features, matched.Categories = d.Features, d.Categories
	}
	return matched, labelNames, isClustering
}

// hasDefaultFeatureNames reports whether the features of the model are named x1, x2,
// ..., as they are after a fit to a matrix without names.
func hasDefaultFeatureNames(model qnn.Predictor) bool {
	classifier, ok := model.(qnn.Classifier)
	if !ok {
		return false
	}
	features := classifier.Schema().Features
	return len(features) > 0 && slices.Equal(features, names.GenerateFeatures(len(features)))
}

// findMajorityStyles returns the style of each cluster's majority class, or mutedStyle
// for an empty cluster.
func findMajorityStyles(predicted []int, clusterCount int, points *scatterLayer) []seriesStyle {
	contingency := mat.NewDense(clusterCount, len(points.LabelNames), nil)
	for i, k := range predicted {
		contingency.RawRowView(k)[points.Labels[i]]++
	}
	styles := slices.Repeat([]seriesStyle{mutedStyle}, clusterCount)
	for k := range styles {
		if row := contingency.RawRowView(k); floats.Max(row) > 0 {
			styles[k] = seriesStyle(floats.MaxIdx(row))
		}
	}
	return styles
}

func (s *scene) circleMisclassified(points *scatterLayer, predicted []int) {
	const maxCircledRows = 60
	misclassified := curve{Series{Name: "misclassified", Style: highlightRings}, neutralStyle}
	for i, label := range points.Labels {
		if predicted[i] != label {
			misclassified.X, misclassified.Y = append(misclassified.X, points.X[i]), append(misclassified.Y, points.Y[i])
		}
	}
	s.addNote("Misclassified: %d of %s.", len(misclassified.X), names.FormatCount(len(predicted), "row"))
	if len(misclassified.X) > 0 && len(misclassified.X) <= maxCircledRows {
		s.addCurve(misclassified)
	}
}
