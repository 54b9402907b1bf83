"""Lights from a ball that was seen in one place or in several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trilume.calibration.lights.balls import WORST_MISFIT, BallSighting
from trilume.calibration.lights.chrome import highlight_flux, reflections
from trilume.calibration.lights.lambertian import fit_matte, suspect_response
from trilume.calibration.lights.positions import subject_of, triangulated
from trilume.calibration.lights.result import LightCalibration, directions_from, judged
from trilume.calibration.lights.sphere import Sphere
from trilume.core.arrays import Array, unit
from trilume.core.captures.lights import Lights
from trilume.core.errors import CalibrationError, InputError

_GOOD_MISFIT = 0.05
_GOOD_RADIUS_PX = 30
_GOOD_RIM = 0.6
_GOOD_STRENGTH_SPREAD = 0.05


class _Reading(NamedTuple):
    """What a ball in one place says of each lamp. Lengths are in radii of the ball."""

    centre: Array
    points: Array
    directions: Array
    brightness: Array | None
    misfit: float


def calibrate_lights(
    sightings: Sequence[BallSighting], diameter_mm: float | None = None, positions_mm: Array | None = None
) -> LightCalibration:
    """Directions and strengths from the first place, which is where a face will be.

    Near lamps also get positions: those given, or, with a calibrated camera and the ball's diameter, where the lines
    of sight from several places cross.
    """
    if not sightings:
        raise CalibrationError("the ball has not been seen yet")
    if len({len(sighting.shots.images) for sighting in sightings}) > 1:
        raise InputError("each place of the ball needs one image for each lamp")
    if diameter_mm is not None and not 5 <= diameter_mm <= 1000:
        raise InputError(f"give the ball's diameter in millimetres, from 5 to 1000, not {diameter_mm:g}")
    radius_mm = diameter_mm / 2 if diameter_mm and all(each.shots.camera for each in sightings) else None
    readings = [_read(sighting) for sighting in sightings]
    findings, warnings = [], _outline_warnings(sightings)
    spots_mm = [reading.centre * radius_mm for reading in readings] if radius_mm else []
    if positions_mm is not None:
        spots_mm = [subject_of(positions_mm, reading.directions) for reading in readings]
    elif radius_mm and len(readings) > 1 and (crossed := _crossed(readings, radius_mm)):
        # Once the lamps' distances are roughly known, the shading gives finer directions.
        crossed = _crossed(_read_near(sightings, spots_mm, crossed[0], radius_mm), radius_mm) or crossed
        positions_mm = crossed[0]
        findings.append(f"The lines of sight from {len(readings)} places meet to within {crossed[1]:.1f} degrees.")
    elif len(readings) > 1:
        cause = (
            "the ball moved too little, or they are far"
            if radius_mm
            else "that takes a calibrated camera and the ball's diameter"
        )
        warnings.append(f"The lamps' positions were not found: {cause}. They are taken as distant.")
    else:
        findings.append("The lamps are taken as distant. Nearer than 2 m, give their positions or more ball places.")

    distance_mm = float(-spots_mm[0][2]) if spots_mm else None
    if positions_mm is None or distance_mm is None:
        directions, brightness = readings[0].directions, [readings[0].brightness]
    else:
        if radius_mm:
            readings = _read_near(sightings, spots_mm, positions_mm, radius_mm)
        directions = directions_from(positions_mm, distance_mm)
        brightness = [
            None if reading.brightness is None else reading.brightness * ((positions_mm - spot) ** 2).sum(1)
            for reading, spot in zip(readings, spots_mm, strict=True)
        ]
    strengths, doubts = _strengths([each for each in brightness if each is not None])
    if distance_mm:
        findings.append(f"The ball was {distance_mm:.0f} mm from the lens; that is where faces belong.")
    if misfit := max(reading.misfit for reading in readings):
        findings.append(f"The ball's shading fits to {misfit:.1%}.")
    if misfit > _GOOD_MISFIT:
        warnings.append(
            "The ball is not evenly matte, or stray light falls on it; a chrome ball gives surer directions."
        )
    lights = Lights(directions, strengths, positions_mm)
    return LightCalibration(lights, judged(lights, findings, warnings + doubts), distance_mm)


def _read(sighting: BallSighting, distances: Array | None = None) -> _Reading:
    shots, outline = sighting.shots, sighting.outline
    sphere = Sphere.outlined(outline, shots.camera, shots.shape)
    if sighting.highlights is not None:
        highlights = np.asarray(sighting.highlights, float)
        points, directions = reflections(sphere, highlights)
        return _Reading(sphere.centre, points, directions, highlight_flux(shots, outline, highlights), 0)
    vectors, misfits = fit_matte(shots, outline, distances)
    if distances is None and (cause := suspect_response(shots, outline)):
        raise CalibrationError(cause)
    if np.median(misfits) > WORST_MISFIT or misfits.max() > 2 * WORST_MISFIT:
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
        return None, [
            "Strengths could not be read from the highlights. The flat field step or a matte ball gives them."
        ]
    ratios = np.array([each / each.mean() for each in brightness])
    strengths = ratios[0]
    spread = np.abs(ratios / strengths - 1).max()
    uneven = (
        f"Strengths differ by {spread:.0%} between the ball's places; the beams are narrow. "
        "Diffuse them or use a chrome ball, and take a flat field."
    )
    return strengths, [uneven] if spread > _GOOD_STRENGTH_SPREAD else []


def _outline_warnings(sightings: Sequence[BallSighting]) -> list[str]:
    warnings = []
    if min(sighting.outline.radius for sighting in sightings) < _GOOD_RADIUS_PX:
        warnings.append("The ball is small in the picture; a larger one gives surer directions.")
    if min(sighting.rim_share for sighting in sightings) < _GOOD_RIM:
        warnings.append("Much of the ball's outline is lost against the background; check it, or mark it yourself.")
    return warnings
