package modelfile

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/auto"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/mat"
)

// makeEdgeCaseDataset returns a dataset with special characters in its names, a
// categorical column, missing cells, very different feature scales and an empty class.
func makeEdgeCaseDataset(seed uint64) *qnn.Dataset {
	rng := rand.New(rand.NewPCG(seed, 0))
	d := &qnn.Dataset{
		X:          mat.NewDense(90, 5, nil),
		Features:   []string{"größe (µm)", "time\n\"stamp\"", "\xff\x00", "color==1+1", "color=緑"},
		Categories: map[string][]string{"color": {"=1+1", "緑"}},
		Classes:    []string{"<script>", "absent", "a,b", "🙂"},
		Label:      "the kind",
	}
	for i := range 90 {
		y, green := []int{0, 2, 3}[i%3], float64(rng.IntN(2))
		d.X.SetRow(i, []float64{1e-9 * (float64(y) + rng.NormFloat64()), 1.7e9 + 1e3*rng.NormFloat64(), float64(y) * rng.NormFloat64(), 1 - green, green})
		if d.Y = append(d.Y, y); i%11 == 0 {
			d.X.Set(i, i%3, math.NaN())
		}
	}
	return d
}

// fitVariants fits every kind of model to d, with every layout of its encoding.
func fitVariants(d *qnn.Dataset) map[string]Model {
	ctx, complete := context.Background(), d.DropIncomplete()
	clusters := qtest.Must(gmm.Config{K: 3}.Fit(ctx, complete))
	models := map[string]Model{
		"mixture":           clusters,
		"given mixture":     qtest.Must(gmm.New(clusters.Components()[:1])),
		"assigned mixture":  qtest.Must(clusters.Assign(complete)),
		"DBNN subclusters":  qtest.Must(dbnn.Config{Nodes: 2}.Fit(ctx, d)).Subclusters(),
		"untrained network": qtest.Must(nn.Config{Steps: qnn.Off}.Fit(ctx, d)),
	}
	for name, l := range map[string]qnn.Learner{
		"network":              nn.Config{Hidden: []int{3}, Rank: 2, Steps: 5, Holdout: 0.2},
		"searched layer":       nn.Config{Steps: 5},
		"conventional network": nn.Config{Neuron: nn.Conventional, Steps: 5},
		"classifier":           gmm.ClassifierConfig{K: 2},
		"diagonal classifier":  gmm.ClassifierConfig{K: 1, Form: gmm.Diagonal},
		"tuned classifier":     gmm.ClassifierConfig{},
		"dbnn":                 dbnn.Config{Nodes: 2, Epochs: 5},
		"polynomial DBNN":      dbnn.Config{Nodes: 2, Epochs: 5, Basis: dbnn.Polynomial},
		"radial DBNN":          dbnn.Config{Nodes: 2, Epochs: 5, Basis: dbnn.Radial},
	} {
		models[name] = qtest.Must(l.Learn(ctx, d)).(Model)
	}
	bare := &qnn.Dataset{X: d.X, Features: d.Features} // the indicators are numeric columns with two values
	models["two-valued mixture"] = qtest.Must(gmm.Config{K: 2}.Fit(ctx, bare))
	models["ensemble"] = qtest.Must(auto.Candidate{Name: "additive model", Encoding: auto.Thresholds, Learner: nn.Config{Neuron: nn.Conventional, Steps: 5}}.Learn(ctx, d)).(Model)
	for _, name := range []string{"network", "classifier", "dbnn", "ensemble"} {
		report := qtest.Must(eval.Score(models[name], d))
		models["adjusted "+name] = qtest.Must(eval.ChooseThreshold(qtest.Must(eval.CalibrateProbabilities(models[name], report)), report, eval.MacroF1))
	}
	for _, form := range []gmm.Form{gmm.Tied, gmm.Diagonal, gmm.Spherical, gmm.EVI, gmm.VEE, gmm.VEV} {
		models[form.String()+" mixture"] = qtest.Must(gmm.Config{K: 2, Form: form}.Fit(ctx, d))
	}
	return models
}

var getExamples = sync.OnceValue(func() map[string]Model {
	d := makeEdgeCaseDataset(1)
	d.X.Set(4, 2, 50) // an outlier
	return fitVariants(d)
})

func encodeModel(m qnn.Predictor) []byte {
	var b bytes.Buffer
	if err := Write(&b, m); err != nil {
		panic(err)
	}
	return b.Bytes()
}

// kindNames names an example of each kind, indexed by header.Kind-1.
var kindNames = []string{"network", "mixture", "classifier", "dbnn", "ensemble"}

// version1KindNames are those of the kinds that format version 1 has.
var version1KindNames = kindNames[:4]
