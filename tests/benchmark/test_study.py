"""The study that ships in the package, and the format it is stored in."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import miniature_study
import numba
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import scipy.linalg
import torch

import dal_wild as dw
from dal_wild.benchmark import store
from dal_wild.benchmark.jobs import plan_jobs, run_job
from dal_wild.benchmark.settings import DEFAULTS
from dal_wild.problems.registry import PAPER_PROBLEMS

BEYOND_THE_PAPER = [
    {"methods": ["auto", "na_qbc", "sobol", "lcmd", "bait", "black_box"], "gammas": [2, 16, 64]},
    {"methods": ["maxdet", "badge"], "gammas": [64]},
]


@pytest.fixture(scope="module")
def study():
    return dw.load_results(details=True)


def test_it_is_the_whole_grid_with_todays_settings(study):
    jobs = [job for grid in [{}, *BEYOND_THE_PAPER] for job in plan_jobs(DEFAULTS | grid)]
    runs = study[study["step"] == 50].astype({"gamma": object})
    runs["gamma"] = runs["gamma"].where(runs["gamma"].notna(), None)
    settings = {tuple(row[:4]): json.loads(row[4]) for row in runs[[*store.RUN, "settings"]].to_numpy()}
    assert settings == {job.plan.key: job.settings for job in jobs}
    assert len(study) == (5360 + 1120) * 51
    assert store.STUDY.stat().st_size < 7e6


def test_the_code_still_does_what_made_the_study(study, tmp_path):
    """Across instruction sets the miniature's numbers differ by 2e-7 at most, so this holds on any processor."""
    assert set(miniature_study.PROBLEMS) == set(study["problem"])
    assert set(miniature_study.METHODS) == set(study["method"])
    script = Path(miniature_study.__file__)
    stored = json.loads(script.with_suffix(".json").read_text())
    again = json.loads(
        subprocess.check_output([sys.executable, script], env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    )
    changed = [name for name in stored if not np.allclose(again[name], stored[name], rtol=1e-5, atol=0)]
    assert changed == [], f"The shipped study is stale. {script.name} says what to do."


def first_steps(study, problem, method):
    """Two steps of one of the study's runs: computed again, and as stored."""
    gamma = 8 if method in DEFAULTS["methods"] else 64
    grid = {"problems": [problem], "methods": [method], "gammas": [gamma], "seeds": [0], "steps": 2}
    again = run_job(plan_jobs(DEFAULTS | grid, device="cpu")[0])
    stored = study.query(
        "problem == @problem and method == @method and (gamma == @gamma or gamma.isna()) and seed == 0 and step <= 2"
    )
    assert again["setup"][0] == stored["setup"].iloc[0]
    return again, stored


@pytest.mark.parametrize(
    ("problem", "method"), [("sine", "random"), ("stack", "gsx"), ("foil", "dacs"), ("bess", "sobol")]
)
def test_methods_without_a_model_pick_the_stored_batches(study, problem, method):
    again, stored = first_steps(study, problem, method)
    np.testing.assert_allclose(again["div"], stored["div"], rtol=1e-9)


STUDY_ARITHMETIC = "48e487df126ff715"  # `arithmetic()` on the machine that ran the study


def arithmetic():
    """A hash of how this processor and these libraries round. No code of the project goes into it."""
    a = np.random.default_rng(0).normal(size=(10, 33, 128))
    t = torch.tensor(a).float()
    eigenvectors = torch.linalg.eigh(t.double() @ t.double().mT).eigenvectors
    parts = [
        a @ a.mT,
        np.exp(a),
        np.tanh(a),
        scipy.linalg.blas.sgemm(1, a[0], a[1].T),
        t @ t.mT,
        t.sin(),
        torch.nn.functional.silu(t),
        t.sum(dim=2),
        eigenvectors,
    ]
    versions = f"{torch.__version__} {np.__version__} {scipy.__version__} {numba.__version__}".encode()
    return hashlib.sha256(versions + b"".join(np.asarray(part).tobytes() for part in parts)).hexdigest()[:16]


@pytest.mark.skipif(arithmetic() != STUDY_ARITHMETIC, reason="needs the study's processor and library versions")
@pytest.mark.parametrize(("problem", "method"), list(zip(PAPER_PROBLEMS * 3, miniature_study.METHODS, strict=False)))
def test_with_the_studys_rounding_a_stored_run_comes_out_again(study, problem, method):
    again, stored = first_steps(study, problem, method)
    np.testing.assert_allclose(again["mse"], stored["mse"], rtol=1e-4)
    np.testing.assert_allclose(again["div"], stored["div"], rtol=1e-9)


# Final MSE over the outputs' variance with 3×48 networks and 150 Adam steps a round.
PLAIN_RECIPE = {"sine": 5e-6, "robo": 7e-6, "stack": 8e-5, "foil": 4e-2, "hydr": 3e-2, "bess": 2e-5, "damp": 4e-4}


@pytest.mark.parametrize("name", PLAIN_RECIPE)
def test_speed_is_not_bought_with_accuracy(study, name):
    problem = dw.get_problem(name)
    variance = problem(problem.space.sample(10_000, seed=0)).var(axis=0).mean()
    final = study.query("problem == @name and method == 'random' and step == 50")["mse"].mean()
    assert final / variance < 1.5 * PLAIN_RECIPE[name]


def test_a_new_method_is_ranked_among_the_stored_ones():
    def mine(context):
        return dw.METHODS["gsx"](context)

    grid = {"problems": ["robo"], "methods": [mine], "gammas": [16], "seeds": [0], "steps": 3}
    results = run_job(plan_jobs(DEFAULTS | grid)[0])
    table = dw.rank(results).set_index("method")
    assert set(table.index) == {"mine", *miniature_study.METHODS} - {
        "maxdet",
        "badge",
    }  # those two have no runs at γ = 16
    assert table["nauc"].is_monotonic_increasing
    assert table.loc["mine", "nauc"] == pytest.approx(table.loc["gsx", "nauc"], rel=0.3)
    with pytest.raises(ValueError, match="differ in their oracle, learner or protocol"):
        dw.rank(run_job(plan_jobs(DEFAULTS | grid | {"preset": "tiny"})[0]))


def test_format_3_keeps_its_columns():
    schema = pq.read_schema(store.STUDY)
    assert schema.metadata == {b"dal_wild_format": b"3"}
    curve = ["problem", "method", "gamma", "seed", "step", "n_labeled", "mse", "div", "mae", "q95_error", "max_error"]
    details = ["settings", "environment", "timings", "variations"]
    assert schema.names == [*curve, "preset", "setup", "method_id", "test_variance", *details]


def test_files_that_are_not_results_are_named(study, tmp_path):
    path = tmp_path / "runs" / "one.parquet"
    with pytest.raises(FileNotFoundError, match="no stored runs"):
        dw.load_results(tmp_path)
    store.write_table(study[:51], path)
    (path.parent / ".left-by-a-crash.tmp").write_bytes(b"PAR1")
    pd.testing.assert_frame_equal(dw.load_results(tmp_path), study[:51].drop(columns=store.DETAILS))
    pq.write_table(pq.read_table(path).replace_schema_metadata({"dal_wild_format": "99"}), path)
    with pytest.raises(ValueError, match=r"one\.parquet has format 99"):
        dw.load_results(tmp_path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ValueError, match=r"one\.parquet cannot be read"):
        dw.load_results(tmp_path)
    study[["seed"]].to_parquet(path)
    with pytest.raises(ValueError, match="not a dal_wild result file"):
        dw.load_results(tmp_path)
