// Qnnlab opens JupyterLab with a Go kernel for quadratic neural networks,
// Gaussian mixtures and decision-based neural networks.
//
// Usage:
//
//	qnnlab [lab] [DIR]                            open JupyterLab
//	qnnlab run [--quick] [--out DIR] NOTEBOOK...  execute notebooks without a browser
//	qnnlab fit [--label NAME] --out MODEL FILE    train a classifier on a table
//	qnnlab predict MODEL [FILE]                   write its predictions as CSV
//	qnnlab setup                                  download and build everything now
//	qnnlab install [--prefix DIR]                 register the kernel with your own Jupyter
//	qnnlab uninstall [--prefix DIR]               unregister the kernel
package main

import (
	"embed"
	"os"

	"github.com/qnnlab/qnnlab/kernelext/lab"
)

//go:embed go.mod go.sum LICENSE internal qnn kernelext
var library embed.FS

// The patterns match only exact or numbered names, because embedding a user's
// file with a name like "Ann's.ipynb" would fail the build.
//
//go:embed notebooks/start.ipynb notebooks/*/[0-9][0-9]-*.ipynb notebooks/tutorials/playground.ipynb notebooks/tutorials/imbalanced.ipynb
//go:embed notebooks/tutorials/your-own-data.ipynb notebooks/tutorials/clustering.ipynb notebooks/tutorials/exploring.ipynb
var notebooks embed.FS

func main() {
	os.Exit(lab.Main(os.Args[1:], lab.Files{Library: library, Notebooks: notebooks}))
}
