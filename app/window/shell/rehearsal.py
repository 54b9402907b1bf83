"""A dry run on a generated person, which compiles each kernel that the window will call, or loads it from the cache.

Run as a program, it prints a line after each part.
"""

from trilume.app.window.shell.first_start import PARTS
from trilume.core import Progress, silent
from trilume.core.devices import ORDINARY, Ball, Faults, Print, Rig, Screen, SimulatedRig, Visitor, card, render_scene
from trilume.core.faces import detect_face, examine
from trilume.core.gallery import Gallery
from trilume.core.recognition import Recogniser
from trilume.core.workflows import examine_live

_SIZE = 256, 256


def rehearse(progress: Progress = silent) -> None:
    """Everything from the preview to a name, so that the first visitor does not wait for it to load."""
    simulation = SimulatedRig(ORDINARY, size=_SIZE)
    rig = Rig(simulation.webcam, simulation.lamps, simulation.true_profile())
    frame = rig.preview()
    progress(1, PARTS)
    detect_face(rig.profile.response.linearise(frame), rig.profile.camera)
    progress(2, PARTS)
    rig.capture()
    progress(3, PARTS)
    examination = examine_live(rig)
    simulation.webcam.close()
    progress(4, PARTS)
    with Gallery.in_memory() as gallery:
        recogniser = Recogniser(gallery)
        recogniser.enroll("Rehearsal", [examination])
        recogniser.identify(examination, record=False)
    progress(5, PARTS)


def _compile_everything() -> None:
    from trilume.app.window.gallery.scan import scan_of

    def report(done: int, total: int) -> None:
        print(f"{done} of {total}", flush=True)

    rehearse(report)
    # Distant lights, and other scenes, call the same kernels with other types.
    for scene in Visitor(0), Print(0), Screen(0), Ball("chrome"), card():
        examine(render_scene(scene, size=_SIZE))
    report(PARTS, PARTS)
    for faults in ORDINARY, Faults():
        scan_of(render_scene(Visitor(0), size=_SIZE, faults=faults), silent)


if __name__ == "__main__":
    _compile_everything()
