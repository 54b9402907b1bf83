"""The simulator's inner loops: painting triangles, lighting them, and exposing a frame."""

import numpy as np

from trilume.core.arrays import Array
from trilume.core.kernels import kernel

SHADOW_TEXEL_MM = 1.2
_SHADOW_BIAS_MM = np.float32(1.2)
_PENUMBRA_MM = np.float32(2.5)
_ZERO, _ONE, _TINY = np.float32(0), np.float32(1), np.float32(1e-12)


@kernel
def vertex_normals(points: Array, triangles: Array) -> Array:
    """(vertices, 3) unit normals: the mean of the triangles round each vertex, weighted by area."""
    normals = np.zeros(points.shape, np.float32)
    for t in range(len(triangles)):
        i, j, k = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ax, ay, az = points[j, 0] - points[i, 0], points[j, 1] - points[i, 1], points[j, 2] - points[i, 2]
        bx, by, bz = points[k, 0] - points[i, 0], points[k, 1] - points[i, 1], points[k, 2] - points[i, 2]
        for vertex in i, j, k:
            normals[vertex, 0] += ay * bz - az * by
            normals[vertex, 1] += az * bx - ax * bz
            normals[vertex, 2] += ax * by - ay * bx
    for v in range(len(normals)):
        normals[v, 0], normals[v, 1], normals[v, 2] = _unit(normals[v, 0], normals[v, 1], normals[v, 2])
    return normals


@kernel
def _unit(x: float, y: float, z: float) -> tuple[float, float, float]:
    scale = _ONE / np.sqrt(x * x + y * y + z * z + _TINY)
    return x * scale, y * scale, z * scale


@kernel
def interpolate(
    projected: Array,
    triangles: Array,
    first: int,
    seen: Array,
    vertices: Array,
    paint: Array,
    slopes: Array,
    out: Array,
) -> None:
    """Fill in the pixels that see these triangles.

    `vertices` holds a point, a normal, an openness and a texel's column and row. `out` (13, rows, columns) gets the
    first seven of those, with the normal tilted by `slopes`, and then the six values of `paint`.
    """
    last_column, last_row = np.float32(paint.shape[1] - 1.001), np.float32(paint.shape[0] - 1.001)
    for row in range(seen.shape[0]):
        for column in range(seen.shape[1]):
            t = np.uint32(seen[row, column] - first)
            if t >= len(triangles):
                continue
            i, j, k = triangles[t, 0], triangles[t, 1], triangles[t, 2]
            x, y = np.float32(column), np.float32(row)
            ix, iy, jx, jy = projected[i, 0] - x, projected[i, 1] - y, projected[j, 0] - x, projected[j, 1] - y
            kx, ky = projected[k, 0] - x, projected[k, 1] - y
            a, b = (jx * ky - jy * kx) / projected[i, 2], (kx * iy - ky * ix) / projected[j, 2]
            c = (ix * jy - iy * jx) / projected[k, 2]
            # All three are negative inside a triangle. Just outside a sliver they would reach far beyond its corners.
            a, b, c = min(a, -_TINY), min(b, -_TINY), min(c, -_TINY)
            scale = _ONE / (a + b + c)
            a, b, c = a * scale, b * scale, c * scale
            for n in range(7):
                out[n, row, column] = a * vertices[i, n] + b * vertices[j, n] + c * vertices[k, n]

            u = min(max(a * vertices[i, 7] + b * vertices[j, 7] + c * vertices[k, 7], _ZERO), last_column)
            v = min(max(a * vertices[i, 8] + b * vertices[j, 8] + c * vertices[k, 8], _ZERO), last_row)
            u0, v0, u1, v1 = np.uint32(u), np.uint32(v), np.uint32(u + _ONE), np.uint32(v + _ONE)
            u, v = u - np.float32(u0), v - np.float32(v0)
            a, b, c, d = (_ONE - u) * (_ONE - v), u * (_ONE - v), (_ONE - u) * v, u * v
            for n in range(5):
                upper = a * paint[v0, u0, n] + b * paint[v0, u1, n]
                out[7 + n, row, column] = upper + c * paint[v1, u0, n] + d * paint[v1, u1, n]
            out[12, row, column] = paint[v0, u0, 5]
            if len(slopes):
                right = a * slopes[v0, u0, 0] + b * slopes[v0, u1, 0] + c * slopes[v1, u0, 0] + d * slopes[v1, u1, 0]
                down = a * slopes[v0, u0, 1] + b * slopes[v0, u1, 1] + c * slopes[v1, u0, 1] + d * slopes[v1, u1, 1]
                # The paint's columns are taken to run level round the surface, and its rows straight down it.
                nx, ny, nz = out[3, row, column], out[4, row, column], out[5, row, column]
                out[3, row, column] = nx - right * nz - down * ny * nx
                out[4, row, column] = ny + down * (nx * nx + nz * nz)
                out[5, row, column] = nz + right * nx - down * ny * nz


