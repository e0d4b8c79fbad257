"""space.toml, conditions, and a space that changes."""

import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dal_wild import Campaign
from dal_wild.space.balance import first_batch
from dal_wild.space.core import Space
from dal_wild.space.expressions import Condition
from dal_wild.space.frames import BadValue, covering, to_frame, to_points
from dal_wild.space.inputs import Real
from dal_wild.space.narrowing import describe_space, fixed, for_batch, restricted
from dal_wild.space.schema import DeclaredTarget
from dal_wild.space.schema_file import read_schema, schema_text, to_plain, write_space

INPUTS = {"temp": [20, 90], "humidity": [50, 50], "solvent": {"categories": ["water", "ethanol"]}}
PAST = pd.DataFrame({"Temp": [10.0, 50, 60], "humidity": [30, 80, 50], "solvent": ["WATER", "acetone", "ethanol"]})


def rng():
    return np.random.default_rng(0)


def settings_of(entry):
    space = Space.read({"inputs": {"a": entry, "b": [0, 1]}})
    return np.unique(space.sample(8192, rng())[:, 0]).tolist()


@pytest.mark.parametrize(
    ("entry", "settings"),
    [
        ({"low": 20, "high": 40, "step": 5}, [20, 25, 30, 35, 40]),
        ({"low": 15, "high": 35, "step": 10}, [15, 25, 35]),
        ({"low": 22, "high": 38, "step": 5}, [25, 30, 35]),
        ({"low": -0.3, "high": 0.3, "step": 0.1}, [-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3]),
        ({"low": 2, "high": 8, "integer": True, "step": 2, "log": True}, [2, 4, 6, 8]),
        ({"low": 0.1, "high": 3, "step": 1, "log": True}, [1, 2, 3]),
        ([20, 90], [tenths / 10 for tenths in range(200, 901)]),
        ([-np.pi, np.pi], [hundredths / 100 for hundredths in range(-314, 315)]),
        (7.25, [7.25]),
    ],
)
def test_settings_are_exactly_the_round_numbers(entry, settings):
    assert settings_of(entry) == settings


def test_a_log_scale_keeps_three_or_four_digits_in_every_decade():
    values = settings_of({"low": 1e-9, "high": 1e3, "log": True})
    assert all(float(f"{value:.4g}") == value for value in values)
    assert sum(value < 1e-8 for value in values) > 300


def test_old_runs_widen_the_model_and_not_the_new_runs():
    declared = Space.read({"inputs": INPUTS})
    space = covering(declared, PAST)
    assert space.scales["humidity"] == Real(30, 80)
    assert space.scales["temp"] == Real(10, 90)
    x = to_points(space, PAST)
    assert space.feasible.allow(x).tolist() == [False, False, True]
    assert np.array_equal(x[[0, 2]], to_points(declared, PAST.iloc[[0, 2]]))
    for points in (space.sample(200, rng()), space.feasible.snap(x)):
        new = to_frame(space, points)
        assert set(new["solvent"]) == {"water", "ethanol"}
        assert set(new["humidity"]) == {50}
        assert new["temp"].min() >= 20
    assert covering(space, PAST) is space
    assert "one of water, ethanol (earlier runs with acetone still count)" in describe_space(space)


def test_one_category_is_enough_and_a_control_at_zero_is_kept():
    space = Space.read({"inputs": {"solvent": ["water"], "dose": {"low": 0.01, "high": 10, "log": True}}})
    past = pd.DataFrame({"solvent": ["water", "oil"], "dose": [0, 3]})
    with pytest.raises(BadValue, match="run 1: 0 is not positive"):
        to_points(space, past)
    space = covering(space, past)
    assert to_frame(space, to_points(space, past)).to_dict("list") == past.to_dict("list")
    new = to_frame(space, space.sample(512, rng()))
    assert set(new["solvent"]) == {"water"}
    assert new["dose"].median() == pytest.approx(np.sqrt(0.1), rel=0.05)


