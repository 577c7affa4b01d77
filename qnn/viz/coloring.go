package viz

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A coloring assigns each row of a dataset to a named group, whose index is its style.
type coloring struct {
	Title  string   // what the groups are
	Names  []string // "" for a group without rows, which keeps the styles of the others
	Groups []int    // of each row; nil if there is one group, without a name
}

func (c *coloring) getGroup(row int) int {
	if c.Groups == nil {
		return 0
	}
	return c.Groups[row]
}

func (c *coloring) countGroups() int { return max(len(c.Names), 1) }

// listEntries returns a legend entry like template for each group.
func (c *coloring) listEntries(template legendEntry) (entries []legendEntry) {
	for k, name := range c.Names {
		template.name, template.style = name, seriesStyle(k)
		entries = append(entries, template)
	}
	return entries
}

// newColoring names the groups by values. An integer gets the title as a prefix, and the
// missing cells are a last group.
func newColoring(title string, values []string, codes []int) coloring {
	c := coloring{title, make([]string, len(values)+1), codes}
	isUsed := make([]bool, len(c.Names))
	for i, code := range codes {
		if code == qnn.MissingCode {
			codes[i] = len(values)
		}
		isUsed[codes[i]] = true
	}
	for k, value := range append(values, "(missing)") {
		if isUsed[k] {
			c.Names[k] = prefixInteger(title, names.FormatCategory(value))
		}
	}
	if !isUsed[len(values)] {
		c.Names = c.Names[:len(values)]
	}
	if len(c.Names) > maxGroups {
		return c.removeEmptyGroups()
	}
	return c
}

// maxGroups is the number of distinct styles.
const maxGroups = 70

// A colorable is a layer that draws the rows of scene.Rows.
type colorable interface {
	// applyColoring sets the layer, and the axes that depend on it, in s.
	applyColoring(s *scene, c coloring) error
}

// newDatasetFigure returns s, with l drawing the rows of d in the colors of their classes.
func newDatasetFigure(s scene, d *qnn.Dataset, l colorable) Figure {
	var c coloring
	if s.Rows = d; d.Y != nil {
		c = newColoring(cmp.Or(d.Label, "class"), d.Schema().Classes, slices.Clone(d.Y))
	}
	if len(c.Names) > maxGroups {
		s.addNote("%snone of its %d classes, as the limit is %d.", coloringNote, len(c.Names), maxGroups)
		c = coloring{}
	}
	s.recordError(l.applyColoring(&s, c))
	return Figure{s}
}

// ColorBy colors the rows by their values in a column of the figure's dataset, in place of their
// classes. That dataset must not have been modified since. The column may have at most 70 values. An empty name gives all rows one color.
func (f Figure) ColorBy(column string) Figure {
	return f.recolorRows(func(d *qnn.Dataset) (coloring, error) {
		if column == "" {
			return coloring{}, nil
		}
		values, codes, err := d.EncodeColumn(column)
		c := newColoring(column, values, codes)
		if len(c.Names) > maxGroups {
			err = fmt.Errorf("ColorBy(%.80q): the column has %d values, expected at most %d; derive fewer with AddColumn", column, len(values), maxGroups)
		}
		return c, err
	})
}

func (c coloring) removeEmptyGroups() coloring {
	indexes, kept := make([]int, len(c.Names)), []string{}
	for k, name := range c.Names {
		if indexes[k] = len(kept); name != "" {
			kept = append(kept, name)
		}
	}
	for i, k := range c.Groups {
		c.Groups[i] = indexes[k]
	}
	return coloring{c.Title, kept, c.Groups}
}

// ColorByModel colors the rows of the figure's dataset by the class or the cluster that model predicts.
func (f Figure) ColorByModel(model qnn.Predictor) Figure {
	return f.recolorRows(func(d *qnn.Dataset) (coloring, error) {
		if arg.IsNil(model) {
			return coloring{}, errNilModel
		}
		labels, err := model.Predict(d)
		if rowCount, _ := d.Dims(); err == nil && (len(labels) != rowCount || slices.Min(labels) < 0 || slices.Max(labels) >= maxGroups) {
			err = fmt.Errorf("%w: expected from Predict a label in [0, %d) for each of %d rows", qnn.ErrShape, maxGroups, rowCount)
		}
		if err != nil {
			return coloring{}, err
		}
		title, labelNames := "cluster", names.GenerateClasses(slices.Max(labels)+1)
		if classifier, ok := model.(qnn.Classifier); ok && len(classifier.Schema().Classes) >= len(labelNames) {
			if labelNames = classifier.Schema().Classes; !strings.HasPrefix(labelNames[0], title) {
				title = "predicted class"
			}
		}
		return newColoring(title, labelNames, slices.Clone(labels)), nil
	})
}

// recolorRows applies the coloring of its dataset to each scene. The panels of a grid share one coloring for each dataset.
func (f Figure) recolorRows(buildColoring func(*qnn.Dataset) (coloring, error)) Figure {
	colorings := map[*qnn.Dataset]coloring{}
	var title string
	removeNote := func(s *scene) {
		s.Notes = slices.DeleteFunc(slices.Clone(s.Notes), func(note string) bool { return strings.HasPrefix(note, coloringNote) })
	}
	f = f.updateScenes(func(s *scene) {
		l, ok := findLayer[colorable](s)
		if !ok || s.Rows == nil {
			s.recordError(errors.New("only a Scatter, a Scatter3D and the figures of columns, except correlations, can be recolored"))
		}
		if s.Err != nil {
			return
		}
		c, ok := colorings[s.Rows]
		if !ok {
			if c, s.Err = buildColoring(s.Rows); s.Err != nil {
				return
			}
			colorings[s.Rows] = c
		}
		removeNote(s)
		if s.Err = l.applyColoring(s, c); len(s.collectLegendEntries()) > 0 {
			title = c.Title
		}
	})
	if removeNote(&f.Scene); title != "" {
		f.Scene.addNote("%s%s.", coloringNote, truncateName(title))
	}
	return f
}

const coloringNote = "Colored by "

// checkRowCount returns an error unless the dataset of s still has the rows that its layer was made from.
func (s *scene) checkRowCount(expected int) error {
	if rowCount, _ := s.Rows.Dims(); rowCount != expected {
		return fmt.Errorf("%w: the dataset has %d rows, but had %d when the figure was made", qnn.ErrShape, rowCount, expected)
	}
	return nil
}
