package gopls

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"

	"go.lsp.dev/uri"
)

// undocumentedField matches the hover of a field that has no comment of its own.
var undocumentedField = regexp.MustCompile("^```go\nfield (\\w+) [^`]*```\\s*$")

// requestSharedComment returns the comment that documents the field name, which is at
// position, together with other fields. gopls shows it only for the first of them.
func (c *Client) requestSharedComment(ctx context.Context, source, name string, position object) string {
	var definitions []struct {
		URI   uri.URI
		Range struct{ Start struct{ Line int } }
	}
	if _, err := c.conn.Call(ctx, "textDocument/definition", position, &definitions); err != nil || len(definitions) == 0 {
		return ""
	}
	var text any // nil makes the parser read the file
	if definitions[0].URI == c.getDocument() {
		text = source
	}
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, definitions[0].URI.Filename(), text, parser.ParseComments|parser.SkipObjectResolution)
	if file == nil {
		return ""
	}
	// The comment is the last one that names the field, from its type's doc comment on.
	line, mention := definitions[0].Range.Start.Line+1, regexp.MustCompile(`\b`+name+`\b`)
	getLine := func(pos token.Pos) int { return fset.PositionFor(pos, false).Line }
	var comment string
	for _, d := range file.Decls {
		if getLine(d.Pos()) > line || getLine(d.End()) < line {
			continue
		}
		for n := range ast.Preorder(d) {
			if group, ok := n.(*ast.CommentGroup); ok && getLine(group.Pos()) < line && mention.MatchString(group.Text()) {
				comment = group.Text()
			}
		}
	}
	return comment
}
