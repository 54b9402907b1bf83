"""Whether a capture is fit to use, and what a person should change if it is not."""

from dataclasses import dataclass

import numpy as np

from trilume.core.arrays import Array, Box, quantile
from trilume.core.captures.capture import Capture

_SAMPLES_ACROSS = 28


@dataclass(frozen=True)
class CaptureLimits:
    """Tuned on the simulated rig's faults, so that no capture of `desk`, `lobby` or `yale` is refused for them."""

    dead: float = 0.04
    """Of the strongest lamp's light."""
    unanswered: float = 0.06
    daylight: float = 0.25
    """Both are the lamps' light as a share of the room's."""
    dimmed: float = 0.1
    """No lamp takes light away. A lit frame that has this share less than the dark one shows a change in the room's."""
    fewest_levels: int = 12
    dark: float = 0.004
    clipped: float = 0.4
    moved: float = 0.05
    """Of the face's width. Beyond it registration loses track."""


LIMITS = CaptureLimits()


@dataclass(frozen=True, eq=False)
class _Levels:
    added: Array
    """The mean light that each lamp adds."""
    room: float
    steps: float
    """By how many pixel values the lamps raise the well-lit parts."""
    clipped: float
    """The share of pixels that are left with fewer than three unclipped frames."""
    repeated: bool


def inner(box: Box, shape: tuple[int, ...]) -> Box:
    """A face's box without its rim, where hair and background show."""
    across, down = box.width // 8, box.height // 8
    return Box(box.left + across, box.top + down, box.width - 2 * across, box.height - 2 * down).within(shape)


def answers_lamps(capture: Capture, box: Box) -> bool:
    """Whether the lamps make any real difference in `box`; a screen shines by itself and they make none."""
    levels = _levels(capture, box)
    return bool(levels.added.max() > LIMITS.unanswered * levels.room)


def fault_in(capture: Capture, box: Box) -> str | None:
    """Why the part of the capture in `box` has to be taken again, or None."""
    levels = _levels(capture, box)
    if levels.repeated:
        return "The camera sent the same picture twice. Unplug it and plug it in again."
    if levels.clipped > LIMITS.clipped:
        return "The picture is too bright. Move back a little, or dim the lamps."
    if levels.added.min() < -LIMITS.dimmed * levels.room - LIMITS.dark:
        return "The dark frame is brighter than a lit one. Keep the room's light steady, or calibrate the timing."
    if levels.added.max() < LIMITS.daylight * levels.room:
        return "There is too much daylight. Draw the curtains, dim the room, or come closer to the lamps."
    if levels.added.max() < LIMITS.dark or levels.steps < LIMITS.fewest_levels:
        return "The picture is too dark. Come closer, or use brighter lamps."
    if levels.added.min() < LIMITS.dead * levels.added.max():
        return dead_lamp(int(levels.added.argmin()))
    return None


def motion_fault(moved_px: float, face_width_px: float) -> str | None:
    """Why a face that moved this far between frames has to be taken again, or None."""
    return "You moved. Hold still until the lamps are dark." if moved_px > LIMITS.moved * face_width_px else None


def dead_lamp(lamp: int) -> str:
    """The reason for a retake when a lamp, counted from 0, adds nothing."""
    return f"Lamp {lamp + 1} gave no light. Check its power and wiring, and that nothing covers it."


def _levels(capture: Capture, box: Box) -> _Levels:
    box, response = inner(box, capture.shape), capture.response
    if not (box.width and box.height):
        box = Box(0, 0, *capture.shape[::-1])
    step = max(box.width // _SAMPLES_ACROSS, 1)
    lit = capture.frames[:, *box.slices][:, ::step, ::step]
    dark = np.zeros_like(lit[0]) if capture.ambient is None else capture.ambient[box.slices][::step, ::step]
    frames = np.concatenate([dark[None], lit])
    # As one tall picture, the dark frame on top.
    tall, values = frames.reshape(-1, *frames.shape[2:]), frames.reshape(len(frames), -1)
    light = response.linearise(tall).reshape(len(frames), -1).mean(1)
    clipped = response.clipped(tall).reshape(len(frames), -1)[1:].sum(0) > len(lit) - 3
    varied = values[1:][values[1:].min(1) < values[1:].max(1)]
    return _Levels(
        added=light[1:] - light[0],
        room=float(light[0]),
        steps=quantile(values[1:].max(0).astype(np.int32) - values[0], 0.75),
        clipped=np.count_nonzero(clipped) / clipped.size,
        repeated=len({frame.tobytes() for frame in varied}) < len(varied),
    )
