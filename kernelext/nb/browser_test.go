//go:build unix

package nb_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
	"github.com/qnnlab/qnnlab/kernelext/nb"
)

// A page is a notebook that is open in JupyterLab, in headless Chromium.
type page struct {
	t    testing.TB
	ctx  context.Context
	path string // the notebook file
}

const (
	// pageTimeout limits each wait for the page, which may include a cold build.
	pageTimeout  = 3 * time.Minute
	pollInterval = 50 * time.Millisecond

	notebookName = "test.ipynb"

	// idle is a JavaScript expression that is true while the kernel is idle.
	idle = `document.querySelector('#jp-main-statusbar').innerText.includes('Go (qnnlab) | Idle')`
)

// findChromium returns the path of a browser, or skips the test.
func findChromium(t testing.TB) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("requires a browser, but none of chromium, chromium-browser and google-chrome is on PATH")
	return ""
}

// openNotebook opens a new notebook with the given code cells, in the
// JupyterLab that qnnlab serves.
func openNotebook(t testing.TB, sources ...string) *page {
	chromium, directory := findChromium(t), t.TempDir()
	path := writeTestNotebook(t, directory, sources)
	address, token := labtest.New(t).Serve(t, directory)
	p := startBrowser(t, chromium, path)
	p.runActions(chromedp.Navigate(address + "/lab/tree/" + notebookName + "?token=" + token))
	p.waitForNotebook()
	return p
}

// writeTestNotebook writes a notebook with the given code cells in directory,
// and returns its path.
func writeTestNotebook(t testing.TB, directory string, sources []string) string {
	type object = map[string]any
	var cells []object
	for index, source := range sources {
		cells = append(cells, object{
			"cell_type": "code", "id": fmt.Sprint("cell-", index), "source": source,
			"metadata": object{}, "outputs": []any{}, "execution_count": nil,
		})
	}
	notebook := object{
		"nbformat": 4, "nbformat_minor": 5, "cells": cells,
		"metadata": object{"kernelspec": object{"name": "qnn", "display_name": "Go (qnnlab)", "language": "go"}},
	}
	path := filepath.Join(directory, notebookName)
	labtest.Check(t, os.WriteFile(path, nb.Must(json.Marshal(notebook)), 0o600))
	return path
}

// startBrowser returns a blank page in a browser that runs until the test ends.
func startBrowser(t testing.TB, chromium, notebookPath string) *page {
	// Chromium starts with an empty profile and with background networking disabled.
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WindowSize(1280, 1100),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
	})
	allocator, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(closeBrowser)
	p := &page{t: t, path: notebookPath}
	p.ctx, _ = chromedp.NewContext(allocator)
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			t.Logf("page text:\n%s", text)
			p.saveScreenshot("failure")
		}
	})
	return p
}

// waitForNotebook waits until the notebook has loaded and its kernel is idle.
// It selects the first cell, because the status bar shows the kernel's status
// only while the notebook has the focus.
func (p *page) waitForNotebook() {
	p.t.Helper()
	p.waitUntil(`document.querySelector('.jp-Toolbar-kernelName')?.innerText.includes('qnnlab')`)
	p.selectCell(0)
	p.waitUntil(idle)
}

func (p *page) checkError(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *page) runActions(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.checkError(chromedp.Do(p.ctx, actions...))
}

// waitUntil waits until a JavaScript expression is truthy, and returns its value
// as a string. In the expression, cell is the cell most recently passed to
// selectCell or run by startCell, and output is its output area.
func (p *page) waitUntil(expression string) string {
	p.t.Helper()
	predicate := fmt.Sprintf(`(output => { const v = (%s); return v && String(v) })(globalThis.cell?.querySelector('.jp-OutputArea'))`, expression)
	text, err := chromedp.Run(p.ctx, chromedp.Poll[string](predicate,
		chromedp.WithPollingInterval(pollInterval), chromedp.WithPollingTimeout(pageTimeout)))
	if err != nil {
		p.t.Fatalf("waiting for %s: %v", expression, err)
	}
	return text
}

