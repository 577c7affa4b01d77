//go:build qnn_noencodings

package table

import "golang.org/x/text/encoding"

func findEncoding(string) (encoding.Encoding, error) {
	return nil, newOmissionError("Options.Encoding", "qnn_noencodings")
}
