package viz

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/synth"
)

var galleryDirectory = flag.String("gallery", "", "save a figure of every kind in this directory")

// getGallery returns a figure of every kind, by name.
var getGallery = sync.OnceValue(buildGallery)

func buildGallery() map[string]Figure {
	ctx := context.Background()
	iris, wine, background, letters := datasets.Iris(), datasets.Wine(), generateBlobsOnUniform(100_000), generateBlobs(1300, 617, 26)
	test, remainder := background.Split(0.3, 1)
	train, validation := remainder.Split(0.03, 1)
	validation, _ = validation.Split(0.02, 1)
	quadratic := fitNetwork(nn.Config{Rate: 0.03, Steps: 300, Validation: validation}, train)
	conventional := fitNetwork(nn.Config{Neuron: nn.Conventional, Hidden: []int{100}, Rate: 0.03, Steps: 150, Validation: validation}, train)
	linear := fitNetwork(nn.Config{Neuron: nn.Conventional, Rate: 0.03, Steps: 100, Validation: validation}, train)
	wide := fitNetwork(nn.Config{Hidden: []int{30}, Steps: 3}, letters)
	manyClasses := generateBlobs(2000, 2, 26)
	manyClassModel, irisModel := fitNetwork(nn.Config{Steps: 40}, manyClasses), fitNetwork(nn.Config{Penalty: 1}, iris)
	subnets := qtest.Must(dbnn.Config{Nodes: 4}.Fit(ctx, iris))
	search := qtest.Must(eval.Tune(dbnn.Config{Epochs: 5}, eval.Axes{"Nodes": {1, 2, 4, 8}, "Rate": {0.001, 0.01, 0.1}}).Search(ctx, iris))
	x := []float64{1, 2, 4, 8, 16}
	groups := []string{"yeast", "pendigits", "isolet"}
	figures := map[string]Figure{
		"scatter":         Scatter(wine),
		"scatter-dense":   Scatter(background).Range(-10, 10),
		"scatter-3d":      Scatter3D(generateBlobs(40_000, 3, 8)).Range(-10, 10),
		"scatter-3d-wine": Scatter3D(wine),
		"boundary":        Boundary(quadratic, test).Range(-10, 10),
		"boundary-pair":   Boundary(irisModel, iris, iris.Features[2], iris.Features[3]),
		"boundary-plane":  Boundary(fitNetwork(nn.Config{}, wine), wine),
		"boundary-26":     Boundary(manyClassModel, manyClasses),
		"boundary-line":   Boundary(fitNetwork(nn.Config{}, generateBlobs(150, 1, 3)), generateBlobs(150, 1, 3)),
		"boundary-nodes":  Boundary(subnets.Subclusters(), iris),
		"grid":            Grid(Boundary(linear, test), Boundary(conventional, test), Boundary(quadratic, test)).Range(-10, 10).Title("Decision regions"),
		"grid-mixed":      Grid(Boundary(irisModel, iris), Loss(irisModel), Confusion(qtest.Must(eval.Score(irisModel, iris))), Scatter3D(iris)),
		"grid-layers":     Grid(Layer(conventional, 1), Layer(quadratic, 0)),
		"grid-wine":       Grid(Boundary(fitNetwork(nn.Config{}, wine), wine), Boundary(fitNetwork(nn.Config{Neuron: nn.Conventional}, wine), wine), Boundary(qtest.Must(dbnn.Config{}.Fit(ctx, wine)), wine)),
		"loss":            Loss(quadratic),
		"losses":          Loss(linear, conventional, quadratic).LogX(),
		"curves": Curves(
			Series{Name: "quadratic", X: x, Y: []float64{66, 70, 75, 77.8, 78}, Style: LineDots}.PlusMinus([]float64{1, 1, 0.8, 0.5, 0.5}),
			Series{Name: "conventional", X: x, Y: []float64{50, 54, 60, 66, 72}}.PlusMinus([]float64{3, 2, 2, 2, 1}),
		).HLine("Bayes", 78.4).LogX().XLabel("rank").YLabel("accuracy (%)"),
		"bars": Bars(groups,
			Series{Name: "C(D-K)", Y: []float64{57, 90, 94}}.PlusMinus([]float64{3, 1, 1}),
			Series{Name: "Q(D-K)", Y: []float64{61, 97, 95}}.PlusMinus([]float64{4, 1, 2})).YLabel("accuracy (%)"),
		"confusion":          Confusion(qtest.Must(eval.Score(irisModel, iris))),
		"confusion-26":       Confusion(qtest.Must(eval.Score(manyClassModel, manyClasses))),
		"grid-search":        GridSearch(search),
		"heat-map":           HeatMap(fitNetwork(nn.Config{}, wine).Layers()[0].W.T(), wine.Classes, wine.Features),
		"network-quadratic":  Network(quadratic),
		"network-100":        Network(conventional),
		"network-617":        Network(wide),
		"layer-quadratic":    Layer(quadratic, 0),
		"layer-conventional": Layer(conventional, 0),
		"subnets":            Subnets(subnets),
		"subnets-26":         Subnets(qtest.Must(dbnn.Config{Nodes: 24, Epochs: 2}.Fit(ctx, manyClasses))),
	}
	problem := qtest.Must(synth.Config{Classes: 5, Scale: 0.03, Seed: 1}.Systematic())
	unlabeled := &qnn.Dataset{X: problem.Data.X}
	mixture, irisMixture := qtest.Must(gmm.Config{K: 5}.Fit(ctx, unlabeled)), qtest.Must(gmm.Config{K: 3}.Fit(ctx, iris.X))
	figures["ellipses"] = Scatter(unlabeled).Ellipses("fitted", mixture).Ellipses("true", problem.Bayes)
	figures["ellipses-plane"] = Boundary(irisMixture, iris).Ellipses("", irisMixture)
	figures["clusters"] = Boundary(mixture, unlabeled).Ellipses("", mixture)
	figures["bic"] = BIC(qtest.Must(gmm.Config{}.Select(ctx, iris, nil)))
	penguins := datasets.Penguins()
	species := qtest.Must(gmm.Config{K: 3}.Fit(ctx, penguins))
	figures["density"], figures["densities"] = PlotDensity(species, penguins, "flipper_length_mm"), PlotDensity(species, penguins, "bill_length_mm", "bill_depth_mm")
	figures["histogram"], figures["histograms"] = PlotHistogram(penguins, "flipper_length_mm"), PlotHistogram(penguins).ColorBy("sex")
	figures["boxes"], figures["boxes-grid"] = PlotBoxes(penguins, "body_mass_g"), PlotBoxes(wine, "malic_acid", "ash", "magnesium", "proline")
	figures["counts"], figures["counts-grid"] = PlotCounts(penguins, "island").ColorBy("year"), PlotCounts(penguins)
	figures["pairs"], figures["pairs-clusters"] = PlotPairs(penguins.DropColumns("year")), PlotPairs(iris, iris.Features[1:]...).ColorByModel(irisMixture)
	figures["correlations"], figures["missing-cells"] = PlotCorrelations(wine), PlotMissingCells(penguins)
	figures["scatter-colored"] = Scatter(penguins, "bill_length_mm", "bill_depth_mm").ColorBy("island")
	sexes := penguins.DropIncomplete().DropColumns("body_mass_g", "bill_depth_mm").ChooseLabel("sex")
	comparison := qtest.Must(eval.Compare(ctx, sexes, eval.Folds{}, nn.Config{}, dbnn.Config{}))
	reports, sexModel := comparison.PoolReports(), fitNetwork(nn.Config{}, sexes)
	figures["roc"], figures["roc-classes"] = PlotROC(reports...), PlotROC(qtest.Must(eval.Score(quadratic, test)))
	figures["precision-recall"], figures["calibration"], figures["calibrations"] = PlotPrecisionRecall(reports...), PlotCalibration(reports[0]), PlotCalibration(reports...)
	figures["learning-curve"] = PlotLearningCurve(qtest.Must(eval.ComputeLearningCurve(ctx, sexes, eval.Folds{}, nn.Config{}, eval.ROCAUC)))
	figures["importance"] = PlotImportance(qtest.Must(eval.ComputeImportance(ctx, sexModel, sexes, eval.LogLoss)))
	figures["dependence"] = PlotPartialDependence(qtest.Must(eval.ComputePartialDependence(ctx, sexModel, sexes)))
	figures["dependence-classes"] = PlotPartialDependence(qtest.Must(eval.ComputePartialDependence(ctx, fitNetwork(nn.Config{}, penguins), penguins, "island", "bill_length_mm")))
	figures["grid-search-loss"] = GridSearch(qtest.Must(eval.Grid{Learners: []qnn.Learner{nn.Config{}}, Axes: eval.Axes{"Penalty": {0.01, 1, 100}}, Metric: eval.LogLoss}.Search(ctx, iris)))
	p := qtest.Must(figures["boundary-pair"].Plot())
	p.Title.Text = "Customized"
	figures["from-plot"] = FromPlot(p, 600, 420)
	return figures
}

