"""What `status`, `best`, `predict` and `explain` say, against the functions that gave the runs."""

import re

import numpy as np
import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.cli.main import main

SQUARE = {"a": (0, 10), "b": (0, 10)}


def hill(table):
    return 90 - (table["a"] - 7) ** 2 - 2 * (table["b"] - 3) ** 2


def sample(runs, seed=0):
    return pd.DataFrame(dw.Space(SQUARE).sample(runs, seed), columns=["a", "b"]).round(2)


def noisy_hill(runs, noise, seed=0):
    table = sample(runs, seed)
    return dw.Campaign(
        "y", SQUARE, data=table.assign(y=hill(table) + np.random.default_rng(seed).normal(0, noise, runs))
    )


def test_the_stated_gain_is_what_the_next_runs_bring():
    """The truth should lie below the gain "with luck" in most campaigns, and near the likely one."""
    stated, gained = [], []
    for seed in range(8):
        campaign = noisy_hill(10, 0.2, seed)
        said = re.search(r"by about ([\d.]+), or with luck by ([\d.]+)\.", str(campaign.status(False, maximize="y")))
        before = hill(campaign.data).max()
        stated.append([float(number) for number in said.groups()] if said else [0, np.inf])
        gained.append(max(hill(campaign.ask(10, maximize="y")).max() - before, 0))
    likely, with_luck = np.transpose(stated)
    assert np.mean(gained <= with_luck) >= 0.75
    assert 0.5 < likely.sum() / sum(gained) < 2


def test_a_search_that_has_found_the_top_is_told_to_stop():
    campaign = noisy_hill(6, 0.2, seed=1)
    assert 90 - hill(campaign.data).max() > 1
    assert "Go on" in campaign.status(False, maximize="y").advice[-1]
    for _ in range(3):
        batch = campaign.ask(6, maximize="y")
        campaign.tell(batch.assign(y=hill(batch) + np.random.default_rng(len(campaign.data)).normal(0, 0.2, 6)))
    said = str(campaign.status(False, maximize="y"))
    assert said.endswith("you can stop.")
    assert "lower the error" not in said


@pytest.mark.parametrize(("step", "words"), [(0.001, "have stopped improving"), (3, "have improved them")])
def test_a_trade_off_moves_only_by_more_than_a_trace(step, words):
    early = pd.DataFrame({"a": np.tile([1.0, 3, 5, 7], 3), "b": np.repeat([8.0, 6, 4], 4)})
    table = pd.concat([early, early[-4:].assign(b=4 - step)], ignore_index=True)
    campaign = dw.Campaign(["gain", "cost"], SQUARE, data=table.eval("gain = a - b").eval("cost = a * a"))
    assert words in str(campaign.status(False, maximize="gain", minimize="cost"))


def test_conditions_alone_get_the_share_that_passes():
    said = str(noisy_hill(60, 0.1).status(False, where="y >= 70"))
    passing = int(re.search(r"(\d+)% are known to meet y >= 70", said)[1])
    assert passing == pytest.approx(100 * (hill(sample(4096)) >= 70).mean(), abs=3)
    assert said.endswith("you can stop.")


@pytest.mark.parametrize("seed", range(5))
def test_the_measured_error_leads_and_is_never_below_the_noise_floor(seed):
    status = noisy_hill(50, 1.0, seed).status()
    error, floor = map(float, re.search(r"error is about ([\d.]+)\..*floor is about ([\d.]+)\.", str(status)).groups())
    assert floor <= error == pytest.approx(1.1, abs=0.4)
    assert (status.errors["noise"] <= status.errors[["held_out", "low", "error"]].min(axis=1)).all()


def test_an_unexplored_region_is_mentioned_apart_from_the_error():
    table = sample(40).eval("a = a / 3")
    status = dw.Campaign("y", SQUARE, data=table.assign(y=hill(table))).status(False)
    assert status.errors["held_out"].item() < 0.2
    assert 50 < int(re.search(r"Unexplored: (\d+)%", str(status))[1]) < 70


