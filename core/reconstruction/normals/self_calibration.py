"""The lamps and the gloss that best suit a capture under a few lights, found from the capture itself.

Three frames fit any lamps and any gloss exactly. But wrong ones give the normals curl, and make the albedo vary with
the slope. Integrability fixes all but the bas-relief transformations (Belhumeur, Kriegman and Yuille 1999), and an even
albedo fixes those (Alldrin, Mallick and Kriegman 2007). Lamps and gloss are fitted together, by reweighted Gauss-Newton
on a small copy of the frames, since either can pass for the other.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array, Box, unit
from trilume.core.captures.camera import ray_slopes
from trilume.core.reconstruction.integrability import square_curl
from trilume.core.reconstruction.normals.evidence import Evidence
from trilume.core.reconstruction.normals.relaxation import LOBE_POWER, LOBES, Reflectance


@dataclass(frozen=True)
class Parameters:
    pixels: int = 12_000
    fewest_pixels: int = 150
    rounds: int = 9
    sharpness: float = 24.0
    gain_error: float = 0.012
    unknown_gain_error: float = 0.3
    turn_error: float = 0.022
    measured: float = 0.33
    good_spread: float = 0.4
    distance_error: float = 0.3
    lobe_errors: tuple[float, ...] = (0.08, 0.15, 0.25, 0.25, 0.25)
    bounce_error: float = 0.004
    regions: int = 5
    region_error: float = 0.45
    curl_worth: tuple[float, ...] = (50, 300, 300, 100)
    albedo_worth: tuple[float, ...] = (120, 60, 20, 6)
    frames_worth: float = 1000
    robust: float = 1.5
    least_curl: float = 1e-3
    least_step: float = 2e-3
    lit: float = 0.7


PARAMETERS = Parameters()


class Calibrated(NamedTuple):
    """What `self_calibrated` found."""

    evidence: Evidence
    """With the lamps moved, and the map of gloss."""
    reflectance: Reflectance
    distance_factor: float
    """How many times farther from near lamps the subject is than was thought."""


class _Unknowns(NamedTuple):
    """Each is 0 for what was given."""

    lamps: Array
    """For each lamp, the logarithm of its gain and two turns about the subject, in radians."""
    distance: Array
    """A logarithm."""
    bounce: Array
    lobes: Array
    """Heights, in the typical albedo."""
    regions: Array
    """Logarithms of the gloss, on a coarse grid."""


def self_calibrated(evidence: Evidence, measured: bool, curved: float = 1, free_distance: bool = False) -> Calibrated:
    """`measured` lamps are held nearer to what was given, and their strengths are not estimated afresh."""
    p, small = PARAMETERS, evidence
    while np.count_nonzero(small.mask) > p.pixels:
        small = small.halved()
    fit = _Fit(small)
    count = len(small.lamps)
    # Where the lamps lie almost in one plane, the least move of one swings the normals far.
    spread = np.linalg.svd(unit(small.lamps[:, :3] - fit.centre))[1][-1]
    held = min(spread / p.good_spread, 1) ** 2 * (p.measured if measured else 1)
    errors = np.concatenate(
        [
            np.tile(held * np.array([p.gain_error, p.turn_error, p.turn_error]), count),
            [p.distance_error if free_distance else 1e-6, p.bounce_error],
            p.lobe_errors,
            np.full(len(fit.regions), p.region_error),
        ]
    )
    errors *= max(curved, 1e-3)
    values, gains = np.zeros(len(errors)), slice(0, 3 * count, 3)
    positive = np.zeros(len(errors), bool)
    fit.split(positive).lobes[:] = True
    usual = errors[0]
    for turn in range(p.rounds if curved and np.count_nonzero(fit.usable) >= p.fewest_pixels else 0):
        # Lamps are mostly alike, and otherwise far from it: the prior has long tails.
        if not measured:
            errors[gains] = curved * p.unknown_gain_error if turn < 2 else np.hypot(usual, values[gains].std())
        free = len(values) if turn >= 3 else len(values) - len(fit.regions)
        stiffness, pull = fit.normal_equations(fit.split(values), free)
        stiffness += np.diag(errors[:free] ** -2.0)
        pull += values[:free] / errors[:free] ** 2
        target = _least(stiffness, pull - stiffness @ values[:free], positive[:free])
        step = target - values[:free]
        values[:free] += step / max(np.abs(step[: len(values) - len(fit.regions)]).max() / 0.15, 1)
        values = np.clip(values, -4 * errors, 8 * errors)
    found = fit.split(values)
    lobes = found.lobes
    reflectance = Reflectance(
        fit.albedo, p.sharpness, fit.bounce(found), (lobes[0], lobes[1], lobes[2], lobes[3], lobes[4])
    )
    calibrated = replace(evidence, lamps=fit.lamps(found), gloss=fit.gloss_over_frames(found))
    return Calibrated(calibrated, reflectance, float(np.exp(found.distance[0])))


def _least(stiffness: Array, pull: Array, positive: Array) -> Array:
    """The minimum of x.stiffness.x / 2 + pull.x, holding at 0 those of the `positive` that would fall below it."""
    free = np.ones(len(pull), bool)
    while True:
        x = np.zeros(len(pull))
        x[free] = -np.linalg.solve(stiffness[np.ix_(free, free)], pull[free])
        below = np.where(positive, x * np.sqrt(stiffness.diagonal()), 0)
        if not below.min() < 0:
            return x
        free[below.argmin()] = False


class _Fit:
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
        self.view = -self.rays / np.sqrt(_dot(self.rays, self.rays))
        self.distance = evidence.distance_mm[box.slices]
        self.centre = np.array([0, 0, -self.distance.mean()])
        self.regions = self._regions(np.arange(box.height), np.arange(box.width))
        self.scaled: Array | None = None

    def split(self, values: Array) -> _Unknowns:
        ends = np.cumsum([3 * len(self.images), 1, 1, len(LOBES)])
        return _Unknowns(*np.split(values, ends))

    def bounce(self, unknowns: _Unknowns) -> float:
        return float(self.evidence.conditions.bounce + unknowns.bounce[0])

    def lamps(self, unknowns: _Unknowns) -> Array:
        """The `lighting.lamp_table`. As the subject moves, near lamps are turned up so albedo keeps its meaning."""
        lamps, (gain, first, second) = self.evidence.lamps, unknowns.lamps.reshape(-1, 3).T[..., None]
        offset, (sideways, upwards) = lamps[:, :3] - self.centre, self._turns()
        reach = np.linalg.norm(offset, axis=1, keepdims=True)
        places = self.centre + reach * unit(offset / reach + first * sideways + second * upwards)
        power = ((lamps[:, :3] - np.exp(unknowns.distance) * self.centre) ** 2).sum() / (reach**2).sum()
        return np.hstack([places, lamps[:, 3:4], lamps[:, 4:] * power * np.exp(gain - gain.mean())]).astype(np.float32)

    def gloss_over_frames(self, unknowns: _Unknowns) -> Array:
        rows, columns = self.evidence.mask.shape
        regions = self._regions(np.arange(rows) - self.box.top, np.arange(columns) - self.box.left)
        return np.exp(np.tensordot(unknowns.regions, regions, 1)).astype(np.float32)

    def normal_equations(self, unknowns: _Unknowns, free: int) -> tuple[Array, Array]:
        """Solve each pixel under `unknowns`; then the Gauss-Newton matrix and gradient for the first `free` of them."""
        p, lights = PARAMETERS, self._lights(unknowns)
        if self.scaled is None:
            self.scaled = np.einsum(
                "lirc,lrc->irc", _inverse(lights[0] * lights[2][:, None], self.weights), self.images
            )
            np.maximum(self.scaled[2], 1e-3, out=self.scaled[2])
        for _ in range(2):
            shown, slopes, _, _ = self._shade(unknowns, lights)
            inverse = _inverse(slopes, self.weights)
            step = np.einsum("lirc,lrc->irc", inverse, self.images - shown)
            self.scaled += step / np.sqrt(1 + 10 * _dot(step, step) / (_dot(self.scaled, self.scaled) + 1e-6))
            np.maximum(self.scaled[2], 1e-3, out=self.scaled[2])
        shown, slopes, lobes, steep = self._shade(unknowns, lights)
        inverse = _inverse(slopes, self.weights)
        albedo = np.sqrt(_dot(self.scaled, self.scaled))
        normals, brightness = self.scaled / albedo, lights[2]

        # How each frame's value changes with each unknown, and last with all the gloss.
        count = len(shown)
        changes = np.zeros((3 * count + 3 + len(LOBES), *shown.shape), np.float32)
        for j, turns in enumerate(np.stack(self._turns(), 1).astype(np.float32)):
            halfway = lights[1][j]
            across = (normals - _dot(normals, halfway) * halfway) / np.maximum(2 * _dot(halfway, self.view), 0.1)
            changes[3 * j, j] = shown[j]
            changes[3 * j + 1 : 3 * j + 3, j] = brightness[j] * np.tensordot(turns, self.scaled + steep[j] * across, 1)
        changes[: 3 * count : 3] -= shown / count
        if self.evidence.lamps[0, 3]:
            farther = unknowns._replace(distance=unknowns.distance + 0.01)
            changes[3 * count] = (self._shade(farther, self._lights(farther))[0] - shown) / 0.01
        changes[3 * count + 1] = brightness * albedo
        changes[3 * count + 2 : -1] = brightness * lobes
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
        terms = self._curl_terms(normals, by_region(turning), sure) + _albedo_terms(albedo, by_region(lighter), sure)
        if count > 3:
            rest = by_region(changes + np.einsum("lirc,pirc->plrc", slopes, moves))
            terms.append(
                _weighed(np.concatenate([[shown - self.images], rest]), sure * self.weights, p.frames_worth, 1e-3)
            )
        total = np.sum(terms, 0)
        return total[1:, 1:], total[1:, 0]

    def _curl_terms(self, normals: Array, turning: Array, sure: Array) -> list[Array]:
        """Sums of curl over larger and larger blocks: noise cancels within a block, and a wrong lamp does not."""
        p = PARAMETERS
        # Curl is blind to bas-relief transformations, yet would favour any that flatten the noise. They are taken out.
        (x, y, z), none = normals, np.zeros_like(sure)
        reliefs = np.array([(z, none, none), (none, z, none), (x, y, none)])
        reliefs -= _dot(reliefs, normals)[:, None] * normals
        weighted, flat = (reliefs * sure).reshape(3, -1), turning.reshape(len(turning), -1)
        shares = np.linalg.lstsq(weighted @ reliefs.reshape(3, -1).T, weighted @ flat.T, 1e-5)[0]
        turning = turning - np.tensordot(shares.T, reliefs, 1)
        fields = np.concatenate([[normals], normals + np.float32(0.01) * turning])
        x, y = fields[:, 0], fields[:, 1]
        z = fields[:, 2] - x * self.rays[0] - y * self.rays[1]
        curl = square_curl(_corners(x), _corners(y), _corners(z))
        weight = np.min(_corners(sure), 0)
        scatter = _scatter(curl[0], weight, p.least_curl)
        weight = weight / (1 + (curl[0] / (p.robust * 2 * scatter)) ** 2)
        curl[1:] = (curl[1:] - curl[0]) * 100
        terms: list[Array] = []
        for worth in p.curl_worth:
            terms.append(_weighed(curl, weight, worth, p.least_curl / 2 ** len(terms)))
            curl, weight = _blocks(curl, weight)
        return terms

    def _lights(self, unknowns: _Unknowns) -> tuple[Array, Array, Array]:
        """For each light and pixel: the direction to it, the halfway vector and the brightness."""
        lamps = self.lamps(unknowns)[:, :, None, None]
        towards = lamps[:, :3] - lamps[:, 3:4] * (self.rays * self.distance * np.float32(np.exp(unknowns.distance[0])))
        squares = _dot(towards, towards)
        towards /= np.sqrt(squares)[:, None]
        halfway = towards + self.view
        return towards, halfway / np.sqrt(_dot(halfway, halfway) + 1e-6)[:, None], lamps[:, 4] / squares

    def _shade(self, unknowns: _Unknowns, lights: tuple[Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        """`relaxation`'s model: values, their slopes by albedo times normal, each lobe, and the lobes' slope."""
        assert self.scaled is not None
        (towards, halfway, brightness), sharpness = lights, PARAMETERS.sharpness
        albedo, bounce = np.sqrt(_dot(self.scaled, self.scaled)), self.bounce(unknowns)
        normals, heights = self.scaled / albedo, unknowns.lobes.astype(np.float32)
        mirror = _dot(halfway, normals)
        base = np.maximum(1 - sharpness / LOBE_POWER * (1 - mirror), 0.3)
        lobes = [(base * base) ** 2]
        for _ in LOBES[1:]:
            lobes.append(lobes[-1] ** 2)
        each = np.stack(lobes) * np.exp(np.tensordot(unknowns.regions.astype(np.float32), self.regions, 1))
        steep = np.tensordot(heights * LOBES.astype(np.float32), each, 1) * sharpness / base
        shown = brightness * (_dot(towards, self.scaled) + bounce * albedo + np.tensordot(heights, each, 1))
        slopes = towards + bounce * normals + (steep / albedo)[:, None] * (halfway - mirror[:, None] * normals)
        return shown, brightness[:, None] * slopes, each, steep

    def _turns(self) -> tuple[Array, Array]:
        """Two directions square to each lamp's."""
        offset = unit(self.evidence.lamps[:, :3] - self.centre)
        sideways = unit(np.cross(offset, np.eye(3)[np.abs(offset).argmin(1)]))
        return sideways, np.cross(offset, sideways)

    def _regions(self, rows: Array, columns: Array) -> Array:
        """Overlapping bells over the box, at these of its pixels."""
        count = PARAMETERS.regions
        down, across = (
            np.exp(-(((at + 0.5) / side * count - np.arange(count)[:, None] - 0.5) ** 2)).astype(np.float32)
            for at, side in ((rows, self.box.height), (columns, self.box.width))
        )
        return (down[:, None, :, None] * across[None, :, None, :]).reshape(-1, len(rows), len(columns))


