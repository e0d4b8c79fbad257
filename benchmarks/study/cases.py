"""The benchmark cases. Each runs on one thread in a process of its own, and returns what it measured."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

import dal_wild as dw
from benchmarks.study.peers import TenNetworks, bmdal_lcmd, bmdal_maxdist, skactiveml_core_set, skactiveml_gsxy_run
from dal_wild.benchmark.plan import plan_run
from dal_wild.learner.nn.layers import Dense
from dal_wild.learner.presets import get_learner
from dal_wild.problems.registry import PAPER_PROBLEMS

Measured = dict[str, Any]
SIDE = 1024  # of the matrices whose product measures the processor's peak rate
PRODUCTS = 8  # timed together
LABELLED = 2000  # points, as at the end of a run
CANDIDATES = 100_000


def race(rounds: int, **entrants: Callable[[], Any]) -> tuple[dict[str, float], dict[str, list[Any]]]:
    """Each entrant's median seconds, and its results. They take turns, so a slow spell hits them alike."""
    seconds: dict[str, list[float]] = {name: [] for name in entrants}
    results: dict[str, list[Any]] = {name: [] for name in entrants}
    for _ in range(rounds):
        for name, entrant in entrants.items():
            began = time.perf_counter()
            results[name].append(entrant())
            seconds[name].append(time.perf_counter() - began)
    return {name: statistics.median(times) for name, times in seconds.items()}, results


def step_rates(model: dw.Ensemble, rows: int, steps: int, rounds: int, **rivals: Callable[[], Any]) -> Measured:
    """Time a warm `fit` on robo, checks and set-up included, beside a 1024² float32 matrix product."""
    robo = dw.get_problem("robo")
    x = robo.space.sample(1000, seed=0)
    y = robo(x)
    square = torch.randn(SIDE, SIDE)
    model.set_params(steps=1, warm_start=True, warm_steps=steps, device="cpu", random_state=0).fit(x, y)
    seconds, _ = race(
        rounds, ours=lambda: model.fit(x, y), matmul=lambda: [square @ square for _ in range(PRODUCTS)], **rivals
    )
    # A weight is used three times: forward, for its own gradient, and for its input's. The first layer skips the last.
    weights = [layer.inputs * layer.outputs for layer in model.network_.layers if isinstance(layer, Dense)]
    step_flop = 2 * model.members * rows * (3 * sum(weights) - weights[0])
    matmul_flop = PRODUCTS * 2 * SIDE**3
    rates = {
        "gflops": step_flop * steps / seconds["ours"] / 1e9,
        "matmul_gflops": matmul_flop / seconds.pop("matmul") / 1e9,
    }
    return rates | {f"{name}_ms": 1e3 * value / steps for name, value in seconds.items()}


def small_step() -> Measured:
    """A gradient step of the default `Ensemble`, beside ten plain PyTorch networks."""
    robo = dw.get_problem("robo")
    peer = TenNetworks(robo.dim_x, robo.dim_y)
    x = robo.space.sample(1000, seed=0)
    return step_rates(dw.Ensemble(), rows=64, steps=300, rounds=9, peer=lambda: peer.fit(x, robo(x), 300))


def paper_step() -> Measured:
    """A gradient step of the `paper` preset."""
    return step_rates(get_learner("paper", "robo"), rows=1000, steps=16, rounds=3)


def whole_run() -> Measured:
    """The peer runs at two lengths of training, so that it is charged only for what it needs to match our error."""
    seeds = (100, 101, 102)
    ours, short, long = (iter(seeds) for _ in range(3))  # each entrant takes the next seed in each round

    def peer(seed: int, warm_steps: int) -> float:
        return skactiveml_gsxy_run(plan_run("foil", "gsxy", 64, seed, 50, "laptop"), warm_steps)

    seconds, errors = race(
        len(seeds),
        ours=lambda: dw.run_al("foil", "gsxy", 64, next(ours), device="cpu").curve["mse"].iloc[-1],
        peer_75=lambda: peer(next(short), 75),
        peer_150=lambda: peer(next(long), 150),
    )
    return {name: {"seconds": seconds[name], "mse": statistics.mean(errors[name])} for name in seconds}


def labelled_and_pool() -> list[np.ndarray]:
    """Uniform points with five inputs: the labelled ones, and the candidates."""
    points = np.random.default_rng(0).uniform(-1, 1, (LABELLED + CANDIDATES, 5))
    return np.split(points, [LABELLED])


def gsx() -> Measured:
    """One selection, beside the same method in scikit-activeml and in bmdal_reg."""
    x, pool = labelled_and_pool()
    space = dw.Space(dict.fromkeys("abcde", (-1, 1)))
    seconds, picks = race(
        3,
        ours=lambda: dw.select("gsx", pool, 40, x=x, space=space, device="cpu").tolist(),
        core_set=lambda: skactiveml_core_set(pool, x, 40),
        maxdist=lambda: bmdal_maxdist(pool, x, 40),
    )
    return {"seconds": seconds, "same_picks": picks["ours"] == picks["core_set"] == picks["maxdist"]}


def lcmd(peer: bool) -> Measured:
    """With a 5-128-128-1 network. Without the peer, the process's memory is ours alone."""
    x, pool = labelled_and_pool()
    y = np.sin(x).sum(axis=1)
    model = dw.Ensemble((128, 128), members=1, steps=200, device="cpu", random_state=0).fit(x, y)
    ours = partial(dw.select, "lcmd", pool, 40, x=x, y=y, model=model, seed=0, device="cpu")
    if peer:
        seconds, _ = race(3, ours=ours, peer=lambda: bmdal_lcmd(pool, x, 40))
    else:
        seconds, _ = race(1, ours=ours)
    return {"seconds": seconds}


def scaling(method: str) -> Measured:
    """One selection on stack: 5 inputs, 201 outputs and 2,000 labelled points."""
    stack = dw.get_problem("stack")
    x = stack.space.sample(LABELLED, seed=0)
    y = stack(x)
    pool = stack.space.sample(CANDIDATES, seed=1)
    model = get_learner("laptop", "stack").set_params(device="cpu", random_state=0).fit(x, y)
    pick = partial(dw.select, method, k=40, x=x, y=y, model=model, space=stack.space, seed=0, device="cpu")
    return race(3, small=lambda: pick(pool[:10_000]), large=lambda: pick(pool))[0]


def auto_cost() -> Measured:
    """Whole runs of `auto` and of `gsxy` at γ = 64. A first, empty run pays for the start that both share."""
    seconds = {}
    for name in PAPER_PROBLEMS:
        run = partial(dw.run_al, name, gamma=64, seed=100, device="cpu")
        run("random", steps=0)
        seconds[name] = race(1, auto=partial(run, "auto"), gsxy=partial(run, "gsxy"))[0]
    return {"seconds": seconds}


def labels() -> Measured:
    """Labels a second, for each problem."""
    calls = {name: partial(problem, problem.space.sample(2000, seed=0)) for name, problem in dw.PROBLEMS.items()}
    return {name: 2000 / seconds for name, seconds in race(3, **calls)[0].items()}


CASES: dict[str, Callable[[], Measured]] = {
    "small_step": small_step,
    "paper_step": paper_step,
    "whole_run": whole_run,
    "gsx": gsx,
    "lcmd": partial(lcmd, peer=True),
    "lcmd/alone": partial(lcmd, peer=False),
    "labels": labels,
    "auto/cost": auto_cost,
} | {f"scaling/{name}": partial(scaling, name) for name in dw.METHODS}
