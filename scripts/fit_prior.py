"""Fit assets/prior.npz to rendered heads.

Usage: python scripts/fit_prior.py DATA

Heads p001 to p050 give the whitening. Strangers' scores have to come from people that the whitening has not seen:
heads p051 to p075, desk people d001 to d020 and, for photos, also 30 generated people. The rest are left for reporting.
"""

import sys
from pathlib import Path
from statistics import NormalDist

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.batch import in_parallel
from trilume.core.captures.capture import Photo
from trilume.core.captures.files.camera_file import read_camera
from trilume.core.captures.files.folder import read_capture
from trilume.core.captures.files.lamps_file import read_lamps
from trilume.core.devices.simulated.captures import render_capture
from trilume.core.faces.alignment.frontalise import mirrored
from trilume.core.faces.examination import Examination, examine
from trilume.core.recognition.methods.default.matching import likeness, weighted_cues, with_marks
from trilume.core.recognition.methods.default.prior import Whitener
from trilume.core.recognition.methods.default.signature import CUES, features_of, pooled, signature_of
from trilume.core.recognition.methods.published.subspaces import pca
from trilume.core.recognition.settings import Settings

DIRECTIONS = 160
# From so few pairs the width comes out anywhere from 0.033 to 0.045, and only the widest is safe.
LEAST_PICTURE_WIDTH = 0.045
People = list[list[Examination]]


def examined(root: Path, people: slice) -> People:
    desk = root.name == "desk"
    rig = {"lamps_mm": read_lamps(root / "lamps.txt")} if desk else {"response": "linear"}
    camera = read_camera(root / "camera.yml")

    def person(folder: Path) -> list[Examination]:
        captures = (examine(read_capture(path, camera=camera, **rig)) for path in sorted(folder.iterdir()))
        return [capture for capture in captures if capture.face]

    return list(in_parallel(person, sorted((root / "captures").iterdir())[people]))


def whitener(people: list[Array]) -> Whitener:
    """Shrink what varies within a person and, more gently, the ways in which most people differ."""
    mean = np.concatenate(people).mean(0)
    people = [unit(samples - mean) for samples in people]
    within = np.concatenate([samples - samples.mean(0) for samples in people])
    space = pca(np.concatenate([within, 0.3 * np.concatenate(people)]), DIRECTIONS)
    return Whitener(mean, space.axes, 1 - np.sqrt(space.variances[-1] / space.variances))


def tail(scores: list[float]) -> Array:
    """The normal curve through the top few percent of strangers' scores; the bulk would understate the tail."""
    top = np.sort(scores)[::-1][: len(scores) // 30]
    z = [-NormalDist().inv_cdf((rank + 0.5) / len(scores)) for rank in range(len(top))]
    # A short list of scores can have a thin tail by luck.
    width = max(np.polyfit(z, top, 1)[0], np.std(scores))
    return np.array([np.mean(top) - width * np.mean(z), width])


def capture_tails(people: People, whiteners: dict[str, Whitener]) -> dict[str, Array]:
    signatures = [[signature_of(sample.face, whiteners) for sample in person] for person in people]
    enrolled = [pooled(dict(list(enumerate(own))[b % 2 :: 2])) for b, own in enumerate(signatures)]
    whole, shape = Settings(), Settings(cues="shape")
    scores: dict[str, list[float]] = {"all": [], "shape": []}
    for a, b in np.argwhere(~np.eye(len(people), dtype=bool)):
        for i in range((a + b) % 2, len(people[a]), 2):
            cosine, nearest = likeness(weighted_cues(signatures[a][i], whole), enrolled[b], whole)
            scores["all"].append(with_marks(cosine, people[a][i].marks, people[b][nearest].marks))
            scores["shape"].append(likeness(weighted_cues(signatures[a][i], shape), enrolled[b], shape)[0])
    return {name: tail(values) for name, values in scores.items()}


def picture_tail(people: People) -> Array:
    def against_others(a: int) -> list[float]:
        capture = people[a][0].source
        photo = examine(Photo(capture.frames[a % 3], capture.camera, capture.response))
        others = [person[0].face for b, person in enumerate(people) if (a - b) % 5 == 1 and photo.face]
        return [photo.picture.resemblance(face) - photo.picture.chance(face) for face in others]

    centre, width = tail([score for scores in in_parallel(against_others, range(len(people))) for score in scores])
    # More is taken off smooth rendered skin than chance put there. That slack does not carry over to other skin.
    return np.array([max(centre, 0), max(width, LEAST_PICTURE_WIDTH)])


def main(data: Path) -> None:
    faces = [[sample.face for sample in person] for person in examined(data / "heads", slice(50))]
    features = [[features_of(face) for face in person] for person in faces + [list(map(mirrored, p)) for p in faces]]
    whiteners = {cue: whitener([np.array([sample[cue] for sample in person]) for person in features]) for cue in CUES}
    others = examined(data / "heads", slice(50, 75)) + examined(data / "desk", slice(20))
    generated = [[examine(render_capture(seed))] for seed in range(1000, 1030)]
    tails = capture_tails(others, whiteners) | {"picture": picture_tail(others + generated)}
    arrays = {f"strangers_{name}": curve for name, curve in tails.items()}
    print(arrays)
    for cue, fitted in whiteners.items():
        arrays |= {f"{cue}_{part}": array.astype(np.float16) for part, array in vars(fitted).items()}
    np.savez(Path(__file__).parents[1] / "assets" / "prior.npz", **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
