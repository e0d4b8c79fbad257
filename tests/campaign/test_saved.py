"""Saving: formats, damage, and several writers."""

import errno
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dal_wild.campaign.saved import SavedCampaign, is_saved_campaign
from dal_wild.campaign.store import merge
from dal_wild.campaign.table_store import TableStore, WorkbookStore
from dal_wild.space.schema_file import read_schema
from dal_wild.tables.setup import change_space, start_runs

RELEASED = Path(__file__).parents[1] / "released"
LINE = {"a": (0, 100)}


def pending_at(*points):
    runs = start_runs(["y"], LINE)
    runs.add_pending(np.array(points, float)[:, None], ["start"] * len(points))
    return runs


def tell(runs, a, y):
    runs.record(pd.DataFrame({"a": [a], "y": [y]}))


def rows(runs):
    return runs.frame()[["a", "y"]].to_numpy().tolist()


@pytest.fixture(params=["c.json", "c.csv", "c.xlsx"])
def open_store(request, tmp_path):
    """Opens one more store on a campaign with three pending runs."""
    path = tmp_path / request.param
    kind = WorkbookStore if path.suffix == ".xlsx" else TableStore

    def open_store():
        return SavedCampaign(path) if is_saved_campaign(path) else kind(path, ["y"], LINE)

    open_store().save(pending_at(10, 50, 90))
    return open_store


@pytest.mark.parametrize("name", ["lab.json", "simulator.json"])
def test_format_1_keeps_every_cell_through_a_save(name, tmp_path):
    path = Path(shutil.copy(RELEASED / name, tmp_path))
    stored = json.loads(path.read_text())
    store = SavedCampaign(path)
    first = store.load()
    store.save(first)
    assert json.loads(path.read_text())["dal_wild_campaign"] == 4
    for runs in (first, store.load()):
        assert list(runs.frame()) == stored["runs"]["columns"]
        assert runs.frame().astype(object).to_numpy().tolist() == stored["runs"]["rows"]
        assert (runs.schema, store.settings) == (read_schema(stored["space"]), stored["settings"])
        np.testing.assert_array_equal(runs.pool_x, first.pool_x)
        assert stored["pool"] is None or list(runs.pool["supplier"]) == [row[-1] for row in stored["pool"]["rows"]]


def test_plain_memory_comes_back_as_it_was(tmp_path):
    runs = pending_at(1)
    plain = {"n": 3, "seen": {(1, 2): [None, "x"]}, "best": -np.inf, "used": {4}}
    runs.memory = plain | {"weights": np.eye(2, dtype="float32"), "network": object()}
    SavedCampaign(tmp_path / "c.json").save(runs)
    memory = SavedCampaign(tmp_path / "c.json").load().memory
    np.testing.assert_array_equal(memory.pop("weights"), np.eye(2, dtype="float32"), strict=True)
    assert memory == plain


def places_in(content, trail=()):
    """The way to each value in a JSON document, but only to the first rows of a table."""
    children = content.items() if isinstance(content, dict) else enumerate(content) if isinstance(content, list) else []
    for name, child in list(children)[: 1 if trail[-1:] == ("rows",) else None]:
        yield (*trail, name)
        yield from places_in(child, (*trail, name))


@pytest.mark.parametrize(("file", "migrated"), [("lab.json", False), ("simulator.json", True)])
def test_any_lost_or_mistyped_part_gives_a_message_or_the_same_numbers(file, migrated, tmp_path):
    path = Path(shutil.copy(RELEASED / file, tmp_path))
    store = SavedCampaign(path)
    whole = store.load()
    if migrated:
        store.save(whole)
    last_rows = whole.frame(15).to_numpy().tolist()
    text, refused = path.read_text(), 0
    for *parents, name in places_in(json.loads(text)):
        for damage in (lambda part, name: part.pop(name), lambda part, name: part.__setitem__(name, [[]])):
            content = part = json.loads(text)
            for parent in parents:
                part = part[parent]
            damage(part, name)
            path.write_text(json.dumps(content))
            try:
                runs = store.load()
            except ValueError as error:
                assert f"{file} is not a saved campaign, or is damaged" in str(error)
                refused += 1
            else:
                assert runs.frame(len(runs) - len(last_rows)).to_numpy().tolist() == last_rows, (parents, name)
    assert refused > 50


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"dal_wild_campaign": 5}', "has format 5.*Upgrade"),
        ('{"dal_wild_campaign": 2, "sett', "damaged"),
        ("[1]", "not a saved campaign"),
        ("a,y\n1,2\n", "not a saved campaign"),
    ],
)
def test_another_file_is_neither_opened_nor_replaced(text, cause, tmp_path):
    (path := tmp_path / "c.json").write_text(text)
    for use in (SavedCampaign(path).load, lambda: SavedCampaign(path).save(pending_at(1))):
        with pytest.raises(ValueError, match=cause):
            use()
    assert path.read_text() == text


def test_a_new_campaign_replaces_a_file_only_if_it_has_all_its_results(tmp_path):
    stored, other, path = pending_at(10), pending_at(10), tmp_path / "c.json"
    tell(stored, 10, 1.0)
    SavedCampaign(path).save(stored)
    tell(other, 10, 2.0)
    with pytest.raises(ValueError, match="has results that this campaign lacks"):
        SavedCampaign(path).save(other)
    tell(other, 10, 1.0)
    SavedCampaign(path).save(other)
    assert rows(SavedCampaign(path).load()) == [[10, 2], [10, 1]]


