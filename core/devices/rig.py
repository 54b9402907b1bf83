"""A calibrated camera and lamps: from them to a judged capture."""

import atexit
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from trilume.core.captures.capture import Capture
from trilume.core.devices.cameras.webcams import OpenCvWebcam
from trilume.core.devices.drivers import LAMP_DRIVERS, Driver, lamp_options
from trilume.core.devices.profile import SIMULATED, Profile
from trilume.core.devices.sequencing.recorder import Recorder
from trilume.core.errors import CalibrationError, InputError
from trilume.core.progress import Progress, silent
from trilume.core.workflows.lamp_check import check_devices
from trilume.core.workflows.subject import Subject

if TYPE_CHECKING:
    from trilume.core.devices.simulated.rig import SimulatedRig

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class Rig(Recorder):
    """A recorder that knows faces and its own calibration."""

    simulation: "SimulatedRig | None" = None
    """What stands behind the devices, when `open_rig` opened a simulated profile."""

    def check_profile(self) -> None:
        """Raise `CalibrationError` if the profile is unfinished, or was made for other devices."""
        profile = self.profile
        if profile.missing:
            raise CalibrationError(f"the profile '{profile.name}' is unfinished; calibrate its {profile.missing[0]}")
        check_devices(profile, self.webcam.name, self.webcam.read(), self.lamps.count)

    def capture(self, progress: Progress = silent) -> Capture:
        """A capture exposed for the face in view or, with none, for whatever the lamps light most.

        Raises `RetakeError`, `DeviceError` or `CalibrationError`. A print or a screen is for recognition to refuse.
        """
        self.check_profile()
        profile = self.profile
        assert profile.lights is not None
        subject = Subject(profile)
        lit, dark = self.take(subject.locate, progress)
        capture = Capture(lit, profile.lights, dark, profile.camera, profile.response)
        subject.judge(capture)
        return capture


@contextmanager
def open_rig(profile: Profile, drivers: Mapping[str, Driver] = LAMP_DRIVERS) -> Iterator[Rig]:
    """The profile's devices, whose lamps are dark again after any error, Ctrl-C or request to end the program."""
    with ExitStack() as stack:
        stack.enter_context(_exit_on_signals())
        if profile.lamp_driver == SIMULATED:
            from trilume.core.devices.simulated.rig import simulation_of

            simulation = simulation_of(profile)
            rig = Rig(stack.enter_context(closing(simulation.webcam)), simulation.lamps, profile)
            rig.simulation = simulation
        elif driver := drivers.get(profile.lamp_driver):
            # The lamps first, since a crash may have left one on.
            lamps = stack.enter_context(closing(driver.open(**lamp_options(driver, profile.lamp_options))))
            rig = Rig(stack.enter_context(closing(OpenCvWebcam(profile.webcam, profile.size))), lamps, profile)
        else:
            known = ", ".join([*drivers, SIMULATED])
            raise InputError(f"the profile '{profile.name}' names the lamp driver '{profile.lamp_driver}'; use {known}")
        # A daemon thread never leaves this block when the program ends.
        atexit.register(rig.lamps.close)
        stack.callback(atexit.unregister, rig.lamps.close)
        stack.callback(rig.lamps.close)
        yield rig


@contextmanager
def _exit_on_signals() -> Iterator[None]:
    """Left to their default, these signals end the process at once, with the lamps as they are."""

    def leave(number: int, frame: object) -> None:
        for other in taken:  # A second signal must not cut the switching off short.
            signal.signal(other, signal.SIG_IGN)
        raise SystemExit(128 + number)

    on_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _ENDING_SIGNALS if on_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
