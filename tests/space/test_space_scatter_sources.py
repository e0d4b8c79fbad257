"""Points as made have the declared scatter, and new runs keep to the sources that can be run."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dal_wild.space.balance import first_batch
from dal_wild.space.core import Space
from dal_wild.space.frames import covering
from dal_wild.space.narrowing import describe_space, fixed
from dal_wild.space.scatter import as_made
from dal_wild.space.sources import Sources, at_source

MESH = {"categories": ["coarse", "old", "fine"], "real": "Fine"}
COSTS = {"cost": {"fine": 20, "coarse": 1}}


def test_points_as_made_have_the_setting_as_mean_and_the_scatter_as_deviation():
    inputs = {
        "a": {"low": 1, "high": 4, "integer": True, "scatter": 0.3},
        "b": {"low": 0.1, "high": 10, "log": True, "scatter": 0.05},
        "c": {"levels": [100], "scatter": 8},
        "d": ["x", "y"],
        "e": {"low": 0, "high": 360, "periodic": True, "scatter": 5},
    }
    space, x = Space.read(inputs), np.array([[4, 0.1, 100, 1, 0]])
    z = np.tile(stats.norm.ppf((np.arange(4000) + 0.5) / 4000)[:, None], 5)
    made = as_made(space, x, z)[:, 0]
    assert space.scatter.tolist() == [0.3, 0.05, 8, 0, 5]
    assert np.allclose(made.mean(axis=0)[:4], x[0, :4], rtol=1e-3)
    assert np.allclose(made.std(axis=0)[:4], space.scatter[:4], rtol=1e-2)
    assert np.allclose(made[:, 4], 5 * z[:, 4] % 360)
    assert np.allclose(space.encode(made)[:, 2], z[:, 2] / 3)
    assert set(space.sample(9, seed=0)[:, 2]) == {100}
    assert "always 100, made with a scatter of 8" in describe_space(space)


def test_only_levels_with_a_cost_are_run():
    space = Space.read({"Width": [0, 1], "mesh": MESH | COSTS})
    space = covering(space, pd.DataFrame({"width": [0.5], "mesh": ["ancient"]}))
    assert space.sources == Sources("mesh", 0, 2, {0: 1, 2: 20}, has_costs=True)
    assert set(first_batch(space, 6, np.random.default_rng(0))[:, 0]) == {0, 2}
    assert space.feasible.allow(np.array([[code, 0.5] for code in range(4)])).tolist() == [True, False, True, False]
    assert set(at_source(space, 0).sample(9, seed=0)[:, 0]) == {0}
    assert "fine is real, a run costs 1 for coarse, 20 for fine (earlier runs with old, ancient" in describe_space(
        space
    )
    with pytest.raises(ValueError, match="'old' has no cost"):
        fixed(space, {"mesh": "old"})


def test_without_costs_only_the_real_level_is_run():
    space, plain = Space.read({"a": [0, 1], "mesh": MESH}), Space.read({"a": [0, 1]})
    assert space.sources == Sources("mesh", 1, 2, {2: 1}, has_costs=False)
    assert set(space.sample(9, seed=0)[:, 1]) == {2}
    assert plain.sources is None
    assert at_source(plain, 0) is plain


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"low": 1, "high": 4, "scatter": -0.1}, "cannot be negative"),
        ({"low": 1, "high": 4, "scatter": 3.1}, "wider than the whole range, 1 to 4"),
        ({"low": 1, "high": 4, "scatter": "5%"}, "scatter must be a number"),
        ({"categories": ["p", "q"], "scatter": 0.1}, "a category cannot have one"),
        (MESH | {"real": "finest"}, "under real.*finest"),
        (MESH | {"cost": {"fine": 0}}, "'fine' must be more than 0"),
        (MESH | {"cost": {"fine": 1, "medium": 2}}, "under cost.*medium"),
        (MESH | {"cost": {"coarse": 1}}, "include the real level, 'fine'"),
        (MESH | {"cost": 3}, "cost must be a table"),
        (MESH | {"when": "a > 0.5"}, "cannot have a when"),
        ({"categories": ["coarse", "fine"]} | COSTS, "cost needs real"),
        ({"levels": [1, 2], "real": 2}, "an input with categories"),
    ],
)
def test_a_wrong_entry_is_refused_by_name(entry, message):
    with pytest.raises(ValueError, match=f"Input 'x'.*{message}"):
        Space.read({"a": [0, 1], "x": entry})


def test_only_one_input_gives_the_source():
    with pytest.raises(ValueError, match="both 'a' and 'b'"):
        Space.read({"a": MESH, "b": MESH})
