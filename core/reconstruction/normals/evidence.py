"""How far each value of each frame can be trusted, judged from the frames themselves."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.caching import cached_attribute
from trilume.core.captures.camera import Camera, ray_slopes
from trilume.core.captures.shading import Shading
from trilume.core.kernels import loops
from trilume.core.reconstruction.integrability import curl
from trilume.core.reconstruction.lighting import lamps_for_view
from trilume.core.reconstruction.normals.lambertian import lambertian_solution
from trilume.core.reconstruction.normals.relaxation import Grid
from trilume.core.reconstruction.pyramid import halved


@dataclass(frozen=True)
class _Parameters:
    """Tuned on rendered heads p001 to p005 and on half of the Yale faces."""

    samples: int = 4000
    dark: float = 0.15
    well_lit: float = 0.25
    """The darkest frame's share of the brightest one's light: below the first a shadow, above the second none."""
    shadow_below: tuple[float, float] = (0.04, 0.8)
    shadow_fades_over: tuple[float, float] = (0.05, 1.4)
    uneven_bounce: tuple[float, float] = (0.005, 0.55)
    """Each is a constant and a multiple of the light left in the shadows, as shares of the brightest frame."""
    noise_share: float = 0.85
    least_noise: float = 0.01
    noise_at_half_size: float = 0.6
    """More than a half, since the errors of neighbouring pixels are alike."""
    slip: float = 1.45
    """Times noise over albedo, and times the change across two pixels: what misalignment adds to a value's error."""


PARAMETERS = _Parameters()


class Conditions(NamedTuple):
    """What holds for a capture as a whole."""

    albedo: float
    """The typical one."""
    noise: float
    """The error of a frame's value: sensor noise, and whatever else keeps the normals from being a surface's."""
    shadow: float
    """The light that is left in a shadow, as a share of the brightest frame's."""

    @property
    def bounce(self) -> float:
        """The same as a share of the albedo, which a lamp at an angle leaves the brightest frame short of."""
        return 0.7 * self.shadow


@dataclass(frozen=True, eq=False)
class Evidence:
    """The frames at one resolution."""

    images: Array
    lit: Array
    """For each frame, from 0 in its shadows to 1 well clear of them."""
    clipped: Array
    mask: Array
    distance_mm: Array
    lamps: Array
    camera: Camera | None
    conditions: Conditions
    gloss: Array | None = None
    """A coarse map over the frames of the factor on the specular lobes, where that varies."""

    def halved(self) -> "Evidence":
        """At half the size. A pixel that is partly in shadow is trusted less than in proportion."""
        rows, columns = self.mask.shape
        size = (columns + 1) // 2, (rows + 1) // 2
        return Evidence(
            halved(self.images),
            halved(self.lit) ** 2,
            halved(self.clipped.view(np.uint8)) > 0,
            halved(self.mask.view(np.uint8)) > 0,
            halved(self.distance_mm.copy()) if self.lamps[0, 3] else np.broadcast_to(np.float32(0), size[::-1]),
            self.lamps,
            self.camera and self.camera.view(Box(0, 0, 2 * size[0], 2 * size[1]), size),
            self.conditions._replace(noise=self.conditions.noise * PARAMETERS.noise_at_half_size),
            self.gloss,
        )

    def grid(self, rows: slice = slice(None), step: int = 1) -> Grid:
        """Every `step`th pixel of some rows, weighted and laid out for `relaxation`."""
        albedo, noise, shadow = self.conditions
        steady = (PARAMETERS.noise_share * noise) ** 2 + (PARAMETERS.least_noise * albedo) ** 2
        # Light bounces about unevenly, and the noisier a capture, the less its edges coincide from frame to frame.
        terms = np.array(
            [
                steady,
                PARAMETERS.uneven_bounce[0] + PARAMETERS.uneven_bounce[1] * shadow,
                PARAMETERS.slip * noise / albedo,
            ],
            np.float32,
        )
        top, bottom, _ = rows.indices(len(self.mask))
        shape = len(range(top, bottom, step)) + 2, len(range(0, self.mask.shape[1], step)) + 2
        images, weights = np.zeros((2, len(self.images), *shape), np.float32)
        planes = np.zeros((5, *shape), np.float32)
        _weigh(self.images, self.lit, self.clipped, top, step, terms, np.empty(shape[1], np.float32), images, weights)
        ray_x, ray_y = ray_slopes(self.camera, self.mask.shape)
        inner, chosen = planes[:, 1:-1, 1:-1], (slice(top, bottom, step), slice(None, None, step))
        inner[0], inner[1] = ray_x[chosen[1]], ray_y[chosen[0], None]
        inner[2], inner[3] = self.distance_mm[chosen], self.mask[chosen]
        inner[4] = 1 if self.gloss is None else self._gloss_map[chosen]
        flat = len(images), -1
        x, y, distance, inside, gloss = planes.reshape(5, -1)
        return Grid(images.reshape(flat), weights.reshape(flat), x, y, distance, inside, gloss, self.lamps, shape[1])

    @cached_attribute
    def _gloss_map(self) -> Array:
        assert self.gloss is not None
        return cv2.resize(self.gloss, self.mask.shape[::-1])

    def sample(self, step: int) -> tuple[Grid, Array]:
        """A `grid` of only the pixels that three frames show well, and a first state for it."""
        grid = self.grid(step=step)
        good = (grid.weights > 0.1 * grid.weights.mean()).sum(0) >= 3
        state = np.zeros((4, len(good)), np.float32)
        state[2], state[3] = 1, np.maximum(grid.images.max(0), 1e-4)
        return grid._replace(inside=grid.inside * good), state

    def lambertian(self) -> Array:
        """The plain solve, as the normal's x, y and z and the albedo: (4, rows, columns)."""
        normals, albedo, _ = lambertian_solution(self.images, self.lamps, self.camera, self.distance_mm)
        return np.concatenate([normals.transpose(2, 0, 1), albedo[None]])


