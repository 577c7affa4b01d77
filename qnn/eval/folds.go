package eval

import (
	"cmp"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
)

// Folds configures stratified k-fold cross-validation. The rows are shuffled,
// and each class is distributed over the folds as evenly as possible. If the
// dataset has Groups, no group spans two folds.
type Folds struct {
	K       int    // the number of folds; default 5, or one per row or group if that is fewer
	Repeats int    // the number of independently shuffled partitions; default 1
	Seed    uint64 // selects the random assignment of rows to folds

	// IgnoreGroups lets a group span folds. Models are then scored on groups
	// that they were trained on, which biases the accuracy upward.
	IgnoreGroups bool
}

const defaultFoldCount = 5

// A partition assigns the rows of a dataset to folds, once per repeat.
type partition struct {
	data        *qnn.Dataset
	foldCount   int
	assignments [][]int // the fold index of each row, for each repeat
	isGrouped   bool
	positive    string // of all the rows, so that the folds agree
}

func (f Folds) makePartition(d *qnn.Dataset) (*partition, error) {
	if err := d.ValidateForTraining(); err != nil {
		return nil, err
	}
	rows, groupNoun := sampling.Rows{Count: len(d.Y), Strata: d.Y}, "row"
	if d.Groups != nil && !f.IgnoreGroups {
		rows.Groups, groupNoun = d.Groups, "group"
	}
	groupCount := rows.CountGroups()
	foldCount := cmp.Or(f.K, min(defaultFoldCount, max(groupCount, 2)))
	switch {
	case foldCount < 2:
		return nil, fmt.Errorf("eval: invalid Folds.K %d; cross-validation requires at least 2 folds", foldCount)
	case foldCount > groupCount:
		return nil, fmt.Errorf("eval: fold count %d (Folds.K) exceeds the dataset's %s count %d", foldCount, groupNoun, groupCount)
	case f.Repeats < 0:
		return nil, fmt.Errorf("eval: invalid Folds.Repeats %d; expected a positive count, or 0 for the default", f.Repeats)
	}
	assignments := rows.AssignFolds(foldCount, max(f.Repeats, 1), f.Seed)
	positive := choosePositive(d.Schema().Classes, d.Y)
	return &partition{data: d, foldCount: foldCount, assignments: assignments, isGrouped: rows.Groups != nil, positive: positive}, nil
}

// AssignRows returns the fold index of each row of d, for each repeat, and the number of folds.
func (f Folds) AssignRows(d *qnn.Dataset) (assignments [][]int, foldCount int, err error) {
	p, err := f.makePartition(d)
	if err != nil {
		return nil, 0, err
	}
	return p.assignments, p.foldCount, nil
}

// A Split holds the ascending row indexes of the two parts of one fold.
type Split struct{ Train, Test []int }

// ListSplits returns the splits of d, in the order of the runs of a comparison or a grid: each fold of each repeat.
func (f Folds) ListSplits(d *qnn.Dataset) (splits []Split, err error) {
	p, err := f.makePartition(d)
	for i := 0; err == nil && i < p.countSplits(); i++ {
		splits = append(splits, p.getSplit(i))
	}
	return splits, err
}

func (p *partition) getSplit(splitIndex int) (s Split) {
	s.Train, s.Test = sampling.SelectFold(p.assignments[splitIndex/p.foldCount], splitIndex%p.foldCount)
	return s
}

// countSplits returns the number of train/test splits: one per fold of each repeat.
func (p *partition) countSplits() int { return p.foldCount * len(p.assignments) }

// copySplit returns copies of the training rows and the test rows of a split, and the indexes of the latter.
func (p *partition) copySplit(splitIndex int) (train, test *qnn.Dataset, testRows []int) {
	s := p.getSplit(splitIndex)
	return p.data.Subset(s.Train), p.data.Subset(s.Test), s.Test
}

// String returns a title such as "iris: 8 folds, 2 repeats".
func (p *partition) String() string {
	title := fmt.Sprintf("%d folds", p.foldCount)
	if p.isGrouped {
		title += " of whole groups"
	}
	if len(p.assignments) > 1 {
		title += fmt.Sprintf(", %d repeats", len(p.assignments))
	}
	if p.data.Name != "" {
		title = p.data.Name + ": " + title
	}
	return title
}
