package dbnn

import (
	"cmp"
	"fmt"
	"math"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/setting"
)

// A Basis is the kind of discriminant function Θ that a node computes. Each is a
// function of the node's activation u, which is linear in the row x, so the nodes
// compete on their activations.
type Basis int

// The bases. Model files store these numbers.
const (
	Linear     Basis = iota // Θ = u, where u = w·x + b
	Polynomial              // Θ = uᵈ, where u = w·x + b; if d is even, the nodes compete on |u|
	Radial                  // Θ = exp(-‖x - w‖²/2σ²), where u = w·x - ‖w‖²/2 = (‖x‖² - ‖x - w‖²)/2
)

func (b Basis) String() string { return names.FormatEnum(b, "linear", "polynomial", "radial") }

// A basisFunction is a Basis with its hyperparameters.
type basisFunction struct {
	Basis  Basis
	Degree int     // d; 0 unless Polynomial
	Width  float64 // σ; 0 unless Radial
}

const maxDegree = 16

// validateParameters returns an error without a package prefix, which names the invalid field
// as one of structName.
func (f basisFunction) validateParameters(structName string) error {
	if f.Basis < Linear || f.Basis > Radial {
		return fmt.Errorf("invalid %s.Basis %d", structName, f.Basis)
	}
	if f.Degree > maxDegree {
		return fmt.Errorf("invalid %s.Degree %d; it must be at most %d", structName, f.Degree, maxDegree)
	}
	return cmp.Or(setting.CheckPositive(structName+".Degree", f.Degree), setting.CheckPositive(structName+".Width", f.Width))
}

// isEven reports whether Θ increases with |u| rather than with u.
func (f basisFunction) isEven() bool { return f.Basis == Polynomial && f.Degree%2 == 0 }

// computeGradientFactor returns the scalar s for which ∇Θ = s·(x - w) if the basis is
// Radial, and otherwise ∇Θ = s·[x; 1]. squaredNorm is ‖x‖².
func (f basisFunction) computeGradientFactor(u, squaredNorm float32) float32 {
	switch f.Basis {
	case Polynomial: // Θ = uᵈ
		s := float32(f.Degree)
		for range f.Degree - 1 {
			s *= u
		}
		return s
	case Radial: // Θ = exp((u - ‖x‖²/2)/σ²)
		variance := f.Width * f.Width
		return float32(math.Exp(float64(min(u-squaredNorm/2, 0))/variance) / variance)
	}
	return 1
}
