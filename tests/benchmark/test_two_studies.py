"""The two shipped studies, and folders whose problems have different presets."""

import json
from pathlib import Path

import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.benchmark import store
from dal_wild.benchmark.jobs import plan_jobs, run_job
from dal_wild.benchmark.loop import ENGINE
from dal_wild.benchmark.settings import read_settings
from dal_wild.benchmark.sweep import Sweep
from dal_wild.errors import InputError
from dal_wild.problems.pools import TABLES

ROOT = Path(__file__).parents[2]


def jobs_of(problem, preset):
    return plan_jobs(read_settings(problems=problem, methods="random", seeds=[0], steps=1, preset=preset))


@pytest.fixture
def studies(tmp_path, monkeypatch):
    """A job for each study, whose one run takes the place of the shipped file."""
    jobs = {"STUDY": jobs_of("robo", "tiny")[0], "TABLES_STUDY": jobs_of("foil", "laptop")[0]}
    for name, job in jobs.items():
        monkeypatch.setattr(store, name, job.path(tmp_path))
        store.write_table(run_job(job), job.path(tmp_path))
    return list(jobs.values())


def test_each_study_is_read_by_its_name(studies):
    assert set(dw.load_results()["problem"]) == set(dw.load_results(study="paper")["problem"]) == {"robo"}
    assert set(dw.load_results(study="tables")["problem"]) == {"foil"}
    with pytest.raises(InputError, match="Did you mean 'tables'"):
        dw.load_results(study="table")
    with pytest.raises(InputError, match="not both"):
        dw.load_results("results", study="tables")


def test_a_sweep_takes_runs_from_both_studies(studies, tmp_path):
    sweep = Sweep.open(studies, tmp_path / "empty").filled_from(store.shipped_runs(ENGINE))
    assert not sweep.missing()
    both = pd.concat([dw.load_results(), dw.load_results(study="tables")], ignore_index=True)
    pd.testing.assert_frame_equal(sweep.results(), both)


def test_a_folder_has_one_preset_for_each_problem(studies, tmp_path):
    assert dw.load_results(tmp_path).groupby("problem")["preset"].first().to_dict() == {
        "foil": "laptop",
        "robo": "tiny",
    }
    with pytest.raises(InputError, match="for problem 'robo', preset is 'tiny' in one and 'laptop'"):
        Sweep.open(jobs_of("robo", "laptop"), tmp_path)


@pytest.mark.parametrize("file", [ROOT / "settings.ini", None])
def test_only_the_papers_problems_get_the_hand_tuned_networks(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namesake = dw.Problem("sine", lambda x: x**2, {"x": (-1, 1)})
    jobs = plan_jobs(read_settings(file, problems=["robo", "adm_lite", "rod", namesake], methods="random", seeds=[0]))
    assert [job.plan.preset for job in jobs] == ["laptop", "laptop", "wild", "wild"]
    assert len(Sweep.open(jobs, tmp_path).missing()) == 4  # they may share a folder
    named = plan_jobs(read_settings(file, problems="robo", methods="random", seeds=[0], preset="laptop"))
    assert named[0].settings == jobs[0].settings


def test_a_varied_setting_must_belong_to_every_problems_networks():
    mixed = {"problems": "robo rod", "methods": "random", "seeds": [0], "preset": ""}
    assert [job.plan.model.members for job in plan_jobs(read_settings(**mixed, vary="members=2,3"))] == [2, 3, 2, 3]
    with pytest.raises(InputError, match="Unknown setting to vary: 'frequency'"):
        plan_jobs(read_settings(**mixed, vary="frequency=1,2"))


def test_the_grid_of_the_tables_has_every_table_and_every_method():
    grid = read_settings(ROOT / "tables.ini")
    assert grid["problems"] == list(TABLES)
    assert set(grid["methods"]) == set(dw.METHODS)


def test_the_shipped_study_on_tables_is_the_whole_grid_with_todays_settings(pools_data):
    jobs = plan_jobs(read_settings(ROOT / "tables.ini"))
    runs = dw.load_results(study="tables", details=True).query("step == 25").astype({"gamma": object})
    runs["gamma"] = runs["gamma"].where(runs["gamma"].notna(), None)
    settings = {tuple(row[:4]): json.loads(row[4]) for row in runs[[*store.RUN, "settings"]].to_numpy()}
    assert settings == {job.plan.key: job.settings for job in jobs}


def test_a_new_method_on_a_table_meets_the_shipped_rivals(pools_data, tmp_path):
    def first_rows(context):
        return list(range(context.k))

    grid = {"problems": ["gas"], "methods": ["random", first_rows], "gammas": [8], "seeds": [0], "steps": 1}
    results = dw.run_sweep(**grid, out=tmp_path, workers=1)
    assert set(dw.compare(results, "first_rows")["rival"]) == set(dw.METHODS)
