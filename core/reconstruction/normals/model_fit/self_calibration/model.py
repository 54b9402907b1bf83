"""Every pixel solved exactly under trial lamps and gloss, and how the solution moves with them."""

from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array, Box, unit
from trilume.core.captures.camera import ray_slopes
from trilume.core.reconstruction.normals.model_fit.evidence import Evidence
from trilume.core.reconstruction.normals.model_fit.relaxation import LOBE_POWER, LOBES
from trilume.core.reconstruction.normals.model_fit.self_calibration.parameters import PARAMETERS
from trilume.core.reconstruction.normals.model_fit.self_calibration.residuals import (
    albedo_terms,
    curl_terms,
    dot,
    weighed,
)


class Unknowns(NamedTuple):
    """Each is 0 for what was given."""

    lamps: Array
    """For each lamp, the logarithm of its gain and two turns about the subject, in radians."""
    bounce: Array
    lobes: Array
    """Heights, in the typical albedo."""
    regions: Array
    """Logarithms of the gloss, on a coarse grid."""


class PixelModel:
    """The frames within the mask's box. Arrays end in (rows, columns), after any axes for unknowns, lights and xyz."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.albedo = evidence, evidence.conditions.albedo
        self.box = box = (
            Box(*cv2.boundingRect(evidence.mask.view(np.uint8))) if evidence.mask.any() else Box(0, 0, 1, 1)
        )
        self.images = evidence.images[:, *box.slices] / np.float32(self.albedo)
        good = (evidence.lit > PARAMETERS.lit) & ~evidence.clipped
        self.usable = (evidence.mask & (good.sum(0) >= 3))[box.slices]
        self.weights = np.where(self.usable, good[:, *box.slices], True).astype(np.float32)
        ray_x, ray_y = ray_slopes(evidence.camera, evidence.mask.shape)
        self.rays = np.stack(np.broadcast_arrays(ray_x[box.slices[1]], ray_y[box.slices[0], None], np.float32(-1)))
        self.view = -self.rays / np.sqrt(dot(self.rays, self.rays))
        self.distance = evidence.distance_mm[box.slices]
        self.centre = np.array([0, 0, -self.distance.mean()])
        self.regions = self._regions(np.arange(box.height), np.arange(box.width))
        offset = unit(evidence.lamps[:, :3] - self.centre)
        sideways = unit(np.cross(offset, np.eye(3)[np.abs(offset).argmin(1)]))
        self.turns = np.stack([sideways, np.cross(offset, sideways)], 1)
        """For each lamp, two directions square to its own."""
        self.scaled: Array | None = None

    def split(self, values: Array) -> Unknowns:
        """Views of one vector."""
        ends = np.cumsum([3 * len(self.images), 1, len(LOBES)])
        return Unknowns(*np.split(values, ends))

    def bounce(self, unknowns: Unknowns) -> float:
        """The share of a lamp's light that arrives indirectly."""
        return float(self.evidence.conditions.bounce + unknowns.bounce[0])

    def lamps(self, unknowns: Unknowns) -> Array:
        """The `lighting.lamp_table`."""
        lamps, (gain, first, second) = self.evidence.lamps, unknowns.lamps.reshape(-1, 3).T[..., None]
        offset, (sideways, upwards) = lamps[:, :3] - self.centre, self.turns.swapaxes(0, 1)
        reach = np.linalg.norm(offset, axis=1, keepdims=True)
        places = self.centre + reach * unit(offset / reach + first * sideways + second * upwards)
        return np.hstack([places, lamps[:, 3:4], lamps[:, 4:] * np.exp(gain - gain.mean())]).astype(np.float32)

    def gloss_over_frames(self, unknowns: Unknowns) -> Array:
        """For `Evidence.gloss`."""
        rows, columns = self.evidence.mask.shape
        regions = self._regions(np.arange(rows) - self.box.top, np.arange(columns) - self.box.left)
        return np.exp(np.tensordot(unknowns.regions, regions, 1)).astype(np.float32)

    def normal_equations(self, unknowns: Unknowns, free: int, curl_share: float) -> tuple[Array, Array]:
        """Solve each pixel under `unknowns`; then the Gauss-Newton matrix and gradient for the first `free` of them."""
        p, lights = PARAMETERS, self._lights(unknowns)
        steps = 6 if self.scaled is None else 2
        if self.scaled is None:
            self.scaled = np.einsum(
                "lirc,lrc->irc", _inverse(lights[0] * lights[2][:, None], self.weights), self.images
            )
            np.maximum(self.scaled[2], 1e-3, out=self.scaled[2])
        for _ in range(steps):
            shown, slopes, _, _ = self._shade(unknowns, lights)
            inverse = _inverse(slopes, self.weights)
            step = np.einsum("lirc,lrc->irc", inverse, self.images - shown)
            self.scaled += step / np.sqrt(1 + 10 * dot(step, step) / (dot(self.scaled, self.scaled) + 1e-6))
            np.maximum(self.scaled[2], 1e-3, out=self.scaled[2])
        shown, slopes, lobes, steep = self._shade(unknowns, lights)
        inverse = _inverse(slopes, self.weights)
        albedo = np.sqrt(dot(self.scaled, self.scaled))
        normals, brightness = self.scaled / albedo, lights[2]

        # How each frame's value changes with each unknown, and last with all the gloss.
        count = len(shown)
        changes = np.zeros((3 * count + 2 + len(LOBES), *shown.shape), np.float32)
        for j, turns in enumerate(self.turns.astype(np.float32)):
            halfway = lights[1][j]
            across = (normals - dot(normals, halfway) * halfway) / np.maximum(2 * dot(halfway, self.view), 0.1)
            changes[3 * j, j] = shown[j]
            changes[3 * j + 1 : 3 * j + 3, j] = brightness[j] * np.tensordot(turns, self.scaled + steep[j] * across, 1)
        changes[: 3 * count : 3] -= shown / count
        changes[3 * count] = brightness * albedo
        changes[3 * count + 1 : -1] = brightness * lobes
        changes[-1] = brightness * np.tensordot(unknowns.lobes.astype(np.float32), lobes, 1)
        moves = -np.einsum("lirc,plrc->pirc", inverse, changes)
        lighter = np.einsum("pirc,irc->prc", moves, normals / albedo)
        turning = moves / albedo - lighter[:, None] * normals

        def by_region(change: Array) -> Array:
            regions = self.regions[: free - len(change) + 1]
            return np.concatenate(
                [change[:-1], regions.reshape(len(regions), *[1] * (change.ndim - 3), *albedo.shape) * change[-1]]
            )

        # A pixel counts for less where the frames fix it poorly, as in the dark or at the rim of a highlight.
        loose = np.einsum("lirc,lirc->rc", inverse, inverse) / albedo**2
        unsolved = (self.weights * (self.images - shown) ** 2).sum(0) / albedo**2
        sure = self.usable / (1 + (loose / (2 * np.median(loose[self.usable]))) ** 2) / (1 + unsolved / 0.03**2)
        terms = [curl_share * term for term in curl_terms(normals, by_region(turning), sure, self.rays)]
        terms += albedo_terms(albedo, by_region(lighter), sure)
        if count > 3:
            rest = by_region(changes + np.einsum("lirc,pirc->plrc", slopes, moves))
            terms.append(
                weighed(np.concatenate([[shown - self.images], rest]), sure * self.weights, p.frames_worth, 1e-3)
            )
        total = np.sum(terms, 0)
        return total[1:, 1:], total[1:, 0]

    def _lights(self, unknowns: Unknowns) -> tuple[Array, Array, Array]:
        """For each light and pixel: the direction to it, the halfway vector and the brightness."""
        lamps = self.lamps(unknowns)[:, :, None, None]
        towards = lamps[:, :3] - lamps[:, 3:4] * (self.rays * self.distance)
        squares = dot(towards, towards)
        towards /= np.sqrt(squares)[:, None]
        halfway = towards + self.view
        return towards, halfway / np.sqrt(dot(halfway, halfway) + 1e-6)[:, None], lamps[:, 4] / squares

    def _shade(self, unknowns: Unknowns, lights: tuple[Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        """`relaxation`'s model: values, their slopes by albedo times normal, each lobe, and the lobes' slope."""
        assert self.scaled is not None
        (towards, halfway, brightness), sharpness = lights, PARAMETERS.sharpness
        albedo, bounce = np.sqrt(dot(self.scaled, self.scaled)), self.bounce(unknowns)
        normals, heights = self.scaled / albedo, unknowns.lobes.astype(np.float32)
        mirror = dot(halfway, normals)
        base = np.maximum(1 - sharpness / LOBE_POWER * (1 - mirror), 0.3)
        lobes = [(base * base) ** 2]
        for _ in LOBES[1:]:
            lobes.append(lobes[-1] ** 2)
        each = np.stack(lobes) * np.exp(np.tensordot(unknowns.regions.astype(np.float32), self.regions, 1))
        steep = np.tensordot(heights * LOBES.astype(np.float32), each, 1) * sharpness / base
        shown = brightness * (dot(towards, self.scaled) + bounce * albedo + np.tensordot(heights, each, 1))
        slopes = towards + bounce * normals + (steep / albedo)[:, None] * (halfway - mirror[:, None] * normals)
        return shown, brightness[:, None] * slopes, each, steep

    def _regions(self, rows: Array, columns: Array) -> Array:
        """Overlapping bells over the box, at these of its pixels."""
        count = PARAMETERS.regions
        down, across = (
            np.exp(-(((at + 0.5) / side * count - np.arange(count)[:, None] - 0.5) ** 2)).astype(np.float32)
            for at, side in ((rows, self.box.height), (columns, self.box.width))
        )
        return (down[:, None, :, None] * across[None, :, None, :]).reshape(-1, len(rows), len(columns))


def _inverse(slopes: Array, weights: Array) -> Array:
    """Each pixel's weighted pseudo-inverse, transposed, a little damped."""
    weighted = slopes * weights[:, None]
    matrix = np.einsum("lirc,ljrc->ijrc", weighted, slopes)
    matrix[[0, 1, 2], [0, 1, 2]] += 1e-4 * np.trace(matrix) + 1e-9
    (a, b, c), (_, d, e), (_, _, f) = matrix
    first = d * f - e * e, c * e - b * f, b * e - c * d
    adjugate = np.array([first, (first[1], a * f - c * c, b * c - a * e), (first[2], b * c - a * e, a * d - b * b)])
    return np.einsum("ijrc,ljrc->lirc", adjugate / (a * first[0] + b * first[1] + c * first[2]), weighted)
