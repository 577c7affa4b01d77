// Package sampling implements stratified and grouped sampling of row indexes:
// train/test splits, subsamples and cross-validation folds. It also defines the
// library's random streams. Its errors have no package prefix.
package sampling

import (
	"math/rand/v2"
	"slices"
)

// Rows describes the rows to sample from. Strata and Groups are nil or have
// Count elements.
type Rows struct {
	Count  int
	Strata []int // the non-negative stratum of each row; nil means a single stratum
	Groups []int // the group of each row; nil means one group per row
}

// CountGroups returns the number of distinct groups.
func (r Rows) CountGroups() int {
	if r.Groups == nil {
		return r.Count
	}
	seen := map[int]struct{}{}
	for _, group := range r.Groups {
		seen[group] = struct{}{}
	}
	return len(seen)
}

// collectGroups returns the row indexes of each group, in order of first appearance.
func (r Rows) collectGroups() (groups [][]int) {
	if r.Groups == nil {
		groups = make([][]int, r.Count)
		for row := range groups {
			groups[row] = []int{row}
		}
		return groups
	}
	indexes := map[int]int{}
	for row, group := range r.Groups {
		if _, ok := indexes[group]; !ok {
			indexes[group] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexes[group]] = append(groups[indexes[group]], row)
	}
	return groups
}

// resolveStrata returns the stratum of each row and the row count of each stratum.
func (r Rows) resolveStrata() (strata, stratumSizes []int) {
	if r.Strata == nil {
		return make([]int, r.Count), []int{r.Count}
	}
	stratumSizes = make([]int, slices.Max(r.Strata)+1)
	for _, k := range r.Strata {
		stratumSizes[k]++
	}
	return r.Strata, stratumSizes
}

// selectByQuota selects the first quotas[k] rows of each stratum k in
// permutation. The result is indexed by row. It overwrites quotas.
func selectByQuota(permutation, strata, quotas []int) (selected []bool) {
	selected = make([]bool, len(permutation))
	for _, row := range permutation {
		selected[row] = quotas[strata[row]] > 0
		quotas[strata[row]]--
	}
	return selected
}

func shuffleGroups(groups [][]int, rng *rand.Rand) {
	rng.Shuffle(len(groups), func(a, b int) { groups[a], groups[b] = groups[b], groups[a] })
}
