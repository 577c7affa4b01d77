// Package nn fits conventional and quadratic neural networks to classify rows.
//
// A layer maps a row a to one value per neuron,
//
//	z = a·w + b                                       (conventional)
//	z = Σᵢ (a·wᵣᵢ + bᵣᵢ)∘(a·wgᵢ + bgᵢ) + (a∘a)·wb + c    (quadratic)
//
// where ∘ is the element-wise product and i runs from 1 to the rank. The activation
// is ReLU in hidden layers and softmax in the last; the loss is the cross-entropy.
// At rank 1 these are Eqs. 5 to 14 of Qi and Wang (2022),
// doi:10.1186/s42492-022-00118-z, whose numbers the comments use.
//
// Networks compute in float32, on rows that were scaled in float64. The same
// seed gives the same bits on any number of cores.
package nn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/setting"
)

// Config describes a network and how to train it. The zero value is one quadratic
// layer on robustly scaled inputs, fitted by L-BFGS, which chooses its L2 penalties
// and its rank by cross-validation. [Config.Fit] says when that search runs.
type Config struct {
	Neuron Neuron // Quadratic (default) or Conventional
	Hidden []int  // the width of each hidden layer
	Rank   int    // products in a quadratic neuron; default 1, unless the search chooses it

	// Standardize scales the features by the mean and standard deviation of all their
	// cells, and clips none. The default is [qnn.Dataset.FitRobustScaler].
	Standardize bool
	Unscaled    bool // neither scale nor clip the features

	Start Start  // the initialization of the weights; default NearLinear
	Seed  uint64 // selects the random numbers; equal seeds give equal results

	// Penalty times the squared distance of the weights from those of a network
	// that outputs zero (bg = 1, all else 0) is added to the summed loss. Without
	// the search, the default is 1, or 0.3 for conventional neurons; qnn.Off is none.
	// Beyond five hidden layers, where that would shrink the weights to zero, the
	// distance is from the initial weights. The additive biases, b and c, are not penalized.
	Penalty float64

	// QuadraticPenalty replaces Penalty for the quadratic terms: all the weights of
	// a quadratic neuron but the wᵣ and bᵣ of its first product. The default is Penalty.
	QuadraticPenalty float64

	// ClassWeights multiplies the loss of the rows of the classes it names.
	// Balanced multiplies it so that every class has the same total weight.
	ClassWeights map[string]float64
	Balanced     bool

	Optimizer Optimizer // default Automatic

	// Rate is the learning rate. The default is 0.1 for SGD and AdaGrad and 0.01
	// for the others. With m mini-batches in an epoch it is max(0.01/√m, 0.003)
	// for those, and any default rate is halved whenever the monitored loss stalls.
	Rate float64

	// Batch is the number of rows in a mini-batch. The default, or qnn.Off, is
	// all the rows.
	Batch int

	// Steps is the maximum number of passes over the rows: iterations of L-BFGS
	// (default 1,000; after the search, 600 down to 72 as the layer grows), full-batch steps (10,000)
	// or epochs of m mini-batches (max(10,000/m, 200)). With qnn.Off the network is left untrained.
	Steps int

	// Training monitors the loss on Validation, or on a stratified fraction
	// Holdout of the rows, in whole Groups, that it then does not train on. With
	// neither, it monitors the penalized training loss.
	Validation *qnn.Dataset
	Holdout    float64

	// Early stopping checks the monitored loss every CheckEvery passes (default 1).
	// It stops after Patience checks (default 10 for L-BFGS, 100 for full-batch steps,
	// max(100/m, 10) for epochs) that have not lowered it by the fraction Tolerance
	// (default 1e-4, or 1e-3 with hidden layers, or after a search for 100 parameters or more).
	// A Patience of qnn.Off runs to Steps, and a Tolerance of qnn.Off counts any improvement.
	CheckEvery int
	Patience   int
	Tolerance  float64

	// KeepLast returns the last weights, not those with the lowest monitored loss.
	KeepLast bool
}

// A Neuron is the kind of unit that a network is made of.
type Neuron int

// The kinds of neuron.
const (
	Quadratic Neuron = iota
	Conventional
)

func (n Neuron) String() string { return names.FormatEnum(n, "quadratic", "conventional") }

// A Start is a method of weight initialization.
type Start int

// The methods of weight initialization.
const (
	// NearLinear initializes a quadratic neuron as almost a conventional one, with He
	// initialization in hidden layers. With h hidden layers, it also scales the
	// quadratic terms by 0.15/h, in each step and in the Penalty, which keeps deep
	// networks stable. This is the ReLinear method of Fan et al. The output biases
	// start at the logarithms of the class frequencies.
	NearLinear Start = iota

	// Small draws every weight from 0.01·N(0, 1) and sets every bias to 0.
	Small
)

func (s Start) String() string { return names.FormatEnum(s, "near linear", "small") }

// An Optimizer is an algorithm that minimizes the loss.
type Optimizer int

// The optimizers. SGD follows the mean gradient, and the others the summed one.
const (
	Automatic Optimizer = iota // Adam if there is a Rate or there are mini-batches, else L-BFGS
	LBFGS
	Adam // with β₁ = 0.9 and β₂ = 0.999
	SGD
	AdaGrad
	RMSprop // with decay 0.99
)

func (o Optimizer) String() string {
	return names.FormatEnum(o, "automatic", "L-BFGS", "Adam", "SGD", "AdaGrad", "RMSprop")
}

