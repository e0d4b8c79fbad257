"""Write the README and its charts from the stored front page, nbs/index.ipynb. The README's last section is its own."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
OWN_SECTION = "## Licence and credits"
NOTICE = "<!-- Down to the licence, website/write_readme.py writes this file from nbs/index.ipynb. -->"


def _from_root(markdown: str) -> str:
    """The text with its links to pages starting at the repository's root."""
    return re.sub(r"\]\((?!https?:|#)", "](nbs/", markdown.strip())


def readme_files() -> dict[Path, str]:
    """The text that the README and each of its charts should have."""
    cells = json.loads((ROOT / "nbs" / "index.ipynb").read_text(encoding="utf-8"))["cells"]
    parts = [NOTICE]
    charts: dict[Path, str] = {}
    for cell in cells:
        source = "".join(cell["source"])
        directives = dict(re.findall(r'^#\| ([\w-]+):? *"?(.*?)"?$', source, re.MULTILINE))
        if cell["cell_type"] == "markdown":
            parts.append(_from_root(source))
        elif not directives:
            parts.append(f"```python\n{source}\n```")
        elif "hide" not in directives:
            [data] = [output["data"] for output in cell["outputs"]]
            if "image/svg+xml" in data:
                chart = f"website/finding_{len(charts) + 1}.svg"
                charts[ROOT / chart] = "".join(data["image/svg+xml"])
                parts.append(f"![{directives['fig-alt']}]({chart})")
            else:
                parts.append(_from_root("".join(data["text/markdown"])))
    readme = ROOT / "README.md"
    _, ending = readme.read_text(encoding="utf-8").split(OWN_SECTION)
    return {readme: "\n\n".join([*parts, OWN_SECTION + ending]), **charts}


if __name__ == "__main__":
    for path, text in readme_files().items():
        path.write_text(text, encoding="utf-8")