def _albedo_terms(albedo: Array, lighter: Array, sure: Array) -> list[Array]:
    """Steps in the logarithm of albedo, between larger and larger blocks."""
    levels, terms = np.concatenate([[np.log(albedo)], lighter]), []
    for worth in PARAMETERS.albedo_worth:
        for a, b in (np.s_[..., 1:], np.s_[..., :-1]), (np.s_[..., 1:, :], np.s_[..., :-1, :]):
            terms.append(_weighed(levels[a] - levels[b], np.minimum(sure[a], sure[b]), worth, PARAMETERS.least_step))
        levels, sure = _blocks(levels, sure)
    return terms


def _weighed(rows: Array, weight: Array, worth: float, least: float) -> Array:
    """The products of residuals (row 0) and their slopes, which together count as `worth` independent ones at most."""
    scatter = _scatter(rows[0], weight, least)
    robust = weight / (scatter**2 + (rows[0] / PARAMETERS.robust) ** 2) * min(worth / (weight.sum() + 1e-9), 1)
    flat = (rows * np.sqrt(robust)).reshape(len(rows), -1)
    return (flat @ flat.T).astype(float)


def _scatter(residuals: Array, weight: Array, least: float) -> float:
    """A robust standard deviation that, unlike a median, changes smoothly with the weights."""
    size = np.vdot(np.sqrt(np.abs(residuals)), weight) / (weight.sum() + 1e-9)
    return float(1.48 * size**2 + least)


