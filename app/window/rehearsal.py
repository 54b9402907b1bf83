"""A dry run on a generated person, which compiles each kernel that the window will call, or loads it from the cache.

Run as a program, it prints a line after each part.
"""

from collections.abc import Iterator

from trilume.app.window.gallery.scan import scan_of
from trilume.core.captures.capture import Capture
from trilume.core.devices.rig import Rig
from trilume.core.devices.simulated.faults import ORDINARY
from trilume.core.devices.simulated.rig import SimulatedRig
from trilume.core.gallery.gallery import Gallery
from trilume.core.progress import Progress, silent
from trilume.core.recognition.examination import examine
from trilume.core.recognition.finding import sight_face
from trilume.core.recognition.recogniser import Recogniser


def _identification() -> Iterator[Capture | None]:
    simulation = SimulatedRig(ORDINARY, size=(256, 256))
    rig = Rig(simulation.webcam, simulation.lamps, simulation.true_profile())
    frame = rig.preview()
    yield None
    sight_face(rig.profile.response.linearise(frame), rig.profile.camera)
    yield None
    capture = rig.capture()
    yield capture
    examination = examine(capture)
    yield capture
    with Gallery.in_memory() as gallery:
        recogniser = Recogniser(gallery)
        recogniser.enroll("Rehearsal", [examination])
        recogniser.identify(examination, record=False)
    yield capture


def rehearse(progress: Progress = silent) -> None:
    """Everything from the preview to a name, so that the first visitor does not wait for it to load."""
    for _ in _identification():
        progress(0, 1)


if __name__ == "__main__":
    for taken in _identification():  # noqa: B007
        print(flush=True)
    assert taken is not None
    scan_of(taken, silent)
