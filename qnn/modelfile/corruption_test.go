package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/codec"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// buildHeader returns a header as specified in docs/model-format.md.
func buildHeader(version, kind uint32, size uint64) []byte {
	order := binary.LittleEndian
	return order.AppendUint64(order.AppendUint32(order.AppendUint32([]byte("QNNMODEL"), version), kind), size)
}

// buildFile returns a file with an arbitrary body and a valid checksum.
func buildFile(version, kind uint32, body []byte) []byte {
	file := append(buildHeader(version, kind, uint64(len(body))), body...)
	checksum := sha256.Sum256(file)
	return append(file, checksum[:]...)
}

func parseFile(file []byte) (kind uint32, body []byte) {
	return binary.LittleEndian.Uint32(file[12:]), file[24 : len(file)-sha256.Size]
}

func expectReadError(t *testing.T, description string, file []byte, expected error, substring string) {
	t.Helper()
	if m, err := Read(bytes.NewReader(file)); m != nil || !errors.Is(err, expected) || !strings.Contains(err.Error(), substring) {
		t.Errorf("%s: error = %v, expected %q containing %q", description, err, expected, substring)
	}
}

func TestReadRejectsTruncationAndBitFlips(t *testing.T) {
	for _, name := range kindNames {
		file := encodeModel(getExamples()[name])
		for i := range file {
			truncationErr, bitFlipErr := ErrDamaged, ErrDamaged
			switch {
			case i < 8:
				truncationErr, bitFlipErr = ErrNotModel, ErrNotModel
			case i < 12:
				bitFlipErr = ErrNewer
			}
			expectReadError(t, fmt.Sprint(name, " truncated at offset ", i), file[:i], truncationErr, map[error]string{ErrDamaged: "truncated"}[truncationErr])
			corrupted := slices.Clone(file)
			corrupted[i] ^= 4 << (i % 6)
			expectReadError(t, fmt.Sprint(name, " with a bit flip at offset ", i), corrupted, bitFlipErr, "")
		}
		expectReadError(t, name+" with a trailing newline", append(file, '\n'), ErrDamaged, "trailing data")
		corrupted := slices.Clone(file)
		corrupted[len(file)/2] ^= 1
		expectReadError(t, name+" with a bit flip in the body", corrupted, ErrDamaged, "SHA-256 mismatch")
	}
}

func TestReadRejectsInvalidHeaders(t *testing.T) {
	kind, body := parseFile(encodeModel(getExamples()["mixture"]))
	expectReadError(t, "a CSV file", []byte("length,width,species\n5.1,3.5,setosa\n"), ErrNotModel, "")
	expectReadError(t, "a newer version", buildFile(version+1, kind, body), ErrNewer, fmt.Sprint("version ", version+1))
	expectReadError(t, "a newer version with another layout", buildHeader(7, 0, math.MaxUint64), ErrNewer, "version 7")
	expectReadError(t, "a newer kind", buildFile(1, 6, body), ErrNewer, "kind 6")
	expectReadError(t, "version 0", buildFile(0, kind, body), ErrDamaged, "invalid format version 0")
	expectReadError(t, "kind 0", buildFile(1, 0, body), ErrDamaged, "invalid model kind 0")
	for _, wrongKind := range []uint32{1, 3, 4, 5} {
		expectReadError(t, fmt.Sprint("a mixture as kind ", wrongKind), buildFile(1, wrongKind, body), ErrDamaged, "")
	}
}

func TestDeclaredSizesDoNotDriveAllocation(t *testing.T) {
	encodeHugeArray := func(field string) []byte { // declares 2³¹-1 items, and has one
		return slices.Concat([]byte{0xa1}, qtest.Must(codec.Marshal(field)), []byte{0x9a, 0x7f, 0xff, 0xff, 0xff, 0})
	}
	files := map[string][]byte{
		"2 GiB":     buildHeader(1, 1, maxBodySize),
		"16 EiB":    buildHeader(1, 1, math.MaxUint64),
		"weights":   buildFile(1, 1, encodeHugeArray("Weights")),
		"Gaussians": buildFile(1, 2, encodeHugeArray("Gaussians")),
		"a name":    buildFile(1, 4, []byte{0xa1, 0x7a, 0x7f, 0xff, 0xff, 0xff, 'a'}),
		"nesting":   buildFile(1, 3, bytes.Repeat([]byte{0x81}, 5000)),
		"a layer":   editExample("network", func(r cborMap) { r["Shape"].(cborMap)["Sizes"] = []int{5, 1 << 21, 4} }),
		"a rank":    editExample("network", func(r cborMap) { r["Shape"].(cborMap)["Rank"] = math.MaxInt64 }),
		"nodes":     editExample("dbnn", func(r cborMap) { r["Nodes"] = 1 << 30 }),
	}
	for name, file := range files {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		expectReadError(t, name, file, ErrDamaged, "")
		runtime.ReadMemStats(&after)
		if allocatedBytes := after.TotalAlloc - before.TotalAlloc; allocatedBytes > 100_000 {
			t.Errorf("%s: allocated %d bytes for a file of %d, expected <= 100000", name, allocatedBytes, len(file))
		}
	}
}

