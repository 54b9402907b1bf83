"""Normals and albedo from shading."""

from dataclasses import dataclass

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.shading import Shading
from trilume.core.reconstruction.lighting import light_field


@dataclass(frozen=True, eq=False)
class Normals:
    """float32 maps, finite everywhere."""

    normals: Array
    """(rows, columns, 3) unit vectors: x right, y up, z towards the camera."""
    albedo: Array
    confidence: Array
    """0 where the normal is unknown, up to 1."""


def plain_normals(shading: Shading, distance_mm: float | Array | None = None) -> Normals:
    """Woodham's least-squares solve, which takes every pixel as matte and lit by every lamp."""
    field = light_field(shading.lights, shading.camera, shading.shape, distance_mm)
    inverse = np.linalg.solve(field.swapaxes(2, 3) @ field, field.swapaxes(2, 3))
    scaled = np.einsum("hwil,lhw->hwi", inverse, shading.images)
    albedo = np.sqrt(np.einsum("hwi,hwi->hw", scaled, scaled))
    normals = scaled / np.maximum(albedo, 1e-9)[..., None]
    normals[albedo < 1e-9] = 0, 0, 1
    darkest, brightest = shading.images.min(0), shading.images.max(0)
    return Normals(normals, albedo, np.clip(5 * darkest / (brightest + 0.02), 0, 1))


def solve_normals(shading: Shading, mask: Array | None = None, distance_mm: float | Array | None = None) -> Normals:
    """Normals inside `mask`, with no confidence in clipped pixels."""
    plain = plain_normals(shading, distance_mm)
    usable = ~shading.clipped.any(0) if mask is None else mask & ~shading.clipped.any(0)
    return Normals(plain.normals, plain.albedo, plain.confidence * usable)
