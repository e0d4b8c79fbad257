"""Sweeps, against a real scheduler and workers on loopback, and against the local cluster."""

import errno
import importlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client
from sklearn.base import BaseEstimator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import dal_wild as dw
from dal_wild.benchmark import store
from dal_wild.benchmark.sweep import SweepError
from dal_wild.cli.main import main

pytestmark = pytest.mark.xdist_group("cluster")
GRID = {
    "problems": ["sine"],
    "methods": ["random", "gsx"],
    "gammas": [2, 4],
    "seeds": [0, 1],
    "steps": 2,
    "preset": "tiny",
}
LONG = GRID | {"seeds": list(range(15))}
CLI = [str(Path(sys.executable).with_name("dal-wild")), "sweep"]


def flags(grid):
    return [f"--{name}={v if isinstance(v, int | str) else ','.join(map(str, v))}" for name, v in grid.items()]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored(folder):
    """Each run's file, with what would change if it were written again."""
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path(folder).rglob("*.parquet")}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Two workers in a folder of their own, which cannot import the tests' modules."""
    home = tmp_path_factory.mktemp("cluster")
    common = [
        "--host=127.0.0.1",
        "--scheduler-file=scheduler.json",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
    ]
    commands = (["scheduler", "--port=0"], ["worker", "--nworkers=2", "--nthreads=1"])
    options = {"cwd": home, "stderr": subprocess.DEVNULL, "start_new_session": True}
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *command, *common], **options) for command in commands]
    try:
        with Client(scheduler_file=home / "scheduler.json", set_as_default=False, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def sweep(client, tmp_path):
    return lambda **changes: dw.run_sweep(**GRID | {"out": tmp_path, "scheduler": client, "progress": False} | changes)


@pytest.fixture(scope="module")
def reference(client, tmp_path_factory):
    """The long grid, undisturbed."""
    dw.run_sweep(**LONG, out=(folder := tmp_path_factory.mktemp("reference")), scheduler=client, progress=False)
    return dw.load_results(folder)


def test_a_sweep_stores_what_run_al_gives(sweep, tmp_path):
    results = sweep()
    assert len(stored(tmp_path)) == len(results) / 3 == 2 * (1 + 2)
    assert results.loc[results["method"] == "random", "gamma"].isna().all()
    curve = results.query("method == 'gsx' and gamma == 4 and seed == 1").reset_index()
    expected = dw.run_al("sine", "gsx", 4, 1, 2, "tiny").curve
    pd.testing.assert_frame_equal(curve[expected.columns], expected, check_exact=True)
    details = dw.load_results(tmp_path, details=True).iloc[0]
    assert json.loads(details["settings"])["problem"]["hidden"] == [16, 16]
    assert json.loads(details["environment"]).keys() >= {"dal_wild", "torch", "numpy", "python"}
    assert json.loads(details["timings"])["train"] > 0


def test_only_what_is_missing_runs(sweep, tmp_path, capsys):
    first, files = sweep(), stored(tmp_path)
    pd.testing.assert_frame_equal(sweep(scheduler="never contacted"), first)
    assert sweep(steps=1)["step"].max() == 1
    sweep(seeds=[0, 1, 2], dry_run=True)
    assert re.match(r"9 runs: 6 stored in .*, 3 to do. Estimate", capsys.readouterr().out)
    assert stored(tmp_path) == files
    sweep(seeds=[0, 1, 2])
    assert stored(tmp_path).items() > files.items()
    assert len(stored(tmp_path)) == 9
    sweep(seeds=[0], steps=3)
    assert len(dw.load_results(tmp_path)) == 3 * 4 + 6 * 3


def scaled_problem(factor):
    return dw.Problem("mine", lambda x: factor * x[:, 0], bounds={"a": (0, 1)})


def named_method(offset):
    def mine(context):
        return range(offset, offset + context.k)

    return mine


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"preset": "laptop"}, "preset is 'tiny' in one and 'laptop'"),
        ({"k": 20}, "k is 40 in one and 20"),
        ({"problems": [scaled_problem(3)]}, "stale: problem 'mine'"),
        ({"problems": [dw.Problem("mine", scaled_problem(2).fn, {"a": (0, 2)})]}, "problem 'mine', space is"),
        ({"methods": [named_method(2)]}, "stale: .*method 'mine'"),
        ({"problems": [scaled_problem(3)], "methods": ["random"], "seeds": [5]}, "stale: problem 'mine'"),
        ({"problems": [scaled_problem(3)], "vary": {"k": [5]}}, "stale: problem 'mine'"),
        ({"noise": 0.1}, "noise is None in one and 0.1"),
        ({"methods": [named_method(1), named_method(2)]}, "Two different methods are both called 'mine'"),
    ],
)
def test_other_settings_are_never_reused_or_mixed(sweep, tmp_path, change, cause):
    mine = {"problems": [scaled_problem(2)], "methods": [named_method(1)], "gammas": [2], "seeds": [0]}
    sweep(**mine)
    files = stored(tmp_path)
    with pytest.raises(ValueError, match=cause):
        sweep(**mine | change)
    sweep(**mine | {"problems": [scaled_problem(2)], "methods": [named_method(1)]})
    assert stored(tmp_path) == files


