from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from trilume.core import Gallery, Photo, Recogniser, examine, read_camera, read_capture, read_photo, render_capture
from trilume.core.devices import ORDINARY
from trilume.core.recognition.methods.default.method import MOST_CAPTURES, varied
from trilume.core.recognition.methods.default.template import template_of
from trilume.core.recognition.templates import sample_of


def poor(examined):
    return replace(examined, verdict="retake", reason="The picture is too dark.")


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_odd_one_out_of_a_batch_is_refused_in_any_order(recogniser, seen, order):
    batch = [seen(2), seen(1), seen(1, 30)]
    enrolment = recogniser.enroll("Ada", [batch[i] for i in order])
    assert [bool(refusal) for refusal in enrolment.refusals] == [i == 0 for i in order]


@pytest.mark.parametrize("step", [1, -1])
def test_a_refused_sample_does_not_get_a_good_one_refused(recogniser, seen, step):
    refusals = recogniser.enroll("Ada", [poor(seen(2)), seen(1)][::step]).refusals[::step]
    assert refusals[1] is None
    assert "too dark" in refusals[0] and "unlike" in refusals[0]


def test_two_faces_with_no_majority_are_both_refused(recogniser, seen):
    enrolment = recogniser.enroll("Ada", [seen(1), seen(2)])
    assert enrolment.person is None
    assert all("unlike each other" in refusal for refusal in enrolment.refusals)


def test_a_face_that_is_enrolled_under_another_name_still_belongs_with_itself(recogniser, seen):
    recogniser.enroll("Ada", [seen(1)])
    enrolment = recogniser.enroll("Eve", [seen(1, take=1), seen(1, 30), seen(1, -30)])
    assert (enrolment.refusals, enrolment.resembles) == ((None,) * 3, ("Ada",))


def test_a_poor_capture_of_a_stranger_needs_both_choices_and_is_marked(recogniser, seen):
    bo, stranger = recogniser.enroll("Bo", [seen(2)]).person, poor(seen(3))
    for choice in {}, {"accept_poor": True}, {"accept_unlike": True}:
        (refusal,) = recogniser.enroll(" Bo ", [stranger], **choice).refusals
        assert "too dark" in refusal and "unlike" in refusal
    assert recogniser.verify("Bo", seen(3, take=1)).verdict == "unknown"
    assert recogniser.enroll("Bo", [stranger], accept_poor=True, accept_unlike=True).refusals == (None,)
    assert [bool(sample.poor) for sample in recogniser.gallery.samples(bo.id)] == [False, True]


def test_a_masked_face_is_never_enrolled(recogniser):
    enrolment = recogniser.enroll("Ada", [render_capture(1, wearing=["mask"])], accept_poor=True, accept_unlike=True)
    assert enrolment.person is None
    assert "Take off the mask" in enrolment.refusals[0]


def test_many_later_samples_do_not_push_out_the_different_ones(seen):
    front, still = seen(1), seen(1).source
    photo = examine(Photo(still.frames[0], still.camera, still.response))
    samples = [seen(1, 30), seen(1, -30), *[front] * 14, *[photo] * 14]
    kept = varied(dict(enumerate(map(template_of, samples))))
    assert {0, 1} <= set(kept)
    assert sum(sample < 16 for sample in kept) == MOST_CAPTURES


def test_only_the_heads_surroundings_are_kept_and_they_give_the_same_face():
    capture = render_capture(1, size=(960, 540), faults=ORDINARY)
    with Gallery.in_memory() as gallery:
        ada = Recogniser(gallery).enroll("Ada", [capture], poses=["front"], sitting="first").person
        (sample,) = gallery.samples(ada.id)
        kept = gallery.source(sample.id)
        assert Recogniser(gallery).enroll("Ada", [capture]).person.samples == 1
    assert (sample.pose, sample.sitting) == ("front", "first")
    assert kept.frames.size < 0.5 * capture.frames.size
    whole, part = (template_of(examine(source)).signature.key for source in (capture, kept))
    assert np.vdot(whole, part) > 0.97


def test_photos_lit_from_opposite_sides_are_poor_samples_and_not_another_person(recogniser, data):
    photos = [read_photo(path, response="linear") for path in data.glob("yale/photos/yaleB02/*A?070E+00.png")]
    doubts = recogniser.review("Ada", photos)
    assert (len(photos), doubts.unlike) == (2, (False, False))
    assert recogniser.enroll("Ada", photos, accept_poor=True).person.samples == 2


@pytest.mark.parametrize("known", [True, False], ids=["a member", "a newcomer"])
def test_a_photo_does_not_vouch_for_a_live_look_alike(recogniser, seen, known):
    ada = seen(1, take=1)
    double = replace(ada, face=replace(seen(2).face, albedo=ada.face.albedo, pose=ada.face.pose))
    batch = [double, Photo(ada.source.frames[0])]
    if known:
        recogniser.enroll("Ada", [seen(1)])
    assert recogniser.review("Ada", batch if known else [*batch, seen(1), seen(1, 15)]).unlike[0]


def test_nobody_joins_unasked_a_member_whose_samples_cannot_be_compared(recogniser, seen):
    recogniser.gallery.add("Ada", [sample_of(examine(render_capture(1, wearing=["mask"])), None)])
    assert "too little of a face" in recogniser.enroll("Ada", [seen(2)]).refusals[0]
    assert recogniser.enroll("Ada", [seen(1)], accept_unlike=True).person.samples == 2


def test_views_turned_opposite_ways_belong_together_in_a_full_gallery(recogniser, data):
    rig = {"response": "linear", "camera": read_camera(data / "heads" / "camera.yml")}
    for number in range(20, 35):
        views = [data / "heads" / "captures" / f"p{number:03}" / view for view in ("left30", "right30", "up")]
        assert recogniser.enroll(str(number), [read_capture(view, **rig) for view in views]).refusals == (None,) * 3
