"""Benchmark JAX, PyTorch and scikit-learn (the peers) on the named workloads.

A workload is task/model/rows, such as train/C2-100-3/50000. The model is Q
(quadratic network) or C (conventional network) followed by the layer sizes, or GD-K
(Gaussian mixture with D features and K components).

Prints one tab-separated row per workload, peer and precision:
workload, peer, precision, microseconds per unit (minimum over five timed blocks).
A unit is one full-batch Adam step (train/), one EM iteration with full
covariances (em/), one pass that classifies every row (predict/), or one epoch of
scikit-learn's MLPClassifier (epoch/). The workloads fit/pendigits and fit/isolet
are that classifier's complete default fit, on standardized rows from QNNLAB_DATA.
"""

import os

os.environ.pop("OPENBLAS_CORETYPE", None)  # let BLAS select its fastest kernel
os.environ.pop("OPENBLAS_L2_SIZE", None)

import argparse
import itertools
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

jax.config.update("jax_enable_x64", True)
warnings.simplefilter("ignore")

PRECISIONS = ("float32", "float64")

Array = Any  # a NumPy, JAX or PyTorch array
Layers = list[list[Array]]
State = tuple[Any, Any, Any]
Benchmark = tuple[Callable[[], object], int]  # a function, and the units of work per call


def measure_unit_time(run: Callable[[], object], unit_count: int, seconds: float) -> float:
    """Return the minimum seconds per unit over five blocks; each call of `run` does `unit_count` units."""
    run()
    start = time.perf_counter()
    run()
    call_count = max(1, int(seconds / 5 / (time.perf_counter() - start)))
    block_times = []
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(call_count):
            run()
        block_times.append((time.perf_counter() - start) / call_count / unit_count)
    return min(block_times)


def generate_blobs(row_count: int, feature_count: int, class_count: int, dtype: str) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    labels = rng.integers(class_count, size=row_count)
    centers = rng.normal(size=(class_count, feature_count)) * 2 / np.sqrt(feature_count)
    return (centers[labels] + rng.normal(size=(row_count, feature_count))).astype(dtype), labels


def initialize_layers(model_kind: str, layer_sizes: list[int], dtype: str) -> Layers:
    rng = np.random.default_rng(1)
    term_count = 3 if model_kind == "Q" else 1
    return [
        [p for _ in range(term_count) for p in (rng.normal(0, 0.01, (m, n)).astype(dtype), np.zeros(n, dtype))]
        for m, n in itertools.pairwise(layer_sizes)
    ]


def compute_logits(layers: Layers, a: Array, relu: Callable[[Array], Array]) -> Array:
    for layer_index, p in enumerate(layers):
        if layer_index:
            a = relu(a)
        z = a @ p[0] + p[1]
        a = z * (a @ p[2] + p[3]) + (a * a) @ p[4] + p[5] if len(p) == 6 else z
    return a


def prepare_torch_training(layers: Layers, x: Array, y: Array) -> Benchmark:
    layers = [[torch.tensor(p, requires_grad=True) for p in layer] for layer in layers]
    adam = torch.optim.Adam(itertools.chain(*layers), lr=0.01, fused=True)
    x, y = torch.from_numpy(x), torch.from_numpy(y)

    def run_step() -> None:
        adam.zero_grad()
        torch.nn.functional.cross_entropy(compute_logits(layers, x, torch.relu), y).backward()
        adam.step()

    return run_step, 1


def prepare_jax_training(layers: Layers, x: Array, y: Array) -> Benchmark:
    step_count = 10

    def compute_loss(layers: Layers, x: Array, onehot: Array) -> Array:
        return -jnp.mean(jnp.sum(onehot * jax.nn.log_softmax(compute_logits(layers, x, jax.nn.relu)), axis=1))

    @jax.jit
    def run_training(state: State, x: Array, onehot: Array) -> Any:
        def run_step(t: Array, state: State) -> State:
            layers, m, v = state
            g = jax.grad(compute_loss)(layers, x, onehot)
            m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
            v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
            learning_rate = (0.01 * jnp.sqrt(1 - 0.999 ** (t + 1.0)) / (1 - 0.9 ** (t + 1.0))).astype(x.dtype)
            return jax.tree.map(lambda p, m, v: p - learning_rate * m / (jnp.sqrt(v) + 1e-7), layers, m, v), m, v

        return jax.lax.fori_loop(0, step_count, run_step, state)

    zeros = jax.tree.map(jnp.zeros_like, layers)
    args = jax.device_put(((layers, zeros, zeros), x, np.eye(len(layers[-1][-1]), dtype=x.dtype)[y]))
    return lambda: jax.block_until_ready(run_training(*args)), step_count


def prepare_sklearn_epoch(layers: Layers, x: Array, y: Array) -> Benchmark:
    if len(layers[0]) != 2:
        raise SystemExit("invalid model Q for task epoch: scikit-learn has no quadratic networks; use a C model")
    epoch_count, hidden_sizes = 5, [len(bias) for _, bias in layers[:-1]]

    def fit_classifier() -> None:
        MLPClassifier(hidden_sizes, max_iter=epoch_count, n_iter_no_change=epoch_count, random_state=0).fit(x, y)

    return fit_classifier, epoch_count


