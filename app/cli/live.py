"""Captures from the rig, for the commands that take them live."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager

from trilume.app.cli import output
from trilume.app.cli.options import interactive, wait_for_enter
from trilume.app.lamp_drivers import all_drivers
from trilume.core import DeviceError, RetakeError
from trilume.core.captures import Capture
from trilume.core.devices import FLASH_NOTICE, Profile, Rig, find_profile
from trilume.core.workflows import lamp_watch, open_rig


@contextmanager
def terminal_rig(profile: Profile) -> Iterator[Rig]:
    """The profile's rig, with the warning about flashes given and any prompts going to the terminal."""
    with open_rig(profile, all_drivers(_prompt)) as rig:
        if not profile.infrared:
            output.note(FLASH_NOTICE)
        lamp_watch(rig).tell = output.warn
        yield rig


def live_captures(profile: str | None, watch: bool = False) -> Generator[Capture | RetakeError, None, None]:
    """One capture now. A poor one is given as its reason."""
    chosen = find_profile(profile)
    with terminal_rig(chosen) as rig:
        rig.check_profile()
        if chosen.rough:
            output.warn("the lights are only roughly calibrated; a ball gives better results")
        try:
            yield rig.capture()
        except RetakeError as retake:
            yield retake


def _prompt(instruction: str) -> None:
    if not interactive():
        raise DeviceError("lamps that are switched by hand need someone at the terminal")
    wait_for_enter(instruction)
