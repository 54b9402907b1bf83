"""Generated people as they really come, at rigs as people really build them, with the truth: what models are fitted to.

    from population import visit
    sample = visit(seed, k)                                  # everything drawn from (seed, k)
    sample = visit(seed, k, expression="grin", wearing=(), rig=7, turn_deg=(0, 0, 0))

Overriding one thing leaves all the others as they were. `python scripts/population.py SHEET.png` draws a contact sheet.
"""

import sys
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import TypeVar

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.captures.camera import Camera
from trilume.core.captures.capture import Capture
from trilume.core.captures.lights import Lights
from trilume.core.captures.response import Response
from trilume.core.devices.simulated.captures import light_of_frames
from trilume.core.devices.simulated.mesh import Material
from trilume.core.devices.simulated.people.person import eyes_position, identity_of
from trilume.core.devices.simulated.renderer import Lamp, Room
from trilume.core.devices.simulated.scenes import Print, Visitor
from trilume.core.devices.simulated.sheet import Placement
from trilume.core.devices.simulated.stage import record
from trilume.core.filters import blurred

T = TypeVar("T")

SIZE = 256, 256
EXPRESSION_SHARES = {
    "everyday": 0.32,
    "smile": 0.1,
    "grin": 0.16,
    "frown": 0.1,
    "talk": 0.1,
    "blink": 0.04,
    "squint": 0.04,
    "raised brows": 0.04,
    "mixed": 0.1,
}
COVERING_SHARES = {"glasses": 0.2, "sunglasses": 0.04, "mask": 0.06, "fringe": 0.12, "beard": 0.12}
LARGEST_TURN_DEG = 35, 20, 15
_FAR = 1000


@dataclass(frozen=True, eq=False)
class RandomRig:
    """A camera and three lamps, with what their owner believes of them."""

    camera: Camera
    distance_mm: float
    lamps: list[Lamp]
    true_lights: Lights
    stated_lights: Lights
    calibration: str
    """`good`, `rough` or `bad`."""
    off_axis_deg: float
    room: Room
    daylight: float
    response: Response
    colour_gains: Array | None
    """The white balance; None for a grey camera."""
    blur_px: float
    noise: float
    """Of the square root of light, on top of the simulated sensor's own."""


@dataclass(frozen=True, eq=False)
class Sample:
    """One capture and its truth, which holds for the first lamp's frame. Axes: x right, y up, z towards the camera."""

    capture: Capture
    visitor: Visitor
    """Its `expression`, `strength`, `wearing`, `placement`, `sway_mm` and `sway_deg`."""
    rig: RandomRig
    rotation: Array
    """From the head's axes to the camera's."""
    eyes_mm: Array
    """The point midway between the middles of the two eye openings, from the lens."""
    tone: float
    """From 0, very dark skin, to 1, very light."""
    materials: Array
    """uint8 (rows, columns): the `Material` that each pixel shows."""

    @property
    def covered(self) -> Array:
        """Where frames of glasses, dark lenses, a mask, a fringe or a beard are seen. Clear lenses do not count."""
        return self.materials >= Material.GLASSES


