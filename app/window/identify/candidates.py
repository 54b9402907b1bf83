"""The probe beside the people who resemble it most."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QStackedWidget

from trilume.app.window.identify.attendant import Answer
from trilume.app.window.identify.grounds import CANDIDATES_SHOWN, Grounds, grounds_of
from trilume.app.window.widgets.colour_scale import ColourBar
from trilume.app.window.widgets.controls import Line, column, label, panel, tip
from trilume.app.window.widgets.notes import Placeholder
from trilume.app.window.widgets.picture import Picture
from trilume.app.window.widgets.portraits import ASPECT
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace
from trilume.core.recognition import Settings


def _centred(text: str = "", role: str = "") -> Line:
    line = Line(text, role)
    line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return line


class Candidates(QStackedWidget):
    """A column for each: their shape, and under it where that differs from the probe's."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._loads = workspace, Latest(workspace.workers)
        self._nothing = Placeholder("identify", "No face to compare", "The nearest enrolled people will appear here.")
        self._probe = Picture("Shape of this capture", ASPECT)
        self._needed = label(role="muted", wrap=True)
        grid = QGridLayout()
        grid.setContentsMargins(4, 10, 4, 4)
        grid.setVerticalSpacing(6)
        grid.addWidget(_centred("This capture", "heading"), 0, 0)
        grid.addWidget(self._probe, 2, 0)
        key = label("Where the shapes differ", "muted", wrap=True)
        self._key = panel(column(key, ColourBar.of_differences(), margin=4))
        grid.addWidget(self._key, 3, 0, Qt.AlignmentFlag.AlignVCenter)
        self.columns = [
            (
                _centred(role="heading"),
                _centred(role="muted"),
                Picture("Enrolled shape", ASPECT),
                Picture("Difference in shape", ASPECT),
            )
            for _ in range(CANDIDATES_SHOWN)
        ]
        for number, widgets in enumerate(self.columns, 1):
            for place, widget in enumerate(widgets):
                grid.addWidget(widget, place, number)
        for number in range(CANDIDATES_SHOWN + 1):
            grid.setColumnStretch(number, 1)
        grid.addWidget(self._needed, 4, 0, 1, CANDIDATES_SHOWN + 1, Qt.AlignmentFlag.AlignTop)
        for place, stretch in (2, 100), (3, 100), (4, 1):
            grid.setRowStretch(place, stretch)
        self._faces = panel(grid)
        self.addWidget(self._nothing)
        self.addWidget(self._faces)

    def load(self, answer: Answer, settings: Settings) -> None:
        """Work out the pictures, after the verdict so that it need not wait for them."""
        recogniser = self._workspace.recogniser
        self._loads.load(lambda _: grounds_of(answer, recogniser, settings), self._set)

    def clear(self) -> None:
        """Show nothing."""
        self._loads.drop()
        self._set(None)

    def _set(self, grounds: Grounds | None) -> None:
        likenesses = grounds.likenesses if grounds else ()
        self._probe.set(grounds.relief if grounds else None)
        self.setCurrentWidget(self._nothing if self._probe.image is None else self._faces)
        self._needed.setText(
            f"A name needs a score of {grounds.needed:.2f} or more." if grounds and grounds.needed else ""
        )
        self._key.setVisible(bool(likenesses))
        for number, (name, score, relief, difference) in enumerate(self.columns):
            likeness = likenesses[number] if number < len(likenesses) else None
            for widget in name, score, relief, difference:
                widget.setVisible(likeness is not None)
            name.setText(likeness.candidate.person if likeness else "")
            name.setToolTip(tip(name.text()))
            score.setText(f"Score {likeness.candidate.score:.2f}" if likeness else "")
            relief.set(likeness.relief if likeness else None)
            difference.set(likeness.difference if likeness else None)
