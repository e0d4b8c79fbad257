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
from test_study import arithmetic

import dal_wild as dw

RELEASED = Path(__file__).parent / "released"
EXPECTED = json.loads((RELEASED / "expected.json").read_text(encoding="utf-8"))
CAMPAIGNS = ["lab.json", "simulator.json"]
FIXTURE_ARITHMETIC = "c21e19df0d7d88e7"  # `arithmetic()` on the machine that made the files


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


def assert_reused(problems, methods):
    before = {path: path.read_bytes() for path in Path("results").rglob("*.parquet")}
    results = dw.run_sweep(problems, methods, **EXPECTED["grid"], out="results", workers=1, progress=False)
    assert {path: path.read_bytes() for path in Path("results").rglob("*.parquet")} == before
    assert len(results) == len(problems) * len(methods) * (EXPECTED["grid"]["steps"] + 1)
    assert set(results["mse"]) <= set(EXPECTED["results"]["mse"])


def test_built_in_runs_are_reused():
    assert_reused(["robo", "foil"], ["random", "qbc"])


@pytest.mark.skipif(arithmetic() != FIXTURE_ARITHMETIC, reason="own code is recognised by repeating a stored run")
def test_runs_of_your_own_code_are_reused():
    own = runpy.run_path("own.py")
    assert_reused([own["beam"]], [own["outermost"]])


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
