"""The exercises of lesson 5: tools for answering the archaeologists."""

from typing import Any

import numpy as np
from numpy.random import Generator

from ..inference.arrays import LOG_2PI, Array
from .inputs import matrices, normalised, points, soft_labels
from .record import Exercise, Lesson, Mistake, Question, Sizes


def component_ages(r: Array, ages: Array) -> Array:
    dated = ~np.isnan(ages)
    return ages[dated] @ r[dated] / r[dated].sum(0)


COMPONENT_AGES = Exercise(
    component_ages,
    points=1,
    inputs=lambda rng, s: (soft_labels(rng, s), np.r_[np.nan, rng.uniform(40, 400, s.N - 1)]),
    hints=[
        "It is the M-step's weighted mean, applied to the ages of the dated sites.",
        "With dated = ~np.isnan(ages): ages[dated] @ r[dated] / r[dated].sum(axis=0)",
    ],
    mistakes=[
        Mistake(
            "One missing age turns every mean into NaN. Leave the undated sites out.",
            lambda r, ages: ages @ r,
        ),
        Mistake(
            "Undated sites still count in the denominator, as if their age were zero.",
            lambda r, ages: np.nan_to_num(ages) @ r / r.sum(0),
        ),
        Mistake(
            "It gives each site wholly to one component. Weight by the responsibilities.",
            lambda r, ages: component_ages(np.eye(r.shape[1])[r.argmax(1)], ages),
        ),
    ],
)


def cross_table(r: Array, groups: Array) -> Array:
    return (np.unique(groups)[:, None] == groups) @ r


CROSS_TABLE = Exercise(
    cross_table,
    points=1,
    inputs=lambda rng, s: (soft_labels(rng, s), 3 + 7 * (rng.permutation(s.N) % (s.K + 2))),
    hints=[
        "np.unique(groups) lists the groups in rising order. They need not be 0, 1, 2, ...",
        "np.array([r[groups == g].sum(axis=0) for g in np.unique(groups)])",
    ],
    mistakes=[
        Mistake(
            "It counts each site wholly in one component. Add up the responsibilities.",
            lambda r, groups: cross_table(np.eye(r.shape[1])[r.argmax(1)], groups),
        ),
        Mistake(
            "Each row is a mean, where a sum is wanted: the expected number of sites.",
            lambda r, groups: cross_table(r, groups) / cross_table(r, groups).sum(1, keepdims=True),
        ),
    ],
)


def model_probabilities(free_energies: Array) -> Array:
    return normalised(-free_energies[None])[0]


MODEL_PROBABILITIES = Exercise(
    model_probabilities,
    points=1,
    inputs=lambda rng, s: (rng.normal(20, 1, s.K),),
    extreme=lambda free_energies: (np.r_[free_energies + 5000, 7000],),
    hints=[
        "F stands in for -ln p(X | K), so this is an E-step over models, with equal weights.",
        "np.exp(-free_energies - logsumexp(-free_energies))",
    ],
    mistakes=[
        Mistake(
            "It favours the highest free energy. Lower is better: use exp(-F).",
            lambda free_energies: model_probabilities(-free_energies),
        ),
        Mistake(
            "It halves the free energies. That is for BIC, which is on twice this scale.",
            lambda free_energies: model_probabilities(free_energies / 2),
        ),
    ],
)


def _axes(Z: Array) -> tuple[Array, Array]:
    return np.linalg.eigh(np.cov(Z.T))


def main_axis(Z: Array) -> tuple[Array, float]:
    values, vectors = _axes(Z)
    return vectors[:, -1], values[-1] / values.sum()


def _slanted(rng: Generator, s: Sizes) -> tuple[Array]:
    s = s._replace(D=s.D + 2)
    Z = points(rng, s) @ matrices(rng, s)[0]
    if s.K == 4:  # a narrow, uncorrelated column, which an unsorted solver such as eig puts first
        Z = np.vstack([np.insert(Z, 0, side, axis=1) for side in (-0.1, 0.1)])
    return (Z - Z.mean(0),)


MAIN_AXIS = Exercise(
    main_axis,
    points=2,
    inputs=_slanted,
    returns=("the direction", "the share"),
    tidy=lambda parts: [np.sign(parts[0][0]) * np.array(parts[0]), *parts[1:]],  # either sign
    hints=[
        "The direction is the eigenvector of the covariance with the largest eigenvalue.",
        "np.cov wants variables in rows: np.cov(Z.T). np.linalg.eigh puts the largest last.",
        "vectors[:, -1], values[-1] / values.sum()",
    ],
    mistakes=[
        Mistake(
            "It takes a row of the eigenvectors' matrix. The eigenvectors are its columns.",
            lambda Z: (_axes(Z)[1][-1], 0),
        ),
        Mistake(
            "That is the axis of least variance. eigh puts the largest last; eig does not sort.",
            lambda Z: (_axes(Z)[1][:, 0], 0),
        ),
        Mistake(
            "The share is one of standard deviations, where one of variances is wanted.",
            lambda Z: (main_axis(Z)[0], np.sqrt(_axes(Z)[0][-1]) / np.sqrt(_axes(Z)[0]).sum()),
        ),
    ],
)


def _regression(y: Array, design: Array, extra: int = 1) -> float:
    N, P = design.shape
    variance = ((y - design @ np.linalg.lstsq(design, y)[0]) ** 2).mean()
    return float((P + extra) * np.log(N) + N * (LOG_2PI + np.log(variance) + 1))


