"""Glasses, sunglasses and face masks, of many models."""

from dataclasses import replace

import numpy as np

from trilume.core.arrays import Array
from trilume.core.devices.simulated.mesh import Material, PaintedMesh, coat, grid_mesh, joined
from trilume.core.devices.simulated.people.canvas import bell, noise, ramp, slopes_of
from trilume.core.devices.simulated.people.drape import draped, wire
from trilume.core.devices.simulated.people.skin import skin_colour

_FRAME_COLOURS = np.array(
    [
        (0.012,) * 3,
        (0.02,) * 3,
        (0.07, 0.03, 0.012),
        (0.3, 0.3, 0.32),
        (0.4, 0.28, 0.1),
        (0.25, 0.02, 0.02),
        (0.5, 0.4, 0.35),
    ]
)
_SURGICAL_COLOURS = np.array([(0.3, 0.52, 0.68), (0.75, 0.75, 0.75), (0.3, 0.58, 0.48), (0.7, 0.45, 0.5), (0.025,) * 3])
_MASK_CENTRE_MM = np.array([0, -45, -75], np.float32)


def glasses(rng: np.random.Generator, skin_mm: Array, eye_x_mm: float, dark: bool) -> list[PaintedMesh]:
    """A frame and its lenses: round to square, wire to thick plastic, with full rims, half rims or none."""
    width, height = rng.uniform(23, 28) + 2 * dark, rng.uniform(13, 22) + 4 * dark
    squareness, droop, wrap = rng.uniform(2, 4.5), rng.uniform(-0.12, 0.2), rng.uniform(0.0006, 0.0022)
    thickness, tilt = np.exp(rng.uniform(np.log(0.65), np.log(3))), rng.uniform(0.03, 0.2)
    rims = rng.choice(["full", "half", "none"], p=[0.75, 0.17, 0.08])
    middle_x, middle_y = max(eye_x_mm + 1.5, width + 7), rng.normal(-3, 2)
    x, y, z = skin_mm.T
    nose = z[(abs(x) < 6) & (abs(y - middle_y - 5) < 4)].max()
    under = z[(abs(abs(x) - middle_x) < width - 6) & (abs(y - middle_y) < height)].max()
    front = max(nose + 1, under + 6) + rng.uniform(0, 3)
    side = abs(x[(abs(y - 8) < 8) & (z > -50)]).max() + 1

    angles = np.linspace(0, 2 * np.pi, 33)
    reach = (abs(np.cos(angles)) ** squareness + abs(np.sin(angles)) ** squareness) ** (-1 / squareness)
    across, up = width * reach * np.cos(angles), height * reach * np.sin(angles)
    across *= 1 + 0.1 * up / height * (across < 0)
    up *= 1 + droop * across / width * (up < 0)
    rings = np.linspace(0, 1, 5)[:, None]
    lens_x, lens_y = middle_x + rings * across, middle_y + rings * up
    bulge = (np.max(across**2 + up**2) - rings**2 * (across**2 + up**2)) / (2 * rng.uniform(90, 260))
    lens = np.dstack([lens_x, lens_y, front - wrap * lens_x**2 + tilt * rings * up + bulge])
    rim, hinge, inner = lens[-1], lens[-1, 2], lens[-1, 14]
    bridge = np.array([inner, inner * (0.5, 1, 1) + (0, 1.5, 1.5), inner * (0, 1, 1) + (0, 2, 2)])
    arm = np.array([hinge, (max(side - 5, hinge[0] + 3), hinge[1], hinge[2] - 5), (side, 8, -45), (side + 2, 8, -85)])
    wires = [wire(bridge, thickness), wire(arm, 1.2 * thickness)]
    if rims != "none":
        brow = 1 + rng.uniform(0, 0.5) * np.maximum(np.sin(angles), 0)
        wires.append(wire(rim, thickness * brow) if rims == "full" else wire(rim[:17], thickness * brow[:17]))

    frame = coat(rng.choice(_FRAME_COLOURS), rng.uniform(0.05, 0.5), 0, Material.GLASSES)
    through = rng.uniform(0.005, 0.1) * np.exp(rng.normal(0, 0.2, 3)) if dark else np.full(3, rng.uniform(0.78, 0.96))
    glass = coat(through, np.exp(rng.uniform(-2, 1)), 0, Material.DARK_LENS if dark else Material.CLEAR_LENS)
    return [
        _pair(wires, frame, shininess=90, casts_shadows=True),
        _pair([lens], glass, shininess=rng.uniform(600, 3000), transparent=True),
    ]


