package viz

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
)

// PlotROC draws the ROC curve of each report: the true positive rate against the false positive rate, as
// the threshold falls. With two classes it is that of the positive one, and with more there is one for each class.
// The legend gives the areas, and a ring marks the rates of the model's own labels.
func PlotROC(reports ...*eval.Report) Figure {
	s := scene{Kind: "ROC curve", X: axis{Label: "false positive rate"}, Y: axis{Label: "true positive rate"}}
	return plotClassCurves(s, reports, "chance", func(r *eval.Report, k int) (line Series, current point, reference Series) {
		c := r.Predictions.ComputeCurve(k)
		area, _ := c.ComputeAreas()
		positives, negatives := r.Totals[k].Actual, c.FalsePositives[len(c.Thresholds)-1]
		line = Series{Name: fmt.Sprintf("AUC %.3f", area), X: []float64{0}, Y: []float64{0}}
		for i := range c.Thresholds {
			line.appendVisiblePoint(c.FalsePositives[i]/negatives, c.TruePositives[i]/positives)
		}
		return line, point{(r.Totals[k].Predicted - r.Totals[k].Correct) / negatives, r.Recall[k]}, Series{X: []float64{0, 1}, Y: []float64{0, 1}}
	})
}

// PlotPrecisionRecall is [PlotROC] for precision against recall. The curve is a step function, whose area is the average precision.
func PlotPrecisionRecall(reports ...*eval.Report) Figure {
	s := scene{Kind: "precision-recall curve", X: axis{Label: "recall"}, Y: axis{Label: "precision", ZeroBased: true}}
	return plotClassCurves(s, reports, "chance", func(r *eval.Report, k int) (line Series, current point, reference Series) {
		c := r.Predictions.ComputeCurve(k)
		_, area := c.ComputeAreas()
		line.Name = fmt.Sprintf("AP %.3f", area)
		var recall, precision float64
		for i, truePositives := range c.TruePositives {
			precision = truePositives / (truePositives + c.FalsePositives[i])
			line.appendVisiblePoint(recall, precision)
			recall = truePositives / r.Totals[k].Actual
			line.appendVisiblePoint(recall, precision)
		}
		return line, point{r.Recall[k], r.Precision[k]}, Series{X: []float64{0, 1}, Y: []float64{precision, precision}}
	})
}

// PlotCalibration draws a reliability diagram of each report, for the classes of [PlotROC]. It divides the range from 0 to the highest
// probability into 10 bins, and draws the frequency of the class in each against the mean probability. A
// bin of under 30 rows, or a tenth of all, joins the next lower one. A single curve has 95% Wilson intervals.
func PlotCalibration(reports ...*eval.Report) Figure {
	const binCount, minBinRows, z = 10, 30, 1.96
	s := scene{Kind: "calibration", X: axis{Label: "predicted probability"}, Y: axis{Label: "observed frequency"}}
	return plotClassCurves(s, reports, "calibrated", func(r *eval.Report, k int) (line Series, _ point, reference Series) {
		p, highest := r.Predictions, math.SmallestNonzeroFloat64
		for i := range p.Actual {
			highest = max(highest, p.GetProbability(i, k))
		}
		var bins [binCount]calibrationBin
		for i, label := range p.Actual {
			probability, weight := p.GetProbability(i, k), weighting.Weights(p.Weights).GetWeight(i)
			row := calibrationBin{rowCount: 1, weight: weight, squaredWeight: weight * weight, probability: weight * probability}
			if label == k {
				row.positives = weight
			}
			bins[min(max(int(probability/highest*binCount), 0), binCount-1)].addBin(row)
		}
		for b := binCount - 1; b > 0; b-- {
			if bins[b].rowCount < min(minBinRows, r.Rows/binCount) {
				bins[b-1].addBin(bins[b])
				bins[b] = calibrationBin{}
			}
		}
		line.Style = LineDots
		for _, b := range bins {
			if b.weight == 0 {
				continue
			}
			frequency, spread := b.positives/b.weight, z*z*b.squaredWeight/(b.weight*b.weight) // z² over the effective row count
			if line.X, line.Y = append(line.X, b.probability/b.weight), append(line.Y, frequency); len(reports) == 1 && len(r.Classes) == 2 {
				center, halfWidth := frequency+spread/2, math.Sqrt(spread*(frequency*(1-frequency)+spread/4))
				line.Low, line.High = append(line.Low, (center-halfWidth)/(1+spread)), append(line.High, (center+halfWidth)/(1+spread))
			}
		}
		return line, point{math.NaN(), math.NaN()}, Series{X: []float64{0, highest}, Y: []float64{0, highest}}
	})
}

