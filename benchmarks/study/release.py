"""This checkout's speed beside another's, in one run on a quiet machine. It prints the figures and stores nothing.

    git worktree add ../released COMMIT
    python -m benchmarks.study.release ../released            # a step, the grid and `make run`; about ten minutes
    python -m benchmarks.study.release ../released step grid

For a step and the grid, both train for the same number of steps. `make run` has each one's own preset, and starts with
nothing compiled.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parents[2]
WARM_STEPS = 40
GAMMAS = (2, 64, 4, 32, 8, 16)


def step() -> float:
    """The seconds of a `laptop` step on robo, with a fit's set-up spread over 300 of them."""
    import dal_wild as dw
    from dal_wild.learner.presets import get_learner

    robo = dw.get_problem("robo")
    x = robo.space.sample(1000, seed=0)
    model = get_learner("laptop", "robo").set_params(warm_steps=300, random_state=0).fit(x, robo(x))
    seconds = []
    for _ in range(9):
        began = time.perf_counter()
        model.fit(x, robo(x))
        seconds.append(time.perf_counter() - began)
    return sorted(seconds)[4] / 300


def grid(problem: str) -> float:
    """The seconds of the paper's methods on one problem, each at one γ, after the start that they share."""
    import dal_wild as dw
    from dal_wild.learner import presets
    from dal_wild.methods.registry import PAPER_METHODS

    for name in (problem, "adm"):
        presets.LAPTOP.setdefault(name, {})["warm_steps"] = WARM_STEPS
    for method in PAPER_METHODS:
        dw.run_al(problem, method, 2, seed=100, steps=1)
    turn = list(dw.PROBLEMS).index(problem)
    began = time.perf_counter()
    for place, method in enumerate(PAPER_METHODS):
        dw.run_al(problem, method, GAMMAS[(turn + place) % len(GAMMAS)], seed=100)
    return time.perf_counter() - began


def measured_in(checkout: Path, call: str) -> float:
    """The result of a `call` of one of the functions above, on one thread, with that checkout's package."""
    paths = os.pathsep.join([str(checkout), str(Path(__file__).parent)])
    environment = os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-c", f"import release; print(release.{call})"]
    return json.loads(subprocess.check_output(command, env=environment))


def whole_grid(checkout: Path) -> float:
    """The sum over the problems, two at a time as in a sweep."""
    problems = ("adm_lite", "sine", "robo", "stack", "foil", "hydr", "bess", "damp")
    with ThreadPoolExecutor(2) as pool:
        return sum(pool.map(lambda problem: measured_in(checkout, f"grid({problem!r})"), problems))


def make_run(checkout: Path) -> float:
    """The seconds of `make run`'s command, in an empty folder."""
    command = [
        sys.executable,
        "-m",
        "dal_wild.cli.notebook",
        checkout / "run_al.ipynb",
        "out.ipynb",
        "-p",
        "gamma",
        "32",
    ]
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": folder}
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        return time.perf_counter() - began


CASES = {"step": lambda checkout: measured_in(checkout, "step()"), "grid": whole_grid, "run": make_run}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(CASES):
        sys.exit(__doc__)
    for name in sys.argv[2:] or CASES:
        theirs, ours = CASES[name](Path(sys.argv[1]).resolve()), CASES[name](HERE)
        print(f"{name}: {theirs:.3g} s there, {ours:.3g} s here: {theirs / ours:.2f} times as fast", flush=True)
