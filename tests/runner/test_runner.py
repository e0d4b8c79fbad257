"""The runner. Random picks stand in for a model, except on the command line."""

import errno
import multiprocessing
import os
import signal
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.chart import BarChart

from dal_wild import Problem
from dal_wild.campaign.jobs import run_jobs
from dal_wild.campaign.saved import SavedCampaign
from dal_wild.campaign.table_store import TableStore, WorkbookStore
from dal_wild.cli.main import main
from dal_wild.runner.command import Command
from dal_wild.runner.outages import FailureWatch
from dal_wild.runner.results import parse_line
from dal_wild.runner.simulator import SimulatorError
from dal_wild.tables.runs import UsedUp
from dal_wild.tables.setup import start_runs

SQUARE = {"a": (0, 1), "b": (10, 20)}
ANY_STORE = pytest.mark.parametrize("name", ["c.json", "c.csv", "c.xlsx"])


def ask(runs, k):
    runs.add_pending(runs.space.sample(k, np.random.default_rng(len(runs))), ["random"] * k)


def truth(run):
    return run["a"] * run["b"]


def opened(path, targets=("y",)):
    if path.suffix != ".json":
        store = (TableStore if path.suffix == ".csv" else WorkbookStore)(path, targets, SQUARE)
        return store.load(), store
    store = SavedCampaign(path)
    return store.load() if path.exists() else start_runs(targets, SQUARE), store


def run(path, simulator, budget, targets=("y",), ask=ask, **options):
    runs, store = opened(path, targets)
    run_jobs(runs, store, simulator, ask, budget, **options)
    return runs


def counts(path, targets=("y",)):
    runs = opened(path, targets)[0]
    return [runs.measured.sum(), runs.pending.sum(), runs.failed.sum()]


class Counted:
    """A simulator that raises `error` in the calls that `fails` names, counting from 0."""

    def __init__(self, fails=lambda call, run: False, error=None):
        self.fails, self.error, self.calls = fails, error or RuntimeError("no licence"), 0

    def __call__(self, run):
        self.calls += 1
        if self.fails(self.calls - 1, run):
            raise self.error
        return truth(run)


def shell(script, tmp_path):
    """An external solver. The script gets the input `a` as $1."""
    (tmp_path / "solver.sh").write_text(f"cd '{tmp_path}'\n{script}\n")
    return Command(f"sh {tmp_path / 'solver.sh'} {{a}}", folder=tmp_path / "runs")


@ANY_STORE
def test_each_result_is_on_disk_before_the_next_run_wherever_the_simulator_goes(name, tmp_path, monkeypatch):
    on_disk = []

    def simulator(inputs):
        os.chdir("/")
        on_disk.append(counts(tmp_path / name)[0])
        return truth(inputs)

    monkeypatch.chdir(tmp_path)
    run(Path(name), simulator, 7, k=4)
    assert on_disk == list(range(7))


