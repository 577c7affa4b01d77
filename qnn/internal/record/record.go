// Package record turns one map or struct into a row of a model's features. The
// documentation of qnn.PredictRecord gives the rules. Its errors have no package prefix.
package record

import (
	"reflect"
	"sync"
	"sync/atomic"
)

// A Model is what a model of the library keeps for the prediction of records.
type Model struct {
	PredictRow func(probabilities, row []float64) (label int, err error) // nil unless it is fitted
	Encoder    atomic.Pointer[Encoder]                                   // built on first use
}

var getters sync.Map // by the reflect.Type of a model

// Register lets FindModel accept a model of type M.
func Register[M any](getModel func(M) *Model) {
	getters.Store(reflect.TypeFor[M](), func(model any) *Model { return getModel(model.(M)) })
}

// FindModel returns the Model of a fitted model of the library, and nil for any other value.
func FindModel(model any) *Model {
	if get, ok := getters.Load(reflect.TypeOf(model)); ok {
		if m := get.(func(any) *Model)(model); m.PredictRow != nil {
			return m
		}
	}
	return nil
}
