"""Record scikit-learn's EM on iris, from fixed initial parameters: python reference.py > reference.json"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture

ITERATIONS = 25
IRIS = Path(__file__).parents[2] / "datasets" / "bundled" / "iris.csv"


def fit_mixture(x: Any, form: str) -> dict[str, Any]:
    k, d = 3, x.shape[1]
    identity = {"full": [np.eye(d)] * k, "tied": np.eye(d), "diag": np.ones((k, d)), "spherical": np.ones(k)}
    m = GaussianMixture(
        k,
        covariance_type=form,
        tol=0,
        reg_covar=0,
        max_iter=ITERATIONS,
        weights_init=[0.2, 0.3, 0.5],
        means_init=x[[0, 50, 100]],
        precisions_init=np.array(identity[form]),
    ).fit(x)
    covariances = (
        [m.covariances_] * k if form == "tied" else [c * np.eye(d) if c.ndim < 2 else c for c in m.covariances_]
    )
    return {
        "Weights": m.weights_.tolist(),
        "Means": m.means_.tolist(),
        "Covariances": [c.ravel().tolist() for c in covariances],
        "BIC": m.bic(x),
        "AIC": m.aic(x),
        "LogDensity": m.score_samples(x[::10]).tolist(),
    }


def main() -> None:
    x = np.loadtxt(IRIS, delimiter=",", skiprows=1, usecols=range(4))
    y = np.repeat(range(3), 50)
    lda = LinearDiscriminantAnalysis(solver="lsqr").fit(x, y)
    mixtures = [fit_mixture(x, form) for form in ("full", "tied", "diag", "spherical")]
    print(
        json.dumps({"Iterations": ITERATIONS, "Mixtures": mixtures, "LDA": lda.predict_proba(x[::10]).ravel().tolist()})
    )


if __name__ == "__main__":
    main()
