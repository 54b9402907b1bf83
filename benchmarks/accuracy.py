"""Members named and strangers accepted under default settings, beside YuNet with SFace, and misses by skin tone.

Each probe is also put to the gallery as a stranger, with its own person left out. SFace alone gets the threshold at
which it accepts 0.5% of those searches, chosen on the very same data, and the picture that suits it best.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from harness import Row, data_folder, with_networks
from naming import opencv_describer

from trilume.core import (
    Capture,
    Examination,
    Photo,
    Settings,
    examine,
    read_camera,
    read_capture,
    read_lamps,
    read_photo,
)
from trilume.core.arrays import Array, quantile, unit
from trilume.core.faces.alignment.portrait import picture_of
from trilume.core.faces.checks.occlusion import skin_albedo
from trilume.core.recognition import threshold
from trilume.core.recognition.decision import decide
from trilume.core.recognition.methods.default.method import DefaultMethod, InMemory
from trilume.core.recognition.methods.default.template import template_of

VISITS = "plain smile frown talk blink sway tilt glasses fringe beard dim far".split()  # noqa: SIM905
MODES = {
    "": DefaultMethod(),
    ", no networks": DefaultMethod(without=frozenset({"appearance"})),
    ", shape alone": DefaultMethod("shape"),
}
FIRST_GENERATED = 300_000


class Seen(NamedTuple):
    person: int
    examined: Examination
    peer: Array
    """(pictures, 128): SFace's own embedding of each picture that it may be given; zero where YuNet finds no face."""


def see(describe, person: int, source: Capture | Photo) -> Seen:
    """SFace gets a capture's first lit frame and the mean of them all, and a small picture also with room round it."""
    photos = [source]
    if isinstance(source, Capture):
        mean = source.frames.mean(0)
        mean = (mean * min(240 / quantile(mean, 0.995), 4)).clip(0, 255).astype(np.uint8)
        photos = [Photo(pixels, None, source.response) for pixels in (source.frames[0], mean)]
    embeddings = []
    for picture in map(picture_of, photos):
        picture = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR if picture.ndim == 3 else cv2.COLOR_GRAY2BGR)
        for margin in (0, 32) if max(picture.shape) < 260 else (0,):
            found = describe(cv2.copyMakeBorder(picture, *[margin] * 4, cv2.BORDER_CONSTANT))
            embeddings.append(unit(found[0][0]) if found else np.zeros(128))
    return Seen(person, examine(source), np.array(embeddings))


def peer_named(enrolled: Sequence[Seen], probes: Sequence[Seen]) -> float:
    own, rates = np.equal.outer([one.person for one in probes], [one.person for one in enrolled]), []
    for picture in range(min(len(one.peer) for one in [*enrolled, *probes])):
        asked, known = (np.array([one.peer[picture] for one in some]) for some in (probes, enrolled))
        best_own, best_other = (np.where(mask, asked @ known.T, -1).max(1) for mask in (own, ~own))
        rates.append(100 * np.mean(best_own > np.maximum(best_other, np.percentile(best_other, 99.5))))
    return max(rates)


def compared(name: str, enrolled: Sequence[Seen], probes: Sequence[Seen], tones: Array | None = None) -> Iterator[Row]:
    usable = [one for one in enrolled if one.examined.face and not one.examined.covered]
    gallery = InMemory([template_of(one.examined) for one in usable], [one.person for one in usable])
    least = threshold(Settings().false_accept_rate, len(gallery.people))
    for mode, method in list(MODES.items())[: None if usable[0].examined.live else 1]:
        named, accepted = np.zeros(len(probes), bool), 0
        for i, (person, examined, _) in enumerate(probes):
            if not examined.verdict:
                matches = method.compare(template_of(examined), list(gallery.people), gallery)
                named[i] = decide(matches, least, [person])[0] == "match"
                accepted += decide([one for one in matches if one.person_id != person], least)[0] == "match"
        peer = None if mode else peer_named(enrolled, probes)
        yield Row(f"{name}{mode}: named, of {len(probes)}", 100 * named.mean(), peer, "" if mode else "SFace", "%")
        yield Row(
            f"{name}{mode}: strangers accepted, {accepted} of {len(probes)}",
            100 * accepted / len(probes),
            unit="%",
            at_most=0.5,
        )
        if tones is not None:
            darkest, _, lightest = np.array_split(np.argsort(tones), 3)
            missed = [
                100 - 100 * named[np.isin([one.person for one in probes], third)].mean()
                for third in (darkest, lightest)
            ]
            work = f"{name}{mode}: darkest third miss {missed[0]:.1f}%, lightest {missed[1]:.1f}%"
            yield Row(work, abs(missed[0] - missed[1]), unit="points", at_most=2)


