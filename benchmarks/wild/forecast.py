"""Does `status` foresee the error after a doubling? It is tried on the wild benchmark's stored held-out campaigns.

python -m benchmarks.wild.forecast    # does only what stored/wild/forecast.parquet lacks
"""

from collections.abc import Iterator
from functools import partial

import pandas as pd

import dal_wild as dw
from benchmarks.wild.campaigns import TARGET, stored_runs
from benchmarks.wild.functions import Function
from benchmarks.wild.held_out import HELD_OUT
from benchmarks.wild.store import RESULTS, Job, Row, run

SIZES = (20, 40, 100)  # the campaigns' true errors are stored at twice these
SEEDS = (0,)


def forecasts(results: pd.DataFrame, function: Function, seed: int) -> Iterator[Row]:
    """At each size, the forecast beside the `error` that came, both on new results and as shares of the spread."""
    table = stored_runs(results, function, seed)
    came = results.query("case == @function.name and entrant == 'ours' and seed == @seed").set_index("runs")
    for runs in SIZES:
        campaign = dw.Campaign(TARGET, function.bounds, data=table[:runs], seed=seed)
        ahead = campaign.status(trend=False).forecast.loc[TARGET] / function.spread
        yield {
            "runs": runs,
            "noise": function.noise,
            "stated_noise": ahead["noise"],
            "stated": ahead["error"],
            "forecast": ahead["doubled"],
            "error": came.loc[2 * runs, "new_error"],
        }


if __name__ == "__main__":
    held_out = pd.read_parquet(RESULTS / "held_out.parquet")
    done = set(held_out.query("entrant == 'ours'")[["case", "seed"]].itertuples(index=False, name=None))
    cases = [(function, seed) for seed in SEEDS for function in HELD_OUT if (function.name, seed) in done]
    jobs = [Job(function.name, "ours", seed, partial(forecasts, held_out, function, seed)) for function, seed in cases]
    run(jobs, RESULTS / "forecast.parquet")
