"""`best`, `status` and `ask` tell the truth about awkward results."""

import numpy as np
import pandas as pd
import pytest
from made_up import campaign, table

import dal_wild as dw
from dal_wild.goals.best import supported

pytestmark = pytest.mark.filterwarnings("error")


def in_words(own, **goal):
    return str(own.find_best(3, None, **goal))


def screen():
    """Nothing works, except in row 11."""
    runs = table(24, noise=1.0, y="8 + 6 * a").round(3)
    runs.loc[11, "y"] = 87.5
    return runs


def test_a_lone_hit_is_the_best_run_and_is_named_and_repeated_first():
    own, place = campaign(screen()), screen().loc[[11], ["a", "b"]]
    assert "The best run so far has 87.5, in row 11. That result is surprising" in in_words(own, maximize="y")
    assert "Row 11 is surprising: y is 87.5" in str(own.status(trend=False))
    assert "surprising" in own.predict(place)["warning"].item()
    batch = own.ask(3, maximize="y")
    assert batch["picked_by"].tolist() == ["dal_wild:repeat", "dal_wild:goal", "dal_wild:goal"]
    np.testing.assert_array_equal(batch[["a", "b"]][:1], place)
    assert "dal_wild:repeat" not in set(own.ask(2, maximize="y")["picked_by"])


@pytest.mark.parametrize(("repeat", "is_believed"), [(87.5, True), (84.0, True), (11.0, False)])
def test_a_repeat_settles_it(repeat, is_believed):
    own = campaign(screen())
    own.tell(own.ask(1, maximize="y").assign(y=repeat))
    assert own.status(trend=False).suspects["row"].tolist() == ([] if is_believed else [11])
    assert (own.best(1, maximize="y")["y"][0] > 70) == is_believed
    assert "dal_wild:repeat" not in set(own.ask(2, maximize="y")["picked_by"])


def test_a_surprise_is_repeated_in_a_branch_and_from_a_pool():
    runs = screen().assign(cure=["uv", "oven"] * 12)
    runs["b"] = runs["b"].where(runs["cure"] == "uv")
    space = {"inputs": {"cure": {"categories": ["uv", "oven"]}, "b": {"low": 0, "high": 1, "when": "cure == 'uv'"}}}
    for pool in (None, runs.drop(columns="y")):
        first = campaign(runs, space, pool=pool).ask(1).iloc[0]
        assert (first["picked_by"], first["a"], first["cure"]) == ("dal_wild:repeat", runs["a"][11], "oven")
        assert pd.isna(first["b"])


def test_a_surprise_that_a_goal_does_not_allow_or_need_is_not_repeated():
    runs = screen().assign(z=lambda own: own["a"] + own["b"])
    for goal in ({"maximize": "z"}, {"maximize": "y", "fix": {"b": 0.0}}):
        assert set(campaign(runs).ask(2, **goal)["picked_by"]) == {"dal_wild:goal"}


def test_caution_does_not_pick_the_worst_of_a_skewed_result():
    runs = table(30, noise=0.9, y="3 * a").assign(y=lambda own: np.exp(own["y"]))
    assert campaign(runs).best(1, maximize="y")["a"][0] > 0.7


def test_conditions_that_nothing_meets_list_what_comes_nearest():
    own = campaign(table(20, noise=1.0, mass="5 + 10 * a", stress="400 - 200 * a + 30 * b"))
    found = own.find_best(3, None, minimize="mass", where="stress <= 150")
    assert str(found).startswith("No setting is likely to meet the conditions. These come nearest.")
    assert found.table["stress"].is_monotonic_increasing and found.table["stress"].max() < 260


def test_the_chance_of_best_includes_a_crash():
    runs = table(50, y="2 - a + b").astype({"y": object})
    runs.loc[(runs["a"] > 0.7) & (runs["b"] < 0.4), "y"] = "failed"
    own = campaign(runs)
    first = own.best(1, minimize="y", fix={"b": 0.2}).iloc[0]
    assert first["a"] < 0.75 or first["chance"] < 0.8
    assert own.best(1, minimize="y", fix={"a": 0.9, "b": 0.2})["chance"][0] < 0.5


def test_a_lucky_run_is_shown_with_what_to_expect_of_a_repeat():
    runs = table(40, noise=1.0, y="3 * a")
    first = campaign(runs).best(1, maximize="y").iloc[0]
    assert (first["best_measured"], first["best_measured_row"]) == (runs["y"].max(), runs["y"].idxmax())
    assert first["best_measured_repeat"] <= first["y"] + 0.1 < first["best_measured"]


