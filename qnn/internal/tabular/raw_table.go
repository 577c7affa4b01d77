package tabular

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A ColumnType is the type that a format or an option declares for a column.
type ColumnType int

// The types of column. The cells of those from TextType on are text as written.
const (
	InferredType ColumnType = iota
	numberType
	TextType // categories, identifiers or dates
	DateType
	categoryType
)

// A column describes a column of the file that is not dropped.
type column struct {
	name          string
	fileIndex     int  // 0-based index in the file
	isUnnamed     bool // the header field is empty
	declaredType  ColumnType
	isFeature     bool            // it is in Options.Numeric
	keepsSpelling bool            // numerals are parsed as strings too
	nominalValues map[string]bool // the values that ARFF declares; nil allows any
	dateLayout    string          // the layout that ARFF declares
	missingMarker string          // the code-like marker that all its missing cells were

	numberCount, stringCount int // of its cells, once all are parsed
}

// declareType sets the type of c, unless an option has.
func (c *column) declareType(declaredType ColumnType) {
	if c.declaredType == InferredType && !c.isFeature {
		c.declaredType, c.keepsSpelling = declaredType, declaredType > numberType
	}
}

func (c *column) newParseError(line int, err error) error {
	return &ParseError{Line: line, Column: c.fileIndex + 1, Name: c.name, Err: err}
}

// A rawTable holds the parsed cells of a table before type inference.
type rawTable struct {
	options         Options
	columns         []column
	labelIndex      int  // index into columns, or -1 for no label
	isLabelExplicit bool // Options.Label or LabelColumn is set
	hasHeader       bool
	isSparse        bool   // the format omits zeros
	head            string // the start of a delimited file, which shows its quoting
	escapesFormulas bool   // an apostrophe before a formula prefix is not part of the text
	numberFormat    numberFormat
	missingNumbers  []float64 // the numbers in Options.Missing
	blocks          []*rowBlock
	rowCount        int
	emptyRowCount   int // skipped rows of separators alone
	notes           []string
	uses            []ColumnUse // of the consumer, if there is one
}

// newRawTable returns an empty table with the label column and the retained
// columns that o selects. header may be nil. The first leadingEmptyCount columns
// are empty in the sample, and get no default feature name.
func newRawTable(header []string, columnCount, leadingEmptyCount int, o Options) (*rawTable, error) {
	t := &rawTable{options: o, labelIndex: -1, hasHeader: header != nil, numberFormat: plainFormat}
	for _, marker := range o.Missing {
		if v, ok := plainFormat.parseNumber(strings.Replace(marker, ",", ".", 1)); ok {
			t.missingNumbers = append(t.missingNumbers, v)
		}
	}
	columnNames := make([]string, columnCount)
	for j, name := range header {
		if !utf8.ValidString(name) {
			return nil, fmt.Errorf("%w: the name of column %d is %.40q; %s", ErrNotUTF8, j+1, name, encodingRemedy)
		}
		columnNames[j] = names.NormalizeText(name)
	}
	dropped := map[int]bool{}
	for _, name := range o.Drop {
		j, err := findColumn(columnNames, name, "Drop")
		if err != nil {
			return nil, err
		}
		dropped[j] = true
	}
	for _, j := range o.DropColumns {
		if j < 1 || j > columnCount {
			return nil, fmt.Errorf("%w: Options.DropColumns contains %d, expected a column number from 1 to %d", ErrInvalidOption, j, columnCount)
		}
		dropped[j-1] = true
	}
	labelIndex, err := t.findLabelColumn(columnNames, dropped)
	if err != nil {
		return nil, err
	}
	var droppedDescriptions []string
	for j, name := range columnNames {
		if dropped[j] {
			droppedDescriptions = append(droppedDescriptions, strings.TrimSuffix(fmt.Sprintf("%d (%s)", j+1, name), " ()"))
			continue
		}
		if j == labelIndex {
			t.labelIndex = len(t.columns)
		}
		c := column{name: name, fileIndex: j, isUnnamed: name == "" && (t.hasHeader || j < leadingEmptyCount)}
		if c.isUnnamed && j < leadingEmptyCount {
			c.name = fmt.Sprintf("column %d", j+1)
		}
		t.columns = append(t.columns, c)
	}
	if droppedDescriptions != nil {
		t.addNote("Dropped columns: %s.", names.FormatList(droppedDescriptions))
	}
	return t, t.assignColumnNames()
}

