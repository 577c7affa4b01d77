package eval

import (
	"errors"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A ClusterComparison measures how well clusters agree with known classes.
type ClusterComparison struct {
	// AdjustedRandIndex is 1 if the clusters are the classes, and about 0 if they are unrelated to them.
	AdjustedRandIndex float64

	Classes, Clusters []string // name the rows and the columns of Counts
	Counts            [][]int  // the contingency table: Counts[i][j] rows have class i and cluster j
	Rows              int      // the sum of Counts
}

// CompareClusters compares the clusters that m predicts for d with the classes of d. Unlike
// an accuracy, the result needs no matching of the two, and does not reward splitting a class.
//
// With the numbers of pairs of rows that share a class (a), a cluster (b) or both (s),
// among all N pairs, the adjusted Rand index is
//
//	(s - a·b/N) / ((a + b)/2 - a·b/N).
func CompareClusters(m qnn.Predictor, d *qnn.Dataset) (*ClusterComparison, error) {
	const maxCells = 1 << 26
	if arg.IsNil(m) {
		return nil, fmt.Errorf("eval: %w: the model is nil", qnn.ErrNotFitted)
	} else if err := d.Validate(); err != nil {
		return nil, err
	} else if d.Y == nil {
		return nil, errors.New("eval: the dataset has no labels (Dataset.Y is nil); Dataset.ChooseLabel sets them from a column")
	}
	clusters, err := fitted.PredictLabels(m, d)
	if err != nil {
		return nil, err
	}
	c := &ClusterComparison{Classes: d.Schema().Classes, Rows: len(clusters)}
	clusterCount := slices.Max(clusters) + 1
	if named, ok := m.(qnn.Classifier); ok && len(named.Schema().Classes) > 0 {
		c.Clusters = named.Schema().Classes
		clusterCount = len(c.Clusters)
	}
	if clusterCount > maxCells/len(c.Classes) {
		return nil, fmt.Errorf("eval: a table of %d classes by %d clusters exceeds the limit of %d cells", len(c.Classes), clusterCount, maxCells)
	} else if c.Clusters == nil {
		c.Clusters = names.GenerateClasses(clusterCount)
	}
	c.Counts = slices.Collect(slices.Chunk(make([]int, len(c.Classes)*clusterCount), clusterCount))
	for i, cluster := range clusters {
		c.Counts[d.Y[i]][cluster]++
	}
	c.AdjustedRandIndex = c.computeAdjustedRandIndex()
	return c, nil
}

func (c *ClusterComparison) computeAdjustedRandIndex() float64 {
	countPairs := func(n int) float64 { return float64(n) * float64(n-1) / 2 }
	var a, b, s float64
	clusterSizes := make([]int, len(c.Clusters))
	for _, counts := range c.Counts {
		classSize := 0
		for j, count := range counts {
			s, classSize, clusterSizes[j] = s+countPairs(count), classSize+count, clusterSizes[j]+count
		}
		a += countPairs(classSize)
	}
	for _, size := range clusterSizes {
		b += countPairs(size)
	}
	if a == s && b == s { // equal partitions, for some of which the formula is 0/0
		return 1
	}
	expected := a * b / countPairs(c.Rows)
	return (s - expected) / ((a+b)/2 - expected)
}

// String returns the index and the contingency table as text.
func (c *ClusterComparison) String() string { return c.buildTable().String() }

// HTML returns the index and the contingency table as HTML.
func (c *ClusterComparison) HTML() string { return c.buildTable().HTML() }

func (c *ClusterComparison) buildTable() qnn.Table {
	const maxShownClasses = 100
	if c == nil || len(c.Counts) == 0 || len(c.Counts) != len(c.Classes) {
		return qnn.Table{Title: "no clusters have been compared"}
	}
	shownCount := min(len(c.Clusters), maxConfusionClasses)
	t := qnn.Table{
		Title:  fmt.Sprintf("Adjusted Rand index %.3f on %s", c.AdjustedRandIndex, names.FormatCount(c.Rows, "row")),
		Header: append([]string{"class"}, c.Clusters[:shownCount]...),
		Notes:  []string{"The index is 1 if the clusters are the classes, and about 0 for random clusters."},
	}
	for i, counts := range c.Counts[:min(len(c.Counts), maxShownClasses)] {
		cells := []any{c.Classes[i]}
		for _, count := range counts[:min(len(counts), shownCount)] {
			cells = append(cells, count)
		}
		t.Add(cells...)
	}
	if len(t.Rows) < len(c.Classes) || shownCount < len(c.Clusters) {
		t.Notes = append(t.Notes, fmt.Sprintf("The first %d of %d classes and %d of %d clusters; Counts has all.", len(t.Rows), len(c.Classes), shownCount, len(c.Clusters)))
	}
	return t
}