func TestGalleryRendersInEveryFormat(t *testing.T) {
	directory := *galleryDirectory
	if directory == "" {
		directory = t.TempDir()
	}
	for name, f := range getGallery() {
		t.Run(name, func(t *testing.T) {
			img, byteCount := renderImage(t, f)
			if actual := img.Bounds().Dx(); actual != 2*f.DisplayWidth() || f.DisplayWidth() > 1000 {
				t.Errorf("image width = %d, expected twice DisplayWidth = %d, which must be <= 1000", actual, f.DisplayWidth())
			}
			// Ten images in base64 must fit in a notebook of 1.5 MB.
			if byteCount > 110_000 {
				t.Errorf("PNG size = %d bytes, expected <= 110000", byteCount)
			}
			path := filepath.Join(directory, name)
			if err := errors.Join(f.Save(path+".png"), f.Save(path+".svg"), f.Save(path+".pdf")); err != nil {
				t.Fatal(err)
			}
			if pdf := qtest.Must(os.ReadFile(path + ".pdf")); !bytes.HasPrefix(pdf, []byte("%PDF")) {
				t.Errorf("PDF header = %.8q, expected %%PDF", pdf)
			}
			if _, err := readSVGText(path + ".svg"); err != nil {
				t.Error(err)
			}
		})
	}
}

