package viz

import (
	"errors"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// BIC draws the score by which the selection ranks its candidates, by default BIC plus a penalty for
// degenerate components, against the number of components. It draws a line for each covariance
// form, and circles the lowest point, which is the chosen mixture.
//
// With many candidates, the vertical axis ends where the better 60% of them do; [Figure.YRange] shows more.
func BIC(selection *gmm.Selection) Figure {
	const kind, maxUnzoomedCount = "mixture selection", 40
	if selection == nil || len(selection.Candidates) == 0 {
		return newFailedFigure(kind, errors.New("the selection is nil or empty"))
	}
	scoreName := selection.FormatScoreName()
	s := scene{Kind: kind, X: axis{Label: "components", IntegerTicks: true}, Y: axis{Label: scoreName + " (lower is better)"}}
	var curves []curve
	var scores []float64
	chosen := curve{Series{Name: "chosen", Style: highlightRings}, neutralStyle}
	for i, c := range selection.Candidates {
		appendCandidate := func(target *curve) { target.X, target.Y = append(target.X, float64(c.K)), append(target.Y, c.Score) }
		if i == 0 || c.Form != selection.Candidates[i-1].Form {
			curves = append(curves, curve{Series{Name: c.Form.String(), Style: LineDots}, seriesStyle(len(curves))})
		}
		appendCandidate(&curves[len(curves)-1])
		if scores = append(scores, c.Score); c.Best {
			appendCandidate(&chosen)
			s.addNote("Chosen: %s, %v, with %s = %.1f.", names.FormatCount(c.K, "component"), c.Form, scoreName, c.Score)
		}
	}
	slices.Sort(scores)
	if low, high := scores[0], scores[len(scores)*6/10]; len(scores) > maxUnzoomedCount && high-low > 1e-6*math.Abs(low) {
		s.Y.setRange(low-0.06*(high-low), high)
	}
	curves = slices.DeleteFunc(append(curves, chosen), func(c curve) bool { return c.X == nil })
	s.Layers = newLayerStack(gridLineLayer{}, curveLayer{curves})
	return Figure{s}
}
