"""Generated people: the mean head, reshaped and painted by a seed."""

from functools import lru_cache

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.devices.simulated.bust import X_MM, Y_MM, Bust, mean_bust, ramp, spot
from trilume.core.devices.simulated.sheet import Sheet
from trilume.core.filters import blurred

_EYE_X_MM = 32.5
_MOUTH_Y_MM = -68.5
_PIVOT_MM = np.array([0, -20, -30], np.float32)

# A feature's place and extent (x, y, width, height), then how far it varies outwards, upwards and forwards, in mm.
_FEATURES = {
    "eyes": ((32, 2, 19, 17), (1.5, 1.0, 1.8)),
    "brow ridge": ((26, 22, 20, 9), (0, 1.2, 1.5)),
    "forehead": ((0, 62, 45, 26), (0, 0, 3.0)),
    "root of the nose": ((0, 2, 9, 11), (0, 0, 1.8)),
    "bridge of the nose": ((0, -17, 7, 10), (0, 0, 1.4)),
    "nose": ((0, -34, 17, 17), (0, 2.0, 2.2)),
    "tip of the nose": ((0, -35, 8, 8), (0, 1.2, 1.4)),
    "wings of the nose": ((16, -39, 8, 9), (1.8, 0.8, 1.0)),
    "cheekbones": ((52, -20, 17, 15), (1.8, 0, 2.2)),
    "cheeks": ((43, -55, 18, 20), (1.5, 0, 2.4)),
    "mouth": ((0, -68, 28, 16), (0, 1.8, 2.2)),
    "corners of the mouth": ((25, -68, 12, 11), (2.0, 0.9, 0.8)),
    "upper lip": ((0, -63, 15, 4.5), (0, 0.5, 1.0)),
    "lower lip": ((0, -75, 15, 5), (0, 0.6, 1.1)),
    "chin": ((0, -102, 22, 15), (0, 2.5, 3.0)),
    "jaw": ((52, -85, 22, 24), (3.0, 1.0, 1.0)),
}
_SKIN_TONES = np.array([(0.13, 0.07, 0.045), (0.27, 0.145, 0.085), (0.47, 0.28, 0.18), (0.66, 0.45, 0.35)])
_HAIR_COLOURS = np.array([(0.02, 0.017, 0.016), (0.045, 0.027, 0.018), (0.11, 0.055, 0.028), (0.26, 0.17, 0.08)])
_EYE_COLOURS = np.array([(0.04, 0.02, 0.01), (0.09, 0.045, 0.02), (0.1, 0.11, 0.06), (0.1, 0.17, 0.24)])


@lru_cache(maxsize=4)
def generated_person(seed: int) -> Sheet:
    """A bust that faces the camera, with the origin in the middle of the face. One seed is always the same person."""
    rng, bust = np.random.default_rng(seed), mean_bust()
    lightness = rng.uniform()
    skin = _between(_SKIN_TONES, lightness) * np.exp(rng.normal(0, 0.015, 3))
    hair = _between(_HAIR_COLOURS, lightness * rng.uniform())
    iris = _between(_EYE_COLOURS, lightness * rng.uniform(0.3, 1))

    ahead = ramp(bust.points_mm[..., 2:], -120, -60)
    points = bust.points_mm + ahead * bust.wrapped(_sculpted(rng))
    colour = bust.wrapped(_painted(rng, skin, hair, iris))
    _paint(colour, skin, ramp(bust.frontal, 0.2, 0))
    _add_hair(rng, bust, points, colour, hair)
    _add_shirt(rng, bust, colour)
    size = np.exp(rng.normal(0, 0.025) + rng.normal(0, (0.022, 0.025, 0.04))).astype(np.float32)
    return Sheet((points - _PIVOT_MM) * size, colour, rng.uniform(0.015, 0.04), rng.uniform(25, 45), casts_shadows=True)


def _between(colours: Array, share: float) -> Array:
    return np.array([np.interp(share, np.linspace(0, 1, len(colours)), channel) for channel in colours.T])


def _paint(picture: Array, colour: Array | float, cover: Array) -> None:
    for channel, value in enumerate(np.broadcast_to(colour, 3).tolist()):
        picture[..., channel] += cover * (value - picture[..., channel])


def _blotches(rng: np.random.Generator, size_mm: float, symmetry: float = 0) -> Array:
    """Smooth noise of unit spread over the front view."""
    cells = rng.standard_normal((int(Y_MM.size / size_mm), int(X_MM.size / size_mm)), np.float32)
    cells = blurred(cells + symmetry * cells[:, ::-1], 1)
    return cv2.resize(cells / cells.std(), (X_MM.size, Y_MM.size), interpolation=cv2.INTER_LANCZOS4)


def _sculpted(rng: np.random.Generator) -> Array:
    """How far each point of the front view moves in x, y and z."""
    places, spreads = zip(*_FEATURES.values(), strict=True)
    amounts = (np.clip(rng.standard_normal((len(places), 3)), -2.3, 2.3) * spreads).astype(np.float32)
    x, y, z = np.tensordot(amounts.T, [spot(*place) for place in places], 1)
    z += 0.7 * _blotches(rng, 11, 0.6) + 0.22 * _blotches(rng, 5, 0.6) + 0.035 * _blotches(rng, 2)
    z -= rng.uniform(0, 1.3) * _smile_lines(rng.normal(0.55, 0.1))
    z -= 0.9 * spot(0, _MOUTH_Y_MM, 17, 0.9)
    return np.dstack([x * np.tanh(X_MM / 10), y, z])


