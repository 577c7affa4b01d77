package qnn

import (
	"errors"

	"github.com/qnnlab/qnnlab/qnn/internal/errs"
)

// Errors that every package of the library wraps. Test for them with [errors.Is].
var (
	// ErrNotFitted is the result of using a nil or zero model.
	ErrNotFitted = errors.New("model is not fitted")

	// ErrShape marks a row count or a column count that differs from the expected one.
	ErrShape = errs.ErrShape

	// ErrUnknownColumn marks a column name that the data does not have.
	ErrUnknownColumn = errs.ErrUnknownColumn

	// ErrUnknownCategory marks a value of a record that is not among the model's categories.
	ErrUnknownCategory = errs.ErrUnknownCategory
)
