package record

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/qnnlab/qnnlab/qnn/internal/errs"
	"github.com/qnnlab/qnnlab/qnn/internal/fields"
	"github.com/qnnlab/qnnlab/qnn/internal/matching"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// An Encoder encodes records for one schema. It is safe for concurrent use.
type Encoder struct {
	Classes []string

	columns      []matching.ColumnEncoder
	columnNames  []string           // of columns
	columnIndex  matching.NameIndex // of columnNames, and then of the label
	featureCount int
	structFields sync.Map  // the []structField of each reflect.Type
	rows         sync.Pool // of *Row
}

// A structField is a field with the index of its column, which is negative if it has none.
type structField struct {
	fields.Field
	columnIndex int
}

// NewEncoder returns the encoder for the schema of a model.
func NewEncoder(s matching.Schema) *Encoder {
	e := &Encoder{Classes: s.Classes, columns: matching.NewColumnEncoders(s.Columns), featureCount: len(s.Features)}
	for _, c := range s.Columns {
		e.columnNames = append(e.columnNames, c.Name)
	}
	e.columnIndex = matching.NewColumnIndex(append(slices.Clip(e.columnNames), cmp.Or(s.Label, "label")))
	return e
}

// Options selects the faults of a record that are not errors.
type Options struct{ AllowUnknownCategories, AllowUnknownColumns, AllowAbsentColumns bool }

// A Row is an encoded record, with a buffer for its probabilities.
type Row struct {
	Features, Probabilities []float64
	UnknownCategories       map[string]string // by column

	encoder *Encoder
	options Options
	isSet   []bool // for each column
}

// GetRow returns a row for EncodeRecord. The caller must call ReleaseRow on it.
func (e *Encoder) GetRow() *Row {
	if r, ok := e.rows.Get().(*Row); ok {
		return r
	}
	return &Row{Features: make([]float64, e.featureCount), Probabilities: make([]float64, len(e.Classes)), encoder: e, isSet: make([]bool, len(e.columns))}
}

// ReleaseRow lets the encoder reuse r.
func (r *Row) ReleaseRow() { r.encoder.rows.Put(r) }

// EncodeRecord sets the Features and the UnknownCategories of r.
func (r *Row) EncodeRecord(record any, options Options) error {
	clear(r.Features)
	clear(r.isSet)
	r.UnknownCategories, r.options = nil, options
	if err := r.setColumns(record); err != nil {
		return err
	}
	var absentNames []string
	for j, isSet := range r.isSet {
		if !isSet && options.AllowAbsentColumns {
			r.encoder.columns[j].EncodeMissing(r.Features)
		} else if !isSet {
			absentNames = append(absentNames, r.encoder.columnNames[j])
		}
	}
	if absentNames != nil {
		return fmt.Errorf("%w: the record has no column %s; give a missing cell as nil, or null in JSON", errs.ErrUnknownColumn, names.FormatQuotedList(absentNames))
	}
	return nil
}

func (r *Row) setColumns(record any) error {
	switch record := record.(type) {
	case map[string]any:
		return r.setEntries("", record)
	case *map[string]any:
		if record != nil {
			return r.setEntries("", *record)
		}
	}
	switch v := reflect.Indirect(reflect.ValueOf(record)); {
	case v.Kind() == reflect.Struct:
		return r.setFields(fields.CopyAddressable(v))
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		entries := make(map[string]any, v.Len())
		for key, value := range v.Seq2() {
			entries[key.String()] = value.Interface()
		}
		return r.setEntries("", entries)
	}
	return fmt.Errorf("the record has type %T, expected a map with string keys, a struct, or a pointer to one", record)
}

