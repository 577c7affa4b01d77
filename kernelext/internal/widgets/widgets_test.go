package widgets

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/kernelext/nb/widget/wire"
)

// A page applies a Manager's messages, as a front end does.
type page struct {
	*Group
	states       map[string]object
	displayed    object
	commands     []wire.Command
	messageCount int
}

func newPage() *page {
	p := &page{states: map[string]object{}}
	p.Group = NewManager(p.applyMessage).NewGroup(jupyter.NewMessage("test", "execute_request", nil), Host{
		Kill: func() {}, Display: p.applyMessage, SendCommand: func(c wire.Command) { p.commands = append(p.commands, c) },
	})
	p.ApplyUpdate(wire.Update{Kind: wire.Opened})
	p.ApplyUpdate(wire.Update{Kind: wire.ControlsChanged, Controls: []wire.Control{
		{Label: "Size", Min: 1, Max: 9, Initial: 2, IsInteger: true}, {Label: "Kind", Options: []string{"a", "b"}, Max: 1},
	}})
	return p
}

func (p *page) applyMessage(m *jupyter.Message) {
	var content struct {
		ID   string `json:"comm_id"`
		Data object
	}
	m.DecodeContent(&content)
	state, _ := content.Data["state"].(object)
	switch p.messageCount++; m.Header.Type {
	case "comm_open":
		p.states[content.ID] = state
	case "comm_close":
		delete(p.states, content.ID)
	case "comm_msg":
		for name, value := range state {
			p.states[content.ID][name] = value
		}
	default:
		p.displayed = content.Data
	}
}

// findWidget returns the ID of the widget whose field has the given value.
func (p *page) findWidget(field, value string) string {
	for id, state := range p.states {
		if state[field] == value {
			return id
		}
	}
	return ""
}

func (p *page) sendData(description string, data object) {
	p.manager.HandleComm(jupyter.NewMessage("test", "comm_msg", object{"comm_id": p.findWidget("description", description), "data": data}))
}

// getResult waits for the panel to be drawn, and returns its HTML.
func (p *page) getResult() string {
	time.Sleep(time.Second)
	synctest.Wait()
	return p.states[p.findWidget("_model_name", "HTMLModel")]["value"].(string)
}

func TestControlsSendCommands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPage()
		p.sendData("Size", object{"method": "update", "state": object{"value": 7}})
		p.sendData("Size", object{"method": "update", "state": object{"value": "invalid"}})
		p.sendData("Kind", object{"method": "update", "state": object{"index": 1}})
		p.sendData("Replay", object{"method": "custom"})
		p.sendData("Done", object{"method": "custom"})
		const expected = "[{ 0 map[Size:7]} { 0 map[Kind:1 Size:7]} { 0 map[Kind:1 Size:7]} { 2 map[]}]"
		if actual := fmt.Sprint(p.commands); actual != expected {
			t.Errorf("commands = %s, expected %s", actual, expected)
		}
		if len(p.displayed) != 2 || p.displayed["text/plain"] != "Size: 7 · Kind: b" || !strings.Contains(p.getResult(), "Size: 7") {
			t.Errorf("the closed panel is displayed as %v", p.displayed)
		}
		if p.Remove(); len(p.states) > 0 || len(p.manager.ListComms("")) > 0 || len(p.manager.ListGroups()) > 0 {
			t.Errorf("%d widgets remain after Remove", len(p.states))
		}
	})
}

func TestOutputIsEscapedMergedAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPage()
		before := p.messageCount
		for i := range 10_000 {
			p.ApplyUpdate(wire.Update{Kind: wire.ResultChanged, Result: []display.Output{{Text: fmt.Sprint("<b>", i)}}})
			p.AddOutput(display.Piece{Text: fmt.Sprintln("line", i)})
		}
		result := p.getResult()
		if !strings.Contains(result, "&lt;b&gt;9999") || !strings.Contains(result, "line 9999") || len(result) > 2*maxLogBytes || p.messageCount != before+1 {
			t.Errorf("%d messages gave %d bytes: %.200s", p.messageCount-before, len(result), result)
		}
		if p.ApplyUpdate(wire.Update{Kind: wire.CallStarted}); strings.Contains(p.getResult(), "line 9999") {
			t.Error("a new call kept the text of the previous one")
		}
	})
}
