// Package gopls gets the documentation of Go code from a gopls process.
package gopls

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"
)

type object = map[string]any

// A Client runs gopls on one module, from its first query until this process exits. It
// is safe for concurrent use.
type Client struct {
	Path   string // of the gopls executable
	Module string // the module's directory

	mu         sync.Mutex
	cmd        *exec.Cmd
	conn       jsonrpc2.Conn
	version    int // of main.go
	generation int
}

// A Query is a position in a text that replaces the module's main.go.
type Query struct {
	Source  string
	Offset  int // in bytes; negative for no position
	Environ []string

	// Generation must change when any other file or setting has. gopls does not
	// watch files, so it is then started again.
	Generation int
}

// Describe returns, in Markdown, the declaration and documentation of the name at the
// position of query. It returns "" if there is none.
func (c *Client) Describe(ctx context.Context, query Query) (text string, err error) {
	if query.Offset < 0 {
		return "", nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.generation != query.Generation {
		c.killProcess()
	}
	if c.generation = query.Generation; c.cmd == nil {
		err = c.startProcess(ctx, query.Environ)
	}
	if err == nil {
		text, err = c.requestHover(ctx, query.Source, query.Offset)
	}
	if err != nil {
		c.killProcess()
	}
	return text, err
}

func (c *Client) startProcess(ctx context.Context, environ []string) error {
	cmd := exec.Command(c.Path)
	cmd.Dir, cmd.Env = c.Module, append(slices.Clip(environ), "PWD="+c.Module)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.cmd, c.conn = cmd, jsonrpc2.NewConn(jsonrpc2.NewStream(struct {
		io.Reader
		io.WriteCloser
	}{stdout, stdin}))
	c.conn.Go(context.WithoutCancel(ctx), func(ctx context.Context, reply jsonrpc2.Replier, _ jsonrpc2.Request) error {
		return reply(ctx, nil, nil)
	})
	return c.initializeSession(ctx)
}

func (c *Client) getDocument() uri.URI { return uri.File(filepath.Join(c.Module, "main.go")) }

func (c *Client) initializeSession(ctx context.Context) error {
	if _, err := c.conn.Call(ctx, "initialize", object{
		"rootUri":               uri.File(c.Module),
		"capabilities":          object{"textDocument": object{"hover": object{"contentFormat": []string{"markdown"}}}},
		"initializationOptions": object{"linksInHover": false, "diagnosticsTrigger": "Save", "staticcheck": false},
	}, nil); err != nil {
		return err
	}
	if err := c.conn.Notify(ctx, "initialized", object{}); err != nil {
		return err
	}
	return c.conn.Notify(ctx, "textDocument/didOpen", object{
		"textDocument": object{"uri": c.getDocument(), "languageId": "go", "version": 0, "text": "package main\n"},
	})
}

func (c *Client) killProcess() {
	if c.cmd != nil {
		_, _ = c.cmd.Process.Kill(), c.cmd.Wait()
		c.cmd = nil
	}
}

func (c *Client) requestHover(ctx context.Context, source string, offset int) (string, error) {
	c.version++
	if err := c.conn.Notify(ctx, "textDocument/didChange", object{
		"textDocument": object{"uri": c.getDocument(), "version": c.version}, "contentChanges": []object{{"text": source}},
	}); err != nil {
		return "", err
	}
	// The protocol counts the columns of a line in UTF-16.
	before := source[:offset]
	column := len(utf16.Encode([]rune(before[strings.LastIndexByte(before, '\n')+1:])))
	var hover struct{ Contents struct{ Value string } }
	position := object{
		"textDocument": object{"uri": c.getDocument()}, "position": object{"line": strings.Count(before, "\n"), "character": column},
	}
	_, err := c.conn.Call(ctx, "textDocument/hover", position, &hover)
	if _, isRejected := errors.AsType[*jsonrpc2.Error](err); isRejected {
		return "", nil // there is no name at that position
	}
	text := fileLink.ReplaceAllString(hover.Contents.Value, "$1")
	if field := undocumentedField.FindStringSubmatch(text); field != nil {
		if comment := c.requestSharedComment(ctx, source, field[1], position); comment != "" {
			text += "\n\n---\n\n" + comment
		}
	}
	return text, err
}

// fileLink matches a link to a source file, which a browser cannot follow.
var fileLink = regexp.MustCompile(`\[([^\]]+)\]\(file://[^)]*\)`)
