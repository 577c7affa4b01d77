package matching

import (
	"math"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A ColumnEncoder sets the features of one column of a model from single cells, by the rules
// that a Matcher applies to whole columns. The features must be 0 beforehand.
type ColumnEncoder struct {
	Column
	categoryIndex NameIndex
}

// NewColumnEncoders returns an encoder for each of the columns of a model.
func NewColumnEncoders(columns []Column) []ColumnEncoder {
	encoders := make([]ColumnEncoder, len(columns))
	for j, c := range columns {
		encoders[j] = ColumnEncoder{c, newNameIndex(c.Categories, normalizeValue)}
	}
	return encoders
}

// EncodeMissing encodes a missing cell, which is the category "" if the column has that.
func (e *ColumnEncoder) EncodeMissing(row []float64) {
	if blank, ok := e.categoryIndex.exact[""]; ok {
		row[e.Features[blank]] = 1
		return
	}
	for _, j := range e.Features {
		row[j] = math.NaN()
	}
}

// EncodeCategory encodes a cell of a categorical column, and reports whether it is missing or a known category.
func (e *ColumnEncoder) EncodeCategory(row []float64, text string) (isKnown bool, err error) {
	k, ok := e.categoryIndex.exact[text]
	if !ok {
		text = names.NormalizeText(text)
		if _, ok = e.categoryIndex.exact[text]; !ok && names.IsMissingMarker(text) {
			e.EncodeMissing(row)
			return true, nil
		}
		k = e.categoryIndex.FindName(text)
	}
	if k == ambiguous {
		return false, newAmbiguousValueError(text, e.Categories)
	} else if k != notFound {
		row[e.Features[k]] = 1
	}
	return k != notFound, nil
}
