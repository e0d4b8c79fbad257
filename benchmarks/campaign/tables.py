"""How soon `dal-wild suggest` answers an oversized table. `python -m benchmarks.campaign.tables` writes tables.json."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl

from benchmarks import STORED

RESULTS = STORED / "tables.json"
TARGET_SECONDS = 3
REPEATS = 3
LAST_COLUMN = 16_384  # XFD


def write_wide(path: Path) -> None:
    """Two inputs and 2,501 results in 3,000 rows: one result more than the limit."""
    names = ["a", "b", *(f"R_{number}" for number in range(2501))]
    row = ",".join(f"{value:.4f}" for value in np.random.default_rng(0).uniform(size=len(names)))
    with path.open("w") as file:
        file.write(",".join(names) + "\n")
        file.writelines(row + "\n" for _ in range(3000))


def write_far_cells(path: Path) -> None:
    """A small table, and 15,000 rows with a formatted but empty cell in the last column."""
    book = openpyxl.Workbook()
    book.active.append(["a", "b", "y"])
    for row in np.random.default_rng(0).uniform(size=(20, 3)).round(3).tolist():
        book.active.append(row)
    for row in range(1, 15_001):
        book.active.cell(row, LAST_COLUMN).number_format = "0.0"
    book.save(path)


def measure(path: Path, target: str, message: str) -> dict[str, Any]:
    """One command that must be refused with this message, from its start to its exit."""
    command = [str(Path(sys.executable).with_name("dal-wild")), "suggest", str(path), "--target", target]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        printed = process.stderr.read()
        _, _, usage = os.wait4(process.pid, 0)
    if message not in printed:
        raise RuntimeError(f"Expected {message!r}, but the command printed: {printed}")
    return {
        "seconds": round(time.perf_counter() - began, 2),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_gb": round(usage.ru_maxrss / 1e6, 2),
        "file_mb": round(path.stat().st_size / 1e6, 2),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_wide(wide := Path(folder) / "wide.csv")
        write_far_cells(far := Path(folder) / "far.xlsx")
        cases = {
            "2,503 columns, too many targets": (wide, "R_*", "the limit is"),
            "2,503 columns, too many inputs": (wide, "R_0", "the limit is"),
            # This workbook is valid. A misspelt target ends the command once all of it has been read.
            "empty cells in column XFD": (far, "drag", "Unknown column"),
        }
        results = {}
        for name, case in cases.items():
            runs = sorted((measure(*case) for _ in range(REPEATS)), key=lambda run: run["seconds"])
            results[name] = runs[REPEATS // 2]
            print(name, results[name], f"(target: {TARGET_SECONDS} s)")
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
