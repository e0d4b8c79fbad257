"""Operating windows, against boxes that are known in closed form, and against the functions that gave the runs."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.linear_model import LinearRegression

import dal_wild as dw
from dal_wild.cli.main import main
from dal_wild.goals.boxes import Layout, Safety, largest_box
from dal_wild.goals.margins import weighted_quantile
from dal_wild.space.frames import to_frame

pytestmark = pytest.mark.filterwarnings("error")

SQUARE = {"a": [0, 10], "b": [0, 10]}


def campaign_on(space, formula, runs=40, noise=0.0, seed=0, **options):
    read = dw.Space.read(space)
    table = to_frame(read, read.sample(runs, seed))
    table["y"] = formula(table) + noise * np.random.default_rng(seed).normal(size=runs)
    return dw.Campaign("y", space, data=table, **options)


def corners_of(window):
    ranges = window[["low", "high"]].dropna()
    return pd.DataFrame(product(*ranges.to_numpy()), columns=ranges.index)


def hill(table):
    return 10 - ((table["a"] - 5) / 4) ** 2 - ((table["b"] - 5) / 2) ** 2


@pytest.mark.parametrize("dim", [1, 2, 3, 6])
@pytest.mark.parametrize("seed", range(3))
def test_the_box_in_an_ellipsoid_is_the_known_one(dim, seed):
    rng = np.random.default_rng(seed)
    half_axes = rng.uniform(1, 4, dim)

    def margin(x):
        return (((x - 5) / half_axes) ** 2).sum(axis=1) - 1

    space = dw.Space({f"x{i}": (0, 10) for i in range(dim)})
    start = 5 + half_axes * rng.uniform(-0.5, 0.5, dim) / np.sqrt(dim)
    box = largest_box(Layout(space, start), Safety(margin, margin))
    corners = box.at(np.array(list(product([0.0, 1.0], repeat=dim))))
    assert margin(corners).max() <= 0
    assert np.ptp(corners, axis=0).prod() > 0.9 * np.prod(2 * half_axes / np.sqrt(dim))


def test_the_worst_corner_is_found_among_a_million():
    slopes = np.random.default_rng(0).choice([-1.0, 1.0], 20) * np.geomspace(0.01, 1, 20)

    def margin(x):
        return (x - 0.5) @ slopes - 0.3

    box = largest_box(Layout(dw.Space({f"x{i}": (0, 1) for i in range(20)}), np.full(20, 0.5)), Safety(margin, margin))
    assert -0.02 < margin(box.at((slopes > 0)[None] * 1.0)).item() <= 0


def test_a_weighted_quantile_is_numpys():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(2, 50, 3)), rng.dirichlet(np.ones(50))
    found = weighted_quantile(values, weights, np.array([0.1, 0.5, 0.9]))
    for point, level in enumerate([0.1, 0.5, 0.9]):
        expected = np.quantile(values[..., point], level, axis=1, weights=weights, method="inverted_cdf")
        np.testing.assert_array_equal(found[:, point], expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_window_holds_and_is_nearly_the_largest(seed):
    campaign = campaign_on(SQUARE, hill, noise=0.02, seed=seed)
    window = campaign.window("y >= 9")
    assert list(window.index) == ["a", "b"]
    corners = corners_of(window)
    assert norm.cdf((hill(corners) - 9) / 0.02).min() >= 0.9
    assert (window["high"] - window["low"]).prod() > 0.8 * 16
    assert campaign.predict(corners, where="y >= 9")["chance"].min() >= 0.9
    assert set(window["low_set_by"]) | set(window["high_set_by"]) == {"y >= 9"}


@pytest.mark.parametrize(("chance", "scatter"), [(0.9, 0.5), (0.999, 0.5), (0.6, 0.5), (0.9, 0)])
def test_an_edge_keeps_its_distance_by_the_scatter_and_the_chance(chance, scatter):
    space = {"inputs": {"a": {"low": 0, "high": 10} | ({"scatter": scatter} if scatter else {})}}
    window = campaign_on(space, lambda table: 2 * table["a"], runs=20).window("y <= 14", chance)
    true_edge = 7 - scatter * norm.ppf(chance)
    assert true_edge - 0.1 < window.loc["a", "high"] <= true_edge
    assert window.loc["a", "low_set_by"] == "the end of its range"


def test_each_edge_names_its_own_condition_or_constraint():
    campaign = campaign_on({"inputs": SQUARE, "constraints": ["b <= a + 1"]}, lambda table: table["a"] + 0.0)
    window = campaign.window(["y >= 4", "y <= 8", "b >= 1"])
    assert window.loc["b", "low_set_by"] == "b >= 1"
    assert window["high_set_by"].to_dict() == {"a": "y <= 8", "b": "b <= a + 1"}
    assert corners_of(window).eval("b <= a + 1 + 1e-9").all()


def test_levels_that_fail_are_left_out_and_steps_are_kept():
    space = {
        "inputs": {"a": {"low": 0, "high": 10, "step": 0.5}, "n": {"levels": [1, 2, 4, 8]}, "kind": ["p", "q", "r"]}
    }
    penalty = {"p": 0, "q": 0.1, "r": 20}
    campaign = campaign_on(space, lambda t: t["a"] + 3 * (t["n"] == 8) * 4 + t["kind"].map(penalty).astype(float), 60)
    window = campaign.window("y <= 6.3")
    assert window.loc["kind", "levels"] == ["p", "q"]
    assert window.loc["kind", "note"] == "r is left out by y <= 6.3."
    assert window.loc["n", ["low", "high"]].tolist() == [1, 4]
    assert window.loc["a", "high"] in (5.5, 6)


def test_every_mixture_within_the_ranges_passes():
    space = {"inputs": {name: [0, 100] for name in "abc"}, "constraints": ["a + b + c == 100"]}
    window = campaign_on(space, lambda table: table["a"] + 3 * table["b"]).window("100 <= y <= 180")
    mixtures = pd.DataFrame(100 * np.random.default_rng(0).dirichlet([1, 1, 1], 20_000), columns=list("abc"))
    inside = mixtures[((mixtures >= window["low"]) & (mixtures <= window["high"])).all(axis=1)]
    assert len(inside) > 1500
    assert inside.eval("a + 3 * b").between(100, 180).all()
    assert (window["note"] == "It makes up the total.").sum() == 1


def test_the_range_of_an_angle_may_cross_zero():
    space = {"inputs": {"a": {"low": 0, "high": 360, "periodic": True}}}
    window = campaign_on(space, lambda table: np.cos(np.radians(table["a"])), 24).window("y >= 0.5")
    assert window.loc["a", "low"] % 360 == pytest.approx(300, abs=3)
    assert window.loc["a", "high"] - window.loc["a", "low"] == pytest.approx(118, abs=2)


def test_a_given_input_is_allowed_for_unless_it_is_fixed():
    space = {"inputs": {"a": [0, 10], "b": {"low": 0, "high": 4, "given": True}}}
    campaign = campaign_on(space, lambda table: table["a"] + table["b"])
    window = campaign.window("y <= 9")
    assert window.loc["a", "high"] == pytest.approx(9 - 0.9 * 4, abs=0.2)
    assert window.loc["b", ["low", "high"]].isna().all()
    assert campaign.window("y <= 9", fix={"b": 1}).loc["a", "high"] == pytest.approx(7.95, abs=0.05)


def test_a_new_block_narrows_the_window():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.uniform(0, 10, 60), "day": np.arange(60) // 5})
    shifts = rng.permutation(norm.ppf((np.arange(12) + 0.5) / 12))
    table["y"] = table["a"] + shifts[table["day"]]
    window = dw.Campaign("y", {"a": (0, 10)}, data=table, blocks="day").window("y <= 8")
    assert 5 < window.loc["a", "high"] < 8 - norm.ppf(0.9)


def test_a_region_where_runs_fail_is_left_out():
    table = pd.DataFrame({"a": np.linspace(0, 10, 41)})
    table["y"] = table["a"].astype(object).mask(table["a"] > 7, "failed")
    window = dw.Campaign("y", data=table).window("y >= 2")
    assert 5 < window.loc["a", "high"] <= 7
    assert window.loc["a", "high_set_by"] == "the risk that a run fails"


def test_the_margin_rises_without_a_jump_toward_a_region_where_runs_fail():
    """The solver follows the margin's slope, and is lost if the risk shows only once it is too high."""
    table = pd.DataFrame({"a": np.linspace(0, 10, 41)})
    table["y"] = table["a"].astype(object).mask(table["a"] > 7, "failed")
    window = dw.Campaign("y", data=table).find_window(0.9, None, where="y >= 2")
    margins = window.limits.safety(window.caution).rough(np.linspace(5, 8, 601)[:, None])
    last_safe = np.flatnonzero(margins <= 0)[-1]
    assert 0 < margins[last_safe + 1] - margins[last_safe] < 0.05


