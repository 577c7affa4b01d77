package names

import (
	"strings"
	"testing"
)

func TestParseFeature(t *testing.T) {
	for j, name := range GenerateFeatures(12) {
		if number, ok := ParseFeature(name); !ok || number != j+1 {
			t.Errorf("ParseFeature(%q) = %d, %t; expected %d", name, number, ok, j+1)
		}
	}
	for _, name := range []string{"", "x", "1", "X1", "x-1", "x+1", "x1a", "x1 2"} {
		if number, ok := ParseFeature(name); ok {
			t.Errorf("ParseFeature(%q) = %d, expected no default name", name, number)
		}
	}
}

func TestIsNumeral(t *testing.T) {
	for text, expected := range map[string]bool{
		"-1": true, "+.5": true, "2.5e3": true, "": false, "e": false, "NaN": false, "Inf": false, "0x1p4": false, "1e999": false, "1_0": false,
	} {
		if actual := IsNumeral(text); actual != expected {
			t.Errorf("IsNumeral(%q) = %t, expected %t", text, actual, expected)
		}
	}
}

func TestFormatListTruncates(t *testing.T) {
	if actual := FormatQuotedList(GenerateClasses(maxListLength + 3)); !strings.HasSuffix(actual, `"10", "11" and 3 more`) {
		t.Errorf("list = %s, expected 12 items and a count of the rest", actual)
	}
}
