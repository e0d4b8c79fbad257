"""Other programs' files are read as they are, given the target. The numbers here are made up."""

import numpy as np
import pandas as pd
import pytest

from dal_wild.space.frames import to_frame
from dal_wild.tables.roles import InDoubt, columns_with, doubts_in
from dal_wild.tables.setup import start_runs

N = 12
RNG = np.random.default_rng(0)
A, B, Y = RNG.uniform(1, 9, (3, N)).round(3)
ROWS = list(zip(A, B, Y, strict=True))


def check(started, inputs):
    assert started.space.ordered_names == inputs
    np.testing.assert_array_equal(started.y[:, 0], Y)


def saved(folder, lines):
    (folder / "export.txt").write_text("\n".join(lines) + "\n")
    return folder / "export.txt"


@pytest.mark.parametrize("interface", ["NO_ID", "0"])
def test_dakota(tmp_path, interface):
    header = f"%eval_id interface {'x1':>14} {'x2':>14} {'response_fn_1':>14} "
    lines = [f"{run:<8} {interface:>9} {a:14} {b:14} {y:14} " for run, (a, b, y) in enumerate(ROWS, 1)]
    started = start_runs(["response_fn_1"], data=saved(tmp_path, [header, *lines]))
    check(started, ["x1", "x2"])
    assert started.left_out == dict.fromkeys(["%eval_id", "interface"], "Dakota's bookkeeping")


@pytest.mark.parametrize("form", ["frame", "file", "two levels"])
def test_optuna(tmp_path, form):
    start = pd.Series(pd.date_range("2026-03-02 09:00:00.25", periods=N + 3, freq="97s"))
    duration = pd.to_timedelta(np.arange(N + 3) * 1.37 + 20, "s")
    trials = pd.DataFrame({"number": RNG.permutation(40)[: N + 3], "value": [*Y, None, 0.001, None]})
    trials = trials.assign(datetime_start=start, datetime_complete=start + duration, duration=duration)
    trials = trials.assign(params_seed=np.arange(N + 3) % 3, params_loss=[*A, 1, 2, 3], user_attrs_epochs=range(N + 3))
    trials["state"] = ["COMPLETE"] * N + ["FAIL", "PRUNED", "RUNNING"]
    trials.to_csv(tmp_path / "trials.csv")
    if form == "two levels":
        trials.columns = pd.MultiIndex.from_tuples([name.partition("_")[::2] for name in trials])
    started = start_runs(["value"], data=tmp_path / "trials.csv" if form == "file" else trials)
    assert [name.replace(" ", "_") for name in started.space.ordered_names] == ["params_seed", "params_loss"]
    assert started.failed.tolist() == [False] * N + [True, True, False]
    assert np.nanmin(started.y) == Y.min() and "pruned, so it counts as failed" in started.describe()


def after_one_question(targets, data):
    with pytest.raises(InDoubt) as question:
        start_runs(targets, data=data)
    started = start_runs(targets, data=data, **question.value.arguments)
    assert set(columns_with(question.value.roles, "input")) >= set(started.space.names)
    return started


def test_scikit_learn():
    from sklearn.model_selection import GridSearchCV
    from sklearn.tree import DecisionTreeRegressor

    grid = {"max_depth": [1, 2, 3], "splitter": ["best", "random"]}
    results = pd.DataFrame(GridSearchCV(DecisionTreeRegressor(), grid, cv=2).fit(np.c_[A, B], Y).cv_results_)
    started = after_one_question(["mean_test_score"], results)
    assert started.space.ordered_names == ["param_max_depth", "param_splitter"]


def test_mlflow():
    ids, start = (
        [f"{run * 0x9E3779B1:x}" for run in range(1, N + 1)],
        pd.date_range("2026-02-03", periods=N, freq="min"),
    )
    page = {"Start Time": start, "Duration": [f"{value}s" for value in B], "Run ID": ids, "Status": "FINISHED"}
    page |= {"Source Type": "LOCAL", "Source Name": "train.py"}
    downloaded = after_one_question(["rmse"], pd.DataFrame({**page, "depth": A, "rmse": Y}))
    check(downloaded, ["depth"])
    assert downloaded.left_out["Source Type"] == downloaded.left_out["Source Name"] == "MLflow's bookkeeping"
    found = {"run_id": ids, "experiment_id": 3, "status": "FINISHED", "artifact_uri": ids, "start_time": start}
    found |= {"metrics.mae": B, "metrics.rmse": Y, "params.depth": A.astype(str), "tags.mlflow.user": "ab"}
    check(after_one_question(["metrics.rmse"], pd.DataFrame(found)), ["params.depth"])


