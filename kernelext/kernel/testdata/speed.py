"""The kernel's speed beside that of stock GoNB, in one run."""

import os
import random
import re
import shlex
import time
from collections.abc import Callable
from statistics import median
from subprocess import DEVNULL

from client import Notebook
from jupyter_client.manager import KernelManager

ROUNDS = 15
FORMATS = ["csv", "jsonl", "xlsx", "parquet"]

# Each cell as it is written for the kernel, and by hand for stock GoNB. N is a
# number that differs from round to round, as after an edit.
CELLS = {
    "print": ("fmt.Println(N)", "%%\nfmt.Println(N)"),
    "print, with %%": ("%%\nfmt.Println(-N)", "%%\nfmt.Println(-N)"),
    "show a value": ("x := N\nx + 1", "%%\nx := N\nfmt.Println(x + 1)"),
    "matrix": (
        "mat.NewDense(1, 2, []float64{1, N})",
        'import "gonum.org/v1/gonum/mat"\n%%\nfmt.Println(mat.Formatted(mat.NewDense(1, 2, []float64{1, N})))',
    ),
    "train": (
        "model := Must(nn.Config{Steps: 5, Seed: N}.Fit(ctx, datasets.Iris()))\nmodel",
        """import ("github.com/qnnlab/qnnlab/qnn/datasets"; "github.com/qnnlab/qnnlab/qnn/nn")
%%
model, err := nn.Config{Steps: 5, Seed: N}.Fit(context.Background(), datasets.Iris())
if err != nil { panic(err) }
fmt.Println(model)""",
    ),
    "plot": (
        'viz.Curves(viz.Series{X: []float64{0, 1}, Y: []float64{0, 1}}).Title("N")',
        """import ("github.com/qnnlab/qnnlab/qnn/viz"; "github.com/janpfeifer/gonb/gonbui")
%%
image, err := viz.Curves(viz.Series{X: []float64{0, 1}, Y: []float64{0, 1}}).Title("N").PNG()
if err != nil { panic(err) }
gonbui.DisplayPNG(image)
gonbui.Sync()""",
    ),
}


def start_stock(tools: str) -> Notebook:
    manager = KernelManager(kernel_name="qnn")
    assert manager.kernel_spec
    manager.kernel_spec.argv = [f"{tools}/gonb", "--raw_error", "--kernel", "{connection_file}"]
    return Notebook(manager, env=os.environ | {"PATH": tools + os.pathsep + os.environ["PATH"]}, stderr=DEVNULL)


def measure_cells(*cells: tuple[Notebook, str]) -> list[float]:
    """The median milliseconds of each cell. They alternate, after a round to warm up."""
    rounds = [
        [n.measure_seconds(re.sub(r"\bN\b", number, code)) for n, code in cells]
        for number in (str(random.randrange(10**9)) for _ in range(ROUNDS + 1))
    ]
    return [1000 * median(times) for times in zip(*rounds[1:], strict=True)]


def measure_start(start: Callable[[], Notebook]) -> float:
    begin = time.perf_counter()
    with start():
        return 1000 * (time.perf_counter() - begin)


def compare_speed(library: str, tools: str) -> None:
    print(f"{'median ms':24}{'qnnlab':>8}{'GoNB':>8}{'ratio':>8}")
    starts = [(measure_start(Notebook), measure_start(lambda: start_stock(tools))) for _ in range(5)]
    print_row("start", *map(median, zip(*starts, strict=True)))
    with Notebook() as kernel, start_stock(tools) as stock:
        root, module = shlex.quote(library), "github.com/qnnlab/qnnlab"
        stock.measure_seconds(
            f"!*cp {root}/go.sum . && sed '/^module/s/ .*/ cell/' {root}/go.mod >go.mod"
            f" && go mod edit -require={module}@v0.0.0 -replace={module}={root}"
        )
        for name, (new, old) in CELLS.items():
            if name == "plot":
                stock.measure_seconds("%noautoget")  # its go get of gonbui needs the network; this only helps it
            print_row(name, *measure_cells((kernel, new), (stock, old)))

    with Notebook() as small, Notebook() as large:
        for n, rows in [(small, 10), (large, 221_000)]:
            n.measure_seconds(f"d := &qnn.Dataset{{X: mat.NewDense({rows}, 16, nil), Y: make([]int, {rows})}}")
        print("\na 30 MB dataset adds, in ms")
        for name, code in {
            "to other cells": "x := N",
            "to read it": "d.X.At(0, 0) + N",
            "to change it": "d.X.Set(0, 0, N)",
        }.items():
            without, carrying = measure_cells((small, code), (large, code))
            print(f"  {name:22}{carrying - without:8.0f}")


def print_row(name: str, kernel: float, stock: float) -> None:
    print(f"{name:24}{kernel:8.0f}{stock:8.0f}{stock / kernel:8.2f}", flush=True)


def measure_exploration() -> None:
    """Prints the median milliseconds of cells on a million rows of 20 columns, and of those that read a small file."""
    with Notebook() as n:
        n.measure_seconds(
            """d := &qnn.Dataset{X: mat.NewDense(1e6, 18, nil)}
            d.X.Apply(func(int, int, float64) float64 { return rand.NormFloat64() }, d.X)
            d = d.AddColumn("region", func(qnn.Row) string { return fmt.Sprint("r", rand.IntN(4)) }).
                AddColumn("class", func(qnn.Row) string { return fmt.Sprint("c", rand.IntN(3)) }).ChooseLabel("class")
            for _, name := range []string{"small.csv", "small.xlsx", "small.parquet"} {
                table.WriteFile(name, d.PreviewRows(100))
            }
            os.WriteFile("small.jsonl", []byte(`{"a": 1}`), 0o600)"""
        )
        for code in [
            "d.X.At(0, 0) + N",
            "d",
            'd.FilterRows(func(r qnn.Row) bool { return r.GetNumber("x1") > 0 }).PreviewRows(N % 9)',
            'd.SortRows("x1").PreviewRows(N % 9)',
            'd.SummarizeBy("class").PreviewRows(N % 9)',
            'viz.PlotHistogram(d, "x1").Title("N")',
            'viz.PlotPairs(d).Title("N")',
            *(f'len(Must(table.Read("small.{kind}", table.Options{{}})).Y) + N' for kind in FORMATS),
        ]:
            print(f"{measure_cells((n, code))[0]:6.0f}  {code}", flush=True)
