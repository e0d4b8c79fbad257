"""Real tables: how well a model of a few rows predicts the others. They come from the folder named by DAL_WILD_DATA."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.preprocessing import MinMaxScaler

import dal_wild as dw
from benchmarks.wild.functions import Array
from benchmarks.wild.peers import botorch_mean, botorch_model
from benchmarks.wild.store import Row

ROWS = (30, 80, 500)  # the numbers of training rows
TRAINING_SIDE = 0.8  # the share of the designs from which training rows are drawn
FREQUENCY_STEP = 100  # BoTorch fits a process for each target, so a spectrum is thinned to 21 frequencies


@dataclass(frozen=True)
class RealTable:
    """A table whose last `n_targets` columns are results."""

    frame: pd.DataFrame
    n_targets: int

    @property
    def inputs(self) -> list[str]:
        return list(self.frame)[: -self.n_targets]

    @property
    def targets(self) -> list[str]:
        return list(self.frame)[-self.n_targets :]

    def has(self, rows: int) -> bool:
        return rows <= TRAINING_SIDE * len(self.frame)

    def split(self, rows: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Training rows, and every row of the designs that are not among them: replicates never straddle the split."""
        rng = np.random.default_rng([seed, rows])
        design = self.frame.groupby(self.inputs).ngroup()
        shuffled = rng.permutation(design.nunique())
        training_side = design.isin(shuffled[: int(TRAINING_SIDE * len(shuffled))])
        train = self.frame[training_side].sample(rows, random_state=rng)
        test = self.frame[~design.isin(design[train.index])]
        return train.reset_index(drop=True), test.reset_index(drop=True)


def real_tables() -> dict[str, RealTable]:
    folder = Path(os.environ["DAL_WILD_DATA"])

    def numbers(file: str) -> pd.DataFrame:
        return pd.DataFrame(np.loadtxt(folder / "uci" / file)).add_prefix("column_")

    building = pd.read_excel(folder / "tables/ENB2012_data.xlsx").dropna(how="all").dropna(axis=1, how="all")
    geometry = pd.DataFrame(pd.read_csv(folder / "adm/sample_g.csv", header=None).to_numpy()).add_prefix("g_")
    spectra = pd.read_csv(folder / "adm/sample_s.csv", header=None).iloc[:, ::FREQUENCY_STEP].add_prefix("s_")
    return {
        "airfoil": RealTable(numbers("airfoil_self_noise.dat"), 1),
        "yacht": RealTable(numbers("yacht_hydrodynamics.data"), 1),
        "building energy": RealTable(building, 2),
        "concrete slump": RealTable(pd.read_csv(folder / "tables/slump_test.data", index_col=0), 3),
        "silver nanoparticles": RealTable(pd.read_csv(folder / "tables/AgNP.csv"), 1),
        "crossed barrel": RealTable(pd.read_csv(folder / "tables/barrel.csv"), 1),
        "perovskite": RealTable(pd.read_csv(folder / "tables/Perovskite.csv"), 1),
        "metamaterial": RealTable(geometry.join(spectra), spectra.shape[1]),
    }


# Each takes the table, its training rows and the inputs of the test rows, and gives a column for each target.
TableModel = Callable[[RealTable, pd.DataFrame, pd.DataFrame], Array]


def campaign(table: RealTable, train: pd.DataFrame, designs: pd.DataFrame) -> Array:
    predicted = dw.Campaign(table.targets, data=train, inputs=table.inputs).predict(designs)
    return predicted[table.targets].to_numpy(float)


def botorch(table: RealTable, train: pd.DataFrame, designs: pd.DataFrame) -> Array:
    scaler = MinMaxScaler().fit(train[table.inputs])
    x = scaler.transform(train[table.inputs])
    models = (botorch_model(x, train[target].to_numpy(float)) for target in table.targets)
    return np.column_stack([botorch_mean(model, scaler.transform(designs)) for model in models])


def extra_trees(table: RealTable, train: pd.DataFrame, designs: pd.DataFrame) -> Array:
    forest = ExtraTreesRegressor(200, random_state=0)
    columns = [forest.fit(train[table.inputs], train[target]).predict(designs) for target in table.targets]
    return np.column_stack(columns)


def score(model: TableModel, table: RealTable, rows: int, seed: int) -> Iterator[Row]:
    """The RMSE over each target's spread in the whole table, as a geometric mean over the targets."""
    train, test = table.split(rows, seed)
    misses = model(table, train, test[table.inputs]) - test[table.targets].to_numpy(float)
    errors = np.sqrt(np.mean(misses**2, axis=0)) / table.frame[table.targets].std().to_numpy()
    yield {"runs": rows, "error": float(np.exp(np.log(errors).mean()))}


# `released` is the same code as `ours`, run with version 0.2.0 of the package first on the path.
TABLE_MODELS: dict[str, TableModel] = {"ours": campaign, "released": campaign, "botorch": botorch, "trees": extra_trees}
