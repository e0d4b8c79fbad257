import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import LinearRegression

import dal_wild as dw
from dal_wild.learner.ensemble import DivergenceError

SMALL = {"steps": 3, "preset": "tiny", "n_test": 200}


def recorded():
    """A problem, and the list of everything that its oracle is asked."""
    asked = []

    def oracle(x):
        asked.append(x)
        return np.sin(x[:, 0]) * x[:, 1]

    return dw.Problem("mine", oracle, bounds={"a": (0, 3), "b": (5, 50)}), asked


def spy(name, pools):
    def method(context):
        pools.append(context.pool)
        return dw.METHODS[name](context)

    return method


def test_methods_share_the_start_the_pools_and_the_test_set():
    (first, first_asked), (second, second_asked), small, large = recorded(), recorded(), [], []
    a, b = dw.run_al(first, spy("bald", small), 2, **SMALL), dw.run_al(second, spy("gsxy", large), 8, **SMALL)
    assert np.array_equal(a.x[:80], b.x[:80])
    assert np.array_equal(first_asked[1], second_asked[1])
    assert a.curve["mse"][0] == b.curve["mse"][0]
    assert a.curve["mse"][1] != b.curve["mse"][1]
    assert [len(pool) for pool in small + large] == [80] * 3 + [320] * 3
    assert all(np.array_equal(part, whole[:80]) for part, whole in zip(small, large, strict=True))
    assert not np.array_equal(small[0], small[1])
    random = dw.run_al(first, "random", 64, **SMALL)
    assert np.array_equal(first.space.encode(random.x[80:]), np.vstack([pool[:40] for pool in large]))
    assert not np.array_equal(dw.run_al(first, "random", seed=1, **SMALL).x[:80], random.x[:80])


@pytest.mark.parametrize("method", dw.METHODS)
def test_the_oracle_labels_exactly_the_start_the_test_set_and_the_picks(method):
    problem, asked = recorded()
    run = dw.run_al(problem, method, 4, **SMALL)
    start, test, *batches = asked
    assert [len(x) for x in asked] == [80, 200, 40, 40, 40]
    assert np.array_equal(np.vstack([start, *batches]), run.x)
    assert cdist(test, run.x).min() > 0


def test_a_method_cannot_change_the_regressor():
    """Replaying a method's picks without its auxiliary models gives the same curve."""
    for name in ("bald", "learning_loss", "emoc"):
        picks = []

        def record(context, name=name, picks=picks):
            picks.append(dw.METHODS[name](context))
            return picks[-1]

        curve = dw.run_al("robo", record, 4, **SMALL).curve
        pd.testing.assert_frame_equal(dw.run_al("robo", lambda _, picks=picks: picks.pop(0), 4, **SMALL).curve, curve)


def test_the_curve_holds_the_true_error_and_spacing():
    asked, stack = [], dw.get_problem("stack")
    problem = dw.Problem("stack", lambda x: asked.append(x) or stack(x), stack.space)
    run = dw.run_al(problem, "gsx", 4, steps=2, preset="tiny")
    assert run.curve[["step", "n_labeled"]].to_numpy().tolist() == [[0, 80], [1, 120], [2, 160]]
    assert run.curve["mse"][2] == pytest.approx(np.mean((run.model.predict(asked[1]) - stack(asked[1])) ** 2))
    batch = (run.x[-40:] - 27.5) / 22.5
    assert run.curve["div"][2] == pytest.approx(np.sort(cdist(batch, batch))[:, 1].mean())
    assert np.isnan(run.curve["div"][0])


@pytest.mark.parametrize(
    ("name", "n_test", "tolerance"),
    [("sine", 1, 1e-9), ("robo", 500, 1e-9), ("stack", 500, 1e-5), ("stack", 6000, 1e-2)],
)
def test_the_curve_holds_the_other_measures_of_the_error(name, n_test, tolerance):
    """The last case has over a million errors, so its quantile comes from a part of them."""
    asked = []
    oracle = dw.get_problem(name)
    problem = dw.Problem(name, lambda x: asked.append(x) or oracle(x), oracle.space)
    run = dw.run_al(problem, "random", steps=1, n_test=n_test, preset="tiny")
    errors = np.abs(run.model.predict(asked[1]) - oracle(asked[1]))
    last = run.curve.iloc[-1]
    assert last["mae"] == pytest.approx(errors.mean(), rel=1e-5)
    assert last["max_error"] == pytest.approx(errors.max(), rel=1e-5)
    assert last["q95_error"] == pytest.approx(np.quantile(errors, 0.95), rel=tolerance)


def test_a_kept_start_changes_nothing_and_a_short_run_starts_a_long_one():
    sine = dw.get_problem("sine")
    fresh = dw.run_al(dw.Problem("sine", sine.fn, sine.space), "qbc", 4, **SMALL).curve
    dw.run_al("sine", "gsx", 4, **SMALL | {"steps": 0}).x[:] = 0
    pd.testing.assert_frame_equal(dw.run_al("sine", "qbc", 4, **SMALL).curve, fresh, check_exact=True)
    pd.testing.assert_frame_equal(
        dw.run_al("sine", "qbc", 4, **SMALL | {"steps": 2}).curve, fresh[:3], check_exact=True
    )


def test_mixed_inputs_reach_the_oracle_in_their_own_units():
    bounds = {"p": dw.Real(1, 1e6, log=True), "n": dw.Integer(1, 4), "alloy": dw.Categorical(["steel", "brass"])}
    problem = dw.Problem("mixed", lambda x: np.log10(x[:, 0]) * x[:, 1] + 10 * x[:, 2], bounds)
    run = dw.run_al(problem, "gsxy", 8, steps=2, n_test=300)
    assert set(run.x[:, 1]) == {1, 2, 3, 4}
    assert run.curve["mse"].iloc[-1] < 1e-3 * run.y.var()


