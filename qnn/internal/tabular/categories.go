package tabular

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// encodeCategories returns the categories of column j: numbers in ascending order,
// then strings in lexicographic order. It replaces each non-missing cell by the
// index of its category. If hasBlank is true, the missing cells are the last category, "".
func (t *rawTable) encodeCategories(j int, values distinctValues, hasBlank bool) ([]string, error) {
	canonicalSpellings, err := t.mapCanonicalSpellings(j, values)
	if err != nil {
		return nil, err
	}
	categories := slices.Compact(slices.SortedFunc(maps.Values(canonicalSpellings), names.CompareValues))
	indexByString, indexByNumber := map[string]float64{"": math.NaN()}, map[float64]float64{}
	for text, canonical := range canonicalSpellings {
		k, _ := slices.BinarySearchFunc(categories, canonical, names.CompareValues)
		if indexByString[text] = float64(k); text == t.numberFormat.formatNumber(values.numbers[text]) {
			indexByNumber[values.numbers[text]] = float64(k)
		}
	}
	if hasBlank {
		indexByString[""], categories = float64(len(categories)), append(categories, "")
	}
	for ref := range t.iterateColumn(j) {
		if !math.IsNaN(*ref.cell) {
			*ref.cell = indexByNumber[*ref.cell]
		} else if index, ok := indexByString[ref.String()]; ok {
			*ref.cell = index
		} else {
			*ref.cell = indexByString[names.NormalizeText(ref.String())]
		}
	}
	return categories, nil
}

var camelCasePattern = regexp.MustCompile(`\p{Ll}\p{Lu}`)

// mapCanonicalSpellings maps each value of column j to its category. Of words with the
// same normalized form, as for "yes", "Yes" and "YES.", that is the most frequent. Case may be
// significant in codes such as "Aa" and "hId", so codes that differ only in case are an error.
func (t *rawTable) mapCanonicalSpellings(j int, values distinctValues) (map[string]string, error) {
	c, canonicalSpellings := &t.columns[j], map[string]string{}
	newAmbiguityError := func(text, other, difference string) error {
		ref, _ := t.findCell(j, func(ref cellRef) bool { return isStringCell(*ref.cell) && names.NormalizeText(ref.String()) == text })
		return c.newParseError(ref.line, fmt.Errorf(
			"%w: %.40q and %.40q differ only in %s; use one spelling, or list the column in Options.Text to keep them distinct", ErrAmbiguous, text, other, difference))
	}
	for text := range values.counts {
		canonicalSpellings[text] = text
	}
	if c.declaredType > numberType {
		return canonicalSpellings, nil
	}
	respelled := values.numerals
	if len(values.words) > 0 { // among words they are codes, in which 250.0 and 250.00 may differ
		respelled = nil
	}
	for k, text := range respelled {
		canonicalSpellings[text] = t.numberFormat.respellNumeral(text)
		previous := respelled[max(k-1, 0)]
		if v := values.numbers[text]; v == values.numbers[previous] && !isInteger(v) && canonicalSpellings[text] != canonicalSpellings[previous] {
			return nil, newAmbiguityError(text, previous, "zeros")
		}
	}
	mostFrequent := map[string]string{}
	for _, text := range values.words {
		if key := names.NormalizeCategory(text); values.counts[text] > values.counts[mostFrequent[key]] {
			mostFrequent[key] = text
		}
	}
	var merged []string
	for _, text := range values.words {
		key := names.NormalizeCategory(text)
		canonical := mostFrequent[key]
		if canonicalSpellings[text] = canonical; text == canonical {
			continue
		}
		isCode := utf8.RuneCountInString(key) < 3 && key != "no" && key != "x" || camelCasePattern.MatchString(text+" "+canonical)
		if isCode && strings.EqualFold(text, canonical) {
			return nil, newAmbiguityError(text, canonical, "case")
		}
		merged = append(merged, fmt.Sprintf("%.30q as %.30q", text, canonical))
	}
	if merged != nil {
		t.addNote("In %.40s, read %s. Options.Text keeps them apart.", c.name, names.FormatList(merged))
	}
	return canonicalSpellings, nil
}

// respellNumeral returns the shortest spelling of a class or category such as +1 or 1.0. It keeps
// one that may carry information: 007, 1.10, $5 or a long integer.
func (f numberFormat) respellNumeral(text string) string {
	v, ok := f.parseLocalized(text)
	hasExponent := strings.ContainsAny(text, "eE")
	switch {
	case !ok, hasCodePrefix(text), losesDigits(text, v):
		return text
	case !isInteger(v) && !hasExponent && strings.HasSuffix(text, "0"):
		return names.FormatNumber(v) + text[len(strings.TrimRight(text, "0")):]
	}
	return names.FormatNumber(v)
}
