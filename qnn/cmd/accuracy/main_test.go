package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestScoreDirectory(t *testing.T) {
	// The label follows x, but for one row of each fold.
	directory, text := t.TempDir(), "x,target\n"
	for i := range 60 {
		text += fmt.Sprintf("%d,%t\n", i%2, (i%2 == 0) != (i < 3))
	}
	for _, name := range []string{"flags.csv", "README.md"} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var output strings.Builder
	err := scoreDirectory(&output, directory, []string{"softmax"})
	if actual := output.String(); err != nil || !strings.HasPrefix(actual, "flags\tsoftmax\t0.05000\t0.2") || strings.Count(actual, "\n") != 1 {
		t.Errorf("output = %q, error = %v; expected one line with an error rate of 0.05", actual, err)
	}
	for expected, err := range map[string]error{
		`unknown method "svm"`: scoreDirectory(&output, directory, []string{"svm"}),
		"has no file":          scoreDirectory(&output, t.TempDir(), []string{"nn"}),
	} {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error = %v, expected it to contain %q", err, expected)
		}
	}
}
