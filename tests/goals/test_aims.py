"""Several aims, and aims that are inputs, formulas or matches, against fronts that are known."""

import moocore
import numpy as np
import pandas as pd
import pytest
from made_up import campaign, table
from sklearn.linear_model import Ridge

import dal_wild as dw

pytestmark = pytest.mark.filterwarnings("error")

TRUTH = {"gain": "a - 2 * (b - 0.5) ** 2", "waste": "a ** 2 + (b - 0.5) ** 2"}  # their front is at b = 0.5
BOTH = {"maximize": "gain", "minimize": "waste"}
DERIVED = {"derived": {"price": "2 * a + b", "profit": "gain - waste"}}


def measured(runs):
    return runs.assign(**{name: runs.eval(formula) for name, formula in TRUTH.items()})


def share_of_the_front(runs):
    def volume(own):
        return moocore.hypervolume(measured(own)[["gain", "waste"]], ref=[0, 1], maximise=[True, False])

    return volume(runs) / volume(pd.DataFrame({"a": np.linspace(0, 1, 1000), "b": 0.5}))


@pytest.fixture(scope="module")
def known():
    return campaign(table(20, **TRUTH), DERIVED)


def test_best_lies_along_the_trade_off(known):
    found = known.best(8, **BOTH)
    assert list(found)[:7] == ["gain", "gain_low", "gain_high", "waste", "waste_low", "waste_high", "a"]
    assert len(found) == 8 and found["gain"].is_monotonic_decreasing and found["waste"].is_monotonic_decreasing
    np.testing.assert_allclose(found["b"], 0.5, atol=0.08)
    assert share_of_the_front(found) > 0.88


def test_the_trade_off_keeps_to_its_conditions(known):
    found = known.best(5, **BOTH, where=["waste <= 0.4", "a >= 0.2"])
    assert measured(found)["waste"].between(0.03, 0.405).all() and found["a"].min() >= 0.2
    assert np.ptp(found["a"]) > 0.25 and found["chance"].min() > 0.7


def test_aims_that_agree_give_their_common_optimum(known):
    found = known.best(5, maximize=["gain", "a"])
    np.testing.assert_allclose(found[["a", "b"]], [[1, 0.5]] * len(found), atol=0.05)


def test_when_nothing_meets_the_conditions_the_nearest_come_first(known):
    found = known.find_best(3, None, **BOTH, where="gain >= 5")
    assert "No setting is likely to meet the conditions" in str(found)
    assert measured(found.table)["gain"][0] > 0.95


def test_the_runs_that_nothing_beats_are_marked():
    runs = table(20, **TRUTH)
    own = campaign(runs, pool=runs[["a", "b"]])
    beaten = [((runs["gain"] > run.gain) & (runs["waste"] < run.waste)).any() for run in runs.itertuples()]
    found = own.find_best(20, None, **BOTH)
    assert sorted(found.rows) == runs.index[~np.array(beaten)].tolist()
    marked = found.table.dropna(subset="unbeaten_row")
    assert len(marked) >= 3
    np.testing.assert_array_equal(marked[["a", "b"]], runs.loc[marked["unbeaten_row"].tolist(), ["a", "b"]])


def test_a_run_pushes_the_whole_front_and_status_sees_it_move(tmp_path):
    own = campaign(table(6, **TRUTH))
    runs = own.run(lambda run: measured(run.to_frame().T).iloc[0].to_dict(), 12, 4, tmp_path / "c.json", **BOTH)
    assert share_of_the_front(runs) > 0.9 > share_of_the_front(table(18))
    assert "runs have improved them" in str(own.status(trend=False, **BOTH))
    own.tell(table(6, seed=1).assign(b=0.0).pipe(measured))
    assert "They have stopped improving: the last 6 runs" in str(own.status(trend=False, **BOTH))


def test_pending_runs_count_as_part_of_the_front():
    own = campaign(table(14, **TRUTH))
    one_by_one = pd.concat([own.ask(1, **BOTH) for _ in range(4)])
    assert np.diff(np.sort(one_by_one["a"])).min() > 0.03


def test_several_aims_keep_to_conditions_and_clear_of_failures():
    runs = table(40, **TRUTH).astype(object)
    runs.loc[runs["a"] > 0.7, list(TRUTH)] = "failed"
    own, goal = campaign(runs), BOTH | {"where": "gain >= 0.3"}
    for found in (own.best(4, **goal), own.ask(4, **goal)):
        assert found["a"].between(0.28, 0.78).all()


