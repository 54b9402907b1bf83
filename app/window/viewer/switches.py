"""A row of buttons of which one is down."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QWidget

from trilume.app.window.widgets.controls import button, row


class Switches(QWidget):
    """Made from captions with their tooltips. The first is down to begin with."""

    switched = Signal()

    def __init__(self, hints: Mapping[str, str]) -> None:
        super().__init__()
        self._group = QButtonGroup(self)
        self._buttons = {name: button(name, self.switched.emit, hint=hint) for name, hint in hints.items()}
        for each in self._buttons.values():
            each.setCheckable(True)
            self._group.addButton(each)
        self._group.buttons()[0].setChecked(True)
        self.setLayout(row(*self._buttons.values(), spacing=4))

    @property
    def current(self) -> str:
        """The caption of the one that is down."""
        return next(name for name, each in self._buttons.items() if each.isChecked())

    def allow(self, names: Iterable[str], allowed: bool) -> None:
        """Enable these, or disable them and go back to the first if need be."""
        for name in names:
            self._buttons[name].setEnabled(allowed)
        if not self._buttons[self.current].isEnabled():
            self._group.buttons()[0].click()
