package display

import (
	"bytes"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/janpfeifer/gonb/gonbui/protocol"
	"pgregory.net/rapid"

	_ "github.com/qnnlab/qnnlab/kernelext/internal/seeded"
)

// mergeText merges neighboring runs of text.
func mergeText(pieces []Piece) []Piece {
	var merged []Piece
	for _, p := range pieces {
		if n := len(merged); p.Text != "" && n > 0 && merged[n-1].Text != "" {
			merged[n-1].Text += p.Text
		} else if p != (Piece{}) {
			merged = append(merged, p)
		}
	}
	return merged
}

func TestSplitterRecoversAStreamHoweverItIsCut(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\n", marker[:1], marker[:6], marker + "not an output\n"}))
	rapid.Check(t, func(t *rapid.T) {
		var stream string
		var expected []Piece
		for range rapid.IntRange(0, 8).Draw(t, "pieces") {
			printed := text.Draw(t, "printed")
			stream, expected = stream+printed, append(expected, Piece{Text: printed})
			if rapid.Bool().Draw(t, "event") {
				event := Event{PanelUpdated, text.Draw(t, "data")}
				stream, expected = stream+encodeFields(string(event.Kind), event.Data), append(expected, Piece{Event: &event})
			}
			if rapid.Bool().Draw(t, "show") {
				o := Output{
					Text: text.Draw(t, "text"), HTML: text.Draw(t, "html"),
					PNG: rapid.SliceOfN(rapid.Byte(), 1, 99).Draw(t, "png"), Width: rapid.Int().Draw(t, "width"),
				}
				stream, expected = stream+o.encodeLine(), append(expected, Piece{Output: &o})
			}
		}
		var s Splitter
		var actual []Piece
		for stream != "" {
			n := rapid.IntRange(1, len(stream)).Draw(t, "cut")
			actual, stream = append(actual, s.Split(stream[:n])...), stream[n:]
		}
		if actual = append(actual, s.Flush()...); !reflect.DeepEqual(mergeText(actual), mergeText(expected)) {
			t.Fatalf("actual %+v, expected %+v", mergeText(actual), mergeText(expected))
		}
	})
}

func TestSplitterErasesTransientOutputsOfAKilledCell(t *testing.T) {
	var s Splitter
	for i, o := range []Output{{ID: "bar", IsTransient: true}, {ID: "curve", IsTransient: true}, {ID: "curve"}} {
		if actual := s.Split(o.encodeLine()); len(actual) != 1 || actual[0].IsUpdate != (i == 2) {
			t.Fatalf("output %d gave %+v", i, actual)
		}
	}
	s.Split(Output{Text: strings.Repeat("cut short", 9)}.encodeLine()[:50])
	if actual, expected := s.Flush(), []Piece{{Output: &Output{ID: "bar"}, IsUpdate: true}}; !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual %+v, expected %+v", actual, expected)
	}
}

func TestIsInteractive(t *testing.T) {
	for _, c := range []struct {
		pipe, headless string
		expected       bool
	}{{"", "", false}, {"pipe", "", true}, {"pipe", "1", false}} {
		t.Setenv(protocol.GONB_PIPE_ENV, c.pipe)
		t.Setenv("QNNLAB_HEADLESS", c.headless)
		if IsInteractive() != c.expected {
			t.Errorf("%+v: actual %v", c, !c.expected)
		}
	}
}

// GoNB reads what Send and gonbui write with one decoder, as here.
func TestSendSharesGoNBsPipeWithGonbui(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	pipe, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv(protocol.GONB_PIPE_ENV, path)
	t.Setenv(KernelEnv, "")
	gonb.pipe, gonb.encoder = pipe, gob.NewEncoder(pipe)
	gonbuiEncoder := gob.NewEncoder(pipe)
	sized := protocol.DisplayData{
		Data:     map[protocol.MIMEType]any{protocol.MIMEImagePNG: []byte{1}},
		Metadata: map[string]any{"image/png": map[string]int{"width": 400}},
	}
	for range 2 {
		if err := errors.Join(Send(Output{Text: "figure", PNG: []byte{2}, Width: 300, ID: "a"}), gonbuiEncoder.Encode(&sized)); err != nil {
			t.Fatal(err)
		}
	}
	if err := pipe.Close(); err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	sent := protocol.DisplayData{
		Data:      map[protocol.MIMEType]any{protocol.MIMETextPlain: "figure", protocol.MIMEImagePNG: []byte{2}},
		Metadata:  map[string]any{"image/png": map[string]float64{"width": 300}},
		DisplayID: "a",
	}
	decoder := gob.NewDecoder(bytes.NewReader(written))
	for _, expected := range []protocol.DisplayData{sent, sized, sent, sized} {
		var actual protocol.DisplayData
		if err := decoder.Decode(&actual); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Fatalf("actual %+v and error %v, expected %+v", actual, err, expected)
		}
	}
}
