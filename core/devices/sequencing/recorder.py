"""Well exposed frames under chosen lamps, whatever is in view."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np

from trilume.core.arrays import Array, Box
from trilume.core.captures.quality import dead_lamp
from trilume.core.devices.interfaces import Lamps, Webcam
from trilume.core.devices.profile import Profile
from trilume.core.devices.sequencing import exposure
from trilume.core.devices.sequencing.flashes import FlashLimiter
from trilume.core.devices.sequencing.sequencer import Sequencer, Shot, UnsettledError, rms
from trilume.core.errors import DeviceError, RetakeError
from trilume.core.progress import Progress, silent

Patterns = Sequence[Collection[int]]
"""For each frame, the lamps that are on."""

_UNMEASURED_DELAY = 10
_SLOWER_BY_FRAMES = 15
_EXPOSURE_TRIES = 5
_STUCK_S = 5.0
_NOTICEABLE = 0.03
_FLICKER = 0.15
"""Of a lamp's light."""


class Recorder:
    """A camera and lamps, which need not be calibrated. Every call leaves the lamps dark, however it ends."""

    def __init__(self, webcam: Webcam, lamps: Lamps, profile: Profile) -> None:
        self.webcam, self.profile = webcam, profile
        self.lamps = lamps if isinstance(lamps, FlashLimiter) else FlashLimiter(lamps, webcam.clock, profile.infrared)
        self._stops = 0
        self._obeys: bool | None = None
        self._holding = self._locked = False
        self._slower_by = self._lag_frames = 0
        self._previewed: tuple[Array, float] | None = None

    def preview(self) -> Array:
        """The next frame, for a live picture. A camera that has shown nothing new for seconds raises `DeviceError`."""
        frame, now = self.webcam.read(), self.webcam.clock.now()
        self.lamps.check()
        sample = frame[::4, ::4]
        if self._previewed is None or not np.array_equal(sample, self._previewed[0]):
            self._previewed = sample.copy(), now
        elif now - self._previewed[1] > _STUCK_S:
            self._previewed = None
            raise DeviceError(
                f"the camera '{self.webcam.name}' shows nothing new; check its cable, and that the room has some light"
            )
        return frame

    def record(self, patterns: Patterns, progress: Progress = silent) -> list[Array]:
        """One frame under each pattern, at the exposure as it is."""
        with self._sequence(sum(map(bool, patterns))) as sequencer:
            return [shot.frame for shot in _shots(sequencer, patterns, progress)]

    @contextmanager
    def exposed_for(self, patterns: Patterns, box: Box | None = None) -> Iterator[bool]:
        """Hold an exposure that suits `box` under all these patterns. Gives False if the camera will not hold one."""
        with self._holding_exposure():
            for _ in range(_EXPOSURE_TRIES if self._locked else 0):
                frames = self.record(patterns)
                if not self._adjusted(frames, box or Box(0, 0, *frames[0].shape[1::-1])):
                    break
            yield self._locked

    def take(
        self, box: Box | Callable[[Array, Array], Box] | None = None, progress: Progress = silent
    ) -> tuple[Array, Array]:
        """The frames under each lamp, stacked, and the frame under none, all at one exposure that suits `box`.

        `box` may be a function that finds it in those frames; by default it is the whole frame.
        """
        try:
            return self._exposed_take(box, progress)
        except UnsettledError:
            # The camera may be slower than it was, or may no longer hold its exposure.
            self._obeys, self._slower_by = self._obeys if self._holding else None, _SLOWER_BY_FRAMES
            return self._exposed_take(box, progress)
        finally:
            self._slower_by = 0

    def _exposed_take(self, box: Box | Callable[[Array, Array], Box] | None, progress: Progress) -> tuple[Array, Array]:
        held_already = self._holding
        with self._holding_exposure():
            for tries_left in reversed(range(_EXPOSURE_TRIES)):
                *frames, dark = self._locked_take(progress) if self._locked else self._drifting_take(progress)
                lit = np.stack(frames)
                found = box(lit, dark) if callable(box) else box or Box(0, 0, *dark.shape[1::-1])
                if held_already or not (self._locked and tries_left and self._adjusted(frames, found)):
                    break
            return lit, dark

    def _locked_take(self, progress: Progress) -> list[Array]:
        with self._sequence(self.lamps.count) as sequencer:
            before = sequencer.dark
            *lit, after = _shots(sequencer, [*self._one_by_one(), ()], progress)
        added = _check_answers(lit, before, sequencer.unrest)
        allowed = 0.03 * added + (0.02 + sequencer.unrest) * before.cells.mean()
        if abs(after.cells.mean() - before.cells.mean()) > allowed:
            if not after.frame.any():
                raise DeviceError(f"the camera '{self.webcam.name}' has gone black; unplug it and plug it in again")
            raise UnsettledError("The room's light changed, or a lamp stayed on. Hold still and try again.")
        return [shot.frame for shot in (*lit, before)]

    def _drifting_take(self, progress: Progress) -> list[Array]:
        # All lamps come first, so that the camera is set for more light than any one of them gives and nothing clips.
        with self._sequence(self.lamps.count) as sequencer:
            sequencer.under(range(self.lamps.count))
            together = sequencer.adapted()
            *lit, dark = _shots(sequencer, [*self._one_by_one(), ()], progress)
        dark = dark if dark.frame.any() else sequencer.dark
        _check_answers(lit, dark, sequencer.unrest, drifting=True)
        return exposure.at_one_exposure(lit, dark, together, self.profile.response)

    def _one_by_one(self) -> Patterns:
        return [(lamp,) for lamp in range(self.lamps.count)]

    @contextmanager
    def _sequence(self, flashes: int) -> Iterator[Sequencer]:
        profile = self.profile
        measured = _UNMEASURED_DELAY if profile.delay_frames is None else profile.delay_frames
        delay = max(measured + self._slower_by, self._lag_frames)
        self.lamps.infrared = profile.infrared
        try:
            sequencer = Sequencer(self.webcam, self.lamps, profile.response, delay, flashes, drifting=not self._locked)
            yield sequencer
            self._lag_frames = sequencer.lag_frames or 0
        finally:
            darken = (lambda: self.lamps.show(())) if self._holding else self.lamps.rest
            try:
                darken()
            except DeviceError:
                darken()

    @contextmanager
    def _holding_exposure(self) -> Iterator[None]:
        """Afterwards the exposure is automatic again, which suits a preview by the room's light."""
        if self._holding:
            yield
            return
        try:
            self._holding = True
            if self._obeys is None:
                self._locked = True
                self._obeys = self._follows_requests()
            self._locked = bool(self._obeys)
            self.webcam.request_exposure(self._stops if self._locked else None)
            yield
        finally:
            self._holding = self._locked = False
            with suppress(DeviceError):
                self.lamps.rest()
                self.webcam.request_exposure(None)

    def _follows_requests(self) -> bool | None:
        """Ask for half the exposure and the whole again, and see if the picture does just that; None if unclear."""
        stops = min(self._stops, 0) - 1
        self.webcam.request_exposure(stops)
        with self._sequence(1) as sequencer:
            first = sequencer.under(range(self.lamps.count))
            while first.clipped.mean() > 0.25 and stops > exposure.SHORTEST + 2:
                stops -= 2
                self.webcam.request_exposure(stops)
                first = sequencer.settled()
            self.webcam.request_exposure(stops - 1)
            halved = sequencer.settled()
            self.webcam.request_exposure(stops)
            again = sequencer.settled()
        # One lamp gives about half of what they all do, and the subject is likely to be in the middle.
        height, width = halved.frame.shape[:2]
        middle = Box(width // 3, height // 4, width // 3, height // 2)
        guess = stops + exposure.stops_to_add(exposure.highlights([halved.frame], middle, self.profile.response))
        self._stops = int(np.clip(guess, exposure.SHORTEST, exposure.LONGEST))
        dimmed, restored = exposure.gain_between(first, halved), exposure.gain_between(first, again)
        if abs(restored - 1) < 0.06 and dimmed > 0.2:
            return dimmed < 0.8
        return False if dimmed > 0.8 else None

    def _adjusted(self, frames: Sequence[Array], box: Box) -> bool:
        """Ask for a better exposure, if there is one."""
        change = exposure.stops_to_add(exposure.highlights(frames, box, self.profile.response))
        before, self._stops = self._stops, int(np.clip(self._stops + change, exposure.SHORTEST, exposure.LONGEST))
        self.webcam.request_exposure(self._stops)
        return self._stops != before


def _shots(sequencer: Sequencer, patterns: Patterns, progress: Progress) -> list[Shot]:
    shots = []
    for done, lit in enumerate(patterns):
        progress(done, len(patterns))
        shots.append(sequencer.under(lit))
    progress(len(patterns), len(patterns))
    return shots


def _check_answers(lit: Sequence[Shot], dark: Shot, unrest: float, drifting: bool = False) -> float:
    """Refuse frames in which a lamp is not seen above the room's light; the mean light that a lamp adds."""
    if drifting:
        added = np.array([rms(shot.cells / shot.brightness - dark.cells / (dark.brightness + 1e-9)) for shot in lit])
    else:
        added = np.array([(shot.cells - dark.cells).mean() for shot in lit])
    restless = unrest * (1 if drifting else dark.cells.mean())
    if unrest > _NOTICEABLE and restless > _FLICKER * added.max():
        raise RetakeError("The picture flickers with the lamps off. Hold still, and switch off the room's light.")
    if added.max() < 0.004 * (1 if drifting else dark.cells.mean()) + restless:
        raise UnsettledError("The lamps made no difference to the picture. Check their power, and dim the room.")
    if added.min() < 0.04 * added.max() + restless:
        raise UnsettledError(dead_lamp(int(added.argmin())))
    return float(added.mean())
