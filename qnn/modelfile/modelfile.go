// Package modelfile saves and loads every kind of model, with its scaler,
// schema and history. The predictions of a loaded model are bit-identical to
// those of the saved one.
//
// A file is a header, a body (the model's binary encoding), and a checksum of both:
//
//	bytes  content
//	8      "QNNMODEL"
//	4      the format version, 2
//	4      the kind: 1 network, 2 mixture, 3 mixture classifier, 4 DBNN, 5 ensemble
//	8      n, the body size
//	n      the body, in CBOR (RFC 8949)
//	32     the SHA-256 of all preceding bytes
//
// The integers are unsigned and little-endian. docs/model-format.md lists the
// fields of each body. [ExportONNX] writes a model for other runtimes.
package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/auto"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/atomicfile"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

// A Model is an *nn.Model, a *gmm.Model, a *gmm.Classifier, a *dbnn.Model or an *auto.Ensemble.
// A type assertion gives the methods of the concrete type.
type Model interface {
	qnn.Classifier
	PredictRow(x []float64) (int, error)
	History() qnn.History
	Parameters() int
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// newEmptyModels returns a zero model of each kind, indexed by header.Kind-1.
func newEmptyModels() []Model {
	return []Model{new(nn.Model), new(gmm.Model), new(gmm.Classifier), new(dbnn.Model), new(auto.Ensemble)}
}

// Errors that Load and Read wrap.
var (
	ErrNotModel = errors.New("not a qnnlab model file")
	ErrDamaged  = errors.New("model file is corrupt")
	ErrNewer    = errors.New("model file requires a newer qnnlab")
)

const (
	magic       = "QNNMODEL"
	version     = fitted.FormatVersion
	maxBodySize = 1 << 31 // in bytes
)

type header struct {
	Magic         [8]byte
	Version, Kind uint32
	BodySize      uint64
}

// Save writes m, which must be a fitted Model, to the file at path. If it fails or
// is interrupted, an existing file is unchanged.
func Save(path string, m qnn.Predictor) error {
	var b bytes.Buffer
	if err := Write(&b, m); err != nil {
		return err
	}
	return writeFile(path, b.Bytes())
}

func writeFile(path string, data []byte) error {
	if err := atomicfile.Write(path, data); err != nil {
		return fmt.Errorf("modelfile: %w", err)
	}
	return nil
}

// encodeBody returns the header.Kind and the body of m.
func encodeBody(m qnn.Predictor) (kind int, body []byte, err error) {
	if arg.IsNil(m) {
		return 0, nil, fmt.Errorf("modelfile: %w: cannot save a nil model", qnn.ErrNotFitted)
	}
	kindIndex := slices.IndexFunc(newEmptyModels(), func(empty Model) bool { return reflect.TypeOf(empty) == reflect.TypeOf(m) })
	if kindIndex < 0 {
		return 0, nil, fmt.Errorf("modelfile: unsupported model type %T; expected a fitted model of nn, gmm, dbnn or auto", m)
	}
	body, err = m.(Model).MarshalBinary()
	return kindIndex + 1, body, err
}

// Write writes m, which must be a fitted Model, to w in the format of Save.
func Write(w io.Writer, m qnn.Predictor) error {
	kind, body, err := encodeBody(m)
	if err != nil {
		return err
	}
	if len(body) > maxBodySize {
		return fmt.Errorf("modelfile: body size %d exceeds the limit of %d bytes", len(body), int64(maxBodySize))
	}
	h := header{[8]byte([]byte(magic)), version, uint32(kind), uint64(len(body))}
	data, err := binary.Append(nil, binary.LittleEndian, h)
	if err != nil {
		return fmt.Errorf("modelfile: %w", err)
	}
	data = append(data, body...)
	checksum := sha256.Sum256(data)
	if _, err := w.Write(append(data, checksum[:]...)); err != nil {
		return fmt.Errorf("modelfile: %w", err)
	}
	return nil
}

// Load reads the model in the file at path.
func Load(path string) (Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("modelfile: %w", err)
	}
	defer file.Close() //nolint:errcheck // read-only file
	m, err := decodeFile(file)
	if err != nil {
		return nil, fmt.Errorf("modelfile: %s: %w", path, err)
	}
	return m, nil
}

// Read reads a model from r, such as a file embedded in a program.
func Read(r io.Reader) (Model, error) {
	m, err := decodeFile(r)
	if err != nil {
		return nil, fmt.Errorf("modelfile: %w", err)
	}
	return m, nil
}

// decodeFile allocates in proportion to the bytes read, not to header.BodySize.
func decodeFile(r io.Reader) (Model, error) {
	var h header
	headerBytes, err := io.ReadAll(io.LimitReader(r, int64(binary.Size(h))))
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(headerBytes, []byte(magic)) {
		return nil, ErrNotModel
	}
	if _, err := binary.Decode(headerBytes, binary.LittleEndian, &h); err != nil {
		return nil, fmt.Errorf("%w: truncated header of %d bytes, expected %d", ErrDamaged, len(headerBytes), binary.Size(h))
	}
	switch {
	case h.Version > version:
		return nil, fmt.Errorf("%w: unsupported format version %d; this qnnlab reads versions 1 to %d", ErrNewer, h.Version, version)
	case h.BodySize > maxBodySize:
		return nil, fmt.Errorf("%w: declared body size %d exceeds the limit of %d bytes", ErrDamaged, h.BodySize, int64(maxBodySize))
	}
	expectedSize := int64(h.BodySize) + sha256.Size
	payload, err := io.ReadAll(io.LimitReader(r, expectedSize+1))
	switch actualSize := int64(len(payload)); {
	case err != nil:
		return nil, err
	case actualSize < expectedSize:
		return nil, fmt.Errorf("%w: truncated by %d bytes", ErrDamaged, expectedSize-actualSize)
	case actualSize > expectedSize:
		return nil, fmt.Errorf("%w: trailing data after the checksum", ErrDamaged)
	}
	body, checksum := payload[:h.BodySize], sha256.New()
	checksum.Write(headerBytes)
	checksum.Write(body)
	models := newEmptyModels()
	switch {
	case !bytes.Equal(checksum.Sum(nil), payload[h.BodySize:]):
		return nil, fmt.Errorf("%w: SHA-256 mismatch", ErrDamaged)
	case h.Version == 0:
		return nil, fmt.Errorf("%w: invalid format version 0", ErrDamaged)
	case h.Kind == 0:
		return nil, fmt.Errorf("%w: invalid model kind 0", ErrDamaged)
	case h.Kind > uint32(len(models)):
		return nil, fmt.Errorf("%w: unsupported model kind %d; this qnnlab reads kinds 1 to %d", ErrNewer, h.Kind, len(models))
	}
	m := models[h.Kind-1]
	if err := m.UnmarshalBinary(body); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return m, nil
}
