"""Lights from a ball that was seen in one place or in several."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trilume.calibration.lights.balls.chrome import highlight_flux, reflections
from trilume.calibration.lights.balls.lambertian import fit_lambertian, suspect_response
from trilume.calibration.lights.balls.parameters import MEASUREMENT, SIGHTING
from trilume.calibration.lights.balls.sighting import BallSighting
from trilume.calibration.lights.balls.sphere import Sphere
from trilume.calibration.lights.parameters import LAYOUT
from trilume.calibration.lights.positions import subject_of, triangulated
from trilume.calibration.lights.result import (
    USUAL_DISTANCE_MM,
    LightCalibration,
    directions_from,
    judged,
    relative,
    zoomed,
)
from trilume.core.arrays import Array, degrees_between, unit
from trilume.core.captures.lights import Lights
from trilume.core.devices.profile import Unknown
from trilume.core.errors import CalibrationError, InputError


class _Reading(NamedTuple):
    """What a ball in one place says of each lamp. Lengths are in radii of the ball."""

    centre: Array
    points: Array
    directions: Array
    brightness: Array | None
    misfit: float


def calibrate_lights(
    sightings: Sequence[BallSighting],
    diameter_mm: float | None = None,
    positions_mm: Array | None = None,
    distance_mm: float | None = None,
) -> LightCalibration:
    """Directions and strengths from the first place, which is where a face will be, `distance_mm` from the lens.

    Near lamps also get positions: those given or, with a calibrated camera, where the lines of sight from several
    places cross. Whatever stays open is listed in the result's `unknowns`.
    """
    _check(sightings, diameter_mm, distance_mm)
    measured_lens = all(each.shots.camera and not each.shots.lens_guessed for each in sightings)
    first = sightings[0]
    unknowns: list[Unknown] = []
    if positions_mm is not None:
        distance_mm = float(-subject_of(positions_mm, _read(first).directions)[2])
    if first.shots.lens_guessed and distance_mm and diameter_mm:
        sightings = _refocused(sightings, 2 * distance_mm / diameter_mm)
    elif not measured_lens:
        unknowns.append("focal_length")
    camera = sightings[0].shots.camera
    readings = [_read(sighting) for sighting in sightings]
    if camera and diameter_mm and measured_lens:
        radius_mm = diameter_mm / 2
    else:
        radius_mm = (distance_mm or USUAL_DISTANCE_MM) / -readings[0].centre[2]
        unknowns += [] if distance_mm else ["scale"]
    spots_mm = [reading.centre * radius_mm for reading in readings]

    findings, warnings, far = [], _outline_warnings(sightings), False
    if first.shots.lens_guessed and "scale" in unknowns:
        warnings.append("With no calibrated lens, the ball's distance is a guess. Measure it from the lens.")
    if first.mistaken:
        findings.append(f"The ball turned out to be {first.kind}.")
    if positions_mm is not None:
        spots_mm = [subject_of(positions_mm, reading.directions) for reading in readings]
    elif measured_lens and len(readings) > 1 and (crossed := _crossed(readings, radius_mm)):
        # Once the lamps' distances are roughly known, the shading gives finer directions.
        crossed = _crossed(_read_near(sightings, spots_mm, crossed[0], radius_mm), radius_mm) or crossed
        positions_mm = crossed[0]
        findings.append(f"The lines of sight from {len(readings)} places meet to within {crossed[1]:.1f} degrees.")
    elif far := measured_lens and _parallel(readings):
        findings.append("The lamps look the same from each place, so they are distant.")
    else:
        unknowns.append("ranges")
        findings.append("How far away the lamps are is not known yet.")
        if len(readings) > 1:
            cause = "the ball moved too little" if measured_lens else "that takes a calibrated camera"
            warnings.append(f"The lamps' positions were not found: {cause}.")

    distance_mm = float(-spots_mm[0][2])
    if positions_mm is None:
        directions, brightness = readings[0].directions, [readings[0].brightness]
    else:
        if camera:
            readings = _read_near(sightings, spots_mm, positions_mm, distance_mm / -readings[0].centre[2])
        directions = directions_from(positions_mm, distance_mm)
        brightness = [
            None if reading.brightness is None else reading.brightness * ((positions_mm - spot) ** 2).sum(1)
            for reading, spot in zip(readings, spots_mm, strict=True)
        ]
    strengths, doubts = _strengths([each for each in brightness if each is not None])
    if strengths is None:
        unknowns.append("strengths")
        findings.append("The highlights do not show how strong the lamps are.")
    elif first.shots.response_guessed:
        unknowns.append("strengths")
        findings.append("With no measured tone curve, the strengths are only a start.")
    if "scale" not in unknowns:
        findings.append(f"The ball was {distance_mm:.0f} mm from the lens; that is where faces belong.")
    if misfit := max(reading.misfit for reading in readings):
        findings.append(f"The ball's shading fits to {misfit:.1%}.")
    if misfit > MEASUREMENT.good_misfit:
        warnings.append(
            "The ball is not evenly matte, or stray light falls on it; a chrome ball gives surer directions."
        )
    lights = Lights(directions, strengths, positions_mm)
    return LightCalibration(
        lights,
        judged(lights, findings, warnings + doubts),
        distance_mm,
        unknowns=tuple(each for each in unknowns if not (far and each == "scale")),
        ball_mm=spots_mm[0] if "ranges" in unknowns else None,
        guessed_camera=camera if first.shots.lens_guessed else None,
    )


def _check(sightings: Sequence[BallSighting], diameter_mm: float | None, distance_mm: float | None) -> None:
    if not sightings:
        raise CalibrationError("the ball has not been seen yet")
    if len({len(sighting.shots.images) for sighting in sightings}) > 1:
        raise InputError("each place of the ball needs one image for each lamp")
    if diameter_mm is not None and not 5 <= diameter_mm <= 1000:
        raise InputError(f"give the ball's diameter in millimetres, from 5 to 1000, not {diameter_mm:g}")
    if distance_mm is not None and not 100 <= distance_mm <= 20_000:
        raise InputError(f"give the ball's distance in millimetres, from 100 to 20000, not {distance_mm:g}")


def _refocused(sightings: Sequence[BallSighting], distance: float) -> list[BallSighting]:
    """The sightings through a lens that puts the first ball `distance` radii away."""
    first, camera = sightings[0], sightings[0].shots.camera
    assert camera is not None
    for _ in range(3):
        camera = zoomed(camera, distance / -Sphere.outlined(first.outline, camera, first.shots.shape).centre[2])
    if not MEASUREMENT.focal_range[0] < camera.focal_px / min(first.shots.shape) < MEASUREMENT.focal_range[1]:
        raise CalibrationError("the ball's diameter and distance do not suit its size in the picture; give both in mm")
    return [replace(each, shots=replace(each.shots, camera=camera)) for each in sightings]


def _parallel(readings: list[_Reading]) -> bool:
    """Whether the ball moved far enough for lamps near the lens to swing widely, and they hardly did."""
    centres, directions = (np.array(each) for each in zip(*((r.centre, r.directions) for r in readings), strict=True))
    swing_deg = degrees_between(centres[:, None], centres).max()
    seen_deg = degrees_between(directions[:, None], directions).max()
    return bool(swing_deg > MEASUREMENT.wide_swing_deg and seen_deg < LAYOUT.distant * swing_deg)


def _read(sighting: BallSighting, distances: Array | None = None) -> _Reading:
    shots, outline = sighting.shots, sighting.outline
    sphere = Sphere.outlined(outline, shots.camera, shots.shape)
    if sighting.highlights is not None:
        highlights = np.asarray(sighting.highlights, float)
        points, directions = reflections(sphere, highlights)
        return _Reading(sphere.centre, points, directions, highlight_flux(shots, outline, highlights), 0)
    vectors, misfits = fit_lambertian(shots, outline, distances)
    if distances is None and (cause := suspect_response(shots, outline)):
        raise CalibrationError(cause)
    if np.median(misfits) > SIGHTING.worst_misfit or misfits.max() > 2 * SIGHTING.worst_misfit:
        raise CalibrationError(
            f"{shots.labels[misfits.argmax()]}: this is not the shading of a matte ball under one lamp; "
            "check the outline, and darken the room or give a frame with the lamps off"
        )
    centres = np.broadcast_to(sphere.centre, vectors.shape)
    return _Reading(sphere.centre, centres, unit(vectors), np.linalg.norm(vectors, axis=1), float(np.median(misfits)))


def _read_near(
    sightings: Sequence[BallSighting], spots_mm: list[Array], positions_mm: Array, radius_mm: float
) -> list[_Reading]:
    return [
        _read(sighting, np.linalg.norm(positions_mm - spot, axis=1) / radius_mm)
        for sighting, spot in zip(sightings, spots_mm, strict=True)
    ]


def _crossed(readings: list[_Reading], radius_mm: float) -> tuple[Array, float] | None:
    points_mm = np.array([reading.points for reading in readings]) * radius_mm
    return triangulated(points_mm, np.array([reading.directions for reading in readings]))


def _strengths(brightness: list[Array]) -> tuple[Array | None, list[str]]:
    """Those of the first place. Only their ratios are compared with the others', since the exposure may differ."""
    if not brightness:
        return None, []
    ratios = np.array([relative(each) for each in brightness])
    strengths = ratios[0]
    spread = np.abs(ratios / strengths - 1).max()
    uneven = (
        f"Strengths differ by {spread:.0%} between the ball's places; the beams are narrow. "
        "Diffuse them or use a chrome ball, and take a flat field."
    )
    return strengths, [uneven] if spread > MEASUREMENT.good_strength_spread else []


def _outline_warnings(sightings: Sequence[BallSighting]) -> list[str]:
    warnings = []
    if min(sighting.outline.radius for sighting in sightings) < MEASUREMENT.good_radius_px:
        warnings.append("The ball is small in the picture; a larger one gives surer directions.")
    if min(sighting.rim_share for sighting in sightings) < MEASUREMENT.good_rim:
        warnings.append("Much of the ball's outline is lost against the background; check it, or mark it yourself.")
    return warnings
