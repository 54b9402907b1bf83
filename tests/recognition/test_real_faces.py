from dataclasses import replace

import cv2
import numpy as np
import pytest

from trilume.core import Gallery, Recogniser, examine, read_capture, read_photo
from trilume.core.recognition.methods.default.method import DefaultMethod, InMemory
from trilume.core.recognition.methods.default.template import template_of


@pytest.fixture(scope="module")
def yale(data):
    """Eight real people, of whom the first five are enrolled."""
    people = sorted((data / "yale" / "captures").iterdir())[:8]
    with Gallery.in_memory() as gallery:
        recogniser = Recogniser(gallery)
        for person in people[:5]:
            recogniser.enroll(person.name, [read_capture(person / "a", response="linear")])
        yield recogniser, people, [person.name for person in people[:5]] + [None] * 3


def reframed(image, seed):
    """Shifted, scaled and rolled inside a larger picture: the crops themselves are aligned to the pixel."""
    rng = np.random.default_rng(seed)
    warp = cv2.getRotationMatrix2D((84, 96), rng.uniform(-6, 6), rng.uniform(0.8, 1.2))
    warp[:, 2] += rng.uniform(20, 50, 2)
    return cv2.warpAffine(image, warp, (240, 260), borderMode=cv2.BORDER_REPLICATE)


def names(recogniser, probes):
    return [(decision := recogniser.identify(probe)).match and decision.match.person for probe in probes]


@pytest.mark.parametrize("rig", "bcd")
def test_reframed_captures_from_other_rigs_name_members_and_no_stranger(yale, rig):
    recogniser, people, expected = yale
    captures = [read_capture(person / rig, response="linear") for person in people]
    probes = [replace(c, frames=np.stack([reframed(frame, i) for frame in c.frames])) for i, c in enumerate(captures)]
    assert names(recogniser, probes) == expected


def test_reframed_photos_lit_from_the_side_name_members_and_no_stranger(yale, data):
    recogniser, people, expected = yale
    paths = [data / "yale" / "photos" / person.name / f"{person.name}_P00A+060E+20.png" for person in people]
    photos = [read_photo(path, response="linear") for path in paths]
    assert names(recogniser, [replace(p, pixels=reframed(p.pixels, i)) for i, p in enumerate(photos)]) == expected


@pytest.mark.parametrize("capture", ["m133/d", "m153/c", "m181/b", "m195/d", "m207/d"])
def test_still_faces_with_glossy_skin_or_glasses_need_no_retake(data, capture):
    examined = examine(data / "pie" / "captures" / capture)
    assert (examined.live, examined.reason) == (True, None)


def test_without_the_networks_strangers_score_no_wider_against_an_enrolled_photo_than_is_assumed(data):
    # The second half of yale, to which nothing is fitted.
    people = sorted((data / "yale" / "captures").iterdir())[12:]
    probes = [template_of(examine(read_capture(person / "a", response="linear"))) for person in people]
    scores = []
    for i, person in enumerate(people):
        for lamp in "A+000E+00", "A+035E+15", "A-035E+15":
            photo = read_photo(
                data / "yale" / "photos" / person.name / f"{person.name}_P00{lamp}.png", response="linear"
            )
            alone = InMemory([template_of(examine(photo))], [0])
            scores += [DefaultMethod().similarities(probes[i - step], [0], alone)[0].z for step in range(1, 6)]
    assert np.sqrt(np.mean(np.square(scores))) < 1.1
