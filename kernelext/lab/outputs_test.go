package lab

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

func testOutputOrder(t *testing.T, l *labtest.Lab) {
	path := writeFile(t, makeNotebook(`fmt.Println(1)
Show(2)
fmt.Print("3")
time.Sleep(300 * time.Millisecond) // splits the line into two stream messages
fmt.Println("3")
Show(4)
fmt.Println(5)`), t.TempDir(), "a.ipynb")
	runAndExpectStatus(t, 0, l.Command(t.Context(), "run", path))

	var saved struct {
		Cells []struct {
			Outputs []struct {
				Text []string
				Data map[string][]string
			}
		}
	}
	labtest.Check(t, json.Unmarshal([]byte(readFile(t, path)), &saved))
	var actual []string
	for _, output := range saved.Cells[0].Outputs {
		actual = append(actual, strings.Join(slices.Concat(output.Text, output.Data["text/plain"]), ""))
	}
	if expected := []string{"1\n", "2", "33\n", "4", "5\n"}; !slices.Equal(actual, expected) {
		t.Errorf("saved outputs = %q, expected %q", actual, expected)
	}
}

// testStreamMerging checks that the merged outputs are the same for every
// message size.
func testStreamMerging(t *testing.T, l *labtest.Lab) {
	const script = `import runpy
from nbformat import from_dict
merge_adjacent_streams = runpy.run_path("execute.py")["merge_adjacent_streams"]

def make_stream(name, text):
    return from_dict({"output_type": "stream", "name": name, "text": text})

def split_stream(name, text, size):
    return [make_stream(name, text[i : i + size]) for i in range(0, len(text), size)]

display = from_dict({"output_type": "display_data", "data": {"text/plain": "value"}, "metadata": {}})
text = "10%\r20%\rdone\r\n\nlast\r"
expected = [make_stream("stdout", "done\r\n\nlast\r"), make_stream("stderr", "warning"), make_stream("stdout", "ab"),
            display, display, make_stream("stdout", "c")]
for size in range(1, len(text) + 1):
    actual = merge_adjacent_streams([
        *split_stream("stdout", text, size), *split_stream("stderr", "warning", size),
        make_stream("stdout", "a"), make_stream("stderr", ""), make_stream("stdout", "b"),
        display, display, make_stream("stdout", "c")])
    assert actual == expected, f"message size {size}: outputs = {actual}, expected {expected}"

# An algorithm that is quadratic in the message count or the line length would not finish.
(merged,) = merge_adjacent_streams([make_stream("stdout", "x" * 100)] * 200_000)
assert len(merged.text) == 20_000_000, f"merged length = {len(merged.text)}, expected 20000000"`
	runAndExpectStatus(t, 0, l.Python(t.Context(), "-c", script))
}