@lru_cache(maxsize=16)
def random_rig(number: int, calibration: str | None = None, harsh: bool = False) -> RandomRig:
    """Near or distant lamps, 12 to 45 degrees off axis at any rotation, of unequal strength.

    A `harsh` rig has two lamps 40 to 68 degrees off axis, and its third anywhere from beside the lens to as far out.
    """
    rng = np.random.default_rng([number, 10])
    distance, near, off_axis = rng.uniform(450, 900), rng.uniform() < 0.6, rng.uniform(12, 45)
    focal, subject = distance * rng.uniform(0.85, 1.22), np.array([0, 0, -distance])
    matrix = np.array([[focal, 0, (SIZE[0] - 1) / 2], [0, focal, (SIZE[1] - 1) / 2], [0, 0, 1]])
    around = rng.uniform(0, 360) + rng.choice([-1, 1]) * (np.array([0, 120, 240]) + rng.normal(0, 12, 3))
    tilts = (off_axis * np.exp(rng.normal(0, 0.1, 3))).clip(12, 45)
    strengths = np.exp(rng.normal(0, 0.16, 3))
    if harsh:
        tilts, strengths = rng.uniform((4, 40, 40), 68), strengths**2
        around[2] = around[1] + np.sign(around[2] - around[1]) * rng.uniform(90, 130)
    strengths /= strengths.mean()
    reach = (
        distance * np.exp(rng.normal(-0.05, 0.05, 3)) / np.cos(np.radians(tilts))
        if near
        else np.full(3, _FAR * distance)
    )

    def lights(around: Array, tilts: Array, strengths: Array | None, placed: bool) -> Lights:
        a, t = np.radians(around), np.radians(tilts)
        directions = np.c_[np.sin(t) * np.cos(a), np.sin(t) * np.sin(a), np.cos(t)]
        return Lights(directions, strengths, subject + reach[:, None] * directions if placed else None)

    positions = subject + reach[:, None] * lights(around, tilts, None, False).directions
    beam = rng.uniform(0, 4) if near and rng.uniform() < 0.15 else 0
    lamps = [Lamp(at, power * reach.mean() ** 2, beam) for at, power in zip(positions, strengths, strict=True)]
    drawn = str(rng.choice(["good", "rough", "bad"], p=[0.55, 0.33, 0.12]))
    calibration = calibration or drawn
    degrees, spread, gain, known = {
        "good": (0.8, 0.02, 0.02, 1),
        "rough": (3, 0.1, 0.07, 0.6),
        "bad": (6, 0.35, 0.15, 0.3),
    }[calibration]
    stated_tilts = (tilts * np.exp(rng.normal(0, spread)) + rng.normal(0, degrees / 2, 3)).clip(
        *(3, 75) if harsh else (7, 65)
    )
    stated_strengths = strengths * np.exp(rng.normal(0, gain, 3))
    has_strengths, has_positions = rng.uniform(size=2) < known
    stated = lights(
        around + rng.normal(0, 1.5 * degrees, 3),
        stated_tilts,
        stated_strengths if has_strengths else None,
        bool(near and has_positions),
    )
    gains = np.exp(rng.normal(0, (0.08, 0, 0.1))).astype(np.float32)
    return RandomRig(
        Camera(matrix, size=SIZE),
        distance,
        lamps,
        lights(around, tilts, strengths, near),
        stated,
        calibration,
        float(tilts.mean()),
        _random_room(rng, distance),
        np.exp(rng.uniform(np.log(0.02), np.log(0.6))),
        Response("srgb" if rng.uniform() < 0.7 else "linear"),
        gains if rng.uniform() < 0.6 else None,
        rng.uniform(0.5, 1.1) * (rng.uniform() < 0.35),
        0.014 * rng.uniform() ** 2,
    )


def visit(
    seed: int,
    k: int,
    *,
    expression: str | None = None,
    strength: float | None = None,
    wearing: tuple[str, ...] | None = None,
    variant: int | None = None,
    rig: int | RandomRig | None = None,
    turn_deg: tuple[float, float, float] | None = None,
    sway: float | None = None,
) -> Sample:
    """Person `seed` on their visit `k`.

    `rig` is a rig or the number of a `random_rig`; by default each visit has its own. `turn_deg` is the yaw, pitch and
    roll. `sway` is 0 for a still head and 1 for about 2 mm and 1 degree between frames. One `variant` is one model of
    glasses or mask on everybody.
    """
    rng = np.random.default_rng([seed, k, 11])

    chosen = either(rig, int(rng.integers(1 << 31)))
    setup = chosen if isinstance(chosen, RandomRig) else random_rig(chosen)
    drawn_turn = rng.uniform(-1, 1, 3) * LARGEST_TURN_DEG * rng.choice([0.3, 0.6, 1], p=[0.3, 0.3, 0.4])
    yaw, pitch, roll = either(turn_deg, tuple(drawn_turn.tolist()))
    position = rng.normal(0, 7), rng.normal(0, 6), -setup.distance_mm * rng.uniform(0.96, 1.08)
    worn = [name for name, share in COVERING_SHARES.items() if rng.uniform() < share]
    swaying = either(sway, rng.exponential(0.7) * (rng.uniform() < 0.65))
    visitor = Visitor(
        seed,
        Placement(yaw, pitch, roll, position),
        either(expression, str(rng.choice(list(EXPRESSION_SHARES), p=list(EXPRESSION_SHARES.values())))),
        either(wearing, tuple(name for name in worn if name != "glasses" or "sunglasses" not in worn)),
        either(variant, int(rng.integers(1 << 31))),
        either(strength, rng.uniform(0.65, 1.1)),
        4 * swaying,
        2 * swaying,
    )
    images, materials = light_of_frames(visitor, setup.camera, SIZE, setup.lamps, setup.daylight, setup.room)
    ambient, *frames = _recorded(rng, images, materials, setup)
    capture = Capture(np.stack(frames), setup.stated_lights, ambient, setup.camera, setup.response)
    placement = visitor.placement
    return Sample(
        capture, visitor, setup, placement.rotation, eyes_position(placement), identity_of(seed).tone, materials
    )