def test_an_edited_method_cannot_go_on_to_another_problem(sweep):
    sweep(methods=[named_method(1)], gammas=[2], seeds=[0])
    with pytest.raises(ValueError, match="stale: method 'mine'"):
        sweep(problems=["robo"], methods=[named_method(2)], gammas=[2], seeds=[0])


def reading(file):
    """An oracle, a method and a learner that each read a number from a file, where no look at their code finds it."""

    def number():
        return float(Path(file).read_text())

    def late(context):
        return np.arange(context.k) + (int(number()) if len(context.x) > 100 else 0)  # only the last step differs

    class Level(BaseEstimator):
        def fit(self, X, y):
            self.level_ = number()
            return self

        def predict(self, X):
            return np.full(len(X), self.level_)

    corner = dw.Problem("corner", lambda x: x + number() * (x > 0.995), {"a": (0, 1)})
    return {"problems": [corner], "methods": [late], "learner": Level()}


@pytest.mark.parametrize("part", ["problems", "methods", "learner"])
def test_a_change_in_behaviour_is_seen_wherever_it_was_made(sweep, tmp_path, part):
    (file := tmp_path / "number.txt").write_text("2")
    grid = {"methods": ["random"], "gammas": [4], "seeds": [0], "k": 5, "steps": 6, part: reading(file)[part]}
    first, files = sweep(**grid), stored(tmp_path)
    pd.testing.assert_frame_equal(sweep(**grid, scheduler=None), first)
    file.write_text("3")
    for where in ({}, {"scheduler": None}):
        with pytest.raises(ValueError, match="are stale"):
            sweep(**grid, **where)
    assert stored(tmp_path) == files


def test_an_identity_is_taken_at_its_word(sweep):
    def noisy(identity):
        return dw.Problem("noisy", lambda x: np.random.default_rng().normal(x), {"a": (0, 1)}, identity=identity)

    grid = {"methods": ["random"], "seeds": [0], "steps": 0}
    first = sweep(problems=[noisy(None)], **grid)
    with pytest.raises(ValueError, match="give problem 'noisy' the identity 'unversioned'"):
        sweep(problems=[noisy(None)], **grid)
    pd.testing.assert_frame_equal(sweep(problems=[noisy("unversioned")], scheduler="never contacted", **grid), first)


def test_varied_runs_are_those_of_run_al_and_reuse_plain_ones(sweep, tmp_path):
    grid = {"problems": ["robo"], "methods": ["random", "qbc_div"], "gammas": [4], "seeds": [0]}
    plain, files = sweep(**grid), stored(tmp_path)
    vary = {"k": [30, 40], "members": [2, 3], "weight": [0, 0.5]}
    results = sweep(**grid, vary=vary, budget=160)
    assert stored(tmp_path).items() > files.items()
    assert len(stored(tmp_path)) == 4 * (1 + 2)
    assert set(results.groupby(["k", "members", "method"])["n_labeled"].max()) == {160}
    assert results.loc[results["method"] == "random", "weight"].isna().all()

    # With no weight on the variance, qbc_div is gsx.
    learner = dw.run_al("robo", "random", steps=0, preset="tiny").model.set_params(members=2)
    expected = dw.run_al("robo", "gsx", 4, learner=learner, k=30, budget=160).curve
    assert results.query("k == 30 and members == 2 and weight == 0")["mse"].tolist() == expected["mse"].tolist()

    order = ["method", "k", "members", "weight", "step"]
    loaded = dw.load_results(tmp_path).sort_values(order, ignore_index=True)
    pd.testing.assert_frame_equal(loaded, results.sort_values(order, ignore_index=True), check_like=True)
    pd.testing.assert_frame_equal(sweep(**grid, scheduler="never contacted"), plain)
    assert len(dw.summarize(loaded)) == 12
    assert dw.rank(loaded, by="k")["k"].tolist() == [30, 30, 40, 40]


