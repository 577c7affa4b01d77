//go:build !qnn_kernel

package display

import (
	"encoding/gob"
	"os"
	"sync"
	"time"

	"github.com/janpfeifer/gonb/gonbui/protocol"
)

// gonbMessage is protocol.DisplayData under other type names. GoNB reads its
// pipe with one gob decoder, which fails if a type is defined twice, so
// these must differ from the types that gonbui sends from the same process.
type (
	gonbMessage struct {
		Data, Metadata gonbBundle
		DisplayID      string
	}
	gonbBundle map[string]any
)

var gonb struct {
	sync.Mutex
	pipe    *os.File
	encoder *gob.Encoder
}

// gonbDelay gives GoNB time to forward what it has read. It forwards printed
// text and displays separately, and the reply to a request to flush them could
// go to gonbui's reader.
const gonbDelay = 10 * time.Millisecond

func isInGoNB() bool { return os.Getenv(protocol.GONB_PIPE_ENV) != "" }

func sendToGoNB(o Output) error {
	gonb.Lock()
	defer gonb.Unlock()
	if gonb.pipe == nil {
		pipe, err := os.OpenFile(os.Getenv(protocol.GONB_PIPE_ENV), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		gonb.pipe, gonb.encoder = pipe, gob.NewEncoder(pipe)
	}
	time.Sleep(gonbDelay)
	defer time.Sleep(gonbDelay)
	data, metadata := o.GetBundle()
	return gonb.encoder.Encode(gonbMessage{data, metadata, o.ID})
}
