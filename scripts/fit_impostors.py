"""Fit assets/impostors.npz: how strangers score, in 27 numbers.

Usage: python scripts/fit_impostors.py DATA

A group is strangers at one rig. Of each real set only the first half of the people is used; `benchmarks/strangers.py`
and the tests count how many of the others are named. It needs the networks, and assets/prior.npz as it will ship.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from training_set import CALIBRATION_PEOPLE, rendered, save

from trilume.core import Photo, examine, in_parallel, read_capture, read_photo
from trilume.core.arrays import Array
from trilume.core.recognition.methods.default.cohort import Rows, cue_sums, part_cosines, part_weights
from trilume.core.recognition.methods.default.marks import shared_marks
from trilume.core.recognition.methods.default.regions import unit_parts
from trilume.core.recognition.methods.default.template import FreshTemplate, template_of

GENERATED_A_RIG = 30
Pairs = list[tuple[FreshTemplate, FreshTemplate]]


def templates(sources: Iterator) -> list[FreshTemplate]:
    return [template_of(examined) for examined in in_parallel(examine, sources) if not examined.verdict]


def first_half(folder: Path) -> list[Path]:
    people = sorted(folder.iterdir())
    return people[: len(people) // 2]


def groups(data: Path) -> Iterator[list[FreshTemplate]]:
    for name, captures in ("yale", "abcde"), ("york", "ab"):
        for capture in captures:
            yield templates(read_capture(p / capture, response="linear") for p in first_half(data / name / "captures"))
    yield templates(read_photo(person / "1.jpg") for person in first_half(data / "portraits"))
    for first in CALIBRATION_PEOPLE[: 4 * GENERATED_A_RIG : GENERATED_A_RIG]:
        yield templates(rendered(seed, 0, rig=first).capture for seed in range(first, first + GENERATED_A_RIG))


def stranger_scores(group: Sequence[FreshTemplate]) -> tuple[Array, Array]:
    """Each cue's mean cosine; and (pairs, cues) with the group's mean face taken off, the marks last."""
    rows, pairs = Rows.of(group), np.triu_indices(len(group), 1)
    centred = unit_parts(rows.vectors - rows.vectors.mean(0))
    plain, cosines = (
        cue_sums(part_weights(rows, rows) * part_cosines(own, own))[pairs] for own in (rows.vectors, centred)
    )
    marks = [shared_marks(a.marks, b.marks) if a.signature else 0 for a, b in combinations(group, 2)]
    scores = np.column_stack([cosines, marks])
    return plain.mean(0), scores - scores.mean(0)


def overlay_scale(sets: Iterable[Pairs]) -> Array:
    """The highest mean and the widest spread, among these sets, of what is left of a resemblance after chance."""
    scores = [
        [probe.picture.resemblance(other.face) - probe.picture.chance(other.face) for probe, other in pairs]
        for pairs in sets
    ]
    return np.array([max(map(np.mean, scores)), max(map(np.std, scores))])


def photos_and_captures(data: Path) -> Iterator[Pairs]:
    """Photos, each with some strangers' captures: real ones under every light, and then generated ones."""
    people = first_half(data / "yale" / "captures")
    real = templates(read_capture(person / "a", response="linear") for person in people)
    paths = [sorted((data / "yale" / "photos" / person.name).iterdir())[i % 6 :: 6] for i, person in enumerate(people)]
    photos = [[read_photo(path, response="linear") for path in own] for own in paths]
    visits = [
        [rendered(seed, k, wearing=(), turn_deg=(0, 0, 0)).capture for k in (0, 1)] for seed in CALIBRATION_PEOPLE[:24]
    ]
    generated = [template_of(examine(first)) for first, _ in visits]
    stills = [[Photo(frame, second.camera, second.response) for frame in second.frames[:2]] for _, second in visits]
    for faces, pictures in (real, photos), (generated, stills):
        yield [
            (photo, faces[(a + 1 + (i * 4 + step) % (len(faces) - 1)) % len(faces)])
            for a, own in enumerate(pictures)
            for i, photo in enumerate(templates(own))
            for step in range(4)
        ]


def main(strangers: Iterator[Sequence[FreshTemplate]], pictures: list[Pairs]) -> None:
    offsets, scores = zip(*map(stranger_scores, strangers), strict=True)
    spreads = np.array([own.std(0) for own in scores])
    correlations = np.percentile([np.corrcoef(own.T) for own in scores if own.std(0).all()], 85, 0)
    print("offsets", np.round(offsets, 2), "spreads", spreads.round(3), "correlations", correlations.round(2), sep="\n")
    # Most rigs are kinder than these figures; the groups are small, so the very widest is partly luck.
    arrays = {
        "offsets": np.percentile(offsets, 75, 0),
        "spreads": np.percentile(spreads, 85, 0),
        "correlations": correlations.clip(0),
        "picture": overlay_scale(pictures),
        "enrolled_photo": overlay_scale([(capture, photo) for photo, capture in pairs] for pairs in pictures),
    }
    print(arrays)
    save("impostors", arrays)


if __name__ == "__main__":
    main(groups(Path(sys.argv[1])), list(photos_and_captures(Path(sys.argv[1]))))
