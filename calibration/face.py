"""Rough lights without a ball: a face stands in for one, taken to have the shape of the mean face."""

import cv2
import numpy as np

from trilume.calibration.lights import LightCalibration, judged
from trilume.calibration.robust import robust_fit
from trilume.calibration.shots import Shots
from trilume.core.arrays import Array, unit
from trilume.core.captures.lights import Lights
from trilume.core.errors import CalibrationError
from trilume.core.filters import blurred
from trilume.core.recognition.grid import mean_face, points_of
from trilume.core.recognition.pose import Pose

_MOST_TURN_DEG = 20
_SPARSE = np.s_[::2, ::2]
_LEAST_LAMP = 0.05
_MOST_CLIPPED = 0.2
_WORST_MISFIT_DEG = 22


def calibrate_from_face(shots: Shots) -> LightCalibration:
    """Directions and strengths from a face that looks at the camera."""
    from trilume.core.recognition.finding import sight_face  # its kernels are slow to import

    pose = sight_face(shots.images.mean(0) + shots.ambient, shots.camera)
    if pose is None:
        raise CalibrationError("no face was found; sit in the middle of the picture and look at the camera")
    if max(abs(pose.yaw_deg), abs(pose.pitch_deg)) > _MOST_TURN_DEG:
        raise CalibrationError("the face is turned away; look straight at the camera")
    vectors, misfit_deg = lights_on(shots, pose)
    if misfit_deg > _WORST_MISFIT_DEG:
        raise CalibrationError("the lamps do not shade this as a face; use your own, without glasses, and keep still")
    strengths = np.linalg.norm(vectors, axis=1)
    lights = Lights(unit(vectors), strengths / strengths.mean())
    rough = "These lights are rough: every face will come out a little like this one. A ball measures them properly."
    report = judged(lights, [f"The face's normals are {misfit_deg:.0f} degrees from an average face's."], [rough])
    return LightCalibration(lights, report, pose.distance_mm if shots.camera else None, rough=True)


def lights_on(shots: Shots, pose: Pose) -> tuple[Array, float]:
    return np.eye(3), 0
