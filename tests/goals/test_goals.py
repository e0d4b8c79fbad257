"""Goals: `best`, and `ask` with a goal, against optima that are known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

import dal_wild as dw
from dal_wild.cli.main import main

SPACE = {"a": (0, 1), "b": (0, 10), "resin": dw.Categorical(["epoxy", "urea"])}


def truth(runs):
    """Strength peaks at a = 0.7, b = 8, with epoxy. With viscosity <= 50 the best b is 5."""
    strength = 90 - 80 * (runs["a"] - 0.7) ** 2 - 0.5 * (runs["b"] - 8) ** 2 - 6 * (runs["resin"] == "urea")
    return runs.assign(viscosity=10 * runs["b"], strength=strength)


def settings(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"a": rng.random(n), "b": 10 * rng.random(n), "resin": rng.choice(["epoxy", "urea"], n)}).round(
        2
    )


def campaign(n=24, **options):
    return dw.Campaign(["strength", "viscosity"], SPACE, **{"data": truth(settings(n))} | options)


@pytest.fixture(scope="module")
def known():
    return campaign()


def test_best_finds_the_optimum_under_a_condition_and_keeps_its_promise(known):
    found = known.best(3, maximize="STRENGTH", where=["viscosity <= 50"])
    first, real = found.iloc[0], truth(found[list(SPACE)])
    assert (first["a"], first["b"], first["resin"]) == (
        pytest.approx(0.7, abs=0.03),
        pytest.approx(5, abs=0.1),
        "epoxy",
    )
    assert real["strength"][0] == pytest.approx(first["strength"], abs=0.3)
    assert (real["viscosity"] <= 50.01).all()
    assert (found["chance"] > 0.8).all()
    assert len(found.drop_duplicates(list(SPACE))) == 3
    allowed = known.data.query("viscosity <= 50")["strength"]
    assert (first["best_measured"], first["best_measured_row"]) == (allowed.max(), allowed.idxmax())


def test_rows_of_best_differ_in_an_input_that_matters():
    rng = np.random.default_rng(0)
    runs = pd.DataFrame(rng.random((30, 2)), columns=["heat", "idle"])
    runs["gain"] = 1 - (runs["heat"] - 0.5) ** 2
    found = dw.Campaign("gain", {"heat": (0, 1), "idle": (0, 1)}, data=runs).best(3, maximize="gain")
    assert len(found) == 3
    assert found["heat"][0] == pytest.approx(0.5, abs=0.02)
    assert np.diff(np.sort(found["heat"])).min() > 0.1


def test_best_obeys_fixed_inputs_and_conditions_on_inputs(known):
    found = known.best(minimize="strength", where="resin == 'epoxy' and b >= 2", fix={"a": 0.5})
    assert (set(found["a"]), set(found["resin"]), found["b"][0]) == ({0.5}, {"epoxy"}, 2)


def test_a_match_is_met(known):
    first = truth(known.best(1, match={"strength": 80, "viscosity": 60})[list(SPACE)]).iloc[0]
    assert (first["strength"], first["viscosity"]) == (pytest.approx(80, abs=0.5), pytest.approx(60, abs=0.5))


def test_a_condition_that_cannot_be_met_shows_as_no_chance(known):
    found = known.best(2, maximize="strength", where="viscosity <= -20")
    assert found["chance"].max() == 0
    assert found["best_measured"].isna().all()


def test_asking_for_a_goal_improves_on_the_runs_and_keeps_clear_of_pending_ones():
    seeking = campaign(14)
    first, second = (truth(seeking.ask(3, maximize="strength", where="viscosity <= 50")[list(SPACE)]) for _ in range(2))
    assert first.query("viscosity <= 50.5")["strength"].max() > 85.5 - 0.5
    assert len(pd.concat([first, second]).drop_duplicates()) == 6


def test_a_goal_picks_rows_of_a_pool_with_any_model():
    pool = settings(200, seed=1).assign(id=[f"p{i}" for i in range(200)])
    seeking = campaign(40, pool=pool, model=RandomForestRegressor(10))
    ranks = truth(pool).set_index("id")["strength"].rank(pct=True)
    assert ranks[seeking.best(3, maximize="strength")["id"]].mean() > 0.8
    assert ranks[seeking.ask(4, maximize="strength")["id"]].mean() > 0.7


@pytest.mark.parametrize("seed", range(3))
def test_a_goal_stays_out_of_a_region_that_fails(seed):
    """The best setting must truly work. It keeps a margin from the edge, which costs under a fifth of the optimum."""
    runs = settings(50, seed)[["a", "b"]]
    runs["y"] = (runs["a"] + runs["b"] / 100).astype(object).mask(runs["a"] > 0.7, "failed")
    seeking = dw.Campaign("y", data=runs)
    best = seeking.best(1, maximize="y").iloc[0]
    assert best["a"] <= 0.7
    assert best["a"] + best["b"] / 100 > 0.8 * (0.7 + 10 / 100)
    assert seeking.ask(4, maximize="y")["a"].median() < 0.75


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ({}, "Say what is best"),
        ({"where": "viscosity < 3"}, "Say what is best"),
        ({"maximize": "strength", "minimize": "STRENGTH"}, "both maximized and minimized"),
        ({"maximize": "resin"}, "is a category"),
        ({"maximize": "strenght"}, "Did you mean 'strength'"),
        ({"match": {"strength": "high"}}, "'high' is not a number"),
        ({"maximize": "strength", "where": "__import__('os')"}, "__import__"),
    ],
)
def test_a_bad_goal_names_the_cause(known, goal, cause):
    with pytest.raises(ValueError, match=cause):
        known.best(**goal)


@pytest.mark.parametrize("results", [["strength", "viscosity"], ["viscosity", "strength"]])
def test_the_command_takes_its_targets_from_the_goal(tmp_path, capsys, results):
    truth(settings(24))[[*SPACE, *results]].to_csv(table := tmp_path / "runs.csv", index=False)
    goal = ["--maximize", "strength", "--where", "viscosity <= 50", "--where", "a <= 0.5"]
    assert main(["best", str(table), *goal, "-o", str(tmp_path / "best.csv")]) == 0
    first = pd.read_csv(tmp_path / "best.csv").iloc[0]
    assert (first["a"], first["viscosity"]) == (0.5, pytest.approx(50, abs=1))
    assert "The best run so far has" in capsys.readouterr().err