// waitForTransition calls action, and waits until the JavaScript expression
// condition has been true after a DOM mutation. Unlike polling, it detects a
// state that lasts less than pollInterval.
func (p *page) waitForTransition(condition string, action func()) {
	p.t.Helper()
	p.waitUntil(fmt.Sprintf(`(globalThis.transitionObserved = false, new MutationObserver((_, observer) => {
		if (%s) { globalThis.transitionObserved = true; observer.disconnect() }
	}).observe(document.body, {subtree: true, childList: true, characterData: true}), true)`, condition))
	action()
	p.waitUntil(fmt.Sprintf(`globalThis.transitionObserved /* %s */`, condition))
}

// clickElement waits until an element matches selector and no other element
// overlaps its center, and then clicks the center.
func (p *page) clickElement(selector string) {
	p.t.Helper()
	var x, y float64
	nb.Must(fmt.Sscan(p.waitUntil(fmt.Sprintf(`(element => {
		if (!element) return
		element.scrollIntoView({block: 'nearest'})
		const box = element.getBoundingClientRect(), x = box.x + box.width/2, y = box.y + box.height/2
		return element.contains(document.elementFromPoint(x, y)) && x + ' ' + y
	})(document.querySelector(%q))`, selector)), &x, &y))
	p.runActions(chromedp.MouseClickXY(x, y))
}

// selectCell selects the cell with the given zero-based index.
func (p *page) selectCell(index int) {
	p.t.Helper()
	selector := fmt.Sprintf(`.jp-Cell[data-windowed-list-index="%d"]`, index)
	p.clickElement(selector + " .jp-InputPrompt")
	p.waitUntil(fmt.Sprintf(`globalThis.cell = document.querySelector(%q)`, selector+".jp-mod-active"))
}

// startCell clicks the Run button, which starts the selected cell and selects the next.
func (p *page) startCell() {
	p.t.Helper()
	p.waitUntil(`globalThis.cell = document.querySelector('.jp-Cell.jp-mod-active')`)
	// Until the prompt shows "*", finishCell could read the count of an earlier execution.
	p.waitForTransition(`cell.querySelector('.jp-InputPrompt').textContent.includes('*')`, func() {
		p.clickElement(`.jp-NotebookPanel-toolbar [data-command="notebook:run-cell-and-select-next"]`)
	})
	p.waitUntil(`(cell.scrollIntoView(), true)`)
}

// finishCell waits until the started cell finishes, and returns the text of its output.
func (p *page) finishCell() string {
	p.t.Helper()
	p.waitUntil(`/\d/.test(cell.querySelector('.jp-InputPrompt').innerText)`)
	p.waitUntil(idle)
	return p.waitUntil(`output.innerText + "\n"`)
}

// saveNotebook clicks the Save button, and waits until the server has written the file.
func (p *page) saveNotebook() {
	p.t.Helper()
	previousTime := nb.Must(os.Stat(p.path)).ModTime()
	p.clickElement(`.jp-NotebookPanel-toolbar [data-command="docmanager:save"]`)
	for deadline := time.Now().Add(pageTimeout); ; time.Sleep(pollInterval) {
		if info, err := os.Stat(p.path); err == nil && info.ModTime().After(previousTime) {
			break
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s was not saved within %v", p.path, pageTimeout)
		}
	}
	p.waitUntil(`!document.querySelector('.lm-TabBar-tab.jp-mod-dirty')`)
}

// reload saves the notebook, reloads the page and waits until the kernel is
// idle. The first cell is then selected.
func (p *page) reload() {
	p.t.Helper()
	p.saveNotebook()
	p.runActions(chromedp.Reload())
	p.waitForNotebook()
}

// restartKernel restarts the kernel through the toolbar and its confirmation
// dialog, and waits until the new kernel is idle.
func (p *page) restartKernel() {
	p.t.Helper()
	p.clickElement(`.jp-NotebookPanel-toolbar [data-command="notebook:restart-kernel"]`)
	p.waitForTransition(`document.querySelector('#jp-main-statusbar').textContent.includes('Restarting')`, func() {
		p.clickElement(`.jp-Dialog .jp-mod-accept`)
	})
	p.waitUntil(idle)
}

// saveScreenshot saves a screenshot, which "go test -artifacts" keeps.
func (p *page) saveScreenshot(name string) {
	p.t.Helper()
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	p.checkError(err)
	p.checkError(os.WriteFile(filepath.Join(p.t.ArtifactDir(), name+".png"), image, 0o600))
}
