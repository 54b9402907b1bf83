"""How many frames a camera lags behind the lamps; one more is left to spare."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from trilume.calibration.report import QualityReport
from trilume.calibration.timing.parameters import DELAY
from trilume.core.arrays import Array
from trilume.core.captures.response import Response
from trilume.core.devices.profile import Profile
from trilume.core.errors import CalibrationError
from trilume.core.filters import resized


@dataclass(frozen=True)
class DelayCalibration:
    """The frames to discard after each switch."""

    delay_frames: int
    report: QualityReport

    def applied(self, profile: Profile) -> Profile:
        """`profile` with this delay."""
        return replace(profile, delay_frames=self.delay_frames)


def glimpse(frame: Array, response: Response) -> Array:
    """A frame's light on a coarse grid: fine enough to show a rolling shutter, and with little noise."""
    return resized(response.linearise(frame), DELAY.grid)


def settling_frames(glimpses: Sequence[Array], drifting: bool = False) -> int | None:
    """Of one frame from before a switch and those after it, how many of the latter still hold some of the old light.

    None if no switch shows, or the frames end before the picture has settled. A `drifting` camera sets its own
    exposure and goes on changing long after the light has, so only the time that a frame takes to read out is allowed.
    """
    if len(glimpses) < DELAY.settled_frames + 2:
        return None
    changes = np.array([_change(*pair) for pair in pairwise(glimpses)])
    last = int(changes.argmax())
    noise = float(np.median(np.delete(changes, last)))
    if changes[last] < max(DELAY.least_change, DELAY.above_noise * noise):
        return None
    floor = max(DELAY.trace * changes[last], 2.5 * noise)
    for _ in range(1 if drifting else len(changes)):
        # A change of exactly zero is a frame that was delivered twice.
        ahead = next((index for index in range(last + 1, len(changes)) if changes[index]), last)
        last = ahead if changes[ahead] > floor else last
    return last if last + DELAY.settled_frames < len(changes) else None


def calibrate_delay(switches: Sequence[Sequence[Array]], response: Response = Response()) -> DelayCalibration:  # noqa: B008
    """From recordings of a lamp being switched: in each, the last frame read before the switch and all that follow.

    Each frame is (rows, columns) or (rows, columns, 3) pixel values under the tone curve `response`. The result's
    `delay_frames` is how many frames to discard after a switch.
    """
    counts = [settling_frames([glimpse(frame, response) for frame in frames]) for frames in switches]
    if not counts or None in counts:
        raise CalibrationError(
            "the frames do not show a lamp switching and the picture settling; give the last frame from before the "
            "switch and ten or more after it, in order"
        )
    return delay_of([count for count in counts if count is not None])


def delay_of(counts: Sequence[int]) -> DelayCalibration:
    """The longest of several measurements and one to spare, as a longer exposure reaches back into one more frame."""
    shortest, longest = min(counts), max(counts)
    behind = f"{longest} frame{'s' * (longest != 1)} behind the lamps"
    finding = f"The camera is {behind}. With one to spare, the delay is {longest + 1}."
    uneven = f"The delay varied from {shortest} to {longest} frames. Close other programs, or try another USB port."
    return DelayCalibration(longest + 1, QualityReport((finding,), (uneven,) if longest - shortest > 4 else ()))


def _change(before: Array, after: Array) -> float:
    """Less what automatic exposure or flicker can do in one frame, which is to scale the whole picture a little."""
    gain = np.clip(after.sum() / max(before.sum(), 1e-6), 1 / DELAY.exposure_step, DELAY.exposure_step)
    return float(np.sqrt(np.mean((after - gain * before) ** 2)))
