"""People who come as files: one person's captures and portraits, or a whole tree."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from trilume.app.window.reading import Reading
from trilume.app.window.widgets.controls import choice, counted, field, named
from trilume.app.window.widgets.dialogs import Question, folder_to_use
from trilume.app.window.workspace import Workspace
from trilume.core import InputError, Progress, clean_note
from trilume.core.workflows import (
    Applicant,
    Importer,
    Slot,
    Terms,
    applicants_in,
    inputs_in,
    read_slots,
    refuse_person_as_tree,
)

MOST_SAMPLES = 30
_AGREED = "Agreed before the import"
_LAYOUTS = {False: "Capture folders", True: "Portraits"}


def imported(paths: list[Path], reading: Reading, progress: Progress) -> list[Slot]:
    """A slot for each capture or portrait of one person."""
    inputs = inputs_in(paths)
    if len(inputs) > MOST_SAMPLES:
        raise InputError(f"these are {len(inputs)} files; give at most {MOST_SAMPLES}, all of one person")
    ((_, slots),) = read_slots([Applicant("", tuple(inputs))], reading, progress)
    return slots


def ask_tree(parent: QWidget, workspace: Workspace) -> None:
    """Enrol everyone in a folder of people's folders."""
    tree = folder_to_use(parent, "The folder that holds a folder for each person")
    if tree is None:
        return
    layout, agreed = choice("Each holds", _LAYOUTS), QCheckBox("They all agree to their faces being stored")
    note, poor = field("Note", "Optional, such as where the forms are"), QCheckBox("Take poor captures too")

    def answer() -> None:
        if not agreed.isChecked():
            raise InputError("ask whether they agree, and tick the box")
        words = clean_note(note.text())
        terms = layout.currentData(), f"{_AGREED}: {words}" if words else _AGREED, poor.isChecked()
        if workspace.loading:
            workspace.tell("The import begins once the gallery is ready.", "info")
        workspace.when_searchable(lambda: _import_tree(parent, workspace, tree, *terms))

    words = (
        "Each folder's name becomes a person's name. An export comes back as it was: with its names, consent notes, "
        "member details and portraits."
    )
    Question(parent, f"Enrol everyone in {tree.name}", words, "Enrol all", answer, [layout, agreed, note, poor]).open()


class _Tally:
    def __init__(self) -> None:
        self.people: set[int] = set()
        self.samples = 0
        self.remarks: list[str] = []

    def enrol(self, importer: Importer, applicant: Applicant, slots: Sequence[Slot]) -> None:
        try:
            receipt = importer.enrol(applicant, slots)
        except InputError as error:
            self.remarks.append(f"{applicant.name}: {error}")
            return
        self.people |= {receipt.person.id} if receipt.person and receipt.added else set()
        self.samples += receipt.added
        self.remarks += [f"{applicant.name}, {slot.title}: {slot.refusal}" for slot in slots if slot.refusal]
        self.remarks += [f"{applicant.name} resembles {other}." for other in receipt.resembles]
        self.remarks += [f"{applicant.name}: {warning}." for warning in receipt.warnings]


def _import_tree(parent: QWidget, workspace: Workspace, tree: Path, photo: bool, consent: str, poor: bool) -> None:
    recogniser, reading, tally = workspace.recogniser, workspace.reading, _Tally()

    def work(progress: Progress) -> None:
        applicants = applicants_in(tree, photo)
        refuse_person_as_tree(tree, reading)
        importer = Importer(recogniser, Terms(accept_poor=poor), consent_if_none=consent)
        for applicant, slots in read_slots(applicants, reading, progress):
            tally.enrol(importer, applicant, slots)

    def report(title: str) -> None:
        stored = f"{counted(tally.samples, 'new sample')} of {counted(len(tally.people), 'person', 'people')}."
        if not tally.remarks:
            workspace.tell(f"{title}: {stored}", "good", workspace.link("See the gallery", "Gallery"))
            return
        remarks = named(QPlainTextEdit("\n".join(tally.remarks), readOnly=True), "Remarks")
        words = f"{stored} Importing the tree again adds only what is missing."
        Question(
            parent, title, words, "See the gallery", lambda: workspace.page_wanted.emit("Gallery"), [remarks]
        ).open()

    task = workspace.workers.run(work, lambda _: report("The tree is imported"), label="Importing the tree")
    task.on_cancel = lambda: report("The import was stopped")
    task.at_end(workspace.gallery_changed.emit)
