package table

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/matching"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
	"gonum.org/v1/gonum/mat"
)

// A streamScorer predicts the batches of a table, and writes them as CSV. It implements [tabular.Consumer].
type streamScorer struct {
	ctx      context.Context
	model    qnn.Classifier
	schema   matching.Schema
	encoders []matching.ColumnEncoder
	keep     []string
	writer   io.Writer
	tracker  *track.Tracker
	summary  StreamSummary

	// Of the current batches. The columns of JSON can change, as its keys appear.
	columnNames []string
	pairing     matching.FilePairing
	isRequested []bool // by keep
	isSparse    bool

	outputNames []string // the columns that are copied; chosen from the first batch
}

func newStreamScorer(ctx context.Context, m qnn.Classifier, w io.Writer, keep []string, tracker *track.Tracker) *streamScorer {
	schema := m.Schema()
	s := &streamScorer{ctx: ctx, model: m, keep: keep, writer: w, tracker: tracker}
	s.schema = matching.Schema{Features: schema.Features, Classes: schema.Classes, Label: schema.Label}
	for _, c := range schema.Columns() {
		s.schema.Columns = append(s.schema.Columns, matching.Column{Name: c.Name, Kind: matching.Kind(c.Kind), Features: c.Features, Categories: c.Categories})
	}
	s.encoders, s.summary = matching.NewColumnEncoders(s.schema.Columns), StreamSummary{Classes: schema.Classes, ClassCounts: make([]int, len(schema.Classes))}
	return s
}

// ChooseUses pairs the columns of the file with those of the model.
func (s *streamScorer) ChooseUses(columnNames []string, hasHeader, isSparse bool) (uses []tabular.ColumnUse, err error) {
	s.columnNames, s.isSparse, s.isRequested = columnNames, isSparse, make([]bool, len(columnNames))
	if s.pairing, err = matching.PairFileColumns(s.schema, columnNames, hasHeader, isSparse); err != nil {
		return nil, err
	}
	uses = slices.Repeat([]tabular.ColumnUse{{AsText: !isSparse}}, len(columnNames))
	for k, j := range s.pairing.Sources {
		if isCategorical := s.encoders[k].Kind == matching.Categorical; j >= 0 {
			uses[j] = tabular.ColumnUse{AsNumber: !isCategorical, AsCategory: isCategorical}
		}
	}
	index := matching.NewColumnIndex(columnNames)
	for _, name := range s.keep {
		j := index.FindName(name)
		if j < 0 {
			return nil, fmt.Errorf("%w %.80q in StreamOptions.Keep: %s", qnn.ErrUnknownColumn, name, names.SuggestColumn(name, columnNames))
		}
		uses[j].AsText, s.isRequested[j] = true, true
	}
	return uses, nil
}

// A scoredRange is the output for consecutive rows of a batch.
type scoredRange struct {
	text    bytes.Buffer
	labels  []int
	unknown []string
}

// ConsumeBatch scores ranges of rows in parallel, and writes them in order.
func (s *streamScorer) ConsumeBatch(b *tabular.Batch) error {
	const cellsPerRange, minRangeLength = 1 << 16, 256
	if s.summary.Rows == 0 {
		if err := s.chooseOutputColumns(b); err != nil {
			return err
		}
	}
	rangeLength := max(cellsPerRange/(len(s.schema.Features)+len(s.schema.Classes)), minRangeLength)
	for start := 0; start < b.CountRows(); {
		ranges := make([]scoredRange, min(4*par.GetWorkerLimit(), (b.CountRows()-start+rangeLength-1)/rangeLength))
		err := par.TryForEach(s.ctx, len(ranges), func(k int) error {
			return s.scoreRange(&ranges[k], b, start+k*rangeLength, min(start+(k+1)*rangeLength, b.CountRows()), s.summary.Rows+k*rangeLength)
		})
		if err != nil {
			return err
		}
		for k := range ranges {
			if _, err := ranges[k].text.WriteTo(s.writer); err != nil {
				return err
			}
			for _, label := range ranges[k].labels {
				s.summary.ClassCounts[label]++
			}
			s.summary.countUnknownRows(ranges[k].unknown)
			s.summary.Rows, start = s.summary.Rows+len(ranges[k].labels), start+len(ranges[k].labels)
		}
		s.tracker.SetDone(s.summary.Rows)
	}
	return nil
}

