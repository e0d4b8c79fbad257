"""Write the generated cells of nbs/reference/ again, after a docstring or an option has changed.

Such a cell is Markdown that begins with a line like `<!-- generated: name Campaign -->`.
"""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from reference import api_text, commands

FOLDER = Path(__file__).parents[1] / "nbs" / "reference"
MARKER = re.compile(r"<!-- generated: (\w+) (.+) -->")


class Generated(NamedTuple):
    """A generated cell, and what its marker asks for."""

    page: str
    cell: dict[str, Any]
    kind: str
    subject: str


def read_pages() -> dict[str, dict[str, Any]]:
    return {path.name: json.loads(path.read_text(encoding="utf-8")) for path in sorted(FOLDER.glob("*.ipynb"))}


def generated_cells(notebooks: dict[str, dict[str, Any]]) -> list[Generated]:
    return [
        Generated(page, cell, marker[1], marker[2])
        for page, notebook in notebooks.items()
        for cell in notebook["cells"]
        if (marker := MARKER.match("".join(cell["source"])))
    ]


def text_of(wanted: Generated, everything: list[Generated]) -> str:
    """What a cell should hold below its marker. It may link to any of the cells in `everything`."""
    pages = {each.subject: each.page for each in everything if each.kind == "name"}
    shared = [each.subject for each in everything if each.kind == "options"]
    match wanted.kind, wanted.subject:
        case "name", name:
            return api_text.section(name, pages)
        case "command", command:
            return commands.section(command, shared)
        case "options", title:
            return commands.shared_options(title)
        case "index", "commands":
            return commands.index()
        case "index", page:
            return api_text.index(page, pages)
    raise ValueError(f"{wanted.page} asks for a cell of the unknown kind {wanted.kind!r}.")


def stale_pages() -> dict[str, dict[str, Any]]:
    """The notebooks that are out of date, as they should be."""
    notebooks = read_pages()
    everything = generated_cells(notebooks)
    stale = {}
    for each in everything:
        source = f"<!-- generated: {each.kind} {each.subject} -->\n\n{text_of(each, everything)}"
        if "".join(each.cell["source"]) != source:
            each.cell["source"] = source.splitlines(keepends=True)
            stale[each.page] = notebooks[each.page]
    return stale


if __name__ == "__main__":
    for name, fresh in stale_pages().items():
        text = json.dumps(fresh, indent=1, ensure_ascii=False, sort_keys=True)
        (FOLDER / name).write_text(text + "\n", encoding="utf-8")
        print(f"Wrote {name}.")
