import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import auc

import dal_wild as dw
from dal_wild.analysis.claims import (
    CLAIMS,
    Evidence,
    diversity_is_robust,
    diversity_trend,
    losses,
    named_losses,
    no_best_gamma,
)
from dal_wild.analysis.curves import mean_curves, scores
from dal_wild.analysis.export import save_chart, save_table
from dal_wild.analysis.figures import gamma_ranges
from dal_wild.analysis.gamma import over_gamma
from dal_wild.analysis.metrics import NothingLearnedWarning
from dal_wild.analysis.pairing import IncompleteGridWarning, jackknife
from dal_wild.analysis.verdict import verdict
from dal_wild.benchmark.settings import DEFAULTS

GAMMAS = (2, 4, 8, 16, 32, 64)


def made_up(factor, problems=("p",), methods=("a", "b"), gammas=(2, 8), seeds=4, noise=0.1, seed=0):
    """Curves whose error is `factor(problem, method, gamma)` times random's, up to noise."""
    rng, steps = np.random.default_rng(seed), np.arange(6)
    cells = [("random", np.nan), *((method, gamma) for method in methods for gamma in gammas)]
    rows = [
        (p, m, g, s, step, 80 + 40 * step, (1 + s) * (1 if m == "random" else factor(p, m, g)) / (1 + step))
        for p in problems
        for m, g in cells
        for s in range(seeds)
        for step in steps
    ]
    table = pd.DataFrame(rows, columns=["problem", "method", "gamma", "seed", "step", "n_labeled", "mse"])
    table["mse"] *= np.exp(rng.normal(0, noise, len(table)))
    return table.assign(div=np.where(table["step"] > 0, rng.uniform(1, 2, len(table)), np.nan))


def halved(problem, method, gamma):
    return 0.5


@given(seed=st.integers(0, 1000))
def test_metrics_by_brute_force(seed):
    results = made_up(halved, seed=seed).sample(frac=1, random_state=seed)
    row = dw.summarize(results).query("method == 'b' and gamma == 8").iloc[0]
    ours, base = (
        results.query(q).sort_values(["seed", "step"]) for q in ("method == 'b' and gamma == 8", "method == 'random'")
    )

    def area(rows):
        return np.mean([auc(run["n_labeled"], run["mse"]) for _, run in rows.groupby("seed")])

    assert row["nauc"] == pytest.approx(area(ours) / area(base))
    assert row["ndiv"] == pytest.approx(ours["div"].mean() / base["div"].mean())
    logs = np.log(ours["mse"].to_numpy() / base["mse"].to_numpy()).reshape(4, 6)[:, 1:].mean(axis=1)
    expected = np.exp([logs.mean(), *stats.ttest_1samp(logs, 0).confidence_interval()])
    assert list(row[["error_ratio", "error_ratio_low", "error_ratio_high"]]) == pytest.approx(list(expected))
    assert row["final_ratio"] == pytest.approx(stats.gmean(ours["mse"].to_numpy()[5::6] / base["mse"].to_numpy()[5::6]))


def test_the_label_saving_of_a_method_that_learns_twice_as_fast():
    results = made_up(halved, methods=["a"], gammas=[2], noise=0)
    speed = np.where(results["method"] == "random", 1, 2 + 0.05 * (results["seed"] - 1.5))
    summary = dw.summarize(results.assign(mse=np.exp(-speed * results["n_labeled"] / 100))).set_index("method")
    assert summary["label_saving"].to_dict() == {"random": 1, "a": pytest.approx(2, rel=0.01)}
    assert summary.loc["a", "label_saving_low"] < 1.99 < 2.01 < summary.loc["a", "label_saving_high"]


@pytest.mark.parametrize("seed", range(5))
def test_where_nothing_is_learned_nothing_is_saved_and_it_is_said(seed):
    results = made_up(halved, gammas=[2], seed=seed)
    results = results.assign(mse=np.random.default_rng(seed).uniform(1, 1.3, len(results)), test_variance=1.0)
    with pytest.warns(NothingLearnedWarning, match="no better than predicting the mean on 'p'"):
        summary = dw.summarize(results)
    savings = summary.set_index("method")["label_saving"]
    assert savings["random"] == 1
    assert savings.drop("random").isna().all()
    assert "no better than the mean" in verdict(summary)


def test_each_method_is_compared_with_random_under_its_own_conditions():
    def at(members, level, factor):
        results = made_up(lambda *_: factor, ("p", "q"), ["a"], [8], noise=0)
        return results.assign(mse=level * results["mse"], members=members, varied="members")

    results = pd.concat([at(2, 100, 1.5), at(10, 1, 0.5)])
    summary = dw.summarize(results)
    assert summary.query("method == 'a'").groupby("members")["nauc"].mean().tolist() == pytest.approx([1.5, 0.5])
    ranges = over_gamma(summary, "members").iloc[0]
    assert ranges[["best", "worst", "best_members"]].tolist() == pytest.approx([0.5, 1.5, 10])
    assert dw.rank(results).set_index("method").loc["a", "nauc"] == pytest.approx(1)
    assert dw.rank(results, by="members")["method"].tolist() == ["random", "a", "a", "random"]
    assert gamma_ranges(summary, "members").to_dict()["title"]["text"] == "nAUC as members varies"
    with pytest.raises(ValueError, match="no runs on 'p' at members = 2"):
        dw.summarize(results.query("method != 'random' or members == 10"))


