"""Compare qnnlab's default models with untuned LightGBM, and print two Markdown tables.

Run it from the repository root on an idle machine. `go doc ./qnn/cmd/accuracy` describes
the tables and the folds. A ratio is the geometric mean over the tables of a method's
figure divided by LightGBM's, with 0.01 added to each error rate and log loss.
"""

import argparse
import io
import subprocess
import time
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

METRIC_SHIFTS = {"error": 0.01, "log loss": 0.01, "fit time": 0.0}


def score_fold(frame: pd.DataFrame, fold: int) -> tuple[float, float, float]:
    """Return LightGBM's error rate, log loss and fit seconds on one fold."""
    features, labels = frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy()
    is_test = np.arange(len(frame)) % 3 == fold
    start = time.perf_counter()
    model = lightgbm.LGBMClassifier(verbose=-1, random_state=0).fit(features[~is_test], labels[~is_test])
    seconds = time.perf_counter() - start
    probabilities = model.predict_proba(features[is_test])
    error_rate = np.mean(model.classes_[probabilities.argmax(axis=1)] != labels[is_test])
    label_probabilities = np.sum(probabilities, axis=1, where=model.classes_ == labels[is_test, None])
    return error_rate, -np.mean(np.log(np.maximum(label_probabilities, np.finfo(float).eps))), seconds


def score_lightgbm(path: Path) -> np.ndarray:
    """Return the means of `score_fold` over the folds of the table at `path`."""
    frame = pd.read_csv(path).dropna(axis="columns", how="all")
    frame = frame[frame.iloc[:, -1].notna()]
    frame.columns = [f"column{index}" for index in range(frame.shape[1])]  # LightGBM rejects some characters
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    return np.asarray(np.mean([score_fold(frame, fold) for fold in range(3 if len(frame) < 3000 else 1)], axis=0))


def print_table(frame: pd.DataFrame, corner: str) -> None:
    print(f"| {' | '.join([corner, *frame.columns])} |\n{'| --- ' * (frame.shape[1] + 1)}|")
    for name, row in frame.iterrows():
        print(f"| {' | '.join([str(name), *(f'{value:.2f}' for value in row)])} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("methods", nargs="*", help="of nn, auto, dbnn, gmm and softmax; the default is nn and auto")
    args = parser.parse_args()
    command = ["go", "run", "./qnn/cmd/accuracy", args.directory, *args.methods]
    process = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if process.returncode != 0:  # the command has printed the cause
        raise SystemExit(process.returncode)
    columns = ["table", "method", *METRIC_SHIFTS]
    scores = pd.read_csv(io.StringIO(process.stdout), sep="\t", names=columns, converters={"table": str})
    for name in scores["table"].unique():
        path = args.directory / f"{name}.csv"
        scores.loc[len(scores)] = [name, "LightGBM", *score_lightgbm(path if path.exists() else Path(f"{path}.gz"))]

    by_metric = scores.pivot(index="table", columns="method")
    ratios = {}
    for metric, shift in METRIC_SHIFTS.items():
        shifted = by_metric[metric] + shift
        ratios[metric] = np.exp(np.log(shifted.div(shifted["LightGBM"], axis="index")).mean())
    print_table(100 * by_metric["error"], "Error, %")
    print()
    print_table(pd.DataFrame(ratios), "Ratio to LightGBM")


if __name__ == "__main__":
    main()