def test_a_short_last_batch_is_not_mistaken_for_a_whole_one(sweep, tmp_path):
    grid = {"methods": ["gsx"], "gammas": [2], "seeds": [0]}
    short, whole = sweep(**grid, budget=130), sweep(**grid, budget=160)
    assert (short["n_labeled"].tolist(), whole["n_labeled"].tolist()) == ([80, 120, 130], [80, 120, 160])
    pd.testing.assert_frame_equal(sweep(**grid, budget=130, scheduler="never contacted"), short)
    pd.testing.assert_frame_equal(dw.load_results(tmp_path), whole)


def test_one_setting_at_a_time_with_a_learner_of_your_own(sweep, tmp_path):
    learner = GaussianProcessRegressor(RBF(), optimizer=None, alpha=1e-4)
    vary = [{"kernel__length_scale": [0.05, 2.0]}, {"noise": [0.5]}]
    grid = {"methods": ["random"], "seeds": [0], "steps": 0, "learner": learner, "vary": vary}
    results = sweep(**grid)
    assert results[["kernel__length_scale", "noise"]].to_numpy().tolist() == [[0.05, 0], [2, 0], [1, 0.5]]
    smooth = GaussianProcessRegressor(RBF(2.0), optimizer=None, alpha=1e-4)
    assert results["mse"][1] == pytest.approx(dw.run_al("sine", "random", steps=0, learner=smooth).curve["mse"][0])
    assert results["mse"].nunique() == 3
    files = stored(tmp_path)
    pd.testing.assert_frame_equal(sweep(**grid, scheduler=None), results)
    assert stored(tmp_path) == files
    assert learner.kernel.length_scale == 1


def test_folders_merged_by_hand_are_checked_too(sweep, tmp_path):
    one, other = sweep(out=tmp_path / "a", seeds=[0]), sweep(out=tmp_path / "b", seeds=[1], n_test=50)
    with pytest.raises(ValueError, match="differ in their oracle, learner or protocol"):
        dw.summarize(pd.concat([one, other]))
    shutil.copytree(tmp_path / "b", tmp_path / "a", dirs_exist_ok=True)
    with pytest.raises(ValueError, match="n_test is"):
        dw.load_results(tmp_path / "a")


def test_a_users_module_reaches_the_workers(sweep, lab, tmp_path):
    (lab / "lab_units.py").write_text("SCALE = 3")
    (lab / "lab_code.py").write_text(
        "import lab_units\n"
        "def oracle(x): return lab_units.SCALE * x[:, 0]\n"
        "def last(context): return range(len(context.pool) - context.k, len(context.pool))\n"
    )
    code = importlib.import_module("lab_code")
    problem = dw.Problem("../a rig", code.oracle, {"a": (0, 1)})
    results = sweep(problems=[problem], methods=[code.last], gammas=[2], seeds=[0])
    assert results["mse"].tolist() == dw.run_al(problem, code.last, 2, 0, 2, "tiny").curve["mse"].tolist()
    assert all(path.is_relative_to(tmp_path / "runs") and ".." not in path.parts for path in stored(tmp_path))


def test_a_failing_run_is_reported_and_the_rest_go_on(sweep, tmp_path):
    def fussy(context):
        if len(context.pool) == 80:
            raise ArithmeticError("the pool is too small")
        return range(context.k)

    with pytest.raises(SweepError, match=r"(?s)2 of 6 runs failed.*fussy at γ = 2 on sine, seed 1: .*too small"):
        sweep(methods=["random", fussy])
    assert len(stored(tmp_path)) == 4