def test_a_level_that_is_unsafe_at_the_origin_costs_no_search():
    calls = []

    def margin(x):
        calls.append(x[:, 1].any())
        return (x[:, 0] - 5) ** 2 / 4 - 1 + 2 * x[:, 1]

    layout = Layout(dw.Space.read({"inputs": {"a": [0, 10], "kind": ["good", "bad"]}}), np.array([5.0, 0.0]))
    box = largest_box(layout, Safety(margin, margin))
    assert box.levels == {1: (0.0,)}
    assert sum(calls) <= 12  # three checks, of four calls each


def test_a_result_of_yes_or_no_has_a_window():
    table = to_frame(dw.Space(SQUARE), dw.Space(SQUARE).sample(100, 0))
    table["sets"] = np.where(table["a"] + table["b"] / 2 < 9, "yes", "no")
    window = dw.Campaign("sets", SQUARE, data=table).window("sets == 'yes'")
    assert corners_of(window).eval("a + b / 2").max() < 9
    assert (window["high"] - window["low"]).prod() > 0.4 * 40.5  # which is the largest true window


def test_with_an_aim_the_window_lies_around_the_best_settings():
    def two_hills(table):
        return np.maximum(5 - (table["a"] - 3) ** 2 / 4, 7 - 6 * (table["a"] - 8.5) ** 2)

    campaign = campaign_on({"a": [0, 10]}, two_hills, runs=60)
    assert campaign.window("y >= 4").loc["a", ["low", "high"]].tolist() == pytest.approx([1, 5], abs=0.2)
    around = campaign.window("y >= 4", maximize="y").loc["a"]
    assert [around["low"], around["high"]] == pytest.approx([7.8, 9.2], abs=0.2)


