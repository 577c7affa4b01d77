package matching

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/mat"
)

// missingCode is the code of a missing cell.
const missingCode = -1

// encodeValues returns the dictionary encoding of a column: its distinct values as
// text, and for each row the index of its value.
func (d *Data) encodeValues(c Column) (values []string, codes []int) {
	switch c.Kind {
	case Label:
		return d.Classes, d.Y
	case implicitZeros:
		return []string{"0"}, make([]int, d.X.RawMatrix().Rows)
	}
	return d.EncodeColumn(c)
}

// convertColumn sets the features of target, a column of Model, in dst from source, a column of Data.
func (m *Matcher) convertColumn(dst *mat.Dense, target, source Column) (err error) {
	if target.Kind == Numeric && source.Kind == Numeric {
		dst.SetCol(target.Features[0], mat.Col(nil, source.Features[0], m.Data.X))
		return nil
	}
	values, codes := m.Data.encodeValues(source)
	values, codes = removeMissingValues(values, codes, target.Categories)
	// Code k sets the feature target.Features[offsets[k]], if there is one, to numbers[k].
	offsets, numbers := make([]int, len(values)), slices.Repeat([]float64{1}, len(values))
	if target.Kind == Categorical {
		offsets, err = m.matchCategories(target, values)
		if source.Kind == Numeric && err == nil {
			err = checkNumbersAreDistinct(target, values)
		}
	} else {
		numbers, err = parseNumbers(target, values)
	}
	if err != nil {
		return err
	}
	blank := slices.Index(target.Categories, m.Data.MissingMarkers[source.Name]) // the category of the missing cells, if they are one
	if blank < 0 {
		blank = slices.Index(target.Categories, "")
	}
	for i, code := range codes {
		if code == missingCode && blank >= 0 {
			dst.Set(i, target.Features[blank], 1)
		} else if code == missingCode {
			for _, j := range target.Features {
				dst.Set(i, j, math.NaN())
			}
		} else if offsets[code] != notFound {
			dst.Set(i, target.Features[offsets[code]], numbers[code])
		}
	}
	return nil
}

// removeMissingValues gives missingCode to the blank cells, and to those such as NA unless they are
// among the categories. The reader decides on those from one file, and the model overrules it.
func removeMissingValues(values []string, codes []int, categories []string) (keptValues []string, newCodes []int) {
	codeOfValue := make([]int, len(values))
	for k, value := range values {
		if codeOfValue[k] = missingCode; value != "" && (!names.IsCodeLikeMarker(value) || slices.Contains(categories, value)) {
			codeOfValue[k], keptValues = len(keptValues), append(keptValues, value)
		}
	}
	newCodes = slices.Clone(codes)
	for i, code := range codes {
		if code != missingCode {
			newCodes[i] = codeOfValue[code]
		}
	}
	return keptValues, newCodes
}

func parseNumbers(target Column, values []string) ([]float64, error) {
	numbers := make([]float64, len(values))
	for k, value := range values {
		if numbers[k] = names.ParseNumeral(value); math.IsNaN(numbers[k]) {
			return nil, fmt.Errorf("the model takes numbers in column %q, but the data has %.40q there", target.Name, value)
		}
	}
	return numbers, nil
}

// matchCategories is matchValues for a categorical column. It adds a note on unknown categories.
func (m *Matcher) matchCategories(target Column, values []string) ([]int, error) {
	indexes, err := matchValues(values, target.Categories)
	if err != nil {
		return nil, fmt.Errorf("in column %q, %w", target.Name, err)
	}
	if len(values) > 0 && areNumerals(values) && !slices.ContainsFunc(target.Categories, names.IsNumeral) {
		return nil, fmt.Errorf("the model takes text in column %q (%s), but the data has numbers there (%s)",
			target.Name, names.FormatQuotedList(target.Categories), names.FormatQuotedList(values))
	}
	var unknown []string
	for k, value := range values {
		if indexes[k] == notFound {
			unknown = append(unknown, value)
		}
	}
	if unknown != nil {
		m.Notes = append(m.Notes, fmt.Sprintf("New categories of %s, taken as all zeros: %s.", target.Name, names.FormatQuotedList(unknown)))
	}
	return indexes, nil
}

// checkNumbersAreDistinct returns an error if one of the numbers, whose spelling the reader has not kept,
// equals several categories, as 1.1 does "1.1" and "1.10".
func checkNumbersAreDistinct(target Column, numbers []string) error {
	index := newNameIndex(target.Categories, normalizeValue)
	for _, number := range numbers {
		if index.normalized[normalizeValue(number)] == ambiguous {
			return fmt.Errorf("in column %q, the number %s equals several of the model's categories; read the column with Options.Text", target.Name, number)
		}
	}
	return nil
}

func areNumerals(values []string) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return !names.IsNumeral(value) })
}
