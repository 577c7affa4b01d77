package widgets

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/kernelext/nb/widget/wire"
)

const (
	renderDelay = 30 * time.Millisecond // merges the updates of a result

	// The most that a panel keeps of what its function prints or displays.
	maxLogOutputs = 50
	maxLogBytes   = 20_000 // of one run of text
)

// A panel is a widget.Panel as widgets. The Manager's lock guards it.
type panel struct {
	*Group
	id string

	controls []wire.Control
	values   wire.Values
	result   []display.Output
	log      []display.Output // of the current call

	root, controlRow, resultView *model
	controlModels, buttons       []*model

	isRenderScheduled bool
	isDisplayFrozen   bool // the display is not to be updated while the panel is open
	isComplete        bool // the last call that was requested has succeeded
	isClosed          bool
	isRemoved         bool
	closeReason       string
}

// logTextID marks printed text in a panel's log.
const logTextID = "text"

func (g *Group) openPanel(id string) *panel {
	p := &panel{Group: g, id: id, values: wire.Values{}}
	layout := g.newModel("Layout", object{"width": "auto"}).getReference()
	replay, done := g.newModel("Button", object{"description": "Replay", "layout": layout}), g.newModel("Button", object{"description": "Done", "layout": layout})
	replay.handleChange = p.requestCall
	done.handleChange = func() { p.closePanel("") }
	p.buttons = []*model{replay, done}
	p.controlRow = g.newModel("HBox", object{"children": listReferences(p.buttons...), "layout": g.newModel("Layout", object{
		"flex_flow": "row wrap", "align_items": "flex-end", "grid_gap": "4px 16px", "max_width": "900px", "margin": "0 0 8px 0",
	}).getReference()})
	p.resultView = g.newModel("HTML", object{"value": ""})
	p.root = g.newModel("VBox", object{"children": listReferences(p.controlRow, p.resultView)})
	p.publishDisplay("display_data")
	return p
}

func listReferences(models ...*model) (references []string) {
	for _, w := range models {
		references = append(references, w.getReference())
	}
	return references
}

func (p *panel) applyUpdate(update wire.Update) {
	if update.Kind == wire.CallStarted || update.Kind == wire.CallEnded {
		p.isComplete = update.IsComplete
	}
	if p.isClosed {
		return
	}
	switch update.Kind {
	case wire.CallStarted:
		p.log = nil
	case wire.ControlsChanged:
		p.setControls(update.Controls)
	case wire.ResultChanged:
		p.result = update.Result
	case wire.CallEnded:
		// A saved notebook then has a result. The update draws the controls again, which
		// would interrupt a drag, so it is made only before their first use.
		if !p.isDisplayFrozen {
			p.isDisplayFrozen = true
			p.publishDisplay("update_display_data")
		}
	}
	p.scheduleRender()
}

// setControls makes a widget for each control that is new or has changed.
func (p *panel) setControls(controls []wire.Control) {
	var models []*model
	for i, c := range controls {
		if i < len(p.controls) && p.controls[i].Equal(c) {
			models = append(models, p.controlModels[i])
		} else {
			models = append(models, p.newControlModel(c))
		}
	}
	p.controlRow.updateState(object{"children": listReferences(slices.Concat(models, p.buttons)...)})
	for _, old := range p.controlModels {
		if !slices.Contains(models, old) {
			old.closeComm()
		}
	}
	p.controls, p.controlModels = controls, models
}

