"""Progress of long work, with a way to cancel it."""

from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar

from trilume.app.window.widgets.controls import button, column, label, named, styled
from trilume.app.window.workers import Task, Workers

_POLL_MS = 100


class ProgressStrip(QFrame):
    """Shows the newest task that has a label. It polls, so that quick work never flickers and none can flood it."""

    def __init__(self, workers: Workers) -> None:
        super().__init__()
        self._workers = workers
        self._words, self._bar = label(wrap=True), named(QProgressBar(), "Progress")
        self._bar.setTextVisible(False)
        styled(self, "note").setLayout(column(self._words, self._bar, button("Cancel", self._cancel), margin=8))
        self.hide()
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)
        workers.changed.connect(self._wake)

    def _task(self) -> Task[Any] | None:
        return next((task for task in reversed(self._workers.tasks) if task.label), None)

    def _wake(self) -> None:
        if self._task() and not self._timer.isActive():
            self._timer.start()

    def _poll(self) -> None:
        task = self._task()
        self.setVisible(task is not None)
        if task is None:
            self._timer.stop()
            return
        done, total = task.steps
        self._words.setText(task.label)
        self._bar.setRange(0, total)
        self._bar.setValue(done)

    def _cancel(self) -> None:
        if task := self._task():
            task.cancel()
