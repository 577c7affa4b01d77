package viz

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/eval"
)

// GridSearch draws the cross-validated score as a heat map over one or two
// settings, by default the first two of the search. A cell shows the best over the
// other settings, and the cells with the overall best are outlined.
func GridSearch(search *eval.Search, settings ...string) Figure {
	const kind = "grid search"
	if search == nil || len(search.Candidates) == 0 {
		return newFailedFigure(kind, errors.New("the search is nil or empty"))
	} else if len(settings) > 2 {
		return newFailedFigure(kind, fmt.Errorf("%d settings given, expected at most 2", len(settings)))
	}
	searchedSettings := search.Settings()
	if len(settings) == 0 {
		settings = searchedSettings[:min(len(searchedSettings), 2)]
	}
	var axisSettings [2]string // of the rows and of the columns
	copy(axisSettings[2-len(settings):], settings)
	surface, err := search.Surface(axisSettings[0], axisSettings[1])
	if err != nil {
		return newFailedFigure(kind, err)
	}
	label, format := search.Metric, "%.3f"
	if search.Metric == "" {
		surface.Scores.Scale(100, surface.Scores)
		label, format = "accuracy (%)", "%.1f"
	}
	f := HeatMap(surface.Scores, surface.Rows, surface.Columns).YLabel(axisSettings[0]).XLabel(axisSettings[1])
	if f.Scene.Kind = kind; f.Err() != nil {
		return f
	}
	h, _ := findLayer[*heatMapLayer](&f.Scene)
	h.Label, h.Format = label, format
	best := slices.MaxFunc(h.Values, func(a, b float64) int { return cmp.Compare(search.ComputeGain(a), search.ComputeGain(b)) })
	for i, v := range h.Values {
		if math.Abs(v-best) < 1e-9 {
			h.Highlighted = append(h.Highlighted, i)
		}
	}
	if otherSettings := slices.DeleteFunc(slices.Clone(searchedSettings), func(s string) bool { return slices.Contains(settings, s) }); len(otherSettings) > 0 {
		f.Scene.addNote("Each cell is the best over %s.", strings.Join(otherSettings, ", "))
	}
	return f
}
