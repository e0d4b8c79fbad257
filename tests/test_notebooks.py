"""The notebooks run, and their stored outputs are fit to publish."""

import gc
import json
import re
import runpy
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import altair as alt
import nbdev.test
import pytest

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(path for path in (ROOT / "nbs").rglob("*.ipynb") if ".ipynb_checkpoints" not in path.parts)


def execute(path):
    """Whether the notebook ran, and how many of its charts could not be drawn. IPython lets those pass in silence."""
    undrawn = []
    draw = alt.TopLevelMixin._repr_mimebundle_

    def drawn(chart, *args, **kwargs):
        undrawn.append(chart)
        if bundle := draw(chart, *args, **kwargs):
            undrawn.pop()
        return bundle

    with patch.object(alt.TopLevelMixin, "_repr_mimebundle_", drawn):
        has_run, _ = nbdev.test.test_nb(path)
    # Each notebook's shell lives until the exit, and then collects garbage. That is quick only if little is searched.
    gc.collect()
    gc.freeze()
    return has_run, len(undrawn)


@pytest.fixture(scope="module")
def notebooks_process():
    """One process for all notebooks, so that the libraries load once, and no page can disturb the other tests."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        yield process


@pytest.mark.xdist_group("notebooks")
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.relative_to(ROOT / "nbs").as_posix())
def test_notebook_executes(path, notebooks_process):
    has_run, undrawn_charts = notebooks_process.submit(execute, path).result()
    assert has_run
    assert undrawn_charts == 0


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_stored_outputs_and_links(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output["output_type"] == "error" or output.get("name") == "stderr"]
    assert path.stat().st_size < 1_000_000
    assert all(line.startswith(("# ", ">", "\n")) for line in cells[0]["source"])  # the site drops anything else there
    prose = "".join(line for cell in cells if cell["cell_type"] == "markdown" for line in cell["source"])
    assert [link for link in re.findall(r"\]\(([\w./]+\.ipynb)", prose) if not (path.parent / link).exists()] == []


def test_the_readme_is_the_front_page():
    wanted = runpy.run_path(str(ROOT / "website" / "write_readme.py"))["readme_files"]()
    stale = [path.name for path, text in wanted.items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run website/write_readme.py"
    readme = wanted[ROOT / "README.md"]
    assert [link for link in re.findall(r"\]\((?!https:)([^)#]+)", readme) if not (ROOT / link).exists()] == []
