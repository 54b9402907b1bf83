"""Read the lamps off a face: fit them together with a surface that stays near the mean face.

Any surface at all fixes the lamps up to a bas-relief transformation, because its normals have to be integrable (Yuille
and Snow 1997; Belhumeur, Kriegman and Yuille 1999). That part owes nothing to who is there or how they hold their head.
The remaining tilt and depth come from the mean face's shape and from skin being even (Georghiades et al. 2001).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy.linalg import solveh_banded

from trilume.core.arrays import Array, unit
from trilume.core.captures.lights import Lights
from trilume.core.captures.shading import Shading
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.grid import STEP_MM, mean_face, points_of
from trilume.core.reconstruction.lighting import light_vectors
from trilume.core.reconstruction.registration import registered


@dataclass(frozen=True)
class LampFitParameters:
    """Tuned with `benchmarks/lamps.py` on the first half of the people in yale, desk and lobby, unless derived."""

    cell_mm: float = 5
    share_error: float = 0.02
    """Of each lamp's share of a cell's light, at least."""
    share_errors: float = 5
    """Or this many times the median that is left over: gloss and near light fix the tilt only if they fit closely."""
    albedo_error: float = 0.6
    """In the logarithm. This and the next two count a cell as independent, so they are several times the real ones."""
    height_error_mm: float = 25
    slope_error: float = 2.5
    pose_error: float = 0.06
    """In radians."""
    size_error: float = 0.05
    """Derived: how much adult faces differ in size, and so in apparent distance."""
    gloss_error: float = 0.1
    shininess: float = 20
    bounce_error: float = 0.03
    shadow: float = 0.1
    """Of a cell's brightest lamp: below it a lamp may be hidden."""
    least_facing: float = 0.5
    fewest_cells: int = 90


PARAMETERS = LampFitParameters()
_NUDGE = 1e-3
_SETTLED = 3
_CORNERS = np.s_[:-1, :-1], np.s_[:-1, 1:], np.s_[1:, :-1], np.s_[1:, 1:]


@dataclass(frozen=True, eq=False)
class FaceCells:
    """A face cut into cells of a few mm. The cells' corners lie on the mean face, in the camera's axes."""

    corners_mm: Array
    """(rows + 1, columns + 1, 3)."""
    used: Array
    """bool (rows, columns); the other arrays have a row for each used cell."""
    light: Array
    """(cells, lamps), linear."""
    sound: Array
    """bool (cells, lamps): neither clipped nor in shadow."""
    albedo: Array
    """The mean face's."""

    @property
    def centre_mm(self) -> Array:
        """The middle of the used cells."""
        return self.corners_mm[:-1, :-1][self.used].mean(0)

    @property
    def normals(self) -> Array:
        """(cells, 3): the mean face's."""
        return unit(_areas(*(self.corners_mm[corner][self.used] for corner in _CORNERS)))

    @property
    def likeness(self) -> float:
        """How well the lamps' shares of the light follow the mean face's nose, eyes and lips, both across and down.

        It is the lesser canonical correlation, needs no lights, and is near 0 for a print. Slow change across the face
        is left out, since near lamps give a print that too.
        """
        y, x = (np.argwhere(self.used) / self.used.shape - 0.5).T
        trend = np.polynomial.polynomial.polyvander2d(x, y, (2, 2))
        both = np.hstack([self.normals[:, :2], unit(np.maximum(self.light, 0) / self.light.mean(0))])
        slopes, shares = np.hsplit(both - trend @ np.linalg.lstsq(trend, both, rcond=None)[0], [2])
        bases = (np.linalg.svd(each, full_matrices=False)[0] for each in (slopes, shares))
        return float(np.linalg.svd(next(bases).T @ next(bases), compute_uv=False)[-1])


class LampFit(NamedTuple):
    """What one face says of the lamps."""

    change: Array
    """The best arguments for the caller's `lights_of`."""
    information: Array
    """Their inverse covariance, the caller's doubts included, if the errors of the cells were independent."""
    misfit: float
    """The median error in the lamps' shares of a cell's light, over the median spread of those shares."""
    departure_mm: float
    """The surface's mean distance from the mean face, once that has been tilted to suit it."""


