"""`Campaign`, in Python. Where the learner is not the point, a quick scikit-learn model stands in for it."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.dummy import DummyRegressor
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

import dal_wild as dw
from dal_wild.space.core import Space

SQUARE = {"a": (0, 1), "b": (10, 20)}


def truth(runs):
    return np.sin(4 * runs["a"]) * runs["b"]


def table(n=30, seed=0):
    runs = pd.DataFrame(dw.Space(SQUARE).sample(n, seed), columns=list(SQUARE))
    return runs.assign(y=truth(runs))


def quick(space=SQUARE, **options):
    return dw.Campaign("y", space, **{"model": Ridge(), "data": table()} | options)


def test_units_and_the_order_of_columns_and_rows_change_no_pick():
    rng = np.random.default_rng(0)
    runs = table(40).round({"a": 3, "b": 2})
    more = {"count": rng.integers(1, 30, 40), "fixed": 3.0, "alloy": rng.choice(["steel", "brass"], 40)}
    runs = pd.DataFrame(more).join(runs).assign(z=lambda r: 1e6 * r["a"] ** 2)
    other = runs.assign(b=runs["b"] * 100 + 500, count=runs["count"] / 1000, y=runs["y"] * 1e-7)
    first = dw.Campaign(["y", "z"], data=runs).ask(12)
    second = dw.Campaign(["z", "y"], data=other.iloc[::-1, ::-1]).ask(12)
    back = second.assign(b=(second["b"] - 500) / 100, count=second["count"] * 1000)
    pd.testing.assert_frame_equal(back[list(first)], first, check_dtype=False, rtol=1e-8)
    assert list(first) == [*runs, "picked_by"]
    assert (first["count"] % 1 == 0).all()
    assert (first["fixed"] == 3).all()


@pytest.mark.parametrize("told", [False, True])
def test_a_grid_is_used_up_without_repeats(told):
    campaign = dw.Campaign("y", {"a": dw.Integer(1, 3), "b": dw.Categorical(["x", "y", "z"])})
    for _ in range(3):
        batch = campaign.ask(3)
        if told:
            campaign.tell(batch.assign(y=[1.0, 2.0, "failed"]))
    assert len(campaign.data.drop_duplicates(["a", "b"])) == 9
    with pytest.raises(ValueError, match="space is used up"):
        campaign.ask(3)


def test_the_start_fills_the_space():
    start = dw.Campaign("y", SQUARE).ask(32)
    assert sorted((start["a"] * 32).astype(int)) == list(range(32))


def test_pending_runs_are_kept_clear_of_and_a_tenth_is_random():
    campaign = quick(method="gsx")
    first, second = (dw.Space(SQUARE).encode(campaign.ask(20)[["a", "b"]][:18]) for _ in range(2))
    assert cdist(first, second).min() > 0.1
    assert campaign.data["picked_by"].value_counts().to_dict() == {"dal_wild:gsx": 36, "dal_wild:random": 4}


def test_results_may_come_in_any_order_and_in_part():
    runs = table().assign(z=1.0)
    whole, pieces = (dw.Campaign(["y", "z"], SQUARE, data=runs, model=Ridge()) for _ in range(2))
    batch = whole.ask(6).assign(y=truth, z=2.0)
    pieces.ask(6)
    whole.tell(batch)
    pieces.tell(batch[::-1][:2].rename(columns=str.upper))
    assert (pieces.status().done, pieces.status().pending) == (32, 4)
    pieces.tell(batch[:4].drop(columns="z"))
    pieces.tell(batch[:4].drop(columns="y"))
    pd.testing.assert_frame_equal(pieces.data, whole.data)
    pd.testing.assert_frame_equal(pieces.ask(5), whole.ask(5))


def test_replicates_are_kept_and_a_bad_tell_changes_nothing():
    campaign = quick()
    campaign.tell(table()[:2].assign(y=[5, "failed"]))
    before = campaign.data
    assert list(before["y"][-2:]) == [5, "failed"]
    with pytest.raises(ValueError, match="results, row 1, column 'y': 'broken' is not a number"):
        campaign.tell(table()[:2].assign(y=[1, "broken"]))
    pd.testing.assert_frame_equal(campaign.data, before)


def test_rows_with_some_targets_teach_those_and_no_target_drowns_another():
    runs, new = table(80), table(300, seed=1)
    runs = runs.assign(tiny=1e-8 * runs["a"] ** 2, noise=1e6 * np.random.default_rng(0).normal(size=80), same=4.0)
    runs.loc[runs["a"] > 0.5, ["noise", "same"]] = np.nan
    runs.loc[::2, "y"] = np.nan
    predicted = dw.Campaign(["y", "tiny", "noise", "same"], data=runs).predict(new[["a", "b"]])
    assert np.std(predicted["y"] - new["y"]) < 0.05 * new["y"].std()
    assert np.std(predicted["tiny"] - 1e-8 * new["a"] ** 2) < 0.05 * runs["tiny"].std()
    assert predicted["noise"][new["a"] < 0.5].std() < 0.6e6
    assert (predicted[["same", "same_low", "same_high"]] == 4).all(axis=None)


def test_a_spectrum_with_gaps():
    runs, new = table(60), table(100, seed=1)

    def spectra(points):
        return pd.DataFrame({f"R_{i}": np.sin(points["a"] * i / 20) * points["b"] for i in range(1, 61)})

    measured = spectra(runs).mask(np.random.default_rng(0).random((60, 60)) < 0.02)
    campaign = dw.Campaign("r_*", data=runs[["a", "b"]].join(measured))
    assert (campaign.predict(new[["a", "b"]])[list(measured)] - spectra(new)).std().mean() < 0.1 * measured.std().mean()
    assert campaign.ask(3).shape == (3, 63)


def test_intervals_cover_a_noisy_target():
    rng = np.random.default_rng(0)
    runs, new = (part.assign(y=part["y"] + rng.normal(size=len(part))) for part in (table(300), table(2000, seed=1)))
    predicted = dw.Campaign("y", data=runs).predict(new)
    assert 0.85 < new["y"].between(predicted["y_low"], predicted["y_high"]).mean() < 0.95
    assert predicted["y"].equals(new["y"])
    assert np.std(predicted["y_predicted"] - truth(new)) < 0.4


def test_status_ignores_the_errors_of_a_methods_picks():
    rng, runs = np.random.default_rng(0), table(400)
    picked = np.arange(400) % 4 == 0
    runs = runs.assign(y=runs["b"] + rng.normal(size=400) * np.where(picked, 3, 1))
    errors = quick(data=runs.assign(picked_by=np.where(picked, "dal_wild:gsx", "dal_wild:random"))).status().errors
    assert errors["results"].tolist() == [100, 200, 400]
    assert errors["low"].iloc[-1] < 1.03 < errors["high"].iloc[-1] < 1.5


def test_the_order_of_the_rows_changes_nothing_in_the_status():
    first, second = (quick(data=runs).status() for runs in (table(60), table(60).sort_values("y")))
    pd.testing.assert_frame_equal(first.errors, second.errors)
    assert str(first) == str(second)


def test_status_tells_a_campaign_at_its_noise_floor_from_one_that_is_still_learning():
    runs = table(80)
    runs = runs.assign(
        flat=runs["b"] + np.random.default_rng(0).normal(size=80), y=np.sin(9 * runs["a"] + runs["b"] / 2)
    )
    status = dw.Campaign(["y", "flat"], SQUARE, data=runs).status(trend=False)
    assert status.errors.set_index("target")["noise"]["flat"] == pytest.approx(1, rel=0.25)
    assert "For flat, the error is near the noise floor" in str(status)
    assert "For y, the error is near the noise floor" not in str(status)


def test_a_failing_region_is_learned(tmp_path):
    def simulator(run):
        if run["a"] > 0.8:
            raise RuntimeError("no convergence")
        return truth(run)

    runs = quick(data=None, path=tmp_path / "c.json").run(simulator, budget=100, k=20)
    failed = runs["y"] == "failed"
    assert failed.equals(runs["a"] > 0.8)
    assert set(runs["failure_notes"][failed]) == {"RuntimeError: no convergence"}
    assert failed[:20].sum() >= 3
    assert failed[60:].mean() < 0.1


def test_an_interrupted_run_resumes_exactly(tmp_path):
    calls = []

    def simulator(run):
        calls.append(tuple(run))
        if len(calls) == 13:
            raise KeyboardInterrupt
        return {"Y": truth(run), "iterations": 7}

    with pytest.raises(KeyboardInterrupt):
        dw.Campaign("y", SQUARE, seed=3).run(simulator, 25, path=tmp_path / "c.json")
    resumed = dw.Campaign.load(tmp_path / "c.json").run(simulator, 25)
    assert len(calls) == 26
    with pytest.raises(ValueError, match="has results that this campaign lacks"):
        dw.Campaign("y", SQUARE, seed=3).run(simulator, 25, path=tmp_path / "c.json")
    straight = dw.Campaign("y", SQUARE, seed=3).run(truth, 25, path=tmp_path / "d.json")
    assert set(resumed.pop("iterations")) == {7}
    pd.testing.assert_frame_equal(resumed, straight, check_exact=True)


def test_format_1_opens_and_others_are_named(tmp_path):
    path = tmp_path / "c.json"
    saved = {
        "dal_wild_campaign": 1,
        "settings": {"seed": 0, "method": "gsx", "own": []},
        "targets": ["y"],
        "space": {"inputs": {"a": {"low": 0, "high": 9, "integer": True}}},
        "left_out": {"id": "ids"},
        "runs": {
            "columns": ["id", "a", "y"],
            "rows": [["007", 0, 1.5], ["008", 4, "failed"], [None, 3, None]],
            "marks": "",
        },
        "pool": {"columns": ["id", "a"], "rows": [["p1", 4], ["p2", 9]], "marks": ""},
    }
    path.write_text(json.dumps(saved))
    campaign = dw.Campaign.load(path)
    campaign.save()
    pd.testing.assert_frame_equal(dw.Campaign.load(path).data, campaign.data)
    assert campaign.data.to_numpy().tolist() == saved["runs"]["rows"]
    assert campaign.ask(1)[["id", "a"]].to_numpy().tolist() == [["p2", 9]]
    for text, cause in ((json.dumps(saved | {"dal_wild_campaign": 99}), "format 99"), ("{", "not a saved campaign")):
        path.write_text(text)
        with pytest.raises(ValueError, match=cause):
            dw.Campaign.load(path)
    with pytest.raises(ValueError, match="not a saved campaign"):
        quick().save(path)
    quick().save(path := tmp_path / "d.json")
    with pytest.raises(ValueError, match="model of your own"):
        dw.Campaign.load(path)


def test_a_pytorch_module_stands_in_and_is_left_untrained():
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Linear(2, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))
    before, campaign, new = module[0].weight.clone(), quick(model=module, method="bait"), table(50, seed=1)
    assert len(campaign.ask(5)) == 5
    assert np.std(campaign.predict(new[["a", "b"]])["y"] - new["y"]) < 0.2 * new["y"].std()
    assert torch.equal(module[0].weight, before)


@pytest.mark.parametrize("method", dw.METHODS)
def test_every_method_works_with_an_ensemble(method):
    campaign = quick(model=dw.Ensemble(hidden=(8, 8), members=3, steps=20), method=method)
    assert len(pd.concat([campaign.ask(5), campaign.ask(5)]).drop_duplicates(["a", "b"])) == 10


def test_mixtures_are_uniform_and_exact():
    names = [f"part{i}" for i in range(10)]
    spec = {"inputs": {name: [0, 100] for name in names}, "constraints": [{"sum": names, "equals": 100}]}
    x = Space.read(spec).sample(2000, np.random.default_rng(0))
    assert len(x) == 2000
    np.testing.assert_allclose(x.sum(axis=1), 100)
    assert stats.kstest(x[:, 3] / 100, stats.beta(1, 9).cdf).pvalue > 0.001


def test_constraints_hold_with_whole_numbers_and_limits():
    inputs = {"n": {"low": 0, "high": 10, "integer": True}, "a": [0, 10], "b": [0, 10], "c": {"categories": ["u", "v"]}}
    rules = [{"sum": ["N", "a", "b"], "equals": 12}, {"sum": {"a": 1, "b": -2}, "at_least": 0, "at_most": 3}]
    batch = dw.Campaign("y", {"inputs": inputs, "constraints": rules}).ask(30)
    np.testing.assert_allclose(batch["n"] + batch["a"] + batch["b"], 12)
    assert (batch["a"] - 2 * batch["b"]).between(-1e-8, 3 + 1e-8).all()
    assert batch["n"].nunique() > 5


def test_a_table_at_the_limit_can_be_asked_for_a_batch():
    campaign = dw.Campaign("y", data=table(20_000), method="random")
    assert len(campaign.ask(10)) == 10


def space_of(a, **more):
    return lambda: dw.Campaign("y", {"inputs": {"a": a}} | more).ask(1)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (lambda: dw.Campaign("y"), "needs targets, and a space"),
        (lambda: dw.Campaign("yy", data=table()), "Did you mean 'y'"),
        (lambda: dw.Campaign("a", SQUARE, data=table()), "both inputs and targets"),
        (lambda: dw.Campaign("y", data=table(20_001)), "limit of 20,000 rows"),
        (lambda: quick().ask(1001), "limit of 1,000"),
        (lambda: quick(data=table(5)).predict(table()), "needs 10 results"),
        (lambda: quick().predict(table(), level=90), "between 0 and 1"),
        (lambda: quick().predict(table().drop(columns="b")), "no column 'b'"),
        (space_of({"low": 0, "hihg": 1}), "Did you mean 'high'"),
        (space_of({"low": 0}), "needs low and high"),
        (space_of({"low": 0, "high": 1, "log": True}), "'a'.*positive"),
        (space_of([0, 1], constraints=[{"sum": ["a"], "equals": 2}]), "No point"),
        (space_of([0, 1], constraints=[{"sum": ["b"], "equals": 2}]), "Unknown numeric input 'b'"),
        (space_of([0, 1], constraints=[{"sum": ["a"]}]), "either equals"),
    ],
)
def test_bad_input_names_the_cause(bad, cause):
    with pytest.raises(ValueError, match=cause):
        bad()


def test_a_method_gets_its_own_pool_its_memory_and_the_labels_as_they_are(tmp_path):
    seen = []

    def pick(context):
        context.memory["asks"] = context.memory.get("asks", 0) + 1
        seen.append((context.memory["asks"], sorted(context.y[: len(context.y) - context.pending, 0])))
        return np.arange(context.k)

    def low_a(request):
        return request.space.sample(50, request.rng) * [0.1, 1]

    method = dw.Method("mine", pick, own_pool=low_a)
    campaign = quick(method=method)
    assert campaign.ask(3)["a"].max() <= 0.1
    campaign.save(tmp_path / "c.json")
    dw.Campaign.load(tmp_path / "c.json", model=Ridge(), method=method).ask(3)
    assert seen == [(asks, sorted(table()["y"])) for asks in (1, 2)]


def test_a_method_that_needs_no_model_runs_before_there_is_one():
    last = dw.Method("last", lambda context: len(context.pool) - 1 - np.arange(context.k), inputs_only=True)
    assert set(quick(data=table(3), method=last).ask(2)["picked_by"]) == {"dal_wild:last"}
    assert set(quick(data=table(3), method="qbc").ask(2)["picked_by"]) == {"dal_wild:start"}


def test_sobol_goes_on_with_one_sequence_when_the_table_is_the_only_state():
    whole = dw.Campaign("y", SQUARE, data=table(3), method="sobol").ask(4)[["a", "b"]]
    half = pd.concat([table(3), whole[:2].assign(y=1.0)])
    rest = dw.Campaign("y", SQUARE, data=half, method="sobol").ask(2)[["a", "b"]]
    assert rest.to_numpy().tolist() == whole[2:].to_numpy().tolist()


def test_a_gradient_method_needs_no_model_from_the_user():
    assert set(quick(model=None, method="lcmd").ask(3)["picked_by"]) == {"dal_wild:lcmd"}


def test_assigning_a_model_changes_the_predictions():
    campaign, designs = quick(), table(5, seed=1)[["a", "b"]]
    campaign.predict(designs)
    campaign.model = DummyRegressor()
    np.testing.assert_allclose(campaign.predict(designs)["y"], table()["y"].mean())
    campaign.model.set_params(strategy="median")
    np.testing.assert_allclose(campaign.predict(designs)["y"], table()["y"].median())


def test_one_missing_value_does_not_stop_a_gradient_method():
    runs = table().assign(z=lambda r: r["a"].astype(object).mask(r.index == 3, None))
    model = dw.Ensemble(hidden=(8, 8), members=3, steps=20)
    assert len(dw.Campaign(["y", "z"], SQUARE, data=runs, model=model, method="bait").ask(3)) == 3


@pytest.mark.parametrize("method", ["auto", "gsx", "sobol", "random"])
def test_fixed_and_per_batch_inputs_hold_for_the_whole_batch(method):
    space = {"inputs": {"a": [0, 1], "b": {"low": 10, "high": 20, "step": 0.5, "per_batch": True}, "c": [0, 9]}}
    runs = table().assign(c=np.arange(30) % 7 + 0.5)
    batch = quick(space, data=runs, method=method).ask(12, fix={"C": 12})
    assert set(batch["c"]) == {12}
    assert batch["b"].nunique() == 1
    assert batch["b"].iloc[0] % 0.5 == 0
    assert batch["a"].nunique() == 12


def test_a_pools_rows_come_back_whole_with_the_random_ones_too():
    pool = table(60, seed=2)[["a", "b"]].assign(id=lambda r: [f"p{a:.6f}" for a in r["a"]])
    batch = quick(pool=pool).ask(25)
    assert batch["id"].tolist() == [f"p{a:.6f}" for a in batch["a"]]
    assert batch["id"].is_unique


def test_predictions_are_marked_where_they_cannot_be_trusted():
    space = {"inputs": SQUARE, "constraints": [{"expression": "a * b <= 17"}]}
    runs = table(120).astype({"y": object})
    runs.loc[runs["a"] < 0.2, "y"] = "failed"
    designs = pd.DataFrame({"a": [0.5, 0.95, 0.05, 30], "b": [15, 19, 15, 15]})
    marks = quick(space, data=runs).predict(designs)["warning"].tolist()
    assert marks[:2] == ["", "breaks a constraint"]
    assert "likely to fail" in marks[2]
    assert marks[3] == "outside the space; far from the data"


def test_a_declared_bound_holds_and_a_typo_is_named_by_its_row():
    runs = table(40).assign(y=lambda r: (100 + 20 * np.sin(3 * r["a"]) - r["b"]).clip(upper=100))
    runs.index += 100
    runs.loc[117, "y"] /= 10
    campaign = dw.Campaign("y", {"inputs": SQUARE, "targets": {"y": {"high": 100}}}, data=runs)
    assert campaign.predict(table(200, seed=1)[["a", "b"]])["y_high"].max() == 100
    assert campaign.status(trend=False).suspects["row"].tolist() == [117]


def test_the_surrogate_works_with_scikit_learns_tools():
    runs = table().assign(alloy=["steel", "brass"] * 15, idle=np.arange(30) * 7 % 11 + 0.25)
    X, y = runs[["b", "alloy", "idle", "a"]], runs["y"] + 9 * (runs["alloy"] == "steel")
    campaign = dw.Campaign(["z", "y"], data=X.assign(y=y, z=X["b"]))
    np.testing.assert_array_equal(campaign.surrogate.predict(X), campaign.predict(X)[["z", "y"]])
    surrogate = dw.Campaign("y", data=X.assign(y=y)).surrogate
    importance = permutation_importance(surrogate, X, y, n_repeats=2, random_state=0).importances_mean
    assert importance[2] < 0.01 < importance[1] < importance[3]
    assert np.ptp(
        partial_dependence(surrogate, X, "alloy", categorical_features=["alloy"])["average"]
    ) == pytest.approx(9, rel=0.05)
    assert cross_val_score(surrogate, X, y, cv=2).min() > 0.5


def test_whole_levels_are_suggested_as_whole_numbers():
    assert dw.Campaign("y", {"cores": dw.Levels([64, 128]), "a": (0, 1)}).ask(2)["cores"].dtype.kind == "i"
