"""The simulator's inner loops: drawing a grid of points, and lighting what was drawn."""

import math

import numpy as np

from trilume.core.arrays import Array
from trilume.core.kernels import kernel

_SHADOW_BIAS_MM = 2.5
_PENUMBRA_MM = 4.0


@kernel
def grid_normals(points: Array) -> Array:
    """Unit normals of a grid of points, by central differences."""
    rows, columns = points.shape[:2]
    normals = np.empty_like(points)
    for row in range(rows):
        up, down = max(row - 1, 0), min(row + 1, rows - 1)
        for column in range(columns):
            left, right = max(column - 1, 0), min(column + 1, columns - 1)
            ax, ay, az = _between(points, row, left, row, right)
            bx, by, bz = _between(points, down, column, up, column)
            x, y, z = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
            scale = 1 / math.sqrt(x * x + y * y + z * z + 1e-20)
            normals[row, column, 0], normals[row, column, 1], normals[row, column, 2] = x * scale, y * scale, z * scale
    return normals


@kernel
def _between(points: Array, row: int, column: int, to_row: int, to_column: int) -> tuple[float, float, float]:
    return (
        points[to_row, to_column, 0] - points[row, column, 0],
        points[to_row, to_column, 1] - points[row, column, 1],
        points[to_row, to_column, 2] - points[row, column, 2],
    )


@kernel
def rasterise(projected: Array, height: int, width: int) -> Array:
    """For a grid of (x, y, depth), the grid column, grid row and depth that each pixel sees; far outside where none."""
    seen = np.empty((3, height, width), np.float32)
    seen[:2], seen[2] = -9, 1e9
    for row in range(projected.shape[0] - 1):
        for column in range(projected.shape[1] - 1):
            for half in range(2):
                # Each half of a cell is a corner and its neighbours along the row and along the column.
                r, c, step = row + half, column + half, 1 - 2 * half
                x, y, z = projected[r, c, 0], projected[r, c, 1], projected[r, c, 2]
                ax, ay, az = _between(projected, r, c, r, c + step)
                bx, by, bz = _between(projected, r, c, r + step, c)
                area = ax * by - ay * bx
                if area <= 1e-9:
                    continue
                left, right = math.ceil(x + min(ax, bx, 0)), math.floor(x + max(ax, bx, 0))
                top, bottom = math.ceil(y + min(ay, by, 0)), math.floor(y + max(ay, by, 0))
                for py in range(max(top, 0), min(bottom + 1, height)):
                    for px in range(max(left, 0), min(right + 1, width)):
                        a, b = ((px - x) * by - (py - y) * bx) / area, ((py - y) * ax - (px - x) * ay) / area
                        depth = z + a * az + b * bz
                        if a > -1e-3 and b > -1e-3 and a + b < 1.001 and depth < seen[2, py, px]:
                            seen[0, py, px], seen[1, py, px], seen[2, py, px] = c + step * a, r + step * b, depth
    return seen


@kernel
def unshadowed(projected: Array, nearest: Array) -> Array:
    """How much of a lamp each point of a grid sees, from both as the lamp sees them: (x, y, depth) and a depth map."""
    lit = np.ones(projected.shape[:2], np.float32)
    for row in range(projected.shape[0]):
        for column in range(projected.shape[1]):
            x, y, z = projected[row, column, 0], projected[row, column, 1], projected[row, column, 2]
            if 0 <= x < nearest.shape[1] - 1 and 0 <= y < nearest.shape[0] - 1:
                for py in range(int(y), int(y) + 2):
                    for px in range(int(x), int(x) + 2):
                        hidden = min(max((z - nearest[py, px] - _SHADOW_BIAS_MM) / _PENUMBRA_MM, 0), 1)
                        lit[row, column] -= hidden * (1 - abs(px - x)) * (1 - abs(py - y))
    return lit


@kernel
def shade(
    points: Array, normals: Array, colour: Array, lit: Array, lamp: Array, power: float, gloss: float, shininess: float
) -> Array:
    """The RGB light that pixels send to the lens from a point lamp, of which each sees the share `lit`."""
    image = np.zeros_like(colour)
    for row in range(lit.shape[0]):
        for column in range(lit.shape[1]):
            if lit[row, column] <= 0:
                continue
            px, py, pz = points[row, column, 0], points[row, column, 1], points[row, column, 2]
            nx, ny, nz = normals[row, column, 0], normals[row, column, 1], normals[row, column, 2]
            lx, ly, lz = lamp[0] - px, lamp[1] - py, lamp[2] - pz
            to_lamp, to_lens = 1 / math.sqrt(lx * lx + ly * ly + lz * lz), 1 / math.sqrt(px * px + py * py + pz * pz)
            to_unit = 1 / math.sqrt(nx * nx + ny * ny + nz * nz + 1e-12)
            facing = (nx * lx + ny * ly + nz * lz) * to_lamp * to_unit
            if facing <= 0:
                continue
            hx, hy, hz = lx * to_lamp - px * to_lens, ly * to_lamp - py * to_lens, lz * to_lamp - pz * to_lens
            mirrored = (nx * hx + ny * hy + nz * hz) * to_unit / math.sqrt(hx * hx + hy * hy + hz * hz)
            fade = shininess * (1 - mirrored)
            highlight = gloss * math.exp(-fade) if fade < 12 else 0.0
            light = facing * lit[row, column] * power * to_lamp * to_lamp
            for channel in range(3):
                image[row, column, channel] = light * (colour[row, column, channel] + highlight)
    return image


@kernel
def expose(layers: Array, weights: Array, noise: Array, starts: Array, table: Array) -> Array:
    """Mix (layers, rows, values) by (rows, layers), add noise from each row's start, and look up the pixel values.

    Noise and `table` are over the square root of light, in which photon noise is even.
    """
    _, rows, count = layers.shape
    pixels, light, index = np.empty((rows, count), np.uint8), np.empty(count, np.float32), np.empty(count, np.int32)
    top = np.float32(len(table) - 1)
    for row in range(rows):
        light[:] = 0
        for layer in range(len(layers)):
            weight, values = weights[row, layer], layers[layer, row]
            if weight > 0:
                for i in range(count):
                    light[i] += weight * values[i]
        grain, line = noise[starts[row] :], pixels[row]
        for i in range(count):
            index[i] = np.int32(min(max((np.sqrt(light[i]) + grain[i]) * top + np.float32(0.5), np.float32(0)), top))
        for i in range(count):
            line[i] = table[np.uint32(index[i])]
    return pixels
