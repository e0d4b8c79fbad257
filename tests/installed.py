"""What a user's install must do. `.ci/wheel` runs this in a new environment, which has no pytest."""

import json
import shlex
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import dal_wild as dw

package, checkout = Path(dw.__file__).parent, Path(__file__).parents[1] / "dal_wild"
assert package.is_relative_to(sys.prefix), package
for path in checkout.rglob("*"):
    if path.is_file() and "__pycache__" not in path.parts:
        assert (package / path.relative_to(checkout)).is_file(), f"{path} is not installed"
assert (package / "py.typed").is_file()
assert json.loads((package / "data" / "run_al.ipynb").read_text(encoding="utf-8"))["cells"]
tools = {"nbdev", "fastcore", "execnb", "pytest", "hypothesis", "ruff", "mypy", "jupytext", "playwright"}
assert not tools & {distribution.name.lower() for distribution in distributions()}

assert len(dw.PROBLEMS) == 8
for problem in dw.PROBLEMS.values():
    y = problem(problem.space.sample(5, seed=0))
    assert y.shape == (5, problem.dim_y) and np.isfinite(y).all() and y.std(axis=0).any(), problem
assert set(dw.load_results()["method"]) == set(dw.METHODS)

if "--files-only" not in sys.argv:
    with TemporaryDirectory() as name:
        folder = Path(name)

        def dal_wild(arguments):
            command = [Path(sys.executable).with_name("dal-wild"), *shlex.split(arguments)]
            subprocess.run(command, cwd=folder, check=True, stdin=subprocess.DEVNULL)

        grid = "--problems robo --methods random gsx auto --gammas 4 --seeds 0 1 --steps 2 --preset tiny --workers 1"
        dal_wild(f"sweep {grid}")
        assert len(dw.load_results(folder / "results")) == 3 * 2 * 3
        dal_wild(f"report {grid}")
        notebook = "robo-gamma4-steps2-report/run_al.ipynb"
        for made in (notebook, "figures/figure3_range.png", "figures/explorer.html", "summary.csv"):
            assert (folder / "results" / "report" / made).stat().st_size > 100, made

        runs = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["a", "b"]).eval("drag = a * b")
        runs.to_csv(folder / "runs.csv", index=False)
        dal_wild("suggest runs.csv --target drag -k 7 -o next.csv")
        assert pd.read_csv(folder / "next.csv")[["a", "b"]].dropna().shape == (7, 2)

        dal_wild("example glue .")  # the worked story, in short
        dal_wild("suggest --space space.toml --target strength --target viscosity -k 20 -o first.csv")
        subprocess.run([sys.executable, "lab.py", "first.csv", "glue.csv"], cwd=folder, check=True)
        dal_wild("explain glue.csv --space space.toml --target strength -o report.html")
        assert "What drives strength" in (folder / "report.html").read_text(encoding="utf-8")
        dal_wild('best glue.csv --space space.toml --maximize strength --where "viscosity <= 50" -o best.csv')
        assert pd.read_csv(folder / "best.csv")["viscosity"][0] <= 50

        dal_wild("example slab")
        solver = f"{shlex.quote(sys.executable)} slab/slab.py deck.ini"
        files = "--space slab/space.toml --template slab/deck.ini.template --results results.csv"
        dal_wild(f"run peaks.csv --target peak --budget 4 --quiet {files} --command {shlex.quote(solver)}")
        assert pd.to_numeric(pd.read_csv(folder / "peaks.csv")["peak"], errors="coerce").max() > 0
print(f"The install in {sys.prefix} works.")
