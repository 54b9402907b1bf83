"""Compare a picture of a face with an enrolled face, relit and turned to suit it."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.faces.alignment.frontalise import Face, mirrored
from trilume.core.faces.alignment.pose import Pose, lens_of
from trilume.core.faces.checks.occlusion import uncovered
from trilume.core.faces.model.grid import COLUMNS, ROWS, STEP_MM, X_MM, Y_MM, mean_face
from trilume.core.faces.model.relighting import detail, logarithm
from trilume.core.filters import resized
from trilume.core.recognition.methods.default.marks import grain, shared_marks, weighted
from trilume.core.recognition.methods.default.overlay import FacePatch, Overlay, overlay, patch_of

_KEY_CELLS = 16, 16
PICTURE_KEY_LENGTH = _KEY_CELLS[0] * _KEY_CELLS[1]
_SAME_TURN_DEG = 18


def albedo_patch(face: Face) -> FacePatch:
    """A face's albedo as a picture, seen and lit from the front."""
    pose = Pose.at(lens_of(None, (ROWS, COLUMNS)), -X_MM[0, 0] / STEP_MM, Y_MM[0, 0] / STEP_MM, 1 / STEP_MM)
    return patch_of(face.albedo, pose)


def picture_key(face: Face) -> Array:
    """A short unit vector of a face's light and dark patches, to shortlist many people for a photo."""
    bands = (detail(logarithm(albedo), 1, 4) for albedo in (face.albedo, mean_face().albedo))
    own, common = (resized((band * face.confidence)[8:104, 12:-12], _KEY_CELLS).ravel() for band in bands)
    return unit(own - unit(common) * (own @ unit(common)))


class ProbePicture:
    """One probe as a picture, to compare with many faces. Its patches are the poses worth trying, likeliest first."""

    def __init__(self, patches: Sequence[FacePatch]) -> None:
        self.patches, mean = patches, mean_face()
        nobody = Face(patches[0].pose, mean.normals, mean.albedo, -mean.height_mm, mean.region)
        self._plainness = overlay(patches[0], nobody, nobody.pose).correlation

    def resemblance(self, face: Face, patch: FacePatch | None = None) -> float:
        """The correlation of the picture's grain with the relit face's, raised by the marks that they share.

        With a patch it is one quick try; without, every patch and turn is tried.
        """
        best = overlay(patch, face, _start(patch.pose, face.pose)) if patch else self._best_overlay(face)
        return best.correlation + shared_marks(best.marks, _finest(face))

    def chance(self, face: Face) -> float:
        """How much of a resemblance to this face is no evidence: smooth faces correlate with everyone's.

        The mean face and this face's mirror image show how much. With these shares, strangers' resemblances come out
        alike for rendered and for real skin.
        """
        return 0.3 * self._plainness + 0.75 * self._best_overlay(mirrored(face)).correlation

    def turn_from(self, face: Face) -> float:
        """The degrees between the picture's pose and the one in which a face was enrolled."""
        return _turn_deg(self.patches[0].pose, face.pose)

    def _best_overlay(self, face: Face) -> Overlay:
        tried = [overlay(patch, face, _start(patch.pose, face.pose)) for patch in self.patches]
        tried += [overlay(patch, face, patch.pose, turn=True) for patch in self.patches]
        return max(tried, key=lambda one: one.correlation)


def _finest(face: Face) -> Array:
    seen = np.minimum(2 * face.confidence, 1) * (uncovered(face) if face.measured else 1)
    return weighted(grain(logarithm(face.albedo)), seen)


def _turn_deg(a: Pose, b: Pose) -> float:
    return max(abs(a.yaw_deg - b.yaw_deg), abs(a.pitch_deg - b.pitch_deg))


def _start(found: Pose, enrolled: Pose) -> Pose:
    """A small turn is hard to tell from the mean face alone, and people tend to face a camera in the same way."""
    if _turn_deg(found, enrolled) > _SAME_TURN_DEG:
        return found
    turn = np.radians([found.pitch_deg - enrolled.pitch_deg, enrolled.yaw_deg - found.yaw_deg, 0])
    return replace(found, rotation=found.rotation @ cv2.Rodrigues(turn)[0])
