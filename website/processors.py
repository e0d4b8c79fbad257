"""What nbdev does to each cell before Quarto sees it. pyproject.toml lists these under `doc_procs`."""

import ast
from typing import Any


def show_source(cell: Any) -> None:
    """In place of generated signatures: `exports` cells stay open, `export` cells fold, and imports are left out."""
    if cell.cell_type != "code" or not cell.get("source"):
        return
    if cell.directives_.keys() & {"hide", "default_exp"}:
        del cell["source"]
    elif "export" in cell.directives_:
        body = ast.parse(cell.source).body
        if all(isinstance(node, ast.Import | ast.ImportFrom) for node in body):
            del cell["source"]
            return
        names = ", ".join(node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef))
        cell.source = f'#| code-fold: true\n#| code-summary: "Source{names and ": "}{names}"\n{cell.source}'


def plain_tables(cell: Any) -> None:
    """Pass HTML outputs on as Markdown. Quarto would take them for widgets, and load scripts from a CDN."""
    for output in cell.get("outputs", []):
        if html := output.get("data", {}).pop("text/html", None):
            output["data"]["text/markdown"] = ["```{=html}\n", *"".join(html).splitlines(keepends=True), "\n```"]
