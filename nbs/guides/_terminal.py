"""What the guides use to run a reader's commands in an empty folder, and to show each with its real output."""

import io
import os
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from IPython.display import Markdown, display

from dal_wild.cli.main import main

SPACE_LINES = re.compile(
    r"^(Read .*\n)?Inputs:\n((  |Constraints:|Derived:|Targets: |Units: |Blocks: |Left out: ).*\n)*", re.MULTILINE
)
LANGUAGES = {".toml": "toml", ".py": "python"}
_folders: list[tuple[Path, TemporaryDirectory]] = []


def enter() -> None:
    """Go into a new, empty folder."""
    scratch = TemporaryDirectory()
    _folders.append((Path.cwd(), scratch))
    os.chdir(scratch.name)


def leave() -> None:
    """Go back, and delete the folder."""
    home, scratch = _folders.pop()
    os.chdir(home)
    scratch.cleanup()


def carry_out(command: str) -> tuple[int, str]:
    """A command's exit status and output. `dal-wild` runs in this process, so that its libraries load once."""
    program, *arguments = shlex.split(command)
    if program == "cd":
        os.chdir(*arguments)
        return 0, ""
    if program == "dal-wild":
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(output):
            return main(arguments), output.getvalue()
    words = [sys.executable if program == "python" else program, *arguments]
    ended = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return ended.returncode, ended.stdout


def shell(*commands: str, status: int = 0, space: bool = False, printed: bool = True, shown: bool = True) -> str:
    """Run commands, and return their output. Show them if `shown`, and their output too if `printed`.

    The lines that describe the space are cut short, unless `space`.
    """
    outputs = ""
    for command in commands:
        ended, output = carry_out(command.replace("\\\n", ""))
        assert ended == status, output
        outputs += output
    if shown:
        show_text("\n".join(commands), "{.sh .code-overflow-wrap}")
        text = (outputs if space else SPACE_LINES.sub("Inputs: …\\n", outputs)).rstrip()
        if printed and text:
            page = f'<pre class="printed">{escape(text)}</pre>'  # whose long lines wrap, as in a terminal
            display({"text/html": page, "text/plain": text}, raw=True)
    return outputs


def show_text(text: str, language: str) -> None:
    """Show text that the reader may copy."""
    display(Markdown(f"```{language}\n{text.strip()}\n```"))


def write(name: str, text: str) -> None:
    """Show a file for the reader to make, and make it."""
    Path(name).write_text(text.lstrip(), encoding="utf-8")
    show_file(name)


def edit(name: str, old: str, new: str) -> None:
    """Change one line of a TOML file, and show that line for the reader to copy."""
    text = Path(name).read_text(encoding="utf-8")
    [line] = [line for line in text.splitlines() if old in line]
    Path(name).write_text(text.replace(old, new), encoding="utf-8")
    show_text(line.replace(old, new), "toml")


def show_file(name: str) -> None:
    show_text(Path(name).read_text(encoding="utf-8"), LANGUAGES.get(Path(name).suffix, "default"))


def show_table(rows: pd.DataFrame) -> None:
    """Show rows as a spreadsheet would: every column, with no index and with empty cells empty."""
    style = {"index": False, "na_rep": "", "float_format": "{:g}".format}
    display({"text/html": rows.to_html(border=0, **style), "text/plain": rows.to_string(**style)}, raw=True)


def show_page(name: str, title: str, height: int = 900) -> None:
    """Show an HTML file in a frame, so that its styles and scripts keep to themselves."""
    page, style = escape(Path(name).read_text(encoding="utf-8")), f"width:100%;height:{height}px;border:1px solid #ccc"
    frame = f'<iframe title="{title}" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
    display({"text/html": frame, "text/plain": title}, raw=True)
