"""The shares against closed forms and brute force, the copy against its model, and the page as a file."""

import json
import re
from html.parser import HTMLParser
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import dal_wild as dw
from dal_wild.cli.main import main
from dal_wild.explain import model_data
from dal_wild.explain.distillation import Student
from dal_wild.explain.shares import Shares, interactions_of, pairs_in_pool, pairs_in_space
from dal_wild.learner.gp.hyperparameters import CATEGORY, NUMBER, Geometry
from dal_wild.model.views import views_of
from dal_wild.space.core import Space
from dal_wild.tables.setup import start_runs

ISHIGAMI = {"first": [0.3139, 0.4424, 0], "total": [0.5576, 0.4424, 0.2437], "pair": 0.2437}
QUADRATIC = make_pipeline(PolynomialFeatures(2), LinearRegression())


@pytest.fixture(autouse=True)
def small_copies(monkeypatch):
    """website/test_report.py tests the profiler at its full size."""
    monkeypatch.setattr(model_data, "POINTS", 100)
    monkeypatch.setattr(model_data, "FEWEST_POINTS", 100)
    monkeypatch.setattr(model_data, "SEARCHED", 30)
    monkeypatch.setattr(model_data, "FEWEST_SEARCHED", 30)


def ishigami(x):
    return np.sin(x[:, 0]) * (1 + 0.1 * x[:, 2] ** 4) + 7 * np.sin(x[:, 1]) ** 2


def shares_of(function, design, categories=None):
    """The shares of a known function, which fails if it is asked at a point that is not allowed."""

    def predict(x):
        assert design.allows(x).all()
        return function(x)[:, None]

    shares = Shares(predict, lambda x: predict(x)[None], design, categories or [False] * design.points.shape[1])
    pairs, together = interactions_of(shares)
    total = shares.total and shares.total.shares([0])[0]
    return shares.first_order.shares([0])[0], total, dict(zip(pairs, together.shares([0])[0], strict=True))


def design_of(inputs, *constraints):
    space = Space.read({"inputs": inputs, "constraints": list(constraints)})
    return pairs_in_space(space, 2048, np.random.default_rng(0))


def uniform_table(names, n=40):
    return pd.DataFrame(np.random.default_rng(0).random((n, len(names))), columns=list(names))


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


# ---- Shares


def test_ishigami_itself_has_its_closed_form_shares():
    first, total, pairs = shares_of(ishigami, design_of({name: [-np.pi, np.pi] for name in "abc"}))
    assert first == pytest.approx(ISHIGAMI["first"], abs=0.015)
    assert total == pytest.approx(ISHIGAMI["total"], abs=0.015)
    assert pairs == pytest.approx({(0, 1): 0, (0, 2): ISHIGAMI["pair"], (1, 2): 0}, abs=0.03)


def test_the_g_function_itself_has_its_closed_form_shares():
    a = np.array([0, 1, 4.5, 9, 99, 99, 99, 99])
    parts = 1 / (3 * (1 + a) ** 2)
    whole = np.prod(1 + parts)
    design = design_of({name: [0, 1] for name in "abcdefgh"})
    first, total, _ = shares_of(lambda x: np.prod((np.abs(4 * x - 2) + a) / (1 + a), axis=1), design)
    assert first == pytest.approx(parts / (whole - 1), abs=0.015)
    assert total == pytest.approx(parts / (1 + parts) * whole / (whole - 1), abs=0.015)


def test_150_runs_of_ishigami_give_its_shares_under_the_users_names():
    x = np.random.default_rng(0).uniform(-np.pi, np.pi, (150, 3))
    names = ["Zeta (mm)", "alpha", "Mid"]
    table = pd.DataFrame(x, columns=names).assign(y=ishigami(x))
    found = dw.Campaign("y", dict.fromkeys(names, (-np.pi, np.pi)), data=table).explain()
    assert list(found.importance.index) == names
    assert list(found.importance["y"]) == pytest.approx(ISHIGAMI["total"], abs=0.05)
    assert list(found.first_order["y"]) == pytest.approx(ISHIGAMI["first"], abs=0.05)
    assert set(found.interactions["y"].idxmax()) == {"Zeta (mm)", "Mid"}
    assert ((found.low < found.importance) & (found.importance < found.high)).all(axis=None)


