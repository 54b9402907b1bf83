"""The colour of the albedo."""

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.capture import Capture
from trilume.core.captures.shading import undistorted
from trilume.core.filters import blurred, resized
from trilume.core.reconstruction.lighting import light_vectors

_MOST_FRAMES = 12
_FAINT = 0.02
_MOST_PIXELS = 3_000_000
"""Beyond it colour is found at a half, a third and so on of the size. Cameras record it no finer than at half."""


def colour_albedo(capture: Capture, normals: Array, albedo: Array) -> Array | None:
    """Linear RGB (rows, columns, 3) whose grey is `albedo`, from maps over the whole frame; None for grey frames.

    A highlight has the lamp's colour and a shadow has none, so a frame counts by its brightness, and hardly at all
    where that is more than Lambertian.
    """
    if capture.frames.ndim == 3:
        return None
    step = int(np.ceil(np.sqrt(albedo.size / _MOST_PIXELS)))
    size = max(albedo.shape[1] // step, 1), max(albedo.shape[0] // step, 1)
    normals, grey = (normals, albedo) if step == 1 else (resized(normals, size), resized(albedo, size))
    part = Box(*cv2.boundingRect((grey > 0).view(np.uint8))).slices
    normals, grey = normals[part], grey[part]
    if not grey.size:
        return np.zeros((*albedo.shape, 3), np.float32)
    vectors, response = light_vectors(capture.lights).astype(np.float32), capture.response

    def small(pixels: Array) -> Array:
        return resized(undistorted(pixels[None], capture.camera)[0], size)[part]

    room = 0 if capture.ambient is None else response.light(small(capture.ambient))
    # Where no lamp reaches there is only noise, so the colour fades to grey.
    faint = (_FAINT * np.max(blurred(np.nan_to_num(grey[::4, ::4]), 2))) ** 2 + 1e-14
    tint, total = np.zeros(normals.shape, np.float32), np.full(grey.shape, faint, np.float32)
    highest = np.argsort(-capture.lights.directions[:, 2], kind="stable")[: max(len(vectors) * 3 // 4, _MOST_FRAMES)]
    for j in highest[:: -(-len(highest) // _MOST_FRAMES)]:
        pixels = small(capture.frames[j])
        light = response.light(pixels) - room
        if capture.lights.tints is not None:
            light /= capture.lights.tints[j].astype(np.float32)
        seen = cv2.cvtColor(light, cv2.COLOR_RGB2GRAY)
        foretold, seen = np.fmax(grey * (normals @ vectors[j]), 1e-6), np.maximum(seen, 1e-6)
        weight = seen * np.square(np.square(np.minimum(foretold / seen, 1)))
        weight[response.clipped(pixels)] *= 0.01
        light -= seen[..., None]
        light *= weight[..., None]
        tint += light
        total += weight * seen
    tint /= total[..., None]
    colour = np.ones((*size[::-1], 3), np.float32)
    colour[part] = np.clip(tint + 1, 0, 8, out=tint)
    colour = colour if step == 1 else resized(colour, albedo.shape[::-1])
    colour *= albedo[..., None]
    return colour
