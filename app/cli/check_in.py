"""The check-in desk at a terminal: `identify --live` and `verify --live`."""

import time
from collections.abc import Generator, Iterator

from trilume.app.cli import output
from trilume.app.cli.live import terminal_rig
from trilume.core import DeviceError
from trilume.core.devices import Profile, exit_on_signals, find_profile
from trilume.core.workflows import ACTION_NAMES, Actions, CheckIn, DeskSettings, Identifier, Visit

_RECONNECT_S = 2.0


def live_visits(identifier: Identifier, profile_name: str | None, watch: bool, act: bool) -> Generator[Visit]:
    """The visit of whoever is at the rig now or, with `watch`, of each who comes, until interrupted."""
    profile = find_profile(profile_name)
    with exit_on_signals(), Actions(DeskSettings.of(profile) if act else DeskSettings(), _report) as actions:
        if profile.rough:
            output.warn("the lights are only roughly calibrated; a ball gives better results")
        check_in = CheckIn(actions.fire)
        if watch:
            yield from _watched(check_in, identifier, profile)
        else:
            with terminal_rig(profile) as rig:
                rig.check_profile()
                yield check_in.conclude(check_in.take(identifier, rig), identifier)
        actions.finish()


def _watched(check_in: CheckIn, identifier: Identifier, profile: Profile) -> Iterator[Visit]:
    """A rig that is missing at the start is an error, which a service manager can act on. Later it is waited for."""
    started = lost = False
    while True:
        try:
            with terminal_rig(profile) as rig:
                rig.check_profile()
                output.note("The rig is back." if started else "Watching for visitors; press Ctrl-C to stop.")
                started, lost = True, False
                yield from check_in.watch(rig, identifier)
                return
        except DeviceError as error:
            if not started:
                raise
            if not lost:
                output.warn(f"{error}. Waiting for the rig to come back.")
            lost = True
        time.sleep(_RECONNECT_S)


def _report(name: str, error: Exception | None) -> None:
    if error:
        output.warn(f"{ACTION_NAMES[name]} failed: {error}")
