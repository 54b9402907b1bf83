from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from trilume.core.arrays import degrees_between, unit
from trilume.core.captures import Capture, Response
from trilume.core.captures.lights import Lights
from trilume.core.captures.shading import Shading


@dataclass
class Hills:
    """A known surface in an orthographic view, shaded without any of the code under test."""

    height: np.ndarray
    normals: np.ndarray
    albedo: np.ndarray

    @staticmethod
    def lights(count=3, off_axis_deg=35):
        turn, tilt = np.radians(90 + 360 * np.arange(count) / count), np.radians(off_axis_deg)
        return np.c_[np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.full(count, np.cos(tilt))]

    def images(self, directions, gloss=0, sharpness=20, noise=0.002):
        matte = self.albedo * np.einsum("rci,li->lrc", self.normals, directions).clip(0)
        mirror = np.einsum("rci,li->lrc", self.normals, unit(directions + np.array([0, 0, 1]))).clip(0)
        return matte + gloss * mirror**sharpness + np.random.default_rng(0).normal(0, noise, matte.shape)

    @staticmethod
    def shading(images, directions, white=1):
        return Shading(images.clip(None, white).astype(np.float32), images >= white, Lights(directions), None)


@pytest.fixture(scope="session")
def hills():
    rows, columns = np.indices((111, 141), dtype=float)
    height = 7 * np.sin(columns / 12) * np.cos(rows / 15) + 2 * np.sin((rows + columns) / 11)
    down, right = np.gradient(height)
    albedo = np.where((rows // 28 + columns // 36) % 2, 0.5, 0.4)
    return Hills(height, unit(np.dstack([-right, down, np.ones_like(down)])), albedo)


def ggx(normals, direction, roughness, fresnel=0.05):
    """The microfacet highlight of Walter et al. (2007), seen along z. No solver here uses this model."""
    mirror, lit = (normals @ unit(direction + np.array([0, 0, 1]))).clip(0), (normals @ direction).clip(1e-3)
    seen, square = normals[..., 2].clip(1e-3), roughness**2
    visible = [2 * cosine / (cosine + np.sqrt(square + (1 - square) * cosine**2)) for cosine in (lit, seen)]
    return fresnel * square / (mirror**2 * (square - 1) + 1) ** 2 * visible[0] * visible[1] / (4 * seen)


@dataclass
class Pebble:
    """A bumpy, mottled dome on black, with GGX gloss."""

    normals: np.ndarray
    albedo: np.ndarray
    mask: np.ndarray

    def capture(self, directions, roughness=0.3, strengths=1, colour=None):
        paint = self.albedo[..., None] * (np.ones(1) if colour is None else colour)
        light = np.array(
            [
                paint * (self.normals @ d).clip(0)[..., None] + ggx(self.normals, d, roughness)[..., None]
                for d in directions
            ]
        )
        light *= self.mask[..., None] * np.reshape(strengths, (-1, 1, 1, 1))
        light += np.random.default_rng(0).normal(0, 0.002, light.shape)
        frames = np.rint(255 * light.clip(0, 1)).astype(np.uint8)
        return Capture(frames[..., 0] if colour is None else frames, Lights(directions), response=Response("linear"))

    def error_deg(self, normals):
        return degrees_between(normals, self.normals)[self.mask & (self.normals[..., 2] > 0.6)].mean()


@pytest.fixture(scope="session")
def pebble():
    down, right = np.indices((130, 130)) - 64.5
    dome = np.sqrt(np.maximum(66**2 - down**2 - right**2, 1))
    slopes = np.gradient(dome + 1.5 * np.sin(right / 6) * np.cos(down / 8 + right / 20))
    mottling = cv2.GaussianBlur(np.random.default_rng(1).normal(size=dome.shape), (0, 0), 2)
    normals = unit(np.dstack([-slopes[1], slopes[0], np.ones_like(dome)]))
    return Pebble(normals, 0.4 * np.exp(0.3 * mottling), down**2 + right**2 < 60**2)