def test_the_papers_effect_on_sine():
    cells = [("random", np.nan, None), ("qbc", 64, 64), ("gsx", 64, 64)]
    curves = [
        dw.run_al("sine", method, given, seed, steps=8).curve.assign(
            problem="sine", method=method, gamma=gamma, seed=seed
        )
        for seed in (0, 1)
        for method, gamma, given in cells
    ]
    summary = dw.summarize(pd.concat(curves)).set_index("method")
    assert summary.loc["qbc", "nauc"] > 1.3
    assert summary.loc["qbc", "ndiv"] < 0.5
    assert summary.loc["gsx", "nauc"] < 0.9


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"problem": "robot"}, "Did you mean 'robo'"),
        ({"method": "qbcdiv"}, "Did you mean 'qbc_div'"),
        ({"preset": "lapton"}, "Did you mean 'laptop'"),
        ({"gamma": 0.5}, "gamma must be a number of at least 1"),
        ({"gamma": 0, "method": "random"}, "gamma must be a number of at least 1"),
        ({"gamma": np.nan}, "gamma must be a number"),
        ({"gamma": "32"}, "gamma must be a number"),
        ({"gamma": None}, "needs gamma"),
        ({"gamma": np.inf}, "the limit is"),
        ({"seed": -1}, "seed must be"),
        ({"steps": 1.5}, "steps must be"),
        ({"k": 0}, "k must be"),
        ({"budget": 50}, "cannot be below the start's 80"),
        ({"budget": 10**12}, "the limit is"),
        ({"noise": -0.1}, "noise must be"),
        ({"noise": "10%"}, "noise must be"),
        ({"learner": LinearRegression}, "not a class"),
        ({"learner": LinearRegression(), "method": "bait"}, "gradients"),
        ({"learner": dw.Ensemble(members=1), "method": "qbc"}, "member"),
        ({"device": "gpu"}, "Unknown device"),
        ({"preset": dw.Ensemble(members=0)}, "members must be"),
    ],
)
def test_bad_input_fails_before_any_label(change, cause):
    problem, asked = recorded()
    with pytest.raises(ValueError, match=cause):
        dw.run_al(**{"problem": problem, "method": "gsx", "gamma": 2} | change)
    assert not asked


def test_divergence_is_never_a_point_on_a_curve():
    with pytest.raises(DivergenceError):
        dw.run_al("robo", "random", preset=dw.Ensemble(hidden=(8, 8), steps=20, learning_rate=1e8))


def test_a_budget_ends_every_run_at_the_same_labels():
    for k, labels in ((40, [80, 120, 150]), (70, [80, 150]), (500, [80, 150])):
        run = dw.run_al("robo", "gsx", 2, preset="tiny", k=k, budget=150, n_test=50)
        assert run.curve["n_labeled"].tolist() == labels
        assert len(np.unique(run.x, axis=0)) == 150


def test_noise_touches_the_labels_and_not_the_test_set():
    plane = dw.Problem("plane", lambda x: x * [1, 1000], {"a": (0, 1), "b": (0, 1)})
    settings = {"learner": LinearRegression(), "k": 1000, "steps": 2, "noise": 0.2}
    run, other = dw.run_al(plane, "random", **settings), dw.run_al(plane, "gsx", 1, **settings)
    errors = run.y - plane(run.x)
    assert errors.std(axis=0) == pytest.approx(0.2 * np.array([1, 1000]) / 12**0.5, rel=0.06)
    assert errors[:80].all()
    np.testing.assert_allclose(other.y - plane(other.x), errors, atol=1e-9)  # methods meet the same noise
    assert run.curve["mse"].iloc[-1] < 0.02 * np.mean(errors**2)  # a noisy test set would keep it above that mean


def test_the_learner_that_is_passed_is_the_one_that_is_scored():
    problem, asked = recorded()
    run = dw.run_al(problem, "gsx", 2, steps=1, preset=LinearRegression(), n_test=300)
    line, test = LinearRegression().fit(run.x, run.y), asked[1]
    assert run.curve["mse"][1] == pytest.approx(np.mean((line.predict(test) - problem(test)) ** 2))
    assert run.test_variance == pytest.approx(problem(test).var())


def test_a_subclass_is_scored_by_its_own_predictions():
    class Offset(dw.Ensemble):
        def predict(self, X):
            return super().predict(X) + 100

    run = dw.run_al("robo", "random", steps=0, learner=Offset(hidden=(8,), members=2, steps=20), n_test=50)
    assert run.curve["mse"][0] == pytest.approx(100**2, rel=0.05)


@pytest.mark.parametrize(
    ("learner", "method"),
    [
        (GaussianProcessRegressor(alpha=1e-6), "auto"),
        (RandomForestRegressor(10), "qbc"),
        (torch.nn.Sequential(torch.nn.Linear(4, 16), torch.nn.Tanh(), torch.nn.Linear(16, 2)), "gsxy"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_any_learner_learns_and_repeats(learner, method):
    first, again = (dw.run_al("robo", method, 4, steps=1, learner=learner, k=10, n_test=200) for _ in range(2))
    assert first.curve["mse"].iloc[-1] < 0.5 * first.test_variance
    pd.testing.assert_frame_equal(first.curve, again.curve, check_exact=True)