def _smile_lines(slope: float) -> Array:
    return np.exp(-0.5 * ((abs(X_MM) - 22 + slope * (Y_MM + 40)) / 2.8) ** 2 - 0.5 * ((Y_MM + 54) / 11) ** 2)


def _painted(rng: np.random.Generator, skin: Array, hair: Array, iris: Array) -> Array:
    """The face's albedo on the front view."""
    mottling = np.exp(0.04 * _blotches(rng, 9) + 0.025 * _blotches(rng, 3) + 0.015 * _blotches(rng, 1))
    face = cv2.merge([mottling * channel for channel in skin.tolist()])
    _paint(face, skin * (1, 0.78, 0.8), rng.uniform(0.1, 0.6) * spot(42, -32, 15, 14))
    _paint(face, skin * 0.62, rng.uniform(0.2, 0.6) * spot(_EYE_X_MM - 2, 2, 14, 8))
    _paint(face, skin * 0.2, 0.8 * spot(9, -43.5, 3.4, 1.8))

    across = np.maximum(1 - (X_MM / rng.uniform(24, 27)) ** 2, 0)
    upper = rng.uniform(5.5, 8) * across**0.8 - 1.3 * np.exp(-((X_MM / 3.5) ** 2))
    above = Y_MM - _MOUTH_Y_MM
    lips = ramp(upper - above, -1, 1) * ramp(rng.uniform(8, 11) * across**0.7 + above, -1.5, 1.5) * (across > 0)
    _paint(face, skin * (0.8, 0.52, 0.58), rng.uniform(0.65, 1) * lips)
    _paint(face, skin * (0.25, 0.14, 0.14), 0.85 * np.exp(-((above / 0.9) ** 2)) * ramp(across, 0, 0.15))

    along = (abs(X_MM) - rng.uniform(9, 13)) / rng.uniform(44, 49)
    arch = rng.uniform(19, 23) + rng.uniform(2.5, 6) * (1 - ((along - 0.5) / 0.5) ** 2) - 2 * along
    thickness = rng.uniform(2.4, 4.4) * (1 - 0.55 * along)
    brows = ramp(thickness - abs(Y_MM - arch), -1.2, 1.2) * ramp(along, -0.06, 0.1) * ramp(along, 1.05, 0.85)
    _paint(face, hair * 0.7, np.clip(brows * (0.85 + 0.1 * _blotches(rng, 1)), 0, 1))
    _paint_eyes(rng, face, skin, iris)
    return face


def _paint_eyes(rng: np.random.Generator, face: Array, skin: Array, iris: Array) -> None:
    rows = abs(Y_MM[:, 0]) < 12
    strip, x, y = face[rows], abs(X_MM) - _EYE_X_MM, Y_MM[rows]
    almond, tilt = 1 - (x / 13.5) ** 2, 0.04 * x
    below_lid, above_lid = rng.uniform(4.2, 5.4) * almond + tilt - y, y + rng.uniform(3.4, 4.4) * almond - tilt
    opening, radius = ramp(np.minimum(below_lid, above_lid), -0.5, 0.7), np.hypot(x + 0.5, y - 0.7)
    _paint(strip, (0.2 + 0.65 * skin[0]) * np.array([1, 0.93, 0.88]), opening * (0.6 + 0.4 * ramp(below_lid, 0, 4)))
    _paint(strip, iris, opening * ramp(radius, 6.4, 5.2))
    _paint(strip, 0.008, opening * ramp(radius, 3, 1.8))
    _paint(strip, 0.015, 0.85 * np.exp(-(((below_lid + 0.4) / 0.9) ** 2)) * ramp(almond, -0.2, 0.2))
    face[rows] = strip


def _add_hair(rng: np.random.Generator, bust: Bust, points: Array, colour: Array, hair: Array) -> None:
    x, y, z = cv2.split(bust.points_mm)
    forehead, parting = rng.uniform(64, 78), rng.normal(0, 0.06)
    line = np.interp(z, (-135, -108, -98, -76, -68, -56, -42, -14), (-70, -35, 14, 14, -14, -8, 42, forehead))
    strands = cv2.resize(
        rng.standard_normal((14, x.shape[1]), np.float32), x.shape[::-1], interpolation=cv2.INTER_CUBIC
    )
    inside = y - line.astype(np.float32) - parting * x + 0.9 * strands
    cover = ramp(inside, -3, 4)
    _paint(colour, hair, cover)
    colour *= np.exp(0.22 * strands * cover)[..., None]
    volume = ramp(inside, -2, 32) * (rng.uniform(0.03, 0.13) + 0.002 * strands)
    points += volume[..., None] * (bust.points_mm - np.array([0, 10, -80], np.float32))


def _add_shirt(rng: np.random.Generator, bust: Bust, colour: Array) -> None:
    neckline = -150 - 22 * np.exp(-((bust.points_mm[..., 0] / 48) ** 2))
    cloth = rng.uniform(0.03, 0.12) * np.exp(rng.normal((-0.2, 0, 0.3), 0.3))
    _paint(colour, cloth, ramp(bust.points_mm[..., 1] - neckline, 2, -2))
