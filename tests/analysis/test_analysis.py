import json
import re
import subprocess
import sys
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_curves import halved, made_up
from PIL import Image, ImageCms, ImageColor
from scipy import stats
from sklearn.metrics import auc

import dal_wild as dw
from dal_wild.analysis import figures
from dal_wild.analysis.curves import learning_curves, mean_curves, scores
from dal_wild.analysis.explorer import explorer_script
from dal_wild.analysis.export import save_chart, save_table
from dal_wild.analysis.figures import gamma_ranges
from dal_wild.analysis.metrics import NothingLearnedWarning, over_gamma
from dal_wild.analysis.pairing import IncompleteGridWarning, jackknife
from dal_wild.analysis.style import SPARE_COLOURS, method_colours
from dal_wild.analysis.verdict import agreement, agreement_in_words, score_table, side_by_side, verdict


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
    assert start[["low", "error", "high", "random_low", "random_high"]].tolist() == [0.5, 1.25, 2, 1, 4]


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


def test_saving_a_chart_loads_neither_the_statistics_nor_the_stored_results():
    """`status` saves a chart, and would pay for them at every start."""
    code = "import sys, dal_wild.analysis.export; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"dal_wild.analysis.pairing", "dal_wild.benchmark.store", "scipy.stats"} & set(loaded)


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
        "- `same` came out behind random, but 4 seeds cannot rule out luck.",
        "- `bad` did worse than random.",
    ]


def test_the_verdict_on_one_method_is_in_the_singular():
    results = made_up(lambda *_: 2, methods=["mine"], gammas=[8], noise=0)
    assert verdict(dw.summarize(results)).splitlines() == [
        "On `p` at γ = 8, the error of `mine` was 100% higher than with random labels, averaged over the run.",
        "",
        "- `mine` did worse than random.",
    ]


def check_sentences(summary):
    """The verdict's headline, its list and the table of scores must tell one story."""
    text, table = verdict(summary), score_table(summary)["nAUC"]
    rows = summary.query("method != 'random'").set_index("method")
    headline = next(line for line in text.splitlines() if line.startswith("On "))
    said = {}
    for names, outcome in re.findall(r"^- (`.*`) ((?:did|came) .*)\.$", text, re.MULTILINE):
        for name in re.findall("`(.*?)`", names):
            assert said.setdefault(name, outcome) is outcome
    assert set(said) == set(rows.index)
    assert not re.search(r"\b(nan|inf|0%|100% lower|1 seeds)", text)

    one_seed = rows["seeds"].iloc[0] == 1
    for name, outcome in said.items():
        value, *ends = map(float, re.findall(r"[\d.]+|inf", table[name]))
        assert bool(ends) != one_seed
        if re.search("better|ahead", outcome):
            assert value <= 1
        if re.search("worse|behind", outcome):
            assert value >= 1
        if outcome.startswith("did"):
            assert ends[1] <= 1 if "better" in outcome else ends[0] >= 1
        elif ends:
            assert ends[0] <= 1 <= ends[1]
    assert ("one seed" in text) == one_seed
    assert not (one_seed and re.search("beat|did better|did worse", text))

    best = re.search("of `(.*?)`", headline)[1]
    assert rows.at[best, "nauc"] == rows["nauc"].min()
    assert ("may be luck" in headline) == ("luck" in said[best])
    assert ("% lower" in headline) == bool(re.search("better|ahead", said[best]))
    if len(rows) > 1:
        winning = "came out ahead of random" if one_seed else "did better than random"
        assert f" {list(said.values()).count(winning)} of {len(rows)} methods " in headline


@pytest.fixture(scope="module")
def study():
    return dw.load_results()


@pytest.mark.parametrize("seeds", [1, 2, 3])
@settings(max_examples=25, deadline=None)
@given(data=st.data())
def test_the_verdict_agrees_with_itself_on_cuts_of_the_study(study, seeds, data):
    def some(column, **size):
        options = sorted(study[column].dropna().unique().tolist())
        return study[column].isin(data.draw(st.lists(st.sampled_from(options), unique=True, **size)))

    one = {"min_size": 1, "max_size": 1}
    kept = some("problem", **one) & some("seed", min_size=seeds, max_size=seeds)
    kept &= some("gamma", **one) | study["gamma"].isna()
    kept &= some("method") | study["method"].isin(["random", "qbc"])
    check_sentences(dw.summarize(study[kept & (study["step"] <= data.draw(st.sampled_from([5, 10, 50])))]))


@pytest.mark.parametrize("seeds", [1, 2, 3])
@settings(max_examples=40, deadline=None)
@given(
    factors=st.lists(st.sampled_from([0.001, 0.5, 0.9, 0.998, 1, 1.002, 1.1, 16]), min_size=1, max_size=4),
    noise=st.sampled_from([0, 0.001, 0.1, 1]),
    seed=st.integers(0, 100),
)
def test_the_verdict_agrees_with_itself_on_made_up_results(seeds, factors, noise, seed):
    named = dict(zip("abcd", factors, strict=False))
    results = made_up(lambda p, m, g: named[m], methods=named, gammas=[8], seeds=seeds, noise=noise, seed=seed)
    check_sentences(dw.summarize(results))


def test_a_lowest_error_that_the_seeds_dispute_is_not_called_a_win():
    results = made_up(halved, methods=["lucky", "steady"], gammas=[8], seeds=2, noise=0)
    results.loc[results["method"] == "lucky", "mse"] *= np.repeat([1.6, 0.1], 6)
    assert verdict(dw.summarize(results)).splitlines() == [
        "On `p` at γ = 8, 1 of 2 methods beat random sampling. The lowest error was that of `lucky`: 70% lower than "
        "with random labels, averaged over the run, but that may be luck.",
        "",
        "- `steady` did better than random.",
        "- `lucky` came out ahead of random, but 2 seeds cannot rule out luck.",
    ]


