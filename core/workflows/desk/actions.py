"""What follows a verdict at the rig. Each action has its own thread, so none holds up the desk or another."""

import json
import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Self

from trilume.core.errors import DeviceError
from trilume.core.recognition.decision import Decision
from trilume.core.workflows.desk import deliveries
from trilume.core.workflows.desk.door import Door
from trilume.core.workflows.desk.settings import DeskSettings
from trilume.core.workflows.desk.visit import Visit

ACTION_NAMES = {"sound": "The sound", "door": "The door", "program": "The program", "post": "The POST"}

_Message = dict[str, Any]
_MOST_WAITING = 32
_GRACE_S = 1.0


class _Lane:
    """Delivers messages in order."""

    def __init__(
        self, deliver: Callable[[_Message], object], report: Callable[[Exception | None], object], most: int
    ) -> None:
        self._deliver, self._report, self._most = deliver, report, most
        self._waiting: queue.Queue[_Message | None] = queue.Queue()
        self.dropping = False
        self.thread = threading.Thread(target=self._run, name="trilume-action", daemon=True)
        self.thread.start()

    def put(self, message: _Message) -> None:
        if self._waiting.qsize() < self._most:
            self._waiting.put(message)
        else:
            self._report(DeviceError("it is too far behind, and has missed a verdict"))

    def end(self) -> None:
        self._waiting.put(None)

    def _run(self) -> None:
        while (message := self._waiting.get()) is not None:
            try:
                if self.dropping:
                    raise DeviceError("the desk was stopped before its turn")
                self._deliver(message)
            except Exception as error:  # Whatever it is, the next visitor's turn must come.
                self._report(error)
            else:
                self._report(None)


class Actions:
    """The actions of one desk, until closed. The door's relay is released on starting and on closing.

    `report(name, error)` is called from any thread after each action, with None if it worked.
    """

    def __init__(self, settings: DeskSettings, report: Callable[[str, Exception | None], object]) -> None:
        self._settings, self._stopping = settings, threading.Event()
        self._door = Door(settings.door, partial(report, "door")) if settings.door else None
        # A sound that came late would be taken for the next visitor's.
        kinds = {"sound": (self._play, 2), "program": (self._run, _MOST_WAITING), "post": (self._post, _MOST_WAITING)}
        self._lanes = {
            name: _Lane(deliver, partial(report, name), most)
            for name, (deliver, most) in kinds.items()
            if getattr(settings, name)
        }

    def fire(self, visit: Visit) -> None:
        """Start what this verdict calls for, and return at once. A file or a photo calls for nothing."""
        if visit.source != "rig" or self._stopping.is_set():
            return
        admitted = visit.decision.match is not None and visit.decision.live
        if self._door and admitted:
            self._door.pulse()
        for name, lane in self._lanes.items():
            if admitted or getattr(self._settings, name).when == "always":
                lane.put({**visit.as_json(), "site": self._settings.site})

    def test(self, name: str) -> None:
        """Do one action now. A program or server is told `test`, which it cannot take for a match."""
        if name == "door" and self._door:
            self._door.pulse()
        else:
            blank = Visit(Decision("unknown"), "rig").as_json()
            self._lanes[name].put({**blank, "decision": "test", "source": "test", "site": self._settings.site})

    def finish(self) -> None:
        """Wait for the actions under way, each within its own time limit. Nothing more can be fired."""
        for lane in self._lanes.values():
            lane.end()
        for lane in self._lanes.values():
            lane.thread.join(2 * deliveries.PROGRAM_LIMIT_S)
        if self._door:
            self._door.finish()

    def close(self) -> None:
        """Release the door at once, and give the other actions a second to end."""
        if self._door:
            self._door.close()
        deadline = time.monotonic() + _GRACE_S
        for lane in self._lanes.values():
            lane.end()
        for lane in self._lanes.values():
            lane.thread.join(max(deadline - time.monotonic(), 0))
            lane.dropping = True
        self._stopping.set()
        for lane in self._lanes.values():
            lane.thread.join(_GRACE_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _play(self, message: _Message) -> None:
        assert self._settings.sound
        deliveries.play(self._settings.sound.file, message["decision"] in ("match", "test"), self._stopping)

    def _run(self, message: _Message) -> None:
        assert self._settings.program
        deliveries.run_program(self._settings.program.command, json.dumps(message).encode() + b"\n", self._stopping)

    def _post(self, message: _Message) -> None:
        assert self._settings.post
        deliveries.post(self._settings.post.url, json.dumps(message).encode())
