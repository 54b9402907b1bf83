"""A person's complexion: tone, gloss, mottling, marks, lips, brows and eyes."""

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.devices.simulated.mesh import Material, coat
from trilume.core.devices.simulated.people.canvas import SHAPE, WHOLE, Patch, bell, between, noise, ramp

EYE_TEXEL_MM, EYE_TEXELS = 0.4, 80
_SKIN_TONES = np.array(
    [(0.085, 0.048, 0.033), (0.2, 0.105, 0.062), (0.36, 0.2, 0.12), (0.52, 0.33, 0.22), (0.7, 0.5, 0.41)]
)
_EYE_COLOURS = np.array([(0.025, 0.012, 0.007), (0.08, 0.04, 0.017), (0.1, 0.11, 0.06), (0.12, 0.19, 0.27)])
_FACE, _BROWS, _EYES, _LIPS = Patch(80, 80, -120), Patch(68, 38, 6), Patch(52, 14, -12), Patch(32, -54, -84)


def skin_colour(rng: np.random.Generator, tone: float) -> Array:
    """A linear RGB albedo, from very dark at 0 to very light at 1."""
    return between(_SKIN_TONES, tone) * np.exp(rng.normal(0, (0.025, 0.01, 0.04)))


def painted_skin(rng: np.random.Generator, skin: Array, hair: Array) -> Array:
    """The canvas of a bald head."""
    gloss, translucency = np.exp(rng.uniform(np.log(0.012), np.log(0.05))), rng.uniform(0.3, 0.85)
    blotches = sum(rng.uniform(0.3, 1.3) * spread * noise(rng, SHAPE, size) for size, spread in ((9, 0.04), (3, 0.022)))
    mottling = 1 + blotches + rng.uniform(0.005, 0.025) * noise(rng, SHAPE, 0.7)
    flush = 1 + rng.uniform(0.005, 0.03) * noise(rng, SHAPE, 9)
    oil = 1 + 0.12 * noise(rng, SHAPE, 9) + 0.12 * noise(rng, SHAPE, 0.7)
    oil += rng.uniform(0.1, 0.9) * (WHOLE.spot(0, -22, 11, 20) + 0.7 * WHOLE.spot(0, 48, 32, 20))
    red, green, blue = skin.tolist()
    constants = [np.full(SHAPE, value, np.float32) for value in (translucency, Material.FACE)]
    canvas = cv2.merge([red * mottling * flush, green * mottling, blue * mottling, float(gloss) * oil, *constants])

    _FACE.paint(canvas, rng.uniform(0, 0.5) * _FACE.spot(42, -34, 15, 14), skin * (1, 0.76, 0.78))
    _FACE.paint(canvas, rng.uniform(0.1, 0.7) * _FACE.spot(30, -1, 14, 9), skin * (0.62, 0.56, 0.6))
    if rng.uniform() < 0.2:
        freckles = ramp(noise(rng, _FACE.shape, 0.7), 1, 2.2) * _FACE.spot(20, -20, 30, 25)
        _FACE.paint(canvas, rng.uniform(0.4, 1) * freckles, skin * (0.66, 0.52, 0.42))
    for _ in range(rng.poisson(2.5)):
        radius = rng.uniform(0.6, 1.6)
        mole = bell(_FACE.x - rng.uniform(-75, 75), radius) * bell(_FACE.y - rng.uniform(-110, 65), radius)
        _FACE.paint(canvas, rng.uniform(0.4, 1.2) * mole, skin * (0.4, 0.32, 0.3))
    _paint_lips(rng, canvas, skin, gloss)
    _paint_brows(rng, canvas, hair)
    _paint_lashes(rng, canvas)
    return canvas


def skin_relief(rng: np.random.Generator) -> Array:
    """Pores and unevenness, in mm."""
    return rng.uniform(0.004, 0.02) * noise(rng, SHAPE, 0.7) + rng.uniform(0.01, 0.06) * noise(rng, SHAPE, 3)


def painted_eye(rng: np.random.Generator, tone: float) -> Array:
    """An eyeball from the front."""
    across = EYE_TEXEL_MM * (np.arange(EYE_TEXELS, dtype=np.float32) - EYE_TEXELS / 2)
    radius, edge, pupil = np.hypot(across, across[:, None])[..., None], rng.uniform(5.6, 6.3), rng.uniform(1.5, 2.8)
    white = rng.uniform(0.8, 1.15) * (0.34 + 0.26 * tone) * np.array([1, 0.9, 0.84], np.float32)
    white = white * (1 - ramp(radius, 8, 15) * np.array([0.2, 0.4, 0.4], np.float32))
    iris = between(_EYE_COLOURS, tone * rng.uniform(0.2, 1)).astype(np.float32) * (1 - 0.6 * ramp(radius, 4.5, edge))
    iris = iris * (1 + 0.15 * noise(rng, radius.shape, 0.7)[..., None]) * ramp(radius, pupil - 0.4, pupil + 0.4) + 0.005
    return coat(iris + (white - iris) * ramp(radius, edge - 0.4, edge + 0.5), 0.9, 0, Material.FACE)


def _paint_lips(rng: np.random.Generator, canvas: Array, skin: Array, gloss: float) -> None:
    x, above = _LIPS.x, _LIPS.y + 68.3
    across = np.maximum(1 - (x / 24.5) ** 2, 0)
    upper = rng.uniform(8, 10) * across**0.85 - 1.2 * bell(x, 2.5)
    lips = ramp(upper - above, -1, 1) * ramp(rng.uniform(9, 11) * across**0.65 + above + 1, -1.5, 1.5)
    tint = rng.uniform(0.75, 1.05) * np.array([0.88, 0.58, 0.66])
    if rng.uniform() < 0.08:
        tint *= (0.9, 0.35, 0.5)
    cover = rng.uniform(0.55, 1) * lips * ramp(across, 0, 0.15)
    _LIPS.paint(canvas, cover, [*skin * tint, gloss * rng.uniform(1, 2)])


def _paint_brows(rng: np.random.Generator, canvas: Array, hair: Array) -> None:
    along = (abs(_BROWS.x) - rng.uniform(6, 12)) / rng.uniform(46, 53)
    arch = rng.uniform(16.5, 21) + rng.uniform(1.5, 6) * (1 - ((along - 0.5) / 0.5) ** 2) - rng.uniform(0, 4) * along
    thickness = rng.uniform(2.4, 5.6) * (1 - 0.55 * along)
    brows = ramp(thickness - abs(_BROWS.y - arch), -1.8, 1.8) * ramp(along, -0.08, 0.12) * ramp(along, 1.08, 0.8)
    _BROWS.paint(canvas, brows * (rng.uniform(0.6, 1) + 0.13 * noise(rng, _BROWS.shape, 0.7)), [*hair * 0.7, 0.008, 0])


def _paint_lashes(rng: np.random.Generator, canvas: Array) -> None:
    x = abs(_EYES.x) - 31.8
    almond, y = 1 - (x / 14) ** 2, _EYES.y + 0.7 - 0.06 * x
    upper = ramp(y - 5.6 * almond, rng.uniform(1.6, 3), 0.4) * ramp(y, -1, 0.5)
    lower = rng.uniform(0.2, 0.6) * ramp(-3.3 * almond - y, 1.6, 0) * ramp(y, 0.5, -1)
    _EYES.paint(canvas, rng.uniform(0.7, 0.95) * (upper + lower) * ramp(almond, -0.25, 0.15), [0.02, 0.014, 0.012, 0])
