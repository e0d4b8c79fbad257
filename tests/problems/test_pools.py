"""The twelve large tables, and how a run draws its rows from a table of any size."""

import functools
import http.server
import threading

import cloudpickle
import numpy as np
import pandas as pd
import pooch
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import chisquare
from sklearn.linear_model import LinearRegression

import dal_wild as dw
from dal_wild.benchmark import supply
from dal_wild.errors import InputError, WorkError
from dal_wild.problems import core, pools


def test_the_catalogue_is_the_published_index(pools_data):
    index = pd.read_csv(pools_data / "index.csv")
    published = {row.file: (row.rows, row.inputs, row.use == "develop", row.sha256) for row in index.itertuples()}
    ours = {f"{name}.csv.gz": (*table[:3], table.sha256) for name, table in pools.TABLES.items()}
    assert ours == published


def test_a_table_keeps_every_number_and_its_constant_columns_are_zeros(pools_data):
    numbers = pd.read_csv(pools_data / "sml.csv.gz", header=None, dtype=str).map(float).to_numpy()
    problem = dw.get_problem("sml")
    assert np.array_equal(np.hstack(problem.rows), numbers)
    encoded = problem.space.encode(problem.rows.x)
    assert np.flatnonzero(~encoded.any(axis=0)).tolist() == [2, 20, 21, 22]
    assert np.abs(encoded).max() == 1


def test_a_table_reaches_a_worker_as_its_name(pools_data):
    problem = dw.get_problem("skillcraft")
    sent = cloudpickle.dumps(problem)
    assert len(sent) < 200
    assert cloudpickle.loads(sent).identity == problem.identity


def test_an_unknown_name_lists_the_tables_without_reading_them(monkeypatch):
    monkeypatch.setattr(pools, "public_file", None)
    with pytest.raises(InputError, match="protein"):
        dw.get_problem("protien")


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A folder that is served in place of the public collection, on a machine with no table yet."""
    served = tmp_path / "served"
    served.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(pools, "ADDRESS", f"http://127.0.0.1:{listener.server_port}/{{name}}.gz")
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache" / name)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("DAL_WILD_DATA", raising=False)
        yield served
        listener.shutdown()


def test_a_table_is_downloaded_once_and_a_bad_download_is_not_kept(pools_data, server):
    load = pools.load_table.__wrapped__
    with pytest.raises(WorkError, match=r"404.*pools/skillcraft\.csv\.gz.*DAL_WILD_DATA"):
        load("skillcraft")
    published = (pools_data / "skillcraft.csv.gz").read_bytes()
    (server / "skillcraft.gz").write_bytes(published[:-1])
    with pytest.raises(WorkError, match="SHA256"):
        load("skillcraft")
    (server / "skillcraft.gz").write_bytes(published)
    assert load("skillcraft").rows.x.shape == (3338, 19)
    (server / "skillcraft.gz").unlink()
    assert load("skillcraft").rows.x.shape == (3338, 19)


@given(arrays(float, st.tuples(st.integers(1, 30), st.integers(1, 3)), elements=st.sampled_from([-2, -0.0, 0.0, 1.5])))
def test_designs_and_their_labels_are_those_of_brute_force(x):
    y = np.arange(len(x), dtype=float)[:, None]
    problem = core.TableProblem("table", pools.space_around(x), core.Rows(x, y))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(core, "ROWS_AT_ONCE", 4)
        assert np.array_equal(problem.designs.of_row, np.unique(x, axis=0, return_inverse=True)[1].ravel())
    assert np.array_equal(problem(x), [y[(x == point).all(axis=1)].mean(axis=0) for point in x])


def test_a_small_table_is_drawn_from_as_a_whole_shuffle_would():
    rows = np.arange(0, 600, 3)
    order = supply.in_random_order(len(rows), 50, np.random.default_rng(1))
    assert np.array_equal(rows[order], np.random.default_rng(1).permutation(rows)[:50])


def test_a_large_table_is_put_in_one_fair_order_however_much_is_taken():
    total = 30_000
    whole = supply.in_random_order(total, 10**6, np.random.default_rng(0))
    assert np.array_equal(np.sort(whole), np.arange(total))
    for count in (1, 4000, 12_000):
        assert np.array_equal(supply.in_random_order(total, count, np.random.default_rng(0)), whole[:count])
    tenths = np.histogram2d(np.arange(total), whole, bins=10)[0]
    assert chisquare(tenths.ravel(), ddof=18).pvalue > 0.01


def test_pools_of_a_large_table_are_paired_and_hold_no_labelled_row():
    x = np.random.default_rng(0).normal(size=(40_000, 2))
    problem = core.TableProblem("large", pools.space_around(x), core.Rows(x, x[:, :1] ** 2))
    seen = {2: [], 200: []}
    for gamma, offered in seen.items():

        def spy(context, offered=offered):
            offered.append(context.pool[:, 0])
            assert not np.isin(context.pool[:, 0], context.x[:, 0]).any()
            return range(context.k)

        dw.run_al(problem, spy, gamma, steps=3, learner=LinearRegression())
    assert [len(np.unique(pool)) for pool in seen[200]] == [8000] * 3
    assert all(np.array_equal(small, large[:80]) for small, large in zip(seen[2], seen[200], strict=True))
