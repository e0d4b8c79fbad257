"""Compiled code is kept while its sources stand, and a cache that fails stops nothing."""

import ast
import io
import os
import shutil
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

from dal_wild import jit

OUTER = """
from .jit import cached_jit
from .middle import (
    Pair,
)

@cached_jit
def outer(pair):
    return pair.first
"""
CALL = """
from dal_wild.outer import Pair, outer
print(outer(Pair(first=1, second=2)), sum(outer.stats.cache_hits.values()) if hasattr(outer, "stats") else 0)
"""
FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
"""


@pytest.fixture
def package(tmp_path):
    """A read-only package, whose compiled function reads a named tuple from two imports away."""
    folder = tmp_path / "dal_wild"
    folder.mkdir()
    shutil.copy(jit.__file__, folder)
    (folder / "__init__.py").touch()
    (folder / "__pycache__").touch()  # a file in the folder's place, since permissions do not stop root
    (folder / "outer.py").write_text(OUTER)
    (folder / "middle.py").write_text("from . import layout\nPair = layout.Pair\n")
    lay_out(folder, "first second")
    return folder


def lay_out(package, fields):
    (package / "layout.py").write_text(f"from collections import namedtuple\nPair = namedtuple('Pair', {fields!r})\n")


def call(package, before="", workers=1, **variables):
    """What each of some new processes computes, and whether it found the code in the cache."""
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(package.parent / "home")) | variables
    options = {"cwd": package.parent, "env": environment, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", before + CALL], **options) for _ in range(workers)]
    return [tuple(map(int, process.communicate()[0].split())) for process in processes]


def test_code_is_kept_until_a_module_that_it_reaches_changes(package):
    assert [value for value, _ in call(package, workers=3)] == [1, 1, 1]
    (package / "unrelated.py").write_text("x = 1")
    assert call(package) == [(1, 1)]
    lay_out(package, "second first")
    assert call(package) == [(1, 0)]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_replaced(package, suffix):
    call(package)
    [file] = package.parent.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:40])
    assert call(package) == [(1, 0)]
    assert call(package) == [(1, 1)]


def test_the_work_goes_on_without_a_cache(package):
    nowhere = str(package / "__pycache__")
    assert call(package, HOME=nowhere, XDG_CACHE_HOME=nowhere) == [(1, 0)]
    assert call(package, NUMBA_DISABLE_JIT="1") == [(1, 0)]
    if os.name == "posix":
        assert call(package, before=FULL_DISK) == [(1, 0)]  # a limit on the size of files stands in for a full disk


@pytest.mark.parametrize("terminal", [True, False])
def test_a_wait_is_announced_once_and_only_on_a_terminal(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(jit.multiprocessing, "parent_process", lambda: None)
    monkeypatch.setattr(jit, "FunctionCache", lambda function: None)
    jit.announce_compiling.cache_clear()
    for _ in range(2):
        assert jit.OptionalCache(call).load_overload((), None) is None
    assert stream.getvalue().count("Compiling") == terminal


def test_the_imports_of_every_module_are_those_that_pythons_parser_finds():
    root = Path(jit.__file__).parent
    files = {".".join(path.relative_to(root.parent).with_suffix("").parts): path for path in root.rglob("*.py")}
    for module, path in files.items():
        named = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                named.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
                named.update([origin], (f"{origin}.{alias.name}" for alias in node.names))
        assert named & set(files) <= jit.imports_of(module), module
