"""`compare`, `rank` and the tables of a report, against SciPy and against results whose answers are known."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from made_up_curves import halved, made_up
from scipy import stats

import dal_wild as dw
from dal_wild.analysis import comparison, figures
from dal_wild.analysis.comparison import paired_scores, win_matrix
from dal_wild.analysis.curves import overlaid_curves
from dal_wild.analysis.export import save_chart
from dal_wild.analysis.latex import as_text
from dal_wild.analysis.pairing import IncompleteGridWarning, corrected, jackknife, p_values
from dal_wild.analysis.tables import cost_table, results_in_latex, results_table

pytestmark = pytest.mark.filterwarnings("error::dal_wild.analysis.pairing.IncompleteGridWarning")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("metric", "steps"), [("error_ratio", "step > 0"), ("final_ratio", "step == 5")])
def test_compare_is_a_paired_t_test_with_bonferronis_correction(metric, steps, seed):
    factors = {"a": 0.8, "b": 0.85, "c": 0.6}
    results = made_up(lambda p, m, g: factors[m], "pqr", factors, seeds=6, noise=0.2, seed=seed)
    table = dw.compare(results, "a", metric).set_index("rival")
    rows = results.query(steps)
    logs = np.log(rows["mse"]).groupby([rows["method"], rows["problem"], rows["seed"]]).mean()
    assert set(table.index) == {"b", "c", "random"}
    for rival, row in table.iterrows():
        test = stats.ttest_rel(logs["a"].groupby("seed").mean(), logs[rival].groupby("seed").mean())
        ends = np.exp(test.confidence_interval(1 - 0.05 / 3))
        assert row["p"] == pytest.approx(min(1, 3 * test.pvalue))
        assert [row["ratio_low"], row["ratio_high"]] == pytest.approx(ends)
        by_problem = [stats.ttest_rel(logs["a", problem], logs[rival, problem]) for problem in "pqr"]
        signs = [np.sign(each.statistic) * (each.pvalue < 0.05) for each in by_problem]
        assert row[["wins", "ties", "losses"]].tolist() == [signs.count(-1), signs.count(0), signs.count(1)]


@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_among_equal_methods_a_false_lead_is_found_little_more_than_one_time_in_twenty(seeds):
    """nAUC is a ratio of means, for which the t test is approximate: it gives 5.4%, 7.0% and 6.4% here."""
    rng, trials, rivals = np.random.default_rng(0), 10_000, 8
    areas = rng.lognormal(0, 0.5, (trials, 1, seeds)) * rng.lognormal(0, 0.3, (trials, 1 + rivals, seeds))
    subsets = [np.arange(seeds), *(np.delete(np.arange(seeds), i) for i in range(seeds))]
    means = np.stack([areas[..., kept].mean(axis=2) for kept in subsets], axis=2)
    ratios = pd.DataFrame((means[:, :1] / means[:, 1:]).reshape(-1, 1 + seeds))
    is_found = p_values(ratios, rivals) < 0.05
    ends = jackknife(ratios, corrected(rivals))
    assert is_found.equals((ends["low"] > 1) | (ends["high"] < 1))
    assert 0.04 < is_found.to_numpy().reshape(trials, rivals).any(axis=1).mean() < 0.075


def test_compare_rank_and_the_matrix_of_wins_agree():
    factors = {"a": (0.5, 0.9, 0.7), "b": (0.7, 0.6, 0.8), "c": (1.5, 0.3, 1.2)}
    results = made_up(lambda p, m, g: factors[m]["pqr".index(p)], "pqr", factors, noise=0.02)
    nauc = dw.rank(results, alone=True).set_index("method")["nauc"]
    matrix = win_matrix(paired_scores(results))
    for method in nauc.index:
        table = dw.compare(results, method).set_index("rival")
        assert table["ratio"].tolist() == pytest.approx((nauc[method] / nauc[table.index]).tolist())
        assert table["wins"].tolist() == matrix.loc[method, table.index].tolist()
        assert table["losses"].tolist() == matrix.loc[table.index, method].tolist()
    assert (matrix.at["a", "b"], matrix.at["b", "a"], matrix.at["a", "c"]) == (2, 1, 2)


def test_a_copy_ties_and_one_seed_decides_nothing():
    results = made_up(halved, methods=["a"])
    results = pd.concat([results, results.query("method == 'a'").assign(method="copy")])
    row = dw.compare(results, "a").set_index("rival").loc["copy"]
    assert row[["ratio", "p", "wins", "ties", "losses"]].tolist() == [1, 1, 0, 1, 0]
    one_seed = dw.compare(results.query("seed == 0"), "a")
    assert one_seed[["p", "ratio_low"]].isna().all(axis=None)
    assert one_seed["ties"].tolist() == [1, 1]


def test_a_method_that_ran_only_at_the_easy_gamma_does_not_outrank_a_better_one():
    nauc = {"better": {2: 0.9, 8: 0.5}, "lucky": {2: np.nan, 8: 0.6}}
    results = made_up(lambda p, m, g: nauc[m][g], "pq", nauc, noise=0).dropna(subset="mse")
    with pytest.warns(IncompleteGridWarning, match=r"at γ = 8\. There are no runs of `lucky` at γ = 2\. To add"):
        table = dw.rank(results, alone=True)
    assert table["method"].tolist() == ["better", "lucky", "random"]
    assert table["nauc"].tolist() == pytest.approx([0.5, 0.6, 1])
    assert table["at_gamma"].tolist() == ["8", "8", ""]
    against = dw.compare(results, "better").set_index("rival")
    assert against["ratio"].to_dict() == pytest.approx({"lucky": 0.5 / 0.6, "random": 0.7})
    by_gamma = dw.rank(results, by="gamma", alone=True).groupby("gamma")["method"].agg(list)
    assert by_gamma.to_dict() == {2: ["better", "random"], 8: ["better", "lucky", "random"]}


def test_the_stand_in_enters_no_mean_unless_it_is_alone():
    results = made_up(lambda p, m, g: 3 if p == "adm_lite" else 0.5, ["p", "adm_lite"], ["a"], noise=0)
    assert dw.rank(results, alone=True).iloc[0][["nauc", "problems"]].tolist() == [0.5, 1]
    assert dw.compare(results, "a")[["ratio", "losses"]].to_numpy().tolist() == [[0.5, 0]]
    assert dw.rank(results, by="problem", alone=True).query("method == 'a'")["nauc"].tolist() == pytest.approx([3, 0.5])
    assert dw.compare(results.query("problem == 'adm_lite'"), "a")["ratio"].item() == pytest.approx(3)
    row = results_table(paired_scores(results)).loc["a"]
    assert list(row.items()) == [("p", 0.5), ("mean", 0.5), ("adm_lite", pytest.approx(3))]


def test_the_default_ranking_has_every_method_on_the_same_cases():
    table = dw.rank()
    assert set(table["method"]) == set(dw.load_results()["method"])
    assert set(table["problems"]) == {7}
    assert len(set(table["at_gamma"]) - {""}) == 1


@pytest.fixture
def mine(monkeypatch):
    """Runs of a method on `p`, which a made-up shipped study has, and on `beam`, which it lacks."""
    results = made_up(halved, ["p", "beam"], ["mine", "gsx", "qbc"])
    results = results.assign(setup=results["problem"], method_id=results["method"])
    study = results.query("problem == 'p' and method != 'mine' and not (method == 'qbc' and gamma == 8)")
    monkeypatch.setattr(comparison, "load_results", lambda **_: study)
    return results.query("method == 'mine' or (method == 'random' and problem == 'beam')")


def warnings_of(function, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table = function(*arguments)
    assert {each.filename for each in caught} == {__file__}
    return table, " ".join(str(each.message) for each in caught)


def test_with_a_problem_of_ones_own_the_rivals_stay_and_what_they_lack_is_said(mine):
    table, said = warnings_of(dw.rank, mine)
    assert set(table["method"]) == {"mine", "gsx", "qbc", "random"}
    assert "ranked on `p` at γ = 2." in said
    assert "no runs of `gsx` on `beam`." in said
    table, said = warnings_of(dw.compare, mine, "mine")
    problems = table.set_index("rival")[["wins", "ties", "losses"]].sum(axis=1)
    assert problems.to_dict() == {"gsx": 1, "qbc": 1, "random": 2}
    assert "no runs of `qbc` on `beam`, or at γ = 8." in said


@pytest.mark.parametrize("cut", ["gamma != 2 and problem == 'p'", "problem == 'beam'"])
def test_a_rival_without_any_shared_case_is_named(mine, cut):
    for function, arguments in ((dw.rank, ()), (dw.compare, ("mine",))):
        table, said = warnings_of(function, mine.query(cut), *arguments)
        assert "qbc" not in table.iloc[:, 0].tolist()
        assert "`qbc`" in said


def test_the_measure_can_be_chosen_and_an_older_run_is_named():
    results = made_up(halved, methods=["a"], noise=0)
    results["max_error"] = results["mse"].mask(results["method"] == "a", 4 * results["mse"])
    assert dw.compare(results, "a", measure="max_error")["ratio"].item() == pytest.approx(2)
    assert dw.rank(results, alone=True, measure="max_error")["method"].tolist() == ["random", "a"]
    by_mse, by_largest = (dw.summarize(results, measure).iloc[0] for measure in ("mse", "max_error"))
    assert (by_largest["nauc"], by_largest["final_mse"]) == pytest.approx((2, by_mse["final_mse"]))
    results.loc[results["method"] == "random", "max_error"] = np.nan
    with pytest.raises(ValueError, match="runs of random have not recorded the largest error"):
        dw.compare(results, "a", measure="max_error")
    with pytest.raises(ValueError, match="have not recorded the mean absolute error"):
        dw.rank(results, alone=True, measure="mae")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mien"], "Did you mean 'mine'"),
        (["mine", "mae"], "Unknown metric"),
        (["mine", "nauc", "r"], "Unknown measure"),
    ],
)
def test_a_wrong_name_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        dw.compare(made_up(halved, methods=["mine"]), *arguments)


def test_the_results_table_has_even_decimals_and_the_best_in_bold():
    nauc = {"a_1": {"p": 0.5, "q": 1.25}, "b": {"p": 0.5002, "q": 0.75}}
    table = results_table(paired_scores(made_up(lambda p, m, g: nauc[m][p], "pq", nauc, noise=0)))
    assert [line for line in results_in_latex(table, "").splitlines() if " & " in line] == [
        r"Method & p & q & Mean \\",
        r"b & \textbf{0.500} & \textbf{0.750} & \textbf{0.625} \\",
        r"a\_1 & \textbf{0.500} & 1.250 & 0.875 \\",
        r"random & 1.000 & 1.000 & 1.000 \\",
    ]


def test_a_column_has_one_number_of_decimals_and_a_header_in_words():
    table = pd.DataFrame({"error_ratio": [0.5, 0.998], "best_gamma": [2.0, np.nan], "p": [1e-9, 0.25]})
    assert as_text(table).to_dict("list") == {
        "Error ratio": ["0.500", "0.998"],
        "Best γ": ["2", "–"],
        "Corrected p": ["<0.001", "0.250"],
    }


def test_costs_are_on_the_clock_only_if_no_run_has_processor_time():
    runs = made_up(halved, gammas=[2]).assign(timings=json.dumps({"select": 1, "train": 4}))
    assert cost_table(runs).iloc[0, 1:].to_dict() == {
        "select_ms": 200,
        "train_ms": 800,
        "select_over_train": 0.25,
        "steps": 5,
    }
    runs.loc[runs["method"] == "b", "timings"] = json.dumps({"select": 9, "select_cpu": 2, "train_cpu": 4})
    times = cost_table(runs).set_index("method")["select_cpu_ms"]
    assert times.dropna().to_dict() == {"b": 400}


def test_overlaid_curves_fit_a_column_and_draw_every_method(tmp_path):
    factors = {name: 0.3 + 0.1 * place for place, name in enumerate(["a", "b", "c", "d", "e", "f", "mine"])}
    results = made_up(lambda p, m, g: factors[m], methods=factors, noise=0)
    save_chart(overlaid_curves(results, "p", 8, ["mine"]), tmp_path / "curves.svg")
    svg = (tmp_path / "curves.svg").read_text(encoding="utf-8")
    lines = [path for path in svg.split("<path ") if 'aria-roledescription="line mark"' in path]
    assert 'width="234"' in svg.split(">")[0]
    assert len(lines) == len(factors) + 1
    assert ["method: mine" in line for line in lines if 'stroke-width="2.4"' in line] == [True]
    assert [f">{name}</text>" in svg for name in ("mine", "d", "e", "2 others")] == [True, True, False, True]


def test_the_overview_says_which_gamma_it_shows_and_whom_it_leaves_out():
    results = made_up(halved)
    title = figures.overview(dw.summarize(results.query("gamma != 2"))).title
    assert title["text"] == "Mean error at γ = 8"
    assert "no γ" not in " ".join(title["subtitle"])
    title = figures.overview(dw.summarize(results.query("gamma != 2 or method == 'a'"))).title
    assert title["subtitle"][-1].endswith("not shown: b.")
