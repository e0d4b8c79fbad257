"""Runs that a report takes from the shipped study, and folders that two engines share."""

import json
import re
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dal_wild as dw
from dal_wild import experiment
from dal_wild.analysis import report
from dal_wild.benchmark import store, sweep
from dal_wild.benchmark.jobs import plan_jobs, run_job
from dal_wild.benchmark.loop import ENGINE
from dal_wild.benchmark.settings import DEFAULTS, read_settings
from dal_wild.benchmark.shipped import complete_with_rivals, taken_runs

GRID = {"problems": ["robo"], "gammas": [2], "seeds": [0], "steps": 2, "preset": "tiny", "n_test": 50}
MARK = 1000  # on the errors of the made-up study, so that its runs can be told from fresh ones
mine = dw.Method("mine", lambda context: range(context.k), identity="1")


def rows_of(**grid):
    return pd.concat(map(run_job, plan_jobs(DEFAULTS | GRID | grid)), ignore_index=True)


def as_of_engine(rows, engine):
    def changed(text):
        settings = json.loads(text)
        return json.dumps(settings | {"protocol": settings["protocol"] | {"engine": engine}})

    return rows.assign(settings=rows["settings"].map(changed), setup=f"of engine {engine}")


@pytest.fixture(scope="module")
def small_study():
    rows = pd.concat([rows_of(methods=["random", "gsx"], gammas=[2, 4]), rows_of(methods=["qbc"])])
    return rows.assign(mse=rows["mse"] + MARK)


