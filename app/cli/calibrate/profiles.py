"""`trilume calibrate rig`, `new`, `profiles` and `use`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trilume.app.cli import output
from trilume.app.cli.calibrate.camera import board_options
from trilume.app.cli.calibrate.lights import diameter_option, distance_option, sphere_option
from trilume.app.cli.calibrate.steps import Numbers, asked_distance, show, terminal_guide
from trilume.app.cli.calibrate.trial import picture_option, take_test_scan
from trilume.app.cli.options import Command, combined, interactive, lamps_option
from trilume.core import CalibrationError, InputError, RetakeError

if TYPE_CHECKING:
    from trilume.calibration import BallKind, Board, Calibration, Guide
    from trilume.core.devices import Profile

_DEVICE_OPTIONS = combined(
    click.option("--name", metavar="NAME|FILE.toml", help="What to call the profile.  [default: the driver's name]"),
    click.option("--driver", metavar="NAME", help="How lamps are switched: firmata, relay, gpio, monitor or hand."),
    click.option(
        "--option",
        "options",
        multiple=True,
        metavar="KEY=VALUE",
        help="For the driver, such as port=COM3 or pins=2,3,4.",
    ),
    click.option("--simulated", is_flag=True, help="Use the simulated rig, which needs no hardware."),
    click.option(
        "--webcam",
        metavar="NAME",
        help="One of the cameras that `trilume doctor` lists, a stream's address or a video file.",
    ),
    click.option(
        "--size", type=Numbers("640x480"), default="640x480", metavar="WxH", help="The frame size to ask for."
    ),
    click.option("--infrared", is_flag=True, help="The lamps are invisible, so the flash limit does not apply."),
    click.option("--replace", is_flag=True, help="Replace a profile of the same name."),
)


def _device_options(command: Command) -> Command:
    """Add the options that choose devices; the command receives them as `profile`, which is not yet calibrated."""

    @wraps(command)
    def with_profile(
        name: str | None,
        driver: str | None,
        options: tuple[str, ...],
        simulated: bool,
        webcam: str | None,
        size: tuple[int, int],
        infrared: bool,
        replace: bool,
        **rest: Any,
    ) -> Any:
        from trilume.app.cli.calibrate.devices import chosen_lamps, chosen_webcam
        from trilume.core.captures import check_writable
        from trilume.core.devices import SIMULATED, Profile, profile_path, read_profile

        driver, lamp_options, count = chosen_lamps(SIMULATED if simulated else driver, options)
        name = name or driver
        check_writable(profile_path(name))
        if profile_path(name).exists() and not replace:
            raise InputError(f"{profile_path(name)}: this profile exists; give another --name, or --replace")
        webcam = SIMULATED if driver == SIMULATED else chosen_webcam(webcam)
        desk: Mapping[str, Any] = {}
        with suppress(InputError):  # Calibrating again must not undo the desk's settings.
            desk = read_profile(profile_path(name)).desk
        return command(profile=Profile(name, webcam, size, driver, lamp_options, count, infrared, desk=desk), **rest)

    return _DEVICE_OPTIONS(with_profile)


@click.command()
@_device_options
@sphere_option
@diameter_option
@distance_option
@lamps_option
@click.option(
    "--lens/--no-lens",
    default=None,
    help="Calibrate the camera with a board.  [default: with --diameter or --lamps, unless --distance is given]",
)
@board_options
@click.option("--flat-field", is_flag=True, help="Add a step with a white card, for uneven beams.")
@picture_option
def rig(
    profile: Profile,
    sphere: BallKind | None,
    diameter: float | None,
    distance: float | None,
    lamps: Path | None,
    lens: bool | None,
    board: Board,
    flat_field: bool,
    picture: Path | None,
) -> None:
    """Make a complete profile from nothing, step by step, and make it the active one. It ends with a test scan.

    \b
    With only a laptop, roughly, from your own face:
      trilume calibrate rig --driver monitor
    With a printed board and a white ball 100 mm across:
      trilume calibrate rig --driver firmata --option port=COM3 --sphere matte --diameter 100
    With no hardware:
      trilume calibrate rig --simulated
    """
    from trilume.calibration import BALL_DIAMETER_MM, as_connected, lights_from_tape
    from trilume.core.captures import read_lamps
    from trilume.core.devices import SIMULATED, profile_path, write_profile

    if profile.lamp_driver == SIMULATED and not (sphere or lamps):
        sphere, diameter = "matte", diameter or BALL_DIAMETER_MM
    if not sphere and (diameter or bool(distance) != bool(lamps)):
        raise click.UsageError("give --sphere for a ball, or both --lamps and --distance for a tape measure alone")
    positions_mm = read_lamps(lamps) if lamps else None
    path = profile_path(profile.name)
    replacing = path.exists()

    def lights(guide: Guide) -> Calibration:
        if sphere:
            return guide.lights(
                sphere, diameter, positions_mm, distance_mm=distance or asked_distance(guide, bool(lamps))
            )
        if positions_mm is not None and distance:
            return lights_from_tape(guide.rig.profile, positions_mm, distance)
        return guide.face()

    with terminal_guide(profile) as guide:
        guide.rig.profile = as_connected(guide.rig)
        _step(guide, "Delay", guide.delay)
        try:
            _step(guide, "Response", guide.response, otherwise="the camera is taken to be sRGB")
            if bool(sphere and (diameter or lamps) and not distance) if lens is None else lens:
                _step(guide, "Camera", lambda: guide.camera(board))
            _step(guide, "Lights", lambda: lights(guide))
            if flat_field:
                _step(guide, "Flat field", guide.flat_field, otherwise="the beams are taken to be even")
            try:
                _step(guide, "Test scan", lambda: take_test_scan(guide, picture))
            except RetakeError as retake:  # Nothing to scan, which matters only if something is left to estimate.
                if guide.rig.profile.unknowns:
                    raise CalibrationError(f"the profile needs a test scan. {retake}") from retake
                output.warn(f"no test scan was taken; `trilume calibrate test` takes one. {retake}")
        except BaseException:
            if not replacing:  # Keep the work so far, but never in place of a finished profile.
                write_profile(path, guide.rig.profile)
                output.note(f"The steps so far are saved; `trilume doctor --profile {profile.name}` says what is left.")
            raise
    _save(guide.rig.profile)


def _step(guide: Guide, title: str, step: Callable[[], Calibration], otherwise: str | None = None) -> None:
    """Run a step until it succeeds or is given up. One that can be done without says what holds `otherwise`."""
    output.note(f"{title}:")
    while True:
        try:
            result = step()
        except (CalibrationError, RetakeError) as error:
            if (
                interactive()
                and not guide.rig.simulation
                and click.confirm(f"{error}\nTry again?", not otherwise, err=True)
            ):
                continue
            if otherwise is None:
                raise
            return output.warn(f"{str(error).rstrip('.')}; {otherwise}")
        guide.rig.profile = result.applied(guide.rig.profile)
        return show(result)


@click.command()
@_device_options
def new(profile: Profile) -> None:
    """Make a profile that only names the devices, for the single steps to fill in."""
    from trilume.calibration import as_connected

    with terminal_guide(profile) as guide:
        _save(as_connected(guide.rig))


def _save(profile: Profile) -> None:
    from trilume.core.devices import save_profile

    output.result(f"Saved {save_profile(profile)}; it is now the active profile.")


@click.command()
def profiles() -> None:
    """List the saved profiles; the active one has a star."""
    from trilume.core.devices import active_path, read_profile, saved_profiles, shown_name

    active = active_path()
    paths = {path.resolve(): name for name, path in saved_profiles().items()}
    if active:
        paths.setdefault(active, str(active))
    if not paths:
        output.note("There are no profiles; make one with `trilume calibrate rig`.")
    for path, name in paths.items():
        try:
            profile = read_profile(path)
            state = (
                f"lacks {' and '.join(profile.missing)}" if profile.missing else "rough" if profile.rough else "ready"
            )
            details = f"{shown_name(profile.webcam)}, {profile.lamp_count} lamps by {profile.lamp_driver}, {state}"
        except InputError as error:
            details = str(error)
        output.result(f"{'*' if path == active else ' '} {name}: {details}")


@click.command()
@click.argument("name", metavar="NAME|FILE")
def use(name: str) -> None:
    """Make a profile the active one."""
    from trilume.core.devices import activate

    activate(name)
    output.result(f"'{name}' is now the active profile.")