def read_linear(person: Path) -> list[Capture]:
    return [read_capture(person / name, response="linear") for name in "ab"]


def painted_rows(people: Sequence[Sequence[Capture]]) -> Iterator[Row]:
    """Each person's second capture, with the skin of each other's laid over it, against that other's first."""
    members, named = [template_of(examine(first)) for first, _ in people], np.zeros(2)
    everyone, least = InMemory(members, range(len(members))), threshold(Settings().false_accept_rate, len(members))
    for (member, (_, skin)), (_, (_, wearer)) in permutations(enumerate(people), 2):
        frames = wearer.frames * (skin.frames.mean(0) + 2) / (wearer.frames.mean(0) + 2)
        if not (examined := examine(replace(wearer, frames=frames.clip(0, 255).astype(np.uint8)))).verdict:
            for i, gallery in enumerate([InMemory([members[member]], [member]), everyone]):
                matches = MODES[""].compare(template_of(examined), list(gallery.people), gallery)
                named[i] += decide(matches, least, [member])[0] == "match"
    pairs = len(people) * (len(people) - 1)
    for count, case in zip(named, ("one enrolled", "all enrolled"), strict=True):
        yield Row(f"yale, painted strangers, {case}: {count:.0f} of {pairs}", 100 * count / pairs, unit="%", at_most=1)


def skin_tones(enrolled: Sequence[Seen]) -> Array:
    """Each person's skin against the whites of their eyes, which does not depend on the exposure."""
    faces = {one.person: one.examined.face for one in reversed(enrolled)}
    return np.array([skin_albedo(faces[i]) / quantile(faces[i].albedo[34:44], 0.98) for i in range(len(faces))])


def rows(quick: bool) -> Iterator[Row]:
    with_networks()
    data, look, few = data_folder(), partial(see, opencv_describer(0.5)), slice(6 if quick else None)

    def inputs(folder: Path, read, names: Sequence[str], people: slice = slice(None)) -> list[Seen]:
        chosen = sorted(folder.iterdir())[people][few]
        return [look(i, read(person / name)) for i, person in enumerate(chosen) for name in names]

    pie = partial(inputs, data / "pie" / "captures", read_capture)
    enrolled = pie("a")
    # All were taken at one exposure, so the albedo is the skin's tone.
    tones = np.array([skin_albedo(one.examined.face) if one.examined.face else np.nan for one in enrolled])
    yield from compared("pie", enrolled, pie("bcd"), tones)

    rig = {"camera": read_camera(data / "lobby" / "camera.yml"), "lamps_mm": read_lamps(data / "lobby" / "lamps.txt")}
    lobby = partial(inputs, data / "lobby" / "captures", partial(read_capture, **rig))
    yield from compared("lobby", poses := lobby(["enrol1", "enrol2", "enrol3"]), lobby(VISITS), skin_tones(poses))
    york = partial(inputs, data / "york" / "captures", partial(read_capture, response="linear"))
    yield from compared("york", york("b"), york("a"))
    yield from painted_rows([read_linear(person) for person in sorted(data.glob("yale/captures/*"))[few]])
    portraits = partial(inputs, data / "portraits", read_photo, people=slice(100, None))
    yield from compared("portraits, second half", portraits(["1.jpg"]), portraits(["2.jpg", "3.jpg"]))

    sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))
    from population import random_rig, visit

    enrolled, probes, tones = [], [], []
    for person in range(120)[few]:
        # As at one desk, but with a rig of its own for each person, so that no one rig decides the figure.
        seed = FIRST_GENERATED + person
        at_rig = partial(visit, seed, rig=random_rig(seed, "good"))
        calm = [
            at_rig(k, expression="everyday", wearing=(), turn_deg=(yaw, 0, 0)) for k, yaw in enumerate((0, -20, 20))
        ]
        enrolled += [look(person, one.capture) for one in calm]
        visits = (at_rig(k) for k in range(3, 8))
        probes += [look(person, one.capture) for one in visits if not {"mask", "sunglasses"} & set(one.visitor.wearing)]
        tones.append(calm[0].tone)
    yield from compared("generated", enrolled, probes, np.array(tones))
