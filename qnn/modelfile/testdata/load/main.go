// This program loads a model and exports none, for a test of what it links.
package main

import (
	"fmt"
	"os"

	"github.com/qnnlab/qnnlab/qnn/modelfile"
)

func main() { fmt.Println(modelfile.Load(os.Args[1])) }
