package display

import (
	"encoding/base64"
	"strconv"
	"strings"
)

// An Output or an Event in a stream is a line: the marker, and then its fields in
// base64 with commas between them.
const marker = "\x1eqnnlab-output:"

func encodeFields(fields ...string) string {
	line := []byte(marker)
	for _, field := range fields {
		line = append(base64.StdEncoding.AppendEncode(line, []byte(field)), ',')
	}
	line[len(line)-1] = '\n'
	return string(line)
}

func (o Output) encodeLine() string {
	return encodeFields(o.Text, o.HTML, string(o.PNG), strconv.Itoa(o.Width), o.ID, strconv.FormatBool(o.IsTransient))
}

// parseLine returns the Output or Event of a line that begins with the marker, or
// the line as text if it is neither.
func parseLine(line string) Piece {
	fields := strings.Split(strings.TrimPrefix(line, marker), ",")
	for i, field := range fields {
		decoded, err := base64.StdEncoding.DecodeString(field) // skips the newline
		if err != nil {
			return Piece{Text: line}
		}
		fields[i] = string(decoded)
	}
	switch len(fields) {
	case 2:
		return Piece{Event: &Event{EventKind(fields[0]), fields[1]}}
	case 6:
		width, _ := strconv.Atoi(fields[3])
		o := &Output{Text: fields[0], HTML: fields[1], Width: width, ID: fields[4], IsTransient: fields[5] == "true"}
		if fields[2] != "" {
			o.PNG = []byte(fields[2])
		}
		return Piece{Output: o}
	}
	return Piece{Text: line}
}

// A Piece is printed text, an Output or an Event.
type Piece struct {
	Text     string
	Output   *Output
	IsUpdate bool // Output replaces an earlier one with its ID
	Event    *Event
}

// A Splitter separates the standard output of one cell into printed text,
// Outputs and Events. The zero value is ready for use.
type Splitter struct {
	pending   strings.Builder // the start of what may be an Output
	transient map[string]bool // for each ID seen
}

// Split takes the next part of the stream, cut anywhere, and returns the
// pieces that it completes.
func (s *Splitter) Split(text string) []Piece {
	if s.pending.Len() >= len(marker) && !strings.Contains(text, "\n") {
		s.pending.WriteString(text)
		return nil
	}
	text = s.pending.String() + text
	s.pending.Reset()
	var pieces []Piece
	for text != "" {
		if start := findMarker(text); start > 0 {
			pieces, text = append(pieces, Piece{Text: text[:start]}), text[start:]
			continue
		}
		end := strings.IndexByte(text, '\n') + 1
		if end == 0 {
			s.pending.WriteString(text)
			break
		}
		pieces, text = append(pieces, s.parsePiece(text[:end])), text[end:]
	}
	return pieces
}

// Flush returns the last pieces of a cell that has ended: printed text that
// Split has buffered, and an empty update for each transient Output. It leaves s
// ready for another cell.
func (s *Splitter) Flush() []Piece {
	var pieces []Piece
	// With a whole marker, it is an Output that the end of the process cut short.
	if pending := s.pending.String(); pending != "" && len(pending) < len(marker) {
		pieces = append(pieces, Piece{Text: pending})
	}
	for id, transient := range s.transient {
		if transient {
			pieces = append(pieces, Piece{Output: &Output{ID: id}, IsUpdate: true})
		}
	}
	*s = Splitter{}
	return pieces
}

func (s *Splitter) parsePiece(line string) Piece {
	piece := parseLine(line)
	if o := piece.Output; o != nil && o.ID != "" {
		if s.transient == nil {
			s.transient = map[string]bool{}
		}
		_, piece.IsUpdate = s.transient[o.ID]
		s.transient[o.ID] = o.IsTransient
	}
	return piece
}

// findMarker returns the index of the first marker in text, counting one that
// the end of text cuts short, or len(text) if there is none.
func findMarker(text string) int {
	if i := strings.Index(text, marker); i >= 0 {
		return i
	}
	if i := strings.LastIndexByte(text, marker[0]); i >= 0 && strings.HasPrefix(marker, text[i:]) {
		return i
	}
	return len(text)
}
