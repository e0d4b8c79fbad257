"""A column's role is evident, or it is asked about. Settings and results become numbers."""

import os
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dal_wild.space.frames import to_frame
from dal_wild.space.schema_file import from_arguments
from dal_wild.tables.notes import far_values
from dal_wild.tables.roles import InDoubt, doubts_in, propose_roles
from dal_wild.tables.settings import read_settings_of
from dal_wild.tables.setup import start_runs
from dal_wild.tables.typed import Table

N = 24
RNG = np.random.default_rng(0)
SHUFFLED = RNG.permutation(N)
EVEN = RNG.uniform(1, 9, N).round(2)
SPEED, ANGLE = RNG.uniform(10, 80, N).round(1), RNG.uniform(0, 30, N).round(1)
DRAG = (SPEED * (1 + ANGLE / 10)).round(2)


def cycle(*values):
    return [values[number % len(values)] for number in SHUFFLED]


def lab_table(before=None, after=None, drag=DRAG):
    return pd.DataFrame({"speed": SPEED, "angle": ANGLE, **(before or {}), "drag": drag, **(after or {})})


def question(runs, targets=("drag",), **options):
    with pytest.raises(InDoubt, match="Say what") as caught:
        start_runs(targets, data=runs, **options)
    return caught.value


def asked(runs, targets=("drag",), **options):
    return list(doubts_in(question(runs, targets, **options).roles))


