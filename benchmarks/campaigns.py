"""How well a campaign's defaults work. The real tables come from the folder named by DAL_WILD_DATA."""

import os
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dal_wild as dw
from dal_wild.problems.foil import AIRFOIL
from dal_wild.problems.hydr import YACHT


def real_tables() -> dict[str, tuple[pd.DataFrame, list[str]]]:
    """Each table, with its inputs and then its targets, and the names of the targets."""
    folder = Path(os.environ["DAL_WILD_DATA"]) / "tables"
    building = pd.read_excel(folder / "ENB2012_data.xlsx").dropna(how="all").dropna(axis=1, how="all")
    tables = {
        "airfoil": (pd.DataFrame(AIRFOIL.read(), columns=[*dw.get_problem("foil").space.names, "sound level"]), 1),
        "yacht": (pd.DataFrame(YACHT.read(), columns=[*dw.get_problem("hydr").space.names, "resistance"]), 1),
        "building energy": (building, 2),
        "concrete slump": (pd.read_csv(folder / "slump_test.data", index_col=0), 3),
    }
    return {name: (table, list(table)[-count:]) for name, (table, count) in tables.items()}


def learner() -> dict[str, Any]:
    """Held-out MSE beside a random forest and a Gaussian process with one length scale for each input."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    rows = []
    for name, (table, targets) in real_tables().items():
        inputs = [column for column in table if column not in targets]
        kernel = ConstantKernel() * RBF(np.ones(len(inputs))) + WhiteKernel(0.1)
        process = make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))
        for n, seed in [(80, seed) for seed in range(5)] + [(500, seed) for seed in (5, 6) if len(table) > 500]:
            shuffled = table.sample(frac=1, random_state=seed)
            train, test = shuffled[:n], shuffled[n:]
            ours = dw.Campaign(targets, data=train).predict(test[inputs])
            for target in targets:
                predictions = {"ours": ours[target]} | {
                    peer: model.fit(train[inputs], train[target]).predict(test[inputs])
                    for peer, model in (("forest", RandomForestRegressor(random_state=0)), ("process", process))
                }
                errors = {who: float(np.mean((values - test[target]) ** 2)) for who, values in predictions.items()}
                rows.append({"table": name, "target": target, "rows": n} | errors)
    return {"rows": pd.DataFrame(rows).groupby(["table", "target", "rows"]).mean().reset_index().to_dict("records")}


def coverage() -> dict[str, Any]:
    """After a start of 80 and two batches of 60: the 90% intervals, and the status, on 1,000 uniform points."""
    rows = []
    for name, problem in dw.PROBLEMS.items():
        for seed in range(3):
            targets, inputs = [f"y{i}" for i in range(problem.dim_y)], list(problem.space.names)
            campaign = dw.Campaign(targets, problem.space, seed=seed)
            for k in (80, 60, 60):
                batch = campaign.ask(k)[inputs]
                campaign.tell(batch.join(pd.DataFrame(problem(batch), batch.index, targets)))
            y = problem(x := problem.space.sample(1000, seed))
            predicted = campaign.predict(pd.DataFrame(x, columns=inputs))
            mean, low, high = (predicted[[t + end for t in targets]].to_numpy() for end in ("", "_low", "_high"))
            stated = campaign._surrogate().errors()  # what `status` reports, without the fits for its trend
            ratio = np.sqrt(np.mean(stated**2) / np.mean((mean - y) ** 2))
            rows.append({"problem": name, "covered": np.mean((low <= y) & (y <= high)), "stated_over_true": ratio})
    return {"rows": rows}


def replay() -> dict[str, Any]:
    """The default method against `random`, on 10 seeds: a start of 40 rows and three batches of 40."""
    rows = []
    for name in ("airfoil", "building energy"):
        summary = dw.summarize(dw.replay_table(*real_tables()[name], steps=3, k=40)).query("method != 'random'")
        rows += summary.filter(regex="method|nauc|error_ratio").assign(table=name).to_dict("records")
    return {"rows": rows}


def failures() -> dict[str, Any]:
    """The share of each batch of 20 that fails, on 5 seeds, when `robo` fails in a fifth of its space."""
    robo, shares = dw.get_problem("robo"), []

    def simulator(run: pd.Series) -> Any:
        if run["base"] > 0.2 and run["angle_1"] > 0:
            raise RuntimeError("The arm hit the ceiling.")
        return robo([run])[0]

    for seed in range(5):
        with tempfile.TemporaryDirectory() as folder:
            runs = dw.Campaign(["reach", "height"], robo.space, seed=seed).run(simulator, 100, 20, f"{folder}/c.json")
        shares.append((runs["reach"] == "failed").to_numpy().reshape(5, 20).mean(axis=1))
    return {"by_batch": np.mean(shares, axis=0).tolist()}


CAMPAIGNS: dict[str, Callable[[], dict[str, Any]]] = {
    f"campaign/{check.__name__}": check for check in (learner, coverage, replay, failures)
}
