package gmm

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// A packedLayout describes how the symmetric and lower triangular matrices of a
// mixture are stored in a slice: the lower triangle by rows, or only the diagonal.
type packedLayout struct {
	featureCount int // the order of the matrices
	isDiagonal   bool
}

// getDiagonalIndex returns the packed index of element (i, i), the last of row i.
func (l packedLayout) getDiagonalIndex(i int) int {
	if l.isDiagonal {
		return i
	}
	return i * (i + 3) / 2
}

// getIndex returns the packed index of element (i, j), for getFirstColumn(i) <= j <= i.
func (l packedLayout) getIndex(i, j int) int { return l.getDiagonalIndex(i) - i + j }

// countElements returns the length of a packed matrix.
func (l packedLayout) countElements() int { return l.getDiagonalIndex(l.featureCount-1) + 1 }

// getFirstColumn returns the index of the first stored column of row i.
func (l packedLayout) getFirstColumn(i int) int {
	if l.isDiagonal {
		return i
	}
	return 0
}

// getRow returns the stored elements of row i, as a subslice of packed.
func (l packedLayout) getRow(packed []float64, i int) []float64 {
	if l.isDiagonal {
		return packed[i : i+1]
	}
	return packed[i*(i+1)/2:][:i+1]
}

// multiplyRow returns element i of the product of a triangular matrix and v.
func (l packedLayout) multiplyRow(triangular, v []float64, i int) float64 {
	return floats.Dot(l.getRow(triangular, i), v[l.getFirstColumn(i):i+1])
}

// addOuterProduct adds alpha·v·vᵀ to a symmetric matrix.
func (l packedLayout) addOuterProduct(symmetric []float64, alpha float64, v []float64) {
	for i, vi := range v {
		floats.AddScaled(l.getRow(symmetric, i), alpha*vi, v[l.getFirstColumn(i):i+1])
	}
}

// sumLogDiagonal returns Σᵢ log Mᵢᵢ for a packed matrix M. It takes one logarithm for several factors.
func (l packedLayout) sumLogDiagonal(packed []float64) (sum float64) {
	product := 1.0
	for i := range l.featureCount {
		v := packed[l.getDiagonalIndex(i)]
		if next := product * v; 1e-100 < next && next < 1e100 {
			product = next
		} else {
			sum += math.Log(v)
		}
	}
	return sum + math.Log(product)
}

// unpackTriangle copies packed to the lower triangle of the row-major square matrix
// dense, and returns that triangle.
func (l packedLayout) unpackTriangle(dense, packed []float64) blas64.Triangular {
	d := l.featureCount
	for i := range d {
		copy(dense[i*d+l.getFirstColumn(i):], l.getRow(packed, i))
	}
	return blas64.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: d, Stride: d, Data: dense}
}

// packTriangle is the inverse of unpackTriangle.
func (l packedLayout) packTriangle(packed, dense []float64) {
	for i := range l.featureCount {
		copy(l.getRow(packed, i), dense[i*l.featureCount+l.getFirstColumn(i):])
	}
}
