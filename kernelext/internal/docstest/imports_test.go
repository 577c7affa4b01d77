package docstest

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
)

// TestImports enforces the import rules of docs/architecture.md, including for indirect imports.
func TestImports(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./qnn/...", "./kernelext/...")
	list.Dir = repositoryRoot
	packages := strings.ReplaceAll(runCommand(t, list), setup.Module+"/", "")
	collectDeclarations(t) // reads the sources, so that go test does not reuse a stale result

	// Each pattern matches whole import paths.
	for _, rule := range []struct{ importers, exempt, forbidden, allowed string }{
		{importers: `qnn.*`, forbidden: `kernelext.*|github.com/janpfeifer/gonb.*`},
		{importers: `qnn/(nn|gmm|dbnn)`, forbidden: `qnn/.*`, allowed: `qnn/internal/.*`},
		{importers: `qnn/datasets`, forbidden: `qnn/table|github.com/(xuri|parquet-go)/.*`},
		{importers: `.*`, exempt: `qnn/viz(/internal/.*)?`, forbidden: `gonum.org/v1/plot.*`},
		{importers: `kernelext/nb`, forbidden: `qnn.*|gonum.org/.*`},
	} {
		compileMatcher := func(pattern string) func(string) bool { return regexp.MustCompile(`^(` + pattern + `)$`).MatchString }
		isImporter, isExempt, isForbidden, isAllowed := compileMatcher(rule.importers), compileMatcher(rule.exempt), compileMatcher(rule.forbidden), compileMatcher(rule.allowed)
		applied := false
		for line := range strings.Lines(packages) {
			paths := strings.Fields(line)
			if !isImporter(paths[0]) || isExempt(paths[0]) {
				continue
			}
			applied = true
			for _, path := range paths[1:] {
				if isForbidden(path) && !isAllowed(path) {
					t.Errorf("%s imports %s", paths[0], path)
				}
			}
		}
		if !applied {
			t.Errorf("no package matches %s", rule.importers)
		}
	}
}
