"""The door's relay, on a thread of its own so that nothing else can keep it closed."""

import atexit
import threading
import time
from collections.abc import Callable
from contextlib import closing

from trilume.core.devices import open_switch
from trilume.core.errors import DeviceError
from trilume.core.workflows.desk.settings import DoorAction

_RETRY_S = 2.0


class Door:
    """Released on opening, when a pulse ends, on closing, and as soon as a board that failed is back.

    `report` is called on the door's thread: with the error when the relay fails, and with None when it works.
    """

    def __init__(self, action: DoorAction, report: Callable[[Exception | None], object]) -> None:
        self._action, self._report = action, report
        self._changed = threading.Condition()
        self._until_s = self._answered_s = 0.0
        """The end of the pulse last asked for, and of the one last dealt with."""
        self._closing = self._failing = False
        self._thread = threading.Thread(target=self._run, name="trilume-door", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def pulse(self) -> None:
        """Returns at once. The time runs from now, so a board that is slow to answer never opens the door late."""
        with self._changed:
            self._until_s = time.monotonic() + self._action.seconds
            self._changed.notify_all()

    def finish(self) -> None:
        """Wait for the end of the pulse."""
        time.sleep(max(self._until_s - time.monotonic(), 0))

    def close(self) -> None:
        """Release the relay now, and let go of its board."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join()
        atexit.unregister(self.close)

    def _wanted(self) -> bool:
        return self._closing or self._until_s != self._answered_s

    def _run(self) -> None:
        while True:
            last = self._closing
            try:
                with closing(open_switch(self._action.driver, self._action.port, self._action.number)) as switch:
                    if self._failing and not self._wanted():
                        self._tell(None)
                    self._serve(switch.set)
                return
            except DeviceError as error:
                missed, self._answered_s = self._until_s != self._answered_s, self._until_s
                if missed or not self._failing:
                    self._tell(error)
            if last:
                return
            with self._changed:
                self._changed.wait_for(self._wanted, _RETRY_S)

    def _serve(self, switch: Callable[[bool], object]) -> None:
        on = False
        while True:
            with self._changed:
                self._changed.wait_for(self._wanted, self._answered_s - time.monotonic() if on else None)
                until_s = self._until_s
            if self._closing:
                return
            switch(on := time.monotonic() < until_s)
            if until_s != self._answered_s:
                self._answered_s = until_s
                self._tell(None if on else DeviceError("the relay answered too late, so the door stayed shut"))

    def _tell(self, error: Exception | None) -> None:
        self._failing = error is not None
        self._report(error)