def test_an_idle_input_has_no_total_share_though_a_constraint_ties_it():
    """On the triangle, the correlation is -1/2. So b alone explains a quarter of a, and leaves three."""
    first, total, _ = shares_of(lambda x: x[:, 0], design_of({"a": [0, 1], "b": [0, 1]}, "a + b <= 1"))
    assert first == pytest.approx([1, 0.25], abs=0.04)
    assert total == pytest.approx([0.75, 0], abs=0.07)


def test_a_mixtures_parts_make_up_for_each_other():
    """With a = (1 - b) r for a uniform r, drawing b again gives E[r^2] Var(b) / Var(a) = 1/3."""
    design = design_of({name: [0, 1] for name in "abcd"}, "a + b + c == 1")
    _, total, _ = shares_of(lambda x: x[:, 0], design)
    assert total == pytest.approx([1, 1 / 3, 1 / 3, 0], abs=0.07)


def test_a_grid_of_candidates_agrees_with_brute_force():
    pool = np.array(list(product([0.0, 1, 2], [0.0, 1, 5, 6], [1.0, 2])))

    def function(x):
        return x[:, 0] * x[:, 1] + 3 * x[:, 2]

    cube = function(pool).reshape(3, 4, 2)
    rng = np.random.default_rng(0)
    first, total, _ = shares_of(function, pairs_in_pool(rng.permutation(pool), 2048, rng), [True, False, False])
    assert first == pytest.approx([cube.mean(axis=rest).var() / cube.var() for rest in [(1, 2), (0, 2), (0, 1)]])
    assert total == pytest.approx([cube.var(axis=i).mean() / cube.var() for i in range(3)], abs=0.05)


def test_only_the_candidates_count():
    table = uniform_table("ab").eval("y = a + b")
    pool = uniform_table("ab", 500) * [1, 0.1]
    found = dw.Campaign("y", {"a": (0, 1), "b": (0, 1)}, data=table, pool=pool, model=QUADRATIC).explain()
    assert list(found.importance["y"]) == pytest.approx([0.99, 0.01], abs=0.03)
    assert found.total is None
    assert "candidates" in found.meaning
    assert data_of(found.html)["pool"]["whole"]


def test_intervals_widen_with_the_noise():
    table = uniform_table("ab")
    noise = np.random.default_rng(1).normal(size=len(table))
    widths = []
    for size in (0.01, 0.5):
        found = dw.Campaign("y", data=table.assign(y=table["a"] + table["b"] + size * noise), model=QUADRATIC).explain()
        widths.append((found.high - found.low).loc["a", "y"])
    assert widths[1] > 4 * widths[0]


def test_changing_a_targets_unit_or_the_order_of_rows_changes_no_share():
    table = uniform_table("abc").eval("y = a + 2 * b * c")
    tables = table, table[::-1].eval("y = 1e-9 * y + 1e-7")
    one, other = (dw.Campaign("y", data=data, model=QUADRATIC).explain().importance for data in tables)
    pd.testing.assert_frame_equal(one, other, atol=1e-6)


# ---- Curves, and the copy


@pytest.mark.parametrize(
    ("names", "positions"),
    [
        ([f"R-{nm}" for nm in range(900, 1500, 100)], range(900, 1500, 100)),
        ([f"S11_{f}GHz" for f in (0.5, 1, 1.5, 2, 2.5, 10)], (0.5, 1, 1.5, 2, 2.5, 10)),
        ([f"cl at {angle}" for angle in range(-4, 8, 2)], range(-4, 8, 2)),
        ([f"y{i}" for i in range(12)], range(12)),
        ([f"y{i}" for i in range(1, 9)], ()),
    ],
)
def test_numbered_targets_are_a_curve(names, positions):
    runs = start_runs(["mass", *names], {"a": (0, 1)})
    views = views_of(runs)
    assert [runs.targets[column] for view in views for column in view.columns] == ["mass", *names]
    assert views[1].positions == tuple(positions)


