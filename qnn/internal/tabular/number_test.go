package tabular

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
)

func TestParseNumberMatchesStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			checkParseNumber(t, rapid.StringMatching(`[-+]?\d{0,18}\.?\d{0,18}([eE][-+]?\d{1,3})?`).Draw(t, "number"))
			digits := strconv.FormatUint(rapid.Uint64Range(1<<53, 1e19).Draw(t, "digits"), 10)
			pointIndex := rapid.IntRange(0, len(digits)).Draw(t, "point index")
			checkParseNumber(t, digits[:pointIndex]+"."+digits[pointIndex:])
		}
	})
}

func checkParseNumber(t interface{ Errorf(string, ...any) }, text string) {
	expected, err := strconv.ParseFloat(text, 64)
	isValid := err == nil && strings.Trim(text, "+-.0123456789eE") == ""
	actual, ok := plainFormat.parseNumber(text)
	if ok != isValid || ok && math.Float64bits(actual) != math.Float64bits(expected) {
		t.Errorf("parseNumber(%q) = %v, %v, expected %v, %v", text, actual, ok, expected, isValid)
	}
}

func FuzzParseNumber(f *testing.F) {
	for _, text := range []string{"-0", ".28", "26.", "1e-3", "1e999", "0x1p2", "1e1_0", "inf", "9007199254740993", "4503599627370496.5", "4503599627370496.501"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkParseNumber(t, text) })
}

// BenchmarkParseNumber compares parseNumber with strconv.ParseFloat, on integers
// and on numbers in [0, 10) with 2, 6 and 17 significant digits.
func BenchmarkParseNumber(b *testing.B) {
	const inputCount = 1024
	for _, c := range []struct {
		name      string
		scale     float64
		precision int // digits after the decimal point
	}{{"integer", 1e4, 0}, {"digits=2", 10, 1}, {"digits=6", 10, 5}, {"digits=17", 10, 16}} {
		random := rand.New(rand.NewPCG(1, 1))
		var inputs [inputCount]string
		for i := range inputs {
			inputs[i] = strconv.FormatFloat(c.scale*random.Float64(), 'f', c.precision, 64)
		}
		b.Run(c.name+"/parseNumber", func(b *testing.B) {
			for i := uint(0); b.Loop(); i++ {
				plainFormat.parseNumber(inputs[i%inputCount])
			}
		})
		b.Run(c.name+"/strconv", func(b *testing.B) {
			for i := uint(0); b.Loop(); i++ {
				_, _ = strconv.ParseFloat(inputs[i%inputCount], 64)
			}
		})
	}
}
