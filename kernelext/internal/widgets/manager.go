// Package widgets presents the panels of package widget through Jupyter's widget
// protocol, version 2.1.
//
// The kernel holds the state of every widget, so a page that is reloaded gets it back
// whatever the cell's process is doing.
package widgets

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
)

type object = jupyter.Object

const (
	widgetTarget  = "jupyter.widget"
	controlTarget = "jupyter.widget.control"

	baseModule     = "@jupyter-widgets/base"
	controlsModule = "@jupyter-widgets/controls"
	moduleVersion  = "2.0.0"
)

// A Manager holds the widgets of a kernel. It is safe for concurrent use.
type Manager struct {
	publish func(*jupyter.Message)

	mu           sync.Mutex
	models       map[string]*model // by comm ID
	controlComms map[string]bool
	groups       []*Group // oldest first
}

// NewManager returns a Manager that publishes its messages with publish.
func NewManager(publish func(*jupyter.Message)) *Manager {
	return &Manager{publish: publish, models: map[string]*model{}, controlComms: map[string]bool{}}
}

// A model is the kernel's side of a widget.
type model struct {
	id    string
	group *Group
	state object

	handleChange func() // called when the user changes its state or clicks it
}

// newModel opens a widget of a class such as "IntSlider".
func (g *Group) newModel(class string, state object) *model {
	modelModule, viewModule, view := controlsModule, controlsModule, class
	if class == "Layout" {
		modelModule, viewModule = baseModule, baseModule
	} else if strings.HasSuffix(class, "Style") {
		viewModule, view = baseModule, "Style"
	}
	maps.Copy(state, object{
		"_model_name": class + "Model", "_model_module": modelModule, "_model_module_version": moduleVersion,
		"_view_name": view + "View", "_view_module": viewModule, "_view_module_version": moduleVersion,
	})
	w := &model{id: rand.Text(), group: g, state: state}
	g.manager.models[w.id] = w
	g.manager.publish(g.Request.NewChild("comm_open", object{
		"comm_id": w.id, "target_name": widgetTarget, "data": object{"state": state, "buffer_paths": []any{}},
	}).ReplaceMetadata(object{"version": "2.1.0"}))
	return w
}

func (w *model) getReference() string { return "IPY_MODEL_" + w.id }

func (w *model) updateState(changes object) {
	maps.Copy(w.state, changes)
	w.publishState(w.group.Request, "update", changes)
}

func (w *model) publishState(parent *jupyter.Message, method string, state object) {
	w.group.manager.publish(parent.NewChild("comm_msg", object{
		"comm_id": w.id, "data": object{"method": method, "state": state, "buffer_paths": []any{}},
	}))
}

func (w *model) closeComm() {
	delete(w.group.manager.models, w.id)
	w.group.manager.publish(w.group.Request.NewChild("comm_close", object{"comm_id": w.id, "data": object{}}))
}

type commContent struct {
	ID     string `json:"comm_id"`
	Target string `json:"target_name"`
	Data   struct {
		Method string
		State  object
	}
}

// IsRecipient reports whether a comm message is for m.
func (m *Manager) IsRecipient(message *jupyter.Message) bool {
	var content commContent
	message.DecodeContent(&content)
	m.mu.Lock()
	defer m.mu.Unlock()
	return content.Target == controlTarget || m.controlComms[content.ID] || m.models[content.ID] != nil
}

// HandleComm handles a comm_open, comm_msg or comm_close.
func (m *Manager) HandleComm(message *jupyter.Message) {
	var content commContent
	message.DecodeContent(&content)
	m.mu.Lock()
	defer m.mu.Unlock()
	switch w, method := m.models[content.ID], content.Data.Method; {
	case message.Header.Type == "comm_open":
		m.controlComms[content.ID] = true
	case message.Header.Type == "comm_close":
		delete(m.controlComms, content.ID) // a widget stays, for other pages
	case method == "request_states":
		states := object{}
		for id, w := range m.models {
			states[id] = object{
				"model_name": w.state["_model_name"], "model_module": w.state["_model_module"],
				"model_module_version": moduleVersion, "state": w.state,
			}
		}
		m.publish(message.NewChild("comm_msg", object{
			"comm_id": content.ID, "data": object{"method": "update_states", "states": states, "buffer_paths": []any{}},
		}))
	case w == nil:
	case method == "request_state":
		w.publishState(message, "update", w.state)
	case method == "update" || method == "custom":
		if maps.Copy(w.state, content.Data.State); method == "update" {
			w.publishState(message, "echo_update", content.Data.State)
		}
		if w.handleChange != nil {
			w.handleChange()
		}
	}
}

// ListComms returns the comms of a comm_info_reply for target, which may be empty for all.
func (m *Manager) ListComms(target string) jupyter.Object {
	m.mu.Lock()
	defer m.mu.Unlock()
	comms := object{}
	for id := range m.models {
		if target == "" || target == widgetTarget {
			comms[id] = object{"target_name": widgetTarget}
		}
	}
	return comms
}

// ListGroups returns the groups that have panels, oldest first.
func (m *Manager) ListGroups() []*Group {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.groups)
}
