"""Notice that a profile no longer describes its rig."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.captures.shading import Shading
from trilume.core.devices.profile import Profile
from trilume.core.errors import CalibrationError
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.grid import mean_face, points_of
from trilume.core.reconstruction.lighting import light_vectors

_LEAST_RELIEF = 0.45
_ENOUGH_FOR_SWAPS, _ENOUGH_FOR_MOVES = 0.25, 0.6
"""Of `Layout.explained`. Lamps that fit once they are exchanged are strong evidence by themselves."""
_FEWEST_POINTS = 100
_MOVED_DEG, _MOVED_SHARE = 8.0, 0.3
"""Faces differ from the mean by nearly this much, and by more the farther off axis the lamps are."""


def check_devices(profile: Profile, webcam: str, frame: Array, lamp_count: int) -> None:
    """Raise `CalibrationError` unless these are the camera, frame size and number of lamps that were calibrated."""
    (height, width), name = frame.shape[:2], f"the profile '{profile.name}'"
    if webcam != profile.webcam:
        raise CalibrationError(f"{name} was made for the camera '{profile.webcam}', not '{webcam}'; calibrate again")
    if (width, height) != tuple(profile.size):
        made = "x".join(map(str, profile.size))
        raise CalibrationError(
            f"{name} was made for {made} frames, but the camera sends {width}x{height}; calibrate again"
        )
    expected = profile.lamp_count if profile.lights is None else len(profile.lights)
    if lamp_count != expected:
        raise CalibrationError(f"{name} was made for {expected} lamps, but its driver switches {lamp_count}")


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the lamps lie round their own middle: (lamps, 2) in radians, x right and y up."""

    expected: Array
    seen: Array
    explained: float
    """The share of the shading that the mean face accounts for; low if the pose is wrong or the face is covered."""

    @property
    def relief(self) -> float:
        """How much of a face's curvature shows along the flattest direction; near 0 for a print, even a bent one."""
        return float(np.linalg.svd(np.linalg.lstsq(self.expected, self.seen, rcond=None)[0], compute_uv=False)[-1])

    def errors_deg(self, order: Array) -> Array:
        """How far each lamp is from where lamp `order[i]` should be, allowing for a flatter or rounder face."""
        scaled = self.seen * np.linalg.norm(self.expected) / np.linalg.norm(self.seen)
        return np.degrees(np.linalg.norm(scaled - self.expected[order], axis=1))


def layout_of(shading: Shading, pose: Pose) -> Layout | None:
    """Read the lamps' directions off a face, taking its shape to be the mean one."""
    mean, sparse = mean_face(), np.s_[::3, ::3]
    points = points_of(mean.height_mm)[sparse]
    pixels = pose.project(points)
    seen = np.dstack([cv2.remap(image, pixels[..., 0], pixels[..., 1], cv2.INTER_LINEAR) for image in shading.images])
    normals, points = mean.normals[sparse] @ pose.rotation.T, points @ pose.rotation.T + pose.position_mm
    vectors = light_vectors(shading.lights, points if shading.camera else None)
    expected = np.maximum((vectors * normals[..., None, :]).sum(-1), 0)
    usable = (mean.region[sparse] > 0.5) & (-(unit(points) * normals).sum(-1) > 0.4) & (seen.sum(-1) > 0)
    if usable.sum() < _FEWEST_POINTS:
        return None
    normals, total = normals[usable], expected[usable].sum(-1, keepdims=True)

    def fitted(light: Array) -> tuple[Array, float]:
        # Each lamp's share of a pixel does not depend on the albedo.
        shares = light / np.maximum(light.sum(-1, keepdims=True), 1e-6)
        lamps = np.linalg.lstsq(normals, shares * total, rcond=None)[0]
        varying = (shares - np.average(shares, 0, total[:, 0] ** 2)) * total
        directions = unit(lamps.T)[:, :2]
        unexplained = np.sum((normals @ lamps - shares * total) ** 2) / (np.sum(varying**2) + 1e-9)
        return directions - directions.mean(0), float(1 - unexplained)

    return Layout(fitted(expected[usable])[0], *fitted(np.maximum(seen[usable], 0)))


def check_lamps(profile: Profile, shading: Shading, pose: Pose) -> None:
    """Raise `CalibrationError` if the face is lit from elsewhere than the profile says. A print tells nothing."""
    layout = layout_of(shading, pose)
    if layout is None or layout.explained < _ENOUGH_FOR_SWAPS or layout.relief < _LEAST_RELIEF:
        return
    in_place = np.arange(len(layout.seen))
    errors = layout.errors_deg(in_place)
    spread_deg = np.degrees(np.linalg.norm(layout.expected, axis=1).mean())
    allowed_deg = max(_MOVED_DEG, _MOVED_SHARE * spread_deg) * (1.5 if profile.rough else 1)
    if errors.max() < allowed_deg:
        return
    nearest = np.linalg.norm(layout.seen[:, None] - layout.expected, axis=-1).argmin(1)
    if len(set(nearest)) == len(nearest) and layout.errors_deg(nearest).max() < errors.max() / 2:
        lamps = " and ".join(str(lamp + 1) for lamp in in_place[nearest != in_place])
        cause = f"lamps {lamps} have changed places; put their wires back"
    elif layout.explained >= _ENOUGH_FOR_MOVES:
        cause = f"lamp {errors.argmax() + 1} or the camera seems to have moved; put it back"
    else:
        return
    raise CalibrationError(f"the profile '{profile.name}' no longer fits: {cause}, or calibrate the lights again")
