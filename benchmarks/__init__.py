"""Measurements for the manual. Run each from the repository's root, as `python -m benchmarks.SUBJECT.SCRIPT`.

study/        the paper's benchmark: its speed, its learner's accuracy, and the studies beside the main grid
wild/         the default model and `auto` on functions and real tables, beside the Gaussian-process tools
pools/        the self-tuning networks and `auto` on twelve large tables, beside bmdal_reg and other learners
lab/          real screens and campaigns, beside BayBE
engineering/  the chance of failure, and runs at two fidelities
campaign/     goals, the runner, the report, spaces, tables, and the speed of every command
stored/       the figures that all of them keep, from which the pages are computed
run.py        runs the quick cases of all subjects, each by its name
jobs.py       the resumable jobs and the command line of each folder's `run`
tables.py     splits of a real table, and the models that are scored on them
tools.py      the peers that several subjects share, and warm-ups
"""

from pathlib import Path

ROOT = Path(__file__).parents[1]
STORED = ROOT / "benchmarks" / "stored"
