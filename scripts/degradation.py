"""What cameras, rooms and careless set-ups do to a capture, applied to clean renders so that the models meet it too."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from population import Sample

from trilume.core.arrays import Array, Box, unit
from trilume.core.captures.capture import Capture, Photo
from trilume.core.captures.cropping import cropped
from trilume.core.captures.shading import shading_of
from trilume.core.devices.simulated.mesh import Material
from trilume.core.devices.simulated.stage import record
from trilume.core.filters import blurred, resized
from trilume.core.reconstruction.normals.solver import plain_normals


@dataclass(frozen=True)
class Degradation:
    """One camera's faults. The default is none."""

    blur_mm: float = 0
    """The standard deviation of a Gaussian blur, at the face."""
    haze: float = 0
    """The share of the picture's contrast that a veil of light takes."""
    glare: bool = False
    """Whether the veil is each frame's own light, as from a smeared lens, and not a constant one, as from fog."""
    scale: float = 1
    noise: float = 0
    """In levels of 255, added after the blur."""
    jpeg_quality: int | None = None
    black_ground: bool = False
    lamp_error: float = 0
    """The spread of the log of each lamp's stated strength. With any, half of the rigs state no strengths at all."""

    make_up: float = 0
    """The spread of the log of blotches that darken the skin. They differ from visit to visit."""
    sheen: float = 0
    """The height of an oily skin's highlights, over the face's mean brightness. It too differs from visit to visit."""
    jolt_mm: float = 0
    """The spread of each frame's shift, beyond any sway. So does this."""

    @classmethod
    def drawn(cls, rng: np.random.Generator, severity: float = 1) -> Self:
        """At a `severity` of 1 the worst faults are about those at which a capture is refused."""

        def sometimes(share: float, value: float, otherwise: float = 0) -> float:
            return value if rng.uniform() < share else otherwise

        return cls(
            blur_mm=sometimes(min(0.3 * severity, 0.6), severity * rng.uniform(0.3, 4)),
            haze=sometimes(0.15 * severity, rng.uniform(0.1, min(0.6 * severity, 0.9))),
            glare=rng.uniform() < 0.5,
            scale=sometimes(0.4, rng.uniform(0.48, 0.8), 1),
            noise=sometimes(0.5, rng.uniform(0, 2.5)),
            jpeg_quality=int(sometimes(0.3, rng.uniform(70, 97))) or None,
            black_ground=rng.uniform() < 0.06,
            lamp_error=sometimes(0.2, rng.uniform(0.1, 0.45)),
            make_up=sometimes(0.15, rng.uniform(0.02, 0.12)),
            sheen=sometimes(0.35, rng.uniform(0.2, 2)),
            jolt_mm=sometimes(0.08 * severity, rng.uniform(1, 5)),
        )

    def applied(self, rng: np.random.Generator, sample: Sample) -> Capture:
        """The sample's capture with these faults."""
        capture = sample.capture
        assert capture.ambient is not None and capture.camera
        frames = self._oiled(rng, sample) if self.sheen else [capture.ambient, *capture.frames]
        if self.make_up:
            blotches = np.exp(-abs(rng.normal(0, self.make_up, [rng.integers(12, 40)] * 2)), dtype=np.float32)
            paint = resized(blotches, capture.shape[::-1]).reshape(*capture.shape, *[1] * (frames[0].ndim - 2))
            frames = [(frame * paint + 0.5).astype(np.uint8) for frame in frames]
        if self.jolt_mm:
            frames = [self._jolted(rng, frame, capture.camera.focal_px / -sample.eyes_mm[2]) for frame in frames]
        if self.black_ground:
            face = cv2.convexHull(cv2.findNonZero((sample.materials == Material.FACE).view(np.uint8)))
            inside = cv2.fillPoly(np.zeros(capture.shape, np.uint8), [face], 1)
            frames = [cv2.copyTo(frame, inside) for frame in frames]
        capture = replace(capture, frames=np.array(frames[1:]), ambient=frames[0])
        capture = cropped(capture, Box(0, 0, *capture.shape[::-1]), self.scale)
        pixels_per_mm, fog = capture.camera.focal_px / -sample.eyes_mm[2], int(rng.integers(80, 200))
        ambient, *lit = (self._spoilt(rng, frame, pixels_per_mm, fog) for frame in (capture.ambient, *capture.frames))
        lights = capture.lights
        if self.lamp_error:
            errors = np.exp(rng.normal(0, self.lamp_error, len(lit)))
            lights = replace(lights, strengths=errors if rng.uniform() < 0.5 else None)
        return replace(capture, frames=np.array(lit), ambient=ambient, lights=lights)

    def _oiled(self, rng: np.random.Generator, sample: Sample) -> list[Array]:
        """Real skin, and dark skin most, is often glossier than the simulator's. The dark frame comes first."""
        capture, lights = sample.capture, sample.rig.true_lights
        shading, skin = shading_of(replace(capture, lights=lights)), sample.materials == Material.FACE
        normals = unit(blurred(plain_normals(shading, sample.rig.distance_mm).normals, rng.uniform(0.5, 1.5)))
        sharpness, oil = rng.uniform(6, 40), skin * resized(rng.uniform(0.4, 1.2, (14, 14)), capture.shape[::-1])
        light = [capture.response.light(frame) for frame in (capture.ambient, *capture.frames)]
        for total, added, direction in zip(light[1:], shading.images, lights.directions, strict=True):
            usual, lobe = added[skin].mean(), np.exp(sharpness * (normals @ unit(direction + np.eye(3)[2]) - 1))
            np.atleast_3d(total)[:] += (self.sheen * oil * lobe * np.clip(4 * added, 0, usual))[..., None]
        return [record(total[None], np.array([1 / (1 + 0.6 * self.sheen)]), capture.response, rng) for total in light]

    def _jolted(self, rng: np.random.Generator, frame: Array, pixels_per_mm: float) -> Array:
        size = frame.shape[1::-1]
        warp = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.normal(0, 0.4 * self.jolt_mm), 1)
        warp[:, 2] += rng.normal(0, self.jolt_mm * pixels_per_mm, 2)
        return cv2.warpAffine(frame, warp, size, borderMode=cv2.BORDER_REPLICATE)

    def _spoilt(self, rng: np.random.Generator, frame: Array, pixels_per_mm: float, fog: int) -> Array:
        if self.blur_mm:
            frame = blurred(frame, self.blur_mm * pixels_per_mm)
        if self.haze:
            glare = resized(blurred(resized(frame, (16, 16)), 3), frame.shape[1::-1])
            frame = cv2.addWeighted(
                frame, 1 - self.haze, glare if self.glare else np.full_like(frame, fog), self.haze, 0
            )
        if self.noise:
            frame = (frame + self.noise * rng.standard_normal(frame.shape, np.float32)).round().clip(0, 255)
            frame = frame.astype(np.uint8)
        if self.jpeg_quality:
            file = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality])[1]
            frame = cv2.imdecode(file, cv2.IMREAD_UNCHANGED)
        return frame


def photo_of(rng: np.random.Generator, capture: Capture) -> Photo:
    """One lit frame, or a mix of them, as an ordinary photo."""
    mix = np.tensordot(rng.dirichlet(np.full(len(capture.frames), 0.4)), capture.frames, 1)
    return Photo(mix.round().astype(np.uint8), capture.camera, capture.response)
