"""A rig left to serve whoever comes."""

from collections.abc import Iterator

import numpy as np

from trilume.core.captures.capture import Capture
from trilume.core.devices.rig import Rig
from trilume.core.devices.visitors import Visitors
from trilume.core.errors import DeviceError, RetakeError
from trilume.core.recognition.finding import sight_face

_LOOK_EVERY_S = 0.2
_STUCK_S = 5.0


def watched(rig: Rig) -> Iterator[Capture | RetakeError]:
    """A capture of each visitor, or the reason for a retake, without end. Faces are looked for by the room's light."""
    visitors, clock = Visitors(), rig.webcam.clock
    previous, changed_s = rig.webcam.read(), clock.now()
    while True:
        due_s, frame = clock.now() + _LOOK_EVERY_S, rig.webcam.read()
        while clock.now() < due_s:
            frame = rig.webcam.read()
        if not np.array_equal(frame, previous):
            previous, changed_s = frame, clock.now()
        elif clock.now() - changed_s > _STUCK_S:
            raise DeviceError(
                f"the camera '{rig.webcam.name}' shows nothing new; check its cable, and that the room has some light"
            )
        if visitors.see(sight_face(rig.profile.response.linearise(frame), rig.profile.camera), clock.now()):
            taken: Capture | RetakeError
            try:
                taken = rig.capture()
            except RetakeError as retake:
                taken = retake
            visitors.served(isinstance(taken, RetakeError))
            yield taken