def prepare_torch_prediction(layers: Layers, x: Array, _: Array) -> Benchmark:
    layers = [[torch.from_numpy(p) for p in layer] for layer in layers]
    x = torch.from_numpy(x)
    return lambda: compute_logits(layers, x, torch.relu).argmax(1), 1


def prepare_jax_prediction(layers: Layers, x: Array, _: Array) -> Benchmark:
    predict = jax.jit(lambda layers, x: compute_logits(layers, x, jax.nn.relu).argmax(1))
    args = jax.device_put((layers, x))
    return lambda: predict(*args).block_until_ready(), 1


def create_sklearn_mixture(component_count: int, iteration_count: int) -> Any:
    return GaussianMixture(
        component_count, max_iter=iteration_count, tol=0, init_params="random_from_data", random_state=0
    )


def prepare_sklearn_em(component_count: int, x: Array) -> Benchmark:
    # fit adds one M step before its iterations and one E step after them.
    return lambda: create_sklearn_mixture(component_count, 4).fit(x), 5


def prepare_sklearn_prediction(component_count: int, x: Array) -> Benchmark:
    model = create_sklearn_mixture(component_count, 2).fit(x[:10000])
    return lambda: model.predict(x), 1


def prepare_jax_em(component_count: int, x: Array) -> Benchmark:
    step_count, eye = 5, jnp.eye(x.shape[1], dtype=x.dtype)

    @jax.jit
    def run_em(state: State, x: Array) -> Any:
        def run_step(_: Array, state: State) -> State:
            weights, means, covariances = state
            cholesky = jnp.linalg.cholesky(covariances)
            inverse_cholesky = jax.vmap(lambda c: jax.scipy.linalg.solve_triangular(c, eye, lower=True))(cholesky)
            whitened = jnp.einsum("knd,ked->kne", x - means[:, None], inverse_cholesky)
            log_coefficients = jnp.log(weights) - jnp.log(jnp.diagonal(cholesky, axis1=1, axis2=2)).sum(1)
            responsibilities = jax.nn.softmax(log_coefficients[:, None] - 0.5 * (whitened * whitened).sum(2), axis=0)
            effective_counts = responsibilities.sum(1)
            means = responsibilities @ x / effective_counts[:, None]
            centered = x - means[:, None]
            covariances = (
                jnp.einsum("knd,kne->kde", responsibilities[..., None] * centered, centered)
                / effective_counts[:, None, None]
            )
            return effective_counts / len(x), means, covariances + 1e-6 * eye

        return jax.lax.fori_loop(0, step_count, run_step, state)

    initial_weights = jnp.full(component_count, 1 / component_count, x.dtype)
    args = jax.device_put(((initial_weights, x[:component_count], jnp.stack([eye] * component_count)), x))
    return lambda: jax.block_until_ready(run_em(*args)), step_count


NETWORK_PEERS: dict[str, dict[str, Callable[[Layers, Array, Array], Benchmark]]] = {
    "epoch": {"scikit-learn": prepare_sklearn_epoch},
    "train": {"pytorch": prepare_torch_training, "jax": prepare_jax_training},
    "predict": {"pytorch": prepare_torch_prediction, "jax": prepare_jax_prediction},
}
MIXTURE_PEERS = {
    "em": {"scikit-learn": prepare_sklearn_em, "jax": prepare_jax_em},
    "predict": {"scikit-learn": prepare_sklearn_prediction},
}


def prepare_sklearn_fit(dataset_name: str, precision: str) -> Benchmark:
    path = f"{os.environ['QNNLAB_DATA']}/{dataset_name}-train.csv.gz"
    data = np.loadtxt(path, delimiter=",", skiprows=1, dtype=precision)
    return lambda: MLPClassifier(random_state=0).fit(StandardScaler().fit_transform(data[:, :-1]), data[:, -1]), 1


def measure_workload(workload: str, seconds: float) -> Iterator[tuple[str, str, float]]:
    """Yield (peer, precision, seconds per unit) for one workload."""
    if workload.startswith("fit/"):
        for precision in PRECISIONS:
            benchmark = prepare_sklearn_fit(workload.removeprefix("fit/"), precision)
            yield "scikit-learn", precision, measure_unit_time(*benchmark, seconds)
        return
    task, model, row_count = workload.split("/")
    model_kind, layer_sizes = model[0], [int(size) for size in model[1:].split("-")]
    for precision in PRECISIONS:
        x, y = generate_blobs(int(row_count), layer_sizes[0], layer_sizes[-1], precision)
        if model_kind == "G":
            for peer, prepare_mixture in MIXTURE_PEERS[task].items():
                yield peer, precision, measure_unit_time(*prepare_mixture(layer_sizes[-1], x), seconds)
        else:
            for peer, prepare_network in NETWORK_PEERS[task].items():
                layers = initialize_layers(model_kind, layer_sizes, precision)
                yield peer, precision, measure_unit_time(*prepare_network(layers, x, y), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="+")
    parser.add_argument("--seconds", type=float, default=1.0, help="measurement time per output row")
    args = parser.parse_args()
    for workload in args.workloads:
        for peer, precision, unit_seconds in measure_workload(workload, args.seconds):
            print(f"{workload}\t{peer}\t{precision}\t{unit_seconds * 1e6:.1f}", flush=True)


if __name__ == "__main__":
    main()
