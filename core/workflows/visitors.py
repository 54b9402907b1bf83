"""When to take a capture unasked: once for each person who comes and holds still."""

import math

from trilume.core.faces.alignment.pose import Pose

_STILL_S = 0.4
_DRIFT = 0.06
"""Of the face's width."""
_GONE_S = 1.5
_RETRY_S = 1.5
_TRIES = 3
_REST_S = 20.0


def middle_of(pose: Pose) -> tuple[float, float]:
    """The column and row of the middle of a face."""
    box = pose.box
    return box.left + box.width / 2, box.top + box.height / 2


class Stillness:
    """Whether a face has stayed in one place for a moment."""

    def __init__(self) -> None:
        self._anchor: tuple[float, float, float] | None = None
        self._since = math.inf

    def see(self, pose: Pose | None, time_s: float) -> bool:
        """Take in the latest sighting."""
        if pose is None:
            self._anchor = None
            return False
        x, y = middle_of(pose)
        if self._anchor is None or math.dist((x, y), self._anchor[:2]) > _DRIFT * self._anchor[2]:
            self._anchor, self._since = (x, y, pose.box.width), time_s
        return time_s - self._since >= _STILL_S


class Visitors:
    """Fed with sightings, it says when to capture, so that the lamps flash only for someone who has not been served."""

    def __init__(self) -> None:
        self.present = False
        """Someone is there, or was a moment ago."""
        self._stillness = Stillness()
        self._missing_since: float | None = None
        self._tries = 0
        self._wait_s = 0.0
        self._due_s = 0.0

    def see(self, pose: Pose | None, time_s: float) -> bool:
        """Take in the latest sighting; True if a capture should be taken now, after which call `served`."""
        if self._wait_s:
            self._due_s, self._wait_s = time_s + self._wait_s, 0
        if pose is not None:
            self.present, self._missing_since = True, None
        elif self._missing_since is None:
            self._missing_since = time_s
        elif time_s - self._missing_since >= _GONE_S:
            self.present, self._tries, self._due_s = False, 0, time_s
        return self._stillness.see(pose, time_s) and time_s >= self._due_s

    def served(self, retake: bool) -> None:
        """After a poor capture the same visitor gets a few more tries, and then a rest from flashes."""
        self._tries += 1
        self._stillness = Stillness()
        self._wait_s = math.inf if not retake else _RETRY_S if self._tries % _TRIES else _REST_S
