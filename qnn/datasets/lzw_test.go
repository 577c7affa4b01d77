package datasets

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"
)

// runCompress runs Unix compress, from the Debian package ncompress.
func runCompress(t *testing.T, data []byte, maxCodeWidth int) []byte {
	t.Helper()
	if _, err := exec.LookPath("compress"); err != nil {
		t.Skip("compress is not installed")
	}
	cmd := exec.Command("compress", "-c", "-f", "-b", fmt.Sprint(maxCodeWidth))
	cmd.Stdin = bytes.NewReader(data)
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func TestDecompressLZWRoundTrip(t *testing.T) {
	// Segments with different alphabets make compress reset its dictionary.
	var longInput []byte
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabetSize := range []int{1, 4, 200, 2, 60, 10} {
		for range 200_000 {
			longInput = append(longInput, byte(alphabetSize+random.IntN(alphabetSize)))
		}
	}
	for _, maxCodeWidth := range []int{10, 12, 16} {
		for _, data := range [][]byte{{'a'}, []byte("aaaaaaa"), longInput} {
			actual, err := decompressLZW(runCompress(t, data, maxCodeWidth), len(data))
			if err != nil || !bytes.Equal(actual, data) {
				t.Errorf("%d-bit codes: output = %d bytes, %v, expected the %d input bytes", maxCodeWidth, len(actual), err, len(data))
			}
		}
	}
	if _, err := decompressLZW(runCompress(t, longInput, 16), len(longInput)-1); err == nil {
		t.Error("output above maxOutputBytes: error = nil, expected non-nil")
	}
}

func FuzzDecompressLZW(f *testing.F) {
	const maxOutputBytes = 1 << 16
	f.Add([]byte("\x1f\x9d\x90\x61\x02\x0a\x0c\x08"))
	f.Add([]byte("\x1f\x9d\x09\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, input []byte) {
		if output, _ := decompressLZW(input, maxOutputBytes); len(output) > maxOutputBytes {
			t.Errorf("output = %d bytes, expected <= %d", len(output), maxOutputBytes)
		}
	})
}