@pytest.mark.parametrize("where", [(), "z <= 5"])
def test_a_best_run_that_is_a_limit_says_so(where):
    runs = table(15, noise=0.5, y="100 * a", z="b")
    runs["y"] = runs["y"].astype(object).mask(runs["y"] > 80, "≥80")
    own = campaign(runs)
    assert "The best run so far has at least 80," in in_words(own, maximize="y", where=where)
    assert "with y at least 80." in str(own.status(trend=False, maximize="y", where=where))


@pytest.mark.parametrize(
    ("limit", "where", "is_met"),
    [(">80", "y <= 80", False), (">80", "y <= 200", False), (">80", "y > 80", True), (">80", "y >= 50", True)],
)
def test_a_run_with_a_limit_meets_a_condition_only_if_it_surely_does(limit, where, is_met):
    runs = table(15, noise=0.5, y="100 * a")
    is_limit = runs["y"] > 80
    runs["y"] = runs["y"].astype(object).mask(is_limit, limit)
    assert is_limit[campaign(runs).best(1, maximize="a", where=where)["best_measured_row"][0]] == is_met


def test_the_aim_comes_first_in_a_spectrum_with_the_digits_that_it_supports():
    runs = table(15, noise=0.05, **{f"R_{400 + 10 * i}": f"2 + sin(3 * a + {i} * b / 10)" for i in range(30)})
    found = campaign(runs).best(2, maximize="R_650")
    assert list(found)[:5] == ["R_650", "R_650_low", "R_650_high", "a", "b"]
    pd.testing.assert_series_equal(found["R_650"], found["R_650"].round(3))


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ([12.3456, 11.0411, 13.6123], [12.3, 11.0, 13.7]),
        ([-1234567.0, -1534567.0, -934567.0], [-1230000, -1540000, -930000]),
        ([0.0, 0.0, 0.0], [0, 0, 0]),
        ([1 / 3], [0.333333]),
    ],
)
def test_rounding_keeps_two_digits_of_the_width_and_never_narrows(given, shown):
    assert supported(np.array(given)[:, None])[:, 0].tolist() == shown


def test_results_that_are_all_the_same_are_no_reason_to_stop(tmp_path):
    own = campaign(table(12, y="0 * a"))
    assert "nothing has been learned yet. Go on" in str(own.status())
    runs = own.run(lambda run: 0.0, budget=6, k=3, until=0.1, path=tmp_path / "c.json", maximize="y")
    assert len(runs.drop_duplicates(["a", "b"])) == 18


def test_until_waits_for_the_upper_end_of_the_error(tmp_path):
    own = dw.Campaign("y", {"a": (0, 1), "b": (0, 1)})
    runs = own.run(lambda run: np.sin(4 * run["a"]) * run["b"], 100, k=5, until=0.05, path=tmp_path / "c.json")
    latest, probes = own.status(trend=False).errors.iloc[0], table(300, seed=1, y="sin(4 * a) * b")
    assert len(runs) < 100 and latest["high"] < 0.05 * latest["spread"]
    assert np.std(own.predict(probes)["y_predicted"] - probes["y"]) < 0.05 * latest["spread"]


def test_noise_in_proportion_to_the_result_has_its_floor():
    runs = table(80, y="exp(3 * a + b)")
    truth = 0.1 * np.sqrt(np.mean(runs["y"] ** 2))
    runs["y"] *= 1 + 0.1 * np.random.default_rng(0).normal(size=80)
    latest = campaign(runs).status(trend=False).errors.iloc[0]
    assert latest["noise"] == pytest.approx(truth, rel=0.35)
    assert latest["low"] < 1.15 * truth < latest["high"]


def test_a_first_batch_tries_each_level_evenly():
    own = dw.Campaign("y", {"a": (0, 1), "base": list("KLMN"), "solvent": list("uvw")})
    runs = pd.concat([own.ask(4, maximize="y") for _ in range(3)])
    assert set(runs["base"].value_counts()) == {3} and set(runs["solvent"].value_counts()) == {4}


def test_status_with_a_condition_but_no_aim_says_how_much_passes():
    assert "Of the allowed settings" in str(campaign(table(6, y="a")).status(where="y <= 0.5"))
