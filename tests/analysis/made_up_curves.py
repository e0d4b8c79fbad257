"""Results whose answers are known."""

import numpy as np
import pandas as pd


def made_up(factor, problems=("p",), methods=("a", "b"), gammas=(2, 8), seeds=4, noise=0.1, seed=0):
    """Curves whose error is `factor(problem, method, gamma)` times random's, up to noise."""
    rng, steps = np.random.default_rng(seed), np.arange(6)
    cells = [("random", np.nan), *((method, gamma) for method in methods for gamma in gammas)]
    rows = [
        (p, m, g, s, step, 80 + 40 * step, (1 + s) * (1 if m == "random" else factor(p, m, g)) / (1 + step))
        for p in problems
        for m, g in cells
        for s in range(seeds)
        for step in steps
    ]
    table = pd.DataFrame(rows, columns=["problem", "method", "gamma", "seed", "step", "n_labeled", "mse"])
    table["mse"] *= np.exp(rng.normal(0, noise, len(table)))
    return table.assign(div=np.where(table["step"] > 0, rng.uniform(1, 2, len(table)), np.nan))


def halved(problem, method, gamma):
    return 0.5
