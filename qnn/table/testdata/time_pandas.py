"""Prints the seconds that pandas takes for each job of BenchmarkAgainstPandas, on the table in a Parquet file."""

import json
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import pandas as pd


def time_jobs(directory: Path, run_count: int) -> dict[str, float]:
    table = pd.read_parquet(directory / "table.parquet")
    categorical = [name for name in table.select_dtypes(exclude="number") if name != "id"]
    table = table.astype(dict.fromkeys(categorical, "category")).copy()  # the layout that pandas is fastest on
    numeric = list(table.select_dtypes("number"))

    def summarize_groups() -> object:
        groups = table.groupby("class")[numeric]
        return groups.agg(["count", "sum", "mean", "std", "min", "max"]), groups.quantile([0.25, 0.5, 0.75])

    jobs: dict[str, Callable[[], object]] = {
        "filter": lambda: table[table.x1 > 0],
        "filter by two columns": lambda: table[(table.x1 > 0) & (table["class"] == "c1")],
        "sort": lambda: table.sort_values("x1"),
        "sort by two columns": lambda: table.sort_values(["class", "x1"]),
        "group statistics": summarize_groups,
        "count values": lambda: table["class"].value_counts(),
        "write CSV": lambda: table.to_csv(directory / "pandas.csv", index=False),
        "write Parquet": lambda: table.to_parquet(directory / "pandas.parquet"),
        "read CSV": lambda: pd.read_csv(directory / "pandas.csv"),
        "read Parquet": lambda: pd.read_parquet(directory / "table.parquet"),
    }
    return {name: min(timeit.repeat(job, number=1, repeat=run_count)) for name, job in jobs.items()}


if __name__ == "__main__":
    json.dump(time_jobs(Path(sys.argv[1]), int(sys.argv[2])), sys.stdout)