def regression_bic(y: Array, design: Array) -> float:
    return _regression(y, design)


REGRESSION_BIC = Exercise(
    regression_bic,
    points=2,
    inputs=lambda rng, s: (rng.normal(1, 3, s.N), points(rng, s)),
    hints=[
        "np.linalg.lstsq(design, y)[0] gives the coefficients, and from them the residuals.",
        "With variance = (residuals**2).mean(), the log-likelihood is "
        "-N / 2 * (np.log(2 * np.pi * variance) + 1).",
        "(design.shape[1] + 1) * np.log(N) - 2 * log_likelihood",
    ],
    mistakes=[
        Mistake(
            "It does not count the noise variance, which is a parameter too.",
            lambda y, design: _regression(y, design, extra=0),
        ),
        Mistake(
            "The log-likelihood lacks its constants. Keep -(N/2)(ln 2π + 1).",
            lambda y, design: regression_bic(y, design) - len(y) * (LOG_2PI + 1),
        ),
        Mistake(
            "σ² is the sum of the squared residuals, where it should be their mean.",
            lambda y, design: regression_bic(y, design) + len(y) * np.log(len(y)),
        ),
        Mistake(
            "It adds a column of ones. Use the design as it is given.",
            lambda y, design: regression_bic(y, np.column_stack([design, y**0])),
        ),
    ],
)


def _correlations(x: Array, ys: Array) -> Array:
    """The correlation of x with each row of ys."""
    return np.array([np.corrcoef(x, y)[0, 1] for y in ys])


def _p_value(x: Array, y: Array, shuffles: Array, size: Any = np.abs, own: int = 1) -> float:
    observed, *shuffled = size(_correlations(x, np.vstack([y, y[shuffles]])))
    return float((own + (np.array(shuffled) >= observed).sum()) / (own + len(shuffles)))


def permutation_p_value(x: Array, y: Array, shuffles: Array) -> float:
    return _p_value(x, y, shuffles)


def _weakly_related(rng: Generator, s: Sizes) -> tuple[Array, Array]:
    """Two variables whose correlation is about -0.3."""
    x, noise = rng.normal(size=(2, s.N))
    return x, noise - (np.polyfit(x, noise, 1)[0] + 0.3 * noise.std() / x.std()) * x


PERMUTATION_P_VALUE = Exercise(
    permutation_p_value,
    points=2,
    inputs=lambda rng, s: (
        *_weakly_related(rng, s),
        np.array([rng.permutation(s.N) for _ in range(10 * s.K)]),
    ),
    hints=[
        "Each row of `shuffles` reorders y, as y[row], while x stays as it is.",
        "np.corrcoef(x, y)[0, 1] is the correlation. Compare absolute values.",
        "(1 + the number of shuffles at least as strong as the data) / (1 + len(shuffles))",
    ],
    mistakes=[
        Mistake(
            "It compares signed correlations. A strong one of either sign counts: use abs.",
            lambda x, y, shuffles: _p_value(x, y, shuffles, size=np.positive),
        ),
        Mistake(
            "The data's own order is not counted. Add 1 above and below, so that p is never 0.",
            lambda x, y, shuffles: _p_value(x, y, shuffles, own=0),
        ),
        Mistake("It shuffles x along with y, which leaves the pairs intact.", lambda *given: 1),
    ],
)


def _slopes(x: Array, y: Array, resamples: Array) -> Array:
    return np.array([np.polyfit(x[rows], y[rows], 1)[0] for rows in resamples])


def slope_interval(x: Array, y: Array, resamples: Array) -> Array:
    return np.percentile(_slopes(x, y, resamples), [2.5, 97.5])


SLOPE_INTERVAL = Exercise(
    slope_interval,
    points=2,
    inputs=lambda rng, s: (*_weakly_related(rng, s), rng.integers(s.N, size=(10 * s.K, s.N))),
    hints=[
        "Each row of `resamples` picks sites, as x[row] and y[row], so the pairs stay together.",
        "np.polyfit(x, y, 1)[0] is the slope of y against x.",
        "np.percentile(slopes, [2.5, 97.5])",
    ],
    mistakes=[
        Mistake(
            "That is a 90% interval. A 95% one leaves 2.5% at each end.",
            lambda *given: np.percentile(_slopes(*given), [5, 95]),
        ),
        Mistake(
            "np.percentile takes percentages, such as 2.5, not fractions.",
            lambda *given: np.percentile(_slopes(*given), [0.025, 0.975]),
        ),
        Mistake(
            "It resamples y but not x, which breaks up the pairs.",
            lambda x, y, resamples: np.percentile(np.polyfit(x, y[resamples].T, 1)[0], [2.5, 97.5]),
        ),
        Mistake(
            "It is the slope of x against y. It should be the other way round.",
            lambda x, y, resamples: slope_interval(y, x, resamples),
        ),
    ],
)

LESSON = Lesson(
    "05_did_stone_tools_improve",
    (
        COMPONENT_AGES,
        CROSS_TABLE,
        MODEL_PROBABILITIES,
        MAIN_AXIS,
        REGRESSION_BIC,
        PERMUTATION_P_VALUE,
        SLOPE_INTERVAL,
    ),
    (Question("conclusion", 6),),
)
