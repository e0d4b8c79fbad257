"""Measurements for the manual. Run each from the repository's root, as `python -m benchmarks.SUBJECT.SCRIPT`.

study/      the paper's benchmark: its speed, its learner's accuracy, and the studies beside the main grid
wild/       the default model and `auto` on functions and real tables, beside the Gaussian-process tools
campaign/   goals, the runner, the report, spaces and tables
stored/     the figures that all of them keep, from which the pages are computed
run.py      runs the quick cases of all subjects, each by its name
"""

from pathlib import Path

ROOT = Path(__file__).parents[1]
STORED = ROOT / "benchmarks" / "stored"
