package dates

import (
	"strings"
	"testing"
)

func TestParseColumn(t *testing.T) {
	for cells, expected := range map[string]string{
		"2024-03-01|2024/3/13|2024-03-01T10:30:00.5Z": "2024-03-01|2024-03-13|2024-03-01 10:30:00.5",
		"1/3/2024|13/3/2024":                          "2024-03-01|2024-03-13",
		"3/1/24 1:05 PM|3/13/24 0:00":                 "2024-03-01 13:05:00|2024-03-13",
		"01.03.2024|02.03.24":                         "2024-03-01|2024-03-02",
		"1-Mar-24|March 13, 2024|Mar 2024|2024-03":    "2024-03-01|2024-03-13|2024-03-01|2024-03-01",
		"2024年3月1日|2024-03-01 10:00:00+02:00":         "2024-03-01|2024-03-01 10:00:00+02:00",
		"3/3/2024|1/3/2024":                           `"1/3/2024" may start with the day or the month`,
		"13/3/2024|3/13/2024":                         `"3/13/2024" is not a date in a known layout`,
		"3/13/2024|2024-02-30":                        `"2024-02-30" is not a date in a known layout`,
	} {
		var actual []string
		times, err := ParseColumn(strings.Split(cells, "|"), "")
		for _, value := range times {
			actual = append(actual, FormatTime(value))
		}
		if err != nil {
			actual = []string{err.Error()}
		}
		if strings.Join(actual, "|") != expected {
			t.Errorf("%s: times = %q, expected %s", cells, actual, expected)
		}
		for cell := range strings.SplitSeq(cells, "|") {
			if !IsDateOrTime(cell) {
				t.Errorf("IsDateOrTime(%q) = false", cell)
			}
		}
	}
	for _, text := range []string{"2024-13", "10-20", "70:30", "1.2.3", "10.0.0.12", "Marge 2", "1/2"} {
		if IsDateOrTime(text) {
			t.Errorf("IsDateOrTime(%q) = true", text)
		}
	}
}
