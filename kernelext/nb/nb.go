// Package nb holds what the cells of a notebook call: [Show], [Must],
// [Context] and [Size].
//
// The qnnlab kernel offers the first three as Show, Must and ctx. They also
// work in stock GoNB, and in an ordinary program, where values print as text.
// Every cell links this package, so it imports neither gonum nor gonbui.
package nb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/kernelext/nb/internal/render"
	"github.com/qnnlab/qnnlab/kernelext/nb/internal/stop"
)

// Show displays each value below the cell, in order with printed text:
//
//   - a value with the methods PNG() ([]byte, error) and DisplayWidth() int,
//     such as a figure, as an image of that many CSS pixels;
//   - a value with the method HTML() string, such as a dataset, model or
//     report, as that HTML;
//   - a gonum matrix as a table, of its corners if it is large;
//   - a slice or map of such values, one by one;
//   - anything else as by the verb %+v, cut short if it is long.
//
// A String method gives the text for readers that show nothing richer. Show
// panics with a [Failure] if a figure cannot be drawn.
func Show(values ...any) {
	for _, value := range values {
		for _, output := range Must(render.Outputs(value)) {
			if err := display.Send(output); err != nil {
				panic(Failure{err})
			}
		}
	}
}

// A Failure is the panic with which Must and Show end a cell.
type Failure struct{ Err error }

func (f Failure) Error() string { return f.Err.Error() }

// Unwrap returns the cause.
func (f Failure) Unwrap() error { return f.Err }

// Must returns value, or panics with a [Failure] if err is not nil.
//
// The exception is a fit that was stopped or timed out, and still returned a
// model: Must says so and returns the model. Any other result of a canceled call,
// such as half of a comparison, is a failure. After Stop, the qnnlab kernel ends
// the cell at such a call, and saves its variables.
func Must[T any](value T, err error) T {
	if err != nil {
		checkCanceledFit(value, err)
	}
	return value
}

// checkCanceledFit returns only if value and err come from a canceled fit whose
// model is to be kept.
func checkCanceledFit(value any, err error) {
	const notice = "Interrupted: keeping the best model so far."
	_, isModel := value.(interface{ Parameters() int })
	isModel = isModel && !render.IsNil(value)
	switch isCanceled := errors.Is(err, context.Canceled); {
	case isCanceled && stop.IsRequested():
		if isModel && stop.Model.CompareAndSwap(nil, &value) {
			fmt.Println(notice)
			return
		}
		if isModel && isTrained(value) { // it ran concurrently with the first
			return
		}
		stop.Unwind()
	case isModel && !stop.IsDiscarding.Load() && (isCanceled || errors.Is(err, context.DeadlineExceeded)):
		fmt.Println(notice)
		return
	}
	panic(Failure{err})
}

// isTrained reports whether model.History().Steps is positive. It uses reflection
// because this package must not import qnn.
func isTrained(model any) bool {
	method := reflect.ValueOf(model).MethodByName("History")
	if !method.IsValid() || method.Type().NumIn() != 0 || method.Type().NumOut() != 1 || method.Type().Out(0).Kind() != reflect.Struct {
		return false
	}
	steps := method.Call(nil)[0].FieldByName("Steps")
	return steps.CanInt() && steps.Int() > 0
}

// Context returns the cell's context, which the Stop button cancels. The ctx of
// the qnnlab kernel is progress.Display(Context()).
//
// Once Context has been called, Stop does not end the process at once, so that it
// can keep what an interrupted fit returns. A process that does not observe the
// cancellation is ended within a second, with exit status 130.
func Context() context.Context { return stop.GetContext() }

// Finish reports whether Stop was pressed, and keeps Stop from ending the process
// from then on. A program that uses Context calls it when its work is done.
func Finish() (interrupted bool) { return stop.Finish() }

// Size returns full, or quick in a notebook run by "qnnlab run --quick".
func Size[T any](full, quick T) T {
	if os.Getenv("QNNLAB_QUICK") != "" {
		return quick
	}
	return full
}
