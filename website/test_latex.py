"""A report's tables and overlaid curves, compiled by pdfLaTeX. `.ci/with-tools` installs it."""

import re
import subprocess

import pytest

import dal_wild as dw
from dal_wild.analysis import report, tables
from dal_wild.analysis.curves import overlaid_curves
from dal_wild.analysis.export import save_chart
from dal_wild.problems.pools import TABLES

HOSTILE_NAME = r"[my] 50% \input{x} α_1 & $^~#"
PREAMBLE = r"""\documentclass{article}
\usepackage{booktabs,longtable,graphicx}
\setlength{\textwidth}{5.5in}\setlength{\parindent}{0pt}
\begin{document}
"""


@pytest.fixture(scope="module")
def study():
    """The start of the shipped study, with one method under a user's name."""
    results = dw.load_results(details=True).query("step <= 10 and seed < 4 and gamma not in [4, 8, 16, 32]")
    results = results.assign(method=results["method"].replace("gsx", HOSTILE_NAME))
    return report.Study(results, results, {})


def compiled(folder, body):
    """The text of a document, which must compile without an error, a missing letter or a line that is too wide."""
    (folder / "paper.tex").write_text(f"{PREAMBLE}{body}\n\\end{{document}}\n", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    for _ in range(2):  # a long table finds its widths in the first pass
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout
    log = (folder / "paper.log").read_text(errors="replace")
    assert re.findall(r"(?:Overfull \\hbox|Missing character|LaTeX Warning: Float too large).*", log) == []
    return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, text=True)


def test_every_table_of_a_report_compiles_and_fits_the_page(study, tmp_path):
    found = report.grid_tables(study, study.summary())
    found["costs"] = tables.cost_table(study.results)
    found["problems"] = tables.problem_table(map(dw.get_problem, [*dw.PROBLEMS, "rod"]))
    found["oracles"] = tables.oracle_table()
    found["methods"] = tables.method_table(dw.METHODS.values())
    caption = tables.results_caption(found["results"], study.scores, study.full, "mse")
    report._save_tables(found, caption, tmp_path)
    save_chart(overlaid_curves(study.results, "robo", 64, study.own), tmp_path / "curves.pdf")
    inputs = [rf"\input{{{name}}}\clearpage" for name in found]
    text = compiled(tmp_path, "\n".join([r"\includegraphics{curves.pdf}", *inputs]))

    assert "up to 480 labels" in " ".join(text.split())
    assert re.search(r"\[my\] 50% \\input\{x\} α.1 & \$", text)
    best = found["results"].iloc[0]
    assert re.search(rf"{best['sine']:.3f} +{best['robo']:.3f}", text)


def test_a_table_of_twelve_long_names_fits_the_page(study, tmp_path):
    table = tables.results_table(study.scores)
    wide = table[["sine"] * len(TABLES)].set_axis(list(TABLES), axis=1).assign(mean=table["mean"])
    text = compiled(tmp_path, tables.results_in_latex(wide, "A caption."))
    assert len(re.findall(r"\d\.\d{3}\b", text)) == wide.size