def test_fixing_inputs_keeps_the_space_and_the_constraints():
    parts = {"a": {"low": 0, "high": 100, "integer": True}, "b": [0, 100], "c": [0, 100]}
    space = Space.read({"inputs": INPUTS | parts, "constraints": ["a + b + c == 100"]})
    space.sample(1, rng())
    with pytest.warns(UserWarning, match=r"temp = 95.5 is outside its range \(20 to 90\)"):
        held = fixed(space, {"A": "40", "solvent": "Ethanol", "temp": 95.5})
    assert held.scales is space.scales
    new = to_frame(held, held.sample(50, rng()))
    assert new[["a", "solvent", "temp"]].drop_duplicates().to_numpy().tolist() == [[40, "ethanol", 95.5]]
    np.testing.assert_allclose(new["b"] + new["c"], 60)
    assert to_frame(space, space.sample(50, rng()))["a"].nunique() > 10
    with pytest.raises(ValueError, match=r"No point.*a: always 70; b: always 50"):
        fixed(space, {"a": 70, "b": 50}).sample(1, rng())


@pytest.mark.parametrize(
    ("values", "cause"),
    [({"tmp": 1}, "Did you mean 'temp'"), ({"temp": "hot"}, "not a number"), ({"solvent": "oil"}, "water, ethanol")],
)
def test_a_bad_fixed_value_is_named(values, cause):
    with pytest.raises(ValueError, match=cause):
        fixed(Space.read({"inputs": INPUTS}), values)


def test_further_conditions_limit_only_the_new_space():
    space = covering(
        Space.read({"inputs": INPUTS | {"time": [0, 9]}, "constraints": ["time <= 5"]}), PAST.assign(time=1)
    )
    space.sample(1, rng())
    narrow = restricted(fixed(space, {"humidity": 40}), ["temp <= humidity", "solvent != 'water'"])
    assert narrow.scales is space.scales
    new = to_frame(narrow, narrow.sample(200, rng()))
    assert set(new["solvent"]) == {"ethanol"}
    assert 39 < new["temp"].max() <= 40
    assert new["time"].max() <= 5
    assert to_frame(space, space.sample(200, rng()))["temp"].max() > 80
    assert restricted(space, []) is space


def test_a_batch_shares_one_value():
    inputs = {"oven": {"low": 100, "high": 200, "step": 10, "per_batch": True}, "time": [1, 60]}
    space = Space.read({"inputs": inputs, "constraints": ["oven * time <= 3000"]})
    start = to_frame(space, first_batch(space, 8, rng()))
    assert start.nunique().tolist() == [1, 8]
    assert (start.prod(axis=1) <= 3000).all()
    assert set(for_batch(space, np.array([150, 5])).sample(20, rng())[:, 0]) == {150}


def test_the_spec_of_a_saved_campaign_of_format_1_keeps_its_meaning():
    inputs = {
        "n": {"low": 0, "high": 2, "integer": True},
        "plate": {"levels": [0.5, 50.0], "log": True},
        "lot": {"low": 3.0, "high": 3.0, "log": False},
        "alloy": {"categories": ["steel", 7]},
    }
    space = Space.read({"inputs": inputs, "constraints": [{"sum": {"N": 20, "plate": 1}, "at_most": 50}]})
    every = to_frame(space, space.feasible.every_point())
    assert set(every["alloy"]) == {"steel", "7"}
    assert set(zip(every["n"], every["plate"], every["lot"], strict=True)) == {
        (0, 0.5, 3),
        (1, 0.5, 3),
        (2, 0.5, 3),
        (0, 50, 3),
    }
    assert space.encode_rounded(np.array([[0, 3, 1, 5.0]]))[0, 2:].tolist() == [0, 0, 0]


def toml(tmp_path, text):
    path = tmp_path / "space.toml"
    path.write_text(text, encoding="utf-8")
    return Space.read(path)


