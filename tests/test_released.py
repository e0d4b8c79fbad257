"""What release 0.2.0 stored still opens whole, and its notebook still runs. See released/README.md."""

import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.benchmark import jobs

RELEASED = Path(__file__).parent / "released"
EXPECTED = json.loads((RELEASED / "expected.json").read_text(encoding="utf-8"))
CAMPAIGNS = ["lab.json", "simulator.json"]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path / "released")
    monkeypatch.chdir(tmp_path / "released")


def assert_has_cells(frame, expected):
    """Every released column is there, in order, with exactly its cells. A later version may add columns."""
    assert [name for name in frame if name in expected] == list(expected)
    assert frame[list(expected)].astype(object).where(frame.notna(), None).to_dict("list") == expected


def counts(campaign):
    status = campaign.status()
    return [status.done, status.pending, status.failed]


@pytest.mark.parametrize("name", CAMPAIGNS)
def test_a_campaign_opens_whole_and_survives_another_save(name):
    expected = EXPECTED[name]
    opened = dw.Campaign.load(name)
    assert Path(name).read_bytes() == (RELEASED / name).read_bytes()
    assert counts(opened) == expected["counts"]
    opened.save()
    for campaign in (opened, dw.Campaign.load(name)):
        assert_has_cells(campaign.data, expected["data"])
        assert (campaign.seed, campaign.method.name) == (expected["seed"], expected["method"])
        for line in expected["describe"].splitlines():
            if line.startswith("  "):  # an input, with its range
                assert line.strip() in campaign.describe()


def test_the_pool_and_the_constraint_still_hold():
    """Of the 20 candidates, four were picked and two break the constraint."""
    with pytest.warns(UserWarning, match="14"):
        rest = dw.Campaign.load("lab.json").ask(100)
    columns = ["supplier", "resin", "filler", "temperature", "catalyst"]
    expected = pd.DataFrame(EXPECTED["lab.json"]["rest_of_pool"])
    assert sorted(rest[columns].to_numpy().tolist()) == sorted(expected[columns].to_numpy().tolist())


def test_a_pending_run_takes_its_result():
    campaign = dw.Campaign.load("lab.json")
    before = campaign.data
    campaign.tell(before.iloc[[-1]][["resin", "filler", "temperature", "catalyst"]].assign(strength=40.5, density=2))
    assert len(campaign.data) == len(before)
    assert campaign.data.iloc[-1][["strength", "supplier"]].tolist() == [40.5, before["supplier"].iloc[-1]]


def test_a_simulator_goes_on_from_its_stored_runs():
    calls = []

    def simulate(run):
        calls.append(run)
        return {"lift": 1.0, "drag": 2.0}

    data = dw.Campaign.load("simulator.json", method="random").run(simulate, budget=22)
    assert len(calls) == 2
    assert_has_cells(data[:20], EXPECTED["simulator.json"]["data"])


def test_sweep_runs_open_whole():
    assert_has_cells(dw.load_results("results", details=True), EXPECTED["results"])


def test_a_sweep_goes_on_beside_them(monkeypatch):
    """They are of engine 1. The same names are run again, and neither engine's runs are read with the other's."""
    monkeypatch.setattr(jobs, "ENGINE", max(jobs.ENGINE, 2))
    before = {path: path.read_bytes() for path in Path("results").rglob("*.parquet")}
    own = runpy.run_path("own.py")
    grid = {"problems": ["robo", own["beam"]], "methods": ["qbc", own["outermost"]], **EXPECTED["grid"]}
    results = dw.run_sweep(**grid, out="results", workers=1, progress=False)
    assert len(results) == 4 * (EXPECTED["grid"]["steps"] + 1)
    assert not set(results["setup"]) & set(EXPECTED["results"]["setup"])
    assert {path: path.read_bytes() for path in before} == before
    assert_has_cells(dw.load_results("results", details=True, engine=1), EXPECTED["results"])
    with pytest.warns(UserWarning, match="also holds runs of engine 1"):
        assert sorted(dw.load_results("results")["mse"]) == sorted(results["mse"])


def test_the_adm_oracle_gives_the_same_labels(monkeypatch):
    monkeypatch.setenv("DAL_WILD_CACHE", "cache")
    adm, expected = dw.get_problem("adm"), EXPECTED["adm"]
    assert adm.identity == expected["identity"]
    np.testing.assert_allclose(adm(expected["x"])[:, ::100], expected["every_100th_label"], atol=1e-6)


@pytest.mark.xdist_group("papermill")
def test_the_notebook_that_users_copied_runs():
    parameters = {"gamma": 8, "methods": "qbc", "seeds": "0,1", "steps": 2, "preset": "tiny", "results": "new"}
    command = ["papermill", "run_al.ipynb", "out.ipynb", "-y", json.dumps(parameters | {"workers": 1})]
    subprocess.run([sys.executable, "-m", *command], stdin=subprocess.DEVNULL, check=True)
    report = Path("new/report/robo-gamma8")
    assert set(pd.read_csv(report / "table.csv")["method"]) == {"qbc", "random"}
    assert {"verdict.md", "curves.png", "scores.png"} <= {path.name for path in report.iterdir()}
