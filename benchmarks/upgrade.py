"""The first search after an upgrade, when every template has to be made again from the frames."""

import time
from collections.abc import Iterator
from dataclasses import replace

from harness import Row, in_turn, with_networks
from people import scratch_gallery

from trilume.core import Recogniser, examine, render_capture
from trilume.core.recognition.templates import head_only, sample_of, templates_of


def rows(quick: bool) -> Iterator[Row]:
    with_networks()
    people, faces = (20, 4) if quick else (1000, 40)
    examined = [examine(render_capture(person, size=(640, 480))) for person in range(faces)]
    samples = [replace(head_only(sample_of(one, None), one.face), templates={}) for one in examined]
    (one_ms,) = in_turn(lambda: templates_of(examine(samples[0].source)))
    with scratch_gallery() as gallery:
        for person in range(people):
            gallery.add(str(person), [samples[person % faces]])
        start = time.perf_counter()
        Recogniser(gallery).refresh()
        seconds = time.perf_counter() - start
    yield Row(
        f"Rebuild the templates of {people:,} people", seconds, people * one_ms / 1000, "one by one, from memory", "s"
    )
