"""Pictures in which everyone looks alike are refused, for the true reason, and turned ones are set upright."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from trilume.core import Photo, examine, read_photo, render_capture, save_capture
from trilume.core.filters import blurred
from trilume.core.recognition.methods.default.template import template_of


def altered(capture, change):
    return replace(
        capture, frames=np.array([change(frame) for frame in capture.frames]), ambient=change(capture.ambient)
    )


@pytest.fixture
def portraits(data, models):
    return [read_photo(person / "1.jpg").pixels for person in sorted((data / "portraits").iterdir())[-4:]]


@pytest.mark.parametrize("blur_mm", [1.5, 2.5, 5])
def test_blur_is_measured_in_millimetres_and_too_much_is_a_retake(seen, blur_mm):
    sigma = blur_mm * seen(1).face.pose.pixels_per_mm
    examined = examine(altered(seen(1).source, lambda frame: blurred(frame, sigma)))
    assert examined.clarity.blur_mm == pytest.approx(blur_mm, rel=0.3)
    assert examined.reason == (
        None if blur_mm < 3 else "The face is blurred. Hold still, and check the camera's focus."
    )


def test_thick_haze_is_a_retake(seen):
    assert "hazy" in examine(altered(seen(1).source, lambda frame: frame // 4 + 110)).reason


def test_a_blurred_photo_is_not_enrolled(portraits, recogniser):
    assert "blurred" in recogniser.enroll("Ada", [Photo(blurred(portraits[0], 6))]).refusals[0]


@pytest.mark.parametrize("features", [False, True], ids=["a placeholder", "a cartoon"])
def test_a_drawing_is_never_enrolled(models, recogniser, features):
    picture = cv2.circle(np.full((240, 200, 3), 220, np.uint8), (100, 95), 50, (150, 130, 110), -1)
    cv2.ellipse(picture, (100, 240), (85, 85), 0, 0, 360, (130,) * 3, -1)
    for place, axes in [
        ((82, 85), (6, 4)),
        ((118, 85), (6, 4)),
        ((100, 104), (3, 4)),
        ((100, 122), (16, 4)),
    ] * features:
        cv2.ellipse(picture, place, axes, 0, 0, 360, (30,) * 3, -1)
    assert recogniser.enroll("Ada", [Photo(picture)], accept_poor=True).person is None


@pytest.mark.parametrize("width", [70, 100, 130, 160])
def test_a_group_is_refused_whatever_the_size_of_its_faces(portraits, width):
    row = [np.pad(cv2.resize(one, (width, width * 5 // 4)), ((170, 170), (20, 20), (0, 0))) for one in portraits]
    assert "Two faces" in examine(Photo(np.hstack(row))).reason


@pytest.mark.parametrize("degrees", [30, -30, 90, 180, 270])
def test_a_turned_photo_is_described_as_the_upright_one(portraits, degrees):
    cosines = []
    for pixels in portraits:
        square = cv2.copyMakeBorder(cv2.resize(pixels, (160, 200)), 30, 30, 50, 50, cv2.BORDER_CONSTANT)
        turned = cv2.warpAffine(square, cv2.getRotationMatrix2D((130, 130), degrees, 1), (260, 260))
        cosines.append(np.vdot(*(template_of(examine(Photo(one))).embedding for one in (square, turned))))
    assert np.median(cosines) > 0.85


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_without_the_networks_a_turned_photo_is_refused(seen, quarters):
    examined = examine(Photo(np.rot90(seen(1).source.frames[0], quarters).copy()))
    assert examined.verdict == "retake" and "networks" in examined.reason


def test_without_the_networks_a_photo_ranks_enrolled_photos_but_names_only_from_a_capture(seen, recogniser):
    for name, seed in ("Ada", 1), ("Bo", 2):
        assert recogniser.enroll(name, [Photo(seen(seed).source.frames[0])]).person
    probe = Photo(seen(1, take=1).source.frames[0])
    decision = recogniser.identify(probe)
    assert (decision.verdict, decision.candidates[0].person) == ("unknown", "Ada") and "networks" in decision.reason
    assert recogniser.verify("Ada", probe).verdict == "unknown"
    assert recogniser.enroll("Ada", [seen(1)]).person
    assert recogniser.identify(probe).match.person == "Ada"


def test_a_path_is_examined_and_the_result_prints_briefly(tmp_path):
    save_capture(render_capture(1), tmp_path / "ada")
    examined = examine(str(tmp_path / "ada"))
    assert examined.live
    assert len(repr(examined)) < 800
