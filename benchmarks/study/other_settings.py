"""Three studies beside the main grid: the paper's own networks, which setting matters after γ, and the 2022 density.

    python -m benchmarks.study.other_settings paper       # about an hour of one core
    python -m benchmarks.study.other_settings settings    # about 10 minutes; needs the UCI airfoil table
    python -m benchmarks.study.other_settings density     # about 10 minutes

Runs are kept under results/, so each can be stopped and started again. Each ends by writing its page's file.
"""

import sys
from pathlib import Path

import pandas as pd

import dal_wild as dw
from benchmarks import ROOT
from dal_wild.benchmark.settings import DEFAULTS
from dal_wild.benchmark.store import write_study
from dal_wild.problems.foil import AIRFOIL

PAGES = ROOT / "nbs" / "analysis"
METHODS = ["random", "auto", "bait", "qbc", "qbc_div", "gsxy"]
BASE_GAMMA = 16
ONE_AT_A_TIME = [
    {"k": [10, 160]},
    {"n_start": [20, 200]},
    {"members": [2, 20]},
    {"noise": [0.1, 0.3]},
    {"warm_steps": [15, 240]},
]


def airfoil() -> dw.Problem:
    """The 1,503 wind tunnel measurements themselves, where `foil` is a forest fitted to them."""
    inputs = list(dw.get_problem("foil").space.names)
    table = pd.DataFrame(AIRFOIL.read(), columns=[*inputs, "sound_db"])
    on_log_scale = ("frequency_hz", "thickness_m")
    space = {name: dw.Real(table[name].min(), table[name].max(), log=name in on_log_scale) for name in inputs}
    return dw.Problem.from_table(table, "sound_db", name="airfoil", space=space)


def settings_sweeps() -> list[dict]:
    """The base case at three γ, and each other setting at two more values."""
    problems = ["sine", "robo", "rod", airfoil()]
    common = {"problems": problems, "methods": METHODS, "seeds": [0, 1, 2], "budget": 400, "preset": "laptop"}
    return [common | {"gammas": [2, BASE_GAMMA, 64]}, common | {"gammas": [BASE_GAMMA], "vary": ONE_AT_A_TIME}]


def density_sweeps() -> list[dict]:
    """The first ten steps of the paper's grid, for the two methods that use a density, with both densities."""
    grid = {name: DEFAULTS[name] for name in ("problems", "gammas")} | {"seeds": [0, 1, 2]}
    methods = ["random", "dacs", "qbc_div_den"]
    return [grid | {"methods": methods, "steps": 10, "vary": {"density": ["similarity", "distance"]}}]


def paper_sweeps() -> list[dict]:
    """The `paper` preset on the two problems where its networks are small."""
    grid = {"problems": ["sine", "hydr"], "methods": DEFAULTS["methods"], "gammas": [2, 64], "seeds": [0, 1, 2]}
    return [grid | {"steps": 10, "preset": "paper"}]


STUDIES = {
    "paper": (paper_sweeps, "paper_preset"),
    "settings": (settings_sweeps, "other_settings"),
    "density": (density_sweeps, "density_2022"),
}

if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in STUDIES:
        sys.exit(__doc__)
    sweeps, name = STUDIES[sys.argv[1]]
    folder = Path("results") / name
    for sweep in sweeps():
        dw.run_sweep(**sweep, out=folder)
    write_study(folder, PAGES / f"{name}.parquet")
