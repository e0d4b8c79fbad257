"""What is inferred from a table: precision, totals and followers, and no false alarms."""

import json

import numpy as np
import pandas as pd
import pytest

from dal_wild import Campaign
from dal_wild.space.balance import first_batch
from dal_wild.space.core import Space
from dal_wild.space.dependence import find_followers, find_totals
from dal_wild.space.frames import to_frame, to_points
from dal_wild.space.infer import infer_input, infer_schema
from dal_wild.space.narrowing import describe_space
from dal_wild.space.schema import Schema
from dal_wild.space.schema_file import read_input, read_schema, to_plain, write_space


def rng(seed=0):
    return np.random.default_rng(seed)


def inferred(table, **options):
    return Space.read(infer_schema(table, Schema(), **options))


def mixture(rows, count, total=100, decimals=0, seed=0, prefix="p"):
    parts = (rng(seed).dirichlet(np.ones(count), rows) * total).round(decimals)
    return pd.DataFrame(parts, columns=[f"{prefix}{i}" for i in range(count)])


def others(rows, count, seed=1):
    values = (rng(seed).random((rows, count)) * rng(seed).choice([1, 30, 100], count)).round(2)
    return pd.DataFrame(values, columns=[f"other{i}" for i in range(count)])


def shuffled(*tables):
    return pd.concat(tables, axis=1).sample(frac=1, axis=1, random_state=0)


def totals(table):
    return sorted((sorted(names), total) for names, total, _ in find_totals(table))


@pytest.mark.parametrize(
    ("values", "entry"),
    [
        ([2, 3, 4] * 3, {"low": 2, "high": 4, "integer": True}),
        ([0, 0.1, 1, 100] * 3, {"low": 0, "high": 100, "step": 0.1}),
        ([1.64, 3, 5, 7, 8.36] * 4, {"low": 1.64, "high": 8.36, "step": 0.01}),
        ([30, 110] * 6 + [65.2, 66.1, 66.8] * 2, {"low": 30, "high": 110, "step": 0.1}),
        ([7.5], {"levels": [7.5]}),
        ([20, 25, 40, 60, 85], {"low": 20, "high": 85, "integer": True}),
        ([20, 40, 90], {"low": 20, "high": 90, "integer": True}),
        ([0.25, 1.4, 0.72], {"low": 0.25, "high": 1.4, "step": 0.01}),
        ([68, 73.4, 105.8, 134.6, 194], {"low": 68, "high": 194, "step": 0.1}),
        ([2, 3, 9, 40, 400], {"low": 2, "high": 400, "integer": True, "log": True}),
        ([0.001, 0.02, 0.3, 50], {"low": 0.001, "high": 50, "step": 0.001, "log": True}),
        ([0.00123, 0.0456, 78.9], {"low": 0.00123, "high": 78.9, "log": True}),
        ([0.1234567, 0.7, 0.42], {"low": 0.1234567, "high": 0.7}),
        ([1e-9, 4e-9, 2.5e-9], {"low": 1e-9, "high": 4e-9, "step": 1e-10}),
    ],
)
def test_an_input_keeps_the_precision_of_its_table(values, entry):
    assert infer_input(np.array(values, dtype=float)) == read_input("a", entry).kind


def test_one_long_number_sets_no_precision_unless_a_pool_needs_it():
    table = pd.DataFrame({"a": [*np.arange(30) / 100, 0.35, 0.1234]})
    assert inferred(table).inputs["a"].step == 0.01
    space = inferred(table, together=False)
    assert space.feasible.runnable(to_points(space, table)).all()


@pytest.mark.parametrize(
    ("rows", "count", "extra", "total", "decimals"),
    [
        (6, 3, 1, 100, 0),
        (20, 2, 3, 1, 2),
        (12, 5, 4, 1, 2),
        (40, 8, 6, 100, 1),
        (30, 4, 3, 250, 0),
        (150, 20, 30, 100, 1),
    ],
)
def test_a_rounded_total_is_found_in_any_subset(rows, count, extra, total, decimals):
    parts = mixture(rows, count, total, decimals)
    assert totals(shuffled(parts, others(rows, extra))) == [(sorted(parts), total)]


def test_two_totals_are_told_apart():
    metals, solvents = mixture(30, 3, 1, 2, prefix="m"), mixture(30, 4, 100, 0, seed=5, prefix="s")
    assert totals(shuffled(metals, solvents, others(30, 3))) == [(list(metals), 1), (list(solvents), 100)]


def test_a_minor_part_is_in_and_a_small_bystander_is_out():
    parts = mixture(30, 3, 99, 1)
    parts["p3"] = rng(2).uniform(0.1, 0.5, 30).round(2)
    parts["p0"] += 100 - parts.sum(axis=1)
    assert totals(parts.abs().assign(dose=rng(3).uniform(0, 0.01, 30))) == [(list(parts), 100)]
    for seed in range(10):
        rounded = mixture(30, 3, seed=seed)
        assert totals(rounded.assign(dose=rng(seed + 50).uniform(0, 0.2, 30))) == [(list(rounded), 100)]


def test_a_minor_part_counts_when_the_others_alone_are_nearly_constant():
    shares = rng().dirichlet([1, 1, 1], 30)
    minor = rng(1).uniform(0, 1, (30, 1))
    parts = pd.DataFrame(np.hstack([shares * (100 - minor), minor]).round(1), columns=list("abcd"))
    assert totals(parts) == [(list("abcd"), 100)]


