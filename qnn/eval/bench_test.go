package eval

import (
	"testing"

	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/synth"
)

// BenchmarkMillionRows times generating about a million rows of 3 features and 8
// classes, splitting them, and scoring a network on them.
func BenchmarkMillionRows(b *testing.B) {
	problem := synth.Config{Features: 3, Classes: 8, Scale: 1e6 / 60_000}
	d := qtest.Must(problem.Systematic()).Data
	m := qtest.Must(nn.Config{Steps: 1}.Fit(b.Context(), d))
	b.Run("generate", func(b *testing.B) {
		for b.Loop() {
			qtest.Must(problem.Systematic())
		}
	})
	b.Run("split", func(b *testing.B) {
		for b.Loop() {
			d.Split(0.7, 1)
		}
	})
	b.Run("score", func(b *testing.B) {
		for b.Loop() {
			qtest.Must(Score(m, d))
		}
	})
}