def test_the_copy_follows_kinks_categories_and_several_outputs():
    def function(u):
        return np.column_stack([np.abs(u[:, 0] - 0.3) + (u[:, 2] == 1) * u[:, 1], np.sin(3 * u[:, 0] * u[:, 1])])

    rng = np.random.default_rng(0)
    centres, new = np.split(np.column_stack([rng.random((500, 2)), rng.integers(3, size=500), np.zeros(500)]), [300])
    copy = Student(centres, function(centres), Geometry(np.array([NUMBER, NUMBER, CATEGORY])), points=100)
    assert (np.std(copy(new) - function(new), axis=0) < 0.03 * np.std(function(new), axis=0)).all()


def test_a_spectrum_is_one_result_on_the_page_and_many_in_the_table():
    table = uniform_table("ab")
    curves = {f"T_{i}": table["a"] * i + table["b"] * (200 - i) for i in range(0, 201, 10)}
    found = dw.Campaign("T_*", data=table.assign(**curves), model=LinearRegression()).explain()
    assert list(found.importance) == list(curves)
    assert found.importance.loc["a", ["T_0", "T_200"]].tolist() == pytest.approx([0, 1], abs=0.03)
    assert [view["name"] for view in data_of(found.html)["views"]] == ["T_*"]
    assert not re.search(r"T_\d", str(found))


# ---- Sentences and the page


def test_a_constant_target_and_a_fixed_input_have_no_share():
    table = uniform_table("abc").eval("y = a + c").assign(same=4.0)
    space = {"a": (0, 1), "b": (0, 1), "c": (0.5, 0.5)}
    found = dw.Campaign(["y", "same"], space, data=table, model=QUADRATIC).explain()
    assert found.importance.to_numpy() == pytest.approx(np.array([[1, 0], [0, 0], [0, 0]]), abs=0.02)
    assert "Every run gave the same value of same." in found.html


def test_noise_is_not_explained():
    table = uniform_table("ab").assign(y=np.random.default_rng(1).normal(size=40))
    said = str(dw.Campaign("y", data=table, model=QUADRATIC).explain())
    assert "too early to say" in said
    assert "comes most from" not in said


def test_inputs_that_changed_in_step_are_named():
    table = uniform_table("abc").eval("b = a + b / 20").eval("y = a + c")
    said = str(dw.Campaign("y", data=table, inputs=["a", "b", "c"], model=LinearRegression()).explain())
    assert "a and b changed in step" in said
    assert "b makes little difference" not in said


def test_a_limit_that_the_prediction_keeps_to_is_no_miss():
    table = uniform_table("ab").eval("y = 10 * a + b")
    table["y"] = table["y"].astype(object).mask(table["y"] < 3, "<3")
    found = dw.Campaign("y", data=table).explain()
    assert "Only a limit is known of y in rows" in str(found)
    assert float(re.search(r"square error is (\S+) on these runs", found.html)[1]) < 0.2


def test_the_tolerance_that_matters_is_not_the_widest():
    """The deviations of y are 10 * 0.03 from a and 0.1 from b, so a has nine tenths of the variance."""
    space = {"inputs": {"a": {"low": 0, "high": 1, "scatter": 0.03}, "b": {"low": 0, "high": 1, "scatter": 0.1}}}
    campaign = dw.Campaign("y", space, data=uniform_table("ab").eval("y = 10 * a + b"), model=LinearRegression())
    where, tolerance, chance = campaign.explain(where="y <= 100").summary["As made"]
    assert "where the report opens" in where
    assert "a standard deviation of 0.32. That of a causes most" in tolerance
    assert int(re.search(r"(\d+)%", tolerance)[1]) == pytest.approx(90, abs=5)
    assert chance == "The chance of meeting y <= 100 is over 99%."