@pytest.mark.parametrize("error", [20, 400])
def test_one_mistyped_recipe_does_not_hide_a_total(error):
    parts = mixture(30, 4)
    parts.iloc[7, 1] += error
    assert totals(shuffled(parts, others(30, 8))) == [(list(parts), 100)]


def test_columns_of_0_and_1_stay_one_of_several():
    dummies = pd.get_dummies(rng().choice(list("abc"), 20), dtype=float)
    assert totals(shuffled(dummies, others(20, 2))) == [(["a", "b", "c"], 1)]


def test_a_simplex_centroid_design_leaves_room_for_new_recipes():
    rows = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5], [0.333, 0.333, 0.333]]
    x = first_batch(inferred(pd.DataFrame(rows * 2, columns=list("abc"))), 20, rng())
    assert len(x) == 20
    np.testing.assert_allclose(x.sum(axis=1), 1)


def test_independent_columns_raise_few_false_alarms():
    alarms = 0
    for seed in range(150):
        random = rng(seed)
        rows, count = random.integers(2, 12), random.integers(2, 9)
        table = pd.DataFrame(random.integers(0, random.choice([2, 3, 10, 60], count), (rows, count)).astype(float))
        alarms += bool(find_totals(pd.concat([table] * 3)))
    assert alarms <= 1


def test_steady_columns_and_coded_designs_are_no_mixtures():
    steady = pd.DataFrame({"kelvin": rng().uniform(1000, 1005, 50), "bar": rng(1).uniform(1000, 1004, 50)})
    assert totals(steady.assign(dose=rng(2).random(50))) == []
    factorial = pd.MultiIndex.from_product([[20, 80], [20, 80], [0, 1]]).to_frame(index=False)
    assert totals(factorial) == []


def solvent_table(rows=15):
    solvent = pd.Series(np.resize(["water", "ethanol", "acetone"], rows))
    return others(rows, 2).assign(
        solvent=solvent,
        molar_mass=solvent.map({"water": 18.0, "ethanol": 46.1, "acetone": 58.1}),
        kind=solvent.map({"water": "protic", "ethanol": "protic", "acetone": "aprotic"}),
    )


def test_columns_that_a_category_determines_follow_it():
    table = solvent_table()
    space = inferred(table)
    assert space.ordered_names == ["other0", "other1", "solvent"]
    assert "molar_mass: follows solvent" in describe_space(space)
    columns = ["solvent", "molar_mass", "kind"]
    new = to_frame(space, space.sample(50, rng()))
    assert set(new[columns].itertuples(index=False)) == set(table[columns].itertuples(index=False))


def test_too_few_repeats_make_no_follower():
    assert find_followers(solvent_table(4), ["solvent", "kind"]) == {}
    assert find_followers(pd.concat([solvent_table(3)] * 10), ["solvent", "kind"]) == {}


def test_an_inferred_space_is_saved_and_read_back(tmp_path):
    table = pd.concat(
        [solvent_table(), mixture(15, 3, prefix='Part "µ" (%) '), pd.Series(["a"] * 15, name="lot")], axis=1
    )
    schema = infer_schema(table, read_schema({"targets": {"y": {"scale": "log"}}, "ignore": ["id"]}))
    assert to_plain(schema).keys() == {"inputs", "follows", "constraints", "targets", "ignore"}
    assert read_schema(json.loads(json.dumps(to_plain(schema)))) == schema
    write_space(schema, tmp_path / "space.toml")
    assert read_schema(tmp_path / "space.toml") == schema
    space = Space.read(schema)
    assert space.feasible.allow(to_points(space, table)).all()


def test_levels_that_one_column_determines_keep_their_combinations():
    rng = np.random.default_rng(0)
    stock = pd.DataFrame({"diameter": [20, 25, 32, 40], "wall": [1.5, 2, 2, 3], "mass": [0.7, 1.1, 1.5, 2.7]})
    table = stock.sample(30, replace=True, random_state=0).reset_index(drop=True)
    table = table.assign(length=rng.uniform(1, 9, 30).round(1), passes=rng.integers(1, 4, 30))
    space = inferred(table)
    drawn = to_frame(
        space, space.feasible.snap(np.vstack([space.sample(200, rng), Space(space.scales).sample(50, rng)]))
    )
    assert set(map(tuple, drawn[list(stock)].to_numpy())) == set(map(tuple, stock.to_numpy()))
    assert len(drawn.drop_duplicates(["diameter", "passes"])) == 12
    assert "keep to 4 combinations" in describe_space(space)


def test_best_finds_the_optimum_between_the_points_of_a_composite_design():
    corners = pd.MultiIndex.from_product([[-1, 1], [-1, 1]]).to_list()
    coded = np.array([*corners, (-1.4, 0), (1.4, 0), (0, -1.4), (0, 1.4), *[(0, 0)] * 8])
    runs = pd.DataFrame([60, 5] + coded * [20, 2], columns=["time", "ratio"]).round(1)
    runs["gain"] = 90 - ((runs["time"] - 70) / 10) ** 2 - (runs["ratio"] - 6) ** 2 + rng().normal(0, 0.05, len(runs))
    best = Campaign("gain", data=runs).best(1, maximize="gain").iloc[0]
    assert (best["time"], best["ratio"] * 10) == pytest.approx((70, 60), abs=3)


def test_a_saved_campaign_keeps_the_levels_that_it_was_stored_with(tmp_path):
    path = tmp_path / "grid.json"
    Campaign("y", {"a": {"levels": [10, 20, 40]}}, data=pd.DataFrame({"a": [10, 20], "y": [1, 2]})).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"dal_wild_campaign": 3, "inferred": True}))
    assert Campaign.load(path).ask(1)["a"].tolist() == [40]
