"""Captures from the rig, for the commands that take them live."""

from collections.abc import Iterator
from contextlib import contextmanager

from trilume.app.cli import output
from trilume.app.cli.options import interactive, wait_for_enter
from trilume.app.lamp_drivers import all_drivers
from trilume.core import DeviceError
from trilume.core.devices import FLASH_NOTICE, Profile, Rig
from trilume.core.workflows import lamp_watch, open_rig


@contextmanager
def terminal_rig(profile: Profile) -> Iterator[Rig]:
    """The profile's rig, with the warning about flashes given and any prompts going to the terminal."""
    with open_rig(profile, all_drivers(_prompt)) as rig:
        if not profile.infrared:
            output.note(FLASH_NOTICE)
        lamp_watch(rig).tell = output.warn
        yield rig


def _prompt(instruction: str) -> None:
    if not interactive():
        raise DeviceError("lamps that are switched by hand need someone at the terminal")
    wait_for_enter(instruction)
