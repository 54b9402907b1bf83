"""Compare a picture of a face with an enrolled face, relit and turned to suit it."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.faces.alignment.frontalise import Face, mirrored, on_grid, visibility
from trilume.core.faces.alignment.gauss_newton import surroundings
from trilume.core.faces.alignment.pose import Pose, lens_of
from trilume.core.faces.model.grid import COLUMNS, ROWS, STEP_MM, X_MM, Y_MM, mean_face
from trilume.core.faces.model.relighting import detail, logarithm
from trilume.core.filters import resized
from trilume.core.recognition.methods.default.marks import marks_of, shared_marks
from trilume.core.recognition.methods.default.overlay import Overlay, View, overlay, view_of

_KEY_CELLS = 16, 16
_SAME_TURN_DEG = 18


def albedo_view(face: Face) -> View:
    """A face's albedo as a picture, seen and lit from the front."""
    pose = Pose.at(lens_of(None, (ROWS, COLUMNS)), -X_MM[0, 0] / STEP_MM, Y_MM[0, 0] / STEP_MM, 1 / STEP_MM)
    return view_of(face.albedo, pose)


def pictured_face(light: Array, pose: Pose) -> Face:
    """A picture laid on the mean shape, as a photo is enrolled; its light stays in the albedo."""
    mean = mean_face()
    around, near = surroundings(light, pose, 1)
    seen = visibility(around.shape, near, mean.height_mm) * mean.region
    return Face(pose, mean.normals, on_grid(around, near, mean.height_mm), -mean.height_mm, seen, measured=False)


def picture_key(face: Face) -> Array:
    """A short unit vector of a face's light and dark patches, to shortlist many people for a photo."""
    bands = (detail(logarithm(albedo), 1, 4) for albedo in (face.albedo, mean_face().albedo))
    own, common = (resized((band * face.confidence)[8:104, 12:-12], _KEY_CELLS).ravel() for band in bands)
    return unit(own - unit(common) * (own @ unit(common)))


class Picture:
    """One probe as a picture, to compare with many faces. Its views are the poses worth trying, likeliest first."""

    def __init__(self, views: Sequence[View]) -> None:
        self.views, mean = views, mean_face()
        nobody = Face(views[0].pose, mean.normals, mean.albedo, -mean.height_mm, mean.region)
        self._plainness = overlay(views[0], nobody, nobody.pose).correlation

    def resemblance(self, face: Face, view: View | None = None) -> float:
        """The correlation of the picture's grain with the relit face's, raised by the marks that they share.

        With a view it is one quick try; without, every view and turn is tried.
        """
        best = overlay(view, face, _start(view.pose, face.pose)) if view else self._best_overlay(face)
        return best.correlation + shared_marks(best.marks, marks_of(face))

    def chance(self, face: Face) -> float:
        """How much of a resemblance to this face is no evidence: smooth faces correlate with everyone's.

        The mean face and this face's mirror image show how much. With these shares, strangers' resemblances come out
        alike for rendered and for real skin.
        """
        return 0.3 * self._plainness + 0.75 * self._best_overlay(mirrored(face)).correlation

    def turn_from(self, face: Face) -> float:
        """The degrees between the picture's pose and the one in which a face was enrolled."""
        return _turn_deg(self.views[0].pose, face.pose)

    def _best_overlay(self, face: Face) -> Overlay:
        tried = [overlay(view, face, _start(view.pose, face.pose)) for view in self.views]
        tried += [overlay(view, face, view.pose, turn=True) for view in self.views]
        return max(tried, key=lambda one: one.correlation)


def _turn_deg(a: Pose, b: Pose) -> float:
    return max(abs(a.yaw_deg - b.yaw_deg), abs(a.pitch_deg - b.pitch_deg))


def _start(found: Pose, enrolled: Pose) -> Pose:
    """A small turn is hard to tell from the mean face alone, and people tend to face a camera in the same way."""
    if _turn_deg(found, enrolled) > _SAME_TURN_DEG:
        return found
    turn = np.radians([found.pitch_deg - enrolled.pitch_deg, enrolled.yaw_deg - found.yaw_deg, 0])
    return replace(found, rotation=found.rotation @ cv2.Rodrigues(turn)[0])
