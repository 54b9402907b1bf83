"""Switch the lamps every few frames without waiting for the camera, and pick the frames out afterwards.

With a delay of four frames, one column for each frame that arrives:

    switched   . . 1 1 1 2 2 2 3 3 3 . . . . . .
    shown      a a a a . . 1 1 1 2 2 2 3 3 3 . .      a: still at the automatic exposure
    picked             ^     ^     ^     ^     ^

Timing only proposes the picks. A frame is trusted if those on both sides of it are mostly under the same lamp, since a
switch spoils two frames at most; and the run is trusted if it begins and ends in the same darkness.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice, pairwise, product
from typing import Any

import numpy as np

from trilume.core.captures.response import Response
from trilume.core.devices.cameras.frames import QUEUED_FRAMES
from trilume.core.devices.interfaces import Webcam
from trilume.core.devices.sequencing.exposure import LONGEST, SHORTEST
from trilume.core.devices.sequencing.flashes import FlashLimiter
from trilume.core.devices.sequencing.metering import Meter, MeteredFrame, UnsettledError, rms, same_darkness
from trilume.core.devices.sequencing.parameters import SEQUENCING
from trilume.core.devices.sequencing.sequencer import Transition
from trilume.core.progress import Progress

_LEAST_HOLD, _LEAST_LEAD = 3, 2
_MOST_FRAMES = 60
_MOST_PATTERNS = 8


@dataclass(frozen=True)
class Pace:
    """What has been learnt of a camera that holds its exposure, and of its lamps."""

    stops: int
    """The exposure that suited the last subject."""
    lag_frames: int
    """From a switch until it begins to show."""
    lead_frames: int
    """From asking for the exposure until the first lamp, so that a dark frame comes between."""
    hold_frames: int
    """For each lamp."""
    spare_frames: int = 0
    """Added to both, after a burst has failed."""

    @staticmethod
    def of(stops: int, switches: Sequence[Transition], exposure: Transition | None) -> "Pace":
        """From how lamps and a change of exposure were seen to show, one at a time."""
        lag = int(np.median([switch.first for switch in switches]))
        hold = int(np.median([switch.last - switch.first for switch in switches]) + 0.5) + 2
        late = max(exposure.last - lag, 0) if exposure else 0
        return Pace(stops, lag, _LEAST_LEAD + late, max(hold, _LEAST_HOLD))

    @staticmethod
    def recalled(learnt: Mapping[str, Any]) -> "Pace | None":
        """From a profile; None unless all of it is there and makes sense."""
        values = [learnt.get(field.name) for field in fields(Pace)]
        least = SHORTEST, 0, _LEAST_LEAD, _LEAST_HOLD, 0
        most = LONGEST, _MOST_FRAMES, _MOST_FRAMES, _MOST_FRAMES, SEQUENCING.most_spare_frames
        sound = [v for v, a, b in zip(values, least, most, strict=True) if isinstance(v, int) and a <= v <= b]
        return Pace(*sound) if len(sound) == len(values) else None


class Burst:
    """One run through the lamps, begun in the dark with the exposure asked for. It may raise `UnsettledError`."""

    def __init__(self, webcam: Webcam, lamps: FlashLimiter, response: Response, pace: Pace) -> None:
        self._clock, self._lamps, self._meter, self._pace = webcam.clock, lamps, Meter(webcam, response), pace
        self._period = pace.hold_frames + pace.spare_frames
        self._frames: list[MeteredFrame] = []
        self._picks: list[int] = []
        """Of the dark frame, and then each lamp's."""
        self._added = self._arrived_s = 0.0

    def run(self, head_start: int | None, arrived_s: float, progress: Progress) -> list[MeteredFrame]:
        """The frame under each lamp and then the dark one, as soon as they are in. They count once `confirm`ed.

        `head_start` is as `Preview.head_start` gives it, and `arrived_s` is when the preview's last frame came.
        """
        count, pace, self._arrived_s = self._lamps.count, self._pace, arrived_s
        if head_start is None:
            self._catch_up()
        self._read_to(max(pace.lead_frames - (head_start or 0), _LEAST_LEAD - pace.lag_frames) + pace.spare_frames)
        progress(0, count + 1)
        if self._clock.now() - self._arrived_s > SEQUENCING.prompt_s:
            self._read_to(len(self._frames) + 1)
        while self._lamps.wait_s(count):
            self._read_to(len(self._frames) + 1)
        start, late_s = len(self._frames), min(self._clock.now() - self._arrived_s, SEQUENCING.prompt_s)
        self._lamps.show((0,))
        for lamp in range(1, count + 1):
            self._read_to(start + lamp * self._period)
            # As long after a frame as the first switch came, or the first lamp would be on for less time.
            self._clock.sleep(max(self._arrived_s + late_s - self._clock.now(), 0))
            self._lamps.show((lamp,) if lamp < count else ())
            progress(lamp, count + 1)
        for dark, lit in self._proposals(start + pace.lag_frames + pace.hold_frames - 3):
            self._read_to(lit[-1] + 2)
            if self._clean(dark, lit):
                self._picks = [dark, *lit]
                picked = self._answering()
                # From here on only their summaries count, and at 1080p their pixels would take 80 MB.
                self._frames = [replace(each, frame=each.cells) for each in self._frames]
                return picked
        raise UnsettledError("The frames did not follow the lamps.")

    def confirm(self) -> bool:
        """Check that the darkness came back as it was. True if a frame less for each lamp would have done."""
        frames, (dark, *lit) = self._frames, self._picks
        self._read_to(lit[-1] + self._period + 1)
        if not same_darkness(frames[dark], frames[lit[-1] + self._period], self._added):
            raise UnsettledError("The room's light or the exposure changed.")
        roomy = (self._agree(pick + 1, pick, dark) and self._agree(pick + 2, pick, dark) for pick in lit)
        return dark > 0 and same_darkness(frames[dark], frames[dark - 1], self._added) and all(roomy)

    def _proposals(self, earliest: int) -> Iterator[tuple[int, list[int]]]:
        """The dark frame and each lamp's, soonest first."""
        count, period = self._lamps.count, self._period
        for first in range(earliest, earliest + period + 1):
            # Where switches fall in mid-frame, one lamp may be clean a frame sooner than the next.
            for sooner in islice(product((0, 1), repeat=count), 1 if first == earliest else _MOST_PATTERNS):
                lit = [first + lamp * period - by for lamp, by in enumerate(sooner)]
                for dark in range(lit[0] - self._pace.hold_frames, max(lit[0] - period, 0) - 1, -1):
                    yield dark, lit

    def _catch_up(self) -> None:
        """Pass over what the camera had queued, up to the first frame that had to be waited for."""
        for _ in range(QUEUED_FRAMES + 2):
            asked_s = self._clock.now()
            self._frames, self._arrived_s = [self._meter.read()], self._clock.now()
            if self._arrived_s - asked_s > SEQUENCING.frame_s / 2:
                return

    def _read_to(self, count: int) -> None:
        while len(self._frames) < count:
            frame, self._arrived_s = self._meter.read(), self._clock.now()
            if not self._meter.repeated:
                self._frames.append(frame)

    def _clean(self, dark: int, lit: list[int]) -> bool:
        """Whether these frames show one light after another, each unmixed with those before and after."""
        frames = self._frames
        for before, after in pairwise([dark, *lit, dark]):
            a, b = frames[before], frames[after]
            if rms(a.cells - b.cells) < SEQUENCING.jump * max(a.brightness, b.brightness) + 4 * SEQUENCING.noise:
                return False
            if _share(frames[before + 1], a, b) < SEQUENCING.mostly:
                return False
            if after == dark:
                continue
            if _share(frames[after - self._pace.hold_frames + 2], b, a) < SEQUENCING.mostly:
                return False
            if not (self._agree(after - 1, after, before) or self._agree(after + 1, after, before)):
                return False
        return True

    def _agree(self, index: int, pick: int, other: int) -> bool:
        """Whether a frame is like a picked one, by the measure of the jump to that from another."""
        frame, picked, unlike = (self._frames[each].cells for each in (index, pick, other))
        return rms(frame - picked) < SEQUENCING.agreement * rms(unlike - picked)

    def _answering(self) -> list[MeteredFrame]:
        dark, *lit = (self._frames[pick] for pick in self._picks)
        added = np.array([(frame.cells - dark.cells).mean() for frame in lit])
        if added.min() <= SEQUENCING.faint * abs(added.max()):
            raise UnsettledError("A lamp gave little light.")
        self._added = float(added.mean())
        return [*lit, dark]


def _share(frame: MeteredFrame, own: MeteredFrame, other: MeteredFrame) -> float:
    """How much of a frame that mixes two lights is `own`, from 0 to 1.

    A rolling shutter mixes each row differently, so all rows in which the two differ count alike, however bright.
    """
    difference = own.cells - other.cells
    energy = (difference**2).sum(1)
    softened = energy + 0.02 * energy.max()
    return float((((frame.cells - other.cells) * difference).sum(1) / softened).sum() / (energy / softened).sum())
