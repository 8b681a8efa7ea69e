import matplotlib
import pytest

from bmlip import datasets

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    import matplotlib.pyplot as plt

    with matplotlib.rc_context():
        yield
    plt.close("all")


@pytest.fixture
def flakes():
    try:
        return datasets.stone_flakes()
    except datasets.DataUnavailable:
        pytest.skip("the real stone flakes are not in BMLIP_DATA or the download cache")