@ANY_STORE
def test_an_interrupted_serial_run_resumes_exactly(name, tmp_path):
    simulator = Counted(lambda call, _: call in (3, 11), KeyboardInterrupt())
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            run(tmp_path / name, simulator, 25)
    for _ in range(2):
        resumed = run(tmp_path / name, simulator, 25)
    assert simulator.calls == 27
    straight = run(tmp_path / f"other-{name}", truth, 25)
    pd.testing.assert_frame_equal(resumed.frame(), straight.frame(), check_exact=True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks, to spare twenty imports")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_twenty_kills_lose_nothing_and_repeat_only_runs_in_flight(tmp_path):
    path, log, rng = tmp_path / "c.csv", tmp_path / "calls", np.random.default_rng(0)
    log.touch()

    def simulator(inputs):
        with log.open("a") as file:
            print(inputs["a"], inputs["b"], file=file)
        time.sleep(0.005)
        return truth(inputs)

    def calls():
        return [tuple(map(float, line.split())) for line in log.read_text().splitlines()]

    def runner():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests themselves may be under nohup
        run(path, simulator, 1000)

    recorded, may_repeat = {}, Counter()
    for kill in [signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGHUP] * 5:
        before = len(calls())
        process = multiprocessing.get_context("fork").Process(target=runner)
        process.start()
        while len(calls()) == before and process.is_alive():
            time.sleep(0.005)
        time.sleep(rng.uniform(0, 0.04))
        os.kill(process.pid, kill)
        process.join()
        assert process.exitcode in (-kill, 128 + kill)

        runs = opened(path)[0]
        now = dict(zip(map(tuple, runs.x[runs.measured]), runs.y[runs.measured, 0], strict=True))
        assert recorded.items() <= now.items()
        assert not set(calls()[before:]) & set(recorded)
        in_flight = set(calls()[before:]) - set(now)
        assert in_flight <= {calls()[-1]}
        assert not runs.failed.any()
        recorded = now
        may_repeat.update(in_flight)

    budget = len(runs)
    runs = run(path, simulator, budget)
    assert Counter(calls()) == Counter(map(tuple, runs.x)) + may_repeat
    pd.testing.assert_frame_equal(runs.frame(), run(tmp_path / "unbroken.json", truth, budget).frame())


def no_space(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def held_by_excel(*_):
    raise PermissionError(errno.EACCES, "The file is being used by another process")


@pytest.fixture
def spoil(request, monkeypatch):
    """A function that keeps a campaign's file from being written, and returns the function that ends that."""

    def spoil(path):
        if request.param == "typo":
            before = path.read_text()
            path.write_text(before + "0.5,15,oops\n")
            return lambda: path.write_text(before)
        name, fault = {"full disk": ("fsync", no_space), "Excel": ("replace", held_by_excel)}[request.param]
        real = getattr(os, name)
        monkeypatch.setattr(os, name, fault)
        return lambda: monkeypatch.setattr(os, name, real)

    monkeypatch.setattr("dal_wild.runner.core.SAVE_AGAIN", 0.01)
    return spoil


SPOILT = pytest.mark.parametrize("spoil", ["typo", "full disk", "Excel"], indirect=True)


@pytest.mark.parametrize("name", ["c.json", "c.csv"])
@SPOILT
def test_a_result_that_cannot_be_saved_is_taken_up_by_the_next_runner(name, spoil, tmp_path, monkeypatch):
    monkeypatch.setattr("dal_wild.campaign.journal.SAVE_PATIENCE", 0.05)
    path, mend = tmp_path / name, []
    simulator = Counted(lambda call, _: call == 4 and mend.append(spoil(path)))
    with pytest.raises((OSError, ValueError)) as raised:
        run(path, simulator, 10)
    assert "No result is lost" in raised.value.__notes__[0]
    mend[0]()
    assert (simulator.calls, counts(path)) == (5, [4, 6, 0])
    resumed = run(path, simulator, 10)
    assert (simulator.calls, counts(path)) == (10, [10, 0, 0])
    pd.testing.assert_frame_equal(resumed.frame(), run(tmp_path / f"other-{name}", truth, 10).frame())
    assert not list(tmp_path.glob("*.unsaved"))


@SPOILT
def test_the_campaign_goes_on_once_the_table_can_be_written_again(spoil, tmp_path):
    path = tmp_path / "c.csv"
    simulator = Counted(lambda call, _: call == 2 and threading.Timer(0.2, spoil(path)).start())
    run(path, simulator, 5)
    assert (simulator.calls, counts(path)) == (5, [5, 0, 0])


@pytest.mark.parametrize("spoil", ["Excel"], indirect=True)
def test_the_runner_does_not_give_up_on_a_result_that_is_nowhere_on_disk(spoil, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("dal_wild.campaign.journal.SAVE_PATIENCE", 0)
    monkeypatch.setattr("dal_wild.campaign.journal.Journal._overwrite", lambda *_: False)
    path = tmp_path / "c.csv"
    runs = run(path, Counted(lambda call, _: threading.Timer(0.5, spoil(path)).start()), 1)
    assert counts(path) == [1, 0, 0]
    assert capsys.readouterr().err.count(repr(runs.y.item())) == 1


@ANY_STORE
def test_a_second_runner_is_refused_and_a_persons_results_are_merged(name, tmp_path):
    path = tmp_path / name
    runs, store = opened(path)
    ask(runs, 2)
    store.save(runs)
    stale, stale_store = opened(path)

    def meanwhile(call, _):
        if call == 2:
            with pytest.raises(ValueError, match="Another runner"):
                run(path, truth, 8)
            person, their_store = opened(path)
            person.record(person.frame()[:1].assign(y=-1.0))
            their_store.save(person)

    simulator = Counted(meanwhile)
    run_jobs(runs, store, simulator, ask, 8)
    run_jobs(stale, stale_store, simulator, ask, 8)
    assert simulator.calls == 6
    for version in (runs, stale, opened(path)[0]):
        assert version.frame()["y"].tolist() == [-1, None, *version.x[2:].prod(axis=1)]


@ANY_STORE
def test_extra_keys_are_kept_and_a_pattern_is_named_by_the_first_result(name, tmp_path):
    def simulator(inputs):
        return {"B_x": inputs["a"], "b_y": 2.0, "mesh": "=fine", "converged": True, "a": inputs["a"]}

    with pytest.raises(SimulatorError):
        run(tmp_path / name, Counted(lambda *_: True), 3, ["B_*"])
    run(tmp_path / name, simulator, 3, ["B_*"])
    runs = run(tmp_path / name, simulator, 4, ["B_*"])
    assert runs.targets == ["B_x", "b_y"]
    assert runs.frame()[["B_x", "b_y", "mesh"]].to_numpy().tolist() == [[a, 2, "=fine"] for a in runs.x[:, 0]]
    assert runs.frame()["converged"].notna().all()


@pytest.mark.parametrize("returned", [[1.0, 2.0, 3.0], {"y": 1.0, "zz": 2.0}, {"y": 1.0, "z": "high"}])
def test_values_that_do_not_fit_the_targets_stop_it_early(returned, tmp_path):
    calls = []
    with pytest.raises(ValueError, match=r"must return a value for each of \['y', 'z'\]"):
        run(tmp_path / "c.json", lambda inputs: calls.append(inputs) or returned, 50, ["y", "z"])
    assert (len(calls), counts(tmp_path / "c.json")) == (3, [0, 10, 0])


def test_a_curve_is_a_vector_of_results_and_never_its_last_point(tmp_path):
    def solver(points):
        script = f"echo hertz,gain; for hertz in {points}; do echo $hertz,$1; done"
        return Command(["sh", "-c", f"({script}) > out.csv", "sh", "{a}"], tmp_path / "runs", results="out.csv")

    with pytest.raises(ValueError, match=r"gain is a curve.*'gain_\*'"):
        run(tmp_path / "one.csv", solver("10 20"), 3, ["gain"])
    runs = run(tmp_path / "c.csv", solver("10 20"), 2, ["gain_*"])
    assert (runs.targets, runs.y.tolist()) == (["gain_10", "gain_20"], [[a, a] for a in runs.x[:, 0]])
    with pytest.raises(ValueError, match="no value at 20"):
        run(tmp_path / "c.csv", solver("10 25"), 9, ["gain_*"])


def test_a_result_in_another_unit_is_converted_to_the_first(tmp_path):
    units = iter(["N", "kN", "N"])
    runs = run(tmp_path / "c.csv", lambda _: parse_line(f"force = 2.507 {next(units)}"), 3, ["force"])
    assert runs.frame()["force"].tolist() == [2.507, 2507, 2.507]
    assert runs.frame()["force_unit"].tolist() == ["N"] * 3


@pytest.mark.parametrize(
    ("start", "budget", "wasted", "name"),
    [(0, 20, 10, "c.csv"), (0, 4, 4, "c.json"), (15, 30, 5, "c.csv"), (18, 20, 4, "c.json")],
)
def test_an_outage_stops_the_campaign_and_leaves_no_trace(start, budget, wasted, name, tmp_path):
    simulator = Counted(lambda call, _: call >= start)
    with pytest.raises(SimulatorError, match="RuntimeError: no licence"):
        run(tmp_path / name, simulator, budget)
    assert simulator.calls == start + wasted
    assert counts(tmp_path / name)[::2] == [start, 0]
    resumed, straight = run(tmp_path / name, truth, budget).frame(), run(tmp_path / "d.json", truth, budget).frame()
    assert resumed.pop("failure_notes").isna().all()
    pd.testing.assert_frame_equal(resumed, straight)


def test_an_outage_that_ends_between_two_controls_is_ridden_out(tmp_path):
    simulator = Counted(lambda call, _: 15 <= call < 19)
    assert run(tmp_path / "new" / "c.json", simulator, 20).measured.all()
    assert simulator.calls == 20 + 3 + 2


def test_failures_are_taken_back_if_the_user_stops_an_outage_first(tmp_path):
    def typo(call, _):
        if call == 3:
            raise KeyboardInterrupt
        return True

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "c.json", Counted(typo), 10)
    assert run(tmp_path / "c.json", truth, 10).measured.all()


@pytest.mark.parametrize("edge", [0.8, 0.5, 0.25])
def test_a_failing_region_is_recorded_and_can_be_retried(edge, tmp_path):
    simulator = Counted(lambda _, inputs: inputs["a"] > edge)
    runs = run(tmp_path / "c.json", simulator, 60)
    np.testing.assert_array_equal(runs.failed, runs.x[:, 0] > edge)
    assert simulator.calls <= 61
    mended = Counted()
    assert run(tmp_path / "c.json", mended, 60, retry_failed=True).measured.all()
    assert mended.calls == runs.failed.sum()


def test_a_whole_batch_in_a_failing_region_is_no_outage(tmp_path):
    def ask_in_the_corner(runs, k):
        runs.add_pending(np.column_stack([np.linspace(0.95, 1, k), np.full(k, 15)]), ["auto"] * k)

    run(tmp_path / "c.json", truth, 20)
    simulator = Counted(lambda _, inputs: inputs["a"] >= 0.95 and inputs["b"] == 15)
    run(tmp_path / "c.json", simulator, 30, ask=ask_in_the_corner)
    assert counts(tmp_path / "c.json") == [20, 0, 10]
    assert simulator.calls <= 12


def test_a_simulator_that_seldom_works_gets_further_at_each_attempt(tmp_path):
    simulator = Counted(lambda call, _: call < 25)
    with pytest.raises(SimulatorError, match="10 more points"):
        run(tmp_path / "c.json", simulator, 30)
    run(tmp_path / "c.json", simulator, 30)
    assert counts(tmp_path / "c.json") == [15, 0, 15]


def test_quick_failures_beside_slow_results_are_no_streak():
    watch = FailureWatch(worked=0, failed=0)
    for job in range(1, 41):
        watch.start(job)
        if job % 4:
            watch.end(job, worked=False)
    assert not watch.is_alarming()
    watch.end(8, worked=True)
    assert watch.in_doubt[:2] == [9, 10]


def test_until_stops_at_the_first_batch_that_is_accurate_enough(tmp_path, capsys):
    def error(runs):
        return 1 / runs.measured.sum() if runs.measured.any() else None

    run(tmp_path / "c.json", truth, 10**6, until=0.04, error=error, progress=True)
    assert counts(tmp_path / "c.json") == [30, 0, 0]
    assert "30 done, 0 running, 0 failed, error at most 3.3%" in capsys.readouterr().err


def test_a_used_up_space_ends_the_campaign(tmp_path):
    def ask_once(runs, k):
        if len(runs):
            raise UsedUp("The space is used up.")
        ask(runs, k)

    with pytest.warns(UserWarning, match="used up"):
        assert len(run(tmp_path / "c.json", truth, 50, ask=ask_once)) == 10


def test_the_model_is_never_more_than_a_tenth_behind_and_is_refitted_less_often(tmp_path):
    shown = {}

    def watched(runs, k):
        shown[len(runs)] = runs.measured.sum()
        ask(runs, k)

    run(tmp_path / "c.json", truth, 150, ask=watched, k=5)
    assert all(n / 1.1 <= seen <= n and (seen == n or n > 100) for n, seen in shown.items())
    assert len({seen for n, seen in shown.items() if n > 100}) <= 4


def test_workers_go_on_while_the_model_is_fitted_and_picks_see_the_running_runs(tmp_path):
    name, pending_seen = "c.json", []

    def slow_ask(runs, k):
        pending_seen.append(runs.pending.sum())
        if len(pending_seen) == 2:  # this fit lasts until all that was picked before it is done
            deadline = time.monotonic() + 60
            while counts(tmp_path / name)[1] and time.monotonic() < deadline:
                time.sleep(0.1)
            assert counts(tmp_path / name) == [len(runs), 0, 0]
        ask(runs, k)

    runs = run(tmp_path / name, shell("sleep 0.2; echo $1", tmp_path), 16, ask=slow_ask, workers=3, k=6)
    assert pending_seen[1] > 0
    assert counts(tmp_path / name) == [16, 0, 0]
    np.testing.assert_array_equal(runs.y[:, 0], runs.x[:, 0])


def test_an_outage_with_several_workers_keeps_every_result(tmp_path):
    solver = shell(
        "if [ $(ls runs | wc -l) -gt 14 ]; then echo 'no licence' >&2; exit 1; fi; echo $1 | tee -a done", tmp_path
    )
    with pytest.raises(SimulatorError, match="no licence"):
        run(tmp_path / "c.json", solver, 100, workers=3)
    assert counts(tmp_path / "c.json")[::2] == [len((tmp_path / "done").read_text().split()), 0]


def test_a_typo_in_the_table_holds_new_runs_back_until_it_is_mended(tmp_path, capsys):
    script = """
    if mkdir first 2>/dev/null; then
        until [ -d second ]; do sleep 0.05; done
        cp c.csv good.csv; echo '0.5,15,oops' >> c.csv
    elif mkdir second 2>/dev/null; then
        until [ -e noticed ]; do sleep 0.05; done
        ls runs > begun; cp good.csv c.csv
    fi
    echo $1"""
    runs, store = opened(tmp_path / "c.csv")
    save = store.save

    def noticing_save(runs):
        try:
            save(runs)
        except ValueError:
            (tmp_path / "noticed").touch()
            raise

    store.save = noticing_save
    run_jobs(runs, store, shell(script, tmp_path), ask, 4, workers=2)
    assert len((tmp_path / "begun").read_text().split()) == 2
    assert counts(tmp_path / "c.csv") == [4, 0, 0]
    assert "'oops'" in capsys.readouterr().err


def test_a_program_gets_whole_numbers_as_such(tmp_path):
    runs = start_runs(["y"], {"inputs": {"a": {"low": 1, "high": 9, "integer": True}, "b": [0, 1]}})
    run_jobs(runs, SavedCampaign(tmp_path / "c.json"), shell("echo $(($1 * 2))", tmp_path), ask, 2)
    np.testing.assert_array_equal(runs.y[:, 0], 2 * runs.x[:, 0])


def test_runs_under_way_are_kept_if_the_model_breaks(tmp_path):
    def breaks(runs, k):
        if len(runs):
            raise ArithmeticError("singular")
        ask(runs, k)

    with pytest.raises(ArithmeticError):
        run(
            tmp_path / "c.json", shell("echo $1 >> begun; sleep 0.3; echo $1", tmp_path), 50, ask=breaks, workers=2, k=4
        )
    assert counts(tmp_path / "c.json")[0] == len((tmp_path / "begun").read_text().split())


@pytest.mark.parametrize("options", [{"budget": 0}, {"budget": 10**6}, {"k": 1001}, {"until": 5}, {"workers": 0}])
def test_a_bad_option_is_refused_before_anything_is_written(options, tmp_path):
    with pytest.raises(ValueError, match=next(iter(options))):
        run(tmp_path / "c.json", truth, **{"budget": 5} | options)
    assert not list(tmp_path.iterdir())


def workbook(path, *rows):
    book = openpyxl.Workbook()
    book.active.title = "Trials"
    for row in rows:
        book.active.append(row)
    notes = book.create_sheet("Notes")
    notes["A1"] = "=1+1"
    notes.add_chart(BarChart())
    book.save(path)
    return path.read_bytes()


def test_a_workbook_stays_as_it_is_and_every_command_reads_the_runs_beside_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [[f"{a}%", 10 + a % 7, a / 10] for a in (0.25, 12.5, 30.5, 55.5, 71.5, 90.5)]
    before = workbook(path := Path("lab.xlsx"), ["a", "b", "y"], *rows)
    solver = shell("echo y=$1 z=$1", tmp_path).arguments
    command = ["run", "lab.xlsx", "--target=y", "--method=random", "--quiet", "--command", " ".join(solver)]
    assert main([*command, "--budget=4"]) == main([*command, "--budget=11"]) == 0
    printed = capsys.readouterr()
    assert "New runs go to lab.Trials.runs.csv" in printed.err and "has 17 done" in printed.out
    beside = pd.read_csv("lab.Trials.runs.csv")
    assert path.read_bytes() == before and len(beside) == 11 and beside["a"].str.endswith("%").all()
    runs = start_runs(["y"], data=path)
    np.testing.assert_array_equal(runs.y[6:, 0], runs.x[6:, 0])
    assert main(["best", "lab.xlsx", "--maximize=y", "--where=z <= 80", "-k1"]) == 0
    assert "of lab.Trials.runs.csv" in capsys.readouterr().out
    assert start_runs(["z"], data=path, ignore=["y"], sheet="Trials").measured.sum() == 11
    assert len(Problem.from_table(path, "y", ignore=["z"]).rows.x) == 17


def test_a_run_that_is_in_the_workbook_and_beside_it_counts_once(tmp_path):
    header = ["a", "b", "y", "picked_by", "dal_wild_run"]
    left = [[0.5, 12, None, "dal_wild:auto", 1], [0.25, 16, "failed"]]  # as a runner that wrote workbooks left them
    workbook(path := tmp_path / "c.xlsx", header, *left)
    simulator = Counted()
    for _ in range(2):
        runs = run(path, simulator, 2, retry_failed=True)
        assert (simulator.calls, counts(path)) == (3, [3, 0, 0])
    workbook(path, header, *left, runs.frame().iloc[-1][["a", "b", "y"]].tolist())
    assert start_runs(["y"], SQUARE, path).y[:, 0].tolist() == runs.y[:, 0].tolist()
    (tmp_path / "c.Trials.runs.csv").rename(tmp_path / "c.Old name.runs.csv")
    with pytest.raises(ValueError, match=r"rename the file to c\.Trials\.runs\.csv"):
        start_runs(["y"], SQUARE, path)


def test_the_runs_beside_a_workbook_keep_their_decimal_point_and_widen_the_inferred_space(tmp_path):
    workbook(path := tmp_path / "c.xlsx", ["a", "y"], ["0,5", "2,25"], ["0,75", "3,5"])
    (tmp_path / "c.Trials.runs.csv").write_text("a,y,dal_wild_run\n1.125,4.125,1\n")
    runs = start_runs(["y"], data=path)
    assert runs.y[:, 0].tolist() == [2.25, 3.5, 4.125] and runs.space.high == [1.125]
