package viz

import (
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/plot/vg/draw"
)

func TestLegendDoesNotOverlapDataArea(t *testing.T) {
	f := Scatter(generateBlobs(260, 2, 26))
	c := draw.New(raster.NewCanvas(f.Scene.computeSize()))
	area := qtest.Must(f.Plot()).DataCanvas(c)
	if legend := newLegend(f.Scene.collectLegendEntries(), c.Size().Y); len(slices.Concat(legend...)) != 26 || area.Max.X+legend.computeWidth() > c.Max.X+raster.Pixel {
		t.Errorf("data area ends at %v of %v, expected 26 legend entries of width %v beside it", area.Max.X, c.Max.X, legend.computeWidth())
	}
}

func TestGridSharesOnlyMatchingLegends(t *testing.T) {
	iris := datasets.Iris()
	matching, differing := Grid(Scatter(iris), Boundary(fitNetwork(nn.Config{}, iris), iris)), Grid(Scatter(iris), Scatter(datasets.Wine()))
	if matching.Scene.findSharedLegend() == nil || differing.Scene.findSharedLegend() != nil {
		t.Errorf("shared legends = %v and %v, expected only the second to be nil", matching.Scene.findSharedLegend(), differing.Scene.findSharedLegend())
	}
}