def test_targets_are_declared(tmp_path):
    text = """\ufeff[Inputs]
    "Flow (mL/min)" = { Low = 1, High = 9 }
    ignore = ["operator"]
    constraints = ["flow (ml/min) <= 5"]
    [targets."R_*"]
    low = 0
    high = 1
    [targets.R_400]
    high = 0.5
    scale = "Log"
    standard_error = "sd"
    """
    space = toml(tmp_path, text)
    assert space.sample(100, rng()).max() <= 5
    assert space.target("r_400") == DeclaredTarget(low=0, high=0.5, scale="log", standard_error="sd")
    assert space.target("R_500") == DeclaredTarget(low=0, high=1)
    assert space.target("y") == DeclaredTarget()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Flow rate = [0, 1]", "line 4.*quotes"),
        ("c =\u00a0[0, 1]", r"c =\\xa0"),
        ("c = [0,1, 2,5]", "decimal points"),
        ('c = ["0", "1"]', "'c'.*must be a number"),
        ("c = { low = 0, high = 1, stpe = 1 }", "Did you mean 'step'"),
        ("c = { low = 0, high = 1, step = 0 }", "step must be positive"),
        ("c = { low = 1, high = 4, step = 5 }", "no multiple"),
        ("c = { low = 0, high = 9, step = 0.5, integer = true }", "whole step"),
        ('c = { low = 1, high = 4, log = "no" }', "true or false"),
        ("c = [0, nan]", "must be a number"),
        ('c = ["x", "X"]', "distinct"),
        ("A = [0, 1]", "once"),
        ('[[constraints]]\nexpression = "a * b == 0.5"', "narrow band"),
        ('[[constraints]]\nexpression = "a <= 1"\nat_most = 3', "expression alone"),
        ('[[constraints]]\nnonzero = ["a", "b"]\nat_most = 1.5', "whole number"),
        ('[targets.y]\nignore = ["id"]', "top of the file"),
        ('[targets.y]\nscale = "logit"', "linear, log"),
        ('[goal]\nmaximal = ["y"]', "space.toml: .*Did you mean 'maximize'"),
        ("[goal]\nwhere = [3]", "conditions in quotes"),
        ("[goal]\nmatch = 7", "match must be values"),
        ('[table]\ndecimal = ";"', "decimal must be"),
        ("[targets.y]\nlow = 1\nhigh = 0", "low < high"),
        ('c = ["x", "z"]\n[follows.m]\ninput = "c"\nvalues = { x = 1 }', "no value for 'z'"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        toml(tmp_path, f"[inputs]\na = [0, 1]\nb = [0, 1]\n{text}")


def test_a_saved_space_can_take_another_constraint(tmp_path):
    rules = ["a <= b", {"sum": {"a": 1, "b": 2}, "at_most": 2}]
    schema = read_schema({"inputs": {"a": [0, 1], "b": [0, 1]}, "constraints": rules, "targets": {"y": {}}})
    text = schema_text(schema, [])
    space = toml(tmp_path, text + '[[constraints]]\nexpression = "a * b >= 0.1"')
    assert [rule.text for rule in space.constraints] == ["a <= b", "a + 2 * b <= 2", "a * b >= 0.1"]


EVERY_KEY = {
    "ignore": ["note *"],
    "table": {"sheet": ["one", "two"], "decimal": ",", "encoding": "cp1251"},
    "inputs": {
        "a": {"low": 22, "high": 88, "step": 5, "scatter": 0.5, "per_batch": True},
        "angle": {"low": 0, "high": 360, "periodic": True, "integer": True},
        "n": {"levels": [1, 10], "log": True, "when": "mesh == 'fine'", "otherwise": 0},
        "mesh": {"categories": ["coarse", "fine"], "real": "fine", "cost": {"coarse": 1, "fine": 2.5}},
        "gas": {"categories": ["a.b", "c"], "descriptors": {"names": ["m"], "values": {"a.b": [1.5], "c": [""]}}},
    },
    "follows": {"mass": {"input": "gas", "values": {"a.b": 4, "c": 40}}},
    "derived": {"price": "2 * a"},
    "constraints": [
        "a <= 80",
        {"sum": {"a": 2, "n": 1}, "at_least": 1, "at_most": 200, "tolerance": 0.1},
        {"nonzero": ["angle"], "at_most": 1},
        {"together": ["a", "n"], "values": [[25, 1], [30, 10]]},
    ],
    "targets": {"y": {"scale": "log", "low": 0, "high": 1e30, "standard_error": "sd", "failed": []}, "z": {}},
    "goal": {"maximize": ["y"], "minimize": ["a"], "match": {"z": "7 mm"}, "where": ["y >= 1"]},
}


@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=1))
def test_a_schema_is_written_and_read_back_whatever_a_name_or_a_comment_holds(text):
    schema = read_schema(EVERY_KEY | {"inputs": EVERY_KEY["inputs"] | {f"q{text}": [f"x{text}"]}, "ignore": [text]})
    assert read_schema(tomllib.loads(schema_text(schema, [text], {"a": text, text: text}))) == schema
    assert read_schema(json.loads(json.dumps(to_plain(schema), allow_nan=False))) == schema


