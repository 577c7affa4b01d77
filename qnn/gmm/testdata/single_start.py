"""Print the mean milliseconds of scikit-learn's default fit to the problems that a benchmark wrote."""

import sys
import time
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture


def time_fit(path: Path) -> float:
    """Time one fit or, if the component count in the file name is 0, a loop over BIC."""
    _, feature_count, component_count = map(int, path.name.split("-"))
    x = np.fromfile(path, dtype="<f8").reshape(-1, feature_count)
    start = time.perf_counter()
    if component_count > 0:
        GaussianMixture(component_count, random_state=0).fit(x)
    else:
        min(GaussianMixture(count, random_state=0).fit(x).bic(x) for count in range(1, 10))
    return time.perf_counter() - start


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).iterdir())
    time_fit(paths[0])  # warm up
    print(1000 * sum(map(time_fit, paths)) / len(paths))
