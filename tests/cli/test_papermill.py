"""`run_al.ipynb` and `dal-wild report`, as users call them."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pandas as pd
import pytest
from jupyter_client import KernelClient
from papermill import execute_notebook

import dal_wild as dw
from dal_wild.analysis.kernels import executing
from dal_wild.benchmark.settings import DEFAULTS, as_list
from dal_wild.benchmark.store import write_table
from dal_wild.experiment import PARAMETERS, case_suffix, extent_of, with_baseline
from dal_wild.methods.registry import get_method

pytestmark = pytest.mark.xdist_group("papermill")
ROOT = Path(__file__).parents[2]
PAPERMILL = [sys.executable, "-m", "papermill", str(ROOT / "run_al.ipynb")]
QUICK = ["-p", "preset", "tiny", "-p", "steps", "2", "-p", "seeds", "0,1"]


def notebook_defaults():
    cells = json.loads((ROOT / "run_al.ipynb").read_text(encoding="utf-8"))["cells"]
    (source,) = ("".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", []))
    exec(source, {}, defaults := {})
    return defaults


def shown(notebook, kind):
    outputs = [output for cell in json.loads(notebook)["cells"] for output in cell.get("outputs", [])]
    return ["".join(output["data"][kind]) for output in outputs if kind in output.get("data", {})]


@pytest.fixture(scope="module")
def in_terminal(tmp_path_factory):
    """The folder after the command of `make run` ran in a terminal, and what the terminal showed."""
    folder, (screen, terminal) = tmp_path_factory.mktemp("terminal"), pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    command = [sys.executable, "-m", "dal_wild.cli.notebook", ROOT / "run_al.ipynb", "out.ipynb", "-p", "gamma", "8"]
    process = subprocess.Popen([*command, *QUICK], cwd=folder, **streams)
    os.close(terminal)
    text = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error
        while chunk := os.read(screen, 4096):
            text += chunk
    os.close(screen)
    assert process.wait() == 0, text.decode()
    return folder, text.decode()


def test_in_a_terminal(in_terminal):
    folder, text = in_terminal
    assert "26/26" in text
    assert not re.search("WARNING|ERROR", text)
    assert "of 12 methods beat random" in text
    assert "results/report/robo-gamma8-steps2-seeds0_1" in text
    notebook = (folder / "out.ipynb").read_text(encoding="utf-8")
    assert len(shown(notebook, "image/png")) == 2
    assert "On `robo` at γ = 8" in shown(notebook, "text/markdown")[0]
    assert all(word in shown(notebook, "text/html")[0] for word in ("nAUC", "nDiv", *DEFAULTS["methods"], "auto"))
    saved = folder / "results" / "report" / "robo-gamma8-steps2-seeds0_1"
    charts = {f"{chart}.{kind}" for chart in ("curves", "scores") for kind in ("png", "svg", "pdf", "html")}
    assert {path.name for path in saved.iterdir()} == {"table.csv", "verdict.md", *charts}
    expected = dw.summarize(dw.load_results(folder / "results"))
    pd.testing.assert_series_equal(pd.read_csv(saved / "table.csv")["nauc"], expected["nauc"])
    assert set(expected["gamma"].dropna()) == {8}


def test_redirected(in_terminal):
    command = [*PAPERMILL, "-p", "gamma", "8", "-p", "methods", "gsx,qbc", *QUICK]
    command += ["-p", "k", "10", "-p", "n_start", "30", "-p", "noise", "0.1", "-p", "workers", "1"]
    done = subprocess.run(command, cwd=in_terminal[0], stdin=subprocess.DEVNULL, capture_output=True, check=True)
    assert "of 2 methods beat random" in shown(done.stdout, "text/markdown")[0]
    results = in_terminal[0] / "results"
    assert set(dw.load_results(results).query("noise == 0.1")["n_labeled"]) == {30, 40, 50}
    name = "robo-gamma8-k10-n_start30-noise0_1-steps2-seeds0_1-methods_gsx_qbc"
    assert (results / "report" / name / "table.csv").exists()


def test_a_problem_and_a_method_from_the_working_folder(tmp_path):
    (tmp_path / "Rig.py").write_text(
        "import dal_wild as dw\n"
        "Beam = dw.Problem('a beam', lambda x: x[:, 0] ** 3, {'length': (0.5, 2)})\n"
        "def First(context): return range(context.k)\n"
    )
    command = [*PAPERMILL, "out.ipynb", "-p", "problem", "Rig:Beam", "-p", "methods", "Rig:First", *QUICK]
    subprocess.run([*command, "-p", "workers", "1"], cwd=tmp_path, stdin=subprocess.DEVNULL, check=True)
    saved = tmp_path / "results" / "report" / "a_beam-gamma32-steps2-seeds0_1-methods_First"
    assert set(pd.read_csv(saved / "table.csv")["method"]) == {"random", "First"}
    assert "First" in (saved / "curves.svg").read_text(encoding="utf-8")


def made_up_curves(methods, seeds, labels):
    return pd.DataFrame(product(["random", *methods], seeds, labels), columns=["method", "seed", "n_labeled"])


def test_each_setting_has_a_folder_of_its_own():
    defaults = notebook_defaults()
    methods = [get_method(method).name for method in with_baseline(defaults["methods"])]
    full = {"methods": methods, "seeds": as_list("seeds", defaults["seeds"], int), "labels": range(80, 2081, 40)}
    changes = [
        {},
        {"labels": [80, 120, 160]},
        {"labels": [80, 120, 150]},
        {"labels": [80, 120]},
        {"labels": [80, 110]},
        {"labels": [*range(80, 2041, 40), 2070]},
        {"seeds": [1, 2]},
        {"seeds": [12]},
        {"seeds": range(40)},
        {"seeds": range(41)},
        {"methods": methods[:-1]},
        {"methods": [*methods, "mine"]},
    ]
    suffixes = [case_suffix(extent_of(made_up_curves(**full | change), k=40)) for change in changes]
    assert suffixes[0] == ""
    assert len(set(suffixes)) == len(changes)


def test_a_misspelt_parameter_fails_before_any_run(tmp_path):
    command = [*PAPERMILL, "out.ipynb", "-p", "gama", "8"]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode != 0
    assert "Unknown parameter 'gama'. Did you mean 'gamma'?" in done.stderr
    assert not (tmp_path / "results").exists()


def test_the_defaults_are_the_main_job():
    defaults = notebook_defaults()
    assert tuple(defaults) == PARAMETERS
    assert [defaults[name] for name in ("problem", "methods", "steps", "preset")] == ["robo", "all, auto", 50, ""]


def test_report_from_an_installed_package_reuses_stored_runs(in_terminal, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "_docs", "_proc", "results", "nbs")
    )
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index", f"--target={site}", source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    shutil.rmtree(source)
    assert not (site / "dal_wild" / "data" / "run_al.ipynb").is_symlink()

    runs = shutil.copytree(in_terminal[0] / "results" / "runs", tmp_path / "results" / "runs")
    stored = dw.load_results(tmp_path / "results", details=True).query(
        "method == 'gsx' and n_labeled.isin([80, 120, 160])"
    )
    for name, seeds in (("Mine", [0, 1]), ("<i>trial</i>", [0])):  # as a user's sweeps would leave them
        rows = stored[stored["seed"].isin(seeds)]
        settings = rows["settings"].astype(str).str.replace('"gsx"', json.dumps(name))
        write_table(rows.assign(method=name, settings=settings), runs / f"{len(seeds)}.parquet")
    before = {path: path.stat().st_mtime_ns for path in runs.rglob("*.parquet")}
    (tmp_path / "settings.ini").write_text(
        "[study]\nproblems = robo\ngammas = 8\nseeds = 0 1\nsteps = 2\npreset = tiny"
    )
    script = (
        "import sys, dal_wild.cli.main as cli; assert 'site' in cli.__file__.split('/'); sys.exit(cli.main(['report']))"
    )
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not re.search("WARNING|ERROR|Warning", done.stderr)
    assert {path: path.stat().st_mtime_ns for path in runs.rglob("*.parquet")} == before
    report = tmp_path / "results" / "report"
    assert len(shown((report / "robo-gamma8-steps2-report" / "run_al.ipynb").read_bytes(), "image/png")) == 2
    assert "`Mine`" in (report / "robo-gamma8-steps2-report" / "verdict.md").read_text(encoding="utf-8")
    seeds = pd.read_csv(report / "summary.csv").set_index("method")["seeds"]
    assert seeds[["gsx", "Mine", "<i>trial</i>"]].tolist() == [2, 2, 1]
    assert "Mine" in (report / "ranking.tex").read_text(encoding="utf-8")
    counts = [len(list(report.glob(f"figures/*.{kind}"))) for kind in ("png", "svg", "pdf", "html")]
    assert counts == [10, 10, 10, 11]  # the explorer is a page only

    page = (report / "index.html").read_text(encoding="utf-8")
    linked = {report / unquote(link) for link in re.findall(r'href="([^#"]+)"', page)}
    files = {path for path in report.rglob("*.*") if path.name not in ("index.html", "runs.parquet")}
    assert linked == files
    assert "<i>" not in page
    assert "<strong>nAUC</strong> is the area" in page


@pytest.mark.parametrize("reused", [False, True])
def test_no_connection_to_a_kernel_is_left_open(reused, tmp_path, monkeypatch):
    """One that is left open is reported as an error if Python happens to collect it."""
    clients, start_channels = [], KernelClient.start_channels

    def start_and_record(client):
        clients.append(client)
        start_channels(client)

    monkeypatch.setattr(KernelClient, "start_channels", start_and_record)
    source = tmp_path / "empty.ipynb"
    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(metadata={"kernelspec": kernelspec}), source)
    if reused:
        with executing(source, {tmp_path / "a.ipynb": {}, tmp_path / "b.ipynb": {}}, workers=1):
            pass
    else:
        execute_notebook(source, tmp_path / "a.ipynb", engine_name="encrypted", progress_bar=False)
    assert clients
    assert not any(client.channels_running for client in clients)