def test_no_answer_uses_private_words():
    table = sample(20).eval("gain = a * b").eval("cost = a + b")
    campaign = dw.Campaign(["gain", "cost"], SQUARE, data=table)
    goal = {"maximize": "gain", "minimize": "cost", "where": "cost <= 15"}
    for said in (
        campaign.status(),
        campaign.status(**goal),
        campaign.explain(**goal),
        campaign.find_best(3, None, **goal),
    ):
        assert not re.search("hypervolume|spread|[Nn]othing beats", str(said))
    assert "pass 100% together" in str(campaign.explain())


def test_a_chance_is_given_only_if_something_can_go_wrong():
    campaign = noisy_hill(12, 0.2)
    assert "chance" not in campaign.best(maximize="y")
    assert "chance" in campaign.best(maximize="y", where="y >= 80")
    campaign.tell(pd.DataFrame({"a": [0.5], "b": [9.5], "y": ["failed"]}))
    assert "chance" in campaign.best(maximize="y")


def test_the_command_rounds_predictions_as_best_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noisy_hill(20, 1.0).data.to_csv("runs.csv", index=False)
    assert main(["best", "runs.csv", "--maximize", "y", "-o", "best.csv"]) == 0
    best = pd.read_csv("best.csv")
    best[["a", "b"]].to_csv("designs.csv", index=False)
    assert main(["predict", "runs.csv", "designs.csv", "--target", "y", "-o", "predicted.csv"]) == 0
    columns = ["y", "y_low", "y_high"]
    pd.testing.assert_frame_equal(pd.read_csv("predicted.csv")[columns], best[columns])


@pytest.mark.parametrize(
    ("column", "when_it_works"), [("comment", ""), ("Status", "ok"), ("Bemerkung", "control"), ("failure_notes", "")]
)
def test_the_report_says_where_and_why_runs_fail(column, when_it_works):
    table = sample(50).assign(sample=[f"batch {i}" for i in range(50)], operator=["Ana", "Bo"] * 25)
    fails = (table["a"] > 6) & (table["b"] < 5)
    table["y"] = hill(table).astype(object).mask(fails, "failed")
    table[column] = np.where(fails, "nozzle clogged", when_it_works)
    ignored = ["sample", "operator"] + [column] * (column != "failure_notes")
    said = str(dw.Campaign("y", SQUARE, data=table, ignore=ignored).explain())
    assert "failed: nozzle clogged" in said
    where = re.search(r"Runs tend to fail where (.*?): ", said)[1]
    assert float(re.search(r"a is above ([\d.]+)", where)[1]) == pytest.approx(6, abs=0.7)
    assert float(re.search(r"b is at most ([\d.]+)", where)[1]) == pytest.approx(5, abs=0.7)


def test_failures_at_random_are_given_no_region():
    table = sample(50)
    table["y"] = hill(table).astype(object).mask(np.random.default_rng(0).random(50) < 0.15, "failed")
    assert "do not gather in any one region" in str(dw.Campaign("y", SQUARE, data=table).explain())


@pytest.mark.parametrize("points", [8, 40])
def test_a_positive_curve_is_never_predicted_below_zero(points):
    table = sample(15)
    peaks = {
        f"A_{400 + 5 * i}": 0.3 + np.exp(-((10 * i / points - table["a"]) ** 2)) * table["b"] for i in range(points)
    }
    found = dw.Campaign("A_*", SQUARE, data=table.assign(**peaks)).predict(sample(64, seed=1))
    assert found.filter(like="A_").min(axis=None) > 0


def test_the_best_settings_name_every_input():
    names = [f"x{i}" for i in range(14)]
    table = pd.DataFrame(np.random.default_rng(0).random((30, 14)).round(2), columns=names)
    said = dw.Campaign("y", data=table.assign(y=table.sum(axis=1)), inputs=names).explain(maximize="y")
    assert all(f"{name} = " in said.summary["What is best"][0] for name in names)
