"""What every camera and lamp driver offers."""

from collections.abc import Collection
from typing import Protocol

from trilume.core.arrays import Array
from trilume.core.devices.clock import Clock


class Webcam(Protocol):
    """A source of frames. Any call may raise `DeviceError`."""

    name: str
    clock: Clock

    def read(self) -> Array:
        """Wait for the next frame: uint8, grey or RGB. It may show the scene as it was a few frames ago."""

    def request_exposure(self, stops: float | None) -> None:
        """Ask for a fixed exposure of 2**stops / 64 seconds, with gain, white balance and focus held.

        None gives the camera back the settings that it was found with. Only the pixels show whether it obeyed.
        """

    def close(self) -> None:
        """Release the device."""


class Lamps(Protocol):
    """Switched lights, dark when opened and when closed. Any call may raise `DeviceError`."""

    count: int

    def show(self, lit: Collection[int]) -> None:
        """Light just these lamps, counted from 0."""

    def rest(self) -> None:
        """Go dark, with no more flashes to follow for now: a monitor can go back to being one."""
        self.show(())

    def check(self) -> None:
        """Raise `DeviceError` if the device is known to be gone. It is called for each frame of a live picture."""
        return

    def close(self) -> None:
        """Go dark and release the device."""
