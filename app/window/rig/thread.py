"""The one thread that touches a rig's devices."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from trilume.app.window.workers import Task, Workers
from trilume.core import Array, CancelledError, DeviceError
from trilume.core.devices import Rig, Webcam
from trilume.core.faces import Pose
from trilume.core.workflows import expect_face

# Some drivers return a frame at once, and would otherwise keep a core busy.
_SHORTEST_FRAME_S = 1 / 65


class Frame(NamedTuple):
    """A picture from the camera, and when it came by the rig's clock."""

    pixels: Array
    time_s: float


class _Tap:
    """A camera that shows each frame to `seen` on the way, whoever reads it."""

    def __init__(self, webcam: Webcam, seen: Callable[[Frame], None]) -> None:
        self.name, self.clock = webcam.name, webcam.clock
        self._webcam, self._seen = webcam, seen

    def read(self) -> Array:
        pixels = self._webcam.read()
        self._seen(Frame(pixels, self.clock.now()))
        return pixels

    def request_exposure(self, stops: float | None) -> None:
        self._webcam.request_exposure(stops)

    def close(self) -> None:
        self._webcam.close()


class RigThread(threading.Thread):
    """Opens a rig, reads frames for the preview, and does jobs on the rig in between, until stopped or a device fails.

    `on_frame` and `on_end` are called on the UI thread. Only the newest frame is handed over, so none pile up.
    """

    def __init__(
        self,
        workers: Workers,
        opener: Callable[[], AbstractContextManager[Rig]],
        on_frame: Callable[[Frame], None],
        on_end: Callable[[Exception | None], None],
        after: "RigThread | None",
    ) -> None:
        super().__init__(name="trilume-rig")
        self.rig: Rig | None = None
        self.expected: Pose | None = None
        """Someone who is about to be captured. Any thread may set it."""
        self._workers, self._opener, self._on_frame, self._on_end, self._after = (
            workers,
            opener,
            on_frame,
            on_end,
            after,
        )
        self._jobs: queue.SimpleQueue[Task[Any]] = queue.SimpleQueue()
        self._job: Task[Any] | None = None
        self._newest: Frame | None = None
        self._handed_over = False
        self._stopping = threading.Event()

    def submit(self, task: Task[Any]) -> None:
        """Do `task` after those before it."""
        self._jobs.put(task)

    def stop(self) -> None:
        """Abandon the job at its next frame and close the devices, which darkens the lamps."""
        self._stopping.set()

    def check(self) -> None:
        """On this thread: raise `CancelledError` if the job should end."""
        if self._stopping.is_set():
            raise CancelledError("the rig is closing")
        if self._job:
            self._job.check()

    def run(self) -> None:
        if self._after:
            self._after.join()  # It may hold the same devices.
            self._after = None
        failure = None
        try:
            self.check()
            with self._opener() as rig:
                rig.webcam = _Tap(rig.webcam, self._seen)
                self.rig = rig
                self._serve(rig)
        except CancelledError:
            pass
        except Exception as error:
            failure = error
        self._workers.post(lambda: self._end(failure))

    def _serve(self, rig: Rig) -> None:
        due = 0.0
        while True:
            try:
                self._job = self._jobs.get(timeout=max(due - time.perf_counter(), 0))
            except queue.Empty:
                due = time.perf_counter() + _SHORTEST_FRAME_S
                pose, self.expected = self.expected, None
                if pose:
                    expect_face(rig, pose)
                rig.preview()
            else:
                error, self._job = self._workers.perform(self._job), None
                if isinstance(error, DeviceError):
                    raise error

    def _seen(self, frame: Frame) -> None:
        self.check()
        # Infrared lamps may flash faster than is safe to look at, and the screen would make that visible.
        if self._job and self.rig and self.rig.profile.infrared:
            return
        self._newest = frame
        if not self._handed_over:
            self._handed_over = True
            self._workers.post(self._hand_over)

    def _hand_over(self) -> None:
        self._handed_over = False
        if self._newest and not self._stopping.is_set():
            self._on_frame(self._newest)

    def _end(self, failure: Exception | None) -> None:
        while not self._jobs.empty():
            task = self._jobs.get()
            task.cancel()
            self._workers.perform(task)
        if not self._stopping.is_set():
            self._on_end(failure)
