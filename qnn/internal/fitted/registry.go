package fitted

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/record"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
)

// families maps the reflect.Type of each model of the library to its family. An optional interface
// would also match a user's type that embeds a model, and would bypass its own Predict method.
var families sync.Map

type family struct {
	getCore     func(model any) *Core
	replaceCore func(model any, core *Core) any // nil if the labels are clusters
}

// Register gives this package access to the core of a model of type M. replaceCore returns a
// copy of a classifier with another core, and is nil for a model of clusters. Call Register
// from the model's constructor: a call from init would link M into programs that never use it.
func Register[M qnn.Predictor](getCore func(M) *Core, replaceCore func(M, *Core) M) {
	if _, ok := families.Load(reflect.TypeFor[M]()); ok {
		return
	}
	f := &family{getCore: func(model any) *Core { return getCore(model.(M)) }}
	if replaceCore != nil {
		f.replaceCore = func(model any, core *Core) any { return replaceCore(model.(M), core) }
	}
	record.Register(func(model M) *record.Model { return &OrZero(getCore(model)).records })
	families.Store(reflect.TypeFor[M](), f)
}

// FindCore returns the core of a fitted model of the library, and nil for any other value.
func FindCore(model any) *Core {
	if f, ok := families.Load(reflect.TypeOf(model)); ok {
		return f.(*family).getCore(model)
	}
	return nil
}

// GetDecision returns the calibration and the thresholds of the model, which the caller must not modify.
func (c *Core) GetDecision() scoring.Decision { return OrZero(c).decision }

// SetDecision returns a copy of model, a fitted classifier of the library, with another decision. Its errors have no package prefix.
func SetDecision[M any](model M, decision scoring.Decision) (adjusted M, err error) {
	f, _ := families.Load(reflect.TypeOf(model))
	core := FindCore(model)
	if core == nil || f.(*family).replaceCore == nil {
		return adjusted, fmt.Errorf("a %T cannot hold a calibration or thresholds; expected a classifier of nn, gmm, dbnn or auto", model)
	} else if err := decision.Validate(len(core.metadata.Schema.Classes)); err != nil {
		return adjusted, err
	}
	core = NewCore(core.metadata, core.predictor)
	core.decision = decision
	return f.(*family).replaceCore(model, core).(M), nil
}
