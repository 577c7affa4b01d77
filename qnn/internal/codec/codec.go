// Package codec is the binary encoding of models: deterministic CBOR (RFC 8949).
package codec

import (
	"math"

	"github.com/fxamacker/cbor/v2"
)

// Marshal encodes value. Floats keep their bits, and equal values give equal bytes.
func Marshal(value any) ([]byte, error) {
	mode, err := cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.EncMode()
	if err != nil {
		return nil, err
	}
	return mode.Marshal(value)
}

// Unmarshal decodes data into value. It checks every declared length against the
// size of data before it allocates, and rejects keys that value has no field for.
func Unmarshal(data []byte, value any) error {
	return decodeValue(data, value, cbor.ExtraDecErrorUnknownField)
}

// UnmarshalKnownKeys is Unmarshal, but ignores the keys that value has no field for.
func UnmarshalKnownKeys(data []byte, value any) error {
	return decodeValue(data, value, cbor.ExtraDecErrorNone)
}

// ReadVersion returns the value of the key Version in the map that data encodes,
// or 1 if data has no such key or is malformed.
func ReadVersion(data []byte) int {
	header := struct {
		Version int `cbor:"Version"`
	}{1}
	if UnmarshalKnownKeys(data, &header) != nil {
		return 1
	}
	return header.Version
}

func decodeValue(data []byte, value any, extraErrors cbor.ExtraDecErrorCond) error {
	mode, err := cbor.DecOptions{MaxArrayElements: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid, ExtraReturnErrors: extraErrors}.DecMode()
	if err != nil {
		return err
	}
	return mode.Unmarshal(data, value)
}
