"""The network over frames of any size: in tiles that overlap, each under the lights as they reach it."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.shading import Shading
from trilume.core.filters import resized
from trilume.core.progress import Progress, silent
from trilume.core.reconstruction.lighting import along_rays, lamp_table, lamps_for_view, vectors_at
from trilume.core.reconstruction.normals.network import (
    STRIDE,
    Answer,
    Known,
    answer_for,
    release_network,
    usual_brightness,
)

_MOST_VALUES = 240_000
"""Pixels times lights in one tile, which bounds the memory that the network takes to about 90 MB."""
_LEAST_SIDE, _OVERLAP = 112, 16
_LIGHT_STEP = 8
"""The light is worked out at every so many pixels, and interpolated."""


class _Tile(NamedTuple):
    box: Box
    weight: Array
    """It fades towards the tiles beside it, and the weights add up to 1."""


def whole_answer(
    shading: Shading,
    mask: Array,
    distance_mm: float | Array | None,
    known: Known,
    earlier: Answer | None = None,
    progress: Progress = silent,
) -> Answer:
    """The network's answer wherever a tile meets `mask`, starting from an `earlier` one of any size.

    A map of distances may be of any size too. The normals are in the axes of each pixel's own ray;
    see `lighting.along_rays`.
    """
    lamps, distance = lamps_for_view(shading.lights, shading.camera, shading.shape, distance_mm)
    step = int(np.sqrt(mask.size / 4000)) + 1
    strengths = lamp_table(shading.lights, None)[:, 4, None, None]
    usual = usual_brightness(shading.images[:, ::step, ::step] / strengths, mask[::step, ::step])
    start = None if earlier is None else _start_from(earlier, shading.shape)

    def answered(box: Box) -> Answer:
        directions, brightness = _lighting(shading, lamps, distance, box)
        images, clipped = shading.images[:, *box.slices] / brightness, shading.clipped[:, *box.slices]
        before = None if start is None else _padded(start[:, *box.slices])
        answer = answer_for(_padded(images), _padded(clipped), _padded(directions), usual, known, before)
        kept = np.s_[..., : box.height, : box.width]
        return answer._replace(maps=answer.maps[kept], brightness=answer.brightness[kept])

    tiles = list(_tiles(shading.shape, len(lamps)))
    if len(tiles) == 1:
        return answered(tiles[0].box)
    maps, brightness = np.zeros((7, *mask.shape), np.float32), np.zeros(mask.shape, np.float32)
    shares, findings = [], []
    for done, (box, weight) in enumerate(tiles, 1):
        if share := np.count_nonzero(mask[box.slices]):
            answer = answered(box)
            maps[:, *box.slices] += weight * answer.maps
            brightness[box.slices] += weight * answer.brightness
            shares.append(share)
            findings.append(np.r_[answer.misread, answer.log_gains])
        else:
            maps[2][box.slices] += weight
        progress(done, len(tiles))
    release_network()  # Full tiles have grown its buffers to 60 MB.
    mean = np.average(findings, 0, shares) if shares else np.zeros(2 + len(lamps))
    return Answer(maps, brightness, mean[2:], mean[:2])


def _start_from(earlier: Answer, shape: tuple[int, int]) -> Array:
    scaled = earlier.maps[:3] * np.exp(earlier.maps[3].clip(-2, 2.5))
    return np.array([resized(plane, shape[::-1]) for plane in scaled])


def _lighting(shading: Shading, lamps: Array, distance: Array, box: Box) -> tuple[Array, Array]:
    """Each light's direction (lights, 3, rows, columns) and brightness over a box."""
    if shading.camera is None:
        return np.broadcast_to(lamps[:, :3, None, None], (len(lamps), 3, box.height, box.width)), lamps[
            :, 4, None, None
        ]
    size = -(-box.width // _LIGHT_STEP), -(-box.height // _LIGHT_STEP)
    camera = shading.camera.view(box, size)
    rays = camera.rays(np.arange(size[0], dtype=np.float32), np.arange(size[1], dtype=np.float32)[:, None])
    vectors = np.moveaxis(vectors_at(lamps, rays * resized(np.array(distance[box.slices]), size)[..., None]), 2, 0)
    brightness = np.linalg.norm(vectors, axis=-1, keepdims=True)
    coarse = np.concatenate([along_rays(vectors / brightness, camera), brightness], -1).transpose(0, 3, 1, 2)
    fine = np.empty((len(lamps), 4, box.height, box.width), np.float32)
    for plane, out in zip(coarse.reshape(-1, *size[::-1]), fine.reshape(-1, box.height, box.width), strict=True):
        cv2.resize(plane, (box.width, box.height), out)
    return fine[:, :3], fine[:, 3]


def _padded(planes: Array) -> Array:
    """With the last row and column repeated up to a multiple of the network's stride."""
    rows, columns = planes.shape[-2:]
    return np.pad(planes, [(0, 0)] * (planes.ndim - 2) + [(0, -rows % STRIDE), (0, -columns % STRIDE)], "edge")


def _tiles(shape: tuple[int, int], lights: int) -> Iterator[_Tile]:
    """All of one size, for which OpenCV plans its work once."""
    side = max(int(np.sqrt(_MOST_VALUES / lights)), _LEAST_SIDE)
    for top, down in _spans(shape[0], side):
        for left, across in _spans(shape[1], side):
            yield _Tile(Box(left, top, len(across), len(down)), down[:, None] * across)


def _spans(length: int, longest: int) -> list[tuple[int, Array]]:
    """Where each tile starts along one axis, and its weights there."""
    count = max(-(-(length - _OVERLAP) // (longest - _OVERLAP)), 1)
    size = min(-(-(length + (count - 1) * _OVERLAP) // (count * STRIDE)) * STRIDE, length)
    starts = np.linspace(0, length - size, count).astype(int).tolist()
    ramp, total = np.minimum(np.arange(1, size + 1), np.arange(size, 0, -1)).astype(np.float32) ** 2, np.zeros(length)
    for start in starts:
        total[start : start + size] += ramp
    return [(start, (ramp / total[start : start + size]).astype(np.float32)) for start in starts]