def test_the_exit_status_tells_of_a_failed_run(client, tmp_path, monkeypatch, capsys):
    broken = dw.Problem("sine", lambda x: x / 0, {"x": (0, 1)})
    monkeypatch.setattr(
        "dal_wild.benchmark.jobs.get_problem", lambda name: broken if name == "sine" else dw.get_problem(name)
    )
    arguments = [*flags(GRID | {"problems": ["sine", "robo"]}), f"--out={tmp_path}"]
    assert main(["sweep", *arguments, f"--scheduler={client.scheduler.address}"]) == 1
    assert "6 of 12 runs failed" in capsys.readouterr().err
    assert set(dw.load_results(tmp_path)["problem"]) == {"robo"}


def test_a_killed_worker_loses_nothing(sweep, client, tmp_path, reference):
    fuse = str(tmp_path / "fuse")
    Path(fuse).touch()

    def deadly(context):
        with suppress(FileNotFoundError):
            os.remove(fuse)
            os.kill(os.getpid(), signal.SIGKILL)
        return dw.METHODS["gsx"](context)

    results = sweep(methods=[dw.Method("gsx", deadly)])
    assert not Path(fuse).exists()
    expected = reference.query("method == 'gsx' and seed < 2")
    assert results.sort_values(["gamma", "seed", "step"])["mse"].tolist() == expected["mse"].tolist()
    client.wait_for_workers(2, timeout=120)


def test_a_full_disk_loses_nothing(sweep, tmp_path, monkeypatch, reference):
    """After two runs, a write into the results folder stops half-way with ENOSPC."""
    out, write = tmp_path / "out", store.pq.write_table

    def write_until_full(table, file, **options):
        if Path(file.name).is_relative_to(out) and len(stored(out)) == 2:
            file.write(b"PAR1 and no more")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(table, file, **options)

    with monkeypatch.context() as patch, pytest.raises(SweepError, match="No space left") as caught:
        patch.setattr(store.pq, "write_table", write_until_full)
        sweep(**LONG, out=out)
    assert len([path for path in out.rglob("*") if path.is_file()]) == 2
    rescue = Path(re.search(r"Copy (\S+) into", str(caught.value))[1])
    assert 1 <= len(stored(rescue)) <= 4  # the tasks that two workers can have out
    shutil.copytree(rescue, out / "runs", dirs_exist_ok=True)
    shutil.rmtree(rescue.parent)
    files = stored(out)
    sweep(**LONG, out=out)
    assert stored(out).items() > files.items()
    pd.testing.assert_frame_equal(dw.load_results(out), reference, check_exact=True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "SIGKILL"])
def test_a_stopped_sweep_resumes(stop, sweep, tmp_path, reference):
    """One local worker starts the grid and two remote ones finish it, with the results of an undisturbed sweep."""
    process = subprocess.Popen(
        [*CLI, *flags(LONG), f"--out={tmp_path}", "--workers=1"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: len(stored(tmp_path)) >= 3)
    children = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    messages = process.communicate(timeout=120)[1]  # returns only when no worker holds the pipe any more
    assert children
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert stop == signal.SIGKILL or ("interrupted" in messages and "Traceback" not in messages)
    files = stored(tmp_path)
    assert 3 <= len(files) < 45
    sweep(**LONG)
    assert stored(tmp_path).items() > files.items()
    pd.testing.assert_frame_equal(dw.load_results(tmp_path), reference, check_exact=True)


def test_two_sweeps_on_one_folder(sweep, client, tmp_path, reference):
    other = subprocess.Popen([*CLI, *flags(LONG), f"--out={tmp_path}", f"--scheduler={client.scheduler.address}"])
    wait_for(lambda: stored(tmp_path))
    assert len(sweep(**LONG)) == len(reference)
    assert other.wait(120) == 0
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 45
    pd.testing.assert_frame_equal(dw.load_results(tmp_path), reference, check_exact=True)


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, dal_wild as dw\n"
        "print('started')\n"
        "before = dict(os.environ)\n"
        "mine = dw.Problem('mine', lambda x: x**2, {'a': (0, 1)})\n"
        "print(len(dw.run_sweep([mine], ['random'], seeds=[0], steps=1, preset='tiny')))\n"
        "print('MALLOC_MMAP_THRESHOLD_' in os.environ.keys() - before.keys())\n"
    )
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True).split() == [
        "started",
        "2",
        "False",
    ]
