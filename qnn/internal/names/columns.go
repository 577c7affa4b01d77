package names

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// SuggestColumn is SuggestName for a column.
func SuggestColumn(name string, known []string) string { return SuggestName(name, known, "columns") }

// SuggestName returns the end of a message on an unknown name: the known names that start with it,
// or else the nearest if one is near, and then the list of known names under the plural noun.
func SuggestName(name string, known []string, noun string) string {
	list := "the " + noun + " are " + FormatQuotedList(known)
	name = strings.ToLower(fmt.Sprintf("%.80s", name))
	completions := slices.DeleteFunc(slices.Clone(known), func(other string) bool { return len(name) <= 2 || !strings.HasPrefix(strings.ToLower(other), name) })
	if len(completions) > 1 {
		return fmt.Sprintf("the nearest are %s; %s", FormatQuotedList(completions), list)
	} else if len(completions) == 1 {
		return fmt.Sprintf("the nearest is %.80q; %s", completions[0], list)
	}
	nearest, minDistance := "", 0.5
	for _, other := range known {
		folded := strings.ToLower(fmt.Sprintf("%.80s", other))
		distance := float64(levenshtein.ComputeDistance(name, folded)) / float64(max(utf8.RuneCountInString(name), utf8.RuneCountInString(folded), 1))
		if len(name) > 2 && strings.Contains(folded, name) {
			distance /= 2 // an abbreviation, as "mass" is of "body_mass_g"
		}
		if distance < minDistance || distance == minDistance && nearest == "" {
			nearest, minDistance = other, distance
		}
	}
	if nearest == "" {
		return list
	}
	return fmt.Sprintf("the nearest is %.80q; %s", nearest, list)
}

// ChooseUnused returns name or, if used contains it, the first of "name (2)", "name (3)", ... that it does not.
func ChooseUnused(name string, used []string) string {
	candidate := name
	for n := 2; slices.Contains(used, candidate); n++ {
		candidate = fmt.Sprintf("%s (%d)", name, n)
	}
	return candidate
}
