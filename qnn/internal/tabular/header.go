package tabular

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/dates"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A columnProfile describes the fields of a column below the first row, and how
// the field of the first row compares with them.
type columnProfile struct {
	isNumeric        bool // at least half of the non-missing fields are numbers
	hasDecimals      bool // a number contains '.' or ','
	isFirstOutlier   bool // the first field is a number far outside their range
	isLowCardinality bool // strings, with at most one distinct value per two fields
	isFirstRepeated  bool // the first field is among the strings
}

func profileColumn(rows []Record, j int) (profile columnProfile) {
	var numberCount, stringCount int
	minimum, maximum := math.Inf(1), math.Inf(-1)
	seen := map[string]bool{}
	for _, r := range rows[1:] {
		if j >= len(r.Fields) || names.IsMissingMarker(r.Fields[j]) {
			continue
		}
		if field := r.Fields[j]; isNumber(field) {
			numberCount++
			v, _ := plainFormat.parseNumber(strings.Replace(field, ",", ".", 1))
			minimum, maximum = min(minimum, v), max(maximum, v)
			profile.hasDecimals = profile.hasDecimals || strings.ContainsAny(field, ".,")
		} else {
			stringCount++
			seen[field] = true
		}
	}
	profile.isNumeric = numberCount > 0 && numberCount >= stringCount
	if v, ok := plainFormat.parseNumber(rows[0].Fields[j]); ok && numberCount >= 3 {
		profile.isFirstOutlier = max(minimum-v, v-maximum) > 10*(maximum-minimum+1)
	}
	profile.isLowCardinality = !profile.isNumeric && stringCount > 0 && 2*len(seen) <= stringCount
	profile.isFirstRepeated = !profile.isNumeric && seen[rows[0].Fields[j]]
	return profile
}

// commonLabelNames are conventional names of the label column.
var commonLabelNames = []string{"class", "label", "target"}

// detectHeader reports whether rows[0] is a header. It returns an error if the
// evidence is ambiguous.
func detectHeader(rows []Record, o Options) (bool, error) {
	if o.Header || o.NoHeader {
		return o.Header, nil
	}
	fields := rows[0].Fields
	hasNoNumbers := !slices.ContainsFunc(fields, isNumber)
	if len(rows) == 1 {
		return hasNoNumbers, nil
	}
	// Ignore repeated headers, which concatenated files contain.
	differingRows := slices.DeleteFunc(slices.Clone(rows), func(r Record) bool { return slices.Equal(r.Fields, fields) })
	if hasNoNumbers && 3*len(differingRows) >= 2*len(rows) {
		rows = append(rows[:1:1], differingRows...)
	}
	// Each count is of fields in the first row.
	var (
		stringCount, numberCount   int // in numeric columns
		repeatedCount, unseenCount int // in string columns: found below; absent from a low-cardinality column
		sequenceLength             int // numbers in the sequence 0, 1, 2, the default column names of pandas
		outlierCount               int // numbers such as years or wavelengths
		hasDecimals                bool
		anomalyIndex               = -1 // index of a field that differs from its column
	)
	for j, field := range fields {
		profile := profileColumn(rows, j)
		switch name := names.NormalizeText(field); {
		case names.IsMissingMarker(field) || slices.Contains(o.Missing, field):
		case profile.isFirstRepeated, !profile.isNumeric && dates.IsDateOrTime(field):
			repeatedCount++
		case name != "" && name == o.Label || slices.Contains(o.Drop, name) || slices.Contains(commonLabelNames, strings.ToLower(name)):
			return true, nil
		case profile.isNumeric && isNumber(field):
			if numberCount++; field == strconv.Itoa(sequenceLength) {
				sequenceLength++
			}
			if profile.isFirstOutlier {
				outlierCount++
			}
			hasDecimals = hasDecimals || profile.hasDecimals
		case profile.isNumeric:
			stringCount, anomalyIndex = stringCount+1, j
		case profile.isLowCardinality:
			if unseenCount++; stringCount == 0 {
				anomalyIndex = j
			}
		}
	}
	switch {
	case repeatedCount > unseenCount && stringCount <= max(numberCount, 1):
		return false, nil
	case stringCount > numberCount, numberCount == 0 && repeatedCount == 0 && !slices.Contains(fields, "?"):
		return true, nil
	case sequenceLength == numberCount && sequenceLength >= 3 && (hasDecimals || stringCount+unseenCount > 0):
		return true, nil
	case outlierCount == numberCount && outlierCount >= 2 && stringCount+unseenCount > 0:
		return true, nil
	case sequenceLength == numberCount && sequenceLength >= 4, outlierCount == numberCount && outlierCount >= 3:
		anomalyIndex = 0
	case stringCount == 0 && (unseenCount == 0 || numberCount > 0 && (repeatedCount > 0 || len(rows) < 20)):
		return false, nil
	}
	return false, &ParseError{Line: rows[0].Line, Column: anomalyIndex + 1, Err: fmt.Errorf(
		"%w: %.40q suggests a header, but the other fields of the row suggest data; correct it, or set Options.Header or NoHeader",
		ErrAmbiguous, fields[anomalyIndex])}
}

// isSecondHeader reports whether rows[0] has no number and no value of the rows below, though several
// of their columns have few values. Survey tools write the questions there.
func isSecondHeader(rows []Record) bool {
	const minRows = 10
	if len(rows) < minRows || slices.ContainsFunc(rows[0].Fields, isNumber) {
		return false
	}
	unseenCount := 0
	for j, field := range rows[0].Fields {
		if profile := profileColumn(rows, j); profile.isFirstRepeated {
			return false
		} else if profile.isLowCardinality && isString(field) {
			unseenCount++
		}
	}
	return unseenCount > 2
}

// lacksFirstName reports whether a header that is one field short lacks the name of the first
// column of rows: that holds row names, or text while the last holds numbers.
func lacksFirstName(rows []Record) bool {
	return areRowNames(rows) || !slices.ContainsFunc(rows, func(r Record) bool { return isNumber(r.Fields[0]) || isString(r.Fields[len(r.Fields)-1]) })
}

// areRowNames reports whether the first fields of rows are distinct, and each is a
// string or an integer.
func areRowNames(rows []Record) bool {
	seen := map[string]bool{}
	for _, r := range rows {
		if v, _ := plainFormat.parseNumber(r.Fields[0]); seen[r.Fields[0]] || v != math.Trunc(v) {
			return false
		}
		seen[r.Fields[0]] = true
	}
	return true
}
