//go:build !qnn_noparquet

package table

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/big"
	"time"
	"unicode/utf8"
	"uuid"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/qnnlab/qnnlab/qnn/internal/dates"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

// newValueAppender sets the type of c, and returns a func that appends a value of type t to it.
func newValueAppender(t parquet.Type, c *tabular.TypedColumn) func(parquet.Value) {
	declareText := func(columnType tabular.ColumnType, formatValue func(parquet.Value) string) func(parquet.Value) {
		c.Type = columnType
		return func(v parquet.Value) { c.AppendText(formatValue(v)) }
	}
	declareTime := func(convert func(parquet.Value) time.Time) func(parquet.Value) {
		return declareText(tabular.DateType, func(v parquet.Value) string { return dates.FormatTime(convert(v).UTC()) })
	}
	getInteger := func(v parquet.Value) int64 {
		if t.Kind() == parquet.Int32 {
			return int64(v.Int32())
		}
		return v.Int64()
	}
	convertTime := func(v parquet.Value, unit format.TimeUnit) time.Time {
		perSecond := int64(time.Second / unit.Value.Duration())
		return time.Unix(getInteger(v)/perSecond, getInteger(v)%perSecond*int64(unit.Value.Duration())).UTC()
	}
	var annotation any
	if logical := t.LogicalType(); logical != nil {
		annotation = logical.Value
	}
	switch annotation := annotation.(type) {
	case *format.DateType:
		return declareTime(func(v parquet.Value) time.Time { return time.Unix(getInteger(v)*secondsPerDay, 0) })
	case *format.TimestampType:
		return declareTime(func(v parquet.Value) time.Time { return convertTime(v, annotation.Unit) })
	case *format.TimeType:
		return declareText(tabular.DateType, func(v parquet.Value) string { return convertTime(v, annotation.Unit).Format("15:04:05.999999999") })
	case *format.UUIDType:
		return declareText(tabular.TextType, func(v parquet.Value) string { return uuid.UUID(v.ByteArray()).String() })
	case *format.Float16Type:
		return func(v parquet.Value) {
			c.AppendNumber(float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32()))
		}
	case *format.DecimalType:
		return func(v parquet.Value) {
			unscaled := big.NewInt(getInteger(v))
			if t.Kind() != parquet.Int32 && t.Kind() != parquet.Int64 {
				unscaled = parseTwosComplement(v.ByteArray())
			}
			if annotation.Scale == 0 && unscaled.BitLen() > 53 {
				c.AppendText(unscaled.String())
			} else {
				c.AppendNumber(names.ParseNumeral(fmt.Sprintf("%de%d", unscaled, -annotation.Scale)))
			}
		}
	case *format.IntType:
		if !annotation.IsSigned && t.Kind() == parquet.Int32 {
			return func(v parquet.Value) { c.AppendInteger(uint64(v.Uint32())) }
		} else if !annotation.IsSigned {
			return func(v parquet.Value) { c.AppendInteger(v.Uint64()) }
		}
	}
	switch t.Kind() {
	case parquet.Boolean:
		return declareText(tabular.TextType, parquet.Value.String)
	case parquet.Int32, parquet.Int64:
		return func(v parquet.Value) { c.AppendInteger(getInteger(v)) }
	case parquet.Int96: // Spark's timestamp: nanoseconds in the day, and the Julian day
		const unixEpochDay = 2_440_588
		return declareTime(func(v parquet.Value) time.Time {
			return time.Unix((int64(v.Int96()[2])-unixEpochDay)*secondsPerDay, v.Int96().Int64())
		})
	case parquet.Float:
		return func(v parquet.Value) { c.AppendNumber(float64(v.Float())) }
	case parquet.Double:
		return func(v parquet.Value) { c.AppendNumber(v.Double()) }
	}
	interned := map[string]string{} // so that a dictionary's values are not copied for each row
	return declareText(tabular.TextType, func(v parquet.Value) string {
		text, ok := interned[string(v.ByteArray())]
		if !ok {
			key := string(v.ByteArray())
			if text = key; !utf8.ValidString(key) {
				text = hex.EncodeToString(v.ByteArray())
			}
			if len(interned) < 1<<16 {
				interned[key] = text
			}
		}
		return text
	})
}

const secondsPerDay = 24 * 60 * 60

func parseTwosComplement(bigEndian []byte) *big.Int {
	v := new(big.Int).SetBytes(bigEndian)
	if len(bigEndian) > 0 && bigEndian[0] >= 0x80 {
		v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bigEndian))))
	}
	return v
}
