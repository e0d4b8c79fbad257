#!/usr/bin/env python3
# A small solver to try `dal-wild run` on: the steady temperature of a slab that heats itself.
#
#     python slab.py HEATING COOLING [MESH]    prints the results as its last line; the mesh is fine, or coarse
#     python slab.py DECK.ini                  reads them from a [slab] section, and writes results.csv
#
# A reaction releases heat, faster the hotter it gets, and both faces are cooled (Frank-Kamenetskii's model).
# In scaled units, from the middle at x = 0 to a face at x = 1:
#
#     T'' + heating * exp(T) = 0,    T'(0) = 0,    T'(1) = -cooling * T(1)
#
# With too much heating for the cooling there is no steady state, and the solver fails. It needs only Python.

import configparser
import math
import sys

CELLS = {"coarse": 1, "fine": 400}
MOST_ITERATIONS = 50
TOLERANCE = 1e-9
RUNAWAY = 5.0  # no stable state is nearly this hot


def solve_tridiagonal(diagonal: list[float], right: list[float]) -> list[float]:
    """Thomas's algorithm, for a matrix with ones beside its diagonal."""
    diagonal = list(diagonal)
    right = list(right)
    for i in range(1, len(right)):
        diagonal[i] -= 1 / diagonal[i - 1]
        right[i] -= right[i - 1] / diagonal[i - 1]
    solution = [0.0] * (len(right) + 1)
    for i in reversed(range(len(right))):
        solution[i] = (right[i] - solution[i + 1]) / diagonal[i]
    return solution[:-1]


def newton_step(temperatures: list[float], heating: float, cooling: float) -> list[float]:
    """The correction to each node's temperature, from its heat balance. The two end nodes have half a cell."""
    cells = len(temperatures) - 1
    width = 1 / cells
    imbalances = []
    slopes = []
    for i, temperature in enumerate(temperatures):
        neighbours = [temperatures[j] for j in (i - 1, i + 1) if 0 <= j <= cells]
        source = len(neighbours) / 2 * width**2 * heating * math.exp(temperature)
        conductance = len(neighbours) + (width * cooling if i == cells else 0)
        imbalances.append(conductance * temperature - sum(neighbours) - source)
        slopes.append(source - conductance)
    return solve_tridiagonal(slopes, imbalances)


def solve(heating: float, cooling: float, mesh: str = "fine") -> dict[str, float]:
    """The temperatures in the middle and at a face. Exits with a message if there is no steady state."""
    temperatures = [0.0] * (CELLS[mesh] + 1)
    for iteration in range(1, MOST_ITERATIONS + 1):
        corrections = newton_step(temperatures, heating, cooling)
        temperatures = [old + correction for old, correction in zip(temperatures, corrections, strict=True)]
        change = max(map(abs, corrections))
        print(f"iteration {iteration}, largest change {change:.1e}")
        if not 0 <= temperatures[0] < RUNAWAY:
            break
        if change < TOLERANCE:
            return {"peak": temperatures[0], "face": temperatures[-1], "iterations": iteration}
    sys.exit("Thermal runaway: no steady state")


def main(arguments: list[str]) -> None:
    if len(arguments) == 2 or (len(arguments) == 3 and arguments[2] in CELLS):
        results = solve(float(arguments[0]), float(arguments[1]), *arguments[2:])
        print(*(f"{name}={value:.6g}" for name, value in results.items()))
    elif len(arguments) == 1:
        deck = configparser.ConfigParser()
        with open(arguments[0]) as file:
            deck.read_file(file)
        results = solve(deck.getfloat("slab", "heating"), deck.getfloat("slab", "cooling"))
        with open("results.csv", "w") as file:
            print(*results, sep=",", file=file)
            print(*(f"{value:.6g}" for value in results.values()), sep=",", file=file)
    else:
        sys.exit("usage: slab.py HEATING COOLING [coarse|fine], or slab.py DECK.ini")


if __name__ == "__main__":
    main(sys.argv[1:])
