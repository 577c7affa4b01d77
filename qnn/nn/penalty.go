package nn

// An l2Penalty is the L2 regularization (weight decay) term
//
//	Σᵢ penaltyᵢ·((wᵢ - centerᵢ)/scaleᵢ)²,
//
// where penaltyᵢ and scaleᵢ are those of the weight's parameterGroup.
type l2Penalty struct {
	center        []float32
	exemptIndexes []int // of the weights that the sum omits
}

// zeroExemptTerms moves the center to the current value of each exempt weight,
// which zeroes its term and its gradient without a branch in the vector loops.
func (p *l2Penalty) zeroExemptTerms(weights []float32) {
	for _, i := range p.exemptIndexes {
		p.center[i] = weights[i]
	}
}

// computeValue returns the penalty on weights. It calls zeroExemptTerms.
func (p *l2Penalty) computeValue(weights []float32, groups []parameterGroup) float64 {
	p.zeroExemptTerms(weights)
	var sum float64
	for _, group := range groups {
		if group.penalty == 0 {
			continue
		}
		var squaredDistance float64
		for i := group.start; i < group.end; i++ {
			difference := float64(weights[i] - p.center[i])
			squaredDistance += difference * difference
		}
		sum += group.computePenalty(squaredDistance)
	}
	return sum
}

// computePenalty returns the term of a group whose weights are at squaredDistance from the center.
func (g parameterGroup) computePenalty(squaredDistance float64) float64 {
	return g.penalty * squaredDistance / (g.scale * g.scale)
}
