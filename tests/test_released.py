"""What earlier releases stored still opens whole, and their notebooks still run. See released/README.md."""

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

RELEASED = Path(__file__).parent / "released"
EXPECTED = json.loads((RELEASED / "expected.json").read_text(encoding="utf-8"))
LATER = json.loads((RELEASED / "0.3.0" / "expected.json").read_text(encoding="utf-8"))
EXPECTED |= {f"0.3.0/{name}": content for name, content in LATER.items()}
CAMPAIGNS = ["lab.json", "simulator.json", "0.3.0/paint.json", "0.3.0/sobol.json"]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path / "released")
    monkeypatch.chdir(tmp_path / "released")


def assert_has_cells(frame, expected):
    """Every released column is there, in order, with exactly its cells. A later version may add columns."""
    assert [name for name in frame if name in expected] == list(expected)
    assert frame[list(expected)].astype(object).where(frame.notna(), None).to_dict("list") == expected


def counts(campaign):
    status = campaign.status(trend=False)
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


def test_stored_constraints_and_memory_still_decide_the_next_runs():
    """Only the first pick is compared. The second also depends on the model of where runs fail, which is not stored."""
    paint = dw.Campaign.load("0.3.0/paint.json")
    batch = paint.ask(2, fix={"Oven": 60})
    assert_has_cells(batch[:1], {name: cells[:1] for name, cells in LATER["paint.json"]["next"].items()})
    np.testing.assert_allclose(batch[["resin", "filler", "wax"]].sum(axis=1), 100)
    sequence = dw.Campaign.load("0.3.0/sobol.json").ask(2)
    for name, step in (("Load", 0.1), ("Share", 1)):
        np.testing.assert_allclose(sequence[name], LATER["sobol.json"]["next"][name], atol=1.01 * step)


@pytest.mark.parametrize("folder", ["results", "0.3.0/results"])
def test_sweep_runs_open_whole(folder):
    assert_has_cells(dw.load_results(folder, details=True), EXPECTED[folder])


def test_a_sweep_goes_on_beside_them():
    """They are of engine 1. The same names are run again, and neither engine's runs are read with the other's."""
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
@pytest.mark.parametrize("notebook", ["run_al.ipynb", "0.3.0/run_al.ipynb"])
def test_the_notebook_that_users_copied_runs(notebook):
    parameters = {"gamma": 8, "methods": "qbc", "seeds": "0,1", "steps": 2, "preset": "tiny", "results": "new"}
    command = ["papermill", notebook, "out.ipynb", "-y", json.dumps(parameters | {"workers": 1})]
    subprocess.run([sys.executable, "-m", *command], stdin=subprocess.DEVNULL, check=True)
    report = Path("new/report/robo-gamma8")
    assert set(pd.read_csv(report / "table.csv")["method"]) == {"qbc", "random"}
    assert {"verdict.md", "curves.png", "scores.png"} <= {path.name for path in report.iterdir()}
