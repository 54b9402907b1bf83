"""Surfaces as pictures. Pixels with no surface (NaN) are black."""

import numpy as np

from trilume.core.arrays import Array, unit

RAKING_LIGHT = (-0.4, 0.45, 0.8)
_DISPLAY_GAMMA = 2.2


def normal_picture(normals: Array) -> Array:
    """8-bit RGB, with x, y and z from -1 to 1 in red, green and blue."""
    return np.nan_to_num(normals * np.float32(127.5) + np.float32(128), copy=False).clip(0, 255).astype(np.uint8)


def depth_picture(depth: Array) -> Array:
    """16-bit grey, from 1 at the farthest point to white at the nearest."""
    if np.isnan(depth).all():
        return np.zeros(depth.shape, np.uint16)
    near, far = np.nanmin(depth), np.nanmax(depth)
    return np.nan_to_num(1 + np.rint((far - depth) / (far - near or 1) * 65534), copy=False).astype(np.uint16)


def albedo_picture(albedo: Array) -> Array:
    """8-bit grey, exposed for the lightest parts and encoded for a display."""
    return _displayed(_exposed(albedo))


def relief(
    normals: Array, light: Array | tuple[float, float, float] = RAKING_LIGHT, albedo: Array | None = None
) -> Array:
    """8-bit grey: the surface under one distant light, as plaster or with its own albedo."""
    lit = np.maximum(np.nan_to_num(normals @ unit(np.asarray(light, np.float32)), copy=False), 0)
    # Plaster is left without the display curve, which would flatten its shading.
    return np.rint(np.minimum(lit, 1) * 240).astype(np.uint8) if albedo is None else _displayed(lit * _exposed(albedo))


def _exposed(albedo: Array) -> Array:
    albedo = np.nan_to_num(albedo)
    seen = albedo[albedo > 0]
    return albedo * np.float32(0.9 / np.percentile(seen, 99)) if seen.size else albedo


def _displayed(light: Array) -> Array:
    return np.rint(255 * light.clip(0, 1) ** (1 / _DISPLAY_GAMMA)).astype(np.uint8)
