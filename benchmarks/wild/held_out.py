"""The held-out functions. Nothing may be tuned on them: develop on `functions.DEVELOPMENT`.

They were chosen by the rule in `choose`, before any model was fitted to them. Running this file prints its choice.
"""

import hashlib
import re

import uqtestfuns
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures

from benchmarks.wild.functions import DEVELOPMENT, NOISE, Function

HELD_OUT = (
    Function("CantileverBeam2D", 2),
    Function("Cheng2D", 2),
    Function("HyperSphere", 2, NOISE),
    Function("LimPoly", 2),
    Function("GenzOscillatory", 3),
    Function("GenzDiscontinuous", 4),
    Function("RSSpeedReducerShaft", 5, NOISE),
    Function("SobolLevitan", 5),
    Function("SolarCell", 5),
    Function("GenzCornerPeak", 6),
    Function("UndampedOscillator", 6, NOISE),
    Function("BratleyA", 8),
    Function("Flood", 8),
    Function("Sulfur", 9),
    Function("LinkletterSine", 10, NOISE),
    Function("GenzContinuous", 12),
)

# Variants of a development function. McLain's surfaces are hills and cliffs like Franke's.
TWINS = ("Franke", "McLain", "Friedman", "Dette", "OTLCircuit", "Piston", "RSDampedOscillator")
FEW_INPUTS = 3
QUOTAS = {"few inputs": 4, "more inputs": 6, "any number": 6}
DIMENSIONS = (3, 4, 5, 6, 8, 12)  # given in turn to the functions that take any number of inputs
TRIVIAL = 1e-3  # if a quadratic fits this well, ratios of errors would compare rounding


def family(name: str) -> str:
    """The first word of the name, such as Bratley. Genz designed his functions to differ, so each stands alone."""
    return re.match(r"Genz.*|RS|[A-Z][a-z]*", name).group()


def is_trivial(function: Function) -> bool:
    if function.spread == 0:
        return True
    terms = PolynomialFeatures(2).fit_transform(function.test_points)
    return function.error(LinearRegression().fit(terms, function.test_truth).predict(terms)) < TRIVIAL


def choose() -> list[Function]:
    """Go through UQTestFuns in the order of the names' SHA-256, taking each function that qualifies.

    A function qualifies if it has one output and two or more inputs, is no development function or twin of one, is
    not trivial, is the first of its family, and its quota is not full. By dimension, every fourth one gets noise.
    """
    excluded = (*TWINS, *(function.name for function in DEVELOPMENT))
    taken: dict[str, list[Function]] = {kind: [] for kind in QUOTAS}
    families = set()
    any_number = uqtestfuns.list_functions(input_dimension="M", tabulate=False)
    for name in sorted(uqtestfuns.get_registry(), key=lambda name: hashlib.sha256(name.encode()).digest()):
        if name.startswith(excluded) or family(name) in families:
            continue
        if name in any_number:
            kind = "any number"
            dim = DIMENSIONS[len(taken[kind]) % len(DIMENSIONS)]
        else:
            dim = uqtestfuns.create(name).input_dimension
            kind = "few inputs" if dim <= FEW_INPUTS else "more inputs"
        function = Function(name, dim)
        if len(taken[kind]) == QUOTAS[kind] or dim < 2 or function.formula.output_dimension > 1:
            continue
        if not is_trivial(function):
            taken[kind].append(function)
            families.add(family(name))
    chosen = sorted((each for group in taken.values() for each in group), key=lambda each: (each.dim, each.name))
    return [Function(each.name, each.dim, NOISE if i % 4 == 2 else 0.0) for i, each in enumerate(chosen)]


if __name__ == "__main__":
    print(*choose(), sep="\n")
