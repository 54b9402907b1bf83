"""Get a frame that shows just the lamps asked for, from a camera that lags behind them.

The measured delay says how long to wait at least. The pixels say when the wait is over: the picture has jumped, and two
frames in a row agree. Where no jump comes, as with a dead lamp or a flat print, a much longer wait stands in for it.
"""

from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.response import Response
from trilume.core.devices.interfaces import Webcam
from trilume.core.devices.sequencing.flashes import FlashLimiter
from trilume.core.errors import DeviceError, RetakeError

_CELLS = (16, 12)
_SAMPLES = (128, 96)
_QUEUED_FRAMES = 4
_FRAME_S = 1 / 30
_PATIENCE_FRAMES = 10
_STUCK_FRAMES = 12
_JUMP = 0.07
"""Of the picture's brightness; a moving head changes it less from one frame to the next."""
_AGREEMENT = 0.12
"""Of the jump."""
_STEADY = 0.05
"""Of the picture's brightness, where there was no jump."""
_NOISE = 2e-4


class UnsettledError(RetakeError):
    """The frames cannot be trusted to show what was asked for; a slower try may do better."""


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame, with a summary so coarse that noise and small movements hardly show in it."""

    frame: Array
    cells: Array
    """The mean light in each cell of a coarse grid."""
    clipped: Array
    """The cells that have reached white anywhere."""

    @staticmethod
    def of(frame: Array, response: Response) -> "Shot":
        """Summarise a frame."""
        samples = cv2.resize(frame, _SAMPLES, interpolation=cv2.INTER_NEAREST)
        cells = cv2.resize(response.linearise(samples), _CELLS, interpolation=cv2.INTER_AREA)
        clipped = cv2.resize(response.clipped(samples).astype(np.float32), _CELLS, interpolation=cv2.INTER_AREA)
        return Shot(frame, cells, clipped > 0.05)

    @property
    def brightness(self) -> float:
        """The root mean square of the cells."""
        return rms(self.cells)

    @property
    def blank(self) -> bool:
        """All black or all white, so that even a working camera may send the same bytes twice."""
        return bool(self.cells.max() < 0.002 or self.cells.min() > 0.98)


def rms(values: Array) -> float:
    """The root mean square."""
    return float(np.sqrt(np.vdot(values, values) / values.size))


class Sequencer:
    """One run of switching and reading. It begins in the dark, whose frame is `shot` until a lamp is shown.

    With `drifting`, the camera changes its exposure by itself, and frames are compared whatever their brightness.
    """

    def __init__(
        self, webcam: Webcam, lamps: FlashLimiter, response: Response, delay_frames: int, flashes: int, drifting: bool
    ) -> None:
        self._webcam, self._lamps, self._response = webcam, lamps, response
        self._delay, self._drifting = delay_frames, drifting
        self._repeats = 0
        self.lag_frames: int | None = None
        """How many frames passed before the first lamp showed."""
        lamps.show(())
        self.shot = Shot.of(webcam.read(), response)
        # Past what was queued and any change of exposure, and long enough that the flashes need not pause.
        for _ in range(delay_frames + _QUEUED_FRAMES):
            self._next()
        self._await_flashes(flashes)
        self.unrest = float(np.median([self._next() or self._next() for _ in range(3)])) / (
            self.shot.brightness + _NOISE
        )
        """By what share the dark picture changes from frame to frame, through flicker, noise and movement."""
        self.dark = self.shot

    def under(self, lit: Collection[int]) -> Shot:
        """Show these lamps and return the first frame that is known to be lit by them alone."""
        self._await_flashes(self._lamps.flashes(lit))
        started = self._webcam.clock.now()
        self._lamps.show(lit)
        shot = self.settled(queued=min(int((self._webcam.clock.now() - started) / _FRAME_S), _QUEUED_FRAMES))
        if lit and not shot.frame.any():
            lamps = f"lamp {min(lit) + 1}" if len(lit) == 1 else "the lamps"
            raise DeviceError(
                f"the camera '{self._webcam.name}' shows only black under {lamps}; "
                "check that it is plugged in and uncovered, and that the lamps have power"
            )
        return shot

    def settled(self, queued: int = 0) -> Shot:
        """The first frame that shows a change just made; `queued` more frames than usual were taken before it."""
        least, jump = self._delay + queued, 0.0
        for index in range(least + 2 * _PATIENCE_FRAMES):
            before = self.shot
            change, brightness = self._next(), self.shot.brightness
            floor = _NOISE + self.unrest * min(self.dark.brightness, brightness)
            if change > max(4 * floor, _JUMP * max(before.brightness, brightness)):
                if self.lag_frames is None:  # The camera may have become slower since its delay was measured.
                    self.lag_frames = index - queued
                    self._delay = max(self._delay, self.lag_frames)
                jump = max(jump, change)
            if index < least or (self._repeats and not self.shot.blank):
                continue
            if jump and change < max(_AGREEMENT * jump, min(1.5 * floor, jump / 3)):
                return self.shot
            if index >= least + _PATIENCE_FRAMES and change < _STEADY * brightness + 1.5 * floor:
                return self.shot
        raise UnsettledError("The picture kept changing. Hold still, and switch off any light that flickers.")

    def adapted(self) -> Shot:
        """Wait, for two seconds at most, until an automatic exposure has nearly stopped moving."""
        for _ in range(60):
            before = self.shot.brightness
            if self._next() and abs(self.shot.brightness - before) < 0.02 * before:
                break
        return self.shot

    def _await_flashes(self, flashes: int) -> None:
        """Read on while waiting, so that no frames pile up in the camera's queue."""
        until = self._webcam.clock.now() + self._lamps.wait_s(flashes)
        while self._webcam.clock.now() < until:
            self._next()

    def _next(self) -> float:
        """Read a frame; how much it differs from the one before."""
        before, frame = self.shot, self._webcam.read()
        if frame.shape != before.frame.shape:
            raise DeviceError(f"the camera '{self._webcam.name}' changed its frame size; close other programs using it")
        self.shot = shot = Shot.of(frame, self._response)
        same = np.array_equal(shot.cells, before.cells) and np.array_equal(frame, before.frame)
        self._repeats = self._repeats + 1 if same else 0
        if self._repeats >= _STUCK_FRAMES and not shot.blank:
            raise DeviceError(
                f"the camera '{self._webcam.name}' is stuck on one picture; unplug it and plug it in again"
            )
        gain = shot.brightness / before.brightness if self._drifting and not (shot.blank or before.blank) else 1
        return rms(shot.cells - gain * before.cells)
