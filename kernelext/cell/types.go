package cell

import (
	"go/token"
	"go/types"
	"regexp"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/nb/carry"
)

// qualifiedName matches a struct tag, or a name after its package's whole path.
var qualifiedName = regexp.MustCompile(`"(?:\\.|[^"\\])*"|([A-Za-z0-9][\w\-~./]*)\.([\pL_][\pL\pN_]*)`)

// replaceQualifiers replaces each import path in typ by name(path).
func replaceQualifiers(typ string, name func(path string) string) string {
	return qualifiedName.ReplaceAllStringFunc(typ, func(text string) string {
		switch m := qualifiedName.FindStringSubmatch(text); m[1] {
		case "":
			return text
		case "main":
			return m[2]
		default:
			return name(m[1]) + "." + m[2]
		}
	})
}

// formatType turns a type with whole import paths into the program's Go.
func (p *program) formatType(typ string) string { return replaceQualifiers(typ, p.getAlias) }

// ShortenType returns the type of a carried variable as a cell would write it.
func ShortenType(typ string) string { return replaceQualifiers(typ, guessPackageName) }

// canName reports whether a cell can write a type that has whole import paths.
func canName(typ string) bool {
	for _, m := range qualifiedName.FindAllStringSubmatch(typ, -1) {
		if m[1] != "" && m[1] != "main" && (!token.IsExported(m[2]) || strings.Contains("/"+m[1]+"/", "/internal/")) {
			return false
		}
	}
	return !strings.Contains(typ, "invalid type") && !strings.Contains(typ, "·")
}

// getTypeKey returns t with whole import paths, or "" if no cell can write it.
func getTypeKey(t types.Type) string {
	if key := carry.UsePublicNames(types.TypeString(t, (*types.Package).Path)); canName(key) {
		return key
	}
	return ""
}
