"""The camera's picture, or what stands in the way of it."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QStackedLayout

from trilume.app.window.widgets.controls import styled
from trilume.app.window.widgets.notes import Placeholder, announce
from trilume.app.window.widgets.picture import Picture
from trilume.app.window.workspace import Workspace
from trilume.core import Array


class _Captioned(Picture):
    caption = ""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.caption:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            room = QRectF(self.rect()).adjusted(28, 0, -28, -20)
            flags = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap
            words = painter.boundingRect(room, flags, self.caption)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(0, 0, 0, 190))
            painter.drawRoundedRect(words.adjusted(-14, -7, 14, 7), 14, 14)
            painter.setPen(QColor("white"))
            painter.drawText(room, flags, self.caption)


class LiveView(QFrame):
    """For people it is a mirror, and needs a calibrated rig; for calibration it is the camera's own view."""

    def __init__(self, workspace: Workspace, *, for_people: bool) -> None:
        super().__init__()
        self._workspace, self._for_people = workspace, for_people
        self.picture = styled(_Captioned("Live picture"), "heading")
        self.picture.mirrored = self.picture.fill = for_people
        self.placeholder = Placeholder("camera")
        self._stack = QStackedLayout(styled(self, "card"))
        self._stack.addWidget(self.placeholder)
        self._stack.addWidget(self.picture)
        workspace.rig.frame.connect(self._show)
        workspace.rig.changed.connect(self._follow)
        self._follow()

    def prompt(self, words: str) -> None:
        """Tell the person at the rig what to do."""
        if words != self.picture.caption:
            self.picture.caption = words
            self.picture.update()
            announce(self, words)

    def _show(self, pixels: Array) -> None:
        if self.picture.isVisible():
            self.picture.set_frame(pixels)

    def hideEvent(self, event: QHideEvent) -> None:
        self.picture.set(None)

    def _follow(self) -> None:
        rig, say = self._workspace.rig, self.placeholder.say
        showing = rig.ready if self._for_people else rig.state == "live"
        self._stack.setCurrentWidget(self.picture if showing else self.placeholder)
        if showing:
            return
        self.picture.set(None)
        if rig.state == "lost":
            say("The rig is not answering", rig.problem, ("Reconnect", rig.reconnect))
        elif rig.state == "connecting":
            say("Connecting to the rig…")
        elif not self._for_people:
            say("No rig is connected", "Choose a camera and lamps, then press Connect.")
        elif rig.state == "none":
            advice = "Choose a camera and lamps first. A laptop's own camera and screen will do."
            say("No rig is set up yet", advice, self._workspace.link("Set up a rig", "Calibrate"))
        else:
            steps = ["timing" if step == "delay" else step for step in (rig.profile.missing if rig.profile else ())]
            advice = f"Still to do before it can capture: {', '.join(steps)}."
            say("The rig is not calibrated yet", advice, self._workspace.link("Finish calibrating", "Calibrate"))
