package viz

import (
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
)

var errNilModel = fmt.Errorf("%w: the model is nil", qnn.ErrNotFitted)

// addPackagePrefix wraps an error that an exported method returns. It returns nil for nil.
func addPackagePrefix(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("viz: %w", err)
}

// wrapPanelError adds the number of a grid's panel, which counts from 1, to its error.
func wrapPanelError(panelIndex int, err error) error {
	return fmt.Errorf("figure %d of the grid: %w", panelIndex+1, err)
}
