"""The reference is complete and fresh, and its examples work."""

import doctest
import inspect
import os
import re
import shlex
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import write_reference
from reference import api, commands

import dal_wild as dw
from dal_wild.benchmark.plan import PAPER_STEPS, plan_run
from dal_wild.benchmark.settings import DEFAULTS
from dal_wild.cli.main import build_parser, main
from dal_wild.model.core import FEWEST

ENTRIES = api.all_entries()
PAGES = write_reference.read_pages()
CELLS = write_reference.generated_cells(PAGES)
ONLY_PARSED = {"build-adm", "report"}  # one downloads 1 GB, and the other executes notebooks; both have their own tests


def subjects(kind):
    return sorted(cell.subject for cell in CELLS if cell.kind == kind)


def test_the_stored_pages_are_fresh():
    assert list(write_reference.stale_pages()) == [], "Run `python website/write_reference.py`."


def test_every_name_and_command_has_one_section():
    assert subjects("name") == sorted([*dw.__all__, *api.RECEIVED])
    assert subjects("command") == sorted(commands.parsers())
    assert {cell.page for cell in CELLS if cell.kind == "name"} <= set(subjects("index"))


def gaps(entry):
    """What an entry's docstring lacks, or has wrong."""
    sections = entry.sections
    found = []
    if not sections.get("text"):
        found.append("summary")
    documented = [each.name.lstrip("*") for each in sections.get("parameters", []) if each.description]
    if documented != [parameter.name for parameter in entry.parameters]:
        found.append("parameters")
    if is_dataclass(entry.value) and entry.function is None:
        shown = [field.name for field in fields(entry.value) if field.repr]
        if [each.name for each in sections.get("attributes", [])] != shown:
            found.append("attributes")
    if inspect.isfunction(entry.function):
        returns_something = inspect.signature(entry.function).return_annotation is not None
        if returns_something != bool(sections.keys() & {"returns", "yields"}):
            found.append("returns")
        if any(each.name or each.annotation for kind in ("returns", "yields") for each in sections.get(kind, [])):
            found.append("returns begins with what Griffe takes for a name or a type")
        source = inspect.getsource(entry.function).replace("raise InputError", "raise ValueError")  # as users catch it
        raised = set(re.findall(r"\braise (\w+Error)", source))
        if raised - {str(each.annotation) for each in sections.get("raises", [])}:
            found.append("raises")
    if not entry.example and (entry.owner or entry).name not in api.RECEIVED:
        found.append("example")
    return found


def test_every_docstring_is_complete():
    assert {entry.name: gaps(entry) for entry in ENTRIES if gaps(entry)} == {}


def test_gaps_are_seen():
    def halve(number: int, exactly: bool = False) -> int:
        """Halve a number.

        Args:
            number: Any whole number.
        """
        if exactly and number % 2:
            raise ValueError("The number is odd.")
        return number // 2

    assert gaps(api.Entry("halve", halve, halve.__doc__)) == ["parameters", "returns", "raises", "example"]


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if entry.example], ids=lambda entry: entry.name)
def test_python_example(entry, tmp_path, monkeypatch):
    """The example of a member goes on from that of its class."""
    monkeypatch.chdir(tmp_path)
    text = f"{entry.owner.example}\n{entry.example}" if entry.owner else entry.example
    example = doctest.DocTestParser().get_doctest(text, {"dw": dw, "np": np, "pd": pd}, entry.name, None, 0)
    result = doctest.DocTestRunner(verbose=False).run(example)
    assert result.attempted and not result.failed


def test_every_argument_has_help():
    without_help = [
        (command, action.dest)
        for command, parser in commands.parsers().items()
        for actions in commands.groups(parser).values()
        for action in actions
        if not action.help
    ]
    assert without_help == []


def test_the_defaults_in_the_grids_help_are_the_real_ones():
    """They are typed out, because `--help` must not load the benchmark."""
    helps = {action.dest: action.help for action in commands.groups(commands.parsers()["sweep"])["the grid"]}
    defaults = DEFAULTS | {"steps": PAPER_STEPS, "out": DEFAULTS["results"]}
    for name in ("gammas", "seeds", "steps", "k", "n_start", "n_test", "noise", "out"):
        words = [value if isinstance(value, str) else f"{value:g}" for value in np.ravel(defaults[name])]
        assert helps[name].endswith(f"(default: {' '.join(words)})")
    on_the_papers, on_another = (plan_run(problem, "random", None, 0, 1, None).preset for problem in ("sine", "rod"))
    assert helps["preset"].endswith(f"(default: {on_the_papers} on the paper's problems, or {on_another})")


def test_the_facts_in_docstrings_are_the_real_ones():
    assert f"each target has {FEWEST} results" in dw.Campaign.__doc__
    [gamma] = [each.description for each in api.entry("run_al").sections["parameters"] if each.name == "gamma"]
    without_gamma = {name for name, method in dw.METHODS.items() if not method.has_gamma}
    assert set(re.findall(r"`(\w+)`", gamma.partition("except")[2])) == without_gamma


def shell_lines(markdown):
    """The words of each command in the `sh` blocks."""
    script = "".join(re.findall(r"```sh\n(.*?)```", markdown, flags=re.DOTALL)).replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in script.splitlines() if line]


def markdown_of(page):
    return "\n\n".join("".join(cell["source"]) for cell in PAGES[page]["cells"] if cell["cell_type"] == "markdown")


@pytest.mark.parametrize("command", commands.parsers())
def test_every_command_has_an_example_in_its_section(command):
    section = markdown_of("commands.ipynb").split(f"\n## {command}\n")[1].split("\n## ")[0]
    assert ["dal-wild", command] in [words[:2] for words in shell_lines(section)]


def test_the_examples_of_the_commands_work_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # for `python`
    for words in shell_lines(markdown_of("commands.ipynb")):
        match words:
            case ["cd", folder]:
                monkeypatch.chdir(folder)
            case ["python", *arguments]:
                subprocess.run([sys.executable, *arguments], check=True)
            case ["dal-wild", command, *arguments] if command in ONLY_PARSED:
                build_parser().parse_args([command, *arguments])
            case ["dal-wild", "sweep", *arguments]:
                assert main(["sweep", *arguments, "--dry-run"]) == 0  # checks the grid, and starts no workers
            case ["dal-wild", *arguments]:
                assert main(arguments) == 0
            case _:
                pytest.fail(f"This test cannot run {words}.")
