"""One person: their captures, and what can be done with them."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QStackedWidget, QWidget

from trilume.app.window.gallery.bulk import ask_remove
from trilume.app.window.gallery.member import ask_membership, ask_name, ask_remove_sample
from trilume.app.window.gallery.scan import FaceScan, scan_of
from trilume.app.window.gallery.viewer import FaceViewer
from trilume.app.window.viewer.exports import ask_export
from trilume.app.window.widgets.controls import Line, button, column, counted, menu_button, named, row, tip
from trilume.app.window.widgets.dialogs import folder_to_use
from trilume.app.window.widgets.notes import Note, Placeholder
from trilume.app.window.wording import explained, moment, sentence
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace
from trilume.core import Array, Progress, file_name
from trilume.core.gallery import Person, Sample, export_person
from trilume.core.workflows import TARGETS, frames_of

_THUMBNAIL = QSize(52, 60)


def _untinted(image: QImage) -> QIcon:
    icon = QIcon(QPixmap(image))
    icon.addPixmap(QPixmap(image), QIcon.Mode.Selected)
    return icon


def _kind(sample: Sample) -> str:
    return "portrait" if sample.photo else "capture"


def _pose(sample: Sample) -> str | None:
    return TARGETS[sample.pose].title if sample.pose in TARGETS else sample.pose


def _described(sample: Sample, number: int) -> str:
    facts = f"{_kind(sample).capitalize()} {number}", _pose(sample), f"Enrolled {moment(sample.taken)[:16]}"
    sitting = sample.sitting and f"Sitting {sample.sitting}"
    return "  ·  ".join(filter(None, [*facts, sitting, sample.poor and f"Poor: {sentence(sample.poor)}"]))


class PersonPanel(QWidget):
    """The chosen capture is reconstructed from its stored frames."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._listing, self._scanning = Latest(workspace.workers), Latest(workspace.workers)
        self.person: Person | None = None
        self._samples: list[Sample] = []
        self.name, self._facts = Line(role="title"), Line(role="muted")
        self._barred, self._about_sample = Note(), Line(role="muted")
        self.captures = named(QListWidget(), "Captures")
        self.captures.setViewMode(QListView.ViewMode.IconMode)
        self.captures.setFlow(QListView.Flow.TopToBottom)
        self.captures.setMovement(QListView.Movement.Static)
        self.captures.setWrapping(False)
        self.captures.setIconSize(_THUMBNAIL)
        self.captures.setObjectName("captures")
        across = (
            max(_THUMBNAIL.width(), *(self.fontMetrics().horizontalAdvance(t.title) for t in TARGETS.values())) + 24
        )
        self.captures.setGridSize(QSize(across, _THUMBNAIL.height() + self.fontMetrics().height() + 12))
        self.captures.setFixedWidth(across + 16)
        self.captures.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.captures.currentRowChanged.connect(self._open_capture)
        self._waiting, self._views = Placeholder("waiting"), QStackedWidget()
        self._views.addWidget(self._waiting)
        exports = {
            "Depth map, pictures and mesh…": lambda: self._export_surface(mesh_alone=False),
            "Mesh alone…": lambda: self._export_surface(mesh_alone=True),
            "Everything held about this person…": self._export_person,
        }
        self._export = menu_button("Export", exports)
        deletions = {"This sample…": self._ask_drop_sample, "This person…": self._ask_remove}
        self._delete = menu_button("Delete", deletions)
        edit = menu_button(
            "Edit", {"Name…": lambda: self._ask(ask_name), "Membership…": lambda: self._ask(ask_membership)}
        )
        add = button("Add captures", lambda: workspace.captures_wanted.emit(self.person))
        heading = row((self.name, 1), edit, add, self._export, self._delete)
        self.setLayout(
            column(
                heading,
                self._facts,
                self._barred,
                (row(self.captures, (self._views, 1)), 1),
                self._about_sample,
                spacing=6,
            )
        )

    @cached_property
    def viewer(self) -> FaceViewer:
        """It takes as long to build as the rest of the page, so it waits until there is something to show."""
        self._views.addWidget(viewer := FaceViewer(self._workspace.workers))
        return viewer

    def forget(self) -> None:
        """Drop the pinned capture."""
        if self._views.count() > 1:
            self.viewer.comparison.unpin()

    def set(self, person: Person | None) -> None:
        """Show someone else, or nobody."""
        if person == self.person:
            return
        self.person, self._samples = person, []
        self._listing.drop()
        self.captures.clear()
        self._open_capture()
        if person is None:
            return
        self.name.setText(person.name)
        consent = f"Consent: {person.consent}" if person.consent else "No consent recorded"
        number, ends = person.membership.number, person.membership.ends
        facts = [
            f"Member {number}" if number else "",
            f"Last day {ends}" if ends else "",
            counted(person.samples, "sample"),
        ]
        self._facts.setText("  ·  ".join(filter(None, [*facts, f"Enrolled {moment(person.enrolled)[:10]}", consent])))
        self._barred.say(f"Not let in: {barred}." if (barred := person.barred()) else "", "warning")
        for line in self.name, self._facts:
            line.setToolTip(tip(line.text()))
        self._delete.menu().actions()[0].setEnabled(person.samples > 0)
        gallery = self._workspace.gallery
        self._listing.load(
            lambda _: [
                (each, QImage.fromData(gallery.sample_thumbnail(each.id))) for each in gallery.samples(person.id)
            ],
            self._list_captures,
        )

    def _list_captures(self, captures: list[tuple[Sample, QImage]]) -> None:
        self._samples = [sample for sample, _ in captures]
        for number, (sample, image) in enumerate(captures, 1):
            caption = "Poor" if sample.poor else _pose(sample) or str(number)
            QListWidgetItem(_untinted(image), caption, self.captures).setToolTip(tip(_described(sample, number)))
        self.captures.setCurrentRow(0)
        if not captures:
            self._waiting.say("No face yet", "Press Add captures when they come to the rig.")

    def _open_capture(self, index: int = -1) -> None:
        self._scanning.drop()
        self._waiting.say("Reconstructing…")
        self._views.setCurrentWidget(self._waiting)
        self._allow_export(False)
        self._about_sample.setText("")
        if self.person is None or not 0 <= index < len(self._samples):
            return
        self._about_sample.setText(_described(self._samples[index], index + 1))
        gallery, sample, viewer = self._workspace.gallery, self._samples[index], self.viewer
        caption = f"{self.person.name}, capture {index + 1}"

        def load(progress: Progress) -> tuple[dict[str, Array], FaceScan | None]:
            source = gallery.source(sample.id)
            return frames_of(source), scan_of(source, progress)

        def show(loaded: tuple[dict[str, Array], FaceScan | None]) -> None:
            viewer.set(*loaded, caption)
            self._views.setCurrentWidget(viewer)
            self._allow_export(loaded[1] is not None)

        self._scanning.load(
            load, show, lambda error: self._waiting.say("This capture cannot be shown", explained(error))
        )

    def _allow_export(self, allowed: bool) -> None:
        for action in self._export.menu().actions()[:2]:
            action.setEnabled(allowed)

    def _file_stem(self) -> str:
        return file_name(f"{self.name.text()} {self.captures.currentRow() + 1}")

    def _export_surface(self, mesh_alone: bool) -> None:
        if maps := self.viewer.maps:
            ask_export(self, self._workspace, maps.surface, self._file_stem(), mesh_alone=mesh_alone)

    def _export_person(self) -> None:
        gallery, person = self._workspace.gallery, self.person
        if person and (folder := folder_to_use(self, "Where to make a folder for the files")):
            saved = f"Saved in {folder}. These files are not encrypted."
            self._workspace.do("Exporting", lambda _: export_person(gallery, person.id, folder), saved)

    def _ask(self, question: Callable[[QWidget, Workspace, Person], None]) -> None:
        if self.person:
            question(self, self._workspace, self.person)

    def _ask_remove(self) -> None:
        if self.person:
            ask_remove(self, self._workspace, [self.person])

    def _ask_drop_sample(self) -> None:
        if (index := self.captures.currentRow()) >= 0:
            sample = self._samples[index]
            ask_remove_sample(self, self._workspace, sample, f"{_kind(sample)} {index + 1} of {self.name.text()}")