def test_a_varied_method_is_ranked_among_the_shipped_ones():
    runs = dw.load_results().query("problem == 'robo' and method == 'qbc_div' and gamma == 8 and step < 4")
    worse = runs.assign(weight=0.9, mse=2 * runs["mse"])
    table = dw.rank(pd.concat([runs.assign(weight=0.5), worse]).assign(varied="weight"), by="weight")
    assert {"random", "gsx", "auto"} < set(table["method"])
    usual, doubled = table.query("method == 'qbc_div'")["nauc"]
    assert doubled == pytest.approx(2 * usual)


def test_a_band_runs_from_the_lowest_seed_to_the_highest():
    start = mean_curves(made_up(halved, noise=0)).query("method == 'a' and gamma == 2 and n_labeled == 80").iloc[0]
    assert start[["low", "mse", "high", "random_low", "random_high"]].tolist() == [0.5, 1.25, 2, 1, 4]


def test_an_interval_that_runs_off_the_axis_is_marked(tmp_path):
    summary = dw.summarize(made_up(halved, gammas=[2], noise=0.001)).assign(ndiv_low=np.nan, ndiv_high=np.nan)
    marks = []
    for table in (summary, summary.assign(nauc_high=[50, 0.6, 1])):
        save_chart(scores(table), tmp_path / "scores.svg")
        marks.append((tmp_path / "scores.svg").read_text(encoding="utf-8").count('aria-roledescription="point"'))
    assert marks == [0, 1]


def test_a_file_holds_what_its_ending_says(tmp_path):
    summary = dw.summarize(made_up(halved, methods=["50%_a&b"], gammas=[2], noise=0))
    save_chart(scores(summary), tmp_path / "fig.pdf")
    save_table(summary[["method", "nauc", "nauc_low", "nauc_high"]], tmp_path / "t.tex")
    assert {path.name for path in tmp_path.iterdir()} == {"fig.pdf", "t.tex"}
    assert (tmp_path / "fig.pdf").read_bytes().startswith(b"%PDF")
    assert r"50\%\_a\&b & 0.50 (0.50--0.50) \\" in (tmp_path / "t.tex").read_text()
    with pytest.raises(ValueError, match="kind of table file"):
        save_table(summary, tmp_path / "t.xlsx")


def test_intervals_of_a_ratio_of_means_cover_it_about_95_percent_of_the_time():
    rng = np.random.default_rng(0)
    base = rng.lognormal(0, 0.3, (4000, 5))
    method = 0.7 * base * rng.lognormal(-0.02, 0.2, base.shape)
    subsets = [np.arange(5), *(np.delete(np.arange(5), i) for i in range(5))]
    found = jackknife([pd.Series(method[:, s].mean(axis=1) / base[:, s].mean(axis=1)) for s in subsets])
    assert 0.92 < ((found["low"] < 0.7) & (found["high"] > 0.7)).mean() < 0.97


def test_one_seed_has_no_interval_and_a_method_that_never_catches_up_no_saving():
    summary = dw.summarize(made_up(lambda *_: 3, seeds=1, noise=0))
    row = summary.iloc[0]
    assert row["nauc"] == pytest.approx(3)
    assert row[["nauc_low", "label_saving"]].isna().all()
    assert "one seed" in verdict(summary)


def test_an_incomplete_grid_is_cut_to_what_is_shared_and_says_so():
    results = made_up(halved, problems=("p", "q"))
    ragged = results.query("not (problem == 'p' and method == 'a' and gamma == 2 and (seed == 3 or step > 3))")
    with pytest.warns(IncompleteGridWarning, match=r"'p' is incomplete.*seeds \[0, 1, 2\], up to step 3"):
        summary = dw.summarize(ragged)
    pd.testing.assert_frame_equal(summary, dw.summarize(results.query("problem == 'q' or (seed < 3 and step <= 3)")))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda r: r[r["method"] != "random"], "relative to 'random'"),
        (lambda r: pd.concat([r, r[:1]]), "twice"),
        (lambda r: r.drop(columns="div"), "lack the columns"),
        (lambda r: r[:0], "no results"),
        (lambda r: r[(r["method"] == "random") == (r["seed"] == 0)], "no seed in common"),
        (lambda r: r.assign(method_id=r["seed"]), "differ in their definition"),
        (lambda r: r.assign(mse=r["mse"].where(r["step"] != 2)), "MSE that is not finite"),
    ],
)
def test_what_cannot_be_compared_is_refused(spoil, cause):
    with pytest.raises(ValueError, match=cause):
        dw.summarize(spoil(made_up(halved)))


