"""`trilume calibrate lights`, `face`, `positions` and `flat-field`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trilume.app.cli import output
from trilume.app.cli.calibrate.steps import (
    Destination,
    Numbers,
    asked_distance,
    images_argument,
    live_option,
    output_option,
    profile_option,
)
from trilume.app.cli.calibrate.trial import take_test_scan
from trilume.app.cli.options import PATH, camera_option, json_option, lamps_option, response_option

if TYPE_CHECKING:
    from trilume.calibration import BallKind, Guide, LightCalibration, Shots
    from trilume.core import Camera

sphere_option = click.option("--sphere", type=click.Choice(["chrome", "matte"]), help="The kind of ball.")
diameter_option = click.option(
    "--diameter",
    type=click.FloatRange(5, 1000),
    metavar="MM",
    help="The ball's diameter; with a calibrated camera it locates near lamps.",
)
distance_option = click.option(
    "--distance",
    type=click.FloatRange(100, 20_000),
    metavar="MM",
    help="From the lens to the middle of the ball; it stands in for a calibrated camera.",
)
_ambient_option = click.option(
    "--ambient",
    "ambients",
    type=PATH,
    multiple=True,
    metavar="IMAGE",
    help="The frame with all lamps off, if not an `ambient.*` beside the images.",
)
_lp_option = output_option("Write the directions as an .lp file, and all else that was measured to FILE.json.")


@click.command()
@images_argument
@sphere_option
@click.option(
    "--mask", "masks", type=PATH, multiple=True, metavar="IMAGE", help="The ball in white, if it is not found."
)
@click.option(
    "--outline",
    "outlines",
    type=Numbers("320,240,80", float),
    multiple=True,
    metavar="X,Y,RADIUS",
    help="Or its centre and radius in pixels.",
)
@_ambient_option
@diameter_option
@distance_option
@click.option(
    "--places",
    type=click.IntRange(1, 20),
    metavar="N",
    help="The ball stood in N places. Give all the images of one, then of the next; repeat --mask and --ambient alike.",
)
@camera_option
@lamps_option
@response_option
@_lp_option
@live_option
@profile_option
@json_option
def lights(
    images: tuple[Path, ...],
    sphere: BallKind | None,
    masks: tuple[Path, ...],
    outlines: tuple[tuple[float, float, float], ...],
    ambients: tuple[Path, ...],
    diameter: float | None,
    distance: float | None,
    places: int | None,
    camera: Path | None,
    lamps: Path | None,
    response: str | None,
    path: Path | None,
    live: bool,
    profile: str | None,
    as_json: bool,
) -> None:
    """Measure the lights with a ball, from one image for each lamp."""
    from trilume.calibration import Outline, calibrate_lights, sight_marked_ball
    from trilume.core.captures import read_lamps

    if sphere is None:
        raise click.UsageError("say which ball it is, with --sphere chrome or --sphere matte")
    destination = Destination.of_step(profile, images, live, elsewhere=bool(path or as_json))
    positions_mm = read_lamps(lamps) if lamps else None
    marks: list[Path | Outline] = [*masks, *(Outline(*outline) for outline in outlines)]
    if live:
        _refuse_file_options(ambients, camera, response)
        with destination.guide() as guide:
            (mark,) = _one_each(marks, 1, "--mask or --outline")
            distance = distance or asked_distance(guide, positions_mm is not None)
            result = guide.lights(sphere, diameter, positions_mm, places, mark, distance)
            return _deliver_live(destination, guide, result, path, as_json)
    groups = _groups([image for image in images if image not in masks], places or 1, ambients)
    sightings = [
        sight_marked_ball(_read(group, ambient, camera, response, destination), sphere, mark)
        for (group, ambient), mark in zip(groups, _one_each(marks, len(groups), "--mask or --outline"), strict=True)
    ]
    result = calibrate_lights(sightings, diameter, positions_mm, distance)
    return _deliver(destination, result, groups[0][0], sightings[0].shots.camera, path, as_json)


@click.command()
@images_argument
@_ambient_option
@camera_option
@response_option
@_lp_option
@live_option
@profile_option
@json_option
def face(
    images: tuple[Path, ...],
    ambients: tuple[Path, ...],
    camera: Path | None,
    response: str | None,
    path: Path | None,
    live: bool,
    profile: str | None,
    as_json: bool,
) -> None:
    """Estimate the lights roughly from your own face, with no ball."""
    from trilume.calibration import calibrate_from_face

    destination = Destination.of_step(profile, images, live, elsewhere=bool(path or as_json))
    if live:
        _refuse_file_options(ambients, camera, response)
        with destination.guide() as guide:
            return _deliver_live(destination, guide, guide.face(), path, as_json)
    ((group, ambient),) = _groups(images, 1, ambients)
    shots = _read(group, ambient, camera, response, destination)
    return _deliver(destination, calibrate_from_face(shots), group, shots.camera, path, as_json)


@click.command()
@click.argument("lamps", type=PATH, metavar="FILE")
@click.option("--distance", type=float, metavar="MM", help="From the lens to the face, if the profile does not say.")
@click.option("--moved", is_flag=True, help="The lamps have moved: do not check against the profile's lights.")
@profile_option
def positions(lamps: Path, distance: float | None, moved: bool, profile: str | None) -> None:
    """Take the lamps' positions from a file of measurements.

    It has one `x y z` row for each lamp, in mm from the lens: x to the right of the picture, y up, and z away from
    the face.
    """
    from trilume.calibration import lights_from_tape
    from trilume.core.captures import read_lamps

    destination = Destination(profile)
    known = destination.profile
    assert known is not None
    distance = known.distance_mm if distance is None else distance
    if distance is None:
        raise click.UsageError("say how far from the lens a face will be, with --distance")
    destination.deliver(lights_from_tape(known, read_lamps(lamps), distance, moved))


@click.command("flat-field")
@images_argument
@_ambient_option
@response_option
@live_option
@profile_option
def flat_field(
    images: tuple[Path, ...], ambients: tuple[Path, ...], response: str | None, live: bool, profile: str | None
) -> None:
    """Measure uneven beams on a white card that fills the frame."""
    from trilume.calibration import flat_field_for

    destination = Destination.of_step(profile, images, live)
    known = destination.profile
    assert known is not None
    if live:
        _refuse_file_options(ambients, response)
        with destination.guide() as guide:
            return destination.deliver(guide.flat_field())
    ((group, ambient),) = _groups(images, 1, ambients)
    shots = _read(group, ambient, None, response, destination)
    return destination.deliver(flat_field_for(known, shots))


def _refuse_file_options(*given: object) -> None:
    if any(given):
        raise click.UsageError("--ambient, --camera and --response describe image files; --live uses the profile")


def _one_each(values: Sequence[Any], places: int, option: str) -> Sequence[Any]:
    if values and len(values) != places:
        raise click.UsageError(f"give {option} once for each place of the ball: {places}, not {len(values)}")
    return values or [None] * places


def _groups(images: Sequence[Path], places: int, ambients: Sequence[Path]) -> list[tuple[list[Path], Path | None]]:
    """Each place's lit images and its ambient frame, which a wildcard may have put among them."""
    from trilume.core.captures import entries, find_ambient

    folders = {image.parent for image in images if image.parent.is_dir()}
    beside = {} if ambients else {folder: find_ambient(folder, entries(folder)) for folder in folders}
    lit = [image for image in images if image not in ambients and image != beside.get(image.parent)]
    if not lit or len(lit) % places:
        raise click.UsageError(f"{len(lit)} lit images do not make {places} equal group{'s' * (places > 1)}")
    count = len(lit) // places
    groups = [lit[start : start + count] for start in range(0, len(lit), count)]
    given = _one_each(ambients, places, "--ambient")
    return [(group, ambient or beside.get(group[0].parent)) for group, ambient in zip(groups, given, strict=True)]


