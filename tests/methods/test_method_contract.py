"""What every method must do, whatever it picks by."""

import random
from functools import cache

import numpy as np
import pytest
import torch

import dal_wild as dw

pytestmark = pytest.mark.parametrize("method", dw.METHODS)


def wave(x):
    return np.sin(3 * x[:, 0]) + x[:, -1] ** 2


OUTPUTS = {
    "flat": wave,
    "column": lambda x: wave(x)[:, None],
    "mirrored": lambda x: np.column_stack([wave(x), -wave(x)]),
    "constant": lambda x: np.full(len(x), 3.0),
    "long": lambda x: np.sin(wave(x)[:, None] * np.linspace(1, 4, 30)),
}


@cache
def case(dim=3, outputs="flat", constant_column=False):
    x, pool = np.split(np.random.default_rng(0).uniform(-1, 1, (100, dim)), [30])
    if constant_column:
        x[:, 1] = pool[:, 1] = 7.0
    y = OUTPUTS[outputs](x)
    model = dw.Ensemble(hidden=(12, 8), members=3, steps=40, random_state=0).fit(x, y)
    return {"pool": pool, "x": x, "y": y, "model": model}


def pick(method, given, k=8, seed=0, **changes):
    given = given | changes
    picks = dw.select(method, k=k, seed=seed, **given)
    assert picks.dtype.kind == "i"
    assert picks.shape == (k,)
    assert len(set(picks) & set(range(len(given["pool"])))) == k
    return picks.tolist()


def test_same_seed_same_picks(method):
    assert pick(method, case()) == pick(method, case())


def test_leaves_the_callers_things_alone(method):
    given = case()

    def state():
        arrays = [given["pool"], given["x"], given["y"], given["model"].predict_members(given["x"])]
        generators = random.getstate(), np.random.get_state()[1:3], torch.get_rng_state().tolist()  # noqa: NPY002
        return [(a.tobytes(), a.flags.writeable) for a in arrays], repr(generators), torch.get_num_threads()

    before = state()
    pick(method, given, seed=None)
    assert state() == before


@pytest.mark.parametrize("rows", [1, 2, 11, 70])
def test_k_equal_to_the_pool(method, rows):
    assert sorted(pick(method, case(), k=rows, pool=case()["pool"][:rows])) == list(range(rows))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "awkward",
    [
        lambda: case() | {"pool": case()["pool"][:3].repeat(10, axis=0)},
        lambda: case() | {"pool": case()["pool"][:1].repeat(30, axis=0)},
        lambda: case() | {"pool": case()["x"]},
        lambda: case(constant_column=True),
        lambda: case(outputs="constant"),
        lambda: case(dim=1),
        lambda: case(outputs="long"),
    ],
    ids=["duplicates", "one point", "all labelled", "constant column", "constant scores", "one input", "many outputs"],
)
def test_survives(method, awkward):
    pick(method, awkward())


def test_flat_and_column_labels_agree(method):
    assert pick(method, case(outputs="flat")) == pick(method, case(outputs="column"))


def test_mirrored_outputs_do_not_cancel(method):
    """Outputs (f, -f) that cancelled would tie every score, and the picks would follow the pool's order."""
    if method == "random":
        assert pick(method, case(outputs="mirrored")) == list(range(8))
        return
    given = case(outputs="mirrored")
    exact = dw.Ensemble(**given["model"].get_params()).fit(given["x"], given["y"])
    head = exact.network_.layer_weights()[-1]
    head[:, :, 1] = -head[:, :, 0]  # so that the model's outputs sum to zero too
    assert np.abs(exact.predict_members(given["pool"]).sum(axis=2)).max() < 1e-6
    picks = pick(method, given, model=exact)
    assert picks != list(range(8))
    if dw.METHODS[method].needs:
        assert picks != pick(method, case(outputs="constant"))
