//go:build qnn_noxlsx || qnn_noparquet || qnn_nojson || qnn_noencodings

package table

import "fmt"

// newOmissionError returns the error for a feature that a build tag omits, to save its link time. The
// kernel chooses the tags from a file's content before the cell runs, so a cell that replaces the file can get it.
func newOmissionError(feature, tag string) error {
	return fmt.Errorf("%w: %s, in a program built with the tag %s; in a notebook, run the cell again", ErrUnsupportedFormat, feature, tag)
}
