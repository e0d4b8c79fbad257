"""Imports go one way, and the light paths stay light."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "dal_wild"
BASE = {"checks", "atomic", "space"}
STEP = BASE | {"problems", "learner", "methods", "selection", "loop"}
RUNS = STEP | {"settings", "fingerprint", "store", "jobs", "cluster", "sweep"}
TOP = RUNS | {"analysis", "campaign", "experiment", "report", "cli"}
MAY_IMPORT = {
    **dict.fromkeys(TOP, TOP),
    "analysis": RUNS,
    **dict.fromkeys(RUNS, RUNS),
    "store": BASE,
    "campaign": STEP,
    "loop": STEP,
    "selection": BASE | {"learner", "methods"},
    "methods": BASE | {"learner"},
    **dict.fromkeys(["learner", "problems", *BASE], BASE),
}
MODULES = [path for path in sorted(PACKAGE.rglob("*.py")) if not path.name.startswith("_")]


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.stem)
def test_imports_follow_the_arrows(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    layer = "cli" if parts[1:] == ("campaign", "commands") else parts[1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            top, *rest = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1])).split(".")
            assert top != "dal_wild" or not rest or rest[0] in MAY_IMPORT[layer] | {layer}, ast.unparse(node)


def test_every_module_has_its_notebook():
    notebooks = PACKAGE.parent / "nbs"
    assert [p for p in MODULES if not (notebooks / p.relative_to(PACKAGE).with_suffix(".ipynb")).exists()] == []


def test_help_loads_no_heavy_library():
    code = "import sys, dal_wild.cli.main as cli; cli.build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pandas", "scipy", "sklearn", "altair", "dask"} & set(loaded)
