"""Storage: a large gallery against a small one, and reading a capture against decoding its frames."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from harness import PASSPHRASE, Row, in_turn

from trilume.core.captures.files.folder import read_capture, save_capture
from trilume.core.devices.simulated.captures import render_capture
from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.records import NewSample
from trilume.core.gallery.storage.database import Database
from trilume.core.recognition.decision import Decision

PAGE = 50


def fill(gallery: Gallery, people: int, sample: NewSample) -> None:
    """Enrol copies of one sample, with frames cut small so that the file stays under a gigabyte."""
    cut = replace(sample, source=replace(sample.source, frames=sample.source.frames[:, :32, :32], ambient=None))
    rng = np.random.default_rng(0)
    with gallery.transaction():
        for _ in range(people):
            gallery.add(rng.bytes(6).hex(), [cut])


def list_page(gallery: Gallery) -> None:
    """Open the file again and read a page with its thumbnails. The key is at hand: deriving it would hide the rest."""
    with Gallery(Database(gallery.path, gallery.database.key)) as opened:
        opened.count()
        for person in opened.people(limit=PAGE):
            opened.thumbnail(person.id)


def rows(quick: bool) -> Iterator[Row]:
    capture, rng = render_capture(0), np.random.default_rng(0)
    sample = NewSample(capture, {"coarse": rng.bytes(1_000), "fine": rng.bytes(60_000)}, rng.bytes(6_000))
    many = 300 if quick else 10_000
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch, "capture")
        save_capture(capture, folder)
        files = [np.fromfile(file, np.uint8) for file in folder.glob("*.png")]
        times = in_turn(partial(read_capture, folder), lambda: [cv2.imdecode(file, -1) for file in files], repeats=50)
        yield Row("Read a 256x256 capture", *times, "OpenCV decoding its frames")

        both = [stack.enter_context(Gallery.open(Path(scratch, name), PASSPHRASE, create=True)) for name in "ab"]
        for gallery, people in zip(both, (many, 100), strict=True):
            fill(gallery, people, sample)
        times = in_turn(*(partial(list_page, gallery) for gallery in both), repeats=25)
        yield Row(f"Open a gallery of {many:,} and list {PAGE} people", *times, "a gallery of 100", at_most=2)
        times = in_turn(*(partial(gallery.add, "Ada", [sample]) for gallery in both), repeats=25)
        yield Row(f"Store one more person among {many:,}", *times, "a gallery of 100", at_most=2)
        large = both[0]
        yield Row("Open a gallery by passphrase", *in_turn(lambda: Gallery.open(large.path, PASSPHRASE).close()))
        yield Row(f"Load {many:,} templates of 1 KB", *in_turn(lambda: list(large.templates("coarse"))))
        yield Row("Record a decision", *in_turn(partial(large.record, Decision("unknown")), repeats=200))
        yield Row(f"Remove one person among {many:,}", *in_turn(lambda: large.remove(large.people(limit=1)[0].id)))