def test_without_any_error_there_is_no_verdict():
    assert "nothing to compare" in verdict(dw.summarize(made_up(halved, gammas=[8]).assign(mse=0.0)))


def test_two_presets_are_compared_on_the_runs_that_both_have():
    small = {"a": 0.5, "b": 2, "c": 0.5, "d": 0.99}
    large = {"a": 0.8, "b": 3, "c": 2, "d": 1.01}
    laptop = made_up(lambda p, m, g: small[m], "pq", small, seeds=5, noise=0).assign(setup="small")
    laptop.loc[laptop.eval("method == 'a' and (step > 3 or seed > 2)"), "mse"] *= 100  # not in the other's runs
    laptop.loc[laptop.eval("method == 'd' and seed == 0"), "mse"] *= 0.5
    paper = made_up(lambda p, m, g: large[m], "p", large, [8], seeds=3, noise=0).query("step <= 3")
    both = side_by_side({"laptop": laptop, "paper": paper.assign(mse=50 * paper["mse"], setup="large")})
    assert both.query("method == 'a'")["nauc"].tolist() == pytest.approx([0.5, 0.8])
    assert agreement(both)["agree"].tolist() == [True, True, False, False]
    assert agreement_in_words(both).splitlines() == [
        "The presets agree on 2 of the 4 cases. "
        "They agree on 2 of the 3 cases in which neither preset's interval includes 1.",
        "",
        "- **Ahead of `random` with both** (1 case): on `p`, `a` at γ = 8.",
        "- **Ahead with neither** (1 case): on `p`, `b` at γ = 8.",
        "- **Ahead with `laptop` only** (2 cases): on `p`, `c` and `d` at γ = 8.",
        "- **Of those that differ, settled both ways** (1 case): on `p`, `c` at γ = 8.",
    ]
    with pytest.raises(ValueError, match="no runs of a method in common"):
        side_by_side({"laptop": laptop.query("problem == 'q'"), "paper": paper})


def colours_in(spec):
    """Every method and colour that a chart's scales pair."""
    if isinstance(spec, dict):
        if spec.get("field") == "method" and "range" in spec.get("scale", {}):
            yield from zip(spec["scale"]["domain"], spec["scale"]["range"], strict=True)
        spec = list(spec.values())
    for part in spec if isinstance(spec, list) else []:
        yield from colours_in(part)


@pytest.mark.parametrize("methods", [["mine"], ["qbc", "yours"], ["yours", "auto", "mine", "gsx", "qbc"]])
def test_a_method_has_one_colour_whatever_the_chart_and_its_company(methods):
    results = made_up(halved, methods=methods, gammas=[8])
    summary = dw.summarize(results)
    charts = [
        scores(summary),
        learning_curves(results, "p"),
        figures.overview(summary),
        figures.gamma_ranges(summary),
        figures.best_gammas(summary),
        figures.error_and_diversity(summary, "p"),
        figures.gamma_lines(summary, methods, ["p"]),
    ]
    explorer = json.loads(explorer_script(results).rsplit('"explorer"), ', 1)[1].removesuffix(");\n"))
    drawn = [set(colours_in(spec)) for spec in [*(chart.to_dict() for chart in charts), *explorer["panels"].values()]]
    buttons = set(zip(explorer["methods"], explorer["colours"], strict=True))
    alone = {pair for method in [*methods, "random"] for pair in method_colours([method]).items()}
    for pairs in [*drawn, buttons]:
        assert pairs | {("random", "#000000")} == alone


@given(st.sets(st.text(max_size=3), max_size=40))
def test_no_two_methods_share_a_colour_in_any_order(names):
    names = [*dw.METHODS, *names]
    colours = method_colours(names)
    assert len(set(colours.values())) == len(set(names))
    assert method_colours(reversed(names)) == colours


# Without green cones, in linear RGB (Machado, Oliveira and Fernandes 2009).
DEUTERANOPIA = [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]]


def as_seen(colours, vision):
    """The colours in CIELAB, where a distance of about 2 is just noticeable."""
    linear = (np.array([ImageColor.getrgb(colour) for colour in colours]) / 255) ** 2.2
    pixels = 255 * np.clip(linear @ np.transpose(vision), 0, 1) ** (1 / 2.2)
    profiles = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    lab = ImageCms.profileToProfile(Image.fromarray(pixels[None].astype(np.uint8)), *profiles, outputMode="LAB")
    return (np.array([lab.getpixel((at, 0)) for at in range(len(colours))]) - [0, 128, 128]) * [100 / 255, 1, 1]


def test_methods_can_be_told_apart_and_neighbours_also_with_colour_blindness():
    built_in = list(method_colours(dw.METHODS).values())
    assert min(np.linalg.norm(a - b) for a, b in combinations(as_seen(built_in + SPARE_COLOURS, np.eye(3)), 2)) > 20
    for colours in (built_in, SPARE_COLOURS):
        assert min(np.linalg.norm(a - b) for a, b in pairwise(as_seen(colours, DEUTERANOPIA))) > 20


def test_users_text_stays_text(tmp_path):
    names = ["</script><script>alert(1)</script>", "=1+1"]
    summary = dw.summarize(made_up(halved, methods=names, gammas=[2]))
    save_chart(scores(summary), tmp_path / "chart")
    save_table(summary, tmp_path / "table.csv")
    page = (tmp_path / "chart.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page + (tmp_path / "chart.svg").read_text(encoding="utf-8")
    assert not re.search(r"<script[^>]+src=", page)
    assert "'=1+1" in pd.read_csv(tmp_path / "table.csv")["method"].tolist()
