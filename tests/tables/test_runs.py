"""A campaign's state: telling, cancelling and changing the space."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dal_wild as dw
from dal_wild.tables.setup import change_space, start_runs

pytestmark = pytest.mark.filterwarnings("ignore:.*have been told before")

SQUARE = {"a": (0, 1), "b": (10, 20)}
SOLVENTS = {"inputs": {"solvent": {"categories": ["water", "acetone", "ethanol"]}, "t": [20, 80]}}


def asked(k=6, space=SQUARE, targets=("y",)):
    runs = start_runs(list(targets), space)
    return runs, runs.add_pending(runs.space.sample(k, np.random.default_rng(0)), ["start"] * k)


def counts(runs):
    return [runs.measured.sum(), runs.pending.sum(), runs.failed.sum()]


def test_a_table_becomes_typed_columns_and_comes_back(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text("Trials\nID;T;Solvent;z;y\nA1;20,5;water;1;2,5\n\nA2;30;Acetone;failed;failed\nA3;40;water;;\n")
    runs = start_runs(["z", "y"], SOLVENTS, path)
    assert (runs.inputs, runs.targets, runs.given_targets) == (["Solvent", "T"], ["y", "z"], ["z", "y"])
    np.testing.assert_array_equal(runs.x, [[0, 20.5], [1, 30], [0, 40]])
    np.testing.assert_array_equal(runs.y[0], [2.5, 1])
    assert (counts(runs), list(runs.rows)) == ([1, 1, 1], [3, 5, 6])
    assert runs.frame().to_numpy().tolist() == [
        ["A1", 20.5, "water", 1, 2.5],
        ["A2", 30, "acetone", "failed", "failed"],
        ["A3", 40, "water", None, None],
    ]
    assert runs.inputs_of(1) == {"T": 30, "Solvent": "acetone"}


@pytest.mark.parametrize(
    "as_carried_out",
    [
        lambda batch: batch.round(2),
        lambda batch: batch.round({"a": 1, "b": 0}),
        lambda batch: batch.assign(a=batch["a"] + 0.02, b=batch["b"] * 0.99),
        lambda batch: batch.astype({"a": "float32", "b": "float32"}),
    ],
)
def test_results_with_other_settings_complete_their_own_runs(as_carried_out):
    runs, batch = asked(12)
    told = as_carried_out(batch[["a", "b"]]).assign(y=np.arange(12.0))
    for _ in range(2):
        runs.record(told.sample(frac=1, random_state=0))
        assert counts(runs) == [12, 0, 0]
        np.testing.assert_allclose(runs.frame()[["a", "b", "y"]], told)
    assert set(runs.picked_by) == {"start"}


def test_a_shift_of_every_run_leaves_no_ghost():
    """Each told row is nearer to the next run than to its own, so pairing the closest first would strand one."""
    runs = start_runs(["y"], {"a": (0, 1)})
    runs.add_pending(np.array([[0.101], [0.151], [0.201]]), ["start"] * 3)
    runs.record(pd.DataFrame({"a": [0.141, 0.191, 0.241], "y": [1.0, 2.0, 3.0]}))
    assert runs.y.ravel().tolist() == [1, 2, 3]


def test_rounding_is_relative_on_a_log_scale():
    runs = start_runs(["y"], {"inputs": {"c": {"low": 1e-6, "high": 1, "log": True}}})
    runs.add_pending(np.array([[2.34e-5], [0.567]]), ["start"] * 2)
    runs.record(pd.DataFrame({"c": [1.1e-3, 2e-5, 0.6], "y": [0.0, 1.0, 2.0]}))
    assert runs.y.ravel().tolist() == [1, 2, 0]


@pytest.mark.parametrize("other", [{"t": 58.0}, {"solvent": "ethanol"}, {"layers": 13}])
def test_a_different_experiment_completes_nothing(other):
    space = {"inputs": SOLVENTS["inputs"] | {"layers": {"low": 1, "high": 30, "integer": True}}}
    runs = start_runs(["y"], space)
    batch = runs.add_pending(np.array([[12, 0, 50.3]]), ["start"])
    runs.record(batch.drop(columns="picked_by").assign(y=1.0, **other))
    assert counts(runs) == [1, 1, 0]


def test_a_pools_candidate_keeps_its_settings_and_its_neighbour_is_another_run(tmp_path):
    pool = pd.DataFrame({"id": list("pqrs"), "a": [0.0, 0.5123, 0.5201, 1.0]})
    runs = start_runs(["y"], pool=pool, space={"a": (0, 1)})
    assert runs.add_pending(runs.pool_x[[1]], ["start"], [1])["id"].tolist() == ["q"]
    runs.record(pool[2:3].assign(y=1.0))
    assert counts(runs) == [1, 1, 0]
    (path := tmp_path / "told.csv").write_text("a,y\n0.51,2")
    for _ in range(2):
        runs.record(path)
        assert runs.frame()[["id", "a", "y"]].to_numpy().tolist() == [["q", 0.5123, 2], ["r", 0.5201, 1]]


def test_a_batch_told_twice_adds_nothing_and_replicates_count(tmp_path):
    runs, batch = asked(3)
    told = batch.assign(y=[1 / 3, 2.0, "failed"])
    told = pd.concat([told, told[:1]])  # the same number twice, in one batch
    runs.record(told)
    told.to_csv(tmp_path / "told.csv", index=False, float_format="%.15g")
    for again in (told, told[::-1], told[1:], tmp_path / "told.csv"):
        runs.record(again)
        assert counts(runs) == [3, 0, 1]
    runs.record(batch[:1].assign(y=0.34))
    assert counts(runs) == [4, 0, 1]


def test_an_equal_result_with_another_id_is_a_replicate():
    first = pd.DataFrame({"sample": ["S1"], "a": [0.5], "b": [15.0], "y": [0.0]})
    runs = start_runs(["y"], SQUARE, first)
    for _ in range(2):
        runs.record(pd.concat([first.assign(sample="S2"), first]))
    assert runs.frame()["sample"].tolist() == ["S1", "S2"]


@pytest.mark.parametrize("result", [0.0, "failed"])
def test_equal_replicates_told_one_at_a_time_all_count_but_a_file_counts_once(result, tmp_path):
    runs, batch = asked(1)
    for _ in range(3):
        runs.record(batch.assign(y=result))
    assert runs.frame()["y"].tolist() == [result] * 3
    batch.assign(y=1.0).to_csv(tmp_path / "told.csv", index=False)
    runs.record(tmp_path / "told.csv")
    with pytest.warns(UserWarning, match="told.csv have been told before"):
        runs.record(tmp_path / "told.csv")
    assert len(runs) == 4


def test_a_batch_that_is_asked_for_again_takes_equal_results():
    runs = start_runs(["y"], {"a": (0, 1)})
    for _ in range(2):
        before = runs.frame()
        batch = runs.add_pending(np.array([[0.2], [0.8]]), ["auto"] * 2)
        runs.record(before)
        assert runs.pending.sum() == 2
        runs.record(batch.assign(y=0.0))
    assert counts(runs) == [4, 0, 0]


def test_a_row_that_brings_a_second_target_is_no_replicate():
    runs, batch = asked(1, targets=["y", "z"])
    runs.record(batch.assign(y=1.0))
    runs.record(batch.assign(y=1.0, z=2.0))
    assert runs.y.tolist() == [[1, 2]]


def test_an_empty_cell_is_pending_also_after_pandas_has_read_it(tmp_path):
    (path := tmp_path / "runs.csv").write_text("a,b,y,z\n0.1,11,1,2\n0.2,12,,\n0.3,13,3,\n")
    with pytest.warns(UserWarning, match="NaN in row 1 counts as pending"):
        runs = dw.Campaign(["y", "z"], SQUARE, data=pd.read_csv(path)).runs
    with pytest.warns(UserWarning, match="NaN in row 1 counts as pending"):
        runs.record(pd.read_csv(path))
    assert counts(runs) == counts(start_runs(["y", "z"], SQUARE, path)) == [2, 1, 0]


@pytest.mark.parametrize("text", ["a;b;y\n1;12,500;1,234", "a\tb\ty\n1\t12,500\t1,234", "a,b,y\n1,12.500,1.234"])
def test_later_tables_have_the_campaigns_decimal_mark(text, tmp_path):
    runs = start_runs(["y"], SQUARE, decimal=",")
    (path := tmp_path / "told.txt").write_text(text)
    runs.record(path)
    assert runs.frame()[["b", "y"]].to_numpy().tolist() == [[12.5, 1.234]]


@settings(max_examples=10, derandomize=True, deadline=None)
@given(order=st.permutations(range(8)), cuts=st.sets(st.integers(1, 7)), twice=st.booleans())
def test_results_may_come_in_any_pieces(order, cuts, twice):
    runs, batch = asked(4, targets=["y", "z"])
    whole = batch.assign(y=[1.0, 2.0, 3.0, 4.0], z=[5.0, 6.0, 7.0, 8.0])
    halves = pd.concat([whole.assign(y=None), whole.assign(z=None)], ignore_index=True)
    for piece in np.split(np.array(order), sorted(cuts)):
        for _ in range(1 + (twice and len(piece) > 1)):
            runs.record(halves.iloc[piece])
    pd.testing.assert_frame_equal(runs.frame(), whole)


def test_a_bad_tell_changes_nothing():
    runs, batch = asked()
    before = runs.frame()
    with pytest.raises(ValueError, match="'broken'"):
        runs.record(batch.assign(y=[1, 2, 3, 4, 5, "broken"], note="new column"))
    pd.testing.assert_frame_equal(runs.frame(), before)


def test_cancel_takes_positions_settings_or_everything():
    runs, batch = asked()
    runs.record(batch[:1].assign(y=1.0))
    for not_pending in (0, [1, 99], batch[:2]):
        with pytest.raises(ValueError, match="pending run"):
            runs.cancel(not_pending)
    assert runs.cancel(batch[4:].round(2)) == 2
    assert runs.cancel([1]) == 1
    assert runs.frame()["a"].tolist() == batch["a"][[0, 2, 3]].tolist()
    assert runs.cancel() == 2
    assert counts(runs) == [1, 0, 0]


@pytest.mark.parametrize("as_pool", [False, True])
def test_a_gap_in_an_inferred_input_is_named_by_its_row(as_pool):
    whole = pd.DataFrame({"speed": [1.5, 4.2, 2.8, 5.4], "load": [3.1, 2.2, 7.5, 4.4], "y": [1.0, 3.0, 2.0, 5.0]})
    with_gap = whole.assign(load=[3.1, 2.2, None, 4.4])
    tables = {"data": whole, "pool": with_gap[["speed", "load"]]} if as_pool else {"data": with_gap}
    if as_pool:
        with pytest.raises(ValueError, match="pool, row 2, column 'load': the cell is empty"):
            start_runs(["y"], **tables)
    else:
        assert start_runs(["y"], **tables).notes[0].startswith("data, row 2: load was not recorded")


def test_a_changed_space_loses_no_run():
    data = pd.DataFrame({"solvent": ["water", "acetone"], "t": [25.5, 75.0], "rpm": [100, 200], "y": [1.0, "failed"]})
    runs = start_runs(["y"], SOLVENTS, data)
    before = runs.frame()
    narrow = {"solvent": {"categories": ["ethanol", "water"]}, "t": {"low": 30, "high": 50, "integer": True}}
    change_space(runs, {"inputs": narrow | {"rpm": [100, 300]}})
    pd.testing.assert_frame_equal(runs.frame(), before, check_dtype=False)
    assert runs.x.shape == (2, 3)
    new = runs.add_pending(runs.space.sample(20, np.random.default_rng(0)), ["random"] * 20)
    assert set(new["solvent"]) == {"ethanol", "water"}
    assert new["t"].between(30, 50).all()
    with pytest.raises(ValueError, match="'ph'"):
        change_space(runs, {"inputs": narrow | {"ph": [1, 14]}})
    assert len(runs) == 22


def test_the_first_told_result_names_a_patterns_targets():
    runs, batch = asked(2, targets=["B_*", "loss"])
    change_space(runs, SQUARE | {"a": (0, 2)})
    assert list(batch) == ["a", "b", "loss", "picked_by"]
    runs.record(batch[:1].assign(B_y=2.0, B_x=1.0, loss=3.0))
    assert (runs.given_targets, runs.patterns) == (["B_y", "B_x", "loss"], [])
    np.testing.assert_array_equal(runs.y, [[1, 2, 3], [np.nan] * 3])


def test_standard_errors_follow_their_results():
    space = {"inputs": {"a": [0, 1]}, "targets": {"y": {"standard_error": "sd"}}}
    runs = start_runs(["y"], space, pd.DataFrame({"a": [0.1], "y": [1.0], "sd": ["0,25"]}))
    batch = runs.add_pending(np.array([[0.5], [0.9]]), ["auto"] * 2)
    runs.record(batch[:1].assign(y=2.0, sd=0.5))
    np.testing.assert_array_equal(runs.y_std.ravel(), [0.25, 0.5, np.nan])
