import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import auc

import dal_wild as dw
from dal_wild.analysis.claims import CLAIMS, Evidence
from dal_wild.analysis.curves import scores
from dal_wild.analysis.export import save_chart, save_table
from dal_wild.analysis.gamma import over_gamma
from dal_wild.analysis.pairing import IncompleteGridWarning, jackknife
from dal_wild.analysis.verdict import verdict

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
    curve = ours.groupby("n_labeled")["mse"].mean()
    assert row["label_saving"] == 280 / curve.index[curve <= base.query("step == 5")["mse"].mean()][0]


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
    assert re.findall(r"- (\w+).*`(\w+)`", words) == [("Better", "good"), ("Worse", "bad"), ("Too", "same")]


def test_the_claims_can_hold_and_can_fail():
    """One world is built to agree with the paper, and one to contradict it."""
    methods, safe = [name for name in dw.METHODS if name != "random"], ("gsx", "gsxy", "qbc_div")

    def agreeing(problem, method, gamma):
        best = 4 if problem == "other" else 16 if method == "gsxy" else 2
        return (0.4 if method in safe else 1.1) * (1 + 0.2 * abs(np.log2(gamma / best)))

    def verdicts(factor, trend):
        results = made_up(factor, ("sine", "robo", "stack", "other"), methods, GAMMAS, noise=0.003)
        direction = np.where(results["method"].isin(safe), trend, -trend)
        results["div"] *= results["gamma"].fillna(1) ** direction
        return [test(Evidence(results)).verdict for test in CLAIMS.values()]

    assert verdicts(agreeing, 1) == ["Holds"] * 7
    contrary = verdicts(lambda p, m, g: (2 if m in safe else 0.5) * (1 - g / 1000), -1)
    assert contrary == ["Holds", *["Does not hold"] * 2, "Holds", *["Does not hold"] * 3]


def test_users_text_stays_text(tmp_path):
    names = ["</script><script>alert(1)</script>", "=1+1"]
    summary = dw.summarize(made_up(halved, methods=names, gammas=[2]))
    save_chart(scores(summary), tmp_path / "chart")
    save_table(summary, tmp_path / "table.csv")
    page = (tmp_path / "chart.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page + (tmp_path / "chart.svg").read_text(encoding="utf-8")
    assert not re.search(r"<script[^>]+src=", page)
    assert "'=1+1" in pd.read_csv(tmp_path / "table.csv")["method"].tolist()
