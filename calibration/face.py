"""Rough lights without a ball: a face stands in for one, taken to have the shape of the mean face."""

import cv2
import numpy as np

from trilume.calibration.lights import LightCalibration, judged
from trilume.calibration.robust import robust_fit
from trilume.calibration.shots import Shots
from trilume.core.arrays import Array, degrees_between, unit
from trilume.core.captures.lights import Lights
from trilume.core.errors import CalibrationError
from trilume.core.filters import blurred
from trilume.core.recognition.grid import mean_face, points_of
from trilume.core.recognition.pose import Pose

_MOST_TURN_DEG = 25
_BLUR = 2.5  # grid cells: faces agree in their broad shape only
_SHADOW = 0.08  # of the brightest lamp at that point
_LEAST_LIT = 0.25
_MOST_CLIPPED = 0.2
_LEAST_APART_DEG = 10
_WORST_MISFIT_DEG = 25


def calibrate_from_face(shots: Shots) -> LightCalibration:
    """Directions and strengths from a face that looks at the camera."""
    from trilume.core.recognition.finding import sight_face  # its kernels are slow to import

    pose = sight_face(shots.images.mean(0) + shots.ambient, shots.camera)
    if pose is None:
        raise CalibrationError("no face was found; sit in the middle of the picture and look at the camera")
    if max(abs(pose.yaw_deg), abs(pose.pitch_deg)) > _MOST_TURN_DEG:
        raise CalibrationError("the face is turned away; look straight at the camera")
    light, normals, albedo = _samples(shots, pose)
    vectors = []
    for lamp, label in enumerate(shots.labels):
        lit = light[:, lamp] > np.maximum(_SHADOW * light.max(1), 0)
        if lit.mean() < _LEAST_LIT:
            raise CalibrationError(f"{label}: it hardly lights the face; is it on, and in front of you?")
        vectors.append(robust_fit((normals * albedo[:, None])[lit], light[lit, lamp]))
    directions, strengths = unit(np.array(vectors)), np.linalg.norm(vectors, axis=1)
    misfit_deg = np.median(degrees_between(light @ np.linalg.pinv(vectors).T, normals))
    if degrees_between(directions[:, None], directions).max() < _LEAST_APART_DEG or misfit_deg > _WORST_MISFIT_DEG:
        raise CalibrationError(
            "the lamps do not shade this as a face; use your own, keep still, and spread the lamps around the camera"
        )
    lights = Lights(directions, strengths / strengths.mean())
    rough = "These lights are rough, and may be 10 degrees off. A ball measures them properly."
    report = judged(lights, [f"The face's normals are {misfit_deg:.0f} degrees from an average face's."], [rough])
    return LightCalibration(lights, report, pose.distance_mm if shots.camera else None, rough=True)


def _samples(shots: Shots, pose: Pose) -> tuple[Array, Array, Array]:
    """For points all over the face: the light from each lamp, and the mean face's normal and albedo."""
    mean = mean_face()
    pixels = pose.project(points_of(mean.height_mm))

    def on_grid(images: Array) -> Array:
        return np.dstack(
            [cv2.remap(image.astype(np.float32), *cv2.split(pixels), cv2.INTER_LINEAR) for image in images]
        )

    on_face = (mean.region > 0.9) & ((pixels >= 0) & (pixels <= np.subtract(shots.shape[::-1], 1))).all(-1)
    if not on_face.any() or on_grid(shots.clipped)[on_face].mean(0).max() > _MOST_CLIPPED:
        raise CalibrationError("the face is overexposed; lower the exposure or move the lamps back")
    # One picture tells a nod poorly, and the person was asked to look at the camera: believe each by half.
    level = cv2.Rodrigues(np.radians([pose.pitch_deg / 2, 0.0, 0.0]))[0]
    normals = blurred(mean.normals, _BLUR) @ (pose.rotation @ level).T
    return blurred(on_grid(shots.images), _BLUR)[on_face], normals[on_face], blurred(mean.albedo, _BLUR)[on_face]
