import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import dal_wild as dw

MIXED = dw.Space(
    {
        "real": (-3, 5),
        "log": dw.Real(1e-8, 1e6, log=True),
        "whole": dw.Integer(-1, 3),
        "word": dw.Categorical(["a", "b", "c"]),
        "level": dw.Categorical([10, 50]),
    }
)


def test_samples_are_uniform():
    real, log, whole, word, level = MIXED.sample(5000, seed=0).T
    assert stats.kstest(real, stats.uniform(-3, 8).cdf).pvalue > 0.01
    assert stats.kstest(log, stats.loguniform(1e-8, 1e6).cdf).pvalue > 0.01
    for column, allowed in ((whole, [-1, 0, 1, 2, 3]), (word, [0, 1, 2]), (level, [10, 50])):
        values, counts = np.unique(column, return_counts=True)
        assert values.tolist() == allowed
        assert stats.chisquare(counts).pvalue > 0.01


@given(n=st.integers(0, 50), more=st.integers(1, 50), seed=st.integers(0, 2**32))
def test_prefix_range_and_round_trip(n, more, seed):
    x = MIXED.sample(n + more, seed)
    assert np.array_equal(MIXED.sample(n, seed), x[:n])
    assert np.abs(MIXED.encode(x)).max() <= 1
    np.testing.assert_allclose(MIXED.decode(MIXED.encode(x)), x, rtol=1e-9)


def test_categories_are_as_far_apart_as_the_ends_of_a_range():
    a, b, c = MIXED.encode([[-3, 1, 0, 0, 10], [5, 1, 0, 0, 10], [-3, 1, 0, 2, 10]])
    assert np.linalg.norm(a - b) == pytest.approx(2)
    assert np.linalg.norm(a - c) == pytest.approx(2)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (lambda: dw.Space({}), "named inputs"),
        (lambda: dw.Space([(0, 1)]), "named inputs"),
        (lambda: dw.Space({"a": (1, 0)}), "'a'.*low < high"),
        (lambda: dw.Space({"a": (0, np.inf)}), "finite"),
        (lambda: dw.Space({"a": (0, 1, 2)}), r"\(low, high\)"),
        (lambda: dw.Real(0, 1, log=True), "positive"),
        (lambda: dw.Integer(0.5, 3), "whole"),
        (lambda: dw.Categorical("abc"), "list of two or more"),
        (lambda: dw.Categorical(["a", "a"]), "distinct"),
        (lambda: MIXED.encode([[0, 1, 0, 0, 20]]), "'level'.*20"),
        (lambda: MIXED.encode([[0, -1, 0, 0, 10]]), "'log'.*not positive"),
        (lambda: MIXED.encode([[0, 1]]), r"shape \(n, 5\)"),
    ],
)
def test_bad_input_names_the_cause(bad, cause):
    with pytest.raises(ValueError, match=cause):
        bad()
