package qnn

import "gonum.org/v1/gonum/mat"

// A Component is one Gaussian of a mixture, in the units of the data.
type Component struct {
	Weight     float64
	Mean       []float64
	Covariance *mat.SymDense
}
