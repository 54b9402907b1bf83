"""How the mean head looks under many lights: what a face in a picture is compared with."""

from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.model.grid import STEP_MM, from_head, mean_face, normals_of
from trilume.core.faces.model.mean_head import mean_head
from trilume.core.faces.model.relighting import light_directions, lit, logarithm
from trilume.core.filters import blurred


@cache
def _albedos() -> tuple[Array, ...]:
    """The rendered albedo, and two that are more like a photographed face: darker eyes and hollows, lower brows."""
    head = mean_head()
    height, albedo = np.nan_to_num(head.height_mm, nan=-80), np.nan_to_num(head.albedo, nan=0.5)
    columns, rows = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in albedo.shape[::-1]))
    x, y = columns - head.origin[0], head.origin[1] - rows
    lashes = 1 - 0.45 * np.exp(-(((abs(x) - 32) / 14) ** 2) - ((y - 1) / 5) ** 2)
    hollows = np.exp(np.maximum(0.35 * np.minimum(height - blurred(height, 5), 0), -1))
    plain = blurred(np.minimum(albedo, 1), 1.5)
    lowered = cv2.remap(plain, columns, rows - 8 * np.clip((y - 4) / 10, 0, 1), cv2.INTER_LINEAR) ** 1.5
    return albedo, plain * lashes * hollows, lowered * lashes * hollows


def head_looks(lights: Array) -> list[Array]:
    """Log pictures of the whole head on its own 1 mm grid, the albedos taking turns."""
    height = np.nan_to_num(mean_head().height_mm, nan=-80)
    normals, albedos = normals_of(height, 1), _albedos()
    return [logarithm(albedos[i % len(albedos)] * lit(normals, height, 1, light)) for i, light in enumerate(lights)]


@cache
def face_looks() -> list[Array]:
    """Log pictures on the frontal grid: each albedo lit from ahead, then all taking turns under every light."""
    mean, albedos = mean_face(), [from_head(albedo) for albedo in _albedos()]
    ahead = np.array([[0, 0, 1], [0, -0.26, 0.97]], np.float32)
    lights = np.vstack([ahead.repeat(len(albedos), 0), light_directions()])
    return [
        logarithm(albedos[i % len(albedos)] * lit(mean.normals, mean.height_mm, STEP_MM, light))
        for i, light in enumerate(lights)
    ]
