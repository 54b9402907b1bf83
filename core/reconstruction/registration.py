"""Undo the small movement of a subject between the frames of a capture.

Differently lit frames cannot be matched to each other directly: a bump lit from the left, then from the right, looks
just like a shift. But only frames that are in line give the normals of a real surface, whose slopes have no curl. So
the frames are shifted until the curl is least.
"""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array, quantile
from trilume.core.captures.lights import Lights
from trilume.core.captures.shading import Shading
from trilume.core.filters import blurred, resized
from trilume.core.kernels import loops
from trilume.core.reconstruction.integrability import square_curl

_ZERO = np.float32(0)


@dataclass(frozen=True)
class RegistrationParameters:
    """Tuned on `desk` and `lobby`."""

    still_px: float = 0.25
    """Less movement than this is not worth a resampling."""
    settled_px: float = 0.12
    """A step this small is the last. Tuned on `lobby`, `desk`, `york`, `yale` and `heads`."""
    coarsest_side: int = 40
    damping: float = 0.02
    """Shifts along a light's own direction leave almost no curl; this share of the mean stiffness holds them near 0."""


PARAMETERS = RegistrationParameters()


def registered(shading: Shading, mask: Array | None = None, height_px: Array | None = None) -> tuple[Shading, float]:
    """The frames aligned within `mask`, and the farthest that one lay from their mean place, in pixels.

    With `height_px`, a rough (rows, columns) map of the subject's height towards the camera, turning is undone too.
    """
    motion = motion_between(shading, mask, height_px)
    return (aligned(shading, motion), motion.farthest_px) if motion else (shading, 0.0)


@dataclass(frozen=True, eq=False)
class Motion:
    """Where each frame shows what the frames show on average."""

    modes: Array
    """(1 + modes, 2, rows, columns): each pixel's column and row, and then how far each way of moving takes it."""
    amounts: Array
    """(frames, modes), in pixels. Shifts right and down come first."""

    @property
    def farthest_px(self) -> float:
        """How far any frame is shifted from the mean place."""
        return float(np.linalg.norm(self.amounts[:, :2], axis=1).max())

    def undone(self, images: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
        """One image for each frame, all brought into line."""
        weights = np.ones((len(self.amounts), len(self.modes)), np.float32)
        weights[:, 1:] = self.amounts
        places, result = (weights @ self.modes.reshape(len(self.modes), -1)), np.empty(images.shape, images.dtype)
        for image, (right, down), out in zip(images, places.reshape(-1, *self.modes.shape[1:]), result, strict=True):
            cv2.remap(image, right, down, interpolation, out, cv2.BORDER_REPLICATE)
        return result


def motion_between(shading: Shading, mask: Array | None = None, height_px: Array | None = None) -> Motion | None:
    """How the subject moved between the frames; None if it did not."""
    if min(shading.shape) < PARAMETERS.coarsest_side:
        return None
    levels = [list(shading.images)]
    while min(levels[-1][0].shape) >= 2 * PARAMETERS.coarsest_side:
        levels.append([cv2.pyrDown(image) for image in levels[-1]])
    solver = cv2.invert(shading.lights.directions.astype(np.float32), flags=cv2.DECOMP_SVD)[1]
    amounts = np.zeros((len(shading.images), 2 if height_px is None else 5))
    for level in reversed(levels):
        motion = Motion(_modes(level[0].shape, height_px), 2 * amounts)
        motion = _refined(np.array([blurred(image, 1) for image in level]), solver, mask, motion)
        amounts = motion.amounts
    if np.linalg.norm(amounts, axis=1).max() < PARAMETERS.still_px:
        return None
    # With many lights the curl says little about any one frame, but frames in line also fit one surface better.
    if len(amounts) > 3:
        images = motion.undone(shading.images, cv2.INTER_CUBIC)
        if _misfit(images, shading.lights, mask) > 0.9 * _misfit(shading.images, shading.lights, mask):
            return None
    return motion


def aligned(shading: Shading, motion: Motion) -> Shading:
    """The frames with a motion undone."""
    clipped = (
        motion.undone(shading.clipped.view(np.uint8), cv2.INTER_NEAREST) > 0
        if shading.clipped.any()
        else shading.clipped
    )
    return replace(shading, images=motion.undone(shading.images, cv2.INTER_CUBIC), clipped=clipped)


def _modes(shape: tuple[int, int], height_px: Array | None) -> Array:
    modes = np.zeros((3 if height_px is None else 6, 2, *shape), np.float32)
    rows, columns = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)
    modes[0, 0], modes[0, 1], modes[1, 0], modes[2, 1] = columns, rows, 1, 1
    if height_px is not None:
        modes[3, 0] = modes[4, 1] = resized(height_px, shape[::-1]) * (4 / max(height_px.shape))
        modes[5, 0], modes[5, 1] = (rows - shape[0] / 2) * (4 / max(shape)), (shape[1] / 2 - columns) * (4 / max(shape))
    return modes


