// Package jupyter implements Jupyter's messaging protocol: signed messages, the
// sockets of a connection file, and the batching of a cell's output.
package jupyter

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

// A Message is an immutable message of the protocol.
type Message struct {
	Header   Header
	ParentID string

	route [][]byte // the identities of the sockets that a reply goes through
	parts [][]byte // header, parent header, metadata and content, then buffers
}

// The indexes of a Message's parts.
const (
	headerPart = iota
	parentPart
	metadataPart
	contentPart
	partCount
)

// A Header identifies a Message.
type Header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// An Object is a JSON object.
type Object = map[string]any

const delimiter = "<IDS|MSG>"

// A key signs messages. An empty one turns signing off.
type key []byte

func (k key) signParts(parts [][]byte) []byte {
	if len(k) == 0 {
		return nil
	}
	mac := hmac.New(sha256.New, k)
	for _, part := range parts[:partCount] {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

func (k key) encodeFrames(m *Message) [][]byte {
	return slices.Concat(m.route, [][]byte{[]byte(delimiter), k.signParts(m.parts)}, m.parts)
}

// decodeFrames verifies and parses a message. All received messages pass through it,
// so none with an invalid signature is acted on or signed again.
func (k key) decodeFrames(frames [][]byte) (*Message, error) {
	i := slices.IndexFunc(frames, func(f []byte) bool { return string(f) == delimiter })
	if i < 0 || len(frames) < i+2+partCount {
		return nil, errors.New("the delimiter or a required frame is missing")
	}
	m := &Message{route: frames[:i], parts: frames[i+2:]}
	if len(k) > 0 && !hmac.Equal(frames[i+1], k.signParts(m.parts)) {
		return nil, errors.New("the signature is invalid")
	}
	var parent Header
	var object struct{}
	err := errors.Join(json.Unmarshal(m.parts[headerPart], &m.Header), json.Unmarshal(m.parts[parentPart], &parent),
		json.Unmarshal(m.parts[metadataPart], &object), json.Unmarshal(m.parts[contentPart], &object))
	m.ParentID = parent.ID
	return m, err
}

// DecodeContent reads the content of m into v, and leaves absent or mistyped fields unchanged.
func (m *Message) DecodeContent(v any) { _ = json.Unmarshal(m.parts[contentPart], v) }

// DecodeMetadata is DecodeContent for the metadata.
func (m *Message) DecodeMetadata(v any) { _ = json.Unmarshal(m.parts[metadataPart], v) }

// ReplaceContent returns m with other content.
func (m *Message) ReplaceContent(content any) *Message { return m.replacePart(contentPart, content) }

// ReplaceMetadata returns m with other metadata.
func (m *Message) ReplaceMetadata(metadata any) *Message {
	return m.replacePart(metadataPart, metadata)
}

func (m *Message) replacePart(index int, value any) *Message {
	other := *m
	other.parts = slices.Clone(m.parts)
	other.parts[index], _ = json.Marshal(value) // callers pass only JSON values
	return &other
}

// NewMessage returns a message that has no parent.
func NewMessage(session, kind string, content any) *Message {
	return (&Message{Header: Header{Session: session}, parts: [][]byte{[]byte("{}")}}).NewChild(kind, content)
}

// NewChild returns a message whose parent is m.
func (m *Message) NewChild(kind string, content any) *Message {
	h := Header{rand.Text(), kind, m.Header.Session, m.Header.Username, time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"), "5.4"}
	text, _ := json.Marshal(h)
	return (&Message{h, m.Header.ID, m.route, [][]byte{text, m.parts[headerPart], []byte("{}"), nil}}).ReplaceContent(content)
}

// NewReply returns the reply to the request m.
func (m *Message) NewReply(content any) *Message {
	return m.NewChild(strings.TrimSuffix(m.Header.Type, "_request")+"_reply", content)
}

func (m *Message) getSize() (size int) {
	for _, part := range m.parts {
		size += len(part)
	}
	return size
}
