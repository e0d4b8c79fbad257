"""A miniature of the shipped study, which gives the same numbers on any processor.

The study's own curves cannot be compared across processors: hundreds of float32 steps magnify each one's rounding.
These runs take the same code through a few steps in float64, where a real change stands far above rounding.
miniature_study.json holds what they gave with the code that made the study, and test_study.py compares the two.

After a deliberate change, raise `ENGINE` or the `identity` of what changed, run the study again, and then:

    NUMBA_CACHE_DIR=$(mktemp -d) python tests/benchmark/miniature_study.py > tests/benchmark/miniature_study.json

The folder keeps code that is compiled for float64 apart from the package's own.
"""

import json

import numpy as np
import torch

import dal_wild as dw
from dal_wild.learner.presets import get_learner

PROBLEMS = ["sine", "robo", "stack", "adm_lite", "foil", "hydr", "bess", "damp"]
METHODS = ["random", "gsx", "gsy", "gsxy", "qbc", "qbc_div", "qbc_div_den", "dacs", "bald", "emoc", "learning_loss"]
METHODS += ["cluster_var", "sobol", "lcmd", "bait", "maxdet", "badge", "black_box", "auto", "na_qbc"]
GAMMA = 16  # the pool is larger than cluster_var's shortlist


def short(problem, **settings):
    """The problem's `laptop` learner, with little training.

    The last hidden layer is narrow, since the weakest of 32 output coordinates of a smooth spectrum are only rounding.
    """
    learner = get_learner("laptop", problem)
    return learner.set_params(hidden=(*learner.hidden[:-1], 8), members=3, steps=20, warm_steps=6, **settings)


def cases():
    """Each run's name, problem, method and learner.

    SOAP's axes are well determined on `robo`. Elsewhere rounding sways them even in float64, so Adam trains.
    """
    yield "learner/laptop", "robo", "random", get_learner("laptop", "robo").set_params(steps=40, warm_steps=20)
    narrow = {"hidden": (12, 8), "members": 2, "batch_size": 16, "steps": 60, "warm_steps": 6}  # noisy, so it stalls
    yield "learner/paper", "robo", "random", get_learner("paper", "robo").set_params(**narrow)
    for problem in PROBLEMS:
        yield f"problem/{problem}", problem, "random", short(problem, optimiser="adam")
    for method in METHODS:
        yield f"method/{method}/robo", "robo", method, short("robo")
        yield f"method/{method}/damp", "damp", method, short("damp", optimiser="adam")  # with compressed outputs


def summary(problem, method, learner):
    """The run's errors and spacings, and a sum that changes if any pick or the picks' order does."""
    run = dw.run_al(problem, method, GAMMA, seed=0, steps=2, preset=learner, device="cpu")
    points = dw.get_problem(problem).space.encode(run.x)
    weights = np.random.default_rng(0).uniform(size=points.shape)
    numbers = [*run.curve["mse"], *run.curve["div"][1:], np.sum(weights * points**2)]
    return [float(f"{number:.10g}") for number in numbers]


if __name__ == "__main__":
    # Everything that asks PyTorch for single precision now gets double. That is why this is a process of its own.
    torch.float32 = torch.float64
    torch.Tensor.float = torch.Tensor.double
    lines = [f"{json.dumps(name)}: {json.dumps(summary(*case))}" for name, *case in cases()]
    print("{\n" + ",\n".join(lines) + "\n}")
