package auto

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A blend is a weighting of candidates, on the folds that all of them have finished.
type blend struct {
	candidateIndexes []int // of those with a positive weight
	weights          []float64
	folds            []*fold

	probabilities *mat.Dense // the weighted mean, for the validation rows of the folds
	rows          validationRows
}

// blendCandidates weights the candidates with the given indexes. It omits those that have
// failed, or have no result on the first fold. If that leaves none, the blend is nil.
func (v *crossValidation) blendCandidates(candidateIndexes []int, s scorer) *blend {
	candidateIndexes = slices.DeleteFunc(slices.Clone(candidateIndexes), func(c int) bool {
		return v.folds[0].fits[c].model == nil || v.findError(c) != nil
	})
	if len(candidateIndexes) == 0 {
		return nil
	}
	b := new(blend)
	for _, f := range v.folds {
		if !slices.ContainsFunc(candidateIndexes, func(c int) bool { return f.fits[c].model == nil }) {
			b.folds = append(b.folds, f)
		}
	}
	b.rows = v.collectValidationRows(b.folds...)
	var probabilities []*mat.Dense
	for _, c := range candidateIndexes {
		var cells []float64
		for _, f := range b.folds {
			cells = append(cells, f.fits[c].probabilities.RawMatrix().Data...)
		}
		probabilities = append(probabilities, mat.NewDense(len(b.rows.labels), len(v.rows.Classes), cells))
	}
	weights, mean := selectWeights(probabilities, b.rows, s)
	b.probabilities = mean
	for i, weight := range weights {
		if weight > 0 {
			b.candidateIndexes, b.weights = append(b.candidateIndexes, candidateIndexes[i]), append(b.weights, weight)
		}
	}
	return b
}

// findError returns the first error of the candidate with index c, if it has one.
func (v *crossValidation) findError(c int) (err error) {
	for _, f := range v.folds {
		err = cmp.Or(err, f.fits[c].err)
	}
	return err
}

// buildEnsemble returns the calibrated mean of the fold models of b. A member with very
// large models keeps those of its first folds only.
func (v *crossValidation) buildEnsemble(b *blend) ensembleData {
	const maxMemberParameters = 1 << 22
	data := ensembleData{Metadata: v.metadata, InverseTemperature: fitInverseTemperature(b.probabilities, b.rows)}
	groups := make([][encodingCount]modelGroup, len(b.folds))
	for i, c := range b.candidateIndexes {
		candidate := v.candidates[c]
		modelCount := min(max(maxMemberParameters/b.folds[0].fits[c].model.Parameters(), 1), len(b.folds))
		data.Members = append(data.Members, Member{candidate.Name, candidate.Encoding, b.weights[i], modelCount})
		for foldIndex, f := range b.folds[:modelCount] {
			g := &groups[foldIndex][candidate.Encoding]
			g.encoder = f.encoders[candidate.Encoding]
			g.models, g.weights = append(g.models, f.fits[c].model), append(g.weights, b.weights[i]/float64(modelCount))
		}
	}
	slices.SortStableFunc(data.Members, func(a, b Member) int { return cmp.Compare(b.Weight, a.Weight) })
	for _, foldGroups := range groups {
		data.Groups = append(data.Groups, slices.DeleteFunc(foldGroups[:], func(g modelGroup) bool { return g.models == nil })...)
	}
	return data
}
