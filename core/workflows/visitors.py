"""When to take a capture unasked: once for each person who comes and holds still."""

import math
from dataclasses import dataclass

from trilume.core.faces.alignment.pose import Pose


@dataclass(frozen=True)
class VisitorParameters:
    """Drifts are shares of the face's width. The times are choices of how a desk should feel, unless marked."""

    steady_s: float = 0.06
    """Derived: three frames at 30 a second."""
    steady_drift: float = 0.015
    """Derived: just over one pixel of a face at 320x240, the step in which it is located. About 35 mm/s."""
    still_s: float = 0.4
    still_drift: float = 0.06
    """About 20 mm/s, over a time long enough for a jittery sighting to average out."""
    gone_s: float = 1.5
    retry_s: float = 1.5
    tries: int = 3
    rest_s: float = 20.0
    search_every_s: float = 0.16
    """Searching a frame takes 15 times as long as following a face, which is done in every frame."""


_P = VisitorParameters()


def middle_of(pose: Pose) -> tuple[float, float]:
    """The column and row of the middle of a face."""
    box = pose.box
    return box.left + box.width / 2, box.top + box.height / 2


class Stillness:
    """Whether a face has stayed within `drift` of its width for the last `seconds`."""

    def __init__(self, seconds: float = _P.still_s, drift: float = _P.still_drift) -> None:
        self._seconds, self._drift = seconds, drift
        self._sightings: list[tuple[float, tuple[float, float, float]]] = []

    def see(self, pose: Pose | None, time_s: float) -> bool:
        """Take in the latest sighting."""
        if pose is None:
            self._sightings = []
            return False
        # The half width is how far its edges move as it comes nearer.
        place, seen = (*middle_of(pose), pose.box.width / 2), self._sightings
        seen.append((time_s, place))
        while len(seen) > 1 and not 0 <= time_s - seen[1][0] < self._seconds:
            del seen[0]
        reach = self._drift * pose.box.width
        return time_s - seen[0][0] >= self._seconds and all(math.dist(place, each) <= reach for _, each in seen)


class Visitors:
    """Fed with sightings, it says when to capture, so that the lamps flash only for someone who has not been served."""

    def __init__(self) -> None:
        self.present = False
        """Someone is there, or was a moment ago."""
        self.look_every_s = _P.search_every_s
        """When the next sighting is wanted: with the next frame, while someone is about to be captured."""
        self._missing_since: float | None = None
        self._tries = 0
        self._wait_s = 0.0
        self._due_s = -math.inf
        self._forget_movement()

    def see(self, pose: Pose | None, time_s: float) -> bool:
        """Take in the latest sighting; True if a capture should be taken now, after which call `served`."""
        if self._wait_s:
            self._due_s, self._wait_s = time_s + self._wait_s, 0
        if pose is not None:
            self.present, self._missing_since = True, None
        elif self._missing_since is None:
            self._missing_since = time_s
        elif time_s - self._missing_since >= _P.gone_s:
            self.present, self._tries, self._due_s = False, 0, -math.inf
        due = time_s >= self._due_s
        self.look_every_s = 0 if pose and due else _P.search_every_s
        steady, still = self._steady.see(pose, time_s), self._still.see(pose, time_s)
        # A moment's steadiness is enough for the first try. After a poor capture, it has to last.
        return due and (still or (steady and not self._tries))

    def served(self, retake: bool) -> None:
        """After a poor capture the same visitor gets a few more tries, and then a rest from flashes."""
        self._tries += 1
        self._forget_movement()
        self._wait_s = math.inf if not retake else _P.retry_s if self._tries % _P.tries else _P.rest_s

    def _forget_movement(self) -> None:
        self._steady, self._still = Stillness(_P.steady_s, _P.steady_drift), Stillness()