// A cborMap is a decoded CBOR map.
type cborMap = map[any]any

// editExample returns the file of the named example after applying edit to its body.
func editExample(name string, edit func(cborMap)) []byte {
	kind, body := parseFile(encodeModel(getExamples()[name]))
	var r cborMap
	if err := codec.Unmarshal(body, &r); err != nil {
		panic(err)
	}
	edit(r)
	return buildFile(1, kind, qtest.Must(cbor.Marshal(r)))
}

// walkFields calls visit with a setter for each field within v, and for the first item of each array.
func walkFields(path string, v any, visit func(path string, original any, setValue func(any))) {
	switch v := v.(type) {
	case cborMap:
		for key, original := range maps.Clone(v) {
			visit(fmt.Sprint(path, ".", key), original, func(x any) { v[key] = x })
			walkFields(fmt.Sprint(path, ".", key), original, visit)
		}
	case []any:
		if len(v) > 0 {
			visit(path+"[0]", v[0], func(x any) { v[0] = x })
			walkFields(path+"[0]", v[0], visit)
		}
	}
}

// Each field in turn is set to invalid values, in a file with a valid checksum.
func TestReadHandlesInvalidFieldValues(t *testing.T) {
	for name := range getExamples() {
		kind, _ := parseFile(encodeModel(getExamples()[name]))
		editExample(name, func(r cborMap) {
			walkFields(name, r, func(path string, original any, setValue func(any)) {
				defer setValue(original)
				values := []any{nil, -1, 0, 1, 2, 3, 1 << 40, math.MaxInt64, math.NaN(), math.Inf(1), 1e300, 1e-300, 3e38, "", "color"}
				if list, ok := original.([]any); ok && len(list) > 0 {
					values = []any{nil, []any{}, list[1:], append(slices.Clone(list), list[0])}
				}
				for _, v := range values {
					setValue(v)
					if panicValue := checkFile(buildFile(1, kind, qtest.Must(cbor.Marshal(r)))); panicValue != nil {
						t.Errorf("%s = %.60s: %v", path, fmt.Sprint(v), panicValue)
					}
				}
			})
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, m := range getExamples() {
		file := encodeModel(m)
		kind, body := parseFile(file)
		f.Add(kind, body)
		f.Add(uint32(0), file)
	}
	f.Fuzz(func(t *testing.T, kind uint32, data []byte) {
		if kind != 0 { // add a valid header and checksum
			data = buildFile(1, kind, data)
		}
		if panicValue := checkFile(data); panicValue != nil {
			t.Fatal(panicValue)
		}
	})
}

// checkFile returns nil if Read rejects file with a sentinel error or returns a
// usable model, and the recovered panic value otherwise.
func checkFile(file []byte) (panicValue any) {
	defer func() {
		if r := recover(); r != nil {
			panicValue = r
		}
	}()
	m, err := Read(bytes.NewReader(file))
	if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer) || errors.Is(err, ErrNotModel) {
		return nil
	}
	exerciseModel(qtest.Must(m, err))
	return nil
}

// exerciseModel calls the methods of m, which may return errors, and panics on an invalid result.
func exerciseModel(m Model) {
	_ = fmt.Sprint(m, m.History(), m.Parameters())
	qtest.Must(Read(bytes.NewReader(encodeModel(m))))
	s := m.Schema()
	x := mat.NewDense(3, len(s.Features), nil)
	x.Apply(func(i, j int, _ float64) float64 { return float64(i * (j - 1)) }, x)
	for _, input := range []mat.Matrix{x, &qnn.Dataset{X: x, Features: s.Features}, permutedDataset} {
		if labels, err := m.Predict(input); err == nil && (slices.Min(labels) < 0 || slices.Max(labels) >= len(s.Classes)) {
			panic(fmt.Sprint("labels out of range: ", labels))
		}
	}
	if p, err := m.Probabilities(x); err == nil && !(math.Abs(floats.Sum(p.RawMatrix().Data)-3) < 1e-6) {
		panic(fmt.Sprint("probabilities do not sum to 1: ", p.RawMatrix().Data))
	}
	switch m := m.(type) {
	case *nn.Model:
		m.Layers()
		_, _ = m.Forms()
	case *dbnn.Model:
		m.Subnets()
		_, _ = m.Subclusters().Predict(x)
	case *gmm.Model:
		m.BIC()
	}
	if m, ok := m.(mixtureModel); ok {
		m.Components()
		_, _ = m.LogDensity(x)
		_, _ = m.Sample(2, 1)
	}
}

type mixtureModel interface {
	Components() []qnn.Component
	LogDensity(mat.Matrix) ([]float64, error)
	Sample(int, uint64) (*qnn.Dataset, error)
}

// permutedDataset has the columns of the examples in another order, so that it is matched by name.
var permutedDataset = func() *qnn.Dataset {
	d := makeEdgeCaseDataset(1).Subset([]int{1, 2})
	d.Features[0], d.Features[1] = d.Features[1], d.Features[0]
	return d
}()