def test_gamma_prior_with_and_without_the_problem_itself():
    nauc = {"p": {2: 0.5, 8: 0.9}, "q": {2: 0.7, 8: 0.8}, "r": {2: 1.2, 8: 0.4}}
    ranges = over_gamma(dw.summarize(made_up(lambda p, m, g: nauc[p][g], "pqr", ["a"], noise=0)))
    assert ranges["prior"].tolist() == pytest.approx([0.5, 0.7, 1.2])
    assert ranges["held_out"].tolist() == pytest.approx([0.9, 0.8, 1.2])
    assert ranges["worst_gamma"].tolist() == [8, 8, 2]


def test_the_verdict_sorts_methods_by_their_intervals():
    results = made_up(
        lambda p, m, g: {"good": 0.6, "bad": 2, "same": 1}[m], methods=("good", "bad", "same"), gammas=[8], noise=0
    )
    results.loc[results["method"] == "same", "mse"] *= np.repeat([0.9, 1.1, 0.9, 1.1], 6)
    words = verdict(dw.summarize(results))
    assert "1 of 3 methods beat" in words
    assert "40% lower" in words
    assert words.splitlines()[2:] == [
        "- `good` did better than random.",
        "- `bad` did worse than random.",
        "- `same` came too close to random to call with 4 seeds.",
    ]


def test_the_verdict_on_one_method_is_in_the_singular():
    results = made_up(lambda *_: 2, methods=["mine"], gammas=[8], noise=0)
    assert verdict(dw.summarize(results)).splitlines() == [
        "On `p` at γ = 8, the error of `mine` was 100% higher than with random labels, averaged over the run.",
        "",
        "- `mine` did worse than random.",
    ]


SAFE = ["gsx", "gsxy", "qbc_div"]


def world(factor, trend, noise=0.001):
    """A grid in which nDiv goes as γ to the power `trend` for gsx and gsxy, and the other way for most others."""
    results = made_up(factor, ("sine", "robo", "stack", "other"), DEFAULTS["methods"][1:], GAMMAS, noise=noise)
    powers = {"gsx": trend, "gsxy": trend, "qbc_div": 0.1 if trend > 0 else -2, "qbc_div_den": 0 if trend > 0 else 2}
    power = results["method"].map(powers).fillna(-trend)
    return results.assign(div=results["gamma"].fillna(1) ** power)


def agreeing(problem, method, gamma):
    best = 4 if problem == "other" else 16 if method == "gsxy" else 2
    level, slope = (0.4, 0.05) if method in SAFE else (1.1, 0.3)
    return level * (1 + slope * abs(np.log2(gamma / best)))


def test_the_claims_can_hold_and_can_fail():
    """One world is built to agree with the paper, and one to contradict it."""

    def contrary(problem, method, gamma):
        return 2 * (1 - gamma / 500) if method in SAFE else 0.5 * (1 - gamma / 1000)

    for factor, trend, expected in (
        (agreeing, 1, ["Holds"] * 8),
        (contrary, -1, ["Holds", *["Does not hold"] * 2, "Holds", *["Does not hold"] * 3, "Holds in part"]),
    ):
        evidence = Evidence(world(factor, trend))
        assert [test(evidence).verdict for test in CLAIMS.values()] == expected


def test_the_findings_name_the_methods_in_sentences():
    as_claimed = Evidence(world(agreeing, 1))
    assert losses(as_claimed).measured.endswith("8 of the 11 methods. `gsx`, `gsxy` and `qbc_div` never lost.")
    assert "did not" not in named_losses(as_claimed).measured
    always_better = Evidence(world(halved, 1))
    assert "none of the 11 methods lost to `random`" in losses(always_better).measured
    assert named_losses(always_better).measured == "On the problem that the paper names, no method lost to `random`."


def test_claim_8_needs_the_best_methods_to_spread_their_picks():
    assert diversity_is_robust(Evidence(world(agreeing, -1))).parts == [True, True, True, False]


def test_differences_within_noise_do_not_show_that_no_gamma_is_best():
    evidence = Evidence(world(halved, 1, noise=0.1))
    assert (evidence.ranges.groupby("method")["best_gamma"].nunique() > 1).all()
    assert no_best_gamma(evidence).verdict == "Does not hold"


def test_one_dip_spoils_a_monotone_rise():
    results = world(agreeing, 1)
    results.loc[results.eval("problem == 'stack' and method == 'gsxy' and gamma == 8"), "div"] = 3
    finding = diversity_trend(Evidence(results))
    assert finding.verdict == "Holds in part"
    assert "4 for `gsx`, 3 for `gsxy`" in finding.measured


def test_users_text_stays_text(tmp_path):
    names = ["</script><script>alert(1)</script>", "=1+1"]
    summary = dw.summarize(made_up(halved, methods=names, gammas=[2]))
    save_chart(scores(summary), tmp_path / "chart")
    save_table(summary, tmp_path / "table.csv")
    page = (tmp_path / "chart.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page + (tmp_path / "chart.svg").read_text(encoding="utf-8")
    assert not re.search(r"<script[^>]+src=", page)
    assert "'=1+1" in pd.read_csv(tmp_path / "table.csv")["method"].tolist()
