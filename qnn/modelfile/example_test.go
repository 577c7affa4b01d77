package modelfile_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/modelfile"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

// A service loads its model once, and may then call it from any goroutine.
func ExampleLoad() {
	model, err := modelfile.Load("testdata/iris.qnn")
	if err != nil {
		log.Fatal(err)
	}
	schema := model.Schema()
	label, err := model.PredictRow([]float64{5.0, 3.4, 1.5, 0.2}) // in the order of schema.Features
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(schema.Classes[label])
	// Output: setosa
}

func ExampleSave() {
	model, err := nn.Config{}.Fit(context.Background(), datasets.Iris())
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "models")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // temporary directory

	path := filepath.Join(dir, "iris.qnn")
	if err := modelfile.Save(path, model); err != nil {
		log.Fatal(err)
	}
	loaded, err := modelfile.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.(*nn.Model).Sizes())
	// Output: [4 3]
}