def _misfit(images: Array, lights: Lights, mask: Array | None) -> float:
    """The fine detail that no matte surface would show."""
    unexplained = np.eye(len(lights)) - lights.directions @ np.linalg.pinv(lights.directions)
    residuals = (np.tensordot(row.astype(np.float32), images, 1) for row in unexplained)
    where = None if mask is None else mask.astype(np.uint8)
    return sum(cv2.mean(np.abs(residual - blurred(residual, 2)), where)[0] for residual in residuals)


def _refined(images: Array, solver: Array, mask: Array | None, motion: Motion) -> Motion:
    """Reweighted Gauss-Newton on the curl, keeping the mean of the frames' movements at zero."""
    count, kinds = motion.amounts.shape
    identity, centring, shifts = _layout(count, kinds)
    inside = 1 if mask is None else resized(mask.astype(np.float32), images.shape[:0:-1])[1:-1:2, 1:-1:2].copy()
    modes = motion.modes[1:, :, 1:-1:2, 1:-1:2].reshape(kinds, 2, -1)
    for _ in range(5):
        curl, derivatives, weight = _linearised_curl(motion.undone(images) if motion.amounts.any() else images, solver)
        # Imprecise lights leave a broad curl, and shadows and highlights a strong one; neither is movement.
        curl -= blurred(curl, 1.5)
        noise = blurred(curl * curl, 1)
        weight *= inside / (noise + np.float32(0.3 * quantile(noise[::3, ::3], 0.5) + 1e-12))
        derivatives = np.einsum("fap,map->fmp", derivatives.reshape(count, 2, -1), modes).reshape(count * kinds, -1)
        weighted = derivatives * weight.ravel()
        stiffness = centring @ (weighted @ derivatives.T) @ centring
        hold = PARAMETERS.damping * (stiffness.diagonal() @ shifts) / (2 * count - 2) + 1e-9
        pull = centring @ (weighted @ curl.ravel()) + hold * motion.amounts.ravel()
        step = np.linalg.solve(stiffness + hold * identity, pull).reshape(count, kinds)
        motion = Motion(motion.modes, motion.amounts - 1.3 * step)
        if abs(step).max() < PARAMETERS.settled_px:
            break
    return motion


@cache
def _layout(count: int, kinds: int) -> tuple[Array, Array, Array]:
    """For all frames' amounts end to end: the identity, what takes off their mean, and which of them are shifts."""
    identity = np.eye(count * kinds)
    return identity, identity - np.tile(np.eye(kinds), (count, count)) / count, np.tile(np.arange(kinds) < 2, count)


def _linearised_curl(images: Array, solver: Array) -> tuple[Array, Array, Array]:
    """At every other pixel: the curl, its derivative by each frame's shift, and how well all the lights reach it."""
    shape = (images.shape[1] - 1) // 2, (images.shape[2] - 1) // 2
    curl, derivatives, lit = (np.zeros((*planes, *shape), np.float32) for planes in ((), (2 * len(images),), ()))
    _linearise(images, solver, curl, derivatives, lit)
    return curl, derivatives, lit


@loops
def _linearise(images: Array, solver: Array, curl: Array, derivatives: Array, lit: Array) -> None:
    for j in range(curl.shape[0]):
        for k in range(curl.shape[1]):
            r, c = 2 * j + 1, 2 * k + 1
            x = y = z = brightest = _ZERO
            darkest = images[0, r, c]
            for i in range(len(images)):
                value = images[i, r, c]
                x, y, z = x + solver[0, i] * value, y + solver[1, i] * value, z + solver[2, i] * value
                darkest, brightest = min(darkest, value), max(brightest, value)
            lit[j, k] = min(max(5 * darkest / (brightest + 1e-4) - 0.5, 0.0), 1.0)
            scale = 1 / (x * x + y * y + z * z + 1e-5)
            for i in range(len(images)):
                # Curl is linear in each frame's slopes: this much for a unit of slope to the right, and downwards.
                u, v, w = x + solver[0, i], y + solver[1, i], z + solver[2, i]
                a = scale * square_curl((x, u, x, u), (y, v, y, v), (z, w, z, w))
                b = scale * square_curl((x, x, u, u), (y, y, v, v), (z, z, w, w))
                image = images[i]
                left, right, up, down, twice = (
                    image[r, c - 1],
                    image[r, c + 1],
                    image[r - 1, c],
                    image[r + 1, c],
                    2 * image[r, c],
                )
                cross = (image[r + 1, c + 1] + image[r - 1, c - 1] - image[r + 1, c - 1] - image[r - 1, c + 1]) / 4
                curl[j, k] += (a * (right - left) + b * (down - up)) / 2
                derivatives[2 * i, j, k] = a * (left + right - twice) + b * cross
                derivatives[2 * i + 1, j, k] = a * cross + b * (up + down - twice)
