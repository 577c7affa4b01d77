package viz

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
)

// Loss draws the training history of each model: the loss of a network or the
// likelihood of a mixture at each step. Chain LogX for a logarithmic step axis. For
// models of different types, use [Histories].
func Loss[Model interface{ History() qnn.History }](models ...Model) Figure {
	histories := make([]qnn.History, len(models))
	for i, m := range models {
		if arg.IsNil(m) {
			return newFailedFigure(lossKind, errNilModel)
		}
		histories[i] = m.History()
	}
	return Histories(histories...)
}

const lossKind = "training curves"

// Histories draws training histories, as [Loss] does. With several, each has its own
// color, and a training curve is dashed if there is also a validation curve.
func Histories(histories ...qnn.History) Figure {
	if len(histories) == 0 {
		return newFailedFigure(lossKind, errors.New("no models given"))
	}
	s := scene{Kind: lossKind, X: axis{IntegerTicks: true}, Layers: newLayerStack(gridLineLayer{})}
	var units, quantities []string
	modelNames := generateModelNames(histories)
	for i, h := range histories {
		curves := slices.DeleteFunc(slices.Clone(h.Curves), func(c qnn.Curve) bool { return len(c.Values) == 0 })
		if len(curves) == 0 {
			err := fmt.Errorf("%s has no training history", modelNames[i])
			if h.Status == qnn.NotFitted {
				err = fmt.Errorf("%w: %w", qnn.ErrNotFitted, err)
			}
			return newFailedFigure(lossKind, err)
		}
		for j, c := range curves {
			series, style := Series{Name: c.Name, Y: c.Values}, seriesStyle(j)
			for _, step := range c.Steps {
				series.X = append(series.X, float64(step))
			}
			if len(histories) > 1 {
				series.Name, style = strings.TrimSpace(modelNames[i]+" "+c.Name), seriesStyle(i)
				if j < len(curves)-1 {
					series.Style = Dashed
				}
			}
			trainingCurve, err := newCurve(series, style)
			if err != nil {
				return newFailedFigure(lossKind, err)
			}
			s.addCurve(trainingCurve)
		}
		if h.Status == qnn.Interrupted && len(histories) > 1 {
			s.addNote("%s was interrupted.", modelNames[i])
		}
		units, quantities = append(units, h.Unit), append(quantities, h.Quantity)
	}
	if h := histories[0]; len(histories) == 1 {
		if s.Title = h.Model; h.Status != qnn.NotFitted {
			s.addNote("%s.", strings.ToUpper(h.String()[:1])+h.String()[1:])
		}
	}
	s.X.Label, s.Y.Label = joinAlternatives(units), joinAlternatives(quantities)
	return Figure{s}
}

// generateModelNames returns the model name of each history, with a number appended to
// duplicates.
func generateModelNames(histories []qnn.History) []string {
	totalCounts, seenCounts := map[string]int{}, map[string]int{}
	for _, h := range histories {
		totalCounts[h.Model]++
	}
	modelNames := make([]string, len(histories))
	for i, h := range histories {
		modelNames[i] = cmp.Or(h.Model, "the model")
		if seenCounts[h.Model]++; totalCounts[h.Model] > 1 {
			modelNames[i] = fmt.Sprintf("%s #%d", cmp.Or(h.Model, "model"), seenCounts[h.Model])
		}
	}
	return modelNames
}

// joinAlternatives joins the distinct words with "or".
func joinAlternatives(words []string) string {
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " or ")
}
