"""Generated people, for the benchmarks that need a large gallery."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import PASSPHRASE

from trilume.core.devices.simulated.captures import render_capture
from trilume.core.faces.examination import Examination, examine
from trilume.core.gallery.gallery import Gallery
from trilume.core.recognition.methods.default.template import template_of


@contextmanager
def scratch_gallery() -> Iterator[Gallery]:
    """An encrypted gallery file that is deleted afterwards."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        Gallery.open(Path(scratch, "gallery.db"), PASSPHRASE, create=True) as gallery,
    ):
        yield gallery


def visit(person: int, take: int) -> Examination:
    """A generated person, from the front at take 0 and turned at others. The frames are cut down to a token."""
    yaw, pitch, roll = np.random.default_rng([person, take]).uniform(-1, 1, 3) * (20, 8, 5) * bool(take)
    capture = render_capture(person, yaw, pitch, roll, take=100 * person + take)
    examined = examine(capture)
    if examined.face:
        template_of(examined).vector()  # While the frames are there.
    vars(examined)["source"] = replace(capture, frames=capture.frames[:, 128:130, 128:132].copy(), ambient=None)
    if examined.face:
        vars(template_of(examined))["_examined"] = examined.detached()
    return examined
