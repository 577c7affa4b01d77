package datasets

import (
	"context"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
)

// Yeast returns 1,484 proteins: 8 features, 10 localization sites.
func Yeast(ctx context.Context) (*qnn.Dataset, error) {
	return newDefaultSource().loadDataset(ctx, yeast)
}

// Liver returns the 345 rows of liver-disorders: 6 features, 2 classes.
func Liver(ctx context.Context) (*qnn.Dataset, error) {
	return newDefaultSource().loadDataset(ctx, liver)
}

// Vowel returns 990 spoken vowels: 10 features, 11 classes. Groups holds the
// 15 speakers.
func Vowel(ctx context.Context) (*qnn.Dataset, error) {
	return newDefaultSource().loadDataset(ctx, vowel)
}

// Pendigits returns 7,494 training and 3,498 test digits: 16 features, 10 classes.
func Pendigits(ctx context.Context) (Split, error) {
	return newDefaultSource().loadSplit(ctx, pendigitsTrain, pendigitsTest)
}

// Isolet returns 6,238 training and 1,559 test letters: 617 features, 26 classes.
func Isolet(ctx context.Context) (Split, error) {
	return newDefaultSource().loadSplit(ctx, isoletTrain, isoletTest)
}

// Pima reads pima-diabetes.csv, with 8 features followed by the class, from the
// directory that QNNLAB_DATA names. The dataset is neither bundled nor downloaded:
// it holds patients' records, and UCI withdrew it over permissions.
func Pima(ctx context.Context) (*qnn.Dataset, error) {
	const name = "pima-diabetes"
	path := newDefaultSource().findLocalFile(name)
	if path == "" {
		return nil, fmt.Errorf("datasets: %s is %w: UCI withdrew these patients' records over permissions; if you may use a copy, put %[1]s.csv in the directory that QNNLAB_DATA names", name, ErrUnavailable)
	}
	d, err := readFile(ctx, path, nil)
	if err != nil {
		return nil, fmt.Errorf("datasets: %s: %w", path, err)
	}
	if _, featureCount := d.Dims(); featureCount != 8 || len(d.Classes) != 2 {
		return nil, fmt.Errorf("datasets: %s: %w: the file has %d features and %d classes, expected 8 and 2", path, qnn.ErrShape, featureCount, len(d.Classes))
	}
	d.Name = name
	return d, nil
}