@pytest.mark.parametrize("target", ["Power (W)", "Total heat flux, x component (W/m^2), Point: (0, 1)"])
@pytest.mark.parametrize("form", ["csv", "text"])
def test_comsol(tmp_path, form, target):
    names = ["wall thickness (mm)", "Inlet velocity at port 1 (m/s)", target]
    about = {"Model": "fin.mph", "Version": "COMSOL 6.2", "Date": "Mar 2 2026, 09:30", "Table": "Table 1 - Sweep"}
    if form == "csv":
        lines = [f'% {name},"{value}"' for name, value in about.items()]
        lines += [f'% {names[0]},{names[1]},"{target}"', *(f"{a},{b},{y}" for a, b, y in ROWS)]
    else:
        lines = [f"% {name + ':':<20}{value}" for name, value in about.items()]
        lines += [f"% {names[0]:<23}{names[1]} {target}", *(f"{a:<25}{b:<31}{y}" for a, b, y in ROWS)]
    check(start_runs([target], data=saved(tmp_path, lines)), names[:2])


def test_a_name_may_start_with_a_per_cent_sign(tmp_path):
    lines = ["% water,heat,y", *(f"{a},{b},{y}" for a, b, y in ROWS)]
    check(start_runs(["y"], data=saved(tmp_path, lines)), ["% water", "heat"])


def test_surf(tmp_path):
    solvents = {"methanol": ("67-56-1", "CO"), "water": ("7732-18-5", "O"), "none": (None, None)}
    reactions = pd.DataFrame({"rxn_id": "plate_1", "vial": [row + column for row in "ABC" for column in "1234"]})
    reactions = reactions.assign(source_type="ELN", rxn_type="Suzuki", temperature_deg_c=A, time_h=18)
    for name, part in [("cas", 0), ("name", None), ("smiles", 1)]:
        reactions[f"solvent_1_{name}"] = [key if part is None else ids[part] for key, ids in solvents.items()] * 4
    reactions = reactions.assign(**{"startingmat_1_area%": B}, product_1_smiles="CC", product_1_ms=B + 200)
    reactions = reactions.assign(product_1_yield=Y, product_1_yieldtype="LCMS", provenance="lab 2", procedure=None)
    reactions.to_csv(tmp_path / "surf.txt", sep="\t", index=False)
    started = start_runs(["product_1_yield"], data=tmp_path / "surf.txt")
    check(started, ["temperature_deg_c", "time_h", "solvent_1_name"])  # the name is the one that is always filled
    assert (list(started.space.followers), started.constants) == (
        ["solvent_1_cas", "solvent_1_smiles"],
        {"rxn_type": "Suzuki"},
    )


def test_surf_from_the_literature():
    """Many substrates, a missing CAS number, slots that are left empty, and a concentration with gaps."""
    rows = np.arange(240)
    reactions = pd.DataFrame({"rxn_id": [f"lit_{row}" for row in rows], "temperature_deg_c": 20 + rows * 7 % 80})
    reactions["concentration_mol_l"] = np.where(rows % 7, 0.1 + rows % 3, np.nan)
    reactions["startingmat_1_cas"] = [f"{50 + row // 2}-11-2" if row else None for row in rows]
    reactions["startingmat_1_smiles"] = [f"C{'C' * (row // 2)}#N" for row in rows]
    reactions["reagent_1_cas"] = np.array(["7664-93-9", None, "7722-84-1"])[rows % 3]
    reactions["reagent_1_eq"] = np.where((rows % 3 == 1) | (rows == 2), np.nan, 1 + rows % 4)
    reactions["solvent_1_cas"] = [None, *np.array(["67-56-1", "67-68-5"])[rows[1:] % 5 % 2]]
    reactions = reactions.assign(product_1_smiles=reactions["startingmat_1_smiles"] + "O", product_1_yield=rows % 90)
    started = start_runs(["product_1_yield"], data=reactions)
    inputs = ["temperature_deg_c", "concentration_mol_l", "startingmat_1_smiles", "reagent_1_cas", "reagent_1_eq"]
    inputs.append("solvent_1_cas")
    assert started.unrecorded.sum() == 35 + 1  # the concentrations, and one amount
    assert (started.space.ordered_names, len(started)) == (inputs, 240)
    assert len(started.space.categories("startingmat_1_smiles")) == 120
    new = to_frame(started.space, started.space.sample(30, seed=0))
    assert new["reagent_1_eq"].isna().equals(new["reagent_1_cas"] == "none")


@pytest.mark.parametrize("corner", ["NAME", "", None])
def test_summit(tmp_path, corner):
    data = pd.DataFrame(
        {"base": ["DBU", "TEA"] * 6, "lamp": B, "ton": Y / B, "yld": Y, "strategy": ["LHS", "SOBO"] * 6}
    )
    data = data[["base", "lamp", "yld", "ton", "strategy"]]
    kinds = ["DATA", "METADATA", "DATA", "DATA", "METADATA"]
    data.columns = pd.MultiIndex.from_arrays([data.columns, kinds], names=[corner, "TYPE"])
    if corner is not None:
        data.to_csv(tmp_path / "summit.csv")
    source = data if corner is None else tmp_path / "summit.csv"
    with pytest.raises(InDoubt) as question:
        start_runs(["yld"], data=source)
    assert list(doubts_in(question.value.roles)) == ["ton"]
    check(start_runs(["yld"], data=source, ignore=["ton"]), ["base"])
