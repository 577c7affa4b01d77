package gonb

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
)

// Settings are what GoNB's commands have set for a process.
type Settings struct {
	Args, Environ []string
	Directory     string
	BuildFlags    []string // of %goflags; set only for Go code
}

// A Launch is a placeholder process that GoNB is waiting for.
type Launch struct {
	Settings

	// Stdin and Stdout are those that GoNB gave the placeholder.
	Stdin  io.Reader
	Stdout io.Writer

	conn net.Conn
}

// RunPlaceholder reports this process to the kernel that listens on socket, and then
// connects its standard input and output to the Launch, until that ends.
func RunPlaceholder(socket string, args []string) error {
	directory, err := os.Getwd()
	if err != nil {
		return err
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	if err := gob.NewEncoder(conn).Encode(Settings{Args: args, Environ: os.Environ(), Directory: directory}); err != nil {
		return errors.Join(err, conn.Close())
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		_ = conn.(*net.UnixConn).CloseWrite()
	}()
	_, _ = io.Copy(os.Stdout, conn) // the connection is reset if input was left unread
	return nil
}

// acceptLaunches starts to turn the connections of placeholders into launches.
func (c *Client) acceptLaunches() error {
	listener, err := net.Listen("unix", c.config.Workspace.GetPath(launchSocket))
	if err != nil {
		return err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			reader := bufio.NewReader(conn) // keeps gob from reading past its message
			launch := &Launch{Stdin: reader, Stdout: conn, conn: conn}
			if gob.NewDecoder(reader).Decode(&launch.Settings) != nil {
				_ = conn.Close()
				continue
			}
			launch.BuildFlags = c.takeBuildFlags()
			c.launches <- launch
		}
	}()
	return nil
}

// takeBuildFlags returns the flags that the go shim has recorded, and removes its files.
func (c *Client) takeBuildFlags() []string {
	path := c.config.Workspace.GetPath(flagsFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	_ = os.Remove(path)
	_ = os.Remove(filepath.Join(c.Module, filepath.Base(c.Module))) // go build would refuse to overwrite it
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}
