"""Surfaces as pictures. Pixels with no surface (NaN) are black."""

import cv2
import numpy as np

from trilume.core.arrays import Array, unit

RAKING_LIGHT = (-0.4, 0.45, 0.8)
_DISPLAY_GAMMA = 2.2


def normal_picture(normals: Array, dtype: type[np.uint8 | np.uint16] = np.uint8) -> Array:
    """8- or 16-bit RGB, with x, y and z from -1 to 1 in red, green and blue."""
    half = np.iinfo(dtype).max / 2
    values = normals * np.float32(half)
    values += np.float32(half + 0.5)
    # Unlike `clip`, these turn NaN into the bound.
    return np.fmin(np.fmax(values, 0, out=values), 2 * half, out=values).astype(dtype)


def depth_picture(depth: Array, body: Array | None = None) -> Array:
    """16-bit grey, from 1 at the farthest point of `body` to white at its nearest."""
    depth = depth if body is None else np.where(body, depth, np.float32(np.nan))
    if np.isnan(depth).all():
        return np.zeros(depth.shape, np.uint16)
    near, far = np.nanmin(depth), np.nanmax(depth)
    return np.fmax(1 + np.rint((far - depth) / (far - near or 1) * 65534), 0).astype(np.uint16)


def albedo_picture(albedo: Array) -> Array:
    """8-bit grey or RGB, as `albedo` is, exposed for the lightest parts and encoded for a display."""
    return _displayed(_exposed(albedo))


def relief(
    normals: Array, light: Array | tuple[float, float, float] = RAKING_LIGHT, albedo: Array | None = None
) -> Array:
    """8 bits: the surface under one distant light, as grey plaster or with its own grey or RGB albedo."""
    lit = np.fmax(normals @ unit(np.asarray(light, np.float32)), 0)
    if albedo is None:
        # Plaster is left without the display curve, which would flatten its shading.
        return np.rint(np.minimum(lit, 1) * 240).astype(np.uint8)
    return _displayed((lit[..., None] if albedo.ndim > lit.ndim else lit) * _exposed(albedo))


def _exposed(albedo: Array) -> Array:
    sample = albedo[:: len(albedo) // 512 + 1]
    seen = sample[sample > 0]
    return albedo * np.float32(0.9 / np.percentile(seen, 99) if seen.size else 1)


def _displayed(light: Array) -> Array:
    """`light` is used up."""
    np.power(np.fmax(light, 0, out=light), 1 / _DISPLAY_GAMMA, out=light)
    return cv2.convertScaleAbs(light.reshape(len(light), -1), alpha=255).reshape(light.shape)