func (c Config) validateFields() error {
	switch {
	case c.Neuron != Quadratic && c.Neuron != Conventional:
		return fmt.Errorf("nn: invalid Config.Neuron %d", c.Neuron)
	case c.Start != NearLinear && c.Start != Small:
		return fmt.Errorf("nn: invalid Config.Start %d", c.Start)
	case c.Optimizer < Automatic || c.Optimizer > RMSprop:
		return fmt.Errorf("nn: invalid Config.Optimizer %d", c.Optimizer)
	case c.Rank != 0 && c.Neuron == Conventional:
		return fmt.Errorf("nn: invalid Config.Rank %d; it must be 0 for conventional neurons", c.Rank)
	case c.QuadraticPenalty != 0 && c.Neuron == Conventional:
		return fmt.Errorf("nn: invalid Config.QuadraticPenalty %g; it must be 0 for conventional neurons", c.QuadraticPenalty)
	case c.Optimizer == LBFGS && c.Rate != 0:
		return fmt.Errorf("nn: invalid Config.Rate %g; L-BFGS has no learning rate, so use Adam", c.Rate)
	case c.Optimizer == LBFGS && c.Batch > 0:
		return fmt.Errorf("nn: invalid Config.Batch %d; L-BFGS has no mini-batches, so use Adam", c.Batch)
	case c.Holdout >= 1:
		return fmt.Errorf("nn: invalid Config.Holdout %g; it must be a fraction below 1", c.Holdout)
	case c.Holdout != 0 && c.Validation != nil:
		return fmt.Errorf("nn: invalid Config.Holdout %g; it must be 0 if Config.Validation is set", c.Holdout)
	}
	if err := cmp.Or(
		setting.CheckPositive("Config.Rank", c.Rank),
		setting.CheckPositive("Config.Rate", c.Rate),
		setting.CheckPositive("Config.Holdout", c.Holdout),
		setting.CheckPositive("Config.CheckEvery", c.CheckEvery),
		setting.CheckPositiveOrOff("Config.Penalty", c.Penalty),
		setting.CheckPositiveOrOff("Config.QuadraticPenalty", c.QuadraticPenalty),
		setting.CheckPositiveOrOff("Config.Batch", c.Batch),
		setting.CheckPositiveOrOff("Config.Steps", c.Steps),
		setting.CheckPositiveOrOff("Config.Patience", c.Patience),
		setting.CheckPositiveOrOff("Config.Tolerance", c.Tolerance),
	); err != nil {
		return fmt.Errorf("nn: %w", err)
	}
	return nil
}

// applyDefaults resolves the defaults for a network of shape s and rowCount training
// rows. In the result, 0 means zero, and a Batch of 0 means all the rows.
func (c Config) applyDefaults(s shape, rowCount int) Config {
	if c.Optimizer == Automatic {
		c.Optimizer = LBFGS
		if c.Rate != 0 || c.Batch > 0 {
			c.Optimizer = Adam
		}
	}
	if c.Batch == qnn.Off || c.Batch >= rowCount {
		c.Batch = 0
	}
	rate, maxSteps, patience := 0.01, 10_000, 100
	if c.Optimizer == LBFGS {
		maxSteps, patience = 1000, 10
	} else if c.Batch > 0 {
		// With few batches in an epoch, these tend to the full-batch values.
		rate = max(0.003, rate*math.Sqrt(float64(c.Batch)/float64(rowCount)))
		maxSteps, patience = countEpochs(200, maxSteps, rowCount, c.Batch), countEpochs(10, patience, rowCount, c.Batch)
	}
	if c.Optimizer == SGD || c.Optimizer == AdaGrad {
		rate = 0.1
	}
	penalty, tolerance := 1.0, 1e-4
	if s.Rank == 0 {
		penalty = 0.3
	}
	if s.countHiddenLayers() > 0 {
		tolerance = 1e-3
	}
	c.Rate = setting.ApplyDefault(c.Rate, rate)
	c.Steps = setting.ApplyDefault(c.Steps, maxSteps)
	c.Patience = setting.ApplyDefault(c.Patience, patience)
	c.Penalty = setting.ApplyDefault(c.Penalty, penalty)
	c.QuadraticPenalty = setting.ApplyDefault(c.QuadraticPenalty, c.Penalty)
	c.Tolerance = setting.ApplyDefault(c.Tolerance, tolerance)
	c.CheckEvery = setting.ApplyDefault(c.CheckEvery, 1)
	return c
}

// countEpochs returns the number of epochs in which about stepCount batches are
// taken, but at least minEpochs.
func countEpochs(minEpochs, stepCount, rowCount, batchSize int) int {
	return max(minEpochs, stepCount*batchSize/rowCount)
}

// buildShape returns the validated shape of the network for schema.
func (c Config) buildShape(schema qnn.Schema) (shape, error) {
	if l := slices.IndexFunc(c.Hidden, func(width int) bool { return width < 1 }); l >= 0 {
		return shape{}, fmt.Errorf("nn: invalid Config.Hidden[%d] %d; it must be positive", l, c.Hidden[l])
	}
	s := shape{Sizes: slices.Concat([]int{len(schema.Features)}, c.Hidden, []int{len(schema.Classes)})}
	if c.Neuron == Quadratic {
		s.Rank = setting.ApplyDefault(c.Rank, 1)
	}
	if err := s.validateSizes(); err != nil {
		return shape{}, fmt.Errorf("nn: invalid Config.Hidden or Config.Rank: %w", err)
	}
	return s, nil
}
