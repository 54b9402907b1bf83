"""Rough lights without a ball: a face stands in for one. See `core.workflows.lamps.fit` for the method."""

from dataclasses import replace

import numpy as np

from trilume.calibration.lights.parameters import FACE
from trilume.calibration.lights.result import (
    LightCalibration,
    judged,
    level_with_lens,
    relative,
    typical_camera,
)
from trilume.calibration.lights.robust import robust_fit
from trilume.calibration.lights.shots import Shots
from trilume.core.arrays import Array, degrees_between, unit
from trilume.core.captures.capture import Capture
from trilume.core.captures.lights import Lights
from trilume.core.captures.response import Response
from trilume.core.captures.shading import Shading
from trilume.core.errors import CalibrationError
from trilume.core.faces.alignment.pose import Pose
from trilume.core.filters import resized
from trilume.core.workflows.lamps.fit import FaceCells, LampFit, face_cells, fit_lamps, moved


def calibrate_from_face(shots: Shots) -> LightCalibration:
    """Lights from a face that looks at the camera. They are near, unless its shading shows that they are not."""
    if shots.camera is None:
        shots = replace(shots, camera=typical_camera(shots.shape[::-1]), lens_guessed=True)
    pose = frontal_pose(shots)
    if pose is None:
        raise CalibrationError("no face was found; sit in the middle of the picture and look at the camera")
    # Undoing the head's movement between frames takes some idea of the lights.
    cells = cells_of(shots, pose, None)
    start = _linear_fit(cells, shots)
    _check_spread(start, cells.likeness > FACE.least_likeness)
    start, lights, fit = _fitted(cells_of(shots, pose, start), start)
    cells = cells_of(shots, refined_pose(shots, lights) or pose, start)
    start, lights, fit = _fitted(cells, start)
    _check_spread(start, fit.departure_mm < FACE.worst_departure_mm)
    rough = "These lights are rough: usually 3 to 6 degrees off. Passing faces improve them; a ball measures them."
    report = judged(lights, [f"The face comes out {fit.departure_mm:.1f} mm from an average one."], [rough])
    guess = shots.camera if shots.lens_guessed else None
    return LightCalibration(lights, report, float(-cells.centre_mm[2]), rough=True, guessed_camera=guess)


def _fitted(cells: FaceCells, start: Lights) -> tuple[Lights, Lights, LampFit]:
    """The best lights as the middle of the face sees them, the same at their ranges, and the fit."""

    def lights_of(change: Array) -> Lights:
        return level_with_lens(moved(start, change[:-1], cells.centre_mm), cells.centre_mm, nearness_of(change[-1]))

    fit = fit_lamps(cells, lights_of, np.r_[np.full(3 * len(start), FACE.lamp_doubt), FACE.nearness_doubt], rounds=20)
    seen = moved(start, fit.change[:-1], cells.centre_mm)
    assert seen.strengths is not None
    seen = replace(seen, strengths=relative(seen.strengths))
    return seen, lights_of(fit.change) if nearness_of(fit.change[-1]) > FACE.distant else seen, fit


def refined_pose(shots: Shots, lights: Lights) -> Pose | None:
    """The pose that recognition finds under these lights. It goes by the features' relief, and is several times surer
    than one from the picture alone.
    """
    from trilume.core.faces.examination import examine  # its kernels are slow to import

    frames = np.rint(shots.images.clip(0, 1) * 60_000).astype(np.uint16)
    camera = shots.camera and replace(shots.camera, distortion=np.zeros(5))
    face = examine(Capture(frames, lights, None, camera, Response("linear"))).face
    return face.pose if face else None


def nearness_of(change: float) -> float:
    """The `nearness` of `level_with_lens`, as an unknown of a fit: 1 at 0, and always from 0 to `FACE.nearest`."""
    return float(FACE.nearest / (1 + (FACE.nearest - 1) * np.exp(-change * FACE.nearest / (FACE.nearest - 1))))


def frontal_pose(shots: Shots) -> Pose | None:
    """The pose of the face in view, if there is one. It has to look at the camera."""
    from trilume.core.faces.detection.preview import detect_face  # its kernels are slow to import

    looks = shots.images.mean(0) + shots.ambient, shots.images.mean(0), *(shots.images[:3] + shots.ambient)
    pose = next(filter(None, (detect_face(look, shots.camera) for look in looks)), None)
    if pose and max(abs(pose.yaw_deg), abs(pose.pitch_deg)) > FACE.most_turn_deg:
        raise CalibrationError("the face is turned away; look straight at the camera")
    return pose


def cells_of(shots: Shots, pose: Pose, lights: Lights | None) -> FaceCells:
    """The face as `fit_lamps` takes it. With `lights`, its movement between the frames is undone."""
    if shots.clipped[:, *pose.box.within(shots.shape).slices].mean((1, 2)).max() > FACE.most_clipped:
        raise CalibrationError("the face is overexposed; lower the exposure or move the lamps back")
    images = shots.images
    if lights is not None and lights.flat_field is not None:
        images = images / [resized(gain.astype(np.float32), shots.shape[::-1]) for gain in lights.flat_field]
    shading = Shading(images, shots.clipped, lights or Lights(np.zeros((len(images), 3))), shots.camera)
    cells = face_cells(shading, pose, register=lights is not None)
    if cells is None:
        raise CalibrationError("too little of the face is lit and in view; sit in the middle of the picture")
    return cells


def _linear_fit(cells: FaceCells, shots: Shots) -> Lights:
    """The distant lights under which the mean face looks most like this one."""
    if cells.sound.mean(0).min() < FACE.least_lit:
        label = shots.labels[cells.sound.mean(0).argmin()]
        raise CalibrationError(f"{label}: it hardly lights the face; is it on, and in front of you?")
    design = cells.normals * cells.albedo[:, None]
    vectors = [robust_fit(design[lit], light[lit]) for lit, light in zip(cells.sound.T, cells.light.T, strict=True)]
    return Lights(unit(np.array(vectors)), relative(np.linalg.norm(vectors, axis=1)))


def _check_spread(lights: Lights, facelike: bool = True) -> None:
    if not facelike or degrees_between(lights.directions[:, None], lights.directions).max() < FACE.least_apart_deg:
        raise CalibrationError(
            "the lamps do not shade this as a face; use your own, keep still, and spread the lamps around the camera"
        )
