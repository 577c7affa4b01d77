package gmm

import (
	"fmt"
	"strings"
)

// A Form constrains the covariances of a mixture. With the eigendecomposition
//
//	Cₖ = λₖ·Dₖ·Aₖ·Dₖᵀ,  det Aₖ = 1,
//
// the three letters of its name say whether the volumes λₖ, the shapes Aₖ and the orientations Dₖ
// are Equal, Variable or the Identity. The names are those of R's mclust.
//
// The forms EII, VII, EVE, VVE, EEV and VEV depend on the relative units of the columns.
type Form int

// The covariance forms. The zero Form selects a default.
const (
	Tied      Form = iota + 1 // one covariance that all components share
	Diagonal                  // a diagonal covariance for each component
	Spherical                 // one variance for each component
	EII                       // one variance that all components share
	EEI                       // one diagonal covariance that all components share
	VEI                       // proportional diagonal covariances
	EVI                       // diagonal covariances with equal determinants
	VEE                       // proportional covariances
	EVE                       // equal eigenvectors and determinants
	VVE                       // equal eigenvectors
	EEV                       // equal eigenvalues
	VEV                       // proportional eigenvalues
	EVV                       // equal determinants
	Full                      // an unconstrained covariance for each component

	EEE = Tied
	VVI = Diagonal
	VII = Spherical
	VVV = Full
)

// allForms lists the forms from the most to the least constrained.
var allForms = []Form{EII, VII, EEI, VEI, EVI, VVI, EEE, VEE, EVE, VVE, EEV, VEV, EVV, VVV}

var formDefinitions = [...]struct {
	code, name string
	model      covarianceModel
}{
	EII: {"EII", "EII", sphericalModel{equalModel{}}},
	VII: {"VII", "spherical", sphericalModel{unconstrainedModel{}}},
	EEI: {"EEI", "EEI", equalModel{}},
	VEI: {"VEI", "VEI", proportionalModel{}},
	EVI: {"EVI", "EVI", equalVolumeModel{}},
	VVI: {"VVI", "diagonal", unconstrainedModel{}},
	EEE: {"EEE", "tied", equalModel{}},
	VEE: {"VEE", "VEE", proportionalModel{}},
	EVE: {"EVE", "EVE", commonOrientationModel{equalVolumeModel{}}},
	VVE: {"VVE", "VVE", commonOrientationModel{unconstrainedModel{}}},
	EEV: {"EEV", "EEV", variableOrientationModel{equalModel{}}},
	VEV: {"VEV", "VEV", variableOrientationModel{proportionalModel{}}},
	EVV: {"EVV", "EVV", equalVolumeModel{}},
	VVV: {"VVV", "full", unconstrainedModel{}},
}

// String returns "full", "tied", "diagonal", "spherical", or the three-letter name of another form.
func (f Form) String() string {
	if !f.isValid() {
		return fmt.Sprintf("Form(%d)", int(f))
	}
	return formDefinitions[f].name
}

// formatLongName returns the three-letter name, followed by the other one if there is one.
func (f Form) formatLongName() string {
	if !f.isValid() || f.String() == f.getCode() {
		return f.String()
	}
	return fmt.Sprintf("%s (%v)", f.getCode(), f)
}

func (f Form) isValid() bool { return Tied <= f && f <= Full }

func (f Form) getCode() string { return formDefinitions[f].code }

// isDiagonal reports whether only the diagonal of a covariance is stored.
func (f Form) isDiagonal() bool { return strings.HasSuffix(f.getCode(), "I") }

// isShared reports whether all components have the same covariance.
func (f Form) isShared() bool { return !strings.Contains(f.getCode(), "V") }

// countMinRows returns the number of rows that a component needs for a nonsingular
// covariance of d features, beyond those that the components need together.
func (f Form) countMinRows(d int) int {
	switch {
	case f.isShared() || d == 0:
		return 0
	case strings.HasSuffix(f.getCode(), "VV"):
		return d + 1
	}
	return 2
}

// formatModelName returns a name such as "G(2-3)" or "G(2-3) tied" for k = 3
// components with d = 2 features.
func (f Form) formatModelName(k, d int) string {
	if f == Full {
		return fmt.Sprintf("G(%d-%d)", d, k)
	}
	return fmt.Sprintf("G(%d-%d) %v", d, k, f)
}