def _read(
    images: list[Path], ambient: Path | None, camera: Path | None, response: str | None, destination: Destination
) -> Shots:
    """The options overrule what the profile knows of the camera."""
    from trilume.calibration import read_shots
    from trilume.core.captures import read_camera

    profile = destination.profile
    known = profile.response if profile and profile.response.name != "srgb" else None  # sRGB is only the default
    lens = read_camera(camera) if camera else profile.measured_camera if profile else None
    shots = read_shots(images, ambient, response=response or known, camera=lens)
    output.response(shots.response.name, ambient)
    return shots


def _deliver_live(
    destination: Destination, guide: Guide, result: LightCalibration, path: Path | None, as_json: bool
) -> None:
    """Lights that leave something unknown go straight on to the test scan. If that fails, they are kept unfinished."""
    guide.rig.profile = profile = result.applied(guide.rig.profile)
    if profile.unknowns:
        try:
            scan = take_test_scan(guide)
        except BaseException:
            destination.deliver(result, _facts(result) if as_json else None)
            raise
        result = scan.completing(result)
    _deliver(destination, result, [], profile.camera, path, as_json)


def _deliver(
    destination: Destination,
    result: LightCalibration,
    images: list[Path],
    camera: Camera | None,
    path: Path | None,
    as_json: bool,
) -> None:
    from trilume.core.captures import write_lp, write_lp_companion

    found = result.lights
    if path:
        names = [image.name for image in images] or [f"light{lamp + 1}.png" for lamp in range(len(found))]
        write_lp(path, names, found.directions)
        if companion := write_lp_companion(path, found, result.guessed_camera or camera):
            output.note(f"An .lp file holds directions only; keep {companion} beside it for the rest.")
        if "ranges" in result.unknowns:
            output.note("It takes the lamps as distant. Nearer than 2 m, give --lamps or more places of the ball.")
    destination.deliver(result, _facts(result) if as_json else None)


def _facts(result: LightCalibration) -> dict[str, Any]:
    found = result.lights
    arrays = {"directions": found.directions, "strengths": found.strengths, "positions_mm": found.positions_mm}
    return {**{key: None if array is None else array.tolist() for key, array in arrays.items()}, "rough": result.rough}
