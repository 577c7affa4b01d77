// Package input reads standard input from Jupyter's input box. The kernel's
// generated code calls it in place of os.Stdin; cells do not.
package input

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
)

var (
	originalStdin = os.Stdin

	mu          sync.Mutex
	replies     = bufio.NewReader(os.NewFile(display.InputDescriptor, "input"))
	isLineEnded = true
)

// A File is os.Stdin, with reads that ask the kernel for a line whenever they
// would block.
type File struct{ *os.File }

// GetReader returns os.Stdin for use through an interface.
func GetReader() File { return File{os.Stdin} }

// Read implements io.Reader.
func (f File) Read(p []byte) (int, error) {
	if f.File != originalStdin || len(p) == 0 {
		return f.File.Read(p)
	}
	mu.Lock()
	defer mu.Unlock()
	if isLineEnded && replies.Buffered() == 0 {
		display.SendEvent(display.InputRequested, "")
	}
	n, err := replies.Read(p)
	isLineEnded = n == 0 || p[n-1] == '\n'
	return n, err
}

// WriteTo implements io.WriterTo, and hides the method of os.File, which would bypass Read.
func (f File) WriteTo(w io.Writer) (int64, error) { return io.Copy(w, struct{ io.Reader }{f}) }

var printHint = sync.OnceFunc(func() {
	fmt.Fprintln(os.Stderr, "os.Stdin is at end of file here. To get an input box, pass it as an io.Reader, as in bufio.NewScanner(os.Stdin).")
})

// GetFile returns os.Stdin for a use that needs an *os.File, and prints a hint.
func GetFile() *os.File {
	if os.Stdin == originalStdin {
		printHint()
	}
	return os.Stdin
}

// Scan is fmt.Scan on GetReader.
func Scan(a ...any) (int, error) { return fmt.Fscan(GetReader(), a...) }

// Scanf is fmt.Scanf on GetReader.
func Scanf(format string, a ...any) (int, error) { return fmt.Fscanf(GetReader(), format, a...) }

// Scanln is fmt.Scanln on GetReader.
func Scanln(a ...any) (int, error) { return fmt.Fscanln(GetReader(), a...) }
