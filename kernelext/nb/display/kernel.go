//go:build qnn_kernel

package display

import "errors"

// The qnnlab kernel builds cells with the tag qnn_kernel, which omits the client of
// stock GoNB. Linking its encoding/gob would add a tenth to the time of a short cell.

func isInGoNB() bool { return false }

func sendToGoNB(Output) error { return errors.ErrUnsupported }
