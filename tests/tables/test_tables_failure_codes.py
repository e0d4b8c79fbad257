"""A number that stands for a failed run is asked about, and then holds for every later result."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.cli.main import main
from dal_wild.tables.notes import likely_codes

RUNS = pd.DataFrame({"load": [1.5, 4.2, 2.8, 5.4, 3.3, 2.1], "sag": [18.1, -1, 12.0, -1, 10.4, 15.2]})


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("results", "codes"),
    [
        ([0.6, -1, 0.7, 0.2, -1], [-1]),
        ([2.8, 1e10, 2.5, 3.9], [1e10]),
        ([28, 9999, 25, 39, 9999], [9999]),
        ([2.8, -999, 2.5, 3.9], [-999]),
        ([-2.8, -1e30, -2.5, 3.9], [-1e30]),
        ([2.8, 1e10, -1, 2.5, -1, 3.9], [-1, 1e10]),
        ([0, 0, 0, 41, 52, 47], []),
        ([100, 100, 1, 2, 3], []),
        ([-1, -1, 0, 1, 2, 3], []),
        ([-1, -1, -0.4, 0.3, 1], []),
        ([-1, -1, 1, 1], []),
        ([2.8, 2500, 2.5, 3.9], []),
    ],
)
def test_which_numbers_look_like_codes(results, codes):
    assert likely_codes(np.array([results], float).T) == [codes]


def test_ordinary_results_raise_no_question():
    rng = np.random.default_rng(0)
    for size in range(4, 104):
        y = np.c_[rng.normal(3, 2, size), rng.lognormal(0, 3, size), rng.poisson(3, size), rng.normal(90, 30, size)]
        assert not any(likely_codes(y.clip(max=[np.inf, np.inf, np.inf, 100]).round(2)))


def test_the_question_and_each_way_to_answer_it(capsys):
    RUNS.to_csv("runs.csv", index=False)
    status = ["status", "runs.csv", "--target", "sag"]
    assert main(status) == 2
    assert "? sag   target  -1 in rows 3, 5 is probably a code" in capsys.readouterr().err
    for answer, counts in [("-1", "4 done, 0 pending, 2 failed"), ("none", "6 done, 0 pending, 0 failed")]:
        assert main([*status, f"--failed={answer}", f"--save-space={answer}.toml"]) == 0
        assert main([*status, f"--space={answer}.toml"]) == 0
        assert capsys.readouterr().out.count(counts) == 2


def test_a_code_holds_for_later_results():
    campaign = dw.Campaign("sag", data=RUNS, failed=-1)
    campaign.save("beam.json")
    campaign = dw.Campaign.load("beam.json")
    campaign.change_space({"load": (1, 9)})
    campaign.tell(pd.DataFrame({"load": [7], "sag": [-1]}))
    campaign.run(lambda run: -1 if len(campaign.data) % 2 else 5.0, budget=2, k=1)
    assert campaign.data["sag"].tolist()[5:] == [15.2, "failed", 5, "failed"]


def test_a_code_may_be_for_one_target_and_may_come_later():
    campaign = dw.Campaign(["sag", "tilt"], data=RUNS.assign(tilt=[-1, -1, 2, None, 0, -3]), failed=[])
    assert campaign.status().failed == 0
    campaign.change_space({"inputs": {"load": [1, 9]}, "targets": {"sag": {"failed": [-1]}}})
    assert campaign.data[["sag", "tilt"]].to_numpy().tolist()[:4] == [[18.1, -1], [None, -1], [12, 2], ["failed"] * 2]


def test_a_campaign_of_the_format_before_codes_opens_and_takes_one():
    dw.Campaign("sag", data=RUNS.abs()).save(path := Path("beam.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"dal_wild_campaign": 2}))
    campaign = dw.Campaign.load(path)
    pd.testing.assert_frame_equal(campaign.data, RUNS.abs())
    campaign.change_space({"inputs": {"load": [1, 9]}, "targets": {"sag": {"failed": 1}}})
    campaign.save()
    assert json.loads(path.read_text())["dal_wild_campaign"] == 4
    assert dw.Campaign.load(path).status().failed == 2
