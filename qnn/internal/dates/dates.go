// Package dates recognizes, parses and formats the dates and times of a table.
package dates

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const monthExpression = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)`

var getPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i)((\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[-/]\d\d?[-/]\d\d|` +
		`(\pL+,? )?(\d\d?[- ]` + monthExpression + `([- ]\d{2,4})?|` + monthExpression + `[- ]\d\d?(,? \d{4}|\d\d)?)|\d{4}年.*|([01]?\d|2[0-4]):[0-5]\d|\d\d?:[0-5]\d:[0-5]\d)($|[ T.])|` +
		`((19|20)\d\d[-/](0[1-9]|1[0-2])|(0?[1-9]|1[0-2])/(19|20)\d\d|[0-3]\d\.[01]\d\.\d\d)$)`)
})

// IsDateOrTime reports whether text starts with a date or a time of day.
func IsDateOrTime(text string) bool { return getPattern().MatchString(text) }

// FormatTime returns t in ISO 8601, without the time of day if that is midnight in UTC.
func FormatTime(t time.Time) string {
	if _, offset := t.Zone(); offset != 0 {
		return t.Format("2006-01-02 15:04:05.999999999Z07:00")
	}
	return strings.TrimSuffix(t.Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}

// listLayouts returns the layouts that are tried, given those whose order of day and month is in doubt.
func listLayouts(ambiguous ...string) []string {
	days := append(ambiguous, "2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", "2.1.06", "2006年1月2日",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
		"Mon, 2 Jan 2006", "Monday, 2 January 2006", "Mon, Jan 2, 2006", "Monday, January 2, 2006")
	times := []string{"15:04:05", "15:04", "15:04:05Z07:00", "15:04:05Z07", "15:04:05Z0700", "15:04:05 -0700", "15:04:05 UTC", "15:04:05 GMT", "3:04 PM", "3:04:05 PM"}
	layouts := slices.Concat(days, times, []string{"2006-01", "2006/01", "1/2006", "Jan 2006", "January 2006", "Jan-06", "2006年1月"})
	for _, day := range days {
		for _, timeOfDay := range times {
			layouts = append(layouts, day+" "+timeOfDay, day+"T"+timeOfDay)
		}
	}
	return layouts
}

// The layouts that stand for every spelling with their order of day and month.
const dayFirst, monthFirst = "2/1/2006", "1/2/2006"

// DetectLayout returns the layout for [ParseColumn] that a cell such as 13/1/2024 or 1/13/2024 shows, or "" if none does.
func DetectLayout(cells []string) string {
	for _, cell := range cells {
		end := strings.IndexAny(cell, "/-.")
		if end < 1 || end > 2 || len(cell) < end+3 {
			continue
		}
		first, _ := strconv.Atoi(cell[:end])
		if second, _ := strconv.Atoi(cell[end+1 : end+3]); second > 12 {
			return monthFirst
		} else if first > 12 {
			return dayFirst
		}
	}
	return ""
}

// ParseColumn returns the time of each cell, or the zero time for an empty one. If layout is
// empty, the cells may have any common spelling, but must determine the order of day and month.
func ParseColumn(cells []string, layout string) ([]time.Time, error) {
	if layout == "" {
		layout = DetectLayout(cells)
	}
	switch layout {
	case dayFirst:
		return parseCells(cells, listLayouts(dayFirst, "2-1-2006", "2/1/06", "2-1-06"))
	case monthFirst:
		return parseCells(cells, listLayouts(monthFirst, "1-2-2006", "1/2/06", "1-2-06", "1.2.2006", "1.2.06"))
	case "":
	default:
		return parseCells(cells, []string{layout})
	}
	times, err := parseCells(cells, listLayouts())
	if err == nil {
		return times, nil
	}
	times, err = ParseColumn(cells, dayFirst)
	alternatives, _ := ParseColumn(cells, monthFirst)
	for i := range min(len(times), len(alternatives)) {
		if !times[i].Equal(alternatives[i]) {
			return nil, fmt.Errorf("%.40q may start with the day or the month", cells[i])
		}
	}
	return times, err
}

// parseCells returns the times of the cells before the first that has none of the layouts.
func parseCells(cells, layouts []string) ([]time.Time, error) {
	times, recent := make([]time.Time, len(cells)), layouts[:1:1] // a column has few layouts, so those are tried first
	for i, cell := range cells {
		hasLayout := func(layout string) bool {
			t, err := time.Parse(layout, cell)
			times[i] = t
			return err == nil
		}
		if cell == "" || slices.ContainsFunc(recent, hasLayout) {
			continue
		}
		k := slices.IndexFunc(layouts, hasLayout)
		if k < 0 {
			return times[:i], fmt.Errorf("%.40q is not a date in a known layout", cell)
		}
		recent = append([]string{layouts[k]}, recent...)
	}
	return times, nil
}
