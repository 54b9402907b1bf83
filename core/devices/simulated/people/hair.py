"""Hair on the scalp, long hair, fringes and beards."""

import numpy as np

from trilume.core.arrays import Array
from trilume.core.devices.simulated.mesh import Material, PaintedMesh, coat, grid_mesh
from trilume.core.devices.simulated.people.canvas import SHAPE, Patch, at_vertices, between, noise, ramp, slopes_of
from trilume.core.devices.simulated.people.drape import draped

_COLOURS = np.array(
    [(0.012, 0.011, 0.011), (0.03, 0.02, 0.014), (0.08, 0.042, 0.022), (0.17, 0.09, 0.04), (0.38, 0.27, 0.13)]
)
_GLOSS = 0.018
_SCALP, _JAW = Patch(160, 112, -70), Patch(125, -5, -150)
_ROOT_MM = np.array([0, 10, -80], np.float32)


def hair_colour(rng: np.random.Generator, tone: float) -> Array:
    """Fair hair goes with light skin; anyone may be grey."""
    colour = between(_COLOURS, tone * rng.uniform() ** 1.3)
    return colour + (rng.uniform(0.08, 0.42) - colour) * 0.85 * (rng.uniform() < 0.1)


def grow_hair(
    rng: np.random.Generator, canvas: Array, relief_mm: Array, skin_mm: Array, colour: Array
) -> list[PaintedMesh]:
    """Paint the scalp and thicken it, in place. Hair that hangs free is returned."""
    style = rng.choice(["bald", "cropped", "short", "full", "long"], p=[0.07, 0.13, 0.35, 0.15, 0.3])
    if style == "bald":
        return []
    forehead, receding, burns = rng.uniform(58, 80), rng.uniform(-8, 9), rng.uniform(-22, 0)
    line = np.interp(
        abs(_SCALP.x),
        (0, 25, 48, 68, 82, 100, 112, 119, 148, 155),
        (forehead, forehead, forehead + receding - 2, 48, 28, burns, burns, 21, 21, -45),
    )
    strands = noise(rng, _SCALP.shape, 0.7, 1 if style in ("cropped", "full") else 5)
    locks = noise(rng, _SCALP.shape, 3, 3 if style == "full" else 14)
    inside = _SCALP.y - line.astype(np.float32) - rng.normal(0, 0.04) * _SCALP.x
    cover = ramp(inside + 0.8 * strands + 0.7 * locks, -5, 6) * (rng.uniform(0.6, 0.9) if style == "cropped" else 1)
    _paint_hair(_SCALP, canvas, cover, strands, colour, Material.HAIR)
    relief_mm[_SCALP.slices] += cover * (0.16 * strands + 0.5 * locks)

    depth = np.zeros(SHAPE, np.float32)
    depth[_SCALP.slices] = ramp(inside, -2, 30)
    volume = rng.uniform(*{"cropped": (0.01, 0.03), "full": (0.12, 0.26)}.get(style, (0.05, 0.13)))
    skin_mm += volume * at_vertices(depth)[:, None] * (skin_mm - _ROOT_MM)
    return [_long_hair(rng, skin_mm, colour)] if style == "long" else []


def fringe(rng: np.random.Generator, skin_mm: Array, colour: Array) -> PaintedMesh:
    """Hair that hangs over the forehead, to above the brows or into the eyes, straight or swept aside."""
    across, down = np.linspace(-1, 1, 72), np.linspace(0, 1, 14)[:, None]
    ends = rng.uniform(-4, 17) + rng.normal(0, 7) * across - rng.uniform(0, 12) * across**2
    ends += rng.uniform(0.4, 2.2) * (noise(rng, (1, 72), 0.7)[0] + noise(rng, (1, 72), 3)[0])
    azimuths = 68 * across + rng.normal(0, 5) * down**2
    gaps = ramp(down, 0, 0.3) * ramp(abs(across), 1, 0.8) * (rng.uniform(4, 8) + 0.6 * noise(rng, (14, 72), 0.7, 12))
    points = draped(skin_mm, _ROOT_MM, azimuths, 62 + (ends - 62) * down, gaps - 1)
    return _hanging(rng, points, colour, Material.FRINGE)


