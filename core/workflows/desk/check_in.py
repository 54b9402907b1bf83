"""Checking visitors in: when to capture, when to try again, what is logged and what follows.

The window and `identify --live` both drive it. A visitor goes through three calls, which may be on three threads,
but one after another: `see` until it asks for a capture, `take`, and `conclude`.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Literal

from trilume.core.devices.rig import Rig
from trilume.core.errors import CalibrationError, GalleryError, InputError, RetakeError
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.detection.preview import detect_face
from trilume.core.faces.examination import Examination
from trilume.core.progress import Progress, silent
from trilume.core.recognition.decision import Decision
from trilume.core.workflows.desk.identifier import Identifier
from trilume.core.workflows.desk.visit import OUT_OF_MEMORY, Visit
from trilume.core.workflows.live_capture import examine_live, expect_face
from trilume.core.workflows.visitors import Visitors

Taken = Examination | Decision
"""A capture or, where the rig could give none, the verdict."""


class CheckIn:
    """`act` is given every verdict, once it is logged."""

    def __init__(self, act: Callable[[Visit], object] = lambda _: None) -> None:
        self._act, self._visitors = act, Visitors()

    @property
    def look_every_s(self) -> float:
        """How often `see` wants a sighting."""
        return self._visitors.look_every_s

    def see(self, pose: Pose | None, time_s: float) -> Literal["coming", "capture", "left"] | None:
        """Take in a sighting. Someone may be coming to rest, be due a capture now, or have left."""
        was_present = self._visitors.present
        if self._visitors.see(pose, time_s):
            return "capture"
        if not self.look_every_s:
            return "coming"
        return "left" if was_present and not self._visitors.present else None

    def take(self, identifier: Identifier, rig: Rig, progress: Progress = silent) -> Taken:
        """Capture whoever is there. Raises `DeviceError`, after which they are still due a capture."""
        try:
            # Deciding once while the last frame is on its way derives what `conclude` will need.
            return examine_live(rig, progress, identifier.decide)
        except RetakeError as retake:
            return Decision("retake", reason=str(retake))
        except CalibrationError as error:
            return Decision("error", reason=str(error))
        except MemoryError:
            return OUT_OF_MEMORY

    def conclude(self, taken: Taken, identifier: Identifier) -> Visit:
        """Decide, log and act. A retake earns the visitor another try, whether the rig or recognition asked for it."""
        try:
            visit = identifier.log(taken if isinstance(taken, Decision) else identifier.decide(taken), "rig")
        except (InputError, GalleryError, MemoryError) as error:
            failure = OUT_OF_MEMORY if isinstance(error, MemoryError) else Decision("error", reason=str(error))
            visit = Visit(failure, "rig")
            with suppress(GalleryError):
                identifier.log(failure, "rig")
        self._visitors.served(retake=visit.decision.verdict == "retake")
        self._act(visit)
        return visit

    def abandon(self) -> None:
        """The capture was cancelled: leave this visitor alone."""
        self._visitors.served(retake=False)

    def watch(self, rig: Rig, identifier: Identifier) -> Iterator[Visit]:
        """Serve whoever comes, without end. Faces are looked for by the room's light."""
        clock, pose = rig.webcam.clock, None
        self._visitors = Visitors()  # Another rig has another clock.
        while True:
            due_s, frame = clock.now() + self.look_every_s, rig.preview()
            while clock.now() < due_s:
                frame = rig.preview()
            time_s = clock.now()
            pose = detect_face(rig.profile.response.linearise(frame), rig.profile.camera, pose)
            event = self.see(pose, time_s)
            if event == "capture":
                yield self.conclude(self.take(identifier, rig), identifier)
            elif event == "coming" and pose:
                expect_face(rig, pose)
