"""Rough lights without a ball: a face stands in for one, taken to have the shape of the mean face."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from trilume.calibration.lights.result import LightCalibration, directions_from, judged, typical_camera
from trilume.calibration.lights.robust import robust_fit
from trilume.calibration.lights.shots import Shots
from trilume.core.arrays import Array, degrees_between, unit
from trilume.core.captures.lights import Lights
from trilume.core.errors import CalibrationError
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.grid import mean_face, points_of
from trilume.core.filters import blurred
from trilume.core.reconstruction.lighting import light_vectors

_MOST_TURN_DEG = 25
_BLUR = 2.5  # grid cells: faces agree in their broad shape only
_SHADOW = 0.08  # of the brightest lamp at that point
_NEAR_MM = 280, 1500
_NEAR_FAVOUR = 0.85  # most rigs have near lamps
_LEAST_FORWARD = 0.4
_LEAST_LIT = 0.25
_MOST_CLIPPED = 0.2
_LEAST_APART_DEG = 10
_WORST_MISFIT_DEG = 20


class _Samples(NamedTuple):
    """One row for each of many points on the face; all but `light` is the mean face's."""

    light: Array
    points_mm: Array
    normals: Array
    albedo: Array


def calibrate_from_face(shots: Shots) -> LightCalibration:
    """Lights from a face that looks at the camera.

    They are either distant or, as on a laptop or a desk, level with the lens: whichever makes it more like a face.
    """
    from trilume.core.faces.detection.from_intensity import detect_face  # its kernels are slow to import

    light = shots.images.mean(0) + shots.ambient
    pose = detect_face(light, shots.camera)
    if pose is None:
        raise CalibrationError("no face was found; sit in the middle of the picture and look at the camera")
    if max(abs(pose.yaw_deg), abs(pose.pitch_deg)) > _MOST_TURN_DEG:
        raise CalibrationError("the face is turned away; look straight at the camera")
    poses = [(pose, False)]
    webcam_pose = pose if shots.camera else detect_face(light, typical_camera(shots.shape[::-1]))
    if webcam_pose and _NEAR_MM[0] < webcam_pose.distance_mm < _NEAR_MM[1]:
        poses.append((webcam_pose, True))
    misfit_deg, lights, distance_mm = min(
        (_fitted(shots, *each) for each in poses),
        key=lambda fit: fit[0] * (1 if fit[1].positions_mm is None else _NEAR_FAVOUR),
    )
    apart_deg = degrees_between(lights.directions[:, None], lights.directions).max()
    if apart_deg < _LEAST_APART_DEG or misfit_deg > _WORST_MISFIT_DEG:
        raise CalibrationError(
            "the lamps do not shade this as a face; use your own, keep still, and spread the lamps around the camera"
        )
    rough = "These lights are rough: usually 5 degrees off, sometimes 15 or more. A ball measures them properly."
    report = judged(lights, [f"The face's normals are {misfit_deg:.0f} degrees from an average face's."], [rough])
    known = shots.camera or lights.positions_mm is not None
    return LightCalibration(lights, report, distance_mm if known else None, rough=True)


def _fitted(shots: Shots, pose: Pose, near: bool) -> tuple[float, Lights, float]:
    """How far the normals under the best lights are from the mean face's, those lights, and the face's distance."""
    light, points_mm, normals, albedo = _samples(shots, pose)
    lit = light > np.maximum(_SHADOW * light.max(1, keepdims=True), 0)
    if lit.mean(0).min() < _LEAST_LIT:
        label = shots.labels[lit.mean(0).argmin()]
        raise CalibrationError(f"{label}: it hardly lights the face; is it on, and in front of you?")
    design, centre_mm = normals * albedo[:, None], points_mm.mean(0)
    # How each lamp's vector at each point differs from that at the centre; taken from the last round.
    departures = np.zeros((len(light), light.shape[1], 3))
    for _ in range(4 if near else 1):
        even = light - np.einsum("pi,pli->pl", design, departures)
        vectors = np.array([robust_fit(design[mask], each[mask]) for mask, each in zip(lit.T, even.T, strict=True)])
        lights = Lights(unit(vectors), np.linalg.norm(vectors, axis=1))
        if near:
            ranges_mm = -centre_mm[2] / np.maximum(lights.directions[:, 2], _LEAST_FORWARD)
            positions_mm = centre_mm + lights.directions * ranges_mm[:, None]
            strengths = np.linalg.norm(vectors, axis=1) * (ranges_mm / ranges_mm.mean()) ** 2
            lights = Lights(directions_from(positions_mm, -centre_mm[2]), strengths, positions_mm)
            departures = light_vectors(lights, points_mm) - vectors
    solved = np.einsum("pil,pl->pi", np.linalg.pinv(vectors + departures), light)
    assert lights.strengths is not None
    lights = replace(lights, strengths=lights.strengths / lights.strengths.mean())
    return float(np.median(degrees_between(solved, normals))), lights, float(-centre_mm[2])


def _samples(shots: Shots, pose: Pose) -> _Samples:
    mean = mean_face()
    points_mm = points_of(mean.height_mm)
    pixels = pose.project(points_mm)

    def on_grid(images: Array) -> Array:
        return np.dstack([cv2.remap(each.astype(np.float32), pixels, None, cv2.INTER_LINEAR) for each in images])

    on_face = (mean.region > 0.9) & ((pixels >= 0) & (pixels <= np.subtract(shots.shape[::-1], 1))).all(-1)
    on_face[::2] = on_face[:, ::2] = False
    if not on_face.any() or on_grid(shots.clipped)[on_face].mean(0).max() > _MOST_CLIPPED:
        raise CalibrationError("the face is overexposed; lower the exposure or move the lamps back")
    # One picture tells a nod poorly, and the person was asked to look at the camera: believe each by half.
    rotation = pose.rotation @ cv2.Rodrigues(np.radians([pose.pitch_deg / 2, 0.0, 0.0]))[0]
    return _Samples(
        blurred(on_grid(shots.images), _BLUR)[on_face],
        points_mm[on_face] @ rotation.T + pose.position_mm,
        blurred(mean.normals, _BLUR)[on_face] @ rotation.T,
        blurred(mean.albedo, _BLUR)[on_face],
    )
