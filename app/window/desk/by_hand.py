"""What an operator does in the desk's place: letting someone in, and confirming a first visit."""

from PySide6.QtWidgets import QCheckBox, QWidget

from trilume.app.window.person_picker import PersonPicker
from trilume.app.window.widgets.controls import button, column, label, panel, row
from trilume.app.window.widgets.dialogs import Question
from trilume.app.window.widgets.picture import Picture
from trilume.app.window.wording import moment
from trilume.app.window.workspace import Workspace
from trilume.core import Array, InputError
from trilume.core.gallery import FirstVisit, Person
from trilume.core.workflows import confirm_first_visit, plain_picture

_PICTURE_SIZE = 210, 230


def ask_let_in(parent: QWidget, workspace: Workspace) -> None:
    """Open the door for a member, who is thereby checked in, or for a guest."""
    settings, last = workspace.actions.settings, workspace.attendant.theirs
    words = "The door opens as for a match" if settings.door else "No door is set up, so none opens"
    if workspace.actions.owner.paired:  # This gallery may hold people whom the owner has removed.
        words += ". The owner's history gets no name, so check a member in there."
        Question(parent, "Let someone in", words, "Let in", lambda: _let_in_at_entrance(workspace)).open()
        return
    picker, gallery = PersonPicker(workspace, "A guest"), workspace.gallery
    if last and (denied := last.visit.named) and not last.visit.admitted:  # Or Enter would let them in as a guest.
        picker.search.setText(denied.person)

    def answer() -> None:
        person = picker.person
        if person is None and picker.search.text().strip():
            raise InputError("choose the member, or empty the search for a guest")
        if person and (bar := person.barred()) and settings.direction != "out":
            raise InputError(f"{person.name} cannot be let in: {bar}")

        def logged(_: None) -> None:
            workspace.actions.let_in()
            way = "out" if settings.direction == "out" else "in"
            workspace.tell(f"{person.name if person else 'A guest'} is let {way}.")

        workspace.workers.run(lambda _: gallery.let_in(person.id if person else None, settings.direction), logged)

    words += ". It goes into the history, and a member's visit counts as attendance."
    Question(parent, "Let someone in", words, "Let in", answer, [picker.search, picker.found]).open()


def _let_in_at_entrance(workspace: Workspace) -> None:
    """The door does not wait for the owner: an operator has most need of this while the owner is away."""

    def unlogged(_: object = None) -> None:
        workspace.tell("Someone is let in. The owner did not answer, so its history lacks this.", "warning")

    workspace.actions.let_in()
    if entrance := workspace.actions.owner.entrance:
        workspace.workers.run(
            lambda _: entrance.log_opening(), lambda _: workspace.tell("Someone is let in."), unlogged
        )
    else:
        unlogged()


def ask_confirm(parent: QWidget, workspace: Workspace, visit: FirstVisit) -> None:
    """Show what the camera saw beside the member's photo, and ask whether it was they."""
    gallery = workspace.gallery

    def pictures(_: object) -> list[Array]:
        if not (samples := gallery.samples(visit.person_id)):
            raise InputError(f"the photo of {visit.person} has been deleted, so enrol them on the Enrol page")
        photo = gallery.source(samples[0].id)
        return [plain_picture(source) for source in (gallery.first_visit_source(visit.id), photo)]

    workspace.workers.run(pictures, lambda found: _ask(parent, workspace, visit, found))


def _ask(parent: QWidget, workspace: Workspace, visit: FirstVisit, pixels: list[Array]) -> None:
    recogniser, columns = workspace.recogniser, []
    for name, each in zip((f"At the desk, {moment(visit.time)[:-3]}", "Their photo"), pixels, strict=True):
        picture = Picture(name)
        picture.setFixedSize(*_PICTURE_SIZE)
        picture.set(each)
        columns.append(column(picture, label(name, "muted")))
    vouched = QCheckBox("It is they, with nothing worn over the face")
    opening = QCheckBox("Open the door for them now")
    last = workspace.attendant.theirs
    opening.setChecked(bool(last and last.visit.first_visit == visit.id))

    def answer() -> None:
        if not vouched.isChecked():
            raise InputError(f"make sure that it was {visit.person}, by their card for example, and tick the box")
        wants_door = opening.isChecked() and not opening.isHidden()

        def confirmed(person: Person) -> None:
            if wants_door and not person.barred():
                workspace.actions.let_in()
            workspace.tell(f"{person.name} is confirmed, and will be recognised from now on.")

        task = workspace.workers.run(lambda _: confirm_first_visit(recogniser, visit), confirmed, label="Saving")
        task.at_end(workspace.gallery_changed.emit)

    def reject() -> None:
        workspace.change(lambda _: recogniser.gallery.discard_first_visits(visit.id), "That capture is erased.")
        question.reject()

    words = (
        "They are enrolled from photos alone, so the shape of their face is not known yet. "
        "Confirming stores this capture, and that face is let in from then on."
    )
    wrong = button("It was someone else: erase the capture", reject, "danger")
    wrong.setAutoDefault(False)
    fields = [panel(row(*columns)), vouched, opening, wrong]
    question = Question(parent, f"Is this {visit.person}?", words, "Confirm", answer, fields, cancel="Later")
    opening.setVisible(workspace.actions.settings.door is not None)
    question.open()
