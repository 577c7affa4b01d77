package matching

import (
	"cmp"
	"fmt"
	"slices"
)

// A FilePairing pairs the columns of a model with those of a file, whose cells are not known yet.
type FilePairing struct {
	Sources    []int // the file's column for each of the model's, or -1 for the zeros that a sparse file omits
	LabelIndex int   // the file's column of labels, or -1

	// IsLabelAssumed is true if only its position suggests that the last column holds labels.
	IsLabelAssumed bool
}

// PairFileColumns pairs the columns by name or, if a side has only default names, by position.
func PairFileColumns(model Schema, columnNames []string, hasHeader, isSparse bool) (FilePairing, error) {
	available := make([]Column, len(columnNames))
	for j, name := range columnNames {
		available[j] = Column{Name: name, Features: []int{j}}
	}
	sources, absentNames := pairByName(model.Columns, available)
	p := FilePairing{Sources: slices.Repeat([]int{-1}, len(sources)), LabelIndex: -1}
	for k, source := range sources {
		if source.Features != nil {
			p.Sources[k] = source.Features[0]
		}
	}
	switch isModelUnnamed := model.hasDefaultFeatures(); {
	case isSparse && isModelUnnamed:
		return p, checkSparseOrigin(model.Columns, available)
	case hasHeader && absentNames == nil:
		if j := NewColumnIndex(columnNames).FindName(cmp.Or(model.Label, "label")); j >= 0 && !slices.Contains(p.Sources, j) {
			p.LabelIndex = j
		}
		return p, nil
	case hasHeader && (!isModelUnnamed || len(absentNames) < len(sources)):
		return p, newAbsentColumnsError(absentNames, available)
	case absentNames != nil:
		for k := range p.Sources {
			if p.Sources[k] = k; isSparse && k >= len(columnNames) {
				p.Sources[k] = -1
			}
		}
	}
	switch usedCount := slices.Max(p.Sources) + 1; len(columnNames) - usedCount {
	case 0:
	case 1:
		p.LabelIndex, p.IsLabelAssumed = usedCount, true
	default:
		return p, fmt.Errorf("%w, and there are no names to match by", NewColumnCountError(usedCount, len(columnNames)))
	}
	return p, nil
}
