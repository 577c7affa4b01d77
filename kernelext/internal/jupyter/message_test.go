package jupyter

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestSignatureAgreesWithJupyterClient(t *testing.T) {
	// From jupyter_client.session.Session(key=b"key").sign([b"{}"] * 4).
	const expected = "ca767b02c5bc061ed184a9a029e7f93a7f2f7ed4e8fe74120fc1212f0b008fa3"
	if actual := key("key").signParts(bytes.Fields([]byte("{} {} {} {}"))); string(actual) != expected {
		t.Errorf("signature = %s, expected %s", actual, expected)
	}
}

func TestAlteredMessageIsRejected(t *testing.T) {
	frames := key("key").encodeFrames(NewMessage("session", "execute_request", Object{"code": "1"}))
	if _, err := key("key").decodeFrames(frames); err != nil {
		t.Fatal(err)
	}
	for i := range frames {
		altered := append([][]byte{}, frames...)
		altered[i] = append([]byte(" "), frames[i]...)
		if _, err := key("key").decodeFrames(altered); err == nil {
			t.Errorf("a change to frame %d was accepted", i)
		}
	}
}

func TestReplyReachesTheClient(t *testing.T) {
	directory, err := os.MkdirTemp("", "") // the path of t.TempDir is too long for sockets
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(directory) }()
	connection := NewLocalConnection(filepath.Join(directory, "s"), "key")
	server, err := Listen(t.Context(), connection)
	if err != nil {
		t.Fatal(err)
	}
	client, err := Dial(t.Context(), connection)
	if err != nil {
		t.Fatal(err)
	}
	replies := make(chan *Message)
	go server.Shell.Receive(func(m *Message) { server.Shell.Send(m.NewReply(Object{"status": "ok"})) })
	go client.Shell.Receive(func(m *Message) { replies <- m })
	request := NewMessage("session", "history_request", Object{})
	client.Shell.Send(request)
	var content struct{ Status string }
	reply := <-replies
	if reply.DecodeContent(&content); reply.Header.Type != "history_reply" || reply.ParentID != request.Header.ID || content.Status != "ok" {
		t.Errorf("the reply is %+v with %+v", reply.Header, content)
	}
}

func FuzzDecodeFrames(f *testing.F) {
	f.Add(bytes.Join(key(nil).encodeFrames(NewMessage("session", "kind", Object{})), []byte{0}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := key(nil).decodeFrames(bytes.Split(data, []byte{0})); err == nil {
			if _, err := key("key").decodeFrames(key("key").encodeFrames(m.NewReply(Object{}))); err != nil {
				t.Errorf("the reply does not decode: %v", err)
			}
		}
	})
}
