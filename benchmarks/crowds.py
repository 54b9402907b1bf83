"""Large galleries: enrolling among 10,000 against 100, and searching 100,000 against one matrix product."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, cycle
from pathlib import Path

import numpy as np
from harness import PASSPHRASE, Row, apart, in_turn, peak_mb, with_networks
from people import scratch_gallery, visit

from trilume.core.arrays import unit
from trilume.core.devices.simulated.captures import render_capture
from trilume.core.faces.examination import Examination
from trilume.core.faces.networks.sface import EMBEDDING_LENGTH
from trilume.core.gallery.gallery import Gallery
from trilume.core.recognition.methods.default.picture import PICTURE_KEY_LENGTH
from trilume.core.recognition.methods.default.regions import LENGTHS, unit_parts
from trilume.core.recognition.methods.default.signature import KEY_LENGTH
from trilume.core.recognition.methods.default.template import template_of
from trilume.core.recognition.recogniser import Recogniser
from trilume.core.recognition.templates import EMBEDDING, kind, packed, packed_key, sample_of

MEMBERS = 21


def fill(gallery: Gallery, people: int, model: Examination) -> None:
    """Make up the numbers with random keys and signatures. These get no maps, which would fill many gigabytes."""
    sample, rng = sample_of(model, None), np.random.default_rng(gallery.count())
    blank = dict.fromkeys(sample.templates, b"")
    lengths = {"key": KEY_LENGTH, "picture key": PICTURE_KEY_LENGTH, EMBEDDING: EMBEDDING_LENGTH}
    signature = template_of(model).signature
    with gallery.transaction():
        for _ in range(people - gallery.count()):
            made = {kind(name): packed_key(unit(rng.random(length) - 0.5)) for name, length in lengths.items()}
            regions = unit_parts(rng.random(LENGTHS.sum()) - 0.5)[: len(signature.regions)]
            made[kind("signature")] = packed(signature._replace(regions=regions).flat())
            gallery.add(rng.bytes(6).hex(), [replace(sample, templates=blank | made, thumbnail=b"")])


def enrolment_ms(galleries: Sequence[Gallery], fresh: bool) -> list[float]:
    """Enrol from frames, the search for a look-alike included; if `fresh`, with the index still to be loaded."""
    captures, names = [render_capture(1000 + 100 * fresh + number) for number in range(10)], count()

    def enroll(recogniser: Recogniser, turns: Iterator[int]) -> None:
        clerk = Recogniser(recogniser.gallery) if fresh else recogniser
        clerk.enroll(f"{fresh} {next(names)}", [captures[next(turns)]], accept_poor=True)

    return in_turn(*(partial(enroll, Recogniser(gallery), count()) for gallery in galleries), repeats=9)


def search_rows(path: Path) -> list[Row]:
    """In a process that does nothing else. Each probe is new, so its candidates have to be read from the file."""
    probes = [visit(person, 1) for person in range(MEMBERS)]
    for probe in probes:
        own = template_of(probe)
        _ = own.vector(), own.marks  # The probe's own template is no part of the search.
    with Gallery.open(path, PASSPHRASE) as gallery:
        people, recogniser, named = gallery.count(), Recogniser(gallery), []
        recogniser.refresh()
        peak, turns = peak_mb(), cycle(probes)
        matrix = np.random.default_rng(0).random((people, KEY_LENGTH), np.float32)
        times = in_turn(
            lambda: named.append(recogniser.identify(next(turns)).match),
            lambda: matrix @ matrix[0],
            repeats=MEMBERS - 1,
        )
        found = 100 * np.mean([bool(match and match.person == str(person)) for person, match in enumerate(named)])
        peak = max(peak, peak_mb() - matrix.nbytes / 1e6)
        (load_ms,) = in_turn(lambda: Recogniser(gallery).refresh(), repeats=1)
    product = f"one product with {KEY_LENGTH} float32 a person"
    return [
        Row(f"Search among {people:,} people", *times, product, at_most=3, peak_mb=peak, peak_at_most_mb=2000),
        Row("Members named in those searches", found, unit="%", at_least=90, peak_mb=peak),
        Row(f"Load the index of {people:,} people", load_ms, peak_mb=peak),
    ]


def rows(quick: bool) -> Iterator[Row]:
    with_networks()
    many, most = (500, 3000) if quick else (10_000, 100_000)
    members = [visit(person, 0) for person in range(MEMBERS)]
    with scratch_gallery() as large, scratch_gallery() as small:
        for gallery, people in [(large, many), (small, 100)]:
            for person, member in enumerate(members):
                gallery.add(str(person), [sample_of(member, None)])
            fill(gallery, people, members[0])
        for fresh, work in [(False, "Enrol one more person among"), (True, "Load the index and enrol one among")]:
            yield Row(f"{work} {many:,}", *enrolment_ms([large, small], fresh), "a gallery of 100", at_most=2)
        fill(large, most, members[0])
        yield from apart(search_rows, large.path)
