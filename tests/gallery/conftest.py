import numpy as np
import pytest

from trilume.core.captures.capture import Capture
from trilume.core.captures.lights import Lights
from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.records import NewSample
from trilume.core.gallery.storage import keys
from trilume.core.recognition.decision import Candidate, Decision


@pytest.fixture
def quick_keys(monkeypatch):
    """Passphrases without the sixth of a second that slows guessing."""
    monkeypatch.setattr(keys, "_KDF_ROUNDS", 10)


@pytest.fixture
def sample():
    """Makes a sample of noise frames from a seed."""

    def make(seed=0, side=16, **templates):
        frames = np.random.default_rng(seed).integers(0, 256, (3, side, side), np.uint8)
        return NewSample(Capture(frames, Lights(np.eye(3))), templates or {"small": b"%d" % seed}, b"thumb %d" % seed)

    return make


@pytest.fixture
def match():
    """Makes the decision that names a person."""
    return lambda person: Decision("match", (Candidate(person.id, person.name, 0.9, 1),), live=True)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "galerie #é" / "gallery.db"


@pytest.fixture
def gallery(path, sample, quick_keys):
    """Ada with two samples and Bo with one, under the passphrase "top secret"."""
    with Gallery.open(path, "top secret", create=True) as gallery:
        gallery.add("Ada", [sample(1), sample(2)], consent="form 7")
        gallery.add("Bo", [sample(3)])
        yield gallery
