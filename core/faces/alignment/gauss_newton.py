"""Refine a pose until an image, seen through it, is best explained by a few maps of the mean face."""

from dataclasses import dataclass, replace

import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.grid import points_of
from trilume.core.filters import blurred
from trilume.core.kernels import kernel

# Columns of the Gram matrix: a plane (which absorbs uneven light), the image, its six derivatives, the model's maps.
_IMAGE, _POSE, _MAPS = 3, 4, 10
_LARGEST_TURN, _LARGEST_SHIFT_MM, _LARGEST_ZOOM = 0.15, 4.0, 0.06
_LIMITS = np.array([_LARGEST_TURN] * 3 + [_LARGEST_SHIFT_MM] * 2 + [_LARGEST_ZOOM])


@dataclass(frozen=True, eq=False)
class Model:
    """Sparse points of a face, one a row, with the maps whose mix should explain each channel of an image."""

    points_mm: Array
    normals: Array
    maps: Array
    weights: Array
    places: Array
    """Where each point is on the flattened grid."""

    def over(self, height_mm: Array) -> "Model":
        """The same maps on another shape."""
        return replace(self, points_mm=np.column_stack([self.points_mm[:, :2], height_mm.take(self.places)]))


def model_of(height_mm: Array, normals: Array, maps: Array, weights: Array, stride: int) -> Model:
    """Every `stride`-th point of maps on the grid, with the maps smoothed to match."""
    places = np.arange(weights.size).reshape(weights.shape)[stride // 2 :: stride, stride // 2 :: stride].ravel()
    places = places[weights.take(places) > 0]
    dense = points_of(height_mm), normals, blurred(maps, stride / 2)
    points, normals, maps = (array.reshape(weights.size, -1).take(places, 0) for array in dense)
    return Model(points, normals, maps, weights.take(places), places)


def fitted(
    image: Array, model: Model, pose: Pose, steps: int, stiffness: float = 0, trust: Array | None = None
) -> Pose:
    """Gauss-Newton on the correlation of a (rows, columns, channels) image with the model.

    `stiffness` holds the head's turn near the starting one, where the image says little about it: it is the share
    by which a turn of one radian has to improve the fit. `trust`, 0 to 1, weights the image's pixels.
    """
    trust = np.ones(image.shape[:2], np.float32) if trust is None else trust
    rotation, position, lens = (
        np.array(a, float, order="C") for a in (pose.rotation, pose.position_mm, pose.camera.matrix)
    )
    points = model.points_mm, model.normals, model.maps, model.weights
    _descend(image, trust, points, (rotation, position, lens), steps, float(stiffness))
    return replace(pose, rotation=rotation, position_mm=position)


@kernel
def _descend(
    image: Array, trust: Array, model: tuple[Array, ...], pose: tuple[Array, ...], steps: int, stiffness: float
) -> None:
    """Changes the pose's rotation and position in place."""
    rotation, position = pose[0], pose[1]
    turned = np.zeros(3)
    for _ in range(steps):
        change = _step(_gram(image, trust, model, pose), turned, stiffness)
        reach = np.abs(change / _LIMITS).max()
        if reach < 0.02:
            break
        change /= max(reach, 1)
        for axis in range(3):
            turned[axis] += change[axis]
            position[axis] = (position[axis] + (change[3 + axis] if axis < 2 else 0)) * np.exp(-change[5])
            # The turns are small, so they can be made one axis at a time.
            one, other = rotation[(axis + 1) % 3], rotation[(axis + 2) % 3]
            cos, sin = np.cos(change[axis]), np.sin(change[axis])
            for k in range(3):
                one[k], other[k] = cos * one[k] - sin * other[k], sin * one[k] + cos * other[k]


@kernel
def _gram(image: Array, trust: Array, model: tuple[Array, ...], pose: tuple[Array, ...]) -> Array:
    points, normals, maps, weights = model
    turn, shift, lens = pose
    rows, columns, channels = image.shape
    width = _MAPS + maps.shape[1]
    terms = np.zeros((channels, width, len(points)), np.float32)
    distance = np.sqrt((shift * shift).sum())
    for i in range(len(points)):
        x = y = z = facing = 0.0
        for k in range(3):
            x += turn[0, k] * points[i, k]
            y += turn[1, k] * points[i, k]
            z += turn[2, k] * points[i, k]
            facing -= normals[i, k] * (turn[0, k] * shift[0] + turn[1, k] * shift[1] + turn[2, k] * shift[2])
        depth = -(z + shift[2])
        a, b = (x + shift[0]) / depth, (y + shift[1]) / depth
        u, v = lens[0, 2] + lens[0, 0] * a, lens[1, 2] - lens[1, 1] * b
        if not (1 <= u < columns - 2 and 1 <= v < rows - 2):
            continue
        w = np.sqrt(
            weights[i] * trust[int(v + 0.5), int(u + 0.5)] * min(max(2.5 * (facing / distance - 0.25), 0.0), 1.0)
        )
        c0, r0 = int(u), int(v)
        for c in range(channels):
            value = across = down = 0.0
            for r in range(r0, r0 + 2):
                for q in range(c0, c0 + 2):
                    share = w * (1 - abs(v - r)) * (1 - abs(u - q))
                    value += share * image[r, q, c]
                    across += share * (image[r, q + 1, c] - image[r, q - 1, c])
                    down += share * (image[r + 1, q, c] - image[r - 1, q, c])
            gx, gy = 0.5 * across * lens[0, 0] / depth, -0.5 * down * lens[1, 1] / depth
            gz = gx * a + gy * b
            t = terms[c]
            t[0, i], t[1, i], t[2, i], t[_IMAGE, i] = w, w * points[i, 0] / 50, w * points[i, 1] / 50, value
            t[4, i], t[5, i], t[6, i] = y * gz - z * gy, z * gx - x * gz, x * gy - y * gx
            t[7, i], t[8, i], t[9, i] = gx, gy, gx * x + gy * y + gz * z
            for k in range(maps.shape[1]):
                t[_MAPS + k, i] = w * maps[i, k]
    gram = np.empty((channels, width, width))
    for c in range(channels):
        for j in range(width):
            for k in range(j + 1):
                one, other, total = terms[c, j], terms[c, k], np.float32(0)
                for i in range(len(points)):
                    total += one[i] * other[i]
                gram[c, j, k] = gram[c, k, j] = total
    return gram


@kernel
def _sweep(matrix: Array, first: int, last: int) -> None:
    """Gauss-Jordan on some rows of a Gram matrix: they become coefficients, the others residual products."""
    for k in range(first, last):
        pivot = matrix[k, k] * 1.0001 + 1e-9
        for j in range(matrix.shape[1]):
            matrix[k, j] /= pivot
        for i in range(len(matrix)):
            factor = matrix[i, k] if i != k else 0.0
            for j in range(matrix.shape[1]):
                matrix[i, j] -= factor * matrix[k, j]


@kernel
def _step(gram: Array, turned: Array, stiffness: float) -> Array:
    channels, width = gram.shape[:2]
    whole, left = np.zeros((7, 7)), np.zeros((7, 7))
    for c in range(channels):
        _sweep(gram[c], 0, _IMAGE)
        whole += gram[c, _IMAGE:_MAPS, _IMAGE:_MAPS]
        _sweep(gram[c], _MAPS, width)
        left += gram[c, _IMAGE:_MAPS, _IMAGE:_MAPS]
    unexplained = min(left[0, 0] / whole[0, 0], 1.0) if whole[0, 0] > 1e-9 else 1.0
    # The gradient of the unexplained share, not of the residual: that would slide towards featureless skin.
    system = left.copy()
    for k in range(1, 7):
        system[k, 0] = (unexplained * whole[k, 0] - left[k, 0]) / max(1 - unexplained, 0.25)
        system[k, k] *= 1.003
    for k in range(1, 3):
        system[k, k] += stiffness * left[0, 0]
        system[k, 0] -= stiffness * left[0, 0] * turned[k - 1]
    _sweep(system, 1, 7)
    return system[1:, 0].copy()
