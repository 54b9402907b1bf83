"""Messages. Each tone has a sign of its own shape, so that none rests on colour alone."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from trilume.app.window.theme import drawing, theme
from trilume.app.window.widgets.controls import STRETCH, column, empty, label, row, styled

Tone = Literal["info", "good", "warning", "bad"]
Action = tuple[str, Callable[[], object]]
"""A button's text, and what it does."""


def set_tone(frame: QFrame, tone: str) -> None:
    """Colour the ground of a frame; an empty tone is neutral."""
    if frame.property("tone") != tone:
        frame.setProperty("tone", tone)
        frame.style().polish(frame)
        frame.update()


def announce(widget: QWidget, text: str) -> None:
    """Have a screen reader speak `text` now."""
    if text and QAccessible.isActive():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))


class Sign(QWidget):
    """An icon in one of the theme's colours."""

    def __init__(self, side: int, name: str = "info", colour: str = "muted") -> None:
        super().__init__()
        self.setFixedSize(side, side)
        self.name, self._colour = name, colour

    def set(self, name: str, colour: str) -> None:
        """Show another icon."""
        self.name, self._colour = name, colour
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            drawing(self.name, getattr(theme.colours, self._colour)).render(painter, QRectF(self.rect()))


class _ActionButton(QPushButton):
    """Shown only while there is something to do."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        styled(self, role).hide()
        self._action: Action | None = None
        self.clicked.connect(lambda: self._action and self._action[1]())

    def offer(self, action: Action | None) -> None:
        self._action = action
        self.setText(action[0] if action else "")
        self.setVisible(action is not None)


class Note(QFrame):
    """A message on a tinted ground, perhaps with a button. It takes no room while it has nothing to say."""

    def __init__(self) -> None:
        super().__init__()
        styled(self, "note").hide()
        self.text = ""
        self._sign, self._paragraphs, self._button = Sign(20), column(spacing=5), _ActionButton()
        self.line = row(self._sign, (self._paragraphs, 1), self._button, margin=8)
        self.setLayout(self.line)

    def say(self, text: str, tone: Tone = "info", action: Action | None = None) -> None:
        """Replace the message; an empty one hides the note."""
        if text != self.text:
            self.text = text
            announce(self, text)
            empty(self._paragraphs)
            for paragraph in text.splitlines():
                self._paragraphs.addWidget(words := label(paragraph, wrap=True))
                words.show()
        self._sign.set(tone, tone)
        self._button.offer(action)
        set_tone(self, tone)
        self.setVisible(bool(text))


class Placeholder(QWidget):
    """Fills a space that is empty or not ready, and says what to do next."""

    def __init__(self, sign: str, title: str = "", advice: str = "", action: Action | None = None) -> None:
        super().__init__()
        self._sign, self._button = Sign(44, sign, "faint"), _ActionButton("primary")
        self.title, self.advice = label(role="heading", wrap=True), label(role="muted", wrap=True)
        for words in self.title, self.advice:
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        sign_row, button_row = row(STRETCH, self._sign, STRETCH), row(STRETCH, self._button, STRETCH)
        self.setLayout(column(STRETCH, sign_row, self.title, self.advice, button_row, STRETCH, spacing=10, margin=20))
        self.say(title, advice, action)

    def say(self, title: str, advice: str = "", action: Action | None = None) -> None:
        """Replace the words."""
        self.title.setText(title)
        self.advice.setText(advice)
        self._button.offer(action)
