"""The tests of the paper's statements, in made-up worlds that agree with it, contradict it, or hold only noise."""

import re

import numpy as np
import pandas as pd
import pytest
from made_up_curves import halved, made_up
from scipy import stats

import dal_wild as dw
from dal_wild.analysis.claims import CLAIMS, Evidence, Verdict, findings, likely_reasons, on_the_stand_in, some_above
from dal_wild.methods.registry import OF_THE_PAPER

SAFE = ["gsx", "gsxy", "qbc_div"]
STATEMENTS = {statement.text: statement for statements in CLAIMS.values() for statement in statements}
PROBLEMS = ("sine", "robo", "adm_lite", "third", "other")


def world(factor, trend=1, noise=0.001):
    """A grid in which nDiv goes as γ to the power `trend` for gsx and gsxy, and the other way for most others."""
    results = made_up(factor, PROBLEMS, OF_THE_PAPER, (2, 4, 8, 16, 32, 64), noise=noise)
    powers = {"gsx": trend, "gsxy": trend, "qbc_div": 0.01 if trend > 0 else -2, "qbc_div_den": 0 if trend > 0 else 2}
    power = results["method"].map(powers).fillna(-trend)
    return results.assign(div=results["gamma"].fillna(1) ** power)


def agreeing(problem, method, gamma):
    best = 64 if problem == "other" else 16 if method == "gsxy" else 2
    level, slope = (0.4, 0.05) if method in SAFE else (1.1, 0.3)
    return level * (1 + slope * abs(np.log2(gamma / best)))


def contrary(problem, method, gamma):
    return 2 * (1 - gamma / 1000) if method in SAFE else 0.5 * (1 - gamma / 2000)


def outcomes(results):
    found = findings(Evidence.of(results))
    return {each.text: finding.outcome for of_claim in found.values() for each, finding in of_claim.items()}


@pytest.mark.parametrize("seed", range(20))
def test_some_above_is_a_set_of_t_tests(seed):
    rng = np.random.default_rng(seed)
    logs = rng.normal(rng.uniform(-0.4, 0.3), 0.15, (4, 6))
    means = [logs.mean(axis=1), *(np.delete(logs, i, axis=1).mean(axis=1) for i in range(6))]
    test = stats.ttest_1samp(logs, 0, axis=1)
    if ((test.statistic > 0) & (test.pvalue < 0.05 / 4)).any():
        expected = Verdict.HOLDS
    else:
        expected = Verdict.FAILS if ((test.statistic < 0) & (test.pvalue < 0.05)).all() else Verdict.OPEN
    assert some_above(pd.DataFrame(np.exp(means).T)).outcome is expected


def test_every_statement_can_hold_and_the_stand_in_has_no_say():
    results = world(lambda p, m, g: 7 if p == "adm_lite" else agreeing(p, m, g))
    assert set(outcomes(results).values()) == {Verdict.HOLDS}
    assert on_the_stand_in(results).to_numpy() == pytest.approx(np.full((11, 6), 7), rel=0.01)


def test_every_statement_can_fail():
    found = outcomes(world(contrary, trend=-1))
    assert [text for text, outcome in found.items() if outcome is not Verdict.FAILS] == [
        "γ_prior helps most methods",
        "Some method still loses at its γ_prior",
    ]
    assert STATEMENTS["Some method still loses at its γ_prior"].test(Evidence.of(world(halved))).outcome == "fails"
    each_problem_its_own = world(lambda p, m, g: 0.5 if g == 2 ** (1 + PROBLEMS.index(p)) else 1)
    assert STATEMENTS["γ_prior helps most methods"].test(Evidence.of(each_problem_its_own)).outcome == "fails"


def test_noise_alone_settles_hardly_anything():
    results = world(lambda *_: 1, noise=0.1)
    results["div"] = np.random.default_rng(1).lognormal(0, 0.3, len(results))
    settled = [text for text, outcome in outcomes(results).items() if outcome is not Verdict.OPEN]
    assert len(settled) <= 0.1 * len(STATEMENTS)


@pytest.mark.parametrize(("dip", "expected"), [(0.997, Verdict.OPEN), (0.9, Verdict.FAILS)])
def test_a_step_the_wrong_way_fails_only_beyond_the_noise(dip, expected):
    results = world(agreeing)
    step = results.eval("problem == 'robo' and method == 'gsxy' and gamma == 8")
    results.loc[step, "div"] = 4 * dip * (1 + 0.01 * (results["seed"] - 1.5))
    statement = STATEMENTS["`gsxy` spreads its batches more with every doubling of γ"]
    assert statement.test(Evidence.of(results)).outcome is expected


def test_a_far_gamma_that_leads_within_the_noise_does_not_fail_the_papers():
    results = world(lambda p, m, g: 0.5 if g >= 16 else 0.9, noise=0)
    is_largest = results["gamma"] == 64
    results.loc[is_largest, "mse"] *= results["seed"].map({0: 0.9, 1: 1.05, 2: 0.95, 3: 1.02})
    finding = STATEMENTS["`gsxy` is best near γ = 16"].test(Evidence.of(results))
    assert finding.measured.endswith("64, 64, 64 and 64.")
    assert finding.outcome is Verdict.OPEN


def test_a_reason_is_given_only_if_the_runs_back_it():
    against, with_the_paper = Evidence.of(world(contrary)), Evidence.of(world(agreeing))
    dacs = STATEMENTS["`dacs` is best near γ = 2"]
    [reason] = likely_reasons(dacs, against, {"their density": (against, with_the_paper)})
    assert reason.startswith("With their density, it comes out as the paper says. A γ near 2 is clearly best on 3 of")
    assert likely_reasons(dacs, against, {"their density": (against, against)}) == []
    assert likely_reasons(dacs, against, {"their density": (with_the_paper, with_the_paper)}) == []
    assert likely_reasons(STATEMENTS["`qbc` loses on `sine`"], against, {}) == []  # its batches do collapse
    [reason] = likely_reasons(STATEMENTS["`qbc_div_den` loses on `sine`"], against, {})
    assert reason.endswith("do not collapse: its lowest nDiv on `sine` is 1.00.")


def test_one_seed_settles_nothing_and_is_worded_without_gaps():
    found = findings(Evidence.of(dw.load_results().query("seed == 0 and step <= 10")))
    for finding in (finding for of_claim in found.values() for finding in of_claim.values()):
        assert finding.outcome is Verdict.OPEN
        assert not re.search(r"\bnan\b|[{}]", finding.measured)
