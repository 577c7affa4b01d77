package datasets

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A fileSpec describes the location and the expected content of one published
// file.
type fileSpec struct {
	datasetName      string
	baseName         string   // file name in the data directory, without the extension
	urlPath          string   // relative to source.baseURL
	dropColumns      []int    // 1-based numbers of the columns that are not features
	hasSpeakerColumn bool     // the first retained column is the speaker number
	features         []string // feature names
	classes          []string
	classCounts      []int // row count of each class
}

var (
	yeast = fileSpec{
		datasetName: "yeast", baseName: "yeast", urlPath: "yeast/yeast.data",
		features:    strings.Fields("mcg gvh alm mit erl pox vac nuc"),
		classes:     strings.Fields("CYT ERL EXC ME1 ME2 ME3 MIT NUC POX VAC"),
		classCounts: []int{463, 5, 35, 44, 51, 163, 244, 429, 20, 30},
	}
	liver = fileSpec{
		datasetName: "liver-disorders", baseName: "liver-disorders", urlPath: "liver-disorders/bupa.data",
		features: strings.Fields("mcv alkphos sgpt sgot gammagt drinks"),
		classes:  generateNumberedNames("", 1, 2), classCounts: []int{145, 200},
	}
	vowel = fileSpec{
		datasetName: "vowel", baseName: "vowel-context", urlPath: "undocumented/connectionist-bench/vowel/vowel-context.data",
		dropColumns: []int{1, 3}, hasSpeakerColumn: true, features: generateNumberedNames("feature", 0, 9),
		classes: generateNumberedNames("", 0, 10), classCounts: slices.Repeat([]int{90}, 11),
	}
	pendigitsTrain = newPendigitsSpec("train", "tra", 780, 779, 780, 719, 780, 720, 720, 778, 719, 719)
	pendigitsTest  = newPendigitsSpec("test", "tes", 363, 364, 364, 336, 364, 335, 336, 364, 336, 336)
	isoletTrain    = newIsoletSpec("train", "1+2+3+4", 240, 'F', 238)
	isoletTest     = newIsoletSpec("test", "5", 60, 'M', 59)
)

func newPendigitsSpec(partName, extension string, classCounts ...int) fileSpec {
	return fileSpec{
		datasetName: "pendigits", baseName: "pendigits-" + partName, urlPath: "pendigits/pendigits." + extension,
		features: strings.Fields("x1 y1 x2 y2 x3 y3 x4 y4 x5 y5 x6 y6 x7 y7 x8 y8"),
		classes:  generateNumberedNames("", 0, 9), classCounts: classCounts,
	}
}

// newIsoletSpec describes a file with rowsPerClass rows of each letter except
// exceptionLetter, which has exceptionRowCount.
func newIsoletSpec(partName, speakerGroups string, rowsPerClass int, exceptionLetter rune, exceptionRowCount int) fileSpec {
	classCounts := slices.Repeat([]int{rowsPerClass}, 26)
	classCounts[exceptionLetter-'A'] = exceptionRowCount
	return fileSpec{
		datasetName: "isolet", baseName: "isolet-" + partName, urlPath: "isolet/isolet" + speakerGroups + ".data.Z",
		features: generateNumberedNames("f", 1, 617), classes: generateNumberedNames("", 1, 26), classCounts: classCounts,
	}
}

func generateNumberedNames(prefix string, first, last int) []string {
	var numbered []string
	for i := first; i <= last; i++ {
		numbered = append(numbered, prefix+strconv.Itoa(i))
	}
	return numbered
}

// validateAndAnnotate checks the parsed dataset d against spec, and returns it
// with feature names, groups and credits.
func (spec fileSpec) validateAndAnnotate(d *qnn.Dataset) (*qnn.Dataset, error) {
	rowCount, featureCount := d.Dims()
	x := d.X
	var speakers []int
	if spec.hasSpeakerColumn && featureCount > 1 {
		for i := range rowCount {
			speakers = append(speakers, int(x.At(i, 0)))
		}
		x, featureCount = mat.DenseCopyOf(x.Slice(0, rowCount, 1, featureCount)), featureCount-1
	}
	switch {
	case featureCount != len(spec.features):
		return nil, fmt.Errorf("%w: the file has %d features, expected %d", qnn.ErrShape, featureCount, len(spec.features))
	case !slices.Equal(d.Classes, spec.classes):
		return nil, fmt.Errorf("the classes are [%s], expected [%s]", names.FormatQuotedList(d.Classes), names.FormatQuotedList(spec.classes))
	case !slices.Equal(d.Counts(), spec.classCounts):
		return nil, fmt.Errorf("%w: the class counts are %v, expected %v", qnn.ErrShape, d.Counts(), spec.classCounts)
	case math.IsNaN(mat.Sum(d.X)):
		return nil, fmt.Errorf("the file has missing cells, but %s has none", spec.datasetName)
	}
	return applyCredits(spec.datasetName, &qnn.Dataset{X: x, Y: d.Y, Features: slices.Clone(spec.features), Classes: d.Classes, Groups: speakers}), nil
}