def face_cells(
    shading: Shading, pose: Pose, *, register: bool = True, tuned: LampFitParameters = PARAMETERS
) -> FaceCells | None:
    """Sample a face; None if too little of it is lit and in view. `register` undoes movement between the frames."""
    box = pose.surround.within(shading.shape)
    if min(box.width, box.height) < 16:
        return None
    around = shading.view(box, min(1 / (STEP_MM * pose.pixels_per_mm), 1))
    around = registered(around)[0] if register else around
    pose = pose.through(pose.camera.view(box, around.shape[::-1]))
    mean, step = mean_face(), round(tuned.cell_mm / STEP_MM)
    points_mm = points_of(mean.height_mm)
    pixels = pose.project(points_mm).astype(np.float32)
    corners_mm = points_mm[::step, ::step] @ pose.rotation.T + pose.position_mm
    rows, columns = corners_mm.shape[0] - 1, corners_mm.shape[1] - 1
    trapezium = np.r_[0.5, np.ones(step - 1), 0.5] / step

    def in_cells(on_grid: Array) -> Array:
        summed = cv2.sepFilter2D(on_grid.astype(np.float32), -1, trapezium, trapezium, anchor=(0, 0))
        return summed[::step, ::step][:rows, :columns].astype(float)

    def sampled(images: Array) -> Array:
        return np.dstack([in_cells(cv2.remap(each.astype(np.float32), pixels, None, 1)) for each in images])

    light, clipped = sampled(around.images), sampled(around.clipped) > 0.1
    level = light / np.maximum(np.percentile(light, 80, (0, 1)), 1e-6)
    sound = ~clipped & (level > tuned.shadow * level.max(2, keepdims=True)) & (level > 0.02)
    normals = unit(_areas(*(corners_mm[corner] for corner in _CORNERS)))
    used = (
        (in_cells(mean.region) > 0.7)
        & (sampled(np.ones((1, *around.shape)))[..., 0] > 0.99)
        & (-(normals * unit(corners_mm[:-1, :-1])).sum(2) > tuned.least_facing)
        & (sound.sum(2) >= 2)
    )
    if used.sum() < tuned.fewest_cells:
        return None
    return FaceCells(corners_mm, used, light[used], sound[used], in_cells(mean.albedo)[used])


