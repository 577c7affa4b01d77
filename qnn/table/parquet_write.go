//go:build !qnn_noparquet

package table

import (
	"cmp"
	"io"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
)

// An orderedGroup is a parquet.Group whose fields are not sorted by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// writeParquet writes optional columns, compressed with Snappy.
func writeParquet(w io.Writer, columns []qnn.ColumnValues) error {
	const groupRows, batchRows = 1 << 20, 1 << 12
	root, getters := orderedGroup{Group: parquet.Group{}}, make([]func(int) parquet.Value, len(columns))
	for j, c := range columns {
		var node parquet.Node
		node, getters[j] = newValueGetter(c)
		root.Group[c.Name] = parquet.Optional(node)
		root.fields = append(root.fields, parquet.Group{c.Name: root.Group[c.Name]}.Fields()...)
	}
	writer := parquet.NewWriter(w, parquet.NewSchema("table", root), parquet.Compression(&parquet.Snappy))
	rowCount, errs := columns[0].CountRows(), make([]error, len(columns))
	for start := 0; start < rowCount; start += groupRows {
		end := min(start+groupRows, rowCount)
		par.ForEach(len(columns), func(j int) {
			buffer := make([]parquet.Value, min(batchRows, end-start))
			for first := start; first < end && errs[j] == nil; first += batchRows {
				batch := buffer[:min(batchRows, end-first)]
				for k := range batch {
					if batch[k] = parquet.NullValue(); !isBlank(&columns[j], first+k) {
						batch[k] = getters[j](first + k)
						batch[k].SetDefinitionLevel(1)
					}
					batch[k].SetColumnIndex(j)
				}
				_, errs[j] = writer.ColumnWriters()[j].WriteRowValues(batch)
			}
		})
		if err := cmp.Or(cmp.Or(errs...), writer.Flush()); err != nil {
			return err
		}
	}
	return writer.Close()
}

var utcPattern = regexp.MustCompile(`(Z|UTC|GMT|\+00(:?00)?)$`)

// newValueGetter returns the Parquet type of c, and a func that gives a cell that is not missing.
func newValueGetter(c qnn.ColumnValues) (parquet.Node, func(i int) parquet.Value) {
	times, areDays := parseTimes(c)
	isFractional := func(v float64) bool { return !math.IsNaN(v) && (v != math.Trunc(v) || math.Abs(v) >= 1<<53) }
	switch {
	case times != nil && areDays:
		return parquet.Date(), func(i int) parquet.Value { return parquet.Int32Value(int32(times[i].Unix() / secondsPerDay)) }
	case times != nil && !slices.ContainsFunc(times, func(t time.Time) bool { return t.Nanosecond()%1000 != 0 }):
		return parquet.TimestampAdjusted(parquet.Microsecond, slices.ContainsFunc(times, hasZone) || slices.ContainsFunc(c.Text, utcPattern.MatchString)),
			func(i int) parquet.Value { return parquet.Int64Value(times[i].UnixMicro()) }
	case c.HasNumbers && slices.ContainsFunc(c.Numbers, isFractional):
		return parquet.Leaf(parquet.DoubleType), func(i int) parquet.Value { return parquet.DoubleValue(c.Numbers[i]) }
	case c.HasNumbers:
		return parquet.Int(64), func(i int) parquet.Value { return parquet.Int64Value(int64(c.Numbers[i])) }
	}
	node := parquet.String()
	if c.Kind == qnn.CategoricalColumn || c.Kind == qnn.LabelColumn {
		node = parquet.Encoded(node, &parquet.RLEDictionary)
	}
	return node, func(i int) parquet.Value { return parquet.ByteArrayValue([]byte(c.Text[i])) }
}
