from dataclasses import replace

import numpy as np
import pytest

from trilume.core import InputError, Photo, Settings, examine, render_capture
from trilume.core.arrays import unit
from trilume.core.devices.simulated.captures import render_scene
from trilume.core.devices.simulated.faults import ORDINARY
from trilume.core.devices.simulated.scenes import Print
from trilume.core.gallery import Membership
from trilume.core.recognition import METHODS, new_method
from trilume.core.recognition.impostor_calibration import score_of


def photo_of(seed, lamp, **pose):
    capture = render_capture(seed, take=3, **pose)
    return Photo(capture.frames[lamp], capture.camera, capture.response)


def named(decision):
    return decision.match and decision.match.person


@pytest.mark.parametrize("method", METHODS)
def test_every_method_names_a_member_and_no_stranger(enrolled, seen, method):
    settings = Settings(method, align=None if method == "default" else "frontal")
    assert named(enrolled.identify(seen(2, 15, 5), settings)) == "Bo"
    stranger = enrolled.identify(seen(20), settings)
    assert (stranger.verdict, len(stranger.candidates)) == ("unknown", 4)


@pytest.mark.parametrize("settings", [Settings("wpn", align="none"), Settings("wp", "photo"), Settings("subbands")])
def test_the_published_variants_know_a_view_that_was_enrolled(enrolled, seen, settings):
    assert enrolled.rank(seen(3, take=1), settings)[0].person == "Cy"


def test_one_capture_of_one_person_is_enough(recogniser, seen):
    assert recogniser.identify(seen(1)).verdict == "unknown"
    recogniser.enroll("Ada", [seen(1)])
    assert named(recogniser.identify(seen(1, -30))) == "Ada"
    assert [named(recogniser.identify(seen(seed))) for seed in (2, 3, 4, 20)] == [None] * 4


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_method_says_what_it_needs(recogniser, seen, method):
    recogniser.enroll("Ada", [seen(1)])
    with pytest.raises(InputError, match=f"{method} needs"):
        recogniser.identify(seen(1), Settings(method))


@pytest.mark.parametrize("settings", [Settings("wp"), Settings(cues="shape")])
def test_shape_cannot_be_asked_of_a_photo(enrolled, settings):
    with pytest.raises(InputError, match="capture"):
        enrolled.identify(photo_of(1, 0), settings)


def test_another_rig_with_more_lamps_gives_the_same_name(enrolled):
    assert named(enrolled.identify(render_capture(3, 12, size=(640, 480), faults=ORDINARY, lamp_count=5))) == "Cy"


def test_shape_alone_sees_through_make_up(enrolled):
    capture = render_capture(4, -12)
    paint = np.kron(np.random.default_rng(0).uniform(0.7, 1, (32, 32)), np.ones((8, 8)))[..., None]
    frames, ambient = ((pixels * paint).astype(np.uint8) for pixels in (capture.frames, capture.ambient))
    assert named(enrolled.identify(replace(capture, frames=frames, ambient=ambient), Settings(cues="shape"))) == "Di"


@pytest.mark.parametrize("rows", [(-10, 14), (-50, -6), (52, 110)], ids=["glasses", "fringe", "beard"])
def test_a_covered_part_costs_confidence_and_gives_no_wrong_name(enrolled, seen, rows):
    def covered(seed):
        capture, pose = seen(seed, take=1).source, seen(seed, take=1).face.pose
        top, bottom = (pose.project(np.zeros((1, 1, 3)))[0, 0, 1] + np.array(rows) * pose.pixels_per_mm).astype(int)
        frames = capture.frames.copy()
        frames[:, top:bottom] = capture.ambient[top:bottom] + 12
        return enrolled.identify(replace(capture, frames=frames))

    member = covered(1)
    assert member.candidates[0].person == "Ada"
    assert member.candidates[0].score < enrolled.identify(seen(1, take=1)).candidates[0].score
    assert named(covered(20)) is None


@pytest.mark.parametrize("lamp", range(3))
def test_a_photo_is_matched_to_captures_under_any_lamp_but_is_not_live(enrolled, lamp):
    decision = enrolled.identify(photo_of(2, lamp, yaw_deg=8))
    assert (named(decision), decision.live) == ("Bo", False)
    assert enrolled.identify(photo_of(20, lamp)).verdict == "unknown"


def test_people_enrolled_from_photos_are_ranked_in_photos_and_known_in_captures(recogniser, seen):
    for name, seed in {"Ada": 1, "Bo": 2}.items():
        recogniser.enroll(name, [photo_of(seed, 0)])
    assert recogniser.identify(photo_of(1, 1)).candidates[0].person == "Ada"
    assert named(recogniser.identify(seen(2))) == "Bo"
    assert named(recogniser.identify(seen(3))) is None


