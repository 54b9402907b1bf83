"""A rig left to serve whoever comes."""

from collections.abc import Iterator

from trilume.core.captures.capture import Capture
from trilume.core.devices.rig import Rig
from trilume.core.errors import RetakeError
from trilume.core.faces.detection.from_intensity import detect_face
from trilume.core.workflows.visitors import Visitors

_LOOK_EVERY_S = 0.25


def watched(rig: Rig) -> Iterator[Capture | RetakeError]:
    """A capture of each visitor, or the reason for a retake, without end. Faces are looked for by the room's light."""
    visitors, clock = Visitors(), rig.webcam.clock
    while True:
        due_s, frame = clock.now() + _LOOK_EVERY_S, rig.preview()
        while clock.now() < due_s:
            frame = rig.preview()
        if visitors.see(detect_face(rig.profile.response.linearise(frame), rig.profile.camera), clock.now()):
            taken: Capture | RetakeError
            try:
                taken = rig.capture()
            except RetakeError as retake:
                taken = retake
            visitors.served(isinstance(taken, RetakeError))
            yield taken
