"""The notebooks run, and their stored outputs are fit to publish."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(path for path in (ROOT / "nbs").rglob("*.ipynb") if ".ipynb_checkpoints" not in path.parts)

# One process for a folder's notebooks, so that torch loads once. A chart that cannot be drawn raises.
RUNNER = """
import sys
from pathlib import Path
import altair as alt
from nbdev.test import test_nb

undrawn, draw = [], alt.TopLevelMixin._repr_mimebundle_
def drawn(self, *args, **kwargs):
    undrawn.append(self)
    if bundle := draw(self, *args, **kwargs):
        undrawn.pop()
    return bundle
alt.TopLevelMixin._repr_mimebundle_ = drawn
failed = [path for path in sys.argv[1:] if not test_nb(Path(path), do_print=True, showerr=True)[0]]
sys.exit(f"failed: {failed}; charts not drawn: {len(undrawn)}" if failed or undrawn else 0)
"""


@pytest.mark.parametrize("folder", sorted({path.parent for path in NOTEBOOKS}), ids=lambda folder: folder.name)
def test_notebooks_execute(folder):
    subprocess.run([sys.executable, "-c", RUNNER, *(path for path in NOTEBOOKS if path.parent == folder)], check=True)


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
