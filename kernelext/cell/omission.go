package cell

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
)

const datasetsPath = Library + "/qnn/datasets"

// A Format is a file format that package table has a build tag to omit, or OtherFormat.
type Format string

// The formats. Each but the last two ends the name of its tag, and is the extension of its files.
const (
	WorkbookFormat Format = "xlsx"
	ParquetFormat  Format = "parquet"
	JSONFormat     Format = "json"
	OtherFormat    Format = "other"
	UnknownFormat  Format = ""
)

// chooseOmissionTags returns, by import path, the comma-separated build tags that omit what the live units
// cannot reach but would take long to link: the code for other formats and encodings, and the HTTP client.
func (p *program) chooseOmissionTags(live []*unit) map[string]string {
	tags, unused := map[string]string{datasetsPath: "qnn_nodownload"}, []Format{JSONFormat, ParquetFormat, WorkbookFormat}
	usesEncodings := false
	for _, u := range live {
		ast.PreorderStack(u.file, nil, func(n ast.Node, stack []ast.Node) bool {
			id, _ := n.(*ast.Ident)
			f, ok := p.info.Uses[id].(*types.Func)
			switch {
			case !ok || f.Pkg() == nil:
			case f.Pkg().Path() == datasetsPath && f.Signature().Params().Len() > 0: // one that may download takes a context
				delete(tags, datasetsPath)
			case f.Pkg().Path() == tablePath && f.Name() == "PredictStream": // its reader may have any format
				unused, usesEncodings = nil, true
			case f.Pkg().Path() == tablePath && slices.Contains([]string{"Read", "ReadContext", "ReadFrom", "WriteFile"}, f.Name()):
				used := UnknownFormat
				call, isCall := stack[len(stack)-2].(*ast.CallExpr)
				if isCall = isCall && call.Fun == stack[len(stack)-1] && len(call.Args) > 1; isCall {
					used = p.findFormat(f.Name(), call.Args[len(call.Args)-2])
				}
				usesEncodings = usesEncodings || f.Name() != "WriteFile" && (!isCall || maySetEncoding(call.Args[len(call.Args)-1]))
				unused = slices.DeleteFunc(unused, func(format Format) bool { return used == format || used == UnknownFormat })
			}
			return true
		})
	}
	var tableTags []string
	if !usesEncodings {
		tableTags = append(tableTags, "qnn_noencodings")
	}
	for _, format := range unused {
		tableTags = append(tableTags, "qnn_no"+string(format))
	}
	if tableTags != nil {
		tags[tablePath] = strings.Join(tableTags, ",")
	}
	return tags
}

// maySetEncoding is false for a literal of table.Options that does not name the field Encoding.
func maySetEncoding(options ast.Expr) bool {
	literal, ok := options.(*ast.CompositeLit)
	return !ok || slices.ContainsFunc(literal.Elts, func(element ast.Expr) bool {
		field, ok := element.(*ast.KeyValueExpr)
		return !ok || types.ExprString(field.Key) == "Encoding"
	})
}

// findFormat returns the format of the file that a func of package table is called with, given its path or reader.
func (p *program) findFormat(funcName string, path ast.Expr) Format {
	if extension := filepath.Ext(p.findConstantSuffix(path)); funcName == "WriteFile" {
		return Format(strings.ToLower(strings.TrimPrefix(extension, ".")))
	} else if value := p.info.Types[path].Value; value != nil && value.Kind() == constant.String && p.env.DetectFormat != nil {
		return p.env.DetectFormat(constant.StringVal(value))
	}
	return UnknownFormat
}

// findConstantSuffix returns text that the string e is known to end with.
func (p *program) findConstantSuffix(e ast.Expr) string {
	if value := p.info.Types[e].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	} else if sum, ok := e.(*ast.BinaryExpr); ok && sum.Op == token.ADD {
		return p.findConstantSuffix(sum.Y)
	} else if call, ok := e.(*ast.CallExpr); ok && len(call.Args) > 0 {
		if path, name := p.getCallee(call); path == "path/filepath" && name == "Join" {
			return p.findConstantSuffix(call.Args[len(call.Args)-1])
		}
	}
	return ""
}
