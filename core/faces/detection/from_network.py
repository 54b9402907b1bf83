"""Find faces in an ordinary photo with YuNet, where the networks are installed."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.landmarks import landmarks_mm
from trilume.core.faces.networks.sface import SIDE, aligned_crop, similarity_to_crop
from trilume.core.faces.networks.yunet import Landmarks, landmarks_in


@dataclass(frozen=True)
class NetworkSearch:
    """Tuned on the first 120 people of `portraits`."""

    sides: tuple[int, ...] = 160, 320, 640
    """A portrait's face is found at the first size; the others are for a person farther off."""
    sure_score: float = 0.85


SEARCH = NetworkSearch()
_MIRRORED = [1, 0, 2, 4, 3]


def faces_in(picture: Array) -> list[Landmarks]:
    """The faces in an 8-bit sRGB picture, the largest first, with its landmarks refined."""
    found: list[Landmarks] = []
    for side in SEARCH.sides:
        found = max(found, landmarks_in(picture, side), key=_best_score)
        if _best_score(found) >= SEARCH.sure_score or side >= max(picture.shape[:2]):
            break
    found = [face for face in found if face.score >= min(SEARCH.sure_score, _best_score(found))]
    found.sort(key=lambda face: -np.ptp(face.points_px, axis=0).sum())
    return [_refined(picture, found[0]), *found[1:]] if found else []


def pose_of(landmarks_px: Array, camera: Camera) -> Pose:
    """A rough pose: the eyes and mouth give place, size and roll, and the nose's offset from them gives yaw."""
    left, right, nose, *mouth = landmarks_px @ np.array([1, 1j])
    model, eyes = landmarks_mm(), (left + right) / 2
    down = (sum(mouth) / 2 - eyes) / -model[3, 1]
    # Undone of place, size and roll: x right and y down, in mm.
    nose_mm, eye_mm = (nose - eyes) / down * 1j, (right - eyes) / down * 1j
    yaw_deg = np.degrees(np.arctan2(nose_mm.real * model[1, 0], abs(eye_mm) * (model[2, 2] - model[3, 2] / 2)))
    return Pose.at(camera, eyes.real, eyes.imag, abs(down), yaw_deg, -np.angle(right - left, deg=True))


def _best_score(found: list[Landmarks]) -> float:
    return max((face.score for face in found), default=0)


def _refined(picture: Array, face: Landmarks) -> Landmarks:
    """YuNet is most exact on an upright face of middling size, and its errors on a mirror image partly cancel."""
    crop = aligned_crop(picture, face.points_px)
    direct, mirrored = landmarks_in(crop, SIDE), landmarks_in(cv2.flip(crop, 1), SIDE)
    if not (direct and mirrored):
        return face
    middle = (direct[0].points_px + (SIDE - 1, 0) + mirrored[0].points_px[_MIRRORED] * (-1, 1)) / 2
    back = cv2.invertAffineTransform(similarity_to_crop(face.points_px))
    return face._replace(points_px=(face.points_px + 2 * cv2.transform(middle[None], back)[0]) / 3)
