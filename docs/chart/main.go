// Chart draws docs/speed.png from the first table of docs/performance.md.
// Run it from the project's root.
package main

import (
	"log"
	"os"
	"regexp"
	"strconv"

	"github.com/qnnlab/qnnlab/qnn/viz"
)

// row matches a line of compare.py's table, and captures its workload and ratio.
var row = regexp.MustCompile(`(?m)^\| (\w+/[^ /]+)(?:[^|]*\|){4} ([\d.]+) \|`)

func main() {
	page, err := os.ReadFile("docs/performance.md")
	if err != nil {
		log.Fatal(err)
	}
	table := regexp.MustCompile(`(?m)(^\| .*\n)+`).FindString(string(page))
	var workloads []string
	var ratios viz.Series
	for _, cells := range row.FindAllStringSubmatch(table, -1) {
		ratio, err := strconv.ParseFloat(cells[2], 64)
		if err != nil {
			log.Fatal(err)
		}
		workloads, ratios.Y = append(workloads, cells[1]), append(ratios.Y, ratio)
	}
	chart := viz.Bars(workloads, ratios).LogY().YRange(0.5, 100).HLine("the fastest peer", 1).YLabel("times as fast")
	if err := chart.Size(880, 340).Save("docs/speed.png"); err != nil {
		log.Fatal(err)
	}
}
