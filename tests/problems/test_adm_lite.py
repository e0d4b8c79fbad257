"""The built-in stand-in: its contract, its physics and its stored calibration."""

import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from dal_wild.problems.adm import lite_fit as fit
from dal_wild.problems.adm.lite import CONSTANTS, absorptivity, adm_lite
from dal_wild.problems.adm.oracle import FREQUENCIES, SPACE, fingerprint

X = SPACE.sample(100, seed=0)
Y = adm_lite(X)
STORED = json.loads(fit.STORED.read_text())


@pytest.fixture(scope="module")
def real():
    try:
        return fit.load_sample()
    except FileNotFoundError as error:
        pytest.skip(f"needs the real ADM rows: {error}")


def test_labels_lie_in_the_unit_interval_even_at_corners():
    corners = SPACE.from_unit(np.random.default_rng(0).integers(0, 2, (200, 14)).astype(float))
    y = adm_lite(np.vstack([X, corners, SPACE.from_unit(np.zeros((1, 14))), SPACE.from_unit(np.ones((1, 14)))]))
    assert y.shape == (302, 2000) and y.min() >= 0 and y.max() <= 1
    assert adm_lite(X[:0]).shape == (0, 2000)


def test_a_label_does_not_depend_on_its_batch():
    assert np.array_equal(adm_lite(X[::-1]), Y[::-1])
    assert np.array_equal(np.vstack([adm_lite(row[None]) for row in X[:40]]), Y[:40])


def test_labels_are_those_of_this_identity():
    """If a formula changes, raise the identity's leading number and renew these figures."""
    assert adm_lite.identity == "1-e0405b3937df17a4"
    np.testing.assert_allclose(Y[:, 300::400].mean(axis=0), [0.04536, 0.53269, 0.621029, 0.747987, 0.846197], atol=1e-5)


def test_identity_follows_the_constants():
    assert fingerprint(CONSTANTS) in adm_lite.identity
    assert fingerprint(CONSTANTS | {"step": CONSTANTS["step"] + 1e-5}) not in adm_lite.identity


@pytest.mark.parametrize("column", range(14), ids=SPACE.names)
def test_every_input_matters(column):
    """Mirroring an input in its range also shows that the sign of a rotation counts."""
    u = np.random.default_rng(0).random((100, 14))
    u[:, column] = 1 - u[:, column]
    assert np.sqrt(np.mean((adm_lite(SPACE.from_unit(u)) - Y) ** 2)) > 1e-3


def test_the_three_bands():
    assert Y[:, FREQUENCIES < 140].max() < 0.03
    assert fit.count_peaks(Y) > 3
    assert Y[:, FREQUENCIES > 300].mean(axis=1).min() > 0.5


def test_a_larger_cell_resonates_lower():
    larger = X * np.r_[[1.05] * 10, [1] * 4]
    assert ((adm_lite(larger) > 0.1).argmax(axis=1) < (Y > 0.1).argmax(axis=1)).all()


def test_turning_a_round_pillar_changes_nothing():
    x = X.copy()
    x[:, 6:10] = x[:, 2:6]
    np.testing.assert_allclose(adm_lite(x), adm_lite(x * np.r_[[1] * 10, [0] * 4]), atol=1e-4)


def test_a_length_must_be_positive():
    with pytest.raises(ValueError, match="period is a length"):
        adm_lite(X * np.r_[1, 0, [1] * 12])


def test_memory_is_little_more_than_the_labels():
    tracemalloc.start()
    y = adm_lite.fn(SPACE.sample(1000, seed=0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y.nbytes + 5e6


def test_imports_are_light():
    code = (
        "import sys, dal_wild.problems.adm.lite, dal_wild.cli.benchmark;"
        "assert not {'torch', 'pandas', 'scipy', 'pooch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_stored_cross_validation_meets_the_target():
    errors = {model: scores["mse"] for model, scores in STORED["held_out"].items()}
    assert errors["adm_lite"] <= 0.009 < errors["ridge regression"] < errors["mean spectrum"]


def test_stored_figures_are_those_of_the_real_rows(real):
    x, y = real
    assert np.mean((adm_lite(x) - y) ** 2) == pytest.approx(STORED["fitted_mse"], rel=1e-4)
    assert fit.cross_validate("mean spectrum", x, y)["mse"] == pytest.approx(STORED["held_out"]["mean spectrum"]["mse"])


def test_calibration_moves_towards_the_constants_that_made_its_data():
    fitted = fit.calibrate(X[:10], Y[:10], evaluations=6)
    before, after = (np.mean((absorptivity(X[10:], constants) - Y[10:]) ** 2) for constants in (fit.START, fitted))
    assert after < 0.7 * before
