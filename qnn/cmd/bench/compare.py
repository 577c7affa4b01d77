"""Benchmark qnnlab against JAX, PyTorch and scikit-learn, and print a Markdown table.

Run it from the repository root on an idle machine. The default is every workload
in targets.tsv. A workload that is not listed there has a target speedup of 2.
The exit status is 1 if any speedup is below its target.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import peers

DEFAULT_TARGET = 2.0


def measure_qnnlab(bench_path: Path, workload: str, simd: str = "") -> float:
    """Return seconds per unit with QNNLAB_SIMD set to `simd`; empty selects the fastest implementation."""
    environment = os.environ | {"QNNLAB_SIMD": simd}
    return float(subprocess.check_output([bench_path, workload], env=environment).split()[-1]) / 1e6


def count_flops(workload: str) -> int:
    """Return the floating-point operation count of the matrix products in one training step."""
    _, model, row_count = workload.split("/")
    layer_sizes = [int(size) for size in model[1:].split("-")]
    weight_counts = [m * n * (3 if model[0] == "Q" else 1) for m, n in itertools.pairwise(layer_sizes)]
    return 2 * int(row_count) * (3 * sum(weight_counts) - weight_counts[0])  # the first layer has no backward product


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--peak", type=float, help="peak float32 GFLOP/s, for the column 'Share of peak'")
    parser.add_argument("--simd", nargs="+", default=[], choices=["avx2", "portable"], help="extra QNNLAB_SIMD values")
    args = parser.parse_args()
    lines = Path(__file__).with_name("targets.tsv").read_text().splitlines()
    targets = {workload: float(target) for workload, target in map(str.split, lines)}

    header = ["Workload", "qnnlab, µs", "Fastest peer", "Peer, µs", "Ratio", "Target", "Share of peak"]
    header += [f"Slower with {simd}" for simd in args.simd]
    print(f"| {' | '.join(header)} |\n{'| --- ' * len(header)}|")
    ratios, below_target = [], []
    with tempfile.TemporaryDirectory() as build_directory:
        bench_path = Path(build_directory, "bench")
        subprocess.run(["go", "build", "-o", bench_path, "./qnn/cmd/bench"], check=True)
        for workload in args.workloads or targets:
            qnnlab_seconds = measure_qnnlab(bench_path, workload)
            slowdowns = [f"{measure_qnnlab(bench_path, workload, simd) / qnnlab_seconds:.1f}" for simd in args.simd]
            peer, precision, peer_seconds = min(peers.measure_workload(workload, 0.6), key=lambda row: row[2])
            ratio, target = peer_seconds / qnnlab_seconds, targets.get(workload, DEFAULT_TARGET)
            ratios.append(ratio)
            if ratio < target:
                below_target.append(workload)
            peak_fraction = ""
            if args.peak and "train/" in workload:
                peak_fraction = f"{count_flops(workload) / qnnlab_seconds / args.peak / 1e9:.0%}"
            row = [
                workload,
                f"{qnnlab_seconds * 1e6:,.1f}",
                f"{peer} {precision}",
                f"{peer_seconds * 1e6:,.0f}",
                f"{ratio:.1f}",
            ]
            print(f"| {' | '.join([*row, f'{target:g}', peak_fraction, *slowdowns])} |", flush=True)
    mean_ratio = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean {mean_ratio:.1f}. Short of target: {', '.join(below_target) or 'none'}.")
    sys.exit(bool(below_target))


if __name__ == "__main__":
    main()
