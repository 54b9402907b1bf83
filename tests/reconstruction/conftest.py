from dataclasses import dataclass

import numpy as np
import pytest

from trilume.core.arrays import unit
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