def fit_lamps(
    cells: FaceCells,
    lights_of: Callable[[Array], Lights],
    doubts: Array,
    rounds: int = 8,
    tuned: LampFitParameters = PARAMETERS,
) -> LampFit:
    """The argument of `lights_of` that best explains the face, by reweighted Gauss-Newton from zero.

    `doubts` holds the standard deviation that is expected of each entry of that argument beforehand.
    """
    surface, count = _Surface(cells, tuned), len(doubts)
    # After the caller's unknowns: the face's size, gloss, bounced light and albedo; then the mean face's tilt.
    doubts = np.r_[doubts, tuned.size_error, tuned.gloss_error, tuned.bounce_error, 10, [tuned.pose_error] * 2]
    unknowns, deeper_mm = np.zeros(len(doubts)), np.zeros(len(surface.rays))
    evened = cells.sound / np.mean(cells.light, 0)
    shares, seen = unit(cells.light * evened), np.linalg.norm(cells.light * evened, axis=1)
    # Dark cells are noisy, and hair and eyes are no Lambertian surface.
    trust = np.minimum(seen / np.median(seen), 1)

    def lit(unknowns: Array, points_mm: Array) -> tuple[Array, Array, Array]:
        vectors = light_vectors(lights_of(unknowns[:count]), points_mm * np.exp(unknowns[count]))
        vectors = np.broadcast_to(vectors, (*cells.light.shape, 3)).astype(float)
        brightness = np.sqrt(np.einsum("cli,cli->cl", vectors, vectors))
        return vectors, brightness, unit(vectors / brightness[..., None] - unit(points_mm)[:, None])

    def errors(unknowns: Array, lighting: tuple[Array, Array, Array], normals: Array) -> Array:
        (vectors, brightness, halfway), (gloss, bounce, albedo) = lighting, unknowns[count + 1 : count + 4]
        lobe = np.exp(tuned.shininess * (np.einsum("cli,ci->cl", halfway, normals) - 1))
        model = (np.einsum("cli,ci->cl", vectors, normals) + brightness * (gloss * lobe + bounce)) * evened
        length = np.sqrt(np.einsum("cl,cl->c", model, model)) + 1e-9
        lightness = np.log(seen / (length * cells.albedo)) - albedo
        return np.column_stack([(shares - model / length[:, None]) / tuned.share_error, lightness / tuned.albedo_error])

    points_mm, normals, _ = surface.shaped(deeper_mm)
    unknowns[count + 3] = np.median(errors(unknowns, lit(unknowns, points_mm), normals)[:, -1]) * tuned.albedo_error
    looser = 1.0
    for done in range(rounds):
        points_mm, normals, turns = surface.shaped(deeper_mm)
        lighting = lit(unknowns, points_mm)
        now = errors(unknowns, lighting, normals)
        by_normal = np.dstack([errors(unknowns, lighting, unit(normals + _NUDGE * axis)) for axis in np.eye(3)])
        by_depth = (by_normal - now[..., None]) / _NUDGE @ turns
        by_unknown = np.zeros((*now.shape, len(unknowns)))
        for index, nudged in enumerate((unknowns + _NUDGE * np.eye(len(unknowns)))[:-2]):
            relit = lit(nudged, points_mm) if index <= count else lighting
            by_unknown[..., index] = (errors(nudged, relit, normals) - now) / _NUDGE
        shading_error = np.linalg.norm(now[:, :-1], axis=1)
        weights = np.empty_like(now)
        weights[:, :-1] = (trust / (1 + (shading_error / (2 * np.median(shading_error) + 1e-6)) ** 2))[:, None]
        if done == _SETTLED:  # Once only: with less weight the errors grow, which would lower the weight again.
            looser = max(tuned.share_errors * float(np.median(shading_error)), 1)
        weights[:, :-1] /= looser**2
        weights[:, -1] = 1 / (1 + (now[:, -1] / (2 * np.median(np.abs(now[:, -1])) + 1e-6)) ** 2)
        scale = np.sqrt(weights)
        step, deepening, information = surface.solved(
            now * scale, by_depth * scale[..., None], by_unknown * scale[..., None], deeper_mm, unknowns, doubts
        )
        unknowns, deeper_mm = unknowns + step, deeper_mm + deepening
        if done > _SETTLED and np.abs(step[:count]).max(initial=0) < 0.003:
            break
    spread = np.median(np.linalg.norm(shares - np.median(shares, 0), axis=1))
    return LampFit(
        unknowns[:count],
        np.linalg.inv(np.linalg.inv(information)[:count, :count]),
        float(np.median(shading_error) * tuned.share_error / max(spread, 1e-6)),
        surface.departure_mm(deeper_mm, unknowns[-2:]),
    )


