"""Find faces in an ordinary photo with YuNet, where the networks are installed."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.captures.response import Response
from trilume.core.faces.alignment.pose import Pose, lens_of, rotation_of
from trilume.core.faces.alignment.supervised_descent import settled_in
from trilume.core.faces.model.landmarks import landmarks_mm
from trilume.core.faces.model.relighting import logarithm
from trilume.core.faces.networks.sface import LANDMARKS_PX, SIDE, aligned_crop, similarity_to_crop
from trilume.core.faces.networks.yunet import Landmarks, landmarks_in


@dataclass(frozen=True)
class NetworkSearch:
    """Tuned on the first 120 people of `portraits`."""

    sides: tuple[int, ...] = 160, 320, 640
    """A portrait's face is found at the first size; the others are for a person farther off."""
    sure_score: float = 0.85
    rival_score: float = 0.75
    """That at which a second face counts as someone else in view."""
    ample_px: float = 18
    """Between the eyes. Where one face is smaller than this, others of its size may have been missed."""
    upright_score: float = 0.92
    """YuNet puts upright landmarks on a face however it lies, and only its score tells: below this, turns are tried."""
    clearly_better: float = 0.015
    rolls_deg: tuple[int, ...] = 0, -32, 32
    sure_faceness: float = 0.7
    """Once descent from one of those rolls ends at this, the others are not tried."""
    level_deg: float = 9
    """A smaller roll does YuNet's landmarks no harm."""


SEARCH = NetworkSearch()
_MIRRORED = [1, 0, 2, 4, 3]
_WIDER = 1.4


def faces_in(picture: Array) -> list[Landmarks]:
    """The faces in an 8-bit sRGB picture, the largest first, with its landmarks refined.

    The picture may lie on its side or stand on its head; the landmarks are then in that order too.
    """
    found = _unrolled(picture, upright_faces_in(picture))
    for quarters in (1, 2, 3) if _best_score(found) < SEARCH.upright_score else ():
        turned = upright_faces_in(np.ascontiguousarray(np.rot90(picture, quarters)))
        if _best_score(turned) > max(_best_score(found) + SEARCH.clearly_better, SEARCH.sure_score):
            back = [face._replace(points_px=_turned_back(face.points_px, quarters, picture.shape)) for face in turned]
            found = _unrolled(picture, back)
    return [_refined(picture, found[0]), *found[1:]] if found else []


def upright_faces_in(picture: Array) -> list[Landmarks]:
    """The faces as YuNet gives them, the largest first."""
    found: list[Landmarks] = []
    for side in SEARCH.sides:
        closer = landmarks_in(picture, side)
        if _best_score(closer) >= min(_best_score(found), SEARCH.sure_score):
            found = closer
        largest_px = max(map(_size_px, found), default=0) * side / max(picture.shape[:2])
        if (_best_score(found) >= SEARCH.sure_score and largest_px >= SEARCH.ample_px) or side >= max(
            picture.shape[:2]
        ):
            break
    found = [face for face in found if face.score >= min(SEARCH.rival_score, _best_score(found))]
    return sorted(found, key=_size_px, reverse=True)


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


def _size_px(face: Landmarks) -> float:
    """About the distance between the eyes, were the face seen from the front."""
    return float(np.ptp(face.points_px, axis=0).sum() / 2)


def _turned_back(points_px: Array, quarters: int, shape: tuple[int, ...]) -> Array:
    """Where points of `np.rot90(picture, quarters)` lie in the picture."""
    for done in reversed(range(quarters)):
        points_px = np.column_stack([shape[1 - done % 2] - 1 - points_px[:, 1], points_px[:, 0]])
    return points_px


def _unrolled(picture: Array, found: list[Landmarks]) -> list[Landmarks]:
    """With the first face looked at again upright, if it is rolled. Supervised descent finds the roll."""
    if not found:
        return found
    middle = found[0].points_px.mean(0)
    # Wider than SFace's crop, so that the whole head is in view at any roll.
    wide = middle + _WIDER * (found[0].points_px - middle)
    crop = aligned_crop(picture, wide)
    image = logarithm(Response().linearise(crop))
    rough = pose_of(LANDMARKS_PX.mean(0) + (LANDMARKS_PX - LANDMARKS_PX.mean(0)) / _WIDER, lens_of(None, image.shape))
    tried: list[tuple[float, Pose]] = []
    for degrees in SEARCH.rolls_deg:
        if not tried or tried[-1][0] < SEARCH.sure_faceness:
            tried.append(settled_in(image, _rolled(rough, degrees)))
    roll_deg = max(tried, key=lambda pair: pair[0])[1].roll_deg
    if abs(roll_deg) < SEARCH.level_deg:
        return found
    wide = cv2.transform(wide[None], cv2.getRotationMatrix2D(middle.tolist(), roll_deg, 1))[0]
    again = max(landmarks_in(aligned_crop(picture, wide), SIDE), key=_size_px, default=None)
    if again is None or again.score < found[0].score - SEARCH.clearly_better:
        return found
    return [again._replace(points_px=_from_crop(again.points_px, wide)), *found[1:]]


def _rolled(pose: Pose, degrees: float) -> Pose:
    """About the middle of the landmarks."""
    middle, turn = landmarks_mm().mean(0) * (1, 1, 0), rotation_of(0, degrees)
    return Pose(pose.rotation @ turn, pose.position_mm + pose.rotation @ (middle - turn @ middle), pose.camera)


def _from_crop(points_px: Array, landmarks_px: Array) -> Array:
    return cv2.transform(points_px[None], cv2.invertAffineTransform(similarity_to_crop(landmarks_px)))[0]


def _refined(picture: Array, face: Landmarks) -> Landmarks:
    """YuNet is most exact on an upright face of middling size, and its errors on a mirror image partly cancel."""
    crop = aligned_crop(picture, face.points_px)
    direct, mirrored = landmarks_in(crop, SIDE), landmarks_in(cv2.flip(crop, 1), SIDE)
    if not (direct and mirrored):
        return face
    middle = (direct[0].points_px + (SIDE - 1, 0) + mirrored[0].points_px[_MIRRORED] * (-1, 1)) / 2
    return face._replace(points_px=(face.points_px + 2 * _from_crop(middle, face.points_px)) / 3)
