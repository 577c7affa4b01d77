package onnx

import (
	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
)

// The kinds of model, as in a file's header.
const networkKind, mixtureKind, mixtureClassifierKind, dbnnKind, ensembleKind = 1, 2, 3, 4, 5

// A storedModel has the fields of every kind that prediction needs. docs/model-format.md specifies them.
type storedModel struct {
	Schema qnn.Schema
	Scaler struct{ Shift, Scale, Fill, Low, High []float64 }
	scoring.Decision

	Weights []float64 // of a network or a DBNN
	Shape   struct {
		Sizes []int
		Rank  int
	}

	Form      int
	Gaussians []struct {
		Weight                        float64
		Mean, Whitener, Probabilities []float64
	}
	Categorical []struct {
		Features []int
		OneHot   bool
		Levels   [][3]float64
	}
	UnknownLogProbability float64
	ClassGaussians        []int

	Function  struct{ Basis, Degree int }
	Nodes     int
	ClassRows []int
	Sharpness float64

	Groups []struct {
		Terms  [][7]float64
		Models []struct {
			Kind   int
			Weight float64
			Body   []byte
		}
	}
	InverseTemperature float64
}