def test_a_file_without_results_is_still_another_campaigns(tmp_path):
    failed, waiting = pending_at(10), pending_at(10)
    tell(failed, 10, "failed")
    waiting.set_entries([replace(waiting.entries[0], job=1)])
    others = [pending_at(20), failed, start_runs(["z"], LINE), start_runs(["y"], {"a": (0, 5)})]
    for number, stored in enumerate(others):
        SavedCampaign(path := tmp_path / f"{number}.json").save(stored)
        before = path.read_bytes()
        with pytest.raises(ValueError, match=r"Go on with Campaign\.load"):
            SavedCampaign(path).save(pending_at(10))
        assert path.read_bytes() == before
        SavedCampaign(path).save(stored)  # the same script again
    SavedCampaign(path := tmp_path / "mended.json").save(waiting)
    SavedCampaign(path).save(start_runs(["y"], LINE))  # and one whose simulator never worked


def test_the_path_is_resolved_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store = SavedCampaign("c.json")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    store.save(pending_at(1))
    assert list(tmp_path.rglob("c.json")) == [tmp_path / "c.json"]


def test_two_writers_merge(open_store):
    first_store, second_store = open_store(), open_store()
    first, second = first_store.load(), second_store.load()
    tell(first, 10, 1.0)
    tell(first, 50, 2.0)
    first.cancel()
    tell(second, 50.4, 3.0)
    tell(second, 70, "failed")
    for _ in range(2):
        first_store.save(first)
        second_store.save(second)
    for runs in (first, second, open_store().load()):
        assert sorted(rows(runs)) == [[10, 1], [50, 2], [50.4, 3], [70, "failed"]]


def test_writers_at_the_same_moment_lose_nothing(open_store):
    def write(writer):
        store = open_store()
        runs = store.load()
        for i in range(3):
            tell(runs, 25 + writer, float(i))
            store.save(runs)

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(write, range(3)))
    assert sorted(rows(open_store().load())[3:]) == [[25 + writer, i] for writer in range(3) for i in range(3)]


CHANGES = st.lists(st.tuples(st.sampled_from([10, 50, 90, 30]), st.sampled_from([1.0, 2.0, "cancel"])), max_size=4)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(our_changes=CHANGES, their_changes=CHANGES)
def test_a_merge_has_each_result_of_either_side_once(our_changes, their_changes):
    base = pending_at(10, 50, 90)
    ours, theirs = base.copy(), base.copy()
    for runs, changes in ((ours, our_changes), (theirs, their_changes)):
        for a, y in changes:
            if y == "cancel":
                runs.cancel(np.flatnonzero(runs.pending & (runs.x[:, 0] == a)))
            elif [a, y] not in rows(runs):
                tell(runs, a, y)
    told = {change for change in our_changes + their_changes if change[1] != "cancel"}
    untouched = {10, 50, 90} - {a for a, _ in our_changes + their_changes}
    merged = merge(base, ours, theirs)
    assert sorted(zip(merged.x[merged.measured, 0], merged.y[merged.measured, 0], strict=True)) == sorted(told)
    assert sorted(merged.x[merged.pending, 0]) == sorted(untouched)


def test_another_writers_new_space_is_taken_and_two_new_spaces_are_refused(tmp_path):
    SavedCampaign(tmp_path / "c.json").save(pending_at(10))
    stores = [SavedCampaign(tmp_path / "c.json") for _ in range(3)]
    first, second, third = (store.load() for store in stores)
    change_space(first, {"a": (40, 60)})
    stores[0].save(first)
    tell(second, 10, 1.0)
    stores[1].save(second)
    assert (second.space.low, rows(second)) == ([40], [[10, 1]])
    change_space(third, {"a": (0, 5)})
    for _ in range(2):
        with pytest.raises(ValueError, match="both have changed the space"):
            stores[2].save(third)


def test_an_editor_cannot_wipe_out_results_but_can_correct_them(tmp_path):
    (path := tmp_path / "c.csv").write_text("a,y\n10,1\n50,\n")
    store = TableStore(path, ["y"], LINE)
    runs = store.load()
    tell(runs, 50, 2.0)
    tell(runs, 90, 3.0)
    store.save(runs)
    path.write_text("a,y\n50,\n11,1\n70,4\n")  # an old copy: sorted, corrected and added to
    store.save(runs)
    assert path.read_text() == "a,y\n50,2\n11,1\n70,4\n90,3\n"


def test_a_file_system_without_locks_has_one_runner_too_and_forgets_a_killed_one(open_store, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", no_locks)
    path = open_store().path
    marker = path.with_name(f".{path.name}.run.held.lock")
    killed = f"import filelock, os; lock = filelock.SoftFileLock({str(marker)!r}); lock.acquire(); os._exit(0)"
    subprocess.run([sys.executable, "-c", killed], check=True)
    assert marker.exists()
    test_one_runner_at_a_time(open_store)
    open_store().save(pending_at(10, 50, 90))


def test_one_runner_at_a_time(open_store):
    with open_store().claim(), pytest.raises(ValueError, match="Another runner"), open_store().claim():
        pass
    with open_store().claim():
        assert len(open_store().load()) == 3
