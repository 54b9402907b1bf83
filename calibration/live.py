"""The calibration steps that switch the lamps. The rig keeps the flash limit and locks the exposure."""

from collections.abc import Collection
from dataclasses import replace

import cv2
import numpy as np

from trilume.calibration.lights.shots import Shots, rig_shots
from trilume.calibration.report import listed
from trilume.calibration.timing.delay import DelayCalibration, delay_of, glimpse, settling_frames
from trilume.calibration.timing.parameters import LIVE
from trilume.calibration.timing.response import ResponseCalibration, response_from_lamps
from trilume.core.arrays import Array, Box
from trilume.core.devices.profile import Profile
from trilume.core.devices.rig import Rig
from trilume.core.errors import CalibrationError
from trilume.core.filters import resized
from trilume.core.progress import Progress, silent

_COMBINATIONS = [(), (0,), (1,), (0, 1), (2,), (1, 2), (0, 2), (0, 1, 2)]


def as_connected(rig: Rig) -> Profile:
    """The rig's new profile with the frame size that the camera really sends, which may not be the one asked for."""
    rows, columns = rig.webcam.read().shape[:2]
    return replace(rig.profile, size=(columns, rows), lamp_count=rig.lamps.count)


def measure_delay(rig: Rig, progress: Progress = silent) -> DelayCalibration:
    """Switch each lamp on and off, and count the frames until the picture has followed. Any still scene will do."""
    rig.check_devices()
    lamps = range(rig.lamps.count)
    counts: list[int] = []
    unseen = []
    with rig.exposed_for([(lamp,) for lamp in lamps]) as locked:
        for lamp in lamps:
            progress(lamp, len(lamps))
            seen = [count for lit in ((lamp,), ()) if (count := _frames_to_follow(rig, lit, not locked)) is not None]
            counts += seen
            if not seen:
                unseen.append(lamp + 1)
    progress(len(lamps), len(lamps))
    if unseen:
        raise CalibrationError(
            f"the camera sees no change when lamp{'s' * (len(unseen) > 1)} {listed(unseen)} "
            f"switch{'es' * (len(unseen) == 1)}; check power and wires, and keep something pale still in view"
        )
    return delay_of(counts)


def measure_response(rig: Rig, progress: Progress = silent) -> ResponseCalibration:
    """Light a still scene with lamps alone and together. A matte ball or a sheet of crumpled paper suits it."""
    rig.check_devices()
    # Exposed for single lamps, so that their sums reach all the way to white.
    with rig.exposed_for([(0,), (1,), (2,)]) as locked:
        if not locked:
            raise CalibrationError("this camera will not hold its exposure, so its tone curve cannot be measured")
        frames = rig.record(_COMBINATIONS, progress)
        room = np.array([glimpse(rig.webcam.read(), rig.profile.response) for _ in range(2 * LIVE.queued_frames)])
    flicker = np.median(np.abs(np.diff(room, axis=0))[-LIVE.queued_frames :].mean((1, 2)))
    if flicker > LIVE.most_flicker * glimpse(frames[-1], rig.profile.response).mean():
        raise CalibrationError("the room's light flickers, or something moves; switch that light off for this step")
    return response_from_lamps(frames, _COMBINATIONS)


def photograph(rig: Rig, progress: Progress = silent) -> Shots:
    """A ball, a card or a face under each lamp, exposed for whatever the lamps light most."""
    return rig_shots(rig.profile, *still_frames(rig, progress))


def still_frames(rig: Rig, progress: Progress = silent) -> tuple[Array, Array]:
    """What `photograph` records: the frames under each lamp, stacked, and the frame under none."""
    rig.check_devices()
    return rig.take(_most_lit, progress)


def _frames_to_follow(rig: Rig, lit: Collection[int], drifting: bool) -> int | None:
    def look() -> Array:
        return glimpse(rig.webcam.read(), rig.profile.response)

    # Frames are read all the while, as in a capture: any that queued up in a pause would count as delay.
    for _ in range(LIVE.queued_frames):
        glimpses = [look()]
    while rig.lamps.wait_s(rig.lamps.flashes(lit)):
        glimpses = [look()]
    rig.lamps.show(lit)
    count = None
    while count is None and len(glimpses) < LIVE.most_frames_per_switch:
        glimpses += [look() for _ in range(LIVE.frames_per_switch)]
        count = settling_frames(glimpses, drifting)
    return count


def _most_lit(lit: Array, dark: Array) -> Box:
    """A small box, so that a small ball is not burnt out. The median takes out glints, which may be."""
    rows, columns = dark.shape[:2]
    size = LIVE.metered_width, round(LIVE.metered_width * rows / columns)
    brightest, room = (np.atleast_3d(resized(frame, size)).max(2) for frame in (lit.max(0), dark))
    answering = brightest * (cv2.subtract(brightest, room) > brightest // 8)
    # Of several equally bright places, the one nearest the middle.
    y, x = np.ogrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    score = cv2.medianBlur(answering, 7) * (1 - 0.1 * (x * x + y * y))
    row, column = np.array(np.unravel_index(score.argmax(), score.shape)) * columns / size[0]
    side = round(LIVE.metered_share * columns)
    return Box(round(column - side / 2), round(row - side / 2), side, side).within(dark.shape)
