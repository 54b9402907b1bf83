"""Whether one face is in view, near enough, facing the camera and exposed well enough."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trilume.core.arrays import quantile
from trilume.core.captures.capture import Photo
from trilume.core.captures.quality import inner
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.grid import mean_face


@dataclass(frozen=True)
class FramingLimits:
    """Chosen, not fitted: each lies a little past what the rendered sets and `portraits` hold."""

    nearer: float = 1.2
    """The person at the rig is at least this much nearer than anyone else in view."""
    apart_mm: float = 70
    """Two detections closer than this are one face."""
    farthest_turn_deg: float = 48
    fewest_pixels_per_mm: float = 0.45
    fewest_pixels_per_mm_in_photo: float = 0.3
    least_seen: float = 0.2
    """Of the face's area."""
    fewest_levels: int = 14
    """Of 255, in the brightest tenth of a photo's face."""


LIMITS = FramingLimits()


def nearest_of(poses: Iterable[Pose]) -> tuple[Pose, str | None]:
    """The nearest of the distinct faces, and a reason for a retake if another is about as near. Likeliest first."""
    distinct: list[Pose] = []
    for pose in poses:
        if all(are_apart(pose, other) for other in distinct):
            distinct.append(pose)
    nearest, *others = sorted(distinct, key=lambda pose: pose.distance_mm)
    crowded = others and others[0].distance_mm < LIMITS.nearer * nearest.distance_mm
    return nearest, "Two faces are in view. One person at a time, please." if crowded else None


def are_apart(a: Pose, b: Pose) -> bool:
    """Whether two poses can be of two faces."""
    gap = a.position_mm / a.distance_mm - b.position_mm / b.distance_mm
    return bool(np.linalg.norm(gap) * min(a.distance_mm, b.distance_mm) > LIMITS.apart_mm)


def is_mostly_inside(pose: Pose, shape: tuple[int, ...]) -> bool:
    """Whether a picture of `shape` holds at least half of the face."""
    whole, inside = pose.box, pose.box.within(shape)
    return 2 * inside.width * inside.height >= whole.width * whole.height


def framing_fault(face: Face) -> str | None:
    """What a person should change about where they are, or None."""
    if max(abs(face.pose.yaw_deg), abs(face.pose.pitch_deg)) > LIMITS.farthest_turn_deg:
        return "The head is turned too far. Look at the camera."
    if face.pose.pixels_per_mm < (
        LIMITS.fewest_pixels_per_mm if face.measured else LIMITS.fewest_pixels_per_mm_in_photo
    ):
        return "The face is too small in the picture. Come closer."
    if np.minimum(2 * face.confidence, 1).sum() < LIMITS.least_seen * mean_face().region.sum():
        return "Too little of the face is lit and in view. Move to the middle of the picture."
    return None


def darkness_fault(photo: Photo, pose: Pose) -> str | None:
    """Why a photo is too dark to name or enrol anyone by, or None."""
    face = photo.pixels[inner(pose.box, photo.pixels.shape).slices][::2, ::2]
    white = photo.response.white or np.iinfo(photo.pixels.dtype).max
    # A linear file spends few of its values on the dark, and a deep one has many to spend.
    levels = quantile(face, 0.9) * max(255 / white, 1 / 16) if face.size else 0
    fewest = LIMITS.fewest_levels * (1 if photo.response.name == "linear" else 2)
    return "The photo is too dark. Use one with more light on the face." if levels < fewest else None
