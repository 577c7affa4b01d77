package tabular

import (
	"fmt"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A separatorTally counts the numbers of a column that show their decimal separator,
// as 1.5 and 1,5 do, and holds the first that does not, such as 1.500 or 1,500.
type separatorTally struct {
	column    *column
	counts    map[byte]int
	ambiguous map[byte]Record // by the separator that it contains
}

func tallySeparators(rows []Record, c *column) separatorTally {
	tally, balance := separatorTally{c, map[byte]int{}, map[byte]Record{}}, 0
	for _, r := range rows {
		if c.fileIndex >= len(r.Fields) || names.IsMissingMarker(r.Fields[c.fileIndex]) {
			continue
		}
		field := r.Fields[c.fileIndex]
		parsesWithPoint, parsesWithComma := tryDecimalSeparators(field)
		switch i := strings.IndexAny(field, ".,"); {
		case !parsesWithPoint && !parsesWithComma:
			balance -= 2
		case !parsesWithComma:
			tally.counts['.']++
		case !parsesWithPoint:
			tally.counts[',']++
		case i >= 0 && tally.ambiguous[field[i]].Line == 0:
			tally.ambiguous[field[i]] = Record{r.Line, []string{field}}
		}
		balance++
	}
	if balance < 0 || c.declaredType != InferredType {
		return separatorTally{} // a column of text says nothing about numbers
	}
	return tally
}

// detectNumberFormat infers the decimal separator from the numbers in rows that show it. A number
// that does not is an error, unless its own column or two cells of others decide it without
// contradiction. The point needs no evidence in a comma-separated file, and there the comma
// decides no other column, as cells such as "2,4" may be lists.
func detectNumberFormat(rows []Record, columns []column, fieldDelimiter byte) (numberFormat, error) {
	tallies, totals := make([]separatorTally, len(columns)), map[byte]int{}
	for j := range columns {
		tallies[j] = tallySeparators(rows, &columns[j])
		totals['.'], totals[','] = totals['.']+tallies[j].counts['.'], totals[',']+tallies[j].counts[',']
	}
	isCommaThousands := fieldDelimiter == ',' && totals[','] < 2
	if isCommaThousands {
		totals[','] = 0
	}
	decimal, other := byte('.'), byte(',')
	if totals[','] > totals['.'] {
		decimal, other = other, decimal
	}
	isUnanimous := totals[decimal] > 0 && totals[other] == 0
	for _, tally := range tallies {
		r := tally.ambiguous[',']
		if isCommaThousands {
			r = Record{}
		}
		// Money rarely has three decimals, so €1.500 is in doubt in any file.
		if point := tally.ambiguous['.']; r.Line == 0 && point.Line > 0 && (fieldDelimiter == ';' || decimal == ',' || strings.Contains(point.Fields[0], "€")) {
			r = point
		}
		if isDecided := isUnanimous && (tally.counts[decimal] > 0 || totals[decimal] > 1 && fieldDelimiter != ','); r.Line > 0 && !isDecided {
			return plainFormat, tally.column.newParseError(r.Line, fmt.Errorf(
				"%w: %q has either a decimal separator or a thousands separator; set Options.Decimal to '.' or ','", ErrAmbiguous, r.Fields[0]))
		}
	}
	return numberFormat{decimal, isUnanimous || isCommaThousands}, nil
}
