import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import dal_wild as dw

X, POOL = np.split(np.random.default_rng(0).uniform(0, 1, (80, 2)), [20])
Y = X @ [1.0, 2.0]
GOOD = {"method": "gsxy", "pool": POOL, "k": 5, "x": X, "y": Y, "model": LinearRegression().fit(X, Y)}


def spoil(array, value):
    array = array.copy()
    array[3] = value
    return array


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"method": "gsyx"}, "Unknown method 'gsyx'. Did you mean"),
        ({"method": "QBC"}, "Did you mean 'qbc'"),
        ({"k": 61}, "k = 61 is larger than the pool, which has 60"),
        ({"k": 0}, "k must be a whole number"),
        ({"pool": spoil(POOL, np.nan)}, "pool holds NaN at row 3"),
        ({"x": spoil(X, np.inf)}, "x holds infinity at row 3"),
        ({"y": spoil(Y, np.nan)}, "y holds NaN at row 3"),
        ({"x": X[:, :1]}, r"x must have shape \(n, 2\)"),
        ({"y": Y[:-1]}, "x has 20 rows but y has 19"),
        ({"y": None}, "needs labelled points"),
        ({"model": None}, "needs a fitted model with `predict`"),
        ({"method": "qbc", "model": SimpleNamespace(predict=np.sum)}, "needs a fitted model with `predict_members`"),
        ({"method": "qbc", "y": None}, "fitted to the labelled points: pass x and y"),
        ({"method": "qbc", "model": dw.Ensemble(members=1)}, "at least two members"),
        ({"method": "emoc"}, "needs a fitted dal_wild.Ensemble"),
        ({"model": dw.Ensemble()}, "not fitted"),
        ({"model": SimpleNamespace(predict=lambda x: x)}, r"prediction must have shape \(n, 1\)"),
        ({"model": SimpleNamespace(predict=lambda x: x[:, 0] * np.nan)}, "prediction holds NaN"),
        ({"method": lambda context: [0] * context.k}, "must return 5 distinct indices"),
        ({"method": lambda context: [-1, 0, 1, 2, 3]}, "from 0 to 59"),
        ({"method": lambda context: np.arange(5.0)}, "must return 5 distinct indices"),
        ({"method": lambda context: context.pool.fill(0)}, "read-only"),
    ],
)
def test_bad_input_names_the_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        dw.select(**GOOD | change)


@pytest.mark.parametrize("method", ["gsx", "gsxy", "dacs"])
def test_a_columns_unit_changes_no_pick(method):
    def convert(points):
        return points * [1e6, 1e-8] + [1e5, 0]

    converted = {"pool": convert(POOL), "x": convert(X)}
    converted["model"] = SimpleNamespace(predict=lambda x: GOOD["model"].predict((x - [1e5, 0]) / [1e6, 1e-8]))
    assert np.array_equal(dw.select(**GOOD | converted | {"method": method}), dw.select(**GOOD | {"method": method}))


@pytest.mark.parametrize("space", [None, dw.Space({"a": dw.Real(1e-3, 1, log=True), "b": (0, 1)})])
def test_a_method_sees_scaled_points_and_the_model_sees_the_callers(space):
    seen = []

    def method(context):
        assert np.abs(context.pool).max() <= 1 + 1e-12
        context.model.predict(context.pool), context.model.predict(context.pool[:7])
        return range(context.k)

    dw.select(method, POOL, 5, model=SimpleNamespace(predict=lambda x: seen.append(x) or x[:, 0]), space=space)
    assert np.array_equal(seen[0], POOL)
    np.testing.assert_allclose(seen[1], POOL[:7])


@pytest.mark.parametrize("method", ["gsx", "dacs"])
def test_with_nothing_labelled_the_picks_still_spread(method):
    picks = dw.select(method, np.linspace(1, 2, 101), k=3)
    assert np.diff(np.sort(picks)).min() >= 25


def test_imports_stay_light():
    script = """
import sys
import dal_wild as dw, dal_wild.cli.main
assert not {"torch", "altair", "dask", "pandas"} & set(sys.modules)
sys.modules.update(dict.fromkeys(["altair", "dask", "distributed", "papermill", "nbdev", "fastcore", "pooch"]))
assert len(dw.run_al("foil", "cluster_var", 2, steps=1, preset="tiny").x) == 120
"""
    subprocess.run([sys.executable, "-c", script], check=True)
