"""Draw the README's figure: lesson 1's run of EM."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import bmlip

bmlip.use_course_style()
X = bmlip.datasets.clusters()[["x1", "x2"]]
X -= X.mean()
centres = np.random.default_rng(1).uniform(X.min(), X.max(), size=(3, 2))
fit = bmlip.fit_em(X, 3, "diag", init=bmlip.Mixture([1 / 3] * 3, centres, [np.diag(X.var())] * 3))

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.4), width_ratios=[3, 2], layout="tight")
bmlip.plot_paths(X, fit, ax=left)
bmlip.plot_objective(fit, ax=right)
figure.savefig(Path(__file__).with_name("em.png"), dpi=100)