class _Surface:
    """The mean face with each corner free to slide along its line of sight, and the sparse algebra of that."""

    def __init__(self, cells: FaceCells, tuned: LampFitParameters) -> None:
        rows, columns = cells.corners_mm.shape[:2]
        numbers = np.arange(rows * columns).reshape(rows, columns)
        kept, corners = np.unique([numbers[corner][cells.used] for corner in _CORNERS], return_inverse=True)
        self._corners = corners.reshape(4, -1).T
        self._start_mm = cells.corners_mm.reshape(-1, 3)[kept]
        self.rays = unit(self._start_mm)
        self._across_mm = self._start_mm[:, :2] - self._start_mm[:, :2].mean(0)
        edges = np.array([[1, -1, 0, 0], [0, 0, 1, -1], [1, 0, -1, 0], [0, 1, 0, -1]]) / (2**0.5 * tuned.cell_mm)
        # For each cell, what a departure from the mean face costs: as a slope, and as a height.
        self._prior = np.vstack([edges / tuned.slope_error, np.eye(4) / (2 * tuned.height_error_mm)])

    def shaped(self, deeper_mm: Array) -> tuple[Array, Array, Array]:
        """Each cell's middle and normal, and (cells, 3, 4): how the normal turns per mm of each corner."""
        points_mm = (self._start_mm + self.rays * deeper_mm[:, None])[self._corners]
        a, b, c, d = points_mm.swapaxes(0, 1)
        areas = _areas(a, b, c, d)
        turns = np.cross(self.rays[self._corners], np.stack([c - b, a - d, d - a, b - c], 1))
        return points_mm.mean(1), unit(areas), turns.swapaxes(1, 2) / np.linalg.norm(areas, axis=1)[:, None, None]

    def departure_mm(self, deeper_mm: Array, tilt: Array) -> float:
        """See `LampFit`."""
        left = deeper_mm - self._across_mm @ tilt
        return float(np.abs(left - np.median(left)).mean())

    def solved(
        self, errors: Array, by_depth: Array, by_unknown: Array, deeper_mm: Array, unknowns: Array, doubts: Array
    ) -> tuple[Array, Array, Array]:
        """One step in the unknowns and in the depths, and the unknowns' information (the Schur complement)."""
        corners, size, cells = self._corners, len(deeper_mm), len(errors)
        prior_by_unknown = np.zeros((cells, len(self._prior), len(unknowns)))
        prior_by_unknown[..., -2:] = -self._prior @ self._across_mm[corners]
        prior_errors = (deeper_mm - self._across_mm @ unknowns[-2:])[corners] @ self._prior.T
        by_depth = np.concatenate([by_depth, np.broadcast_to(self._prior, (cells, *self._prior.shape))], 1)
        rest = np.concatenate([np.dstack([by_unknown, errors]), np.dstack([prior_by_unknown, prior_errors])], 1)

        lower, higher = np.triu_indices(4)
        places = (corners[:, higher] - corners[:, lower]) * size + corners[:, lower]
        blocks = (by_depth.swapaxes(1, 2) @ by_depth)[:, lower, higher]
        bands = np.bincount(places.ravel(), blocks.ravel(), (places.max() // size + 1) * size).reshape(-1, size)
        mixed = (by_depth.swapaxes(1, 2) @ rest).reshape(4 * cells, -1)
        coupling = np.column_stack([np.bincount(corners.ravel(), column, size) for column in mixed.T])
        eliminated = solveh_banded(bands, coupling, lower=True, check_finite=False)
        flat = rest.reshape(-1, rest.shape[2])
        reduced = flat.T @ flat - coupling.T @ eliminated
        information = reduced[:-1, :-1] + np.diag(doubts**-2.0)
        step = -np.linalg.solve(information, reduced[:-1, -1] + unknowns / doubts**2)
        return step, -eliminated @ np.r_[step, 1], information


def _areas(top_left: Array, top_right: Array, bottom_left: Array, bottom_right: Array) -> Array:
    """Normals of quadrilaterals, as long as twice their area."""
    return np.cross(bottom_right - top_left, top_right - bottom_left)


def moved(lights: Lights, change: Array, centre_mm: Array) -> Lights:
    """The lights after each has changed as seen from `centre_mm`: (lamps, 3), a turn in radians to the right, one
    upwards, and the logarithm of a gain. Near lamps keep their distance from there.
    """
    change = change.reshape(-1, 3)
    towards = lights.directions if lights.positions_mm is None else lights.positions_mm - centre_mm
    right = unit(np.cross([0, 1, 0], towards))
    turned = unit(unit(towards) + change[:, :1] * right + change[:, 1:2] * np.cross(unit(towards), right))
    strengths = np.exp(change[:, 2]) * (1 if lights.strengths is None else lights.strengths)
    if lights.positions_mm is None:
        return replace(lights, directions=turned, strengths=strengths)
    positions_mm = centre_mm + turned * np.linalg.norm(towards, axis=1, keepdims=True)
    return replace(lights, directions=turned, strengths=strengths, positions_mm=positions_mm)
