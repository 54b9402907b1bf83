"""Slips in naming the inputs that would store a face under a name that is nobody's."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from trilume.core.captures.files.frame_paths import is_capture
from trilume.core.captures.files.tree import bare_captures
from trilume.core.errors import InputError
from trilume.core.faces.examination import examine
from trilume.core.gallery.export import record_in
from trilume.core.gallery.gallery import Gallery
from trilume.core.recognition.recogniser import Recogniser
from trilume.core.workflows.enrolment.files import FileReader

_FACES_COMPARED = 5


def refuse_input_as_name(name: str, inputs: Sequence[Path]) -> None:
    """With NAME left out, the first input takes its place. `enroll Ada Ada/front` is no such slip."""
    path = Path(name)
    if any(each.is_relative_to(path) for each in inputs):
        return
    with suppress(OSError):  # A name may be too long to be a file's.
        if path.is_file() or (path.exists() and (is_capture(path) or len(path.parts) > 1)):
            raise InputError(f"{name}: is a file or a capture, where the name belongs; give the person's name first")


def refuse_person_as_tree(tree: Path, reader: FileReader) -> None:
    """One person's folder of captures has the shape of a tree with one capture each, so the faces have to tell."""
    folders = [] if record_in(tree) else bare_captures(tree)
    examined = []
    for folder in folders[:_FACES_COMPARED]:
        with suppress(InputError):  # Reported when its turn comes.
            examined.append(examine(reader.capture(folder)))
    good = [each for each in examined if each.face and not each.reason]
    if len(good) > 1:
        with Gallery.in_memory() as empty:
            alike = Recogniser(empty).review("", good).refusals.count(None)
        if 2 * alike <= len(good):
            return
    if folders:
        raise InputError(
            f"{tree}: seems to hold one person's captures, such as {folders[0].name}, and not people; "
            "give the folder above it as the tree, or give a name and those captures"
        )
