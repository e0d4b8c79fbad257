from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

import dal_wild as dw
from dal_wild.learner.ensemble import DivergenceError
from dal_wild.learner.nn.outputs import fit_outputs
from dal_wild.learner.presets import PRESETS, get_learner

X = np.random.default_rng(0).uniform(-1, 1, (120, 2))
Y = np.sin(2 * X[:, 0]) * X[:, 1]


def small(**settings):
    return dw.Ensemble(**{"hidden": (16, 16), "members": 3, "steps": 150, "random_state": 0} | settings)


ROUNDING = "networks compute in float32, and with some BLAS a row's rounding depends on its place in the block"


@parametrize_with_checks(
    [small(members=2, steps=60, learning_rate=0.03)],
    expected_failed_checks=lambda _: dict.fromkeys(
        ["check_methods_subset_invariance", "check_methods_sample_order_invariance"], ROUNDING
    ),
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_members_differ_and_average_to_the_prediction():
    model, x = small().fit(X, Y), np.tile(X, (5, 1))
    members = model.predict_members(x)
    assert members.shape == (3, 600, 1)
    assert members.std(axis=0).min() > 0
    np.testing.assert_allclose(members.mean(axis=0)[:, 0], model.predict(x), atol=1e-12)
    np.testing.assert_allclose(model.predict(x), np.tile(model.predict(X), 5), atol=1e-6)
    assert model.score(X, Y) > 0.95


def test_units_make_no_difference():
    plain = small().fit(X, Y).predict(X)
    odd = X * [1e-8, 1e6] + [0, 1e7]
    np.testing.assert_allclose((small().fit(odd, 1e9 + 1e5 * Y).predict(odd) - 1e9) / 1e5, plain, atol=1e-3)


def test_a_warm_start_goes_on_and_a_cold_one_does_not():
    cold, warm = small(steps=30).fit(X, Y), small(steps=30, warm_start=True, warm_steps=60).fit(X, Y)
    first = cold.predict(X)
    assert np.array_equal(cold.fit(X, Y).predict(X), first)
    copy = deepcopy(warm)
    assert np.mean((warm.fit(X, Y).predict(X) - Y) ** 2) < np.mean((first - Y) ** 2) / 2
    assert np.array_equal(copy.fit(X, Y).predict(X), warm.predict(X))


@pytest.mark.parametrize("outputs", [2, 40])
def test_new_output_coordinates_keep_the_predictions(outputs):
    """The second fit sees other labels but barely trains."""
    y = np.column_stack([Y, X]) @ np.random.default_rng(1).normal(size=(3, outputs))
    model = small(hidden=(16, 3), warm_start=True).fit(X, y)
    before = model.predict(X)
    model.set_params(learning_rate=1e-12, warm_steps=1).fit(X[:30], 5 * y[:30] + y[40])
    np.testing.assert_allclose(model.predict(X), before, atol=1e-4)


def test_labels_that_start_constant_and_then_vary():
    model = small(warm_start=True, warm_steps=300).fit(X, np.full(len(X), 7.0))
    assert (model.predict_members(X) == 7).all()
    assert model.fit(X, 1e6 * Y).score(X, 1e6 * Y) > 0.9


def test_gaps_are_left_out_of_the_loss():
    """A gap that counted as the mean would pull the predictions most of the way there."""
    y = np.column_stack([Y, 3 + X[:, 0]])
    lost = np.random.default_rng(1).random(y.shape) < [0.2, 0.7]
    predicted = small(steps=400).fit(X, np.where(lost, np.nan, y)).predict(X)
    assert (np.mean((predicted - y) ** 2, axis=0) < 0.02 * y.var(axis=0)).all()


@pytest.mark.parametrize("optimiser", ["adam", "soap"])
def test_spectra_with_gaps_are_learned_in_the_gaps(optimiser):
    grid = np.linspace(0, 1, 100)
    y = np.sin(4 * grid + X[:, :1]) + X[:, 1:] * grid**2
    lost = (np.arange(100) + np.random.default_rng(1).integers(100, size=(len(y), 1))) % 100 < 50
    model = small(optimiser=optimiser, warm_start=True, warm_steps=300).fit(X[:20], y[:20])
    predicted = model.fit(X, np.where(lost, np.nan, y)).predict(X)
    assert np.mean((predicted - y)[lost] ** 2) < 0.01 * y.var(axis=0).mean()


def test_a_row_with_nothing_measured_changes_nothing():
    with_blanks = small(steps=5).fit(np.vstack([X, 9 * X[:3]]), np.append(Y, [np.nan] * 3))
    assert np.array_equal(with_blanks.predict(X), small(steps=5).fit(X, Y).predict(X))


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "Column 1 of y is all NaN"), (np.inf, "infinity")])
def test_an_output_without_a_number_is_refused(value, cause):
    with pytest.raises(ValueError, match=cause):
        small().fit(X, np.column_stack([Y, np.full(len(Y), value)]))


