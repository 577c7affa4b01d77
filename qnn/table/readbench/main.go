//go:build linux

// Readbench compares the time and the peak memory of table.Read and
// pandas.read_csv on a generated numeric CSV file.
//
//	go run ./qnn/table/readbench [-python PATH] [-mb 200] [-digits 6]
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/table"
)

const (
	featureCount = 20
	runCount     = 3

	// pandasScript prints the elapsed seconds and the row count, as timeRead does.
	pandasScript = `import sys, time, pandas
start = time.perf_counter()
rows = len(pandas.read_csv(sys.argv[1]))
print(time.perf_counter() - start, rows)`
)

var (
	pythonPath = flag.String("python", "python3", "path of a Python interpreter with pandas installed")
	megabytes  = flag.Int("mb", 200, "size of the generated file in MB")
	digitCount = flag.Int("digits", 6, "significant digits in each number")
	readPath   = flag.String("read", "", "time one read of this file and exit; used by the subprocesses")
)

func main() {
	flag.Parse()
	runMode := compareReaders
	if *readPath != "" {
		runMode = timeRead
	}
	if err := runMode(); err != nil {
		log.Fatal(err)
	}
}

func timeRead() error {
	start := time.Now()
	d, err := table.Read(*readPath, table.Options{})
	rowCount, _ := d.Dims()
	fmt.Println(time.Since(start).Seconds(), rowCount)
	return err
}

func compareReaders() (err error) {
	f, err := os.CreateTemp("", "readbench*.csv")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close(), os.Remove(f.Name())) }()
	rowCount, err := writeCSV(f)
	if err != nil {
		return err
	}
	matrixBytes := float64(rowCount * featureCount * 8)
	t := qnn.Table{
		Title:  fmt.Sprintf("%d MB, %d rows of %d numbers and a label; best of %d runs", *megabytes, rowCount, featureCount, runCount),
		Header: []string{"reader", "seconds", "CPU seconds", "peak MB", "peak / matrix"},
	}
	for _, reader := range [][]string{{"qnnlab", os.Args[0], "-read", f.Name()}, {"pandas", *pythonPath, "-c", pandasScript, f.Name()}} {
		minSeconds, minCPUSeconds, peakBytes := math.Inf(1), math.Inf(1), 0.0
		for range runCount {
			cmd := exec.Command(reader[1], reader[2:]...)
			cmd.Stderr = os.Stderr
			output, err := cmd.Output()
			var seconds float64
			var actualRowCount int
			if _, scanErr := fmt.Sscan(string(output), &seconds, &actualRowCount); err != nil || scanErr != nil || actualRowCount != rowCount {
				return fmt.Errorf("%s read %d rows, expected %d: %v", reader[0], actualRowCount, rowCount, err)
			}
			state := cmd.ProcessState
			minSeconds, minCPUSeconds = min(minSeconds, seconds), min(minCPUSeconds, (state.UserTime()+state.SystemTime()).Seconds())
			peakBytes = max(peakBytes, float64(state.SysUsage().(*syscall.Rusage).Maxrss)*1024)
		}
		t.Add(reader[0], minSeconds, minCPUSeconds, peakBytes/1e6, peakBytes/matrixBytes)
	}
	t.Notes = []string{"CPU time and memory are those of the whole process, with its start-up."}
	fmt.Println(t)
	return nil
}

func writeCSV(f *os.File) (rowCount int, err error) {
	w, random := bufio.NewWriter(f), rand.New(rand.NewPCG(1, 1))
	var line []byte
	for j := range featureCount {
		line = fmt.Appendf(line, "f%d,", j+1)
	}
	line = append(line, "class\n"...)
	for size := 0; size < *megabytes*1e6 && err == nil; rowCount++ {
		for range featureCount {
			line = append(strconv.AppendFloat(line, random.NormFloat64(), 'g', *digitCount, 64), ',')
		}
		line = fmt.Appendln(line, random.IntN(3))
		_, err = w.Write(line)
		size, line = size+len(line), line[:0]
	}
	return rowCount, w.Flush()
}
