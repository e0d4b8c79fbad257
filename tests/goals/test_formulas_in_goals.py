"""Formulas without a value, inputs that are compared with each other, and batches that come out short."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.errors import InputError
from dal_wild.space.expressions import Condition

RATIO = {"inputs": {"a": [0, 1], "b": [0, 1]}, "derived": {"d": "y / b"}}
GRID = pd.DataFrame(product([0.0, 0.5, 1.0], repeat=2), columns=["a", "b"])


@pytest.mark.parametrize("pool", [None, GRID.assign(a=0.25 + GRID["a"] / 2)])
def test_settings_where_an_aim_has_no_finite_value_are_never_offered(pool):
    campaign = dw.Campaign("y", RATIO, data=GRID.eval("y = 2 + a + b").iloc[[*range(9), 4]], pool=pool)
    best = campaign.best(maximize="d", k=9)
    assert best["b"].min() > 0 and np.isfinite(best["d"]).all()
    assert campaign.ask(4, maximize="d")["b"].min() > 0
    with pytest.raises(InputError, match="No setting that is left gives a finite value for 'd'"):
        campaign.best(maximize="d", fix={"b": 0})


@pytest.mark.parametrize("text", ["one != two", "not `two` == One", "not one in [two]"])
def test_two_columns_of_categories_are_compared_by_their_labels(text):
    labels = {"one": ["A", "B", "C"], "two": ["c", "a", "D"]}
    first, second = np.array(list(product(range(3), repeat=2))).T
    holds = Condition(text, labels, labels).excess({"one": first, "two": second}) <= 0
    assert holds.tolist() == [one != two.upper() for one, two in product(*labels.values())]


def test_a_category_comes_before_a_column_of_its_name():
    labels = {"gas": ["air", "argon"], "air": ["dry", "wet"]}
    assert Condition("gas == air", labels, labels).names == ("gas",)
    with pytest.raises(InputError, match="no category in common"):
        Condition("gas != wind", labels := {"gas": ["air"], "wind": ["low"]}, labels)


def test_no_additive_is_suggested_twice():
    inputs = {name: ["A", "B", "C"] for name in ("one", "two", "three")}
    space = {"inputs": inputs, "constraints": ["one != two and two != three and one != three"]}
    batch = dw.Campaign("y", space).ask(6)[list(inputs)]
    assert sorted(map("".join, batch.to_numpy())) == ["ABC", "ACB", "BAC", "BCA", "CAB", "CBA"]


def test_a_short_batch_names_per_batch_as_its_cause():
    pool = pd.DataFrame({"oven": np.arange(60.0), "time": np.arange(60) % 7})
    space = {"oven": {"low": 0, "high": 60, "per_batch": True}, "time": [0, 6]}
    with pytest.warns(UserWarning, match=r"Only 1 of the 4 runs asked for are left with oven = \d+.*per_batch"):
        dw.Campaign("y", space, pool=pool).ask(4)
