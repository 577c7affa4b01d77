package docstest

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

func TestLinks(t *testing.T) {
	forEachPage(t, checkLinks)
	for _, path := range append(globFiles(t, "notebooks/*.ipynb"), globFiles(t, "notebooks/[^.]*/*.ipynb")...) { // excludes .ipynb_checkpoints
		t.Run(filepath.Base(path), func(t *testing.T) {
			var notebook struct {
				Cells []struct {
					Type   string `json:"cell_type"`
					Source []string
				}
			}
			labtest.Check(t, json.Unmarshal(readFile(t, path), &notebook))
			for _, c := range notebook.Cells {
				if c.Type == "markdown" {
					checkLinks(t, path, parsePage([]byte(strings.Join(c.Source, ""))))
				}
			}
		})
	}
}

func checkLinks(t *testing.T, path string, p page) {
	for _, link := range p.links {
		u, err := url.Parse(link)
		labtest.Check(t, err)
		if u.IsAbs() {
			continue
		}
		target := path
		if u.Path != "" {
			target = filepath.Join(filepath.Dir(path), u.Path)
		}
		if _, err := os.Stat(target); err != nil {
			t.Errorf("%s: no such file", link)
		} else if u.Fragment != "" && filepath.Ext(target) == ".md" && !slices.Contains(parsePage(readFile(t, target)).anchors, u.Fragment) {
			t.Errorf("%s: no such heading", link)
		}
	}
}
