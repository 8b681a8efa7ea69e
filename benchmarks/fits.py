"""The library beside scikit-learn. Usage: python benchmarks/fits.py [section ...]"""

import json
import os
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import clusters, main, peer_timed, timed
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

import bmlip

SHAPES = [
    (10_000, 2, 3), (10_000, 8, 8), (10_000, 64, 3), (10_000, 32, 32), (100_000, 4, 32),
    (100_000, 16, 8), (100_000, 32, 3), (50_000, 64, 8), (1_000_000, 2, 3), (1_000_000, 8, 5),
]  # fmt: skip
ITERATIONS = 20


def versus(shape, ours, theirs, seconds=1.5):
    """A row that compares two calls, and what each returned."""
    (seconds, fit), (peer_seconds, peer) = timed(ours, seconds), peer_timed(theirs, seconds)
    row = dict(zip("NDK", shape, strict=False), ours=seconds, peer=peer_seconds)
    return row | {"ratio": peer_seconds / seconds}, fit, peer


def one_start(shape):
    X, truth = clusters(*shape, spread=3.0)
    identities = np.broadcast_to(np.eye(shape[1]), truth.covariances.shape)
    return X, bmlip.Mixture(np.full(shape[2], 1 / shape[2]), truth.means + 0.3, identities)


def em():
    """20 EM iterations from one start, whole call"""
    for kind in ("full", "diag"):
        for shape in SHAPES:
            X, start = one_start(shape)
            model = GaussianMixture(
                shape[2], covariance_type=kind, max_iter=ITERATIONS, tol=0, reg_covar=0,
                init_params="random_from_data", weights_init=start.weights, means_init=start.means,
                precisions_init=start.covariances if kind == "full" else start.deviations,
            )  # fmt: skip
            ours = partial(bmlip.fit_em, X, shape[2], kind, start, max_iter=ITERATIONS, tol=0)
            row, fit, peer = versus(shape, ours, partial(model.fit, X))
            yield row | {"type": kind, "difference": fit.log_likelihood / len(X) - peer.score(X)}


def vb():
    """20 VB iterations from one start, whole call"""
    for shape in SHAPES:
        X, start = one_start(shape)
        model = BayesianGaussianMixture(
            n_components=shape[2], max_iter=ITERATIONS, tol=0, init_params="random_from_data",
            weight_concentration_prior_type="dirichlet_distribution", random_state=0,
        )  # fmt: skip
        ours = partial(bmlip.fit_vb, X, shape[2], init=start, max_iter=ITERATIONS, tol=0)
        yield versus(shape, ours, partial(model.fit, X))[0]


def default_fit(shape, spread, **peer_options):
    X, _ = clusters(*shape, spread=spread)
    model = GaussianMixture(shape[2], random_state=0, **peer_options)
    row, fit, peer = versus(shape, partial(bmlip.fit_em, X, shape[2]), partial(model.fit, X))
    return row | {"spread": spread, "nats ahead": fit.log_likelihood - peer.score(X) * len(X)}


def small():
    """A default fit, against n_init=32, tol=1e-7"""
    for shape in [(70, 2, 3), (100, 1, 2), (150, 4, 3), (200, 5, 4), (270, 2, 2), (300, 3, 5)]:
        for spread in (2.0, 5.0):
            yield default_fit(shape, spread, n_init=32, tol=1e-7)


def optima():
    """Default fits to the real problems in $BMLIP_DATA/optima, against n_init=32, tol=1e-7"""
    folder = Path(os.environ["BMLIP_DATA"], "optima")
    for problem in json.loads((folder / "optima.json").read_text()):
        X = pd.read_csv(folder / f"{problem['dataset']}.csv")[problem["columns"]].dropna().values
        k, kind = problem["k"], problem["covariance"]
        model = GaussianMixture(k, covariance_type=kind, n_init=32, tol=1e-7, random_state=0)
        calls = partial(bmlip.fit_em, X, k, kind), partial(model.fit, X)
        row, fit, peer = versus((*X.shape, k), *calls, seconds=0.3)
        yield row | {
            "type": kind,
            "reached": fit.log_likelihood >= problem["best"] - 0.1,
            "peer reached": peer.score(X) * len(X) >= problem["best"] - 0.1,
        }


def large():
    """A default fit, against one default start"""
    for shape in [(10**6, 2, 3), (10**6, 3, 12), (10**6, 8, 5), (10**6, 24, 4)]:
        for spread in (2.0, 8.0):
            yield default_fit(shape, spread)


def predict():
    """logpdf and predict_proba"""
    for shape in [(10**6, 2, 3), (10**6, 8, 8), (10**6, 32, 4)]:
        X, truth = clusters(*shape)
        model = GaussianMixture(shape[2], random_state=0).fit(X[:5000])
        for ours, theirs in [("logpdf", "score_samples"), ("predict_proba", "predict_proba")]:
            calls = partial(getattr(truth, ours), X), partial(getattr(model, theirs), X)
            yield versus(shape, *calls)[0] | {"call": ours}


def memory():
    """Peak memory of a default fit in MB, input included, and its time"""
    for shape in [(n, dim, 3) for dim in (1, 2, 8) for n in (10**6, 10**7)]:
        X, _ = clusters(*shape)
        for fit in (bmlip.fit_em, bmlip.fit_vb):
            seconds, _ = timed(partial(fit, X, 3))
            tracemalloc.start()
            fit(X, 3)
            peak = tracemalloc.get_traced_memory()[1] + X.nbytes
            tracemalloc.stop()
            yield {"shape": shape, "fit": fit.__name__, "peak": peak / 1e6,
                   "allowed": 3 * X.nbytes / 1e6 + 100, "seconds": seconds}  # fmt: skip


if __name__ == "__main__":
    main(em, vb, small, optima, large, predict, memory)