def test_without_a_window_the_nearest_settings_are_named():
    with pytest.warns(UserWarning, match=r"no window yet(.|\n)*main obstacle is y >= 11"):
        window = campaign_on(SQUARE, hill).window(["y >= 11", "y <= 50"])
    assert window[["low", "high"]].isna().all(axis=None)
    assert window["nearest"].tolist() == pytest.approx([5, 5], abs=0.5)


def test_a_model_of_ones_own_gives_a_window():
    campaign = campaign_on(SQUARE, lambda table: table["a"] + table["b"], noise=0.05, model=LinearRegression())
    assert 7 < campaign.window("y <= 8")["high"].sum() < 8


@pytest.mark.parametrize(
    ("arguments", "message"), [((), "must meet"), (("a <= 3",), "must meet"), (("y >= 9", 90), "between 0 and")]
)
def test_a_request_that_makes_no_sense_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        campaign_on(SQUARE, hill, runs=8).window(*arguments)


def test_the_command_writes_a_table_and_says_it_in_words(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    campaign_on(SQUARE, hill).data.to_csv("runs.csv", index=False)
    (tmp_path / "runs.toml").write_text('[inputs]\na = [0, 10]\nb = [0, 10]\n[targets.y]\n[goal]\nwhere = ["y >= 9"]\n')
    assert main(["window", "runs.csv", "-o", "window.csv"]) == 0
    window = pd.read_csv("window.csv", index_col="input")
    assert hill(corners_of(window)).between(9, 9.2).all()
    low, high = window.loc["a", ["low", "high"]]
    assert f"a: {low:g} to {high:g}. Both edges are set by y >= 9." in capsys.readouterr().err


def test_conditions_alone_ask_for_runs_along_the_boundary():
    batch = campaign_on(SQUARE, hill, runs=20, noise=0.05).ask(8, where="y >= 9")
    assert np.abs(hill(batch) - 9).median() < 0.2
    angles = np.sort(np.arctan2((batch["b"] - 5) / 2, (batch["a"] - 5) / 4))
    assert np.diff(angles, append=angles[0] + 2 * np.pi).max() < np.pi