@kernel
def unshadowed(surface: Array, to_lamp: Array, nearest: Array) -> Array:
    """How much of a lamp each pixel of `surface` sees. `to_lamp` (3, 4) leads into its depth map, `nearest`."""
    lit = np.empty(surface.shape[1], np.float32)
    last, lift = np.float32(len(nearest) - 1), np.float32(SHADOW_TEXEL_MM)
    for i in range(len(lit)):
        # Lifting each point off the surface keeps a steep slope from shadowing itself.
        px, py = surface[0, i] + lift * surface[3, i], surface[1, i] + lift * surface[4, i]
        pz = surface[2, i] + lift * surface[5, i]
        x = to_lamp[0, 0] * px + to_lamp[0, 1] * py + to_lamp[0, 2] * pz + to_lamp[0, 3]
        y = to_lamp[1, 0] * px + to_lamp[1, 1] * py + to_lamp[1, 2] * pz + to_lamp[1, 3]
        z = to_lamp[2, 0] * px + to_lamp[2, 1] * py + to_lamp[2, 2] * pz + to_lamp[2, 3] - _SHADOW_BIAS_MM
        share = _ONE
        if pz < 0 and 0 <= x < last and 0 <= y < last:
            for row in np.uint32(y), np.uint32(y + _ONE):
                for column in np.uint32(x), np.uint32(x + _ONE):
                    hidden = min(max((z - nearest[row, column]) / _PENUMBRA_MM, _ZERO), _ONE)
                    share -= hidden * (_ONE - abs(np.float32(column) - x)) * (_ONE - abs(np.float32(row) - y))
        lit[i] = max(share, _ZERO)
    return lit


@kernel
def shade(surface: Array, shininess: Array, lit: Array, lamp: Array, sheen: float) -> tuple[Array, Array]:
    """The light that falls on each pixel of `surface` from a lamp (x, y, z, power), and the light that it mirrors.

    The highlight is a lobe about the half vector, with the share `sheen` of a second one twice as broad.
    """
    falling, mirrored = np.empty_like(lit), np.empty_like(lit)
    lamp_x, lamp_y, lamp_z, power, broad = lamp[0], lamp[1], lamp[2], lamp[3], np.float32(sheen)
    for i in range(len(lit)):
        px, py, pz = surface[0, i], surface[1, i], surface[2, i]
        nx, ny, nz = _unit(surface[3, i], surface[4, i], surface[5, i])
        lx, ly, lz = lamp_x - px, lamp_y - py, lamp_z - pz
        brightness = power / (lx * lx + ly * ly + lz * lz)
        lx, ly, lz = _unit(lx, ly, lz)
        px, py, pz = _unit(px, py, pz)
        hx, hy, hz = _unit(lx - px, ly - py, lz - pz)
        light = max(nx * lx + ny * ly + nz * lz, _ZERO) * lit[i] * brightness
        # (1 - x / 16) ** 16 stands in for exp(-x), which would keep the loop from being vectorised.
        lobe = max(_ONE - shininess[i] * (_ONE - nx * hx - ny * hy - nz * hz) / np.float32(64), np.float32(0.5))
        lobe *= lobe
        lobe *= lobe
        lobe *= lobe
        lobe *= lobe
        falling[i] = light
        mirrored[i] = light * surface[10, i] * lobe * ((_ONE - broad) * lobe * lobe * lobe + broad)
    return falling, mirrored


@kernel
def reflect(surface: Array, falling: Array, scattered: Array, around: Array, mirrored: Array) -> Array:
    """(pixels, RGB) light towards the lens. Red goes furthest under the skin; hollows are lit from `around`."""
    image = np.empty((len(falling), 3), np.float32)
    for i in range(len(falling)):
        through, bounced = surface[11, i] * (scattered[i] - falling[i]), max(_ONE - surface[6, i], _ZERO) * around[i]
        red, green, blue = surface[7, i], surface[8, i], surface[9, i]
        image[i, 0] = red * (falling[i] + through + red * bounced) + mirrored[i]
        image[i, 1] = green * (falling[i] + np.float32(0.55) * through + green * bounced) + mirrored[i]
        image[i, 2] = blue * (falling[i] + np.float32(0.35) * through + blue * bounced) + mirrored[i]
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
            index[i] = np.int32(min(max((np.sqrt(abs(light[i])) + grain[i]) * top + np.float32(0.5), _ZERO), top))
        for i in range(count):
            line[i] = table[np.uint32(index[i])]
    return pixels