def test_a_campaign_keeps_all_of_a_space_that_was_read():
    declared = {"inputs": {"a": [0, 1], "b": [0, 1]}, "constraints": ["a + b <= 0.3"], "targets": {"y": {"low": 0}}}
    campaign = Campaign("y", Space.read(declared))
    assert campaign.ask(8).eval("a + b").max() <= 0.3 + 1e-12
    assert campaign.runs.schema == read_schema(declared)


def test_saving_a_space_never_replaces_edits(tmp_path):
    path, schema = tmp_path / "space.toml", read_schema({"inputs": INPUTS})
    write_space(schema, path)
    write_space(schema, path)
    assert "\ntemp = { low = 20, high = 90 }\n" in path.read_text()
    edited = path.read_text().replace("90", "80")
    path.write_text(edited)
    with pytest.raises(ValueError, match="already exists"):
        write_space(schema, path)
    assert path.read_text() == edited


A, B = rng().uniform(-3, 3, (2, 200))
GAS = rng().choice(["Air", "a"], 200)
COLUMNS = {"a": A, "b": B, "a (m²/s)": B, "400": A, "log": B, "in": A, "Coarse Aggr.": B, "gas": GAS}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a / b <= 3", A / B <= 3),
        ("-a^2 + 2 > -1e-1 * b", -(A**2) + 2 > -0.1 * B),
        ("-1 < A (m²/s) − a ≤ 1", (B - A > -1) & (B - A <= 1)),
        ("`400` * 'in' >= coarse  aggr.", A * A >= B),
        ("log(abs(log)) < 0", np.log(np.abs(B)) < 0),
        ("sqrt(a) <= 1", (A >= 0) & (A <= 1)),
        ("max(a, b, 0) <= 1 AND not (a < 0 or b < -1)", (np.maximum(A, B) <= 1) & (A >= 0) & (B >= -1)),
        ("gas = 'a' or a >= pi / 2", (GAS == "a") | (np.pi / 2 <= A)),
        ("gas not in ['air', 'argon']", GAS == "a"),
        ("a * 9^9^9 <= 1", np.zeros(200, dtype=bool)),
    ],
)
def test_a_condition_means_what_numpy_means(text, expected):
    assert np.array_equal(Condition(text, COLUMNS).excess(COLUMNS) <= 0, expected)


def test_a_name_matches_however_its_accents_are_encoded():
    for name, typed in [("T\u00e9 (\u00b5m)", "Te\u0301 (\u03bcm)"), ("Te\u0301 (\u03bcm)", "T\u00e9 (\u00b5m)")]:
        assert Condition(f"{typed} <= 1", [name]).names == (name,)


def test_linear_conditions_are_recognised():
    assert Condition("50 >= a", COLUMNS).parts()[0][1] == ({"a": 1}, -np.inf, 50)
    assert Condition("2 * (a - 1) >= b / 4", COLUMNS).parts()[0][1] in (
        ({"a": 2, "b": -0.25}, 2, np.inf),
        ({"b": 0.25, "a": -2}, -np.inf, -2),
    )
    assert [row is None for _, row in Condition("a <= 1 and a * b <= 1", COLUMNS).parts()] == [False, True]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("print('x') == 1", "Unknown name 'x'|Unknown function"),
        ("a.real <= 1", "may only hold"),
        ("[a for a in b] == 1", "may only hold"),
        ("a + b", "needs a comparison"),
        ("a <= 0,5", "decimals with a point"),
        ("a <= 50%", "no units"),
        ("gass == 'air'", "Did you mean 'gas'"),
        ("gas == 'argon'", "Unknown category"),
        ("gas + 1 <= 2", "is a category"),
        ("a² <= 1", "Cannot read"),
        ("1 <= 2", "names no column"),
        ("-" * 200 + "a <= 1", "limit of 120"),
        ("-" * 3900 + "a <= 1", "limit of 120"),
        ("(" * 900 + "a" + ")" * 900 + " <= 1", "nested"),
        ("a + " * 2000 + "a <= 1", "at most 4,000"),
    ],
    ids=lambda value: value[:20],
)
def test_anything_else_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        Condition(text, COLUMNS, {"gas": ["Air", "a"]})
