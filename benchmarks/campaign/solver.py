"""A stand-in for a slow solver: it sleeps, and then gives Friedman's first test function.

python solver.py SHORTEST LONGEST X1 X2 X3 X4 X5
"""

import math
import random
import sys
import time
from collections.abc import Iterable


def friedman(x: Iterable[float]) -> float:
    """Friedman (1991), on the unit cube."""
    x1, x2, x3, x4, x5 = x
    return 10 * math.sin(math.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5


def solve(shortest: float, longest: float, x: list[float]) -> dict[str, float]:
    """The result, and when the sleep began and ended. Its length is uniform, and fixed by the point."""
    began = time.time()
    time.sleep(random.Random(str(x)).uniform(shortest, longest))
    return {"y": friedman(x), "began": began, "ended": time.time()}


if __name__ == "__main__":
    shortest, longest, *x = map(float, sys.argv[1:])
    print(solve(shortest, longest, x)["y"])
