"""Guiding one person through poses at the rig. The Enrol page and `enroll --live` both drive this."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from trilume.core.errors import RetakeError
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.detection.from_intensity import detect_face
from trilume.core.faces.examination import Examination
from trilume.core.progress import Progress, silent
from trilume.core.workflows.enrolment.poses import Target, correction
from trilume.core.workflows.enrolment.slots import Slot
from trilume.core.workflows.live_capture import examine_live
from trilume.core.workflows.visitors import Stillness

if TYPE_CHECKING:
    from trilume.core.devices.rig import Rig

HOLD_STILL = "Hold still"
_LOOK_EVERY_S = 0.2


class Guidance(NamedTuple):
    """What follows from one sighting."""

    words: str
    """For the person at the rig."""
    right: bool
    """They are in the pose."""
    due: bool
    """And still: capture now, and hand the outcome to `fill`."""


class GuidedEnrolment:
    """One person's slots, and which pose is being asked for. It touches no device and no gallery.

    A pose is tried once: one that fails waits to be asked for again, so the lamps never flash on and on.
    """

    def __init__(self, targets: Sequence[Target] = ()) -> None:
        self.slots: list[Slot] = []
        self.sitting: str | None = None
        """When the first pose was taken, in local time."""
        self._waiting: list[Slot] = []
        self._stillness = Stillness()
        self.plan(targets)

    @property
    def current(self) -> Slot | None:
        """The pose being asked for."""
        return self._waiting[0] if self._waiting else None

    @property
    def target(self) -> Target | None:
        """That of `current`."""
        return self._waiting[0].target if self._waiting else None

    @property
    def missing(self) -> list[Slot]:
        """The poses that have no usable capture yet."""
        return [slot for slot in self.slots if slot.target and not slot.usable]

    def plan(self, targets: Sequence[Target]) -> None:
        """Have a slot for each of these poses, keeping whatever has been tried."""
        self.stop()
        kept = [slot for slot in self.slots if slot.tried]
        taken = [slot.target for slot in kept]
        self.slots = kept + [Slot(target.title, target) for target in targets if target not in taken]

    def add(self, slots: Iterable[Slot]) -> None:
        """Take in files, in place of the poses that have not been tried."""
        self.plan(())
        self.slots += slots

    def clear(self) -> None:
        """Forget every slot, for the next person."""
        self.stop()
        self.slots, self.sitting = [], None

    def take(self, slots: Iterable[Slot] | None = None) -> None:
        """Ask for these poses, by default the missing ones, after any that are waiting."""
        for slot in self.missing if slots is None else slots:
            if slot not in self._waiting:
                slot.fill(None)
                self._waiting.append(slot)

    def stop(self) -> None:
        """Abandon the poses that are waiting."""
        self._waiting, self._stillness = [], Stillness()

    def see(self, pose: Pose | None, time_s: float, frame_size: tuple[int, int]) -> Guidance:
        """Take in the latest sighting of the face."""
        if self.target is None:
            return Guidance("", False, False)
        wrong = correction(pose, self.target, frame_size)
        return Guidance(wrong or HOLD_STILL, not wrong, self._stillness.see(None if wrong else pose, time_s))

    def fill(self, slot: Slot, taken: Examination | RetakeError) -> None:
        """Take in what `capture_pose` gave for `slot`, unless that is no longer asked for."""
        if slot is self.current:
            slot.fill(taken)
            self.sitting = self.sitting or datetime.now().isoformat(" ", "minutes")
            # What spoilt one pose, such as daylight, would spoil the rest.
            self._waiting, self._stillness = [] if slot.refusal else self._waiting[1:], Stillness()


def capture_pose(rig: Rig, progress: Progress = silent) -> Examination | RetakeError:
    """Capture whoever is at the rig now."""
    try:
        return examine_live(rig, progress)
    except RetakeError as retake:
        return retake


def guide(rig: Rig, enrolment: GuidedEnrolment, say: Callable[[str], object], patience_s: float = 15) -> None:
    """Take the missing poses until one fails, with each new request or correction going to `say`.

    A pose that is not reached within `patience_s` is taken as it is: in a dark room the face cannot be followed.
    """
    clock, profile, pose = rig.webcam.clock, rig.profile, None
    enrolment.take()
    while (slot := enrolment.current) and slot.target:
        say(said := slot.target.request)
        deadline_s = clock.now() + patience_s
        while clock.now() < deadline_s:
            due_s, frame = clock.now() + _LOOK_EVERY_S, rig.preview()
            while clock.now() < due_s:
                frame = rig.preview()
            pose = detect_face(profile.response.linearise(frame), profile.camera, pose)
            guidance = enrolment.see(pose, clock.now(), profile.size)
            if guidance.words != said:
                say(said := guidance.words)
            if guidance.due:
                break
        enrolment.fill(slot, capture_pose(rig))
