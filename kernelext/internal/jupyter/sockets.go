package jupyter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/go-zeromq/zmq4"
)

// A Connection is the content of a connection file.
type Connection struct {
	Transport string `json:"transport"`
	IP        string `json:"ip"`
	Scheme    string `json:"signature_scheme"`
	Key       string `json:"key"`
	Shell     int    `json:"shell_port"`
	Control   int    `json:"control_port"`
	Stdin     int    `json:"stdin_port"`
	IOPub     int    `json:"iopub_port"`
	Heartbeat int    `json:"hb_port"`
}

const signatureScheme = "hmac-sha256"

// NewLocalConnection returns a Connection over Unix sockets whose paths begin with prefix.
func NewLocalConnection(prefix, key string) Connection {
	return Connection{"ipc", prefix, signatureScheme, key, 1, 2, 3, 4, 5}
}

// ReadConnection reads a connection file.
func ReadConnection(path string) (c Connection, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &c)
	}
	if err != nil {
		return c, fmt.Errorf("reading the connection file: %w", err)
	}
	if c.Key != "" && c.Scheme != signatureScheme {
		return c, fmt.Errorf("unsupported signature_scheme %q: expected %s", c.Scheme, signatureScheme)
	}
	return c, nil
}

// WriteFile writes c as a connection file that only the user can read.
func (c Connection) WriteFile(path string) error {
	text, _ := json.Marshal(c)
	return os.WriteFile(path, text, 0o600)
}

func (c Connection) getAddress(port int) string {
	if c.Transport == "ipc" {
		return fmt.Sprintf("ipc://%s-%d", c.IP, port)
	}
	return fmt.Sprintf("%s://%s:%d", c.Transport, c.IP, port)
}

// A Socket sends and receives signed messages.
type Socket struct {
	socket zmq4.Socket
	key    key
}

// Send sends m, or drops it if its recipient has disconnected.
func (s Socket) Send(m *Message) { _ = s.socket.SendMulti(zmq4.NewMsgFrom(s.key.encodeFrames(m)...)) }

// Receive calls handle with each valid message until the socket is closed.
func (s Socket) Receive(handle func(*Message)) {
	for {
		received, err := s.socket.Recv()
		if err != nil || received.Frames == nil {
			return
		}
		if m, err := s.key.decodeFrames(received.Frames); err != nil {
			log.Printf("qnnlab kernel: dropped a message: %v", err)
		} else {
			handle(m)
		}
	}
}

// Sockets are one end of a Connection.
type Sockets struct{ Shell, Control, Stdin, IOPub Socket }

// Listen binds the kernel's end of c, and answers its heartbeat, until ctx is done.
func Listen(ctx context.Context, c Connection) (Sockets, error) {
	var err error
	listen := func(socket zmq4.Socket, port int) Socket {
		err = errors.Join(err, socket.Listen(c.getAddress(port)))
		return Socket{socket, key(c.Key)}
	}
	s := Sockets{
		listen(zmq4.NewRouter(ctx), c.Shell), listen(zmq4.NewRouter(ctx), c.Control),
		listen(zmq4.NewRouter(ctx), c.Stdin), listen(zmq4.NewPub(ctx), c.IOPub),
	}
	heartbeat := listen(zmq4.NewRouter(ctx), c.Heartbeat).socket
	go func() {
		for ping, err := heartbeat.Recv(); err == nil && ping.Frames != nil; ping, err = heartbeat.Recv() {
			_ = heartbeat.SendMulti(ping)
		}
	}()
	return s, err
}

// Dial connects a client's end of c, as soon as the kernel listens.
func Dial(ctx context.Context, c Connection) (Sockets, error) {
	// A kernel sends input_request to the identity from which the execute_request came.
	options := []zmq4.Option{
		zmq4.WithID(zmq4.SocketIdentity("qnnlab")), zmq4.WithDialerRetry(2 * time.Millisecond), zmq4.WithDialerMaxRetries(-1),
	}
	var err error
	dial := func(socket zmq4.Socket, port int) Socket {
		err = errors.Join(err, socket.Dial(c.getAddress(port)))
		return Socket{socket, key(c.Key)}
	}
	s := Sockets{
		dial(zmq4.NewDealer(ctx, options...), c.Shell), dial(zmq4.NewDealer(ctx, options...), c.Control),
		dial(zmq4.NewDealer(ctx, options...), c.Stdin), dial(zmq4.NewSub(ctx, options...), c.IOPub),
	}
	return s, errors.Join(err, s.IOPub.socket.SetOption(zmq4.OptionSubscribe, ""))
}
