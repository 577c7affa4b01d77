package qnn_test

import (
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
)

func TestTableAlignsByDisplayWidth(t *testing.T) {
	table := qnn.Table{Header: []string{"name", "件数"}}
	table.Add("東京都", 1)
	table.Add("cafe\u0301", 22) // a combining accent has width 0
	const expected = "name    件数\n東京都     1\ncafe\u0301      22"
	if actual := table.String(); actual != expected {
		t.Errorf("table =\n%s\nexpected\n%s", actual, expected)
	}
}
