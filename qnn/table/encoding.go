//go:build !qnn_noencodings

package table

import (
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

func findEncoding(label string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(label)
	if err != nil {
		return nil, fmt.Errorf(`%w: Options.Encoding is %.40q, expected a WHATWG label such as "windows-1252" or "shift_jis"`, ErrInvalidOption, label)
	}
	return named, nil
}