INPUTS = {
    "design": cycle("A", "B", "C"),
    "mix": EVEN,
    "operator_speed": EVEN,
    "dilution": cycle("1:10", "1:20", "1:50"),
    "blend": cycle("10/10/80", "11/12/77", "12/11/77"),
    "layers": cycle(1, 2, 3, 4, 5, 6),
    "ligand": cycle("tris(2-methylphenyl)phosphine", "tri-tert-butylphosphonium tetrafluoroborate"),
    "additive": cycle("tin", None, "zinc"),
    "primer": cycle("yes", None),
    "carbon source": cycle("glucose", "xylose"),
    "catalyst name": cycle("Pd", "Ni"),
    "refractive index": EVEN,
    "Mach number": EVEN,
    "batch_size": cycle(16, 32, 64),
    "date_palm_fibre": EVEN,
    "test temp": cycle(20, 40),
    "Qseed(%)": EVEN,
    "spindle": 40_000 + 50 * SHUFFLED,
    "reaction time": cycle("6:00", "12:30", "18:00"),
    "time": cycle("0:30:00", "1:15:00"),
    "sigma": EVEN,
    "ionic strength": EVEN,
    "cooled": cycle(True, False),
    "catalyst": cycle("A1", "A2", "A3", "B1", "B2", "B3"),
    "cross link": cycle("low", "mid", "high"),
    "fraction modified": EVEN,
    "ID": EVEN,
}
BOOKKEEPING = {
    "No": range(1, N + 1),
    "Sample ID": 70_412 + np.arange(N) * 17,
    "Run": SHUFFLED + 1,
    "Exp. No.": [row + row // 5 for row in range(N)],
    "Unnamed: 0": range(N),
    "sample": [f"A-{row}" for row in range(N)],
    "when": pd.date_range("2026-01-01", periods=N),
    "made": [f"{1 + row}/3/26" for row in range(N)],
    "Test date": 46001 + np.arange(N) // 8,
    "day": 20260301 + np.arange(N),
    "start": [f"{8 + row // 3}:{row % 3}5" for row in range(N)],
    "Notes": ["smoke", "rerun", "rerun", *[None] * (N - 3)],
    "nothing": [None] * N,
    "well": [f"{'ABC'[row % 3]}{1 + row // 3}" for row in np.argsort(np.argsort(DRAG))],
}
DOUBTFUL = {  # with the role that is proposed
    "k": (range(1, N + 1), "ignore"),
    "Kennung": ([f"2026_KX_{row:03}" for row in range(N)], "ignore"),
    "what happened": ([f"the needle was bent {row} times" for row in range(N)], "ignore"),
    "seen": (["smoke", *[None] * (N - 1)], "ignore"),
    "logged": (1_770_000_000 + np.arange(N) * 977, "ignore"),
    "time": ([f"{8 + row // 3}:{row % 3}5" for row in range(N)], "ignore"),
    "batch": (cycle(16, 32, 64), "ignore"),
    "replicate": (cycle(1, 2, 3), "ignore"),
    "machine id": (cycle("M1", "M2"), "ignore"),
    "operator": (np.where(np.median(DRAG) < DRAG, "AB", "CD"), "ignore"),
    "emulsifier": ([letter * 3 for letter in "abcdefghijklmnopqrstuvwx"], "input"),
    "conversion": (EVEN, "ignore"),
    "Cm": ((SPEED + 2 * ANGLE + EVEN).round(2), "ignore"),
    "wear": ((SPEED / 50) ** 6 * (1 + ANGLE / 10) ** 6, "ignore"),  # the target on another scale
}


@pytest.mark.parametrize("name", INPUTS)
def test_an_input_needs_no_flag(name):
    assert start_runs(["drag"], data=lab_table({name: INPUTS[name]})).space.ordered_names == ["speed", "angle", name]


@pytest.mark.parametrize("name", BOOKKEEPING)
@pytest.mark.parametrize("side", ["before", "after"])
def test_bookkeeping_is_left_out_and_said_to_be(name, side):
    started = start_runs(["drag"], data=lab_table(**{side: {name: BOOKKEEPING[name]}}))
    assert started.space.ordered_names == ["speed", "angle"]
    assert name in started.left_out


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubtful_column_is_asked_about_and_a_flag_settles_it(name):
    values, role = DOUBTFUL[name]
    runs = lab_table({name: values})
    assert {name: proposal.role for name, proposal in doubts_in(question(runs).roles).items()} == {name: role}
    assert start_runs(["drag"], data=runs, ignore=[name]).left_out == {name: "ignored"}
    assert name in start_runs(["drag"], data=runs, inputs=[name]).space.ordered_names


ALL_VALUES = [*INPUTS.values(), *BOOKKEEPING.values(), *(values for values, _ in DOUBTFUL.values())]


@settings(max_examples=60)
@given(st.sampled_from(ALL_VALUES), st.sampled_from([*INPUTS, *BOOKKEEPING, *DOUBTFUL]), st.booleans())
def test_no_name_changes_a_role_in_silence(values, name, is_last):
    def role_as(name):
        runs = lab_table(**{"after" if is_last else "before": {name: values}})
        return propose_roles(Table.from_frame("runs", runs), from_arguments("drag"))[name]

    named, nameless = role_as(name), role_as("q")
    assert named.doubt or nameless.doubt or named.role == nameless.role


def test_an_operator_who_matters_is_proposed_as_a_block():
    who = np.array(cycle("AB", "CD"))
    proposal = question(lab_table({"operator": who}, drag=DRAG + 80 * (who == "AB"))).roles["operator"]
    assert (proposal.role, proposal.doubt) == ("block", True)
    size = np.array(cycle(16, 32, 64))
    assert question(lab_table({"batch": size}, drag=DRAG + 5 * size)).flags == ["--input", "batch"]


def test_a_week_goes_with_its_date_although_the_weeks_differ():
    week = np.arange(N) // 6
    runs = lab_table({"made": pd.Timestamp("2026-03-02") + pd.to_timedelta(7 * week, "D")}, drag=DRAG - 40 * week)
    assert list(start_runs(["drag"], data=runs.assign(batch=[f"W{one}" for one in week])).left_out) == ["batch"]
    runs.insert(0, "solvent", np.array(["water", "oil", "ether", "glycol"])[week])
    assert question(runs).answer.named_inputs == ("solvent",)


def solar_cells(copies):
    """The voltage, the current and the fill factor were measured, and the efficiency is their product."""
    rng, count = np.random.default_rng(1), 36 // copies
    made = {"Anneal": rng.integers(90, 160, count), "Speed": rng.integers(10, 50, count)}
    cells = pd.DataFrame({name: values.repeat(copies) for name, values in made.items()})
    cells["Voc"] = (1.1 - ((cells["Anneal"] - 120) / 100) ** 2 + rng.normal(0, 0.03, 36)).round(3)
    cells["Jsc"] = (24 - cells["Speed"] / 6 + rng.normal(0, 1.2, 36)).round(2)
    cells["FF"] = rng.uniform(0.63, 0.78, 36).round(2)
    return cells.assign(PCE=cells.eval("Voc * Jsc * FF").round(2))


@pytest.mark.parametrize("copies", [1, 2, 3])
@pytest.mark.parametrize("order", [1, -1], ids=["results last", "results first"])
def test_measurements_that_stand_among_the_settings_are_found(copies, order):
    assert sorted(asked(solar_cells(copies).iloc[:, ::order], ["PCE"])) == ["FF", "Jsc", "Voc"]


def test_the_number_of_a_condition_is_no_input():
    cells = solar_cells(3)
    cells.insert(0, "Condition", np.arange(41, 53).repeat(3))
    assert question(cells, ["PCE"]).answer.named_ignore == ("Condition", "Voc", "Jsc", "FF")


def test_a_timing_in_front_of_the_settings_is_asked_about():
    depth, trees = np.array(cycle(2, 4, 6)), np.array(cycle(50, 100, 150, 200))
    runs = pd.DataFrame(
        {"took": (depth + trees / 10 + EVEN / 9).round(2), "depth": depth, "trees": trees, "drag": DRAG}
    )
    assert asked(runs) == ["took"]


def test_the_reasons_for_failures_are_not_a_result():
    runs = lab_table(after={"error": ["solver diverged"] * 3 + [None] * (N - 3)}, drag=["failed"] * 3 + [*DRAG[3:]])
    assert start_runs(["drag"], data=runs).left_out == {"error": "how the runs went"}


def test_independent_inputs_seldom_raise_a_doubt():
    kinds = [
        lambda rng, n: rng.uniform(1, 9, n).round(2),
        lambda rng, n: rng.integers(20, 90, n),
        lambda rng, n: rng.choice([0.5, 1, 2], n),
    ]
    asked_about = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        x = np.column_stack([kinds[kind](rng, 8 + seed // 3) for kind in rng.integers(0, 3, rng.integers(2, 6))])
        y = x / x.max(axis=0) @ rng.exponential(size=x.shape[1]) ** 2 + rng.normal(0, seed % 2 / 10, len(x))
        runs = pd.DataFrame(x, columns=list("abcde")[: x.shape[1]]).assign(y=y)
        asked_about += bool(doubts_in(propose_roles(Table.from_frame("runs", runs), from_arguments("y"))))
    assert asked_about <= 5


def test_one_question_shows_every_column_and_its_answers_work_as_printed():
    runs = lab_table({"k": range(N)}, {"Flow (cm)": EVEN, "-colour": cycle("red", "brown")}, [*DRAG[2:], -999, -999])
    asking = question(runs)
    _, *lines, _, python, _, flags = str(asking).splitlines()
    assert [line.split()[:2] for line in lines[:3]] == [["speed", "input"], ["angle", "input"], ["?", "k"]]
    assert len(lines) == runs.shape[1]
    assert shlex.split(flags) == ["--ignore", "k", "--ignore", "Flow (cm)", "--ignore=-colour", "--failed=-999"]
    started = eval(f"start_runs(['drag'], data=runs, {python.partition(' with ')[2].rstrip('.')})")
    assert (started.space.ordered_names, started.failed.sum()) == (["speed", "angle"], 2)


def test_without_a_target_the_last_number_is_proposed():
    assert question(lab_table(after={"notes": None}), []).flags == ["--target", "drag"]


def test_columns_may_share_a_name_unless_they_are_used():
    runs = pd.concat([lab_table(after={"Predicted": EVEN}), pd.Series(EVEN, name="predicted")], axis=1)
    assert start_runs(["drag"], data=runs, ignore=["Predicted"]).space.ordered_names == ["speed", "angle"]
    assert len(start_runs(["drag"], {"speed": [0, 90]}, runs).left_out) == 3
    for options in ({}, {"inputs": ["Predicted"]}, {"space": {"predicted": [0, 9]}}):
        with pytest.raises(ValueError, match="two columns called 'Predicted'"):
            start_runs(["drag"], data=runs, **options)
    with pytest.raises(ValueError, match="two columns called 'Predicted'"):
        start_runs(["Predicted"], {"speed": [0, 90]}, runs)


def test_consecutive_settings_are_an_input_if_the_result_follows_them():
    assert (
        "x" in start_runs(["drag"], data=lab_table({"x": range(20, 44)}, drag=np.arange(N) + EVEN)).space.ordered_names
    )


def test_targets_may_come_first_but_their_siblings_are_asked_about():
    assert start_runs(["drag"], data=lab_table().iloc[:, ::-1]).space.ordered_names == ["angle", "speed"]
    numbered = pd.DataFrame({"X1": SPEED, "X2": ANGLE, "Y1": EVEN, "Y2": DRAG})
    assert asked(numbered, ["Y2"]) == asked(numbered.iloc[:, ::-1], ["Y2"]) == ["Y1"]
    assert start_runs(["P3"], data=pd.DataFrame({"P1": SPEED, "P2": ANGLE, "P3": DRAG})).space.ordered_names == [
        "P1",
        "P2",
    ]


def test_an_exact_name_wins_over_a_pattern():
    runs = pd.DataFrame({"x1": SPEED, "x2": ANGLE, "r0": EVEN[::-1], "r1": DRAG, "r2": EVEN})
    for space in (None, {"ignore": ["r*"]}):
        started = start_runs(["r1"], space, runs, ignore=[] if space else ["r*"], inputs=["r0"])
        assert (started.space.ordered_names, started.targets, started.left_out) == (
            ["x1", "x2", "r0"],
            ["r1"],
            {"r2": "ignored"},
        )
        assert start_runs(["r1"], started.schema, runs).left_out == {"r2": "ignored"}
    assert start_runs(["r*"], data=runs, inputs=["r0"], ignore=["r2"]).targets == ["r1"]
    assert start_runs(["r1"], data=runs, inputs=["*"], ignore=["r2"]).space.ordered_names == ["x1", "x2", "r0"]
    for both in ({"ignore": ["r1"]}, {"inputs": ["r1"]}, {"ignore": ["x1"], "inputs": ["x1"]}):
        with pytest.raises(ValueError, match="also"):
            start_runs(["r1"], data=runs, **both)


def test_a_freely_varying_column_after_a_design_is_asked_about():
    design = pd.DataFrame({"A": cycle(-1, 0, 1), "B": cycle(-1, 1), "Kz": EVEN, "drag": DRAG})
    assert asked(design) == ["Kz"]


def test_the_rest_of_a_mixture_is_not_a_result():
    assert not start_runs(["drag"], data=lab_table({"water": 150 - SPEED - ANGLE})).left_out


def test_runs_still_to_do_show_which_columns_are_results():
    runs = lab_table(after={"load": EVEN, "heat": EVEN[::-1]}).astype(object)
    assert start_runs(["drag"], data=runs, designs=runs[["speed", "angle", "load"]]).left_out == {
        "heat": "not in the runs still to do"
    }
    runs.loc[20:, ["drag", "heat"]] = None
    assert start_runs(["drag"], data=runs).left_out == {"heat": "not in the runs still to do"}


def test_a_column_that_only_the_runs_to_do_speak_against_is_asked_about():
    runs = lab_table({"load": EVEN}).astype(object)
    runs.loc[20:, ["load", "drag"]] = None
    assert asked(runs) == ["load"]


def test_ids_typed_in_advance_are_not_runs():
    runs = lab_table().astype(object).reindex(range(30)).assign(run=range(1, 31))
    started = start_runs(["drag"], data=runs.where(runs.notna(), None))
    assert (started.space.ordered_names, len(started.y)) == (["speed", "angle"], N)


def test_a_designs_export_and_a_simulators_outputs():
    design = {"StdOrder": SHUFFLED + 1, "RunOrder": range(1, N + 1), "CenterPt": cycle(0, 1), "Blocks": cycle(1, 2)}
    outputs = {"picked_by": "dal_wild:auto", "dal_wild_run": range(1, N + 1), "steps": SHUFFLED * 3}
    started = start_runs(["drag"], data=lab_table(design, outputs))
    assert list(started.left_out) == [*design, "steps"]
    assert started.picked_by.tolist() == ["auto"] * N


def test_standard_errors_are_found_or_declared():
    assert np.array_equal(start_runs(["drag"], data=lab_table(after={"drag_se": EVEN})).y_std[:, 0], EVEN)
    runs = lab_table(after={"drag_sd": EVEN})
    assert start_runs(["drag"], data=runs, ignore=asked(runs)).y_std is None
    space = {"targets": {"drag": {"standard_error": "drag_sd"}}}
    assert np.array_equal(start_runs(["drag*"], space, runs).y_std, EVEN[:, None])
    with pytest.raises(ValueError, match="no column 'drag_sd'"):
        start_runs(["drag"], space, lab_table())
    with pytest.raises(ValueError, match="is negative"):
        start_runs(["drag"], space, runs.assign(drag_sd=-1))


def test_a_category_is_the_same_however_it_is_typed():
    runs = lab_table({"alloy": ["steel", "Steel.", " STEEL", "brass", None, "None"] * 4})
    assert sorted(start_runs(["drag"], data=runs).space.categories("alloy")) == ["brass", "none", "steel"]
    one_gap = start_runs(["drag"], data=runs.assign(alloy=[*cycle("steel", "brass")[1:], None]))
    assert one_gap.space.categories("alloy") == ("brass", "steel")
    assert "row 23: alloy was not recorded" in one_gap.describe()


def test_a_pool_shows_what_its_columns_are():
    pool = lab_table({"No": range(N), "gas": cycle("Ar", "N2")}).drop(columns="drag")
    runs = pool[pool["gas"] == "Ar"].assign(drag=1.0)
    started = start_runs(["drag"], data=runs, pool=pool)
    assert (started.space.ordered_names, started.left_out) == (
        ["speed", "angle", "gas"],
        {"No": "numbers that count the rows"},
    )
    assert start_runs(["drag"], data=runs.drop(columns="No")).constants == {"gas": "Ar"}


def test_a_far_setting_is_named_and_does_not_stretch_the_space():
    temperatures = np.linspace(80, 160, N).round()[SHUFFLED]
    temperatures[SHUFFLED == 9] = 393
    runs = lab_table({"temp": temperatures}).set_axis(range(2, N + 2))
    started = start_runs(["drag"], data=runs)
    assert f"row {runs['temp'].idxmax()}, column 'temp': 393 lies far outside" in started.notes[0]
    assert to_frame(started.space, started.space.sample(200, np.random.default_rng(0)))["temp"].max() <= 160
    assert len(started.y) == N
    assert not start_runs(["drag"], {"speed": [0, 90], "angle": [0, 30], "temp": [80, 400]}, runs).notes


def test_ordinary_settings_are_seldom_far():
    rng = np.random.default_rng(1)
    draws = [rng.uniform(80, 160, n) for n in range(8, 108)] + [10 ** rng.uniform(-4, 0, n) for n in range(8, 108)]
    assert sum(far_values(values).any() for values in draws) <= 4
    for levels in ([1, 2, 4, 8, 16, 32, 64, 256], [0] * 12 + [1, 5], [1, 10, 100] * 3 + [1000]):
        assert not far_values(np.array(levels, float)).any()


def test_other_tables_are_read_in_the_campaigns_units():
    runs = lab_table({"humidity": cycle("20%", "45%", "80%"), "force": [f"{value} N" for value in EVEN]})
    started = start_runs(["drag"], data=runs)

    def told(**cells):
        table = pd.DataFrame([{"speed": 20, "angle": 5, "humidity": 50, "force": "4 N"} | cells])
        return started.read(started.table(table, []))[0].settings

    assert told(humidity="50 %", force="0.004 kN") == told() == (5, 4, 50, 20)
    for cells, cause in [({"force": "4 kg"}, "in N"), ({"humidity": 0.5}, "% sign"), ({"angle": "5 rad"}, "a unit")]:
        with pytest.raises(ValueError, match=cause):
            told(**cells)
    fixed = read_settings_of({"HUMIDITY": "43%", "speed": "1,5"}, started.space, started.style)
    assert fixed == {"humidity": 43, "speed": 1.5}
    with pytest.raises(ValueError, match="give its range in per cent"):
        start_runs(["drag"], {"speed": [0, 90], "humidity": [0.1, 0.9]}, runs)


def test_real_tables(uci_data):
    folder = Path(os.environ["DAL_WILD_DATA"]) / "tables"
    building = start_runs(["Y?"], data=folder / "ENB2012_data.xlsx")
    assert (len(building.y), len(building.space.columns), building.targets) == (768, 8, ["Y1", "Y2"])
    slump = start_runs(["slump*", "flow*", "compressive*"], data=folder / "slump_test.data")
    assert (slump.x.shape, slump.left_out) == ((103, 7), {"%No": "numbers that count the rows"})
    for target in slump.targets:
        assert asked(folder / "slump_test.data", [target]) == [name for name in slump.wanted if name != target]
    for name, target, inputs in [("AgNP", "loss", 5), ("barrel", "toughness", 4), ("Perovskite", "Instab*", 3)]:
        assert len(start_runs([target], data=folder / f"{name}.csv").space.ordered_names) == inputs