// findLabelColumn returns the 0-based file index of the label column, or -1 if
// there is none.
func (t *rawTable) findLabelColumn(columnNames []string, dropped map[int]bool) (labelIndex int, err error) {
	o := t.options
	t.isLabelExplicit = o.Label != "" || o.LabelColumn != 0
	switch labelIndex = o.LabelColumn - 1; {
	case o.NoLabel, !t.isLabelExplicit && len(columnNames)-len(dropped) < 2:
		return -1, nil
	case !t.isLabelExplicit:
		for labelIndex = len(columnNames) - 1; dropped[labelIndex]; labelIndex-- {
		}
	case o.Label != "":
		labelIndex, err = findColumn(columnNames, o.Label, "Label")
	case labelIndex < 0 || labelIndex >= len(columnNames):
		err = fmt.Errorf("%w: Options.LabelColumn is %d, expected a column number from 1 to %d", ErrInvalidOption, o.LabelColumn, len(columnNames))
	}
	if err == nil && dropped[labelIndex] {
		err = fmt.Errorf("%w: column %d is the label, but Options.Drop or DropColumns contains it", ErrInvalidOption, labelIndex+1)
	}
	return labelIndex, err
}

// assignColumnNames gives every column a unique name, and applies Options.Text
// and Numeric.
func (t *rawTable) assignColumnNames() error {
	var columnNames, renamed []string
	nameCounts, featureCount := map[string]int{}, 0
	for j := range t.columns {
		c := &t.columns[j]
		if j != t.labelIndex && (!c.isUnnamed || c.name == "") {
			featureCount++
		}
		if c.name == "" && j == t.labelIndex {
			c.name = "label"
		} else if c.name == "" {
			c.name = names.FormatFeature(featureCount)
		}
		if nameCounts[c.name]++; nameCounts[c.name] > 1 {
			c.name = fmt.Sprintf("%s (%d)", c.name, nameCounts[c.name])
			renamed = append(renamed, c.name)
		}
		columnNames = append(columnNames, c.name)
	}
	if renamed != nil {
		t.addNote("Columns that repeat a name are now: %s.", names.FormatList(renamed))
	}
	for _, name := range t.options.Text {
		j, err := findColumn(columnNames, name, "Text")
		if err != nil {
			return err
		}
		t.columns[j].declareType(categoryType)
	}
	for _, name := range t.options.Numeric {
		j, err := findColumn(columnNames, name, "Numeric")
		if err != nil {
			return err
		} else if t.columns[j].declaredType == categoryType || j == t.labelIndex && t.isLabelExplicit {
			return fmt.Errorf("%w: %.60q is in Options.Numeric, but is also the label or in Options.Text", ErrInvalidOption, name)
		}
		if t.columns[j].isFeature = true; j == t.labelIndex {
			t.labelIndex = -1
		}
	}
	return nil
}

// findColumn returns the index of name in columnNames. It prefers an exact match
// to a case-insensitive one. optionName is the field of Options that holds name.
func findColumn(columnNames []string, name, optionName string) (int, error) {
	name = names.NormalizeText(name)
	if !slices.ContainsFunc(columnNames, isNonEmpty) {
		return 0, fmt.Errorf("%w %.60q in Options.%s: the table has no header; set the column number in Options.LabelColumn or DropColumns",
			qnn.ErrUnknownColumn, name, optionName)
	}
	var exactMatches, caseInsensitiveMatches []int
	for j, other := range columnNames {
		if other == name {
			exactMatches = append(exactMatches, j)
		} else if strings.EqualFold(other, name) {
			caseInsensitiveMatches = append(caseInsensitiveMatches, j)
		}
	}
	if exactMatches == nil {
		exactMatches = caseInsensitiveMatches
	}
	if len(exactMatches) == 0 {
		return 0, fmt.Errorf("%w %.60q in Options.%s: %s", qnn.ErrUnknownColumn, name, optionName, names.SuggestColumn(name, columnNames))
	} else if len(exactMatches) > 1 {
		return 0, fmt.Errorf("%w: %.60q in Options.%s matches columns %d and %d; use the exact name, or Options.LabelColumn or DropColumns",
			ErrAmbiguous, name, optionName, exactMatches[0]+1, exactMatches[1]+1)
	}
	return exactMatches[0], nil
}

// inspectSample chooses the columns whose numerals keep their spelling until their type is
// known: those with words or no values, those named as identifiers, and a label with few values.
func (t *rawTable) inspectSample(rows []Record) {
	const maxLabelValues = 100
	for j := range t.columns {
		c, labelValues, hasValue := &t.columns[j], map[string]bool{}, false
		for _, r := range rows {
			if c.keepsSpelling || c.fileIndex >= len(r.Fields) {
				continue
			}
			hasValue = hasValue || !names.IsMissingMarker(r.Fields[c.fileIndex])
			if c.keepsSpelling = isString(r.Fields[c.fileIndex]); j == t.labelIndex {
				labelValues[r.Fields[c.fileIndex]] = true
			}
		}
		c.keepsSpelling = c.keepsSpelling || !hasValue || c.hasIdentifierName() || j == t.labelIndex && len(labelValues) <= maxLabelValues
	}
}

func (t *rawTable) addNote(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}
