#!/usr/bin/env python3
# A simulated laboratory to try dal_wild on. The glue is made up: its results are a formula and some noise.
#
#     python lab.py BATCH.csv RUNS.csv
#
# It does your part of the work: it carries out each run in BATCH.csv, and adds it to RUNS.csv with its results.
# It needs only Python.

import csv
import math
import random
import sys
from pathlib import Path

INPUTS = ["filler", "oven", "minutes", "stirring", "resin"]
COLUMNS = ["run", *INPUTS, "strength", "viscosity", "picked_by"]
BEST_OVEN = {"epoxy": 130, "acrylic": 100}  # degrees Celsius
BASE_STRENGTH = {"epoxy": 20, "acrylic": 16}  # MPa, fully cured and without filler
BASE_VISCOSITY = {"epoxy": 12, "acrylic": 9}  # Pa s, without filler
STRENGTH_NOISE = 0.4  # MPa
VISCOSITY_NOISE = 0.02  # relative

Run = dict[str, str]


def true_results(filler: float, oven: float, minutes: float, resin: str) -> tuple[float, float] | None:
    """The strength and the viscosity without noise, or None if the sample scorches. Stirring does nothing."""
    if oven + minutes / 2 > 190:
        return None
    cured = math.exp(-(((oven - BEST_OVEN[resin]) / 60) ** 2)) * (1 - math.exp(-minutes / 20))
    strength = BASE_STRENGTH[resin] * (1 + filler / 50) * cured
    viscosity = BASE_VISCOSITY[resin] * math.exp(filler / 18)
    return strength, viscosity


def measure(run: Run, number: int) -> Run:
    """A row for the table. The run's number seeds its noise, so the same story gives the same results."""
    row = {"run": str(number), "picked_by": run.get("picked_by", "")} | {name: run[name] for name in INPUTS}
    results = true_results(float(run["filler"]), float(run["oven"]), float(run["minutes"]), run["resin"])
    if results is None:
        return row | {"strength": "failed", "viscosity": "failed"}
    noise = random.Random(number)
    strength = max(results[0] + noise.gauss(0, STRENGTH_NOISE), 0)
    viscosity = results[1] * noise.gauss(1, VISCOSITY_NOISE)
    return row | {"strength": f"{strength:.1f}", "viscosity": f"{viscosity:.1f}"}


def read(path: Path, columns: list[str]) -> list[Run]:
    """The rows of a CSV file. Exits with a message if it lacks one of `columns`."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file, restval="")
        if missing := [name for name in columns if name not in (reader.fieldnames or [])]:
            sys.exit(f"lab.py: {path} has no column {missing[0]!r}.")
        return list(reader)


def add_runs(batch: Path, table: Path) -> None:
    """Carry out a batch, and append it to the table, which is created if need be."""
    is_new = not table.exists()
    done = 0 if is_new else len(read(table, COLUMNS))
    rows = [measure(run, number) for number, run in enumerate(read(batch, INPUTS), done + 1)]
    text = "" if is_new else table.read_text(encoding="utf-8-sig")
    header = next(csv.reader(text.splitlines()), COLUMNS)
    with table.open("a", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, header, lineterminator="\n")
        if is_new:
            writer.writeheader()
        elif not text.endswith("\n"):
            file.write("\n")
        writer.writerows(rows)
    failed = sum(row["strength"] == "failed" for row in rows)
    print(f"Simulated lab: {len(rows)} done, of which {failed} scorched. {table} now has {done + len(rows)} runs.")


def main(arguments: list[str]) -> None:
    if len(arguments) != 2:
        sys.exit("usage: lab.py BATCH.csv RUNS.csv")
    try:
        add_runs(*map(Path, arguments))
    except KeyError as error:
        sys.exit(f"lab.py: there is no resin {error}.")
    except (OSError, ValueError) as error:
        sys.exit(f"lab.py: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
