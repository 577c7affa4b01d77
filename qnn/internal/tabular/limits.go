package tabular

import (
	"fmt"

	"github.com/qnnlab/qnnlab/qnn/internal/labels"
)

// Size limits of a table.
const (
	MaxColumns    = 100_000 // applies to file columns and to features
	maxCells      = labels.MaxCells
	maxCategories = labels.MaxCategories
	maxClasses    = labels.MaxClasses
	maxLineBytes  = 16 << 20
)

// CheckSize returns an error if columnCount exceeds MaxColumns or
// rowCount*columnCount exceeds maxCells.
func CheckSize(rowCount, columnCount int) error {
	if columnCount > MaxColumns {
		return fmt.Errorf("%w: the table has %d columns, and the limit is %d", ErrLimitExceeded, columnCount, MaxColumns)
	}
	if int64(rowCount)*int64(columnCount) > maxCells {
		return fmt.Errorf("%w: the table has at least %d rows of %d columns, and the limit is %d cells", ErrLimitExceeded, rowCount, columnCount, maxCells)
	}
	return nil
}