def evidence_of(shading: Shading, mask: Array, distance_mm: float | Array | None) -> Evidence:
    """Weigh the frames inside `mask`."""
    lamps, distance = lamps_for_view(shading.lights, shading.camera, shading.shape, distance_mm)
    images, clipped = np.ascontiguousarray(shading.images, np.float32), np.ascontiguousarray(shading.clipped)
    unweighed = Evidence(images, images, clipped, mask, distance, lamps, shading.camera, Conditions(1, 1, 0))
    step = sampling_step(mask, PARAMETERS.samples)
    conditions = Conditions(
        *_albedo_and_noise(unweighed.halved()), _shadow(images[:, ::step, ::step], mask[::step, ::step])
    )

    brightest = np.maximum(images.max(0), 0) + np.float32(conditions.noise)
    start, width = (
        base + gain * conditions.shadow for base, gain in (PARAMETERS.shadow_below, PARAMETERS.shadow_fades_over)
    )
    lit = np.empty_like(images)
    for image, out in zip(images, lit, strict=True):
        # A shadow's edge is neither dark nor right, so each pixel is only as lit as its darkest neighbour.
        np.clip((cv2.erode(image / brightest, np.ones((3, 3), np.uint8)) - start) / width, 0, 1, out=out)
    return replace(unweighed, lit=lit, conditions=conditions)


def sampling_step(mask: Array, count: int) -> int:
    """The spacing of a square grid with about `count` points in `mask`."""
    return max(round((np.count_nonzero(mask) / count) ** 0.5), 1)


def _albedo_and_noise(half: Evidence) -> tuple[float, float]:
    """A surface's normals have no curl, so the curl of the plain solve measures its error.

    At half size, because compression and demosaicing hide noise between neighbouring pixels.
    """
    normals, albedos, _ = lambertian_solution(half.images, half.lamps, half.camera, half.distance_mm)
    lit = half.mask & (half.images.min(0) > PARAMETERS.well_lit * half.images.max(0))
    squares = lit[:-1, :-1] & lit[:-1, 1:] & lit[1:, :-1] & lit[1:, 1:]
    if squares.any():
        every = np.count_nonzero(squares) // PARAMETERS.samples + 1
        albedo, twist = albedos[:-1, :-1][squares][::every], np.abs(curl(normals, half.camera)[squares][::every])
    else:
        albedo, twist = albedos.ravel(), np.zeros(albedos.size)
    directions = half.lamps[:, :3] + half.lamps[:, 3:4] * [0, 0, half.distance_mm[::8, ::8].mean()]
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    amplification = np.sqrt(np.linalg.inv(directions.T @ directions).diagonal()[:2].sum())
    # 1.48 turns a median into a standard deviation, and halving had halved it.
    noise = 2 * 1.48 * _median(twist * albedo) / amplification
    return max(_median(albedo), 1e-4), max(float(noise), 1e-5)


def _median(values: Array) -> float:
    return float(np.sort(values)[len(values) // 2])


def _shadow(images: Array, mask: Array) -> float:
    darkest, brightest = images.min(0)[mask], images.max(0)[mask]
    clear = brightest > max(0.5 * brightest.mean(), 0) if brightest.size else brightest > 0
    ratio = darkest[clear] / brightest[clear]
    dark = np.sort(ratio[ratio < PARAMETERS.dark])
    return max(float(dark[len(dark) // 4]), 0) if len(dark) > 0.002 * len(ratio) else 0.0


@loops
def _weigh(
    images: Array,
    lit: Array,
    clipped: Array,
    top: int,
    step: int,
    terms: Array,
    brightest: Array,
    values: Array,
    weights: Array,
) -> None:
    """Fill in the chosen `values` and their `weights`, within a border. `brightest` is room for one row."""
    count, height, width = images.shape
    rows, columns = values.shape[1] - 2, values.shape[2] - 2
    steady, relative, slip = terms[0], terms[1], terms[2]
    for r in range(rows):
        row = top + r * step
        for q in range(columns):
            brightest[q] = 0
        for j in range(count):
            line = images[j, row]
            for q in range(columns):
                brightest[q] = max(brightest[q], line[max(q * step, 0)])
        for j in range(count):
            line, up, down = images[j, row], images[j, max(row - 1, 0)], images[j, min(row + 1, height - 1)]
            clear, over, value, weight = lit[j, row], clipped[j, row], values[j, r + 1], weights[j, r + 1]
            for q in range(columns):
                at = max(q * step, 0)
                across, along = line[max(min(at + 1, width - 1), 0)] - line[max(at - 1, 0)], down[at] - up[at]
                variance = steady + (relative * brightest[q]) ** 2 + slip * slip * (across * across + along * along)
                trust = clear[at] * np.sqrt(clear[at]) / variance
                value[q + 1], weight[q + 1] = line[at], -trust if over[at] else trust
