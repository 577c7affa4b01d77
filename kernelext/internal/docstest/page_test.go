// Package docstest checks the README and the pages under docs against the
// product. docs/architecture.md lists the checks, and the HTML comments that pages use.
package docstest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	tables "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
)

const repositoryRoot = "../../.."

// A page contains the checkable elements of a Markdown document.
type page struct {
	blocks  []block
	spans   []string // inline code
	calls   []string // the Go expressions in tables
	links   []string
	anchors []string
}

// A block is fenced code, or the code of a setup comment.
type block struct {
	language, code string
	test           string // the test that runs the block, from a preceding "tested by" comment
}

// forEachPage runs check, in parallel, on the README and on each page under docs.
func forEachPage(t *testing.T, check func(t *testing.T, path string, p page)) {
	for _, path := range append(globFiles(t, "README.md"), globFiles(t, "docs/*.md")...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			check(t, path, parsePage(readFile(t, path)))
		})
	}
}

var invalidAnchorCharacters = regexp.MustCompile(`[^\pL\pN _-]`)

func parsePage(source []byte) (p page) {
	var heading string
	document := parser.New(parser.WithExtensions(extension.NewTableParser())).Parse(source)
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Heading:
			heading = getNodeText(n, source)
			p.anchors = append(p.anchors, strings.ReplaceAll(invalidAnchorCharacters.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
		case *ast.Link:
			p.links = append(p.links, n.Destination.Value(source))
		case *ast.Image:
			p.links = append(p.links, n.Destination.Value(source))
		case *ast.CodeBlock:
			if n.CodeBlockKind != ast.CodeBlockKindFenced { // an indented block contains a formula
				break
			}
			_, test, _ := strings.Cut(getCommentText(n.PreviousSibling(), source), "tested by ")
			language, _ := n.Language(source)
			p.blocks = append(p.blocks, block{language, n.Value.Str(source), test})
		case *ast.HTMLBlock:
			if code, ok := strings.CutPrefix(getCommentText(n, source), "setup:"); ok {
				p.blocks = append(p.blocks, block{language: "go", code: code})
			}
		case *ast.CodeSpan:
			code := getNodeText(n, source)
			p.spans = append(p.spans, code)
			switch getColumnHeader(n.Parent(), source) {
			case "Call":
				p.calls = append(p.calls, code)
			case "Field":
				if strings.HasSuffix(heading, "Config") { // the heading names the type
					p.calls = append(p.calls, heading+"{}."+code)
				}
			}
		}
		return ast.WalkContinue, nil
	})
	return p
}

// getNodeText returns the text of n and its descendants.
func getNodeText(n ast.Node, source []byte) (s string) {
	switch leaf := n.(type) {
	case *ast.Text:
		return leaf.Value.Value(source)
	case *ast.CodeSpan:
		return leaf.Value.Value(source)
	}
	for child := range n.Children() {
		s += getNodeText(child, source)
	}
	return s
}

// getCommentText returns the text of n if it is an HTML comment.
func getCommentText(n ast.Node, source []byte) string {
	html, ok := n.(*ast.HTMLBlock)
	if !ok || html.HTMLBlockKind != ast.HTMLBlockKind2 {
		return ""
	}
	s, _, _ := strings.Cut(html.Value.Str(source), "-->")
	return strings.TrimSpace(strings.TrimPrefix(s, "<!--"))
}

// getColumnHeader returns the column header of n if it is a cell in the body of a table.
func getColumnHeader(n ast.Node, source []byte) string {
	row, ok := n.Parent().(*tables.TableRow)
	if !ok {
		return ""
	}
	header := row.Parent().Parent().FirstChild().FirstChild()
	for cell := row.FirstChild(); cell != n; cell = cell.NextSibling() {
		header = header.NextSibling()
	}
	return getNodeText(header, source)
}

// globFiles returns the files of the checkout that match pattern. It fails the
// test if none does.
func globFiles(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(repositoryRoot, pattern))
	if err != nil || paths == nil {
		t.Fatalf("no file matches %s (%v)", pattern, err)
	}
	return paths
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	labtest.Check(t, err)
	return data
}
