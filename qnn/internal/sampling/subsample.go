package sampling

import (
	"math"
	"slices"
)

// DrawSubsample returns about sampleSize shuffled row indexes, drawn without
// replacement. A stratum of nₖ rows contributes
//
//	min(nₖ, max(round(nₖ·sampleSize/Count), minStratumSize))
//
// of them. Groups is ignored.
func (r Rows) DrawSubsample(sampleSize, minStratumSize int, seed uint64) []int {
	strata, stratumSizes := r.resolveStrata()
	quotas := make([]int, len(stratumSizes))
	for k, size := range stratumSizes {
		quotas[k] = max(int(math.Round(float64(size)*float64(sampleSize)/float64(r.Count))), minStratumSize)
	}
	permutation := AutoStream.NewRand(seed).Perm(r.Count)
	selected := selectByQuota(permutation, strata, quotas)
	return slices.DeleteFunc(permutation, func(row int) bool { return !selected[row] })
}
