package paper

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// Method names, independent of the feature count D and the class count K.
// The paper labels the networks as if D were 2 and K were 3 in every table.
const (
	linearName    = "C(D-K)"
	hidden10Name  = "C(D-10-K)"
	hidden100Name = "C(D-100-K)"
	quadraticName = "Q(D-K)"
	emName        = "EM"
	bayesName     = "Bayes"
)

// A Block is the part of a published table for one dataset or setting.
type Block struct {
	Name    string
	Entries map[string]Entry // by method, such as "C(D-100-K)" or "EM"
}

// An Entry is a method's accuracy, as a percentage, and its training time. A value
// that the paper does not report is 0.
type Entry struct {
	Accuracy, AccuracyDeviation float64
	Seconds, SecondsDeviation   float64
}

// newBlock maps method names to entries, which must be in the paper's row order.
func newBlock(name string, entries []Entry) Block {
	b, methods := Block{name, map[string]Entry{}}, []string{linearName, hidden10Name, hidden100Name, quadraticName, emName}
	for i, e := range entries {
		b.Entries[methods[i]] = e
	}
	return b
}

// selectByName returns the element of a published table for each of datasetNames,
// or the whole table if datasetNames is empty.
func selectByName[T any](table []T, datasetNames []string, getName func(T) string) ([]T, error) {
	if len(datasetNames) == 0 {
		return table, nil
	}
	var validNames []string
	for _, element := range table {
		validNames = append(validNames, getName(element))
	}
	var selected []T
	for _, name := range datasetNames {
		index := slices.Index(validNames, name)
		if index < 0 {
			return nil, fmt.Errorf("paper: invalid dataset name %q: must be one of %s", name, names.FormatList(validNames))
		}
		selected = append(selected, table[index])
	}
	return selected, nil
}

// Table1 returns the published results of the illustrative example's single run.
func Table1() Block {
	return newBlock("illustrative", []Entry{
		{31.1752, 0, 2.44, 0}, {91.8122, 0, 23.15, 0}, {91.8391, 0, 213.61, 0}, {91.8525, 0, 16.30, 0}, {91.8625, 0, 0, 0},
	})
}

// table2Shapes holds the feature count and class count of each block of Table 2.
var table2Shapes = [][2]int{{2, 5}, {3, 5}, {2, 8}, {3, 8}}

// Table2 returns the published results of the systematic comparison. According to
// the authors' code, the accuracy standard deviations of the second and third
// blocks are swapped.
func Table2() []Block {
	var blocks []Block
	for i, entries := range [][]Entry{
		{{92.36, 7.89, 11.5, 5.0}, {95.36, 5.66, 23.3, 14.1}, {95.47, 5.68, 62.7, 27.9}, {95.53, 5.66, 15.8, 6.7}, {95.60, 5.65, 0, 0}},
		{{84.72, 10.32, 13.7, 5.8}, {92.15, 8.04, 24.8, 8.6}, {92.54, 8.01, 71.8, 29.2}, {92.74, 7.98, 17.6, 7.4}, {92.90, 7.97, 0, 0}},
		{{83.84, 5.53, 22.8, 8.0}, {87.90, 3.75, 47.6, 17.1}, {88.06, 3.70, 122.6, 39.2}, {88.13, 3.67, 33.3, 11.0}, {88.19, 3.64, 0, 0}},
		{{76.47, 6.31, 28.8, 10.6}, {82.45, 5.36, 62.6, 18.5}, {82.68, 5.34, 151.8, 41.4}, {82.79, 5.31, 46.2, 13.3}, {82.86, 5.32, 0, 0}},
	} {
		blocks = append(blocks, newBlock(fmt.Sprintf("D = %d, K = %d", table2Shapes[i][0], table2Shapes[i][1]), entries))
	}
	return blocks
}

// A Size is a row of Table 3.
type Size struct {
	Set               string // dataset name for datasets.Load
	Train, Test       int    // row counts; Test is 0 if there is no predefined test set
	Features, Classes int
}

// Table3 returns the published sizes of the real datasets.
func Table3() []Size {
	return []Size{{"yeast", 1484, 0, 8, 10}, {"pendigits", 7494, 3498, 16, 10}, {"isolet", 6238, 1559, 617, 26}}
}

// Table4 returns the published results on the real datasets. It has no row for EM.
func Table4() []Block {
	return []Block{
		newBlock("yeast", []Entry{{57.17, 1.79, 0.5, 0.3}, {58.21, 1.93, 0.7, 0.2}, {59.69, 2.96, 0.9, 0.2}, {60.99, 1.27, 0.5, 0.1}}),
		newBlock("pendigits", []Entry{{90.01, 1.54, 3.3, 2.7}, {93.23, 2.39, 4.0, 1.9}, {96.66, 0.29, 14.8, 27.4}, {97.04, 0.30, 6.1, 0.2}}),
		newBlock("isolet", []Entry{{89.94, 3.30, 11.2, 0.2}, {92.00, 0.60, 11.8, 0.7}, {94.47, 0.30, 49.8, 2.6}, {95.01, 0.17, 21.2, 0.2}}),
	}
}