// chooseOutputColumns sets outputNames from the first batch, and checks an assumed label.
func (s *streamScorer) chooseOutputColumns(b *tabular.Batch) error {
	for j, name := range s.columnNames {
		if s.isRequested[j] || !s.isSparse && j != s.pairing.LabelIndex && !slices.Contains(s.pairing.Sources, j) && b.MayIdentifyRows(j) {
			s.outputNames = append(s.outputNames, name)
		}
	}
	if s.pairing.IsLabelAssumed {
		return s.checkAssumedLabel(b)
	}
	return nil
}

// checkAssumedLabel returns an error unless the last column is the only one that can hold the labels.
func (s *streamScorer) checkAssumedLabel(b *tabular.Batch) error {
	const maxCheckedRows = 100
	for j := range s.columnNames {
		var texts []string
		for i := range min(b.CountRows(), maxCheckedRows) {
			if text := b.GetText(i, j); !names.IsMissingMarker(text) {
				texts = append(texts, text)
			}
		}
		isLabel, holdsClasses := j == s.pairing.LabelIndex, matching.AreKnown(texts, s.schema.Classes)
		if isLabel && !holdsClasses || !isLabel && holdsClasses && texts != nil {
			return fmt.Errorf("%w: the columns are matched by position, and there is one more than the model's, but the last is not clearly the label; "+
				"omit the extra one with Options.DropColumns", ErrAmbiguous)
		}
	}
	return nil
}

// scoreRange sets dst from the rows [start, end) of b, which follow precedingCount rows of the table.
func (s *streamScorer) scoreRange(dst *scoredRange, b *tabular.Batch, start, end, precedingCount int) error {
	x, err := s.encodeRange(dst, b, start, end)
	if err != nil {
		return err
	}
	p := Predictions{Classes: s.schema.Classes, UnknownCategories: dst.unknown}
	if dst.labels, p.Probabilities, err = fitted.PredictWithProbabilities(s.model, x); err != nil {
		return fmt.Errorf("in the %d rows after row %d: %w", end-start, precedingCount, err)
	}
	for _, label := range dst.labels {
		p.Labels = append(p.Labels, p.Classes[label])
	}
	var copied []qnn.ColumnValues
	for _, name := range s.outputNames {
		cells := make([]string, end-start)
		for i, j := 0, slices.Index(s.columnNames, name); j >= 0 && i < len(cells); i++ {
			cells[i] = b.GetText(start+i, j)
		}
		copied = append(copied, qnn.ColumnValues{Name: name, Kind: qnn.IdentifierColumn, Text: cells})
	}
	columns := p.appendOutputs(copied)
	if precedingCount == 0 {
		_ = writeHeader(&dst.text, columns) // a bytes.Buffer does not fail
	}
	formatRecords(&dst.text, columns, 0, end-start)
	return nil
}

// encodeRange returns the model's features for the rows [start, end) of b. If the model has a categorical column, it sets dst.unknown.
func (s *streamScorer) encodeRange(dst *scoredRange, b *tabular.Batch, start, end int) (*mat.Dense, error) {
	x := mat.NewDense(end-start, len(s.schema.Features), nil)
	if slices.ContainsFunc(s.schema.Columns, func(c matching.Column) bool { return c.Kind == matching.Categorical }) {
		dst.unknown = make([]string, end-start)
	}
	for i := start; i < end; i++ {
		row := x.RawRowView(i - start)
		for k, j := range s.pairing.Sources {
			switch e := &s.encoders[k]; {
			case j < 0:
			case e.Kind == matching.Numeric:
				row[e.Features[0]] = b.GetNumber(i, j)
			default:
				if isKnown, err := e.EncodeCategory(row, b.GetText(i, j)); err != nil {
					return nil, b.WrapError(i, j, err)
				} else if !isKnown {
					dst.unknown[i-start] = matching.AppendUnknownCell(dst.unknown[i-start], e.Name, b.GetText(i, j))
				}
			}
		}
	}
	return x, nil
}
