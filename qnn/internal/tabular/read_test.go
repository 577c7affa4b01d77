package tabular

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
)

// readInChunks calls Read with chunkBytes set to size.
func readInChunks(text string, size int, o Options) (*qnn.Dataset, error) {
	defer func(original int) { chunkBytes = original }(chunkBytes)
	chunkBytes = size
	return Read(context.Background(), strings.NewReader(text), o)
}

func formatResult(d *qnn.Dataset, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(d.X.RawMatrix(), d.Y, d.Features, d.Classes)
}

func TestRoundTripInRandomDialects(t *testing.T) {
	categories := []string{"red", "dark blue", "a,b", `say "x"`, "p;q", "two\nlines", "Zürich", "type 1"}
	rapid.Check(t, func(t *rapid.T) {
		sep := rapid.SampledFrom([]string{",", ", ", ";", "\t", "|", " ", "   "}).Draw(t, "separator")
		lineEnding := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line ending")
		quoteAll, hasHeader := rapid.Bool().Draw(t, "quote all"), rapid.Bool().Draw(t, "header")
		decimal := rapid.SampledFrom([]string{".", ","}).Draw(t, "decimal")
		var text strings.Builder
		writeRecord := func(fields ...string) {
			for j, field := range fields {
				if quoteAll || strings.ContainsAny(field, sep[:1]+"\"\n") {
					fields[j] = `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
				}
			}
			text.WriteString(strings.Join(fields, sep) + lineEnding)
		}
		if hasHeader {
			writeRecord("size", "word", "count", "kind")
		}
		category := rapid.SampledFrom(categories).Draw(t, "category")
		var expected []float64
		for i := range rapid.IntRange(6, 40).Draw(t, "row count") {
			size, count := float64(rapid.IntRange(-99999, 99999).Draw(t, "size"))/100, rapid.IntRange(0, 5000).Draw(t, "count")
			writeRecord(strings.Replace(fmt.Sprintf("%.2f", size), ".", decimal, 1), category, strconv.Itoa(count), []string{"cat", "dog"}[i%2])
			expected = append(expected, size, 1, float64(count))
		}
		d, err := readInChunks(text.String(), rapid.IntRange(1, 200).Draw(t, "chunk size"), Options{})
		if err != nil || !slices.Equal(d.X.RawMatrix().Data, expected) || !strings.HasSuffix(d.Features[1], "="+names.NormalizeText(category)) || d.Y[1] != 1 {
			t.Fatalf("result = %s, expected the data %v; input:\n%s", formatResult(d, err), expected, text.String())
		}
	})
}

// FuzzRead checks that Read returns a valid dataset or an error that wraps a
// sentinel, and that the result does not depend on the chunk size.
func FuzzRead(f *testing.F) {
	for _, text := range []string{
		"Title\n\nid,a,b,class\nr1,1.5,\"x,\ny\",p\nr2,?,z,q\r\n",
		"sep=;\na;b\n1.234,5;x\n2,5;y\n",
		"# a b c\n1 2 0\n3  4\t1\n",
		"@relation r\n@attribute a real\n@attribute 'b c' {x, 'y\\'z'}\n@data\n1,x % note\n{0 2, 1 x}\n",
		"+1 qid:1 1:0.5 3:2 # note\n-1 0:1\n",
	} {
		f.Add(text, uint8(7), uint8(0))
	}
	options := []Options{{}, {NoLabel: true}, {LabelColumn: 1, SkipUnlabeled: true}, {Header: true, DropColumns: []int{2}},
		{NoHeader: true, Text: []string{"x1"}, Missing: []string{"0"}}, {Separator: ' ', Decimal: ',', SkipLines: 1}}
	sentinels := []error{ErrInvalidOption, ErrUnsupportedFormat, ErrNotUTF8, ErrMalformed, ErrQuote, ErrFieldCount, ErrInvalidValue,
		ErrMissingLabel, ErrAmbiguous, ErrNoRows, ErrNoFeatures, ErrLimitExceeded, qnn.ErrUnknownColumn}
	f.Fuzz(func(t *testing.T, text string, size, optionIndex uint8) {
		o := options[int(optionIndex)%len(options)]
		d, err := readInChunks(text, 1<<20, o)
		if err == nil && (d.Validate() != nil || slices.ContainsFunc(d.X.RawMatrix().Data, func(v float64) bool { return math.IsInf(v, 0) || isStringCell(v) })) {
			t.Errorf("invalid dataset: %s", formatResult(d, nil))
		}
		if err != nil && !slices.ContainsFunc(sentinels, func(sentinel error) bool { return errors.Is(err, sentinel) }) {
			t.Errorf("error = %v, expected it to wrap a sentinel", err)
		}
		if unchunked, chunked := formatResult(d, err), formatResult(readInChunks(text, 1+int(size), o)); unchunked != chunked {
			t.Errorf("chunked result = %s, expected %s", chunked, unchunked)
		}
	})
}