def test_a_source_is_not_trusted_without_real_results():
    space = {"inputs": {"a": [0, 1], "lot": {"categories": ["old", "new"], "real": "new"}}}
    said = str(dw.Campaign("y", space, data=uniform_table("a", 8).eval("y = a").assign(lot="old")).explain())
    assert "too few results to say how far" in said
    assert "guide" not in said


def test_only_results_that_span_decades_get_a_log_axis():
    table = uniform_table("a", 20).eval("rate = 10 ** (4 * a)").assign(percent=lambda own: (own["rate"] / 100).round())
    views = data_of(dw.Campaign(["rate", "percent"], data=table).explain().html)["views"]
    assert [view["log"] for view in views] == [True, False]


def test_a_told_run_does_not_take_the_row_of_another(tmp_path):
    uniform_table("ab", 12).eval("y = a + b").to_csv(tmp_path / "runs.csv", index=False)
    campaign = dw.Campaign("y", data=tmp_path / "runs.csv", model=LinearRegression())
    campaign.tell(pd.DataFrame({"a": [0.5], "b": [0.5], "y": ["failed"]}))
    assert "The run in row 14 failed." in str(campaign.explain())


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, name, attributes):
        self.found.append((name, dict(attributes)))


def test_names_stay_text_and_other_columns_stay_out():
    names = ['</script><img src="x">', "$style & <!--"]
    table = uniform_table(names).assign(kind=["<u>", "'b'"] * 20, operator="Private Name")
    table["<u>y</u>"] = table[names[0]]
    found = dw.Campaign("<u>y</u>", data=table, inputs=names, ignore="operator", model=LinearRegression()).explain()
    tags = [name for name, _ in Tags(found.html).found]
    assert (tags.count("script"), tags.count("img"), tags.count("u")) == (2, 0, 0)
    assert {one["name"] for one in data_of(found.html)["inputs"]} == {*names, "kind"}
    assert "Private Name" not in found.html
    [(name, frame)] = Tags(found._repr_html_()).found
    assert (name, frame["srcdoc"]) == ("iframe", found.html)


def test_only_an_untouched_report_is_replaced(tmp_path):
    found = dw.Campaign("y", data=uniform_table("ab").eval("y = a"), model=LinearRegression()).explain()
    path = tmp_path / "report.html"
    found.save(path)
    found.save(path)
    path.write_text(edited := found.html + "my notes", encoding="utf-8")
    with pytest.raises(ValueError, match="would be lost"):
        found.save(path)
    assert path.read_text(encoding="utf-8") == edited


def test_the_command_names_a_surprise_by_its_row_and_spares_the_table(tmp_path, capsys):
    table = uniform_table("ab", 30).eval("y = 10 + a + b * b").round(3)
    table.loc[17, "y"] *= 10
    runs, page = tmp_path / "runs.csv", tmp_path / "report.html"
    table.to_csv(runs, index=False)
    before = runs.read_bytes()
    assert main(["explain", str(runs), "--target", "y", "-o", str(runs)]) == 2
    assert runs.read_bytes() == before
    assert main(["explain", str(runs), "--target", "y", "-o", str(page)]) == 0
    assert "Row 19 is surprising" in capsys.readouterr().out
    assert "so the first run is row 2." in page.read_text(encoding="utf-8")
    assert "<td>19</td><td>y</td>" in page.read_text(encoding="utf-8")


def test_too_few_results_write_nothing(tmp_path):
    with pytest.raises(ValueError, match="needs 5 results"):
        dw.Campaign("y", data=uniform_table("ab", 4).eval("y = a")).explain(tmp_path / "report.html")
    assert list(tmp_path.iterdir()) == []
