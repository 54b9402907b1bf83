from functools import cache

import pytest

from trilume.core import Gallery, Recogniser, examine, render_capture

NAMES = {"Ada": 1, "Bo": 2, "Cy": 3, "Di": 4}


@cache
def _examined(seed, yaw_deg=0, pitch_deg=0, take=0):
    return examine(render_capture(seed, yaw_deg, pitch_deg, take=take))


@pytest.fixture(scope="session")
def seen():
    """A generated person's examined capture, by seed, yaw, pitch and take."""
    return _examined


@pytest.fixture
def recogniser():
    """With an empty gallery."""
    with Gallery.in_memory() as gallery:
        yield Recogniser(gallery)


@pytest.fixture(scope="session")
def enrolled():
    """With four people, each in three views. Tests leave it unchanged."""
    with Gallery.in_memory() as gallery:
        recogniser = Recogniser(gallery)
        for name, seed in NAMES.items():
            assert not any(recogniser.enroll(name, [_examined(seed, yaw) for yaw in (-30, 30, 0)]).refusals)
        yield recogniser