def mask(rng: np.random.Generator, skin_mm: Array) -> list[PaintedMesh]:
    """A pleated surgical mask, or a cloth one that is plain, patterned or the colour of someone's skin."""
    across, down = np.linspace(-1, 1, 41), np.linspace(0, 1, 45)[:, None]
    top = rng.uniform(13, 22) - rng.uniform(2, 7) * (1 - bell(across, 0.22)) - rng.uniform(0, 5) * across**2
    bottom = -rng.uniform(50, 58) + rng.uniform(8, 18) * across**2
    shape, surgical = (100, 140), rng.uniform() < 0.5
    weave = 1 + 0.025 * noise(rng, shape, 0.7)[..., None]
    if surgical:
        colour = rng.choice(_SURGICAL_COLOURS) * weave
        phase = down * rng.uniform(4, 6) + rng.uniform() + 0.25 * across**2
        folds = rng.uniform(1.2, 3) * (phase % 1) * ramp(down, 0.1, 0.25)
    else:
        skin_like = rng.uniform() < 0.35
        dye = np.exp(rng.uniform(-4, -0.7) + rng.normal(0, 0.45, 3)).clip(0, 0.8)
        colour = (skin_colour(rng, rng.uniform()) if skin_like else dye) * weave
        if not skin_like and rng.uniform() < 0.35:
            colour += (rng.uniform(0, 0.6, 3) - colour) * ramp(noise(rng, shape, 3), 0.4, 0.7)[..., None]
        folds = rng.uniform(0, 7) * bell(across, rng.uniform(0.1, 0.5)) * bell(down - 0.45, 0.25)
    inside = ramp(abs(across), 1, 0.7) * ramp(abs(down - 0.5), 0.5, 0.3)
    gaps = 1.5 + inside * (rng.uniform(1, 5) + folds + rng.uniform(0.2, 0.8) * noise(rng, (45, 41), 3, 2))
    points = draped(skin_mm, _MASK_CENTRE_MM, rng.uniform(56, 72) * across, top + (bottom - top) * down, gaps)
    creases = slopes_of(rng.uniform(0.05, 0.3) * noise(rng, shape, 9, 2))
    cloth = grid_mesh(points, coat(colour, 0.006, 0, Material.MASK), slopes=creases, shininess=8, casts_shadows=True)

    ear = abs(skin_mm[(abs(skin_mm[:, 1] + 15) < 10) & (skin_mm[:, 2] > -60), 0]).max() + 3
    loops = [
        wire(np.array([corner, (corner + end) / 2 + (4, 0, 0), end]), 1.2)
        for corner, end in ((points[0, -1], np.array([ear, 2, -82])), (points[-1, -1], np.array([ear - 4, -45, -85])))
    ]
    return [cloth, _pair(loops, coat((0.7, 0.7, 0.7) if surgical else colour[0, 0], 0, 0, Material.MASK))]


def _pair(grids: list[Array], paint: Array, **properties: float) -> PaintedMesh:
    """Grids on the image's right, with their mirror images."""
    right, mirror = joined([grid_mesh(grid, paint, **properties) for grid in grids]), np.array([-1, 1, 1], np.float32)
    left = replace(
        right,
        points_mm=right.points_mm * mirror,
        normals=right.normals * mirror,
        triangles=right.triangles[:, ::-1].copy(),
    )
    return joined([right, left])
