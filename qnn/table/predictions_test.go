package table_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/table"
)

// identityClassifier is a classifier whose probabilities are its input.
type identityClassifier struct{ schema qnn.Schema }

func (m identityClassifier) Schema() qnn.Schema                             { return m.schema }
func (m identityClassifier) Probabilities(x mat.Matrix) (*mat.Dense, error) { return m.schema.Rows(x) }

func (m identityClassifier) Predict(x mat.Matrix) (labels []int, err error) {
	p, err := m.Probabilities(x)
	for i := 0; err == nil && i < p.RawMatrix().Rows; i++ {
		labels = append(labels, int(p.At(i, 1)+0.5))
	}
	return labels, err
}

func TestPredictionsEscapeFormulasAndHTML(t *testing.T) {
	train := qtest.Must(readText("a,b,y\n1,0,<script>\n0,1,=1+1\n", table.Options{}))
	rows := qtest.Must(readText("id,b,a\n@SUM(A1),.25,.75\n-1,1,0\n\"x;=2,y\",.1,.9\n+u,.2,.8\n-v,.3,.7\nw-z,.4,.6\n", table.Options{}))
	p := qtest.Must(table.Predict(identityClassifier{train.Schema()}, rows))

	path := filepath.Join(t.TempDir(), "out.csv")
	qtest.Must(0, p.Save(path))
	const expected = `id,predicted,p(<script>),p(=1+1)
'@SUM(A1),<script>,0.75,0.25
-1,'=1+1,0,1
"x;'=2,y",<script>,0.9,0.1
'+u,<script>,0.8,0.2
'-v,<script>,0.7,0.3
w-z,<script>,0.6,0.4
`
	if actual := string(qtest.Must(os.ReadFile(path))); actual != expected {
		t.Errorf("actual CSV:\n%s\nexpected:\n%s", actual, expected)
	}
	for _, html := range []string{p.HTML(), train.HTML()} {
		if strings.Contains(html, "<script>") || !strings.Contains(html, "&lt;script&gt;") {
			t.Errorf("HTML = %s, expected <script> to be escaped", html)
		}
	}
	p.Labels = p.Labels[1:]
	if err := p.Save(path); !errors.Is(err, qnn.ErrShape) || string(qtest.Must(os.ReadFile(path))) != expected {
		t.Errorf("Save with too few Labels: error = %v, expected ErrShape and an unchanged file", err)
	}
}

func TestPredictionsOfClusters(t *testing.T) {
	m := identityClassifier{qnn.Schema{Features: []string{"a", "b"}}}
	p := qtest.Must(table.Predict(m, mat.NewDense(12, 2, nil)))
	if actual := p.String(); !strings.Contains(actual, "And 2 more rows") || !strings.Contains(actual, "Predicted: 0 (12), 1 (0)") {
		t.Errorf("expected 2 omitted rows and 12 rows in cluster 0; actual summary:\n%s", actual)
	}
	if _, err := table.Predict(m, mat.NewDense(1, 3, nil)); err == nil {
		t.Error("3 columns for 2 features: error = nil, expected non-nil")
	}
	if _, err := table.Predict((*identityClassifier)(nil), mat.NewDense(1, 2, nil)); !errors.Is(err, qnn.ErrNotFitted) {
		t.Errorf("nil model: error = %v, expected ErrNotFitted", err)
	}
	if _, err := table.Predict(m, (*mat.VecDense)(nil)); err == nil {
		t.Error("nil matrix: error = nil, expected non-nil")
	}
}

func TestPredictionsIdentifyTheirRows(t *testing.T) {
	model := identityClassifier{qtest.Must(readText("a,b,y\n1,0,p\n0,1,q\n", table.Options{})).Schema()}
	formatCSV := func(d *qnn.Dataset) string {
		var text strings.Builder
		qtest.Must(0, qtest.Must(table.Predict(model, d)).WriteCSV(&text))
		return text.String()
	}
	for text, expected := range map[string]string{
		"name,a,b\nu,1,0\nv,0,1\nu,1,0\n":              "name,predicted,p(p),p(q)\nu,p,1,0\nv,q,0,1\nu,p,1,0\n",
		"a,b,name\n1,0,u\n0,1,v\n1,0,u\n":              "name,predicted,p(p),p(q)\nu,p,1,0\nv,q,0,1\nu,p,1,0\n",
		"ref,size,a,b,y\n71,2.5,1,0,p\n12,3.5,0,1,p\n": "ref,predicted,p(p),p(q)\n71,p,1,0\n12,q,0,1\n",
		"id,a,b\n00123,1,0\n9007199254740993001,0,1\n": "id,predicted,p(p),p(q)\n00123,p,1,0\n9007199254740993001,q,0,1\n",
	} {
		if actual := formatCSV(qtest.Must(readText(text, table.Options{}))); actual != expected {
			t.Errorf("%q: CSV = %q, expected %q", text, actual, expected)
		}
	}
	labeled := qtest.Must(readText("a,b,y\n1,0,p\n1,0,\n0,1,q\n", table.Options{SkipUnlabeled: true}))
	if actual, expected := formatCSV(labeled.SortRows("a")), "predicted,p(p),p(q),row\nq,0,1,3\np,1,0,1\n"; actual != expected {
		t.Errorf("CSV = %q, expected %q", actual, expected)
	}
}