@pytest.fixture(autouse=True)
def ran(small_study, tmp_path, monkeypatch):
    """The methods of the runs that are carried out, here in this process, with the small study as the shipped one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(store, "STUDY", tmp_path / "study.parquet")
    store.write_table(small_study, store.STUDY)
    methods = []

    def carry_out(pool, jobs, folder, bar):
        for job in jobs:
            methods.append(job.plan.method.name)
            store.write_table(run_job(job), job.path(folder))
        return []

    monkeypatch.setattr(sweep, "DaskWorkers", lambda workers, scheduler, needs: nullcontext())
    monkeypatch.setattr(sweep, "carry_out", carry_out)
    return methods


def completed(*methods, **changes):
    return complete_with_rivals(read_settings(methods=["random", *methods], **GRID | changes), 1, None, "cpu")


@pytest.mark.parametrize(
    ("methods", "changes", "run", "taken"),
    [
        ([mine], {}, ["mine"], ["random", "gsx", "qbc"]),
        ([mine], {"steps": 1}, ["mine"], ["random", "gsx", "qbc"]),
        ([mine], {"gammas": [2, 4]}, ["mine", "mine"], ["random", "gsx", "gsx", "qbc"]),
        ([mine], {"problems": ["robo", "sine"]}, ["mine", "random", "mine"], ["random", "gsx", "qbc"]),
        ([mine, "qbc"], {"gammas": [2, 4]}, ["mine", "mine", "qbc"], ["random", "qbc"]),
        ([mine, "gsy"], {}, ["mine", "gsy"], ["random"]),
        ([mine], {"steps": 3}, ["random", "mine"], []),
        ([mine], {"budget": 150}, ["random", "mine"], []),
        ([mine, "gsx"], {"n_test": 60}, ["random", "mine", "gsx"], []),
        ([mine], {"vary": "k=20,40"}, ["random", "mine", "mine"], ["random"]),
        ([dw.Method("gsx", mine.pick)], {}, ["gsx"], ["random", "qbc"]),
        (["gsx"], {}, ["random", "gsx"], []),
    ],
)
def test_only_what_the_study_lacks_is_run(methods, changes, run, taken, ran):
    done = completed(*methods, **changes)
    assert ran == run
    assert taken_runs(done)["method"].tolist() == taken
    starts = done.results().query("step == 0")
    assert sorted(starts.loc[starts["mse"] > MARK, "method"]) == sorted(taken)
    assert len(starts) == len(run) + len(taken)
    assert dw.load_results("results")["mse"].max() < MARK


def test_a_stored_run_prevails_and_no_curve_is_spliced(ran):
    dw.run_sweep(methods=["random", mine], **GRID, progress=False)
    dw.run_sweep(methods=["gsx"], **GRID | {"steps": 1}, progress=False)
    ran.clear()
    results = completed("gsx").results()  # the stored method is reason enough to take runs
    assert ran == []
    assert (results["mse"] > MARK).tolist() == (results["method"] == "gsx").tolist() == [False] * 3 + [True] * 3


def test_a_study_of_another_engine_gives_nothing(small_study, ran):
    store.write_table(as_of_engine(small_study, ENGINE - 1), store.STUDY)
    assert completed(mine, "gsx").results()["mse"].max() < MARK
    assert ran == ["random", "mine", "gsx"]


def test_a_folder_keeps_an_earlier_engines_runs_apart(ran, capsys):
    old = as_of_engine(rows_of(methods=["random", mine], k=10), ENGINE - 1).assign(mse=MARK)
    store.write_table(old, Path("results/runs/old.parquet"))
    with pytest.raises(ValueError, match=f"'mine' in results are of engine {ENGINE - 1}"):
        completed("mine")
    study = report.Study.of(completed("gsx"))
    assert ran == ["random", "gsx"]
    assert set(study.results["method"]) == {"random", "gsx"}
    assert study.results["mse"].max() < MARK
    assert f"also holds runs of engine {ENGINE - 1}" in capsys.readouterr().err
    assert dw.load_results("results", engine=ENGINE - 1)["mse"].tolist() == [MARK] * 6
    with pytest.raises(FileNotFoundError, match="no runs of engine 99"):
        dw.load_results("results", engine=99)


def test_an_earlier_engines_report_is_moved_and_todays_is_not(monkeypatch):
    def write_table_of(engine):
        monkeypatch.setattr(experiment, "ENGINE", engine)
        folder = experiment.experiment_folder("results", "robo", 8)
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "table.csv").open("a") as table:
            table.write(str(engine))

    for engine in (1, 2, 2, 1, 3):
        write_table_of(engine)
    tables = {path.parts[1]: path.read_text() for path in Path("results").rglob("table.csv")}
    assert tables == {"report-engine1": "1", "report-engine2": "22", "report-engine1-2": "1", "report": "3"}


def test_the_report_says_which_runs_it_took(monkeypatch, capsys):
    monkeypatch.setattr(report, "executing", lambda *arguments: nullcontext())  # other tests draw
    monkeypatch.setattr(report, "_save_figures", lambda *arguments: {})
    folder = report.write_report(methods=[mine], **GRID)
    for text in (capsys.readouterr().err, (folder / "index.html").read_text(encoding="utf-8")):
        assert "3 of the grid" in text
        assert "random, gsx, qbc on robo" in text
    assert pd.read_csv(folder / "shipped_runs.csv")["method"].tolist() == ["random", "gsx", "qbc"]
    assert set(pd.read_csv(folder / "ranking.csv")["method"]) == {"random", "gsx", "qbc", "mine"}
    assert [path.parent.name for path in folder.rglob("runs.parquet")] == ["robo-gamma2-steps2-report"]
    dw.run_sweep(methods=["random", "gsx", "qbc"], **GRID, progress=False)
    assert report.write_report(methods=[mine], **GRID) == folder
    assert not (folder / "shipped_runs.csv").exists()


def test_the_report_names_the_runs_that_rivals_lack_and_its_flag_adds_them(monkeypatch, capsys, ran):
    monkeypatch.setattr(report, "executing", lambda *arguments: nullcontext())
    monkeypatch.setattr(report, "_save_figures", lambda *arguments: {})
    beam = dw.Problem("beam", lambda x: x**3, {"length": (1, 2)}, identity="1", description="A beam's sag")
    grid = GRID | {"problems": ["robo", beam], "gammas": [2, 4]}
    folder = report.write_report(methods=[mine], **grid)
    for text in (capsys.readouterr().err, (folder / "index.html").read_text(encoding="utf-8")):
        text = re.sub("</?code>", "`", text)
        assert "no runs of `gsx` on `beam`." in text
        assert "no runs of `qbc` on `beam`, or at γ = 4." in text
        assert re.search(r"no runs of [^.]*`lcmd`[^.]* on this grid", text)
        assert re.search("--methods YOUR_METHODS gsx gsy .* auto", text)
        assert "taken on `robo` at γ = 2." in text
    table = pd.read_csv(folder / "results.csv").set_index("method")
    assert list(table.columns) == ["robo", "mean", "beam"]
    assert sorted(table["beam"].dropna().index) == ["mine", "random"]
    at_gamma = pd.read_csv(folder / "compare_mine.csv", dtype=str).set_index("rival")["at_gamma"]
    assert at_gamma.to_dict() == {"random": "2, 4", "gsx": "2, 4", "qbc": "2"}
    assert pd.read_csv(folder / "table1_problems.csv").iloc[-1].tolist() == ["beam", 1, 1, "A beam's sag"]
    assert pd.read_csv(folder / "table3_methods.csv")["method"].tolist() == ["random", "gsx", "qbc", "mine"]
    places = pd.read_csv(folder / "costs.csv").set_index("method")["timed_in"]
    assert places[["gsx", "mine"]].tolist() == ["shipped study", "your runs"]

    ran.clear()
    folder = report.write_report(methods=[mine, "gsx", "qbc"], **grid)
    assert sorted(ran) == ["gsx"] * 2 + ["qbc"] * 3
    assert "no runs" not in capsys.readouterr().err
    assert list(pd.read_csv(folder / "results.csv").columns) == ["method", "robo", "beam", "mean"]


def test_a_report_on_another_measure_has_its_own_folder_and_figures(monkeypatch):
    monkeypatch.setattr(report, "executing", lambda *arguments: nullcontext())
    monkeypatch.setattr(report, "_save_figures", lambda *arguments: {})
    with pytest.raises(ValueError, match="Unknown measure 'rmse'"):
        report.write_report(methods=["gsx"], measure="rmse", **GRID)
    assert not Path("results").exists()
    first = report.write_report(methods=["gsx"], **GRID)
    second = report.write_report(methods=["gsx"], measure="max_error", **GRID)
    curves = dw.load_results("results").pivot(index="n_labeled", columns="method")
    for folder, measure, words in ((first, "mse", "MSE"), (second, "max_error", "largest error")):
        areas = curves[measure].apply(np.trapezoid)
        assert pd.read_csv(folder / "results.csv").set_index("method").at["gsx", "robo"] == pytest.approx(
            areas["gsx"] / areas["random"]
        )
        assert words in (folder / "results.tex").read_text(encoding="utf-8")


def test_the_cost_of_a_batch_is_that_of_the_whole_stored_run(small_study, monkeypatch):
    timings = small_study["method"].map(
        lambda name: json.dumps({"select_cpu": len(name), "train_cpu": 8, "select": 99})
    )
    store.write_table(small_study.assign(timings=timings), store.STUDY)
    sweep = completed(mine, steps=1)
    costs = report.descriptive_tables(report.Study.of(sweep), sweep)["costs"].set_index("method")
    assert costs.loc["gsx"].tolist() == [1500, 4000, 3 / 8, 2, "shipped study"]
    assert costs.at["mine", "steps"] == 1


def test_a_report_never_replaces_that_of_another_grid(monkeypatch):
    monkeypatch.setattr(report, "executing", lambda *arguments: nullcontext())
    monkeypatch.setattr(report, "_save_figures", lambda *arguments: {})

    def files_in(folder):
        found = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        return {path: content for path, content in found.items() if not path.parts[0].startswith("grid")}

    lines = ["[study]", "problems = robo", "methods = gsx", "gammas = 2", "seeds = 0", "steps = 2", "preset = tiny"]
    Path("settings.ini").write_text("\n".join([*lines, "n_test = 50"]))
    top = report.write_report(steps=1)
    first = files_in(top)
    assert report.write_report() == top == Path("results/report")
    [aside] = top.glob("grid*")
    full = files_in(top)
    assert files_in(aside) == first != full
    assert report.write_report(steps=1) == aside
    assert report.write_report(seeds="1") not in (top, aside)
    assert files_in(top) == full
    assert report.write_report(methods="gsx random", gammas="2.0") == top
