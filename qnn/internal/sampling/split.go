package sampling

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Split returns the given fraction of the row indexes and the rest, both
// shuffled. No group spans both parts. Each stratum is divided in the same
// proportion, to within one row or as nearly as the groups allow.
func (r Rows) Split(fraction float64, seed uint64) (first, rest []int, err error) {
	firstSize := math.Round(fraction * float64(r.Count))
	if math.IsNaN(firstSize) || firstSize < 1 || firstSize >= float64(r.Count) {
		return nil, nil, fmt.Errorf("invalid fraction: splitting %d rows at %g leaves a part empty; use a fraction between 0 and 1, such as 0.7", r.Count, fraction)
	}
	rng := SplitStream.NewRand(seed)
	permutation := rng.Perm(r.Count)
	if r.Strata == nil && r.Groups == nil {
		return permutation[:int(firstSize)], permutation[int(firstSize):], nil
	}
	var selected []bool
	if r.Groups == nil {
		strata, stratumSizes := r.resolveStrata()
		selected = selectByQuota(permutation, strata, apportionQuotas(stratumSizes, int(firstSize), r.Count))
	} else if selected, err = r.selectGroups(fraction, rng); err != nil {
		return nil, nil, err
	}
	for _, row := range permutation {
		if selected[row] {
			first = append(first, row)
		} else {
			rest = append(rest, row)
		}
	}
	return first, rest, nil
}

// apportionQuotas divides sampleSize in proportion to stratumSizes, which sum to
// rowCount, by the largest remainder method.
func apportionQuotas(stratumSizes []int, sampleSize, rowCount int) []int {
	quotas, order := make([]int, len(stratumSizes)), make([]int, len(stratumSizes))
	unassignedCount := sampleSize
	for k, size := range stratumSizes {
		quotas[k], order[k] = size*sampleSize/rowCount, k
		unassignedCount -= quotas[k]
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(stratumSizes[b]*sampleSize%rowCount, stratumSizes[a]*sampleSize%rowCount)
	})
	for _, k := range order[:unassignedCount] {
		quotas[k]++
	}
	return quotas
}

// selectGroups selects the rows of a non-empty proper subset of the groups. It
// selects shuffled groups until it has the fraction f of the rows. A local search
// then toggles single groups while that lowers the objective
//
//	Σₖ (mₖ - f·nₖ)² / nₖ,
//
// where mₖ of the nₖ rows of stratum k are selected. The result is indexed by row.
func (r Rows) selectGroups(fraction float64, rng *rand.Rand) (selected []bool, err error) {
	groups := r.collectGroups()
	if len(groups) < 2 {
		return nil, errors.New("all rows are in one group, which a split cannot divide; set Groups to nil to split by row")
	}
	shuffleGroups(groups, rng)
	strata, stratumSizes := r.resolveStrata()
	selected = make([]bool, r.Count)
	selectedByStratum, selectedCount := make([]int, len(stratumSizes)), 0
	// toggleGroup moves rows to the other part, and returns the change in the objective.
	toggleGroup := func(rows []int) (change float64) {
		for _, row := range rows {
			k, step := strata[row], 1
			if selected[row] = !selected[row]; !selected[row] {
				step = -1
			}
			excess := float64(selectedByStratum[k]) - fraction*float64(stratumSizes[k])
			change += (2*float64(step)*excess + 1) / float64(stratumSizes[k])
			selectedByStratum[k], selectedCount = selectedByStratum[k]+step, selectedCount+step
		}
		return change
	}
	for _, rows := range groups[:len(groups)-1] {
		if selectedCount > 0 && float64(selectedCount)+float64(len(rows))/2 > fraction*float64(r.Count) {
			break
		}
		toggleGroup(rows)
	}
	for improved := true; improved; {
		improved = false
		for _, rows := range groups {
			const tolerance = 1e-9
			if toggleGroup(rows) < -tolerance && 0 < selectedCount && selectedCount < r.Count {
				improved = true
			} else {
				toggleGroup(rows)
			}
		}
	}
	return selected, nil
}