def test_a_match_may_be_one_of_the_aims(known):
    found = known.best(5, match={"gain": 0.6}, minimize="waste")
    np.testing.assert_allclose(found["mismatch"], np.abs(found["gain"] - 0.6), atol=0.01)
    assert found["mismatch"].min() < 0.12 and found["waste"].min() < 0.1
    assert campaign(table(14, **TRUTH)).ask(4, match={"gain": 0.6}, minimize="waste")["a"].max() < 0.7


@pytest.mark.parametrize("count", [2, 9, 20])
def test_a_match_weighs_each_target_by_its_spread_however_many_there_are(count):
    """Only the smallest target knows about `b`."""
    targets = {f"{letter}_size": f"{1000 + i} * a" for i, letter in enumerate("cdefghijklmnopqrstu"[: count - 1])}
    runs = table(15, **targets, tiny="b / 1000")
    wanted = table(1).assign(a=0.3, b=0.8)
    wanted = {name: wanted.eval(formula)[0] for name, formula in (targets | {"tiny": "b / 1000"}).items()}
    np.testing.assert_allclose(campaign(runs).best(1, match=wanted)[["a", "b"]], [[0.3, 0.8]], atol=0.03)


def test_six_aims_work_and_seven_are_refused(tmp_path):
    names = list("tuvwxyz")
    own = campaign(table(8, **{name: f"sin({i + 1} * a + b)" for i, name in enumerate(names)}))
    assert len(own.ask(2, maximize=names[:3], minimize=names[3:6])) == 2
    assert len(own.best(2, maximize=names[:3], minimize=names[3:6])) == 2
    for command in (own.ask, own.best, own.status, lambda **goal: own.run(sum, 3, path=tmp_path / "c.json", **goal)):
        with pytest.raises(ValueError, match="7 aims, and the limit is 6"):
            command(maximize=names[:6], match={"z": 0})
    assert not (tmp_path / "c.json").exists()


def test_the_least_input_that_still_gives_enough(known):
    first = known.best(1, minimize="a", where="gain >= 0.6").iloc[0]
    assert first.index[0] == "a" and (first["a"], first["b"]) == (
        pytest.approx(0.61, abs=0.02),
        pytest.approx(0.5, abs=0.06),
    )
    assert first["best_measured"] == known.data.query("gain >= 0.6")["a"].min()


def test_an_aim_that_needs_no_model(known):
    assert str(known.find_best(1, None, maximize="price")).startswith("The first row has price = 3.")
    own = campaign(table(10, **TRUTH), DERIVED, model=Ridge())
    assert own.ask(1, minimize="price").eval("2 * a + b").item() < 0.1
    assert known.best(1, maximize="price", where="price <= 2")["price"][0] == pytest.approx(2, abs=0.01)
    assert campaign(table(6, **TRUTH), DERIVED).ask(1, maximize="price").eval("2 * a + b").item() > 2.9


def test_a_formula_of_targets_is_an_aim_or_a_condition(known):
    first = known.best(1, maximize="profit").iloc[0]
    np.testing.assert_allclose(first[["a", "b", "profit"]].astype(float), [0.5, 0.5, 0.25], atol=0.04)
    assert known.best(1, maximize="a", where="profit >= 0.16")["a"][0] == pytest.approx(0.79, abs=0.03)


def test_a_known_condition_holds_exactly_even_before_there_is_a_model():
    for n in (2, 12):
        assert (
            campaign(table(n, **TRUTH), DERIVED)
            .ask(4, maximize="gain", where="price <= 1")
            .eval("2 * a + b <= 1")
            .all()
        )


def test_a_saved_campaign_gives_the_same_answers(tmp_path):
    own, goal = campaign(table(10, **TRUTH), DERIVED), {"maximize": "profit", "minimize": "price", "where": "gain > 0"}
    own.ask(2, **goal)
    own.save(tmp_path / "c.json")
    loaded = dw.Campaign.load(tmp_path / "c.json")
    pd.testing.assert_frame_equal(loaded.best(2, **goal), own.best(2, **goal))
    pd.testing.assert_frame_equal(loaded.ask(2, **goal), own.ask(2, **goal))
