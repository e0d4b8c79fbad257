"""The public Python names, and what their docstrings say."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import griffe

import dal_wild as dw
from dal_wild.learner.interface import NetworkLearner

# Classes that users receive, but never make, and their modules.
RECEIVED = {
    "Status": "goals.status",
    "Explanation": "explain.core",
    "Run": "benchmark.loop",
    "ModelView": "methods.model",
    "Landscape": "methods.propose",
}
HOMES = dw._HOMES | RECEIVED
NEVER_CALLED = {*RECEIVED, "Context", "PoolRequest", "Proposer", "SimulatorError"}  # so no constructor is shown

# Members that only the package itself uses. Any other without a leading underscore must be documented.
_SCALING = {"from_unit", "encode", "decode", "wrap", "spacing", "nearest", "move", "draw", "options", "describe"}
_SCALING |= {"width", "continuous", "whole", "low", "high"}
_NETWORKS = {name for protocol in NetworkLearner.__mro__ for name in vars(protocol)} | {"networks"}
_NETWORKS -= {"fit", "predict", "predict_members"}
INTERNAL = {
    "Campaign": {"on", "find_best", "find_window", "surprises"},
    "Categorical": {*_SCALING, "codes"},
    "Command": {"check", "check_program", "simulate"},
    "Ensemble": _NETWORKS,
    "Integer": _SCALING,
    "Levels": _SCALING,
    "Method": {"check_model", "__call__"},
    "ModelView": {"require_networks"},
    "ModuleRegressor": _NETWORKS,
    "Proposer": {"pool", "__call__"},
    "Real": _SCALING,
    "Space": {
        *("read", "replace", "feasible", "low", "high", "ordered_names", "categories", "is_category", "is_given"),
        *("target", "failure_codes", "at_rest", "encode_rounded", "descriptors", "totals"),
    },
    "Status": {"latest"},
}


@dataclass(frozen=True)
class Entry:
    """A public name, or a member of the class `owner`."""

    name: str  # such as "Campaign" or "Campaign.ask"
    value: Any
    docstring: str
    owner: "Entry | None" = None

    @cached_property
    def sections(self) -> dict[str, Any]:
        """The docstring's parts by kind, such as "text", "parameters" and "raises"."""
        parsed = griffe.parse_google(griffe.Docstring(self.docstring), warnings=False, returns_multiple_items=False)
        sections = {section.kind.value: section.value for section in parsed}
        if len(sections) < len(parsed):
            raise ValueError(f"The docstring of {self.name} has a section twice, or text between its sections.")
        return sections

    @property
    def summary(self) -> str:
        return self.sections["text"].partition("\n")[0]

    @property
    def example(self) -> str:
        return "\n".join(text for _, text in self.sections.get("examples", []))

    @property
    def function(self) -> Callable[..., Any] | None:
        """What a user calls; None for a property, a constant, or a class that users never call."""
        value = self.value.__func__ if isinstance(self.value, classmethod | staticmethod) else self.value
        return value if callable(value) and self.name not in NEVER_CALLED else None

    @property
    def parameters(self) -> list[inspect.Parameter]:
        found = inspect.signature(self.function).parameters.values() if self.function else []
        return [parameter for parameter in found if parameter.name not in ("self", "cls")]

    def members(self) -> Iterator["Entry"]:
        """A class's public methods and properties: its own in the order of its source, then those of our bases."""
        kinds = classmethod | staticmethod | property | cached_property
        found: dict[str, Any] = {}
        for base in getattr(self.value, "__mro__", ()):
            if base.__module__.startswith("dal_wild."):
                found |= {name: value for name, value in vars(base).items() if name not in found}
        for name, value in found.items():
            is_public = name == "__call__" or not name.startswith("_")
            is_member = inspect.isfunction(value) or isinstance(value, kinds)
            if is_public and is_member and name not in INTERNAL.get(self.name, ()):
                yield Entry(f"{self.name}.{name}", value, value.__doc__ or "", self)


def entry(name: str) -> Entry:
    module = import_module(f"dal_wild.{HOMES[name]}")
    value = getattr(module, name)
    if not isinstance(value, Mapping):
        return Entry(name, value, value.__doc__ or "")
    path = Path(inspect.getfile(module))  # a constant's docstring is only in the source
    docstring = griffe.visit(module.__name__, path, path.read_text(encoding="utf-8"))[name].docstring
    return Entry(name, value, docstring.value if docstring else "")


def all_entries() -> list[Entry]:
    return [each for top in map(entry, HOMES) for each in (top, *top.members())]