func BenchmarkPNG(b *testing.B) {
	background, million := generateBlobsOnUniform(100_000), generateBlobsOnUniform(1_000_000)
	test, _ := background.Split(0.3, 1)
	small, wine, letters := generateBlobs(300, 2, 3), datasets.Wine(), generateBlobs(1559, 617, 26)
	quadratic, wineModel, wide := fitNetwork(nn.Config{}, test), fitNetwork(nn.Config{}, wine), fitNetwork(nn.Config{Steps: 5}, letters)
	millionWide := generateBlobs(1_000_000, 20, 3)
	widest := generateBlobs(100, 20_000, 3)
	widestModel := fitNetwork(nn.Config{Neuron: nn.Conventional, Steps: 5}, widest)
	for _, bench := range []struct {
		name        string
		buildFigure func() Figure
	}{
		{"Loss", func() Figure { return Loss(quadratic) }},
		{"Scatter300", func() Figure { return Scatter(small) }},
		{"Scatter100k", func() Figure { return Scatter(background) }},
		{"Scatter1M", func() Figure { return Scatter(million) }},
		{"Histogram1M", func() Figure { return PlotHistogram(millionWide, "x1") }},
		{"Boxes1M", func() Figure { return PlotBoxes(millionWide, "x1") }},
		{"Pairs1M", func() Figure { return PlotPairs(millionWide) }},
		{"Correlations1M", func() Figure { return PlotCorrelations(millionWide) }},
		{"MissingCells1M", func() Figure { return PlotMissingCells(millionWide) }},
		{"BoundaryWine", func() Figure { return Boundary(wineModel, wine) }},
		{"Boundary30k", func() Figure { return Boundary(quadratic, test) }},
		{"Boundary617Features", func() Figure { return Boundary(wide, letters) }},
		{"Boundary20kFeatures", func() Figure { return Boundary(widestModel, widest) }},
	} {
		b.Run(bench.name, func(b *testing.B) {
			byteCount := 0
			for b.Loop() {
				byteCount = len(qtest.Must(bench.buildFigure().PNG()))
			}
			b.ReportMetric(float64(byteCount)/1000, "kB")
		})
	}
}
