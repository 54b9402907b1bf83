"""The questions about one enrolled person: their name, their membership, and erasing a sample."""

from PySide6.QtWidgets import QCheckBox, QWidget

from trilume.app.window.last_day import last_day_field, typed_day
from trilume.app.window.widgets.controls import field
from trilume.app.window.widgets.dialogs import Question
from trilume.app.window.workspace import Workspace
from trilume.core import clean_name
from trilume.core.gallery import MAX_NUMBER_LENGTH, Membership, Person, Sample


def ask_name(parent: QWidget, workspace: Workspace, person: Person) -> None:
    """Rename them."""
    gallery = workspace.gallery
    name, shared = field("Name"), QCheckBox("Allow a name that someone else has")
    name.setText(person.name)
    name.selectAll()

    def answer() -> None:
        new, namesake = clean_name(name.text()), shared.isChecked()
        workspace.change(lambda _: gallery.rename(person.id, new, namesake=namesake), f"Renamed to {new}.")

    Question(
        parent, f"Rename {person.name}", "The history shows the new name too.", "Rename", answer, [name, shared]
    ).open()


def ask_membership(parent: QWidget, workspace: Workspace, person: Person) -> None:
    """Set their member number, end date and suspension."""
    gallery, held = workspace.gallery, person.membership
    number, ends = field("Member number", "Optional"), last_day_field()
    suspended = QCheckBox("Suspended")
    number.setMaxLength(MAX_NUMBER_LENGTH)
    number.setText(held.number or "")
    ends.setText(str(held.ends or ""))
    suspended.setChecked(held.suspended)

    def answer() -> None:
        wanted = Membership(number.text(), suspended.isChecked(), typed_day(ends))
        workspace.check_number(wanted.number, person.id)
        workspace.change(lambda _: gallery.set_membership(person.id, wanted), "The membership is saved.")

    words = "Someone who is suspended, or past their last day, is still recognised but is not let in."
    Question(parent, f"Membership of {person.name}", words, "Save", answer, [number, ends, suspended]).open()


def ask_remove_sample(parent: QWidget, workspace: Workspace, sample: Sample, caption: str) -> None:
    """Erase one capture or portrait."""
    gallery = workspace.gallery

    def answer() -> None:
        workspace.change(lambda _: gallery.remove_sample(sample.id), "The sample is deleted.")

    Question(parent, f"Delete {caption}?", "This cannot be undone.", "Delete", answer, dangerous=True).open()