// A calibrationBin holds weighted sums over rows.
type calibrationBin struct {
	rowCount                                      int
	weight, squaredWeight, probability, positives float64
}

func (b *calibrationBin) addBin(other calibrationBin) {
	*b = calibrationBin{b.rowCount + other.rowCount, b.weight + other.weight, b.squaredWeight + other.squaredWeight, b.probability + other.probability, b.positives + other.positives}
}

type point struct{ x, y float64 }

// appendVisiblePoint appends a point of the unit square, or moves the last point to it if that is too near its predecessor to be seen.
func (s *Series) appendVisiblePoint(x, y float64) {
	const resolution = 2e-4
	if n := len(s.X); n > 1 && math.Abs(s.X[n-1]-s.X[n-2]) < resolution && math.Abs(s.Y[n-1]-s.Y[n-2]) < resolution {
		s.X, s.Y = s.X[:n-1], s.Y[:n-1]
	}
	s.X, s.Y = append(s.X, x), append(s.Y, y)
}

// plotClassCurves draws the results of buildCurve for each report and each of its ranked classes: a line, the point of the
// current labels, and a reference line. It omits the reference lines unless they all lie on one line.
func plotClassCurves(s scene, reports []*eval.Report, referenceName string, buildCurve func(r *eval.Report, k int) (Series, point, Series)) Figure {
	var lines, markers, references []curve
	rings := curve{Series{Name: "current threshold", Style: highlightRings}, neutralStyle}
	for i, r := range reports {
		if r == nil || r.Predictions == nil {
			return newFailedFigure(s.Kind, fmt.Errorf("report %d is nil or has no Predictions; use a result of eval.Score, or a pooled one of eval.Compare", i+1))
		}
		classes := r.ListRankedClasses()
		if len(classes) == 0 || r.Baseline == 1 {
			return newFailedFigure(s.Kind, fmt.Errorf("the rows of report %d have only one class", i+1))
		} else if len(lines)+len(classes) > maxGroups {
			return newFailedFigure(s.Kind, fmt.Errorf("there are over %d curves; choose a class with Report.SelectClass", maxGroups))
		}
		for _, k := range classes {
			line, current, reference := buildCurve(r, k)
			var nameParts []string
			if len(reports) > 1 {
				nameParts = append(nameParts, cmp.Or(r.Name, fmt.Sprint("report ", i+1)))
			}
			if len(reports) == 1 || len(classes) > 1 || r.Positive != reports[0].Positive {
				nameParts = append(nameParts, r.Classes[k])
			}
			name := strings.Join(nameParts, ", ")
			if slices.ContainsFunc(reports[:i], func(other *eval.Report) bool { return r.Name != "" && other.Name == r.Name }) {
				name += fmt.Sprintf(" #%d", i+1)
			}
			line.Name, reference.Name, reference.Style = strings.TrimPrefix(line.Name+": "+name, ": "), referenceName, Dashed
			lines, references = append(lines, curve{line, seriesStyle(len(lines))}), append(references, curve{reference, neutralStyle})
			if !math.IsNaN(current.x + current.y) {
				markers = append(markers, curve{Series{X: []float64{current.x}, Y: []float64{current.y}, Style: Dots}, lines[len(lines)-1].SeriesStyle})
				rings.X, rings.Y = append(rings.X, current.x), append(rings.Y, current.y)
			}
		}
	}
	if len(lines) == 0 {
		return newFailedFigure(s.Kind, errors.New("no reports given"))
	}
	if len(reports) > 1 && reports[0].Positive != "" && !slices.ContainsFunc(reports, func(r *eval.Report) bool { return r.Positive != reports[0].Positive }) {
		s.addNote("The positive class is %s.", truncateName(reports[0].Positive))
	}
	longest := slices.MaxFunc(references, func(a, b curve) int { return cmp.Compare(a.X[1], b.X[1]) })
	if !slices.ContainsFunc(references, func(c curve) bool { return math.Abs(c.Y[0]-longest.Y[0]) > 1e-9 }) {
		lines = append(lines, longest)
	}
	if rings.X != nil {
		lines = append(append(lines, markers...), rings)
	}
	s.Layers = newLayerStack(gridLineLayer{}, curveLayer{lines})
	return Figure{s}
}
