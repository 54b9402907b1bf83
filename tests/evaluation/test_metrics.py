import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from trilume.core.evaluation.metrics import cmc, det, rate, roc

scores = st.lists(st.integers(-5, 5).map(float) | st.just(-math.inf), min_size=1, max_size=20)


@pytest.mark.parametrize(("count", "total"), [(0, 10), (10, 10), (81, 263), (1, 29), (1, 1)])
def test_with_one_probe_a_person_the_interval_is_wilsons(count, total):
    found = rate([index < count for index in range(total)], [str(index) for index in range(total)])
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert (found.value, found.low, found.high) == pytest.approx((count / total, expected.low, expected.high), abs=1e-6)


def test_probes_that_fail_together_count_as_one():
    events, people = [True] * 8 + [False] * 2, list("abcdefghij")
    once, five_times = rate(events, people), rate(events * 5, people * 5)
    assert five_times.total == 50
    assert (five_times.low, five_times.high) == pytest.approx((once.low, once.high))


def test_cmc_counts_a_probe_that_was_never_found_as_a_miss():
    assert cmc([1, 1, 3, None, 9], 4).tolist() == [0.4, 0.4, 0.6, 0.6]
    assert cmc([None], 2).tolist() == [0, 0]


def test_det_of_known_scores():
    curve = det(members=[0.9, 0.8, 0.4, -math.inf], strangers=[0.5, 0.1, 0.1, -math.inf])
    assert [curve.fnir_at(fpir) for fpir in (0, 0.24, 0.25, 1)] == [0.5, 0.5, 0.25, 0.25]
    assert curve.fpir.max() == 0.75


@given(scores, scores)
def test_det_has_the_errors_of_every_threshold_and_no_others(members, strangers):
    curve = det(members, strangers)
    expected = {
        (np.mean([score >= threshold for score in strangers]), np.mean([score < threshold for score in members]))
        for threshold in range(-5, 7)
    }
    assert set(zip(curve.fpir, curve.fnir, strict=True)) == expected
    assert (np.diff(curve.fpir) >= 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_verification_curve_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    genuine, impostor = rng.normal(2, 1, 2000).round(2), rng.normal(0, 1, 20000).round(2)
    curve = roc(genuine, impostor)
    area = roc_auc_score(np.r_[np.ones(2000), np.zeros(20000)], np.r_[genuine, impostor])
    assert np.trapezoid(1 - curve.fnmr, curve.fmr) == pytest.approx(area)
    assert curve.eer == pytest.approx(0.1587, abs=0.015)  # Two unit normals, two apart.
