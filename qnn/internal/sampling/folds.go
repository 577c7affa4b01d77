package sampling

import (
	"maps"
	"slices"
)

// AssignFolds returns the fold index of each row, for each of repeatCount
// repeats of stratified group k-fold cross-validation. No group spans two folds.
// Without Groups, the folds differ by at most one row, in total and in each
// stratum. foldCount must be in [1, r.CountGroups()].
func (r Rows) AssignFolds(foldCount, repeatCount int, seed uint64) (assignments [][]int) {
	groups := r.collectGroups()
	strata, stratumSizes := r.resolveStrata()
	rng := FoldsStream.NewRand(seed)
	for range repeatCount {
		shuffleGroups(groups, rng)
		sortGroups(groups, strata)
		assignments = append(assignments, assignGroups(groups, strata, stratumSizes, foldCount))
	}
	return assignments
}

// SelectFold returns the indexes of the rows that an assignment of AssignFolds puts outside
// the fold with the given index, and of those that it puts inside.
func SelectFold(assignment []int, fold int) (trainingRows, testRows []int) {
	for row, rowFold := range assignment {
		if rowFold == fold {
			testRows = append(testRows, row)
		} else {
			trainingRows = append(trainingRows, row)
		}
	}
	return trainingRows, testRows
}

// sortGroups is a stable bucket sort by descending size, and then by the stratum
// of the first row. There are few distinct keys, so it takes linear time.
func sortGroups(groups [][]int, strata []int) {
	buckets := map[[2]int][][]int{}
	for _, rows := range groups {
		key := [2]int{-len(rows), strata[rows[0]]}
		buckets[key] = append(buckets[key], rows)
	}
	for _, key := range slices.SortedFunc(maps.Keys(buckets), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		groups = groups[copy(groups, buckets[key]):]
	}
}

// assignGroups returns the fold index of each row. It greedily assigns each group,
// in order, to the fold with the lowest cost
//
//	Σₖ gₖ·mₖ / nₖ²,
//
// where the group has gₖ and the fold has mₖ of the nₖ rows of stratum k. A tie
// goes to the fold with the fewest rows.
func assignGroups(groups [][]int, strata, stratumSizes []int, foldCount int) []int {
	assignment, foldSizes := make([]int, len(strata)), make([]int, foldCount)
	rowCounts := make([]int, len(stratumSizes)*foldCount) // indexed by stratum*foldCount + fold
	for _, rows := range groups {
		bestFold, minCost := 0, 0.0
		for fold := range foldCount {
			cost := 0.0
			for _, row := range rows {
				k := strata[row]
				cost += float64(rowCounts[k*foldCount+fold]) / float64(stratumSizes[k]*stratumSizes[k])
			}
			if fold == 0 || cost < minCost || cost == minCost && foldSizes[fold] < foldSizes[bestFold] {
				bestFold, minCost = fold, cost
			}
		}
		for _, row := range rows {
			assignment[row] = bestFold
			rowCounts[strata[row]*foldCount+bestFold]++
		}
		foldSizes[bestFold] += len(rows)
	}
	return assignment
}
