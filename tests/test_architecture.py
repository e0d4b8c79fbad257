"""Imports go one way, and the light paths stay light."""

import ast
import re
import subprocess
import sys
from collections import Counter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import dal_wild

PACKAGE = Path(__file__).parents[1] / "dal_wild"

# Each layer, with the layers just below it. It may import from those, and from all that they may import from.
ARROWS = {
    "errors": [],
    "checks": ["errors"],
    "atomic": ["errors"],
    "jit": [],
    "importing": ["errors"],
    "workers": ["checks", "atomic"],
    "space": ["checks", "atomic"],
    "tables": ["space", "importing"],
    "problems.table": ["tables"],
    "problems": ["problems.table"],
    "learner": ["space", "jit", "importing"],
    "methods": ["learner"],
    "selection": ["methods"],
    "analysis.style": ["problems", "methods"],  # the charts' shared style gives each of their names a colour
    "benchmark": ["selection", "problems", "workers"],
    "runner": ["problems", "workers"],  # it sees a campaign only through a protocol, and knows nothing of learning
    "model": ["selection", "tables"],
    "goals": ["model"],
    "explain": ["goals"],
    "campaign": ["explain", "runner"],
    "experiment": ["benchmark"],  # the parameters and folders of run_al.ipynb, which the report shares
    "analysis": ["experiment", "analysis.style"],
    "cli": ["analysis", "campaign"],
}
# The package's own __init__.py names every layer, _modidx.py is nbdev's index, and data/ holds stand-alone samples.
NOT_LAYERS = {PACKAGE / "__init__.py", PACKAGE / "_modidx.py", *(PACKAGE / "data").rglob("*.py")}
MODULES = sorted(set(PACKAGE.rglob("*.py")) - NOT_LAYERS)


def name_of(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts)


def within(name, package):
    return f"{name}.".startswith(f"{package}.")


def layer_of(module):
    """The most specific layer that holds a module of the package, or None."""
    return max((layer for layer in ARROWS if within(module, layer)), key=len, default=None)


def reachable(layer):
    return {layer}.union(*map(reachable, ARROWS[layer]))


