"""A message that floats over the page's title, so that nothing moves under the mouse when it comes."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from trilume.app.window.theme import icon
from trilume.app.window.widgets.controls import button, named
from trilume.app.window.widgets.notes import Action, Note, Tone

_GOOD_NEWS_MS = 7000
_WIDEST, _MARGIN = 680, 12


class Toast(Note):
    """Good news goes by itself; anything else stays until it is dismissed or replaced."""

    def __init__(self, over: QWidget) -> None:
        super().__init__()
        self._over = over
        self.setParent(over)
        self.setObjectName("toast")
        dismiss = named(button("", self.dismiss, "flat"), "Dismiss")
        dismiss.setIcon(icon("close", "#7d8799"))
        self.line.addWidget(dismiss)
        self._timer = QTimer(self, singleShot=True, interval=_GOOD_NEWS_MS)
        self._timer.timeout.connect(self.dismiss)
        over.installEventFilter(self)

    def say(self, text: str, tone: Tone = "info", action: Action | None = None) -> None:
        super().say(text, tone, action)
        self._timer.stop()
        if text and tone == "good":
            self._timer.start()
        self._place()
        self.raise_()

    def dismiss(self) -> None:
        """Hide it."""
        self.say("")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        width = min(_WIDEST, self._over.width() * 3 // 5)
        self.line.invalidate()
        height = max(self.heightForWidth(width), 50)
        self.setGeometry(_MARGIN, _MARGIN, width, height)
