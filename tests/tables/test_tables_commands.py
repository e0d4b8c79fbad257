"""Every command works on any mix of kinds of column, and on published tables as they are."""

import os
from copy import deepcopy
from functools import wraps
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dal_wild import Surrogate
from dal_wild.cli.main import main
from dal_wild.tables.setup import start_runs

LAB = Path(os.environ.get("DAL_WILD_DATA", "")) / "lab"
INDEX = pd.read_csv(LAB / "index.csv", index_col="file") if (LAB / "index.csv").exists() else pd.DataFrame()
ROWS = 12
KINDS = {
    "category": lambda rng: rng.permutation(np.resize(["tin", "zinc", "lead"], ROWS)),
    "switch": lambda rng: rng.permutation(np.resize([True, False], ROWS)),
    "levels": lambda rng: rng.permutation(np.resize([0.5, 1, 2], ROWS)),
    "whole": lambda rng: rng.integers(10, 90, ROWS),
    "real": lambda rng: rng.uniform(-1, 1, ROWS),
    "decades": lambda rng: 10 ** rng.uniform(-4, 0, ROWS),
    "unit": lambda rng: [f"{value:.1f} mm" for value in rng.uniform(1, 9, ROWS)],
    "constant": lambda rng: [7] * ROWS,
}


@pytest.fixture(autouse=True, scope="module")
def quickly():
    """Fit each table's model once for all commands, and do not render the chart of `status`."""
    fit, fitted = Surrogate.fit, {}

    def fit_once(model, *data, **options):
        request = joblib.hash((model.get_params(), data, options))
        if request not in fitted:
            fitted[request] = deepcopy(vars(fit(model, *data, **options)))
        vars(model).update(deepcopy(fitted[request]))
        return model

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Surrogate, "fit", wraps(fit)(fit_once))
        patch.setattr("dal_wild.analysis.export.save_chart", lambda chart, stem, _: stem.with_suffix(".png").touch())
        yield


def try_every_command(runs, targets, folder):
    """Run the commands on a table, and check that each answers for all of its inputs."""
    inputs = [name for name in runs if name not in targets]
    table, designs = str(folder / "runs.csv"), str(folder / "designs.csv")
    runs.to_csv(table, index=False)
    runs[inputs].head(3).to_csv(designs, index=False)
    flags = [f"--target={target}" for target in targets]
    flags += [f"--input={name}" for name in inputs]  # in so few rows, a category may seldom repeat

    def answer(command, *more, ending=".csv"):
        output = folder / f"{command}{ending}"
        assert main([command, table, *more, *flags, "-o", str(output)]) == 0
        return pd.read_csv(output) if ending == ".csv" else None

    for found in (answer("suggest", "-k2"), answer("best", "-k1", f"--maximize={targets[0]}")):
        assert len(found) and found[inputs].notna().all(axis=None)
    assert answer("predict", designs)[targets[0]].notna().sum() == 3
    answer("status", ending=".png")
    answer("explain", ending=".html")
    simulator = ["--command", "echo " + " ".join("1" for _ in targets), "--budget=1", "--quiet"]
    assert main(["run", table, *flags, *simulator]) == 0
    assert pd.read_csv(table)[targets].to_numpy()[ROWS:].tolist() == [[1] * len(targets)]


@pytest.mark.parametrize("name", INDEX.index)
def test_a_published_table_is_read_whole_without_a_question(name):
    targets = INDEX.loc[name, "targets"].split(";")
    started, expected = start_runs(targets, data=LAB / name), pd.read_csv(LAB / name)
    assert set(started.space.columns) == set(expected) - set(targets)
    np.testing.assert_allclose(started.y, expected[sorted(targets, key=str.casefold)])


@pytest.mark.parametrize("name", INDEX.index)
def test_every_command_on_a_published_table(name, tmp_path):
    target, *others = INDEX.loc[name, "targets"].split(";")
    try_every_command(pd.read_csv(LAB / name).drop(columns=others).sample(ROWS, random_state=0), [target], tmp_path)


@settings(max_examples=4)
@given(st.lists(st.sampled_from(list(KINDS)), min_size=3, max_size=5), st.integers(0, 99))
@example(["category", "category", "category"], 0)
def test_every_command_on_any_mix_of_columns(tmp_path_factory, kinds, seed):
    rng = np.random.default_rng(seed)
    kinds = [*kinds, "category", "category"]  # so that there are runs left to suggest
    runs = pd.DataFrame({f"x{place}": KINDS[kind](rng) for place, kind in enumerate(kinds)})
    try_every_command(runs.assign(y=rng.normal(size=ROWS)), ["y"], tmp_path_factory.mktemp("mix"))


@given(st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=5), st.integers(0, 99), st.booleans())
def test_any_mix_of_columns_gives_a_space_that_holds_its_runs(kinds, seed, as_pool):
    rng = np.random.default_rng(seed)
    inputs = pd.DataFrame({f"x{place}": KINDS[kind](rng) for place, kind in enumerate(kinds)})
    started = start_runs(["y"], data=inputs.assign(y=rng.normal(size=ROWS)), pool=inputs if as_pool else None)
    assert set(started.space.columns) == set(inputs)
    assert started.x.shape == (ROWS, len(started.space.ordered_names))


def test_an_error_of_ours_does_not_pass_for_bad_input(monkeypatch, capsys, tmp_path):
    (table := tmp_path / "runs.csv").write_text("a,y\n1,2\n3,4\n")
    command = ["suggest", str(table), "--target", "y"]
    assert main([*command, "--ignore", "b"]) == 2
    assert "Traceback" not in capsys.readouterr().err
    in_a_library, in_our_own_line = (lambda *_: pd.Series([1]).any(axis=1)), (lambda *_: ())
    for name, broken in [("reading.find_header", in_a_library), ("layout.read_results", in_our_own_line)]:
        with monkeypatch.context() as patch:
            patch.setattr(f"dal_wild.tables.{name}", broken)
            assert main(command) == 1
        printed = capsys.readouterr().err
        assert "Traceback" in printed and "a fault in dal_wild" in printed
