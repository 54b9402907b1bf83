"""Estimate what a way of calibrating left unknown, from the face or the matte ball of the test scan."""

from dataclasses import replace

import numpy as np

from trilume.calibration.lights.balls.lambertian import fit_lambertian
from trilume.calibration.lights.balls.sighting import BallSighting
from trilume.calibration.lights.balls.sphere import Sphere
from trilume.calibration.lights.face import cells_of, nearness_of, refined_pose
from trilume.calibration.lights.parameters import FACE
from trilume.calibration.lights.result import lens_of, level_with_lens, relative, spot_of, zoomed
from trilume.calibration.lights.shots import Shots
from trilume.core.arrays import Array
from trilume.core.captures.lights import Lights
from trilume.core.devices.profile import Profile, Unknown
from trilume.core.errors import CalibrationError
from trilume.core.faces.alignment.pose import Pose
from trilume.core.workflows.lamps.fit import PARAMETERS, fit_lamps


def unknowns_of(profile: Profile) -> set[Unknown]:
    """Those that it lists, and those of a profile that takes its lamps as equal or distant with nothing to show it."""
    assert profile.lights is not None
    unknowns = set(profile.unknowns)
    if profile.lights.strengths is None:
        unknowns.add("strengths")
    if profile.lights.positions_mm is None and profile.baseline_deg is None and profile.lights.flat_field is None:
        unknowns.add("ranges")
    return unknowns


def completed_by_face(profile: Profile, shots: Shots, pose: Pose) -> Profile:
    """The profile with no unknowns left, from a face that is where the ball was, or where the tape said."""
    unknowns, spot_mm, camera, start = unknowns_of(profile), spot_of(profile), lens_of(profile), profile.lights
    assert start is not None
    near = level_with_lens(start, spot_mm) if "ranges" in unknowns else start
    pose = refined_pose(shots, near) or pose
    farther = (pose.distance_mm + FACE.face_middle_mm) / -spot_mm[2]
    if unknowns & {"focal_length", "scale"} and not 1 / FACE.most_zoom < farther < FACE.most_zoom:
        raise CalibrationError("the face is not where the lights were calibrated for; give every length in millimetres")
    # A face's size gives its distance over the focal length. Where both were guessed, each takes half of the change.
    guesses = len(unknowns & {"focal_length", "scale"})
    zoom = farther ** (-1 / guesses) if "focal_length" in unknowns else 1
    scale = farther ** (1 / guesses) if "scale" in unknowns else 1
    pose = replace(pose, position_mm=pose.position_mm * [1, 1, zoom], camera=zoomed(pose.camera, zoom))
    camera, shots = zoomed(camera, zoom), replace(shots, camera=pose.camera)
    spot_mm = spot_mm * scale
    start = start if start.positions_mm is None else replace(start, positions_mm=start.positions_mm * scale)
    strengths = np.ones(len(start)) if start.strengths is None else start.strengths

    def lights_of(change: Array, distant: float = 0) -> Lights:
        lights = replace(start, strengths=relative(strengths * np.exp(change[:-1] * ("strengths" in unknowns))))
        if "ranges" in unknowns and nearness_of(change[-1]) > distant:
            return level_with_lens(lights, spot_mm, nearness_of(change[-1]))
        return lights

    change = np.zeros(len(start) + 1)
    if unknowns & {"strengths", "ranges"}:
        doubts = np.r_[np.full(len(start), FACE.lamp_doubt), FACE.nearness_doubt]
        # With the directions known, the shading fixes the tilt better than the pose does.
        tuned = replace(PARAMETERS, pose_error=FACE.loose_pose)
        fit = fit_lamps(cells_of(shots, pose, lights_of(change)), lights_of, doubts, 20, tuned)
        if fit.misfit > FACE.close_misfit:  # But only while it fits closely, which real skin often does not.
            tuned = replace(PARAMETERS, pose_error=FACE.firm_pose, share_error=FACE.loose_shares)
        else:
            change = fit.change
            pose = refined_pose(shots, lights_of(change)) or pose
        change = fit_lamps(cells_of(shots, pose, lights_of(change)), lights_of, doubts, 20, tuned).change
    guessed = profile.measured_camera is None
    return _finished(replace(profile, camera=camera, lens_guessed=guessed), lights_of(change, FACE.distant), spot_mm)


def completed_by_ball(profile: Profile, ball: BallSighting) -> Profile:
    """The same from a matte ball, for a rig that scans objects. A ball has no usual size, so no length changes."""
    unknowns, spot_mm, lights = unknowns_of(profile), spot_of(profile), profile.lights
    assert lights is not None
    centre = Sphere.outlined(ball.outline, ball.shots.camera, ball.shots.shape).centre
    radius_mm = spot_mm[2] / centre[2]
    near = level_with_lens(lights, spot_mm) if "ranges" in unknowns else lights
    ranges = np.full(len(lights), 1e6)
    fit = fit_lambertian(ball.shots, ball.outline, ranges)
    if near.positions_mm is not None:
        near_ranges = np.linalg.norm(near.positions_mm / radius_mm - centre, axis=1)
        near_fit = fit_lambertian(ball.shots, ball.outline, near_ranges)
        if near is lights or fit.misfits.mean() > FACE.clearly_better * near_fit.misfits.mean():
            lights, ranges, fit = near, near_ranges, near_fit
    if "strengths" in unknowns:
        lights = replace(lights, strengths=relative(np.linalg.norm(fit.vectors, axis=1) * ranges**2))
    guessed = profile.measured_camera is None
    return _finished(replace(profile, camera=lens_of(profile), lens_guessed=guessed), lights, spot_mm)


def _finished(profile: Profile, lights: Lights, spot_mm: Array) -> Profile:
    return replace(profile, lights=lights, distance_mm=float(-spot_mm[2]), unknowns=(), ball_mm=None)
