package qnn_test

import (
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
)

func ExampleDataset_FilterRows() {
	heavy := datasets.Penguins().FilterRows(func(r qnn.Row) bool { return r.GetNumber("body_mass_g") >= 6000 })
	fmt.Println(heavy.SortRows("-body_mass_g").SelectColumns("species", "sex", "body_mass_g").PreviewRows(3))
	// Output:
	// penguins
	//      species  sex   body_mass_g
	// 170  Gentoo   male         6300
	// 186  Gentoo   male         6050
	// 230  Gentoo   male         6000
}

func ExampleDataset_AddColumn() {
	d := datasets.Penguins().AddColumn("ratio", func(r qnn.Row) float64 { return r.GetNumber("bill_length_mm") / r.GetNumber("bill_depth_mm") })
	fmt.Printf("%.2f\n", d.GetColumn("ratio").Numbers[:4])
	// Output: [2.09 2.27 2.24 NaN]
}

func ExampleDataset_CrossTabulate() {
	fmt.Println(datasets.Penguins().CrossTabulate("species", "island"))
	// Output:
	// Counts of species by island
	// species    Biscoe  Dream  Torgersen
	// Adelie         44     56         52
	// Chinstrap       0     68          0
	// Gentoo        124      0          0
}

func ExampleDataset_SummarizeBy() {
	fmt.Println(datasets.Penguins().SelectColumns("species", "body_mass_g").SummarizeBy("species"))
	// Output:
	// Statistics by species
	// column       species    count  missing     sum     mean  deviation   min      q1  median    q3   max
	// body_mass_g  Adelie       151        1  558800  3700.66    458.566  2850    3350    3700  4000  4775
	// body_mass_g  Chinstrap     68        0  253850  3733.09    384.335  2700  3487.5    3700  3950  4800
	// body_mass_g  Gentoo       123        1  624350  5076.02    504.116  3950    4700    5000  5500  6300
}
