"""Everything that is done to a capture or photo before any gallery is looked at."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.capture import Capture, Photo, Source
from trilume.core.captures.quality import answers_lamps, fault_in, motion_fault
from trilume.core.captures.shading import Shading, light_of, shading_of
from trilume.core.faces.alignment.frontalise import Face, frontalise
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.checks.integrability import is_integrable
from trilume.core.faces.checks.liveness import is_face, spoof_reason
from trilume.core.faces.detection.from_intensity import detect_face, detections_in, filling
from trilume.core.faces.detection.from_normals import relief_around, reliefs_in
from trilume.core.faces.model.grid import mean_face
from trilume.core.recognition.methods.default.marks import marks_of
from trilume.core.recognition.methods.default.overlay import view_of
from trilume.core.recognition.methods.default.picture import Picture, albedo_view, pictured_face
from trilume.core.recognition.methods.default.signature import signature_of
from trilume.core.reconstruction.normals.solver import Normals, solve_normals
from trilume.core.reconstruction.normals.stripes import destriped
from trilume.core.reconstruction.registration import registered

_NO_FACE = "No face was found. Look at the camera, from about an arm's length away."
_NO_SURFACE = "The face's shape could not be measured. Hold still; if it happens again, calibrate the lights."
# In a photo: below the first there is no face, below the second none that may be named.
_FAINT_LIKENESS, _USABLE_LIKENESS = 0.24, 0.29
_SECOND_FACE_LIKENESS = 0.55
# The person at the rig is at least this much nearer than anyone else in view.
_NEARER = 1.2
_FARTHEST_TURN_DEG = 48
_FEWEST_PIXELS_PER_MM = 0.45
_LEAST_SEEN = 0.2


@dataclass(frozen=True, eq=False)
class Examination:
    """A capture or photo, and the face in it. `verdict` is None where it is fit to use."""

    source: Source
    face: Face | None
    verdict: Literal["spoof", "retake"] | None = None
    reason: str | None = None
    other_poses: tuple[Pose, ...] = ()
    """Where else the face in a photo may be."""

    @property
    def live(self) -> bool:
        """Whether a face with real relief was seen; a photo cannot show that."""
        return self.face is not None and self.face.measured

    @cached_property
    def signature(self) -> Array:
        """The face as one vector."""
        assert self.face
        return signature_of(self.face)

    @cached_property
    def marks(self) -> Array:
        """The face's finest detail."""
        assert self.face
        return marks_of(self.face)

    @cached_property
    def picture(self) -> Picture:
        """The face as a picture, from each pose worth trying."""
        assert self.face
        if isinstance(self.source, Capture):
            return Picture([albedo_view(self.face)])
        light = light_of(self.source.pixels, self.source)
        return Picture([view_of(light, pose) for pose in (self.face.pose, *self.other_poses)])


Probe = Source | Examination


def examine(probe: Probe) -> Examination:
    """Find the face, judge it and turn it to the frontal grid. Safe to call from several threads."""
    if isinstance(probe, Examination):
        return probe
    return _capture(probe) if isinstance(probe, Capture) else _photo(probe)


def surface_around(shading: Shading, pose: Pose) -> tuple[Normals, Pose, str | None]:
    """The normals around a face at up to one pixel per mm, its pose in them, and any reason to doubt them."""
    box, scale = pose.surround.within(shading.shape), min(1 / pose.pixels_per_mm, 1)
    around, moved_px = registered(shading.view(box, scale))
    near = replace(pose, camera=pose.camera.view(box, around.shape[::-1]))
    doubt = motion_fault(moved_px, near.box.width) or (None if is_integrable(around) else _NO_SURFACE)
    return solve_normals(around, near.mask(around.shape), pose.distance_mm), near, doubt


def _capture(capture: Capture) -> Examination:
    shading = destriped(shading_of(capture))
    faces = [relief for relief in reliefs_in(shading) if is_face(relief)]
    if not faces:
        return _faceless(capture, shading)
    pose, crowded = _at_the_rig([faces[0].pose, *(f.pose for f in faces[1:] if f.likeness > _SECOND_FACE_LIKENESS)])
    surface, near, doubt = surface_around(shading, pose)
    face = frontalise(surface, near)
    face = replace(face, pose=replace(face.pose, camera=pose.camera))
    reason = crowded or fault_in(capture, face.pose.box) or doubt or _framing_fault(face)
    return Examination(capture, face, "retake" if reason else None, reason)


def _faceless(capture: Capture, shading: Shading) -> Examination:
    """With no face in relief, there may still be the look of one: a spoof, or a face that was badly captured."""
    pose = detect_face(np.mean([light_of(frame, capture) for frame in capture.frames], 0), shading.camera)
    if pose is None:
        return Examination(capture, None, "retake", _NO_FACE)
    fault = fault_in(capture, pose.box) if answers_lamps(capture, pose.box) else None
    if not fault and (reason := spoof_reason(capture, pose.box, relief_around(shading, pose))):
        return Examination(capture, None, "spoof", reason)
    return Examination(capture, None, "retake", fault or _NO_SURFACE)


def _photo(photo: Photo) -> Examination:
    light = light_of(photo.pixels, photo)
    sightings = detections_in(light, photo.camera)
    if not sightings or sightings[0].likeness < _FAINT_LIKENESS:
        return Examination(photo, None, "retake", _NO_FACE)
    best = sightings[0]
    pose, reason = _at_the_rig([best.pose, *(s.pose for s in sightings[1:] if s.likeness > _SECOND_FACE_LIKENESS)])
    face = pictured_face(light, pose)
    if best.likeness < _USABLE_LIKENESS:
        reason = "The face is hard to make out. Use a photo with more light on it."
    reason = reason or _framing_fault(face)
    others = [s.pose for s in sightings[1:2] if s.likeness > best.likeness - 0.1] + [filling(pose.camera, light.shape)]
    return Examination(
        photo, face, "retake" if reason else None, reason, tuple(p for p in others if not _apart(p, pose))
    )


def _at_the_rig(poses: list[Pose]) -> tuple[Pose, str | None]:
    """The nearest of the distinct faces, and a reason for a retake if another is about as near."""
    distinct: list[Pose] = []
    for pose in poses:
        if all(_apart(pose, other) for other in distinct):
            distinct.append(pose)
    nearest, *others = sorted(distinct, key=lambda pose: pose.distance_mm)
    crowded = others and others[0].distance_mm < _NEARER * nearest.distance_mm
    return nearest, "Two faces are in view. One person at a time, please." if crowded else None


def _apart(a: Pose, b: Pose) -> bool:
    gap = a.position_mm / a.distance_mm - b.position_mm / b.distance_mm
    return bool(np.linalg.norm(gap) * min(a.distance_mm, b.distance_mm) > 70)


def _framing_fault(face: Face) -> str | None:
    if max(abs(face.pose.yaw_deg), abs(face.pose.pitch_deg)) > _FARTHEST_TURN_DEG:
        return "The head is turned too far. Look at the camera."
    if face.pose.pixels_per_mm < _FEWEST_PIXELS_PER_MM:
        return "The face is too small in the picture. Come closer."
    if face.confidence.sum() < _LEAST_SEEN * mean_face().region.sum():
        return "Too little of the face is lit and in view. Move to the middle of the picture."
    return None
