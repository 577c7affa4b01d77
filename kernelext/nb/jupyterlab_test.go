//go:build unix

package nb_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/qnnlab/qnnlab/kernelext/nb"
)

const stopButton = `[data-command="notebook:interrupt-kernel"]`

// TestJupyterLab uses a notebook as a person would. With -artifacts it keeps
// screenshots.
func TestJupyterLab(t *testing.T) {
	p := openNotebook(t, `iris := datasets.Iris()
for i := range 20 {
	fmt.Print("text ", i)
	Show(fmt.Sprint("value ", i))
}
gonbui.DisplayHTML("<i>from gonbui</i>")
gonbui.Sync()`,

		`Show(iris.X)
viz.Scatter(iris)`,

		`endless := nn.Config{Rate: 1e-5, Steps: 1 << 30, Patience: qnn.Off, Holdout: 0.3}
model := Must(endless.Fit(ctx, iris))`,

		`model.History().Status`,

		`Must(eval.Compare(ctx, iris, eval.Folds{}, endless))`,

		`fmt.Print("Number? ")
var number int
fmt.Scan(&number)
2 * number`,

		`for i := range 10_000 {
	fmt.Println("line", i)
	time.Sleep(100 * time.Microsecond)
}
"result"`)

	p.startCell()
	var expected strings.Builder
	for i := range 20 {
		fmt.Fprintf(&expected, "text %d value %[1]d ", i)
	}
	text := strings.Join(strings.Fields(p.finishCell()), " ") + " "
	if before, after, found := strings.Cut(text, "from gonbui "); !found || before+after != expected.String() {
		t.Errorf("text and values came as %q", text)
	}

	p.startCell()
	p.waitUntil(`output.querySelector('table') && output.querySelector('img')?.naturalWidth > output.querySelector('img')?.width`)
	p.finishCell()
	p.saveScreenshot("figure")

	p.startCell()
	first := p.waitUntil(`output.querySelector('polyline')?.getAttribute('points')`)
	p.waitUntil(fmt.Sprintf(`output.querySelector('polyline').getAttribute('points') != %q`, first))
	p.saveScreenshot("curve")
	p.clickElement(stopButton)
	expectText(t, p.finishCell(), "interrupted after", "keeping the best model so far")
	p.saveScreenshot("stopped")
	p.startCell()
	expectText(t, p.finishCell(), "interrupted")

	p.startCell()
	p.waitUntil(`/0 of \d+/.test(output.innerText)`)
	p.saveScreenshot("bar")
	p.clickElement(stopButton)
	if text := p.finishCell(); strings.Contains(text, "0 of") || strings.Contains(text, "accuracy") || !strings.Contains(strings.ToLower(text), "interrupted") {
		t.Errorf("a stopped comparison reads %q", text)
	}

	p.startCell()
	p.waitUntil(`document.activeElement.matches('.jp-Stdin-input')`)
	p.runActions(chromedp.KeyEvent("21\r"))
	expectText(t, p.finishCell(), "Number?", "42")

	// The server's rate limits drop nothing.
	p.waitUntil(`!document.querySelector('.jp-Stdin-input')`) // it takes the focus until then
	p.selectCell(6)
	p.startCell()
	if text := p.finishCell(); strings.Count(text, "line ") != 10_000 || !strings.Contains(text, "result") || strings.Contains(text, "IOPub") {
		t.Errorf("the output has %d lines, and ends in %q", strings.Count(text, "line "), text[max(len(text)-300, 0):])
	}

	p.saveNotebook()
	saved := string(nb.Must(os.ReadFile(p.path)))
	expectText(t, saved, "image/svg+xml")
	if stale := regexp.MustCompile(`<svg|jp-brand-color|qnnlab-output`).FindString(saved); stale != "" {
		t.Errorf("the saved notebook holds %q", stale)
	}
}

func TestRerunRetractsDeclarationsInJupyterLab(t *testing.T) {
	p := openNotebook(t, `type T int; func (T) String() string { return "method" }`, `fmt.Println(T(7))`)
	p.startCell()
	p.finishCell()
	p.startCell()
	expectText(t, p.finishCell(), "method")

	p.selectCell(0)
	p.waitUntil(`(cell.querySelector('.cm-content').focus(), document.execCommand('selectAll'), true)`)
	p.runActions(chromedp.KeyEvent("type T int"))
	p.startCell()
	p.finishCell()
	p.startCell()
	expectText(t, p.finishCell(), "7")
}