def print_of(seed: int) -> Sample:
    """Visit 0, with a life-size photo of the person held in their place. Only its capture and rig are true."""
    rng, visited = np.random.default_rng([seed, 17]), visit(seed, 0)
    rig, (yaw, pitch, roll) = visited.rig, rng.normal(0, 7, 3).tolist()
    held = Placement(yaw, pitch, roll, (0, 0, -rig.distance_mm))
    bend, ripple, gloss = rng.uniform(size=3) ** 2
    paper = Print(seed, held, 100 / bend, 2.5 * ripple, 0.1 * gloss)
    images, materials = light_of_frames(paper, rig.camera, SIZE, rig.lamps, rig.daylight, rig.room)
    materials[:] = Material.FACE
    ambient, *frames = _recorded(rng, images, materials, rig)
    capture = replace(visited.capture, frames=np.stack(frames), ambient=ambient)
    return replace(visited, capture=capture, materials=materials)


def either(given: T | None, drawn: T) -> T:
    """Everything is drawn whether or not it is given, so that the draws after it stay the same."""
    return drawn if given is None else given


def _random_room(rng: np.random.Generator, distance_mm: float) -> Room:
    wall = np.full((40, 40, 3), np.exp(rng.uniform(-3.5, -0.7) + rng.normal(0, 0.12, 3)), np.float32)
    for top, left, height, width in rng.integers((-6, -6, 2, 2), (38, 38, 18, 18), (rng.integers(0, 14), 4)):
        colour = np.exp(rng.uniform(-3.8, -0.5) + rng.normal(0, 0.25, 3)).clip(0, 0.9)
        wall[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)] = colour
    x, y, z = unit(rng.normal((0, 0.5, 0.6), (0.7, 0.3, 0.3))).tolist()
    return Room(wall, distance_mm + rng.uniform(300, 1600), (x, y, z))


def _recorded(rng: np.random.Generator, images: Array, materials: Array, rig: RandomRig) -> list[Array]:
    """The frames of a camera that is exposed for the face, more or less well."""
    if rig.colour_gains is None:
        lights = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images]
    else:
        lights = [cv2.transform(image, np.diag(rig.colour_gains)) for image in images]
    face = np.isin(materials[::4, ::4], (Material.FACE, Material.MASK))
    gain = rng.triangular(0.2, 0.7, 1) / np.percentile([light[::4, ::4][face] for light in lights[1:]], 99)
    frames = []
    for light in lights:
        light = blurred(light, rig.blur_px) if rig.blur_px else light
        start = rng.integers(len(_grain()) - light.size)
        root = cv2.scaleAdd(
            _grain()[start : start + light.size].reshape(light.shape), rig.noise / gain**0.5, cv2.sqrt(light)
        )
        frames.append(record((root * root)[None], np.array([gain]), rig.response, rng))
    return frames


@cache
def _grain() -> Array:
    return np.random.default_rng(1).standard_normal(1 << 20, np.float32)


if __name__ == "__main__":
    pictures = [visit(seed, 0).capture.frames[0] for seed in range(40)]
    pictures = [picture[..., ::-1] if picture.ndim == 3 else np.dstack([picture] * 3) for picture in pictures]
    cv2.imwrite(sys.argv[1], np.vstack([np.hstack(pictures[start : start + 8]) for start in range(0, 40, 8)]))
