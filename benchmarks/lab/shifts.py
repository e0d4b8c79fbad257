"""Campaigns in which each batch is run on another day, and each day shifts all of its results.

All entrants share the first batch, the shifts and the noise. At the end each recommends one candidate. Its regret is
what that candidate's true result lacks of the best one's, in standard deviations of all candidates' true results.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.jobs import Job, Row
from benchmarks.lab.replay import goal_of
from benchmarks.lab.screens import Screen, screens
from benchmarks.lab.simulated import Response
from benchmarks.tools import Array, baybe_campaign

BATCH = 6
DAYS = 8
SHIFT = 0.5  # the standard deviation of the days' shifts, over that of the candidates' true results
NOISE = 0.1  # likewise, of a simulated laboratory's results. A real screen has its own noise in it already
LARGEST_SCREEN = 2500  # candidates. BayBE takes minutes for each campaign on a larger one


@dataclass(frozen=True)
class Laboratory:
    screen: Screen
    seed: int
    shift: float
    noise: float

    @property
    def target(self) -> str:
        return next(iter(self.screen.aims))

    @property
    def truth(self) -> Array:
        return self.screen.frame[self.target].to_numpy()

    def first_rows(self) -> list[int]:
        return np.random.default_rng(self.seed).choice(len(self.truth), BATCH, replace=False).tolist()

    def measure(self, rows: list[int], day: int) -> pd.DataFrame:
        """These candidates, with their results on that day."""
        shift, *noise = np.random.default_rng([self.seed, day, 1]).normal(size=1 + len(rows))
        results = self.truth[rows] + self.truth.std() * (self.shift * shift + self.noise * np.array(noise))
        return self.screen.pool.iloc[rows].assign(**{self.target: results, "day": f"day {day}"})

    def best_of(self, predictions: Array) -> int:
        return int(np.argmax(predictions * (1 if self.screen.aims[self.target] == "maximize" else -1)))

    def scores(self, recommended: int, predictions: Array) -> Iterator[Row]:
        """The error leaves out any constant, which is a matter of the days."""
        regret = abs(self.truth[self.best_of(self.truth)] - self.truth[recommended]) / self.truth.std()
        yield {"regret": regret, "shape_error": np.std(predictions - self.truth) / self.truth.std()}


def ours(laboratory: Laboratory, knows_days: bool) -> Iterator[Row]:
    import dal_wild as dw

    screen = laboratory.screen
    goal = goal_of(screen.aims)
    left_out = [] if knows_days else ["day"]
    campaign = dw.Campaign(
        laboratory.target,
        data=laboratory.measure(laboratory.first_rows(), 0).drop(columns=left_out).reset_index(drop=True),
        pool=screen.pool,
        inputs=list(screen.pool),
        blocks=["day"] if knows_days else [],
        seed=laboratory.seed,
    )
    for day in range(1, DAYS):
        batch = campaign.ask(BATCH, **goal)
        measured = laboratory.measure(screen.rows_of(batch), day).drop(columns=[*screen.pool, *left_out])
        campaign.tell(batch.assign(**{name: column.to_numpy() for name, column in measured.items()}))
    [recommended] = screen.rows_of(campaign.best(k=1, **goal))
    return laboratory.scores(recommended, campaign.predict(screen.pool)[laboratory.target].to_numpy())


def baybe_with_days(laboratory: Laboratory, day: int) -> Any:
    """A BayBE campaign with the days so far as a `TaskParameter`, of which this `day` is active."""
    from baybe import Campaign
    from baybe.parameters import TaskParameter
    from baybe.searchspace import SearchSpace, SubspaceDiscrete

    plain = baybe_campaign(laboratory.screen.pool, laboratory.screen.aims)
    task = TaskParameter("day", [f"day {each}" for each in range(day + 1)], active_values=[f"day {day}"])
    candidates = laboratory.screen.pool.assign(day=f"day {day}")
    return Campaign(SearchSpace(discrete=SubspaceDiscrete([*plain.parameters, task], candidates)), plain.objective)


def baybe(laboratory: Laboratory, knows_days: bool) -> Iterator[Row]:
    """BayBE recommends the candidate with the best posterior mean.

    It knows nothing of a task without results, so with tasks it plans, and recommends, for the last day that has some.
    """
    from baybe import Settings

    screen = laboratory.screen
    days = [laboratory.measure(laboratory.first_rows(), 0)]
    with Settings(random_seed=laboratory.seed), warnings.catch_warnings(action="ignore"):
        campaign = baybe_campaign(screen.pool, screen.aims)
        while True:
            if knows_days and len(days) > 1:
                campaign = baybe_with_days(laboratory, len(days) - 1)
                campaign.add_measurements(pd.concat(days, ignore_index=True))
            else:
                campaign.add_measurements(days[-1].drop(columns="day"))
            if len(days) == DAYS:
                break
            days.append(laboratory.measure(screen.rows_of(campaign.recommend(BATCH)), len(days)))
        candidates = screen.pool.assign(day=f"day {DAYS - 1}") if knows_days else screen.pool
        predictions = campaign.posterior_stats(candidates, stats=["mean"]).iloc[:, 0].to_numpy()
    return laboratory.scores(laboratory.best_of(predictions), predictions)


PLAYERS: dict[str, Callable[[Laboratory], Iterator[Row]]] = {
    "ours": partial(ours, knows_days=True),
    "without_blocks": partial(ours, knows_days=False),
    "baybe": partial(baybe, knows_days=False),
    "baybe_tasks": partial(baybe, knows_days=True),
}


def simulated_jobs(shift: float, seeds: Iterable[int]) -> Iterator[Job]:
    for seed in seeds:
        laboratory = Laboratory(Response(seed).screen(), seed, shift, NOISE)
        for entrant, player in PLAYERS.items():
            if shift or not entrant.startswith("baybe"):
                yield Job("simulated", entrant, seed, partial(player, laboratory))


def shifted_screen_jobs(use: str, seeds: Iterable[int]) -> Iterator[Job]:
    small = {name: screen for name, screen in screens(use).items() if len(screen.frame) <= LARGEST_SCREEN}
    for seed, (name, screen), (entrant, player) in product(seeds, small.items(), PLAYERS.items()):
        yield Job(name, entrant, seed, partial(player, Laboratory(screen, seed, SHIFT, noise=0.0)))
