"""Work off the UI thread, with its outcome handed back on it."""

import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from trilume.app.window.memory import trim_heap
from trilume.core import CancelledError, Progress, TrilumeError

T = TypeVar("T")
Work = Callable[[Progress], T]
Failed = Callable[[Exception], None]

_THREADS = 4
_LONG_S = 0.3
"""A capture or a scan takes longer, and a look at the preview does not."""


class Task(Generic[T]):
    """One piece of work. One of `done`, `failed` and `on_cancel` is called on the UI thread when it ends."""

    def __init__(self, work: Work[T], done: Callable[[T], object], failed: Failed, label: str) -> None:
        self.work, self.done, self.failed, self.label = work, done, failed, label
        self.endings: list[Callable[[], object]] = []
        self.on_cancel: Callable[[], object] = lambda: None
        self.steps = 0, 0
        """Done and total; a total of 0 means unknown."""
        self._cancelled = threading.Event()

    def at_end(self, call: Callable[[], object]) -> None:
        """Have `call()` made however the task ends, before `done` or `failed`."""
        self.endings.append(call)

    def cancel(self) -> None:
        """Stop at the next report of progress. Work that finishes all the same still reports its result."""
        self._cancelled.set()

    def check(self) -> None:
        """Raise `CancelledError` if the work should stop."""
        if self._cancelled.is_set():
            raise CancelledError("cancelled")

    def progress(self, done: int, total: int) -> None:
        """The callback that the work receives."""
        self.steps = done, total
        if done < total:
            self.check()


class Workers(QObject):
    """Every task of one window. Those with a label show in its progress strip."""

    changed = Signal()
    """A task began or ended."""
    failed = Signal(object)
    """An error that its task had no handler for."""
    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.tasks: list[Task[Any]] = []
        self._pool = ThreadPoolExecutor(_THREADS, "trilume-work")
        self._closed = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def run(self, work: Work[T], done: Callable[[T], object], failed: Failed | None = None, label: str = "") -> Task[T]:
        """Start `work(progress)` on a spare thread."""
        task = self.task(work, done, failed, label)
        if not self._closed:
            self._pool.submit(self.perform, task)
        return task

    def task(self, work: Work[T], done: Callable[[T], object], failed: Failed | None, label: str) -> Task[T]:
        """A task for some other thread to `perform`."""
        task = Task(work, done, failed or self.failed.emit, label)
        self.tasks.append(task)
        self.changed.emit()
        return task

    def perform(self, task: Task[T]) -> Exception | None:
        """Do a task on this thread, and return what stopped it."""
        began_s = time.monotonic()
        try:
            task.check()
            result = task.work(task.progress)
        except Exception as error:
            self.post(lambda error=error: self._fail(task, error))
            return error
        self.post(lambda: self._finish(task, result))
        if time.monotonic() - began_s > _LONG_S:
            trim_heap()
        return None

    def post(self, call: Callable[..., object]) -> None:
        """From any thread: have `call()` made on the UI thread, unless the window has closed by then."""
        self._posted.emit(call)

    def cancel_all(self) -> None:
        """For good: nothing more is started or reported."""
        self._closed = True
        for task in self.tasks:
            task.cancel()

    def join(self) -> None:
        """Wait for the work that is still running."""
        self._pool.shutdown(cancel_futures=True)

    def _call(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()

    def _end(self, task: Task[T]) -> None:
        self.tasks.remove(task)
        while task.endings:
            task.endings.pop(0)()
        self.changed.emit()

    def _finish(self, task: Task[T], result: T) -> None:
        self._end(task)
        task.done(result)

    def _fail(self, task: Task[T], error: Exception) -> None:
        self._end(task)
        if isinstance(error, CancelledError):
            task.on_cancel()
            return
        task.failed(error)
        if not isinstance(error, TrilumeError | OSError):
            sys.excepthook(type(error), error, error.__traceback__)


class Latest:
    """Loads for one view: one at a time, and only the newest request is answered."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._running: Task[Any] | None = None
        self._request: tuple[Work[Any], Callable[[Any], object], Failed] | None = None

    @property
    def busy(self) -> bool:
        """Whether an answer is on its way."""
        return self._running is not None and self._request is not None

    def load(self, work: Work[T], done: Callable[[T], object], failed: Failed | None = None) -> None:
        """Replace whatever was asked for before."""
        self.drop()
        self._request = work, done, failed or self._workers.failed.emit
        if self._running is None:
            self._start()

    def drop(self) -> None:
        """Want no answer."""
        self._request = None
        if self._running:
            self._running.cancel()

    def _start(self) -> None:
        request = self._request
        assert request is not None

        def ended() -> None:
            self._running = None
            if self._request is not None and self._request is not request:
                self._start()

        def if_wanted(call: Callable[[Any], object]) -> Callable[[Any], Any]:
            return lambda outcome: self._request is request and call(outcome)

        self._running = self._workers.run(request[0], if_wanted(request[1]), if_wanted(request[2]))
        self._running.at_end(ended)
