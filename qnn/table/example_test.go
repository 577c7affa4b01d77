package table_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/table"
)

func ExampleReadFrom() {
	const file = `Pets, spring 2024

weight;coat;kind
4,2;short;cat
31,5;long;dog
NA;long;cat
`
	d, err := table.ReadFrom(context.Background(), strings.NewReader(file), table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Features, d.X.RawRowView(0))
	fmt.Println(strings.Join(d.Notes, "\n"))
	// Output:
	// [weight coat=long coat=short] [4.2 0 1]
	// Read as text separated by semicolons, with decimal commas.
	// Skipped the text above line 3, which begins "Pets, spring 2024".
	// The label is column 3 (kind).
	// Text columns, with a feature for each value: coat (2).
}

func ExamplePredict() {
	ctx := context.Background()
	train, err := table.ReadFrom(ctx, strings.NewReader("weight,coat,kind\n4,short,cat\n5,long,cat\n28,short,dog\n31,long,dog\n"), table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := nn.Config{}.Fit(ctx, train)
	if err != nil {
		log.Fatal(err)
	}
	// These rows have a different column order, an unseen category and no label.
	unlabeled, err := table.ReadFrom(ctx, strings.NewReader("coat,weight\nshort,30\ncurly,4\n"), table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	p, err := table.Predict(model, unlabeled)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Labels)
	// Output: [dog cat]
}

func ExampleReadStructs() {
	type pet struct {
		id     int
		weight float64
		kind   string
	}
	d, err := table.ReadStructs([]pet{{17, 4.2, "cat"}, {18, 31.5, "dog"}, {23, 3.8, "cat"}}, table.Options{Label: "kind"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Features, d.Classes, d.Aside)
	// Output: [weight] [cat dog] map[id:[17 18 23]]
}
