// Package datasets provides the datasets of the UCI Machine Learning Repository
// that the two papers use. The Notes of each dataset credit its creators.
// [Penguins] is a table with text columns and missing cells, to explore.
//
// Seven small datasets are embedded, and load without error. Five are downloaded
// on first use, validated, and cached in qnnlab/datasets under the user's cache
// directory. If the environment variable QNNLAB_DATA names a directory, those
// five are read only from it. The files are yeast, liver-disorders,
// vowel-context, pendigits-train, pendigits-test, isolet-train and isolet-test,
// each as NAME.csv or NAME.csv.gz, with the label in the last column.
//
// Rows keep their published order, which is often sorted by class.
package datasets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/qnnlab/qnnlab/qnn"
)

// ErrUnavailable is wrapped by the error for a dataset whose download failed, or
// whose file is not in the directory that QNNLAB_DATA names.
var ErrUnavailable = errors.New("unavailable")

// Names returns the names that Load accepts, in alphabetical order.
func Names() []string {
	return []string{
		"glass", "ionosphere", "iris", "isolet", "liver-disorders", "pendigits",
		"pima-diabetes", "sonar", "vehicle", "vowel", "wdbc", "wine", "yeast",
	}
}

// Load returns the dataset with the given name. For pendigits and isolet, it
// returns the training rows followed by the test rows.
func Load(ctx context.Context, name string) (*qnn.Dataset, error) {
	switch name {
	case "isolet":
		return concatenateSplit(Isolet(ctx))
	case "liver-disorders":
		return Liver(ctx)
	case "pendigits":
		return concatenateSplit(Pendigits(ctx))
	case "pima-diabetes":
		return Pima(ctx)
	case "vowel":
		return Vowel(ctx)
	case "yeast":
		return Yeast(ctx)
	}
	if !slices.Contains(Names(), name) {
		return nil, fmt.Errorf("datasets: unknown name %q, expected one of %s", name, strings.Join(Names(), ", "))
	}
	return loadBundled(name), nil
}

// A Split is a dataset with its published partition into training and test rows.
type Split struct {
	Train, Test *qnn.Dataset
}

// String returns a summary of both parts.
func (s Split) String() string { return s.buildSummary().String() }

// HTML returns the summary as an HTML table.
func (s Split) HTML() string { return s.buildSummary().HTML() }

func (s Split) buildSummary() qnn.Table {
	if err := errors.Join(s.Train.Validate(), s.Test.Validate()); err != nil {
		return qnn.Table{Title: err.Error()}
	}
	t := qnn.Table{Title: s.Train.Name, Header: []string{"part", "rows", "features", "classes"}, Notes: s.Train.Notes}
	addRow := func(part string, d *qnn.Dataset) {
		rowCount, featureCount := d.Dims()
		t.Add(part, rowCount, featureCount, len(d.Classes))
	}
	addRow("Train", s.Train)
	addRow("Test", s.Test)
	return t
}

func concatenateSplit(s Split, err error) (*qnn.Dataset, error) {
	if err != nil {
		return nil, err
	}
	combined := *s.Train
	combined.X, combined.Y = new(mat.Dense), slices.Concat(s.Train.Y, s.Test.Y)
	combined.X.Stack(s.Train.X, s.Test.X)
	return &combined, nil
}