var panelCells = []string{`iris := datasets.Iris()
widget.Interact(ctx, func(ctx context.Context, p *widget.Panel) {
	draw := func(m widget.Model) any { return viz.Boundary(m, iris) }
	note := p.Choice("Note", "plain", "<i>markup</i>")
	m := Must(nn.Config{Hidden: []int{p.Slider("Width", 1, 9, 2)}, Steps: 20}.Fit(p.Animate(ctx, draw), iris))
	p.Show(draw(m), "finished "+m.History().Model+" "+note)
})`, `len(iris.Y)`}

func TestPanelInJupyterLab(t *testing.T) { exercisePanel(openNotebook(t, panelCells...)) }

func TestPanelInJupyterHub(t *testing.T) { exercisePanel(openNotebookInHub(t, panelCells...)) }

// exercisePanel uses the panel of panelCells across another cell, a reload, a rerun and a restart.
func exercisePanel(p *page) {
	waitForText := func(text string) { p.waitUntil(fmt.Sprintf(`output.innerText.includes(%q)`, text)) }
	runPanelCell := func() {
		p.selectCell(0)
		p.startCell()
		p.finishCell()
		waitForText("finished Q(4-2-3) plain")
		p.waitUntil(`!output.querySelector('.jupyter-widgets-disconnected')`)
	}
	const slider = ".widget-slider .noUi-base" // whose middle is 5

	runPanelCell()
	p.startCell()
	expectText(p.t, p.finishCell(), "150")
	p.selectCell(0)
	p.clickElement(slider)
	firstFrame := p.waitUntil(`!output.innerText.includes('finished') && output.querySelector('img').src`)
	p.waitUntil(fmt.Sprintf(`output.querySelector('img').src != %q && output.innerText.includes('finished Q(4-5-3)')`, firstFrame))
	p.saveScreenshot("panel")

	p.reload()
	waitForText("finished Q(4-5-3) plain")
	p.clickElement(".widget-toggle-button:last-child")
	waitForText("finished Q(4-5-3) <i>markup</i>")
	p.selectCell(1)
	p.startCell()
	expectText(p.t, p.finishCell(), "150")

	runPanelCell()
	p.restartKernel()
	p.waitUntil(`!output.querySelector('.widget-slider') || output.querySelector('.jupyter-widgets-disconnected')`)
	p.saveScreenshot("restarted")

	runPanelCell()
	p.clickElement(slider)
	waitForText("finished Q(4-5-3)")
	p.clickElement(".widget-button:last-child") // Done
	p.waitUntil(`!output.querySelector('.jupyter-widgets') && output.innerText.includes('Width: 5')`)
	p.saveScreenshot("done")
	p.saveNotebook()
	if saved := string(nb.Must(os.ReadFile(p.path))); !strings.Contains(saved, "data:image/png") || strings.Contains(saved, "widget-view") {
		p.t.Errorf("the saved notebook lacks the result, or still has a widget:\n%.2000s", saved)
	}
}

func expectText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.2000q lacks %q", text, part)
		}
	}
}

// BenchmarkProgressCost reports by what percentage a live curve slows a fit of
// three seconds, with the kernel, the server and the browser on the same machine.
// It is the median of five pairs of fits.
func BenchmarkProgressCost(b *testing.B) {
	p := openNotebook(b, `func measureCost(ctx context.Context, d *qnn.Dataset, hidden ...int) float64 {
	measureSeconds := func(ctx context.Context, steps int) float64 {
		start := time.Now()
		Must(nn.Config{Hidden: hidden, Rate: 1e-5, Steps: steps, Patience: qnn.Off}.Fit(ctx, d))
		return time.Since(start).Seconds()
	}
	steps := int(3 * 2000 / measureSeconds(context.Background(), 2000))
	var percents []float64
	for range 5 {
		percents = append(percents, 100*measureSeconds(ctx, steps)/measureSeconds(context.Background(), steps)-100)
	}
	slices.Sort(percents)
	return percents[2]
}
fmt.Println("cost", measureCost(ctx, datasets.Iris()), measureCost(ctx, datasets.Vehicle(), 100))`)
	p.startCell()
	percents := regexp.MustCompile(`cost (\S+) (\S+)`).FindStringSubmatch(p.finishCell())
	if percents == nil {
		b.Fatal("the cell printed no result")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(nb.Must(strconv.ParseFloat(percents[1], 64)), "%-with-tiny-steps")
	b.ReportMetric(nb.Must(strconv.ParseFloat(percents[2], 64)), "%-with-large-steps")
}