def leading_text(node):
    """A string's text; of an f-string or a sum, the text before the first variable. None if there is none."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr([first, *_]) | ast.BinOp(first):
            return leading_text(first)
    return None


def imported_by_call(call, package):
    """What a call of `import_module`, `__import__` or `Deferred` loads, as far as its text says."""
    arguments = dict(zip(["name", "package"], call.args, strict=False)) | {k.arg: k.value for k in call.keywords}
    name = leading_text(arguments.get("name"))
    if name is None:  # a module that the user named
        return []
    return [resolve_name(name, leading_text(arguments.get("package")) or package)]


def imports(module, source):
    """The full dotted name of everything that the `source` of a module imports, anywhere in it."""
    package = f"dal_wild.{module}".rpartition(".")[0]
    nodes = list(ast.walk(ast.parse(source)))
    aliases = [node for node in nodes if isinstance(node, ast.alias)]
    importers = {"import_module", "__import__", "Deferred"}
    importers |= {alias.asname for alias in aliases if alias.name == "import_module"}
    our_names = {"dal_wild"} | {alias.asname for alias in aliases if alias.name == "dal_wild"}
    for node in nodes:
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(origin, names, level):
                base = resolve_name("." * level + (origin or ""), package)
                yield from (f"{base}.{alias.name}" for alias in names)
            case ast.Call(ast.Name(function) | ast.Attribute(_, function)) if function in importers:
                yield from imported_by_call(node, package)
            case ast.Attribute(ast.Name(owner), attribute) if owner in our_names:  # `dw.Campaign` loads its module
                yield f"dal_wild.{attribute}"


def violations(module, source):
    """The imports in `source` that go against the arrows."""
    allowed = reachable(layer_of(module))
    wrong = []
    for name in imports(module, source):
        inside = name.removeprefix("dal_wild.")
        if inside == name or inside.startswith("__"):  # another package, or `__version__` and the like
            continue
        if layer_of(dal_wild._HOMES.get(inside, inside)) not in allowed:
            wrong.append(name)
    return wrong


@pytest.mark.parametrize("path", MODULES, ids=name_of)
def test_imports_follow_the_arrows(path):
    assert layer_of(name_of(path)), "A new top-level module needs a place in ARROWS."
    assert violations(name_of(path), path.read_text(encoding="utf-8")) == []


@pytest.mark.parametrize(
    "source",
    [
        "import dal_wild.campaign.core",
        "import os, dal_wild.campaign.core as core",
        "from dal_wild.campaign.core import Campaign",
        "from dal_wild import campaign",
        "from dal_wild import Campaign",
        "from dal_wild import *",
        "from ..campaign.core import Campaign",
        "from .. import checks, campaign",
        "from .. import Campaign as C",
        "import dal_wild as dw\ndw.Campaign",
        "import dal_wild.checks\ndal_wild.campaign.core",
        "def later():\n    from ..campaign import core",
        "class A:\n    def later(self):\n        import dal_wild.campaign",
        "if TYPE_CHECKING:\n    from ..campaign.core import Campaign",
        "import_module('dal_wild.campaign.core')",
        "importlib.import_module('..campaign', __package__)",
        "importlib.import_module(name='.campaign', package='dal_wild')",
        "from importlib import import_module as load\nload('dal_wild.campaign')",
        "import_module(f'dal_wild.campaign.{part}')",
        "import_module('dal_wild.' + anything)",
        "__import__('dal_wild.campaign')",
        "Deferred('dal_wild.campaign')",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert len(violations("methods.mine", source)) == 1


@pytest.mark.parametrize(
    ("module", "target", "allowed"),
    [
        ("methods.mine", "learner.ensemble", True),
        ("methods.mine", "checks", True),
        ("problems.table", "tables", True),
        ("problems.table", "problems.core", False),
        ("goals.best", "model.core", True),
        ("model.core", "goals.aims", False),
        ("goals.status", "analysis.style", False),
        ("goals.picking", "campaign.core", False),
        ("explain.core", "goals.best", True),
        ("campaign.core", "benchmark.loop", False),
        ("campaign.jobs", "runner.core", True),
        ("runner.core", "campaign.core", False),
        ("runner.core", "learner", False),
        ("workers.pool", "runner", False),
        ("benchmark.sweep", "analysis.report", False),
        ("methods.mine", "problems.core", False),
        ("problems.mine", "learner", False),
        ("tables.__init__", "learner", False),
        ("learner.nn.layers", "methods", False),
        ("selection", "cli", False),
    ],
)
def test_the_arrows_point_one_way(module, target, allowed):
    assert (violations(module, f"import dal_wild.{target}") == []) == allowed


@pytest.mark.parametrize(
    ("layers", "libraries"),
    [
        (set(ARROWS), ["unittest", "pytest", "nbdev", "fastcore"]),  # for development only
        (reachable("selection") | reachable("problems"), ["altair", "dask", "distributed", "papermill"]),
        (reachable("tables"), ["torch", "sklearn"]),  # tables know nothing of learning
        ({"runner", "campaign"}, ["dask", "distributed"]),  # only a user's cluster needs Dask, through `workers`
    ],
    ids=["package", "training", "tables", "runner"],
)
def test_layers_do_without(layers, libraries):
    found = [
        (name_of(path), name)
        for path in MODULES
        if layer_of(name_of(path)) in layers
        for name in imports(name_of(path), path.read_text(encoding="utf-8"))
        if name.partition(".")[0] in libraries
    ]
    assert found == []


def private_torch_names(module, source):
    """The names under `torch` that `source` uses and that are not in PyTorch's stable interface."""
    attributes = [ast.unparse(node) for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute)]
    names = [*imports(module, source), *attributes]
    return {match[0] for name in names if (match := re.match(r"torch(\.ops\.\w+\.\w+|(\.\w+)*?\._(?!_)\w+)", name))}


def test_no_private_part_of_torch_is_used():
    used = set().union(*(private_torch_names(name_of(path), path.read_text(encoding="utf-8")) for path in MODULES))
    assert used == set()
    source = "from torch.utils._pytree import tree_map\ntorch._fused_adam_(torch.__version__)"
    assert private_torch_names("learner.mine", source) == {"torch.utils._pytree", "torch._fused_adam_"}


def test_errors_for_the_user_have_the_packages_own_classes():
    """A command would show a plain `ValueError` or `RuntimeError` as a fault of ours, with its traceback."""
    plain = re.compile(r"\b(ValueError|RuntimeError)\(")
    assert [name_of(path) for path in MODULES if plain.search(path.read_text(encoding="utf-8"))] == []


def test_a_class_name_means_one_thing():
    trees = [ast.parse(path.read_text(encoding="utf-8")) for path in MODULES]
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_every_module_has_its_notebook():
    notebooks = PACKAGE.parent / "nbs"
    exported = [path.relative_to(PACKAGE) for path in MODULES if path.name != "__init__.py"]
    assert [path for path in exported if not (notebooks / path.with_suffix(".ipynb")).exists()] == []


def test_help_loads_no_heavy_library():
    code = "import sys, dal_wild.cli.main as cli; cli.build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pandas", "scipy", "sklearn", "altair", "dask"} & set(loaded)


def test_a_campaign_with_the_default_model_loads_neither_torch_nor_charts_nor_dask(tmp_path):
    code = """
import sys
import dal_wild as dw
campaign = dw.Campaign("y", {"a": (0, 1), "b": (0, 1)})
for k in (6, 24):
    batch = campaign.ask(k)
    campaign.tell(batch.assign(y=batch["a"] * batch["b"]))
campaign.ask(2), campaign.ask(2, maximize="y"), campaign.best(maximize="y"), campaign.predict(batch[["a", "b"]])
str(campaign.status(trend=False))
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path).split()
    assert not {"torch", "altair", "dask"} & set(loaded)
