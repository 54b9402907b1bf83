"""Everything that is done to a capture or photo before any gallery is looked at."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.captures.capture import Capture, Photo, Source
from trilume.core.captures.files.folder import as_source
from trilume.core.captures.quality import answers_lamps, fault_in, motion_fault
from trilume.core.captures.shading import light_of
from trilume.core.faces.alignment.frontalise import Face, frontalise, pictured_face
from trilume.core.faces.alignment.portrait import landmarks_at, picture_of, portrait_of
from trilume.core.faces.alignment.pose import Pose, lens_of
from trilume.core.faces.checks.clarity import Clarity, clarity_fault, clarity_of
from trilume.core.faces.checks.framing import darkness_fault, framing_fault, is_mostly_inside, nearest_of
from trilume.core.faces.checks.liveness import is_live, spoof_reason
from trilume.core.faces.checks.occlusion import covering_fault
from trilume.core.faces.checks.stillness import stillness_fault
from trilume.core.faces.detection import from_intensity, from_network
from trilume.core.faces.detection.from_normals import SEARCH, reliefs_in
from trilume.core.faces.detection.preview import detect_face
from trilume.core.faces.face_surface import FaceSurface, relief_of, surface_around
from trilume.core.faces.networks.files import has_models
from trilume.core.reprs import short_repr

T = TypeVar("T")

# A place with less faceness than this is not worth the network's time.
_WORTH_SOLVING = 0.25
_NO_FACE = "No face was found. Look at the camera, from about an arm's length away, with nothing over your face."
_NO_SURFACE = (
    "The face's shape could not be measured. Take off any mask and hold still; "
    "if it happens again, calibrate the lights."
)
_NO_FACE_IN_PHOTO = "No face was found in the photo."
_UNCLEAR_PHOTO = "The face is hard to make out. Use a sharp photo that shows all of it from the front."
_DRAWING = "This is a drawing or a placeholder, not a photo of a face."
_NOT_UPRIGHT = "No upright face can be made out. If the photo lies on its side or head, turn it."
_NEEDS_MODELS = "Ordinary portraits need the optional face networks, which are not installed."


@dataclass(frozen=True, eq=False)
class Examination:
    """A capture or photo, and the face in it. `verdict` is None where it is fit to use."""

    source: Source
    face: Face | None
    verdict: Literal["spoof", "retake"] | None = None
    reason: str | None = None
    """Every reason for the verdict, a sentence or two each."""
    landmarks_px: Array | None = None
    """(5, 2), or (frames, 5, 2) for a head that moved; by default those of the mean face in the face's pose."""
    covered: bool = False
    """Too little of the face shows for it to be enrolled, even as a poor sample."""
    landmark_score: float = 0
    """For a photo, how sure YuNet is of the face; 0 where the face was found without it."""
    detections: list[from_intensity.Detection] | None = None
    """For a photo whose face was found without YuNet: where it resembles the mean face, best first."""
    clarity: Clarity = Clarity()  # noqa: RUF009
    """How blurred and how hazy the face seems to be."""
    twist: float = 0
    """How far a capture's frames are from showing one surface: about 0.15 for a still face."""
    crop: Array | None = None
    """The `portrait`, where it has been cut out already."""

    __repr__ = short_repr

    @property
    def live(self) -> bool:
        """Whether a face with real relief was seen; a photo cannot show that."""
        return self.face is not None and self.face.measured

    def portrait(self) -> Array:
        """The face as an ordinary picture: 112 x 112, 8-bit sRGB, grey or RGB."""
        assert self.face
        if self.crop is not None:
            return self.crop
        known = self.landmarks_px
        return portrait_of(self.source, landmarks_at(self.face.pose, self.source) if known is None else known)

    def detached(self) -> "Examination":
        """A copy that shares what has been derived so far, and none of what is derived later."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), _derived=dict(vars(self).get("_derived", {})))
        return copy

    def derived(self, make: Callable[["Examination"], T]) -> T:
        """`make(self)`, worked out once however often the sample is compared."""
        made: dict[Any, Any] = vars(self).setdefault("_derived", {})
        return made[make] if make in made else made.setdefault(make, make(self))


Probe = Source | Examination | Path | str


def examine(probe: Probe) -> Examination:
    """Find the face, judge it and turn it to the frontal grid. Safe to call from several threads.

    A path is read as a photo if it names an image file, and otherwise as a capture.
    """
    if isinstance(probe, Examination):
        return probe
    source = as_source(probe)
    return _capture(source) if isinstance(source, Capture) else _photo(source)


def _judged(source: Source, face: Face | None, *faults: str | None, **known: Any) -> Examination:
    reason = " ".join(filter(None, faults)) or None
    return Examination(source, face, "retake" if reason else None, reason, **known)


def pictured_in(capture: Capture) -> Pose | None:
    """The face that a capture shows to the eye, whether or not it has any relief."""
    light = np.mean([light_of(frame, capture) for frame in capture.frames], 0)
    return detect_face(light, capture.camera and replace(capture.camera, distortion=np.zeros(5)))


def _capture(capture: Capture) -> Examination:
    if spots := [one for one in reliefs_in(capture) if one.faceness > _WORTH_SOLVING]:
        pose, crowded = nearest_of([spots[0].pose, *(one.pose for one in spots[1:] if one.faceness > SEARCH.sure)])
        if is_live(relief := relief_of(surface := surface_around(capture, pose))):
            return _live(capture, surface, relief.pose, pose.camera, crowded)
    # There may still be the look of a face: a spoof, or a face that was badly captured.
    if not (seen := pictured_in(capture)):
        return Examination(capture, None, "retake", _NO_FACE)
    if is_live(relief := relief_of(surface := surface_around(capture, seen))):
        return _live(capture, surface, relief.pose, seen.camera, None)
    fault = fault_in(capture, seen.box) if answers_lamps(capture, seen.box) else None
    if not fault and (reason := spoof_reason(capture, seen, relief)):
        return Examination(capture, None, "spoof", reason)
    return Examination(capture, None, "retake", fault or _NO_SURFACE)


def _live(capture: Capture, surface: FaceSurface, pose: Pose, camera: Camera, crowded: str | None) -> Examination:
    face = frontalise(surface.normals, pose)
    face = replace(face, pose=pose.through(camera))
    poor, covering = fault_in(capture, face.pose.box), covering_fault(face)
    landmarks = landmarks_at(face.pose, capture) + surface.shifts_px[:, None]
    clarity, twist = clarity_of(crop := portrait_of(capture, landmarks)), float(surface.signs[0])
    moved = motion_fault(float(np.linalg.norm(surface.shifts_px, axis=1).max()), face.pose.box.width)
    # Each of these spoils what the later ones are judged by, so only the first is sure to be true.
    cause = poor or clarity_fault(clarity) or covering or moved or stillness_fault(surface.signs)
    known = {"landmarks_px": landmarks, "covered": bool(covering), "clarity": clarity, "twist": twist, "crop": crop}
    return _judged(capture, face, crowded, cause, framing_fault(face), **known)


def _photo(photo: Photo) -> Examination:
    light, networks = light_of(photo.pixels, photo), has_models()
    found = from_network.faces_in(picture_of(photo)) if networks else []
    poses = [from_network.pose_of(face.points_px, lens_of(photo.camera, light.shape)) for face in found]
    if poses and is_mostly_inside(poses[0], light.shape):
        known = {"landmarks_px": found[0].points_px, "landmark_score": found[0].score}
        return _judged_photo(photo, pictured_face(light, poses[0]), nearest_of(poses)[1], **known)
    # YuNet misses, or makes too large, faces that are nearly all in shadow.
    detections = from_intensity.detections_in(from_intensity.Shrunk.of(light, photo.camera))
    limits = from_intensity.LIMITS
    hint = None if networks else _NEEDS_MODELS
    if not detections or detections[0].likeness < limits.faint:
        return _judged(photo, None, _NO_FACE_IN_PHOTO, hint)
    pose, crowded = nearest_of([detections[0].pose, *(d.pose for d in detections[1:] if d.likeness > limits.rival)])
    if detections[0].likeness < limits.rival and from_intensity.is_clearer_turned(light, detections[0]):
        return _judged(photo, None, _NOT_UPRIGHT, hint)
    faults = (_UNCLEAR_PHOTO, hint) if detections[0].likeness < limits.usable else (crowded,)
    return _judged_photo(photo, pictured_face(light, pose), *faults, detections=detections)


def _judged_photo(photo: Photo, face: Face, *faults: str | None, **known: Any) -> Examination:
    crop = Examination(photo, face, **known).portrait()
    clarity, dark = clarity_of(crop), darkness_fault(photo, face.pose)
    if clarity.drawn > 0.5 and not dark:
        return Examination(photo, None, "retake", _DRAWING)
    cause = dark or framing_fault(face) or clarity_fault(clarity)
    return _judged(photo, face, cause, *faults, clarity=clarity, crop=crop, **known)
