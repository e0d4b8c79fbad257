"""Real screens and campaigns, beside BayBE. The tables come from the folder named by DAL_WILD_DATA.

    python -m benchmarks.lab.run develop_screens --entrants ours --seeds 100 101 --results scratch
    python -m benchmarks.lab.run report_screens                              # once the design is settled
    BAYBE_PYTHON -m benchmarks.lab.run report_screens --entrants baybe

BayBE needs an environment of its own: `pip install baybe==0.15.0 filelock moocore pyarrow`.

screens       how soon the best run is found, by a table's first target
fronts        the same with all its targets, by hypervolume
descriptors   `screens` on five times the starts, with real and with useless descriptors of the categories
predictions   the error at 30 and 80 training rows
transfer      a new aryl halide, with and without old runs of two others
steels        Matbench's five folds

shifts            simulated laboratories whose days differ. BayBE enters as `baybe` and as `baybe_tasks`
no_shifts         the same laboratories with days that do not differ
shifted_screens   the real screens, with shifts added
intervals         how many new results lie in the 90% interval
passes            the log loss on yes-or-no results
chances           the chance that `best` states, beside the truth
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import product

from benchmarks import STORED
from benchmarks.jobs import Job, Suite, main
from benchmarks.lab import honesty, replay, shifts, transfer
from benchmarks.lab.screens import Screen, fronts, lab_tables, screens
from benchmarks.lab.steels import steels_jobs
from benchmarks.tables import table_jobs

ROWS = (30, 80)
DESCRIBED = "direct_arylation"  # the table that has real descriptors
# The three halides of buchwald_a are also among the fifteen of aryl_halides.
TRANSFER_TABLES = {"develop": "buchwald_a", "report": "aryl_halides"}


def replay_jobs(
    read: Callable[[], Mapping[str, Screen]], players: Mapping[str, replay.Player], seeds: Iterable[int]
) -> Iterator[Job]:
    for seed, (name, screen), (entrant, player) in product(seeds, read().items(), players.items()):
        yield Job(name, entrant, seed, partial(replay.replay, player, screen, seed))


def descriptor_jobs(use: str, seeds: Iterable[int]) -> Iterator[Job]:
    if use == "report":
        tables = {DESCRIBED: screens(use)[DESCRIBED]}
        players = {"none": replay.ours, "real": replay.real_descriptors, "shuffled": replay.shuffled_descriptors}
    else:
        tables = {name: screen for name, screen in screens(use).items() if replay.categories_of(screen)}
        players = {"useless": replay.random_descriptors}
    return replay_jobs(lambda: tables, players, seeds)


def transfer_jobs(use: str, seeds: Iterable[int]) -> Iterator[Job]:
    name = TRANSFER_TABLES[use]
    whole = screens(use)[name]
    for seed, (entrant, player) in product(seeds, transfer.PLAYERS.items()):
        yield Job(name, entrant, seed, partial(transfer.transfer, player, whole, seed))


def suites(use: str, seeds: range) -> dict[str, Suite]:
    front_players = {name: player for name, player in replay.PLAYERS.items() if name != "released"}
    laboratories = range(seeds.start, seeds.start + 2 * len(seeds))
    return {
        f"{use}_shifts": Suite(partial(shifts.simulated_jobs, shifts.SHIFT), laboratories),
        f"{use}_no_shifts": Suite(partial(shifts.simulated_jobs, 0.0), laboratories),
        f"{use}_shifted_screens": Suite(partial(shifts.shifted_screen_jobs, use), seeds[:4]),
        f"{use}_intervals": Suite(honesty.interval_jobs, laboratories),
        f"{use}_passes": Suite(honesty.pass_jobs, laboratories),
        f"{use}_chances": Suite(honesty.chance_jobs, laboratories),
        f"{use}_screens": Suite(partial(replay_jobs, partial(screens, use), replay.PLAYERS), seeds),
        f"{use}_fronts": Suite(partial(replay_jobs, partial(fronts, use), front_players), seeds[:10]),
        f"{use}_descriptors": Suite(partial(descriptor_jobs, use), range(seeds.start, seeds.start + 5 * len(seeds))),
        f"{use}_predictions": Suite(partial(table_jobs, partial(lab_tables, use)), seeds[:3], ROWS),
        f"{use}_transfer": Suite(partial(transfer_jobs, use), seeds),
    }


SUITES = suites("develop", range(100, 105)) | suites("report", range(20)) | {"steels": Suite(steels_jobs, [0])}

if __name__ == "__main__":
    main(SUITES, __doc__, STORED / "lab")
