package matching

import (
	"slices"
	"sync/atomic"

	"github.com/qnnlab/qnnlab/qnn/internal/par"
)

// AppendUnknownCell adds the unknown category of a column to the list of a row's, as in "region=wst; plan=gold".
func AppendUnknownCell(list, column, category string) string {
	if list != "" {
		list += "; "
	}
	return list + column + "=" + category
}

// ListUnknownCells returns, for each row of Data, the list of its categories that Model lacks. It is nil if there are none.
func (m *Matcher) ListUnknownCells() (lists []string, err error) {
	sources, err := m.FindSources()
	if err != nil {
		return nil, err
	}
	if sources == nil {
		sources = m.Model.Columns
	}
	hasZeroCell := m.Data.hasZeroCell(filterColumns(sources, func(c Column) bool { return c.Kind == Categorical }))
	for j, target := range m.Model.Columns {
		source := sources[j]
		isKnown := source.Kind == Categorical && !hasZeroCell && AreKnown(source.Categories, target.Categories)
		if target.Kind != Categorical || isKnown {
			continue
		}
		values, codes := m.Data.encodeValues(source)
		values, codes = removeMissingValues(values, codes, target.Categories)
		indexes, err := matchValues(values, target.Categories)
		if err != nil {
			return nil, err
		} else if lists == nil && slices.Contains(indexes, notFound) {
			lists = make([]string, len(codes))
		}
		for i, code := range codes {
			if code != missingCode && indexes[code] == notFound {
				lists[i] = AppendUnknownCell(lists[i], target.Name, values[code])
			}
		}
	}
	return lists, nil
}

// hasZeroCell reports whether a cell of the categorical columns sets no feature, as an earlier match leaves an unknown one.
func (d *Data) hasZeroCell(columns []Column) bool {
	const rangeLength = 4096
	var isFound atomic.Bool
	par.ForEachRange(d.X.RawMatrix().Rows, rangeLength, func(start, end int) {
		for i := start; i < end; i++ {
			row := d.X.RawRowView(i)
			for _, c := range columns {
				if !slices.ContainsFunc(c.Features, func(j int) bool { return row[j] != 0 }) {
					isFound.Store(true)
				}
			}
		}
	})
	return isFound.Load()
}
