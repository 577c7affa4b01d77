package viz

import (
	"encoding/gob"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// PlotCounts draws a horizontal bar for each value of each named column, or of the first 12 that are categorical or
// the label. A bar counts the rows, stacked by class. Of more than 30 values the most frequent are
// drawn. Missing cells are skipped.
func PlotCounts(d *qnn.Dataset, columns ...string) Figure {
	const maxBars = 30
	selected, notes, err := selectColumns(d, columns, maxDefaultPanels, qnn.CategoricalColumn, qnn.LabelColumn)
	return buildPanels("counts", d, selected, notes, err, func(s scene, c qnn.ColumnValues) Figure {
		values, codes, _ := d.EncodeColumn(c.Name)
		counts, shown, missingCount := make([]int, len(values)), []int{}, 0
		for _, code := range codes {
			if code == qnn.MissingCode {
				missingCount++
			} else if counts[code]++; counts[code] == 1 {
				shown = append(shown, code)
			}
		}
		if slices.Sort(shown); len(shown) > maxBars {
			slices.SortStableFunc(shown, func(a, b int) int { return counts[b] - counts[a] })
			s.addNote("The %d most frequent of %d values.", maxBars, len(shown))
			if shown = shown[:maxBars]; c.HasNumbers || c.HasDates {
				slices.Sort(shown)
			}
		}
		s.noteSkipped(missingCount, "missing cell")
		barOfCode, categories := slices.Repeat([]int{qnn.MissingCode}, len(values)), make([]string, max(len(shown), 1))
		for bar, code := range shown {
			barOfCode[code], categories[bar] = bar, names.FormatCategory(values[code])
		}
		for i, code := range codes {
			if code != qnn.MissingCode {
				codes[i] = barOfCode[code]
			}
		}
		s.Y, s.X, s.Layers = newRowAxis(categories), axis{Label: "rows", ZeroBased: true, IntegerTicks: true}, newLayerStack(gridLineLayer{})
		s.Y.Label = formatAxisLabel(c.Column)
		return newDatasetFigure(s, d, countLayer{Bars: codes})
	})
}

// A countLayer holds stacked bars of row counts.
type countLayer struct {
	Bars     []int       // of each row, or qnn.MissingCode
	Ends     [][]float64 // the cumulative count in each bar, up to each group
	Coloring coloring    // without its Groups
}

func init() { gob.Register(countLayer{}) }

func (countLayer) getZOrder() zOrder { return zData }

func (l countLayer) applyColoring(s *scene, c coloring) error {
	if err := s.checkRowCount(len(l.Bars)); err != nil {
		return err
	}
	l.Ends, l.Coloring = make([][]float64, len(s.Y.Categories)), coloring{Names: c.Names}
	for bar := range l.Ends {
		l.Ends[bar] = make([]float64, c.countGroups())
	}
	for i, bar := range l.Bars {
		if bar != qnn.MissingCode {
			l.Ends[bar][c.getGroup(i)]++
		}
	}
	for _, ends := range l.Ends {
		floats.CumSum(ends, ends)
	}
	s.setLayer(l)
	return nil
}

func (l countLayer) findNextStyle() seriesStyle { return seriesStyle(l.Coloring.countGroups()) }

func (l countLayer) listLegendEntries() []legendEntry {
	return l.Coloring.listEntries(legendEntry{hasBar: true})
}

func (l countLayer) listCoordinates(*axis) (xs, ys [][]float64) {
	return append(slices.Clip(l.Ends), []float64{0.7}), nil // on a logarithmic axis, a bar of one row needs a length
}

func (countLayer) computeLayoutHints(s *scene) layoutHints { return computeRowLayout(s, 36) }

func (l countLayer) drawLayer(c draw.Canvas, p *plot.Plot, _ *scene) error {
	for bar, ends := range l.Ends {
		start := 0.0
		for k, end := range ends {
			if end > start {
				fillRectangle(c, p, seriesStyle(k).getColor(), max(start, p.X.Min), float64(bar)-0.36, end, float64(bar)+0.36)
			}
			start = end
		}
	}
	return nil
}
