"""`Problem.from_table`, and the two functions that are built on it."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression

import dal_wild as dw
from dal_wild.benchmark.loop import _supply
from dal_wild.benchmark.plan import plan_run

SMALL = {"k": 5, "n_start": 10, "learner": LinearRegression()}


def table(n=100):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"speed": rng.uniform(10, 50, n), "load": rng.uniform(1, 3, n)}).round(3)
    return frame.assign(wear=2 * frame["speed"] - 30 * frame["load"])


def test_a_run_labels_each_row_at_most_once_and_ends_when_they_run_out():
    frame = table()
    run = dw.run_al(dw.Problem.from_table(frame, "wear"), "gsx", 4, **SMALL)
    labelled = pd.DataFrame(np.hstack([run.x, run.y]), columns=frame.columns)
    assert len(labelled.drop_duplicates().merge(frame)) == len(labelled) == 80


def test_pools_are_k_gamma_unlabelled_rows_and_are_paired():
    problem, pools = dw.Problem.from_table(table(), "wear"), {2: [], 8: []}
    for gamma, seen in pools.items():

        def spy(context, seen=seen):
            assert cdist(context.pool, context.x).min() > 0
            seen.append(context.pool)
            return range(context.k)

        dw.run_al(problem, spy, gamma, budget=80, **SMALL)
    assert [len(pool) for pool in pools[8]] == [40] * 7 + [35, 30, 25, 20, 15, 10, 5]
    assert all(np.array_equal(small, large[:10]) for small, large in zip(pools[2], pools[8], strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_the_replicates_of_a_tested_design_are_never_labelled(seed):
    frame = table(30).sample(90, replace=True, random_state=0)
    problem = dw.Problem.from_table(frame.assign(wear=np.arange(90.0) ** 0.5), "wear")
    plan = plan_run(problem, "random", None, seed, None, LinearRegression(), k=5, n_start=10)
    _, test = _supply(plan).start_and_test()
    assert cdist(test.x, dw.run_al(problem, "random", seed=seed, **SMALL).x).min() > 0


def test_failed_and_pending_runs_change_nothing(tmp_path):
    clean = table()
    unfinished = clean[:2].assign(wear=["failed", None])
    pd.concat([unfinished, clean]).to_csv(tmp_path / "runs.csv", index=False, sep=";")
    for benchmark, options in (
        (dw.replay_table, {"model": LinearRegression(), "k": 10}),
        (dw.benchmark_table, {"learner": LinearRegression()}),
    ):
        messy, tidy = (benchmark(t, "wear", "gsx", [0], 1, **options) for t in (tmp_path / "runs.csv", clean))
        pd.testing.assert_frame_equal(messy, tidy)


def test_an_edited_table_is_another_problem():
    frame = table()
    edited = frame.assign(wear=frame["wear"].mask(frame.index == 50, 0))
    first, same, other = (dw.Problem.from_table(each, "wear").identity for each in (frame, frame.copy(), edited))
    assert first == same != other


def test_a_replay_uses_the_model_that_it_is_given():
    frame = table().assign(pressure=lambda frame: 1e6 * frame["load"])
    exact = dw.replay_table(frame, ["wear", "pressure"], "gsx", [0], 1, model=LinearRegression())
    blind = dw.replay_table(frame, ["wear", "pressure"], "gsx", [0], 1, learner=DummyRegressor())
    assert exact["mse"].max() < 1e-20
    assert blind["mse"].between(0.5, 2).all()  # each target counts in units of its own variance


def test_a_replay_is_paired_with_random():
    frame = table(60).assign(wear=lambda frame: np.sin(frame["speed"] / 8) * frame["load"])
    results = dw.replay_table(frame, "wear", seeds=[0], steps=1, k=10)
    curves = results.pivot(index="n_labeled", columns="method", values="mse")
    assert list(curves.index) == [10, 20]
    assert curves.loc[10, "auto"] == curves.loc[10, "random"] > curves.loc[20, "auto"]
    assert len(dw.summarize(results)) == 2


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: dw.run_al(dw.Problem.from_table(table(), "wear"), "random", steps=1), "only 80 rows"),
        (lambda: dw.run_al(dw.Problem.from_table(table(), "wear"), "random"), "only 80 rows"),
        (lambda: dw.Problem.from_table(table().assign(wear=1), "wear"), "No target varies"),
        (lambda: dw.Problem.from_table(table().assign(wear="failed"), "wear"), "has none"),
        (lambda: dw.Problem.from_table(table(), "wear")([[0, 0]]), "has no row"),
        (lambda: dw.replay_table(table(), "wear", k=20), "more than the 80 rows"),
        (lambda: dw.replay_table(table(), "wear", "bait", model=LinearRegression()), "gradients"),
    ],
)
def test_bad_input_names_the_cause(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()