@pytest.mark.parametrize("name", ["predict", "predict_members"])
def test_networks_are_offered_only_while_they_make_the_predictions(name):
    model = small()
    assert model.networks() is model
    assert type("Renamed", (dw.Ensemble,), {})().networks() is not None
    assert type("Changed", (dw.Ensemble,), {name: lambda self, X: 0})().networks() is None
    setattr(model, name, getattr(small(), name))
    assert model.networks() is None


def test_inference_mode_changes_nothing():
    with torch.inference_mode():
        model = small(steps=5, optimiser="soap", warm_start=True, warm_steps=5).fit(X, Y)
    plain = small(steps=5, optimiser="soap", warm_start=True, warm_steps=5).fit(X, Y)
    assert np.array_equal(model.fit(X, Y).predict(X), plain.fit(X, Y).predict(X))


@given(seed=st.integers(0, 1000), rank=st.integers(1, 8), rows=st.integers(2, 40))
def test_the_basis_is_orthonormal_and_as_good_as_an_svd(seed, rank, rows):
    rng = np.random.default_rng(seed)
    y = 3 + rng.normal(size=(rows, 20)) * 0.5 ** np.arange(20)
    outputs = fit_outputs(y, rank, rng)
    np.testing.assert_allclose(outputs.basis.T @ outputs.basis, np.eye(rank), atol=1e-10)
    best = (np.linalg.svd(y - y.mean(axis=0), compute_uv=False)[rank:] ** 2).sum()
    assert ((outputs.decode(outputs.encode(y)) - y) ** 2).sum() <= 1.3 * best + 1e-12


@pytest.mark.parametrize("rate", [1e3, 1e30])
@pytest.mark.parametrize("optimiser", ["adam", "soap"])
def test_divergence_is_an_error_and_leaves_no_model(rate, optimiser):
    model = small(warm_start=True, optimiser=optimiser).fit(X, Y)
    size = r"(\d[\d.e+]* times the variance of y|not a finite number)"
    with pytest.raises(DivergenceError, match=rf"diverged: a member's error is {size}\. Try"):
        model.set_params(learning_rate=rate).fit(X, Y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"hidden": 48}, "hidden must list"),
        ({"hidden": (8, 0)}, "width in hidden"),
        ({"members": 0}, "members"),
        ({"steps": 2.5}, "steps"),
        ({"learning_rate": -1}, "learning_rate"),
        ({"dropout": 1}, "dropout"),
        ({"optimiser": "sopa"}, "Did you mean 'soap'"),
        ({"device": "gpu"}, "auto, cpu, cuda"),
        ({"head": "convolutional"}, "even number"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        small(**settings).fit(X, Y)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu():
    with pytest.raises(ValueError, match="sees no GPU"):
        small(device="cuda").fit(X, Y)


def test_the_device_is_chosen_once_and_by_size(monkeypatch):
    asked = []
    monkeypatch.setattr("dal_wild.learner.ensemble.get_device", lambda *args: asked.append(args) or torch.device("cpu"))
    small(steps=1, warm_steps=1, warm_start=True).fit(X, Y).fit(X, Y).predict(X)
    assert asked == [("auto", 3 * 2 * 16**2)]


def test_a_warm_start_refuses_another_shape_and_keeps_the_model():
    model = small(warm_start=True).fit(X, Y)
    before = model.predict(X)
    with pytest.raises(ValueError, match="same number of outputs"):
        model.fit(X, X)
    assert np.array_equal(model.predict(X), before)


@pytest.mark.parametrize("preset", PRESETS)
def test_adm_and_its_stand_in_share_a_learner(preset):
    assert get_learner(preset, "adm").get_params() == get_learner(preset, "adm_lite").get_params()
    assert get_learner(preset, "adm").members == {"tiny": 3, "wild": 10}.get(preset, 5)  # wild is the same everywhere


@pytest.mark.parametrize("method", dw.METHODS)
def test_every_method_runs_on_the_papers_convolutional_network(method):
    """The `paper` preset for ADM, with narrower layers and fewer steps."""
    learner = get_learner("paper", "adm_lite").set_params(hidden=(8, 8), members=2, steps=3, warm_steps=2)
    run = dw.run_al("adm_lite", method, 2, steps=1, preset=learner, k=5, n_start=10, n_test=10)
    assert type(run.model.network_.layers[-1]).__name__ == "Upsample"
    assert run.model.predict_members(run.x).shape == (2, 15, 2000)


def test_with_a_space_a_frames_columns_are_taken_by_name():
    space = dw.Space({"a": (-1, 1), "b": (-100, 100)})
    frame = pd.DataFrame({"b": 100 * X[:, 1], "a": X[:, 0]})
    expected = small(space=space).fit(frame[["a", "b"]], Y).predict(frame[["a", "b"]])
    np.testing.assert_array_equal(small(space=space).fit(frame, Y).predict(frame), expected)
    with pytest.raises(ValueError, match="the model's inputs are"):
        small(space=space).fit(frame.rename(columns={"b": "c"}), Y)
