"""What the operator can do about a visitor who was not recognised."""

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QWidget

from trilume.app.window.enrol.person_form import PersonForm
from trilume.app.window.person_picker import PersonPicker
from trilume.app.window.widgets.controls import column, counted, field, label, named, panel, row
from trilume.app.window.widgets.dialogs import Question
from trilume.app.window.widgets.picture import Picture
from trilume.app.window.widgets.portraits import ASPECT
from trilume.app.window.wording import sentence
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace
from trilume.calibration import listed
from trilume.core import InputError
from trilume.core.faces import Examination
from trilume.core.gallery import Membership
from trilume.core.recognition import thumbnail_of
from trilume.core.workflows import Receipt, Slot, Terms, save_slots

_PORTRAIT_WIDTH = 130


def ask_to_enrol(parent: QWidget, workspace: Workspace, probe: Examination) -> None:
    """Enrol the visitor from the capture that was just taken."""
    number = field("Member number", "Optional")
    details = PersonForm(workspace, number)

    def answer() -> None:
        name, terms = details.name, Terms(details.consent, namesake=details.namesake, number=number.text())
        if not name:
            raise InputError("type their name")
        if details.person_id:
            raise InputError(f"{name} is enrolled already; choose someone else of that name, or use Add to a member")
        if not details.agreed.isChecked():
            raise InputError("ask whether they agree, and tick the box")
        workspace.check_number(Membership(terms.number).number)
        _store(workspace, name, probe, terms)

    words = "The capture that was just taken is stored. More poses can be added from the Gallery page."
    question = Question(parent, "Enrol this visitor", words, "Enrol", answer, [details])
    details.name_field.setFocus()
    question.open()


def ask_to_add(parent: QWidget, workspace: Workspace, probe: Examination) -> None:
    """Add the capture to a member whom the operator names, and vouches for."""
    picker, loads = PersonPicker(workspace, "Choose…"), Latest(workspace.workers)
    recogniser, vouched = workspace.recogniser, QCheckBox("I have checked that this is the same person")
    visitor, member = Picture("This visitor", ASPECT), Picture("As enrolled", ASPECT)
    assert probe.face
    visitor.set(QImage.fromData(thumbnail_of(probe.face)))
    for each in visitor, member:
        each.setFixedSize(_PORTRAIT_WIDTH, round(ASPECT * _PORTRAIT_WIDTH))
    pair = panel(row(*(column(each, label(each.accessibleName(), "muted")) for each in (visitor, member)), None))

    def follow() -> None:
        vouched.setChecked(False)
        member.set(None)
        loads.drop()
        if person := picker.person:
            loads.load(lambda _: QImage.fromData(recogniser.gallery.thumbnail(person.id)), member.set)

    def answer() -> None:
        person = picker.person
        if person is None:
            raise InputError("choose the member")
        if not vouched.isChecked():
            raise InputError(f"make sure that this is {person.name}, by their card for example, and tick the box")
        _store(workspace, person.name, probe, Terms(person_id=person.id, accept_unlike=True))

    words = (
        "From then on this face is let in as that member, even if it is someone else's. "
        "The capture can be deleted again on the Gallery page."
    )
    fields = [picker.search, picker.found, named(pair, "Faces"), vouched]
    question = Question(
        parent, "Add this capture to a member", words, "Add the capture", answer, fields, dangerous=True
    )
    picker.changed.connect(follow)
    question.finished.connect(loads.drop)
    question.open()


def _store(workspace: Workspace, name: str, probe: Examination, terms: Terms) -> None:
    recogniser, slot = workspace.recogniser, Slot("", examination=probe)

    def stored(receipt: Receipt) -> None:
        if receipt.person is None:
            workspace.tell(sentence(slot.refusal or ""), "bad")
            return
        workspace.gallery_changed.emit()
        words = f"{receipt.person.name} is enrolled, with {counted(receipt.person.samples, 'capture')}."
        if receipt.resembles:
            workspace.tell(f"{words} This face also resembles {listed(receipt.resembles)}.", "warning")
        else:
            workspace.tell(words)

    workspace.workers.run(lambda _: save_slots(recogniser, name, [slot], terms), stored, label="Saving")
