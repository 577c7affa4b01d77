package datasets

import (
	"errors"
	"fmt"
)

// decompressLZW decodes the output of Unix compress, and fails if the result
// exceeds maxOutputBytes. The format is LZW with codes of up to 16 bits, which
// compress/lzw does not support.
func decompressLZW(input []byte, maxOutputBytes int) ([]byte, error) {
	const (
		minWidth  = 9
		clearCode = 256
	)
	if len(input) < 3 || input[0] != 0x1f || input[1] != 0x9d {
		return nil, errors.New("invalid .Z header: expected the magic number 1f 9d and a flags byte")
	}
	maxWidth, isBlockMode := int(input[2]&0x1f), input[2]&0x80 != 0
	if maxWidth < minWidth || maxWidth > 16 {
		return nil, fmt.Errorf("invalid .Z header: the maximum code width is %d bits, expected %d to 16", maxWidth, minWidth)
	}
	input = input[3:]

	// Each code above the literal bytes denotes a span of the earlier output.
	type span struct{ start, end int }
	reservedCodeCount := 256
	if isBlockMode {
		reservedCodeCount++
	}
	var (
		output        []byte
		dictionary    = make([]span, reservedCodeCount, 1<<maxWidth)
		previousStart = -1 // output offset of the previous code
		width         = minWidth
	)
	// Codes are packed in groups of eight. A change of width skips the rest of the group.
	for len(input) > 0 {
		group := input[:min(width, len(input))]
		input = input[len(group):]
		for bit := 0; bit+width <= 8*len(group); bit += width {
			code := 0
			for i, b := range group[bit/8 : (bit+width+7)/8] {
				code |= int(b) << (8 * i)
			}
			code = code >> (bit % 8) & (1<<width - 1)
			if isBlockMode && code == clearCode {
				dictionary, previousStart, width = dictionary[:reservedCodeCount], -1, minWidth
				break
			}
			// The new entry is the previous code's output plus the first byte of this code's.
			if previousStart >= 0 && len(dictionary) < cap(dictionary) {
				dictionary = append(dictionary, span{previousStart, len(output) + 1})
			}
			previousStart = len(output)
			switch {
			case code < 256:
				output = append(output, byte(code))
			case code < len(dictionary):
				s := dictionary[code]
				output = append(output, output[s.start:s.end-1]...)
				output = append(output, output[s.end-1]) // for the newest entry, the previous append wrote this byte
			default:
				return nil, fmt.Errorf("corrupt .Z data: code %d out of range [0, %d)", code, len(dictionary))
			}
			if len(output) > maxOutputBytes {
				return nil, fmt.Errorf("the decompressed .Z data is larger than %d MiB", maxOutputBytes>>20)
			}
			if len(dictionary) == 1<<width && width < maxWidth {
				width++
				break
			}
		}
	}
	return output, nil
}