func (p *panel) newControlModel(c wire.Control) *model {
	class, field, style := "FloatSlider", "value", "SliderStyle"
	state := object{"min": c.Min, "max": c.Max, "step": cmp.Or((c.Max-c.Min)/100, 1), "readout_format": ".4~g"}
	styleState := object{"description_width": "initial"}
	if c.Options != nil {
		class, field, style = "ToggleButtons", "index", "ToggleButtonsStyle"
		state = object{"_options_labels": c.Options, "tooltips": []string{}, "icons": []string{}, "button_style": ""}
		styleState["button_width"] = "auto"
	} else if c.IsInteger {
		class, state["step"], state["readout_format"] = "IntSlider", 1, "d"
	}
	state["description"], state[field], state["style"] = c.Label, c.GetValue(p.values), p.newModel(style, styleState).getReference()
	w := p.newModel(class, state)
	w.handleChange = func() {
		if value, ok := w.state[field].(float64); ok && value != c.GetValue(p.values) && !p.isClosed {
			p.values[c.Label] = value
			p.requestCall()
		}
	}
	return w
}

func (p *panel) requestCall() {
	p.isDisplayFrozen, p.isComplete = true, false
	p.SendCommand(wire.Command{Panel: p.id, Action: wire.Call, Values: maps.Clone(p.values)})
}

func (p *panel) addOutput(piece display.Piece) {
	last := len(p.log) - 1
	switch o := piece.Output; {
	case o == nil && last >= 0 && p.log[last].ID == logTextID:
		text := p.log[last].Text + piece.Text
		p.log[last].Text = text[max(len(text)-maxLogBytes, 0):]
	case o == nil:
		p.log = append(p.log, display.Output{Text: piece.Text, ID: logTextID})
	default:
		if i := slices.IndexFunc(p.log, func(old display.Output) bool { return o.ID != "" && old.ID == o.ID }); i >= 0 {
			p.log[i] = *o
		} else {
			p.log = append(p.log, *o)
		}
	}
	p.log = p.log[max(len(p.log)-maxLogOutputs, 0):]
	p.scheduleRender()
}

func (p *panel) scheduleRender() {
	if p.isRenderScheduled {
		return
	}
	p.isRenderScheduled = true
	time.AfterFunc(renderDelay, func() {
		p.manager.mu.Lock()
		defer p.manager.mu.Unlock()
		p.isRenderScheduled = false
		p.renderResult()
	})
}

func (p *panel) renderResult() {
	if html := formatHTML(p.listOutputs(p.isClosed)); html != p.resultView.state["value"] && !p.isRemoved {
		if p.resultView.updateState(object{"value": html}); p.isClosed {
			p.publishDisplay("update_display_data")
		}
	}
}

// listOutputs returns the result and the log, after the settings if withSettings is true.
func (p *panel) listOutputs(withSettings bool) []display.Output {
	outputs := slices.Concat(p.result, p.log)
	if withSettings {
		outputs = slices.DeleteFunc(outputs, func(o display.Output) bool { return o.IsTransient })
		outputs = slices.Insert(outputs, 0, display.Output{Text: wire.FormatSettings(p.controls, p.values)}, display.Output{Text: p.closeReason})
	}
	return outputs
}

// publishDisplay shows the widgets of an open panel, with a static form for readers
// that have no widgets. Of a closed panel it shows the static form alone.
func (p *panel) publishDisplay(kind string) {
	outputs := p.listOutputs(true)
	data := object{"text/plain": formatText(outputs), "text/html": formatHTML(outputs)}
	if !p.isClosed {
		data["application/vnd.jupyter.widget-view+json"] = object{"model_id": p.root.id, "version_major": 2, "version_minor": 0}
		data["text/html"] = formatHTML(append(outputs, display.Output{Text: "The controls need a running kernel and the extension jupyterlab_widgets."}))
	}
	p.Display(p.Request.NewChild(kind, object{"data": data, "metadata": object{}, "transient": object{"display_id": p.id}}))
}

// closePanel updates both the widgets and the display, since a page that has been
// reloaded ignores updates of a display.
func (p *panel) closePanel(reason string) {
	if p.isClosed {
		return
	}
	p.isClosed, p.closeReason = true, reason
	p.SendCommand(wire.Command{Panel: p.id, Action: wire.Close})
	p.root.updateState(object{"children": listReferences(p.resultView)})
	p.resultView.state["value"] = nil // forces an update
	p.renderResult()
}
