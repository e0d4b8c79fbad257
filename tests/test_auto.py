"""`auto` beside its formula by brute force, and as the default method."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from test_method_references import CUBE, make_round

import dal_wild as dw
from dal_wild.methods.auto import draw_shortlist
from dal_wild.methods.sketch import Sketch


def by_brute_force(r, k, seed, pending):
    """The page's formulas, with a full covariance matrix. The first `pending` rows of the pool are picked already."""
    sketch = Sketch(r.model, 400, np.random.default_rng(seed))
    labelled, pool = (sketch.of(points).double().cpu().numpy() for points in (r.x, r.pool))
    scale, spread = np.sqrt((labelled**2).sum(axis=1).mean()), np.sqrt(r.y.var(axis=0).mean())
    labelled, pool, residuals = labelled / scale, pool / scale, (r.y - r.model.predict(r.x)) / spread
    ridge = 1e-6 + 100 * np.sqrt(np.mean(residuals**2)) ** 3
    shared = Ridge(ridge, fit_intercept=False).fit(labelled, residuals).predict(pool).reshape(len(pool), -1)
    size = r.model.predict_members(r.pool).var(axis=0).mean(axis=1) / spread**2 + 3 * (shared**2).mean(axis=1)
    across = pool @ labelled.T
    posterior = pool @ pool.T - across @ np.linalg.solve(labelled @ labelled.T + ridge * np.eye(len(r.x)), across.T)
    factor = np.sqrt(size / posterior.diagonal())
    field, noise = posterior * np.outer(factor, factor), 0.3 / (1 + 4 * ridge) * size[pending:].mean()

    def left(rows):
        gain = field[:, rows] @ np.linalg.solve(field[np.ix_(rows, rows)] + noise * np.eye(len(rows)), field[rows])
        return (field - gain).diagonal()[pending:].sum()

    picks = list(range(pending))
    for _ in range(k):
        picks.append(min(set(range(len(pool))) - set(picks), key=lambda row: left([*picks, row])))
    return [row - pending for row in picks[pending:]]


@pytest.mark.parametrize(("seed", "outputs", "pending"), [(0, 1, 0), (1, 3, 0), (2, 2, 7)])
def test_each_pick_leaves_the_least_expected_error(seed, outputs, pending):
    r = make_round(seed, outputs, n_pool=60)
    x = np.vstack([r.x, r.pool[:pending]])
    y = np.vstack([r.y, r.model.predict(x)[len(r.x) :]])
    picks = dw.select("auto", r.pool[pending:], 8, x=x, y=y, model=r.model, space=CUBE, seed=3, pending=pending)
    assert picks.tolist() == by_brute_force(r, 8, 3, pending)


def test_a_shortlists_weights_are_unbiased():
    rng, priority, totals = np.random.default_rng(0), np.geomspace(0.2, 30, 12), np.zeros(12)
    for _ in range(20_000):
        rows, weights = draw_shortlist(priority, 6, rng)
        totals[rows] += weights
    np.testing.assert_allclose(totals / 20_000, 1, atol=0.1)


def test_a_large_pool_is_searched_to_its_end():
    """Only the last few hundred of 30,000 candidates lie away from the labels."""
    rng = np.random.default_rng(0)
    x, pool = rng.uniform(-1, 0, (60, 1)), np.vstack([rng.uniform(-1, 0, (29_700, 1)), rng.uniform(0.5, 1, (300, 1))])
    assert dw.select(pool=pool, k=3, x=x, y=np.sin(4 * x), seed=0)[0] >= 29_700


def test_units_change_no_pick():
    r, units = make_round(), np.array([1024.0, 1, 1 / 64])
    plain = dw.select(pool=r.pool, k=8, x=r.x, y=r.y, seed=0)
    assert dw.select(pool=r.pool * units, k=8, x=r.x * units, y=r.y * 4096, seed=0).tolist() == plain.tolist()


def test_it_is_the_default_everywhere():
    r, small = make_round(), {"steps": 2, "preset": "tiny", "n_test": 50}
    given = {"pool": r.pool, "k": 5, "x": r.x, "y": r.y, "model": r.model, "seed": 0}
    assert dw.select(**given).tolist() == dw.select("auto", **given).tolist()
    assert np.array_equal(dw.run_al("bess", **small).x, dw.run_al("bess", "auto", gamma=2, **small).x)
    table = pd.DataFrame(r.x, columns=list("abc")).assign(y=r.y)
    for model in (None, LinearRegression()):
        assert set(dw.Campaign("y", data=table, model=model).ask(5)["picked_by"]) == {"dal_wild:auto"}


def test_it_stays_in_a_mixed_space():
    space = {"n": dw.Integer(1, 4), "kind": dw.Categorical(["a", "b", "c"]), "t": dw.Real(1e-3, 1, log=True)}
    problem = dw.Problem("mixed", lambda x: x[:, 0] * np.log(x[:, 2]) + x[:, 1], space)
    for method in ("auto", "sobol"):
        x = dw.run_al(problem, method, steps=2, preset="tiny", n_test=10).x[80:]
        assert (set(x[:, 0]), set(x[:, 1])) == ({1, 2, 3, 4}, {0, 1, 2})
        assert x[:, 2].min() >= 1e-3 and x[:, 2].max() <= 1


def test_a_campaigns_sobol_batches_continue_one_sequence():
    campaign = dw.Campaign("y", {"a": (0, 1)}, data=pd.DataFrame({"a": [0.5], "y": [1.0]}), method="sobol")
    campaign.ask(3)
    a = pd.concat([campaign.ask(2), campaign.ask(2)])["a"]
    assert sorted((4 * a).astype(int)) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"pool": None}, "needs candidates"), ({"pending": 41}, "only 40 rows"), ({"pending": 40}, "needs labelled")],
)
def test_bad_arguments_are_named(change, cause):
    r = make_round()
    with pytest.raises(ValueError, match=cause):
        dw.select(**{"pool": r.pool, "x": r.x, "y": r.y} | change)
