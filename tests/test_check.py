"""check, hint, use and progress, called as from a notebook."""

import pytest

from bmlip.exercises import notebook

SETUP = """
import matplotlib.pyplot as plt, numpy as np, pandas as pd, bmlip
from scipy.special import softmax
from bmlip.exercises import em, failures
def log_gaussian(X, means, variances): raise NotImplementedError
"""
E_STEP = "def e_step(X, w, m, v): "
PLOT = """def plot_mean_evolution(ax, ms, Cs, k, d):
 m, s, t = ms[:, k, d], Cs[:, k, d, d] ** 0.5, range(1, len(ms) + 1)
 """
LABELS = "\n ax.set(xlabel='t', ylabel='m')"


@pytest.fixture
def cell(capsys):
    namespace = {}
    exec(SETUP, namespace)

    def run(source):
        exec(source, namespace)
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    "answer, phrase",
    [
        (E_STEP + "return softmax(np.log(w) + log_gaussian(X, m, v), axis=1)", "passed"),
        (E_STEP + "return pd.DataFrame(em.e_step(X, w, m, v))", "passed"),
        (E_STEP + "return em.e_step(X, w, m, v).astype('f4').tolist()", "passed"),
        (E_STEP + "raise NotImplementedError", "not attempted"),
        (
            E_STEP + "p = w * np.exp(log_gaussian(X, m, v)); return p / p.sum(1)[:, None]",
            "underflow",
        ),
        (
            E_STEP + "p = np.exp(log_gaussian(X, m, v)); return p / p.sum(1)[:, None]",
            "weights are left",
        ),
        (E_STEP + "return em.e_step(X, w, m, v).T", "transposed"),
        (E_STEP + "return 'done'", "type str"),
        (E_STEP + "return [[1], [1, 2]]", "docstring"),
        (E_STEP + "raise SystemExit", "SystemExit"),
        (E_STEP + "return e_step", "type function"),
        ("def e_step(X): return X", "TypeError"),
        ("K = 3\n" + E_STEP + "return em.e_step(X, w, m, v)[:, range(K)]", "notebook's own K"),
        ("def m_step(X, r): return [part[::-1] for part in em.m_step(X, r)]", "passed"),
        ("def m_step(X, r): return em.m_step(X, r)[::-1]", "order"),
        ("def split_mean(m, S): return failures.split_mean(m, S)[::-1]", "passed"),
        ("def update_weights(r, prior): prior.mean[0] += 1", "`prior` in place"),
        (PLOT + "ax.errorbar(t, m, s, capsize=2); ax.axhline(0)" + LABELS, "passed"),
        (PLOT + "ax.scatter(t, m); ax.plot(t, m - s, t, m + s)" + LABELS, "passed"),
        (PLOT + "ax.plot(t, m); ax.fill_between(t, m - s, m + s)", "label both axes"),
        (PLOT + "ax.plot(t, m); ax.fill_between(t, -s, s)" + LABELS, "not the band"),
        (PLOT + "plt.plot(t, m)", "drew nothing"),
    ],
)
def test_what_check_says(cell, answer, phrase):
    name = answer.split("def ")[1].split("(")[0]
    said = cell(f"{answer}\nbmlip.check({name})")
    assert phrase in said and ("passed" in said) == (phrase == "passed")


def test_check_never_raises_on_what_is_no_exercise(cell):
    assert cell("bmlip.check(3); bmlip.check(None); bmlip.hint('x')").count("no exercise") == 3


def test_being_stuck_blocks_nothing(cell):
    cell(E_STEP + "return softmax(np.log(w) + log_gaussian(X, m, v), axis=1)\nstub = log_gaussian")
    cell("X, w, m, v = np.zeros((4, 1)), np.array([0.2, 0.8]), np.zeros((2, 1)), np.ones((2, 1))")
    assert cell("assert np.allclose(bmlip.use(e_step)(X, w, m, v), w)") == ""
    assert "the course's log_gaussian" in cell("bmlip.use(log_gaussian)(X, m, v)")
    assert "3 of 17" in cell("bmlip.progress(); assert log_gaussian is stub")
    with pytest.raises(AssertionError, match="log_gaussian: not attempted"):
        cell("bmlip.require(1)")


def test_hints_come_one_at_a_time(cell):
    notebook._hints_given.clear()
    assert [cell("bmlip.hint('e_step')").count("Hint") for _ in range(4)] == [1, 2, 3, 3]
