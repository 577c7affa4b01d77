package modelfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/internal/codec"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/floats"
)

// testdata has a directory of golden files for each format version. All hold the
// same models, whose probabilities are in the directory of their first version. They are never regenerated.
func TestGoldenFilesLoad(t *testing.T) {
	d := makeEdgeCaseDataset(2).DropIncomplete().Subset([]int{0, 1, 2, 3, 4, 5})
	for fileVersion := 1; fileVersion <= version; fileVersion++ {
		for i, name := range kindNames {
			firstVersion := 1 + i/len(version1KindNames)
			if fileVersion < firstVersion {
				continue
			}
			t.Run(fmt.Sprintf("v%d/%s", fileVersion, name), func(t *testing.T) {
				file := readGoldenFile(fileVersion, name+".qnn")
				if actual := binary.LittleEndian.Uint32(file[8:]); int(actual) != fileVersion {
					t.Fatalf("header version = %d, expected %d", actual, fileVersion)
				}
				m := qtest.Must(Read(bytes.NewReader(file)))
				if reflect.TypeOf(m) != reflect.TypeOf(newEmptyModels()[i]) {
					t.Errorf("type = %T, expected %T", m, newEmptyModels()[i])
				}
				var expected []float64
				if err := json.Unmarshal(readGoldenFile(firstVersion, name+".json"), &expected); err != nil {
					t.Fatal(err)
				}
				// Other instruction sets round differently.
				if actual := qtest.Must(m.Probabilities(d)).RawMatrix().Data; !floats.EqualApprox(actual, expected, 1e-5) {
					t.Errorf("probabilities = %v, expected %v", actual, expected)
				}
				if !bytes.Equal(encodeModel(m), readGoldenFile(version, name+".qnn")) {
					t.Errorf("the saved bytes differ from the golden file of version %d", version)
				}
			})
		}
	}
}

func readGoldenFile(fileVersion int, name string) []byte {
	return qtest.Must(os.ReadFile(filepath.Join("testdata", fmt.Sprint("v", fileVersion), name)))
}

// A user may have stored the result of MarshalBinary without the file's header.
func TestVersion1BodyKeepsEveryField(t *testing.T) {
	for i, name := range version1KindNames {
		_, body := parseFile(readGoldenFile(1, name+".qnn"))
		m := newEmptyModels()[i]
		var actual, expected cborMap
		if err := errors.Join(m.UnmarshalBinary(body), codec.Unmarshal(body, &expected)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if err := codec.Unmarshal(qtest.Must(m.MarshalBinary()), &actual); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if delete(actual, "Version"); !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: fields = %v, expected %v", name, actual, expected)
		}
	}
}

func TestBodyOfNewerVersionIsRejectedByVersion(t *testing.T) {
	for i, name := range kindNames {
		_, body := parseFile(editExample(name, func(r cborMap) { r["Version"], r["A"] = version+1, "a new key" }))
		qtest.ExpectErrors(t, map[string]error{fmt.Sprint("unsupported format version ", version+1): newEmptyModels()[i].UnmarshalBinary(body)})
	}
}

func TestEveryFieldIsDocumented(t *testing.T) {
	doc := string(qtest.Must(os.ReadFile("../../docs/model-format.md")))
	for name := range getExamples() {
		editExample(name, func(r cborMap) {
			walkFields("", r, func(path string, value any, _ func(any)) {
				if _, isMap := value.(cborMap); isMap || strings.Contains(path, "Categories.") {
					return
				}
				field, _, _ := strings.Cut(path[strings.LastIndex(path, ".")+1:], "[")
				if !strings.Contains(doc, field+"`") {
					t.Errorf("%s: docs/model-format.md lacks %s", name, path)
				}
			})
		})
	}
}