// setEntries sets the column prefix+key for each entry. Of several errors it returns that of the first key in sorted order.
func (r *Row) setEntries(prefix string, entries map[string]any) (firstErr error) {
	const maxPrefixLength = 1000 // ends the recursion in a cyclic map
	var firstKey string
	for key, entry := range entries {
		if firstErr != nil && key > firstKey {
			continue
		}
		name := prefix + key
		var err error
		columnIndex := r.encoder.columnIndex.FindName(name)
		if nested, ok := entry.(map[string]any); ok && columnIndex < 0 && len(name) < maxPrefixLength {
			err = r.setEntries(name+".", nested)
		} else {
			value, valueErr := fields.ConvertValue(entry)
			err = r.setColumn(name, columnIndex, value, valueErr)
		}
		if err != nil {
			firstErr, firstKey = err, key
		}
	}
	return firstErr
}

func (r *Row) setFields(v reflect.Value) error {
	list, err := r.encoder.listStructFields(v.Type())
	for k := 0; k < len(list) && err == nil; k++ {
		value, valueErr := list[k].ReadValue(v)
		err = r.setColumn(list[k].Name, list[k].columnIndex, value, valueErr)
	}
	return err
}

func (e *Encoder) listStructFields(t reflect.Type) (list []structField, err error) {
	if cached, ok := e.structFields.Load(t); ok {
		return cached.([]structField), nil
	}
	all, err := fields.ListFields(t)
	for _, f := range all {
		columnIndex := e.columnIndex.FindName(f.Name)
		if columnIndex < 0 && f.JSONName != "" {
			columnIndex = e.columnIndex.FindName(f.JSONName)
		}
		if columnIndex >= 0 || f.IsExported { // other fields are the struct's private state
			list = append(list, structField{f, columnIndex})
		}
	}
	if err == nil {
		e.structFields.Store(t, list)
	}
	return list, err
}

// setColumn encodes the value that the record has under name. valueErr matters only if the model uses the column.
func (r *Row) setColumn(name string, columnIndex int, value fields.Value, valueErr error) error {
	e := r.encoder
	switch {
	case columnIndex == len(e.columns), columnIndex < 0 && r.options.AllowUnknownColumns: // the first is the label
		return nil
	case columnIndex < 0:
		return fmt.Errorf("%w %.80q in the record: %s", errs.ErrUnknownColumn, name, names.SuggestColumn(name, e.columnNames))
	case r.isSet[columnIndex]:
		return fmt.Errorf("the record has column %.80q twice, in different spellings", e.columnNames[columnIndex])
	}
	r.isSet[columnIndex] = true
	c := &e.columns[columnIndex]
	if valueErr == nil {
		valueErr = r.encodeValue(c, value)
	}
	if valueErr != nil {
		return fmt.Errorf("in column %.80q, %w", c.Name, valueErr)
	}
	return nil
}

func (r *Row) encodeValue(c *matching.ColumnEncoder, v fields.Value) error {
	switch {
	case v.Kind == fields.Missing, math.IsNaN(v.Number):
		c.EncodeMissing(r.Features)
		return nil
	case c.Kind == matching.Categorical:
		return r.encodeCategory(c, v)
	case math.IsInf(v.Number, 0):
		return fmt.Errorf("the model takes a finite number, but the record has %g", v.Number)
	case v.Kind != fields.Number && v.Kind != fields.Bool:
		text := names.NormalizeText(v.Text)
		if v.Number = names.ParseNumeral(text); math.IsNaN(v.Number) && !names.IsMissingMarker(text) {
			return fmt.Errorf("the model takes a plain number, but the record has %.40q", v.Text)
		}
	}
	r.Features[c.Features[0]] = v.Number
	return nil
}

func (r *Row) encodeCategory(c *matching.ColumnEncoder, v fields.Value) error {
	if v.Kind == fields.Number {
		v.Text = names.FormatNumber(v.Number)
	}
	if isKnown, err := c.EncodeCategory(r.Features, v.Text); isKnown || err != nil {
		return err
	} else if !r.options.AllowUnknownCategories {
		return fmt.Errorf("%w %.80q: %s", errs.ErrUnknownCategory, v.Text, names.SuggestName(v.Text, c.Categories, "categories"))
	}
	if r.UnknownCategories == nil {
		r.UnknownCategories = map[string]string{}
	}
	r.UnknownCategories[c.Name] = v.Text
	return nil
}