def grow_beard(rng: np.random.Generator, canvas: Array, relief_mm: Array, colour: Array) -> Array:
    """Paint stubble, a goatee, a moustache or a full beard, in place. Returns its thickness at the skin's vertices."""
    x, y = abs(_JAW.x), _JAW.y
    cheek = np.interp(x, (0, 14, 30, 55, 100, 125), (-48, -47, -54, rng.uniform(-58, -40), -16, -12))
    jaw = np.interp(x, (0, 60, 105, 125), (-142, -132, -85, -10))
    lips = np.hypot(x / 26, (y + 69) / 10.5)
    region = ramp(cheek.astype(np.float32) - y, -3, 7) * ramp(y - jaw.astype(np.float32), -6, 8) * ramp(lips, 0.85, 1.2)
    style = rng.choice(["stubble", "full", "goatee", "moustache"], p=[0.25, 0.5, 0.15, 0.1])
    if style in ("goatee", "moustache"):
        region *= ramp(x, 38, 28) * (ramp(y, -74, -66) if style == "moustache" else 1)
    density, length = (
        (rng.uniform(0.35, 0.65), 0.3) if style == "stubble" else (rng.uniform(0.8, 1.2), rng.uniform(1, 9))
    )
    curls, tufts = noise(rng, _JAW.shape, 0.7, 1 if length < 4 else 2), noise(rng, _JAW.shape, 1.5)
    cover = region * (density + 0.14 * curls + rng.uniform(0.03, 0.2) * tufts)
    _paint_hair(_JAW, canvas, cover, curls, colour, Material.BEARD)
    relief_mm[_JAW.slices] += region * min(0.06 + 0.04 * length, 0.25) * (curls + tufts)
    thickness = np.zeros(SHAPE, np.float32)
    thickness[_JAW.slices] = length * region * ramp(lips, 1, 1.8) * (0.5 + 0.7 * _JAW.spot(0, -112, 35, 22))
    return at_vertices(thickness)


def _paint_hair(patch: Patch, canvas: Array, cover: Array, strands: Array, colour: Array, material: Material) -> None:
    patch.paint(canvas, cover, [*colour * 1.2, _GLOSS, 0, material])
    patch.paint(canvas, cover * cover * (0.3 + 0.25 * strands), [*colour * 0.4, 0])


def _long_hair(rng: np.random.Generator, skin_mm: Array, colour: Array) -> PaintedMesh:
    """A crescent round the back of the head: its outside, and then its inside back again."""
    half_width = float(abs(skin_mm[skin_mm[:, 1] > 25, 0]).max())
    y = np.linspace(70, -rng.uniform(70, 210), 16)[:, None]
    front = np.radians(rng.uniform(62, 92) + 25 * ramp(y, 10, 70))
    angle = np.pi + (np.pi - front) * np.r_[np.linspace(-1, 1, 24), np.linspace(0.97, -0.97, 12), -1]
    radius = (
        half_width + rng.uniform(2, 12) * ramp(y, 40, -40) - 24 * ramp(y, 15, 85) - 10 * ramp(y, y[-3, 0], y[-1, 0])
    )
    radius = radius * np.r_[0.96, np.ones(22), 0.96, np.full(12, 0.72), 0.96]
    radius += rng.uniform(0, 2) * noise(rng, radius.shape, 0.7, 2)
    points = np.dstack(np.broadcast_arrays(radius * np.sin(angle), y, 1.15 * radius * np.cos(angle) - 85))
    return _hanging(rng, points, colour, Material.HAIR)


def _hanging(rng: np.random.Generator, points_mm: Array, colour: Array, material: Material) -> PaintedMesh:
    strands = noise(rng, (48, 240), 0.7, 12)
    paint = coat((1 + 0.22 * strands[..., None]).clip(0.3) * colour.astype(np.float32), _GLOSS, 0, material)
    return grid_mesh(points_mm, paint, slopes=slopes_of(0.25 * strands), casts_shadows=True)