def test_verification_answers_for_the_claimed_name_only(enrolled, seen):
    assert named(enrolled.verify("Ada", seen(1, 15))) == "Ada"
    wrong = enrolled.verify("Ada", seen(2, 15, 5))
    assert (wrong.verdict, [candidate.person for candidate in wrong.candidates]) == ("unknown", ["Ada"])
    with pytest.raises(InputError, match="nobody called Eve"):
        enrolled.verify("Eve", seen(1))


def test_a_stricter_rate_turns_a_match_into_unknown(enrolled, seen):
    assert enrolled.identify(seen(1, 15), Settings(false_accept_rate=1e-60)).verdict == "unknown"


def test_a_poor_capture_is_ranked_but_never_named(enrolled, seen):
    decision = enrolled.identify(replace(seen(1), verdict="retake", reason="Hold still."))
    assert (decision.verdict, decision.reason, decision.candidates[0].person) == ("retake", "Hold still.", "Ada")


def test_a_spoof_is_never_enrolled_or_ranked(recogniser, enrolled):
    spoof = examine(render_scene(Print(1)))
    enrolment = recogniser.enroll("Ada", [spoof], accept_poor=True)
    assert (enrolment.person, recogniser.gallery.count()) == (None, 0)
    assert "flat" in enrolment.refusals[0]
    assert (enrolled.identify(spoof).verdict, enrolled.identify(spoof).candidates) == ("spoof", ())


@pytest.mark.parametrize("method", ["default", "wp", "wpn"])
def test_one_face_under_two_names_is_warned_of_and_then_names_neither(recogniser, seen, method):
    recogniser.enroll("Ada", [seen(1)])
    assert recogniser.enroll("Eve", [seen(1, take=1)]).resembles == ("Ada",)
    decision = recogniser.identify(seen(1, take=2), Settings(method))
    assert (decision.verdict, "Two enrolled people" in decision.reason) == ("unknown", True)


def test_a_suspended_member_is_denied(recogniser, seen):
    ada = recogniser.enroll("Ada", [seen(1)]).person
    recogniser.gallery.set_membership(ada.id, Membership(suspended=True))
    decision = recogniser.identify(seen(1, 30))
    assert (decision.verdict, decision.match, decision.reason) == ("denied", None, "membership is suspended")


def test_the_default_method_scores_alike_through_the_public_interface(enrolled, seen):
    method = new_method(Settings())
    method.fit([method.template(seen(seed, yaw)) for seed in (1, 2, 3, 4) for yaw in (-30, 30, 0)], np.arange(12) // 3)
    scores = method.score(method.template(seen(2, 15, 5)))
    assert scores.argmax() == 1
    assert scores[1] == pytest.approx(enrolled.identify(seen(2, 15, 5)).match.score, abs=0.02)


def test_the_explanation_adds_up_and_is_hotter_for_a_stranger_even_under_wrong_lights(enrolled, seen):
    capture = seen(1, take=1).source
    askew = replace(capture.lights, directions=unit(capture.lights.directions * (1.5, 1.5, 1)), positions_mm=None)
    probe = examine(replace(capture, lights=askew))
    own, other = (enrolled.explain(probe, enrolled.gallery.named(name)[0].id) for name in ("Ada", "Bo"))
    assert {one.cue for one in own.contributions} == {"shape", "albedo", "marks", "allowance"}
    assert sum(one.added for one in own.contributions) > 4.3 > sum(one.added for one in other.contributions)
    assert own.log_likelihood_ratio > 0 > other.log_likelihood_ratio
    assert (own.vetoed, other.vetoed) == (False, True)
    assert np.nanmean(own.difference) < 0.6 * np.nanmean(other.difference)


@pytest.mark.parametrize("kind", ["plain", "beard", "stranger", "photo"])
def test_every_candidates_explanation_adds_up_to_their_score(enrolled, seen, kind):
    bearded = kind == "beard" and render_capture(1, wearing=["beard"])
    probe = examine(bearded or {"plain": seen(1, 15), "stranger": seen(20), "photo": photo_of(2, 0)}[kind])
    for candidate in enrolled.rank(probe):
        explanation = enrolled.explain(probe, candidate.person_id)
        total = sum(one.added for one in explanation.contributions)
        assert score_of(total) == pytest.approx(candidate.score) == explanation.score


def test_namesakes_stay_two_people(recogniser, seen):
    first, second = (recogniser.enroll("Ada", [seen(seed)], namesake=True).person for seed in (1, 2))
    assert recogniser.verify("Ada", seen(2, 30)).match.person_id == second.id
    with pytest.raises(InputError, match="several people"):
        recogniser.enroll("Ada", [seen(1, 30)])
    assert recogniser.enroll("Ada", [seen(1, 30)], person_id=first.id).person.samples == 2
