package qnn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/matching"
	"gonum.org/v1/gonum/mat"
)

// Match returns d with the features and classes of s. The result may share
// memory with d.
//
// Columns, categories and classes are matched by name. Without an exact match, a
// name may differ in case. That of a column may also differ in its word separators,
// and that of a category or class in Unicode width, a final period or the spelling
// of a number. Columns that s lacks are dropped. A category that s lacks is all
// zeros, and a missing cell stays missing unless s has the category "". Classes that s lacks follow its own.
//
// The kind that a column has in d does not matter: a feature may come from its
// label or from an identifier, and the labels come from the column that s.Label
// names, if d has it.
//
// If either side has only default feature names, columns are matched by
// position. If either has only default class names, classes are matched by index.
func (s Schema) Match(d *Dataset) (*Dataset, error) {
	matcher, err := s.newMatcher(d)
	if err != nil {
		return nil, err
	}
	out := *d
	out.Features, out.Categories, out.Label = s.Features, s.Categories, s.Label
	if out.X, err = matcher.MatchFeatures(); err == nil {
		out.Y, out.Classes, err = matcher.MatchLabels()
	}
	if err != nil {
		return nil, fmt.Errorf("qnn: %w", err)
	}
	out.Notes = slices.Concat(d.Notes, matcher.Notes)
	return &out, nil
}

// Rows returns x with the columns of s: matched by name if x is a *Dataset,
// and by position otherwise. The result may share memory with x.
func (s Schema) Rows(x mat.Matrix) (*mat.Dense, error) {
	if d, ok := x.(*Dataset); ok {
		matcher, err := s.newMatcher(d)
		if err != nil {
			return nil, err
		}
		if x, err = matcher.MatchFeatures(); err != nil {
			return nil, fmt.Errorf("qnn: %w", err)
		}
	}
	rows := arg.ToDense(x)
	if rows == nil {
		return nil, errEmptyMatrix
	}
	if _, columnCount := rows.Dims(); columnCount != len(s.Features) {
		return nil, fmt.Errorf("qnn: %w", matching.NewColumnCountError(len(s.Features), columnCount))
	}
	return rows, nil
}

// ListExtraColumns returns the names of the columns of d that give s neither a feature nor its labels.
func (s Schema) ListExtraColumns(d *Dataset) ([]string, error) {
	return s.runMatcher(d, (*matching.Matcher).ListExtraColumns)
}

// ListUnknownCategories returns, for each row of d, its categories that s lacks, as in
// "region=wst; plan=gold". The result is nil if no row has one.
func (s Schema) ListUnknownCategories(d *Dataset) ([]string, error) {
	return s.runMatcher(d, (*matching.Matcher).ListUnknownCells)
}

func (s Schema) runMatcher(d *Dataset, list func(*matching.Matcher) ([]string, error)) ([]string, error) {
	matcher, err := s.newMatcher(d)
	if err != nil {
		return nil, err
	}
	items, err := list(matcher)
	if err != nil {
		return nil, fmt.Errorf("qnn: %w", err)
	}
	return items, nil
}

var errEmptyMatrix = errors.New("qnn: the matrix has no rows")

func (s Schema) newMatcher(d *Dataset) (*matching.Matcher, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	if len(s.Features) == 0 {
		return nil, fmt.Errorf("qnn: %w: its Schema has no features", ErrNotFitted)
	}
	columns := convertColumns(d.listColumnsByField())
	if j := slices.IndexFunc(columns, func(c matching.Column) bool { return c.Kind == matching.Label }); j >= 0 {
		columns[j].Name = d.Label // a default name must not match a feature
	}
	markers := map[string]string{}
	for _, h := range d.Header {
		if h.MissingMarker != "" {
			markers[h.Name] = h.MissingMarker
		}
	}
	return &matching.Matcher{
		Model: s.convertSchema(),
		Data: matching.Data{
			Columns: columns, Features: d.Features, Classes: d.getClassNames(), Label: d.Label,
			X: d.X, Y: d.Y, MissingMarkers: markers, IsSparse: d.Sparse, HasClassNames: d.Classes != nil,
			EncodeColumn: func(c matching.Column) ([]string, []int) {
				values, codes, _ := d.encodeUsedValues(Column{Name: c.Name, Kind: ColumnKind(c.Kind), Features: c.Features, Categories: c.Categories})
				return values, codes
			},
		},
	}, nil
}

func (s Schema) convertSchema() matching.Schema {
	return matching.Schema{Columns: convertColumns(s.Columns()), Features: s.Features, Classes: s.Classes, Label: s.Label}
}

func convertColumns(columns []Column) []matching.Column {
	converted := make([]matching.Column, len(columns))
	for j, c := range columns {
		converted[j] = matching.Column{Name: c.Name, Kind: matching.Kind(c.Kind), Features: c.Features, Categories: c.Categories}
	}
	return converted
}
