import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trilume.core.faces.model.relighting import lit
from trilume.core.filters import blurred
from trilume.core.recognition.decision import Match, decide
from trilume.core.recognition.impostor_calibration import score_of, threshold
from trilume.core.recognition.methods.default.comparisons import sample_for_marks
from trilume.core.recognition.methods.default.likelihood_ratio import weighing_of
from trilume.core.recognition.methods.default.marks import grain, shared_marks
from trilume.core.recognition.methods.default.quality import Defects, conditions_of


def test_half_marks_one_pair_of_strangers_in_100000():
    assert score_of(4.2649) == pytest.approx(0.5, abs=1e-4)


def test_the_threshold_shares_the_false_accept_rate_among_everyone_enrolled():
    assert threshold(0.001, 1) == threshold(0.001, 100) == pytest.approx(5 / 10)
    assert threshold(0.001, 100_000) == threshold(0.000_001, 100) == pytest.approx(8 / 13)


@given(st.floats(-3, 5), st.floats(0, 3))
def test_scores_rise_with_likeness_between_0_and_1(likeness, more):
    assert 0 <= score_of(likeness) <= score_of(likeness + more) < 1


@pytest.mark.parametrize(
    ("scores", "vetoed", "allowed", "verdict"),
    [
        ([0.7, 0.3], (), None, "match"),
        ([0.49], (), None, "unknown"),
        ([], (), None, "unknown"),
        ([0.7, 0.68], (), None, "unknown"),
        ([0.7, 0.6], (0,), None, "unknown"),
        ([0.7, 0.69], (1,), None, "match"),
        ([0.7, 0.6], (), [1], "unknown"),
        ([0.7, 0.52], (), [0], "match"),
        ([0.9, 0.7], (), None, "unknown"),
    ],
)
def test_only_a_clear_first_who_passes_is_named(scores, vetoed, allowed, verdict):
    matches = [Match(score, person, 0, person in vetoed) for person, score in enumerate(scores)]
    assert decide(matches, 0.5, allowed)[0] == verdict


@given(st.lists(st.tuples(st.floats(0, 0.99), st.booleans()), max_size=4), st.floats(0.2, 0.9), st.floats(0, 0.2))
def test_a_looser_setting_never_refuses_whom_a_stricter_one_names(people, strict, slack):
    matches = [Match(score, i, 0, vetoed) for i, (score, vetoed) in enumerate(sorted(people, reverse=True))]
    assert decide(matches, strict)[0] != "match" or decide(matches, strict - slack)[0] == "match"


@pytest.mark.parametrize("defect", Defects._fields)
@pytest.mark.parametrize("people", [1, 100])
def test_a_defect_of_both_faces_never_raises_what_a_cue_alone_scores(defect, people):
    def score(amount, cue):
        both = np.array(Defects(**{defect: amount}), float)
        weights, shifts, *_ = weighing_of(conditions_of(both, both[None], np.ones(1), people), np.eye(4)[[cue]] > 0)
        return weights[0, cue] * (5 - shifts[0, cue])

    assert all(score(1, cue) <= score(0, cue) + 1e-6 for cue in range(4))


@pytest.mark.parametrize(("yaws", "chosen"), [([0, 0, 0], 1), ([0, 1, -1], 2), ([1, 1, 1], 1)])
def test_marks_are_compared_with_a_sample_that_is_not_turned_as_the_probe_is(yaws, chosen):
    samples = np.array([Defects(yaw=yaw) for yaw in yaws])
    conditions = conditions_of(np.array(Defects(yaw=1)), samples, np.ones(3), 10)
    assert sample_for_marks(np.array([3.0, 5, 4]), conditions) == chosen


def test_only_marks_that_are_not_symmetric_count():
    common, mine, yours, noise = np.random.default_rng(0).normal(0, 0.05, (4, 120, 104)).astype(np.float32)
    common = common + common[:, ::-1]
    enrolled = grain(blurred(common + mine, 0.6))
    again = grain(blurred(np.roll(common + mine + noise / 3, (1, 2), (0, 1)), 0.6))
    assert shared_marks(again, enrolled) > 0.2
    assert abs(shared_marks(grain(blurred(common + yours, 0.6)), enrolled)) < 0.05


@pytest.mark.parametrize(("towards", "shadow"), [((1, 0), (20, 12)), ((-1, 0), (20, 28)), ((0, 1), (28, 20))])
def test_a_post_casts_a_shadow_as_long_as_it_is_high_away_from_a_lamp_at_45_degrees(towards, shadow):
    height = np.zeros((41, 41), np.float32)
    height[18:23, 18:23] = 12
    flat = np.broadcast_to(np.array([0, 0, 1], np.float32), (41, 41, 3))
    shading = lit(flat, height, 1.0, np.array([*towards, 1], np.float32) / np.float32(np.sqrt(2)))
    assert shading[shadow] < 0.1
    assert shading[40 - shadow[0], 40 - shadow[1]] > 0.7
    assert shading[tuple(20 + 2 * (np.array(shadow) - 20))] > 0.7