def _blocks(values: Array, weight: Array) -> tuple[Array, Array]:
    """Weighted means of each two by two, and their weights."""

    def summed(array: Array) -> Array:
        rows, columns = (side // 2 * 2 for side in weight.shape)
        pairs = array[..., 0:rows:2, :columns] + array[..., 1:rows:2, :columns]
        return pairs[..., 0::2] + pairs[..., 1::2]

    total = summed(weight)
    return summed(values * weight) / (total + 1e-9), total / 4


def _corners(array: Array) -> tuple[Array, Array, Array, Array]:
    return array[..., :-1, :-1], array[..., :-1, 1:], array[..., 1:, :-1], array[..., 1:, 1:]


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("...irc,...irc->...rc", a, b)


def _inverse(slopes: Array, weights: Array) -> Array:
    """Each pixel's weighted pseudo-inverse, transposed, a little damped."""
    weighted = slopes * weights[:, None]
    matrix = np.einsum("lirc,ljrc->ijrc", weighted, slopes)
    matrix[[0, 1, 2], [0, 1, 2]] += 1e-4 * np.trace(matrix) + 1e-9
    (a, b, c), (_, d, e), (_, _, f) = matrix
    first = d * f - e * e, c * e - b * f, b * e - c * d
    adjugate = np.array([first, (first[1], a * f - c * c, b * c - a * e), (first[2], b * c - a * e, a * d - b * b)])
    return np.einsum("ijrc,ljrc->lirc", adjugate / (a * first[0] + b * first[1] + c * first[2]), weighted)
