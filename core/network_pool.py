"""Loaded networks. One of OpenCV's serves one thread at a time, so they are lent out, and loaded as needed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Condition
from typing import Generic, TypeVar

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.batch import opencv_threads

N = TypeVar("N")


class NetworkPool(Generic[N]):
    """No more copies of a network than it takes to fill the cores, since one of SFace holds 65 MB.

    That is one while OpenCV spreads each pass over all of them, and one for each core during a batch.
    """

    def __init__(self, content: Callable[[], bytes], load: Callable[[Array], N]) -> None:
        self._content, self._load, self._idle = content, load, list[N]()
        self._lent, self._returned = 0, Condition()

    @contextmanager
    def lent(self) -> Iterator[N]:
        """A copy that no other thread is using. It may have to be waited for."""
        with self._returned:
            self._returned.wait_for(lambda: self._lent < _useful_copies())
            self._lent += 1
            network = self._idle.pop() if self._idle else None
            del self._idle[max(_useful_copies() - self._lent, 0) :]
        sound: list[N] = []
        try:
            if network is None:
                # OpenCV 5 warns of its own default target as it loads.
                cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
                network = self._load(np.frombuffer(self._content(), np.uint8))
            yield network
            sound.append(network)
        finally:
            # In one step, or the next borrower would count this copy twice and drop another as surplus.
            with self._returned:
                self._idle += sound
                self._lent -= 1
                self._returned.notify_all()

    def release(self) -> None:
        """Drop the idle copies. Each keeps the buffers of the largest input that it has seen."""
        with self._returned:
            self._idle.clear()


def _useful_copies() -> int:
    return max(cv2.getNumberOfCPUs() // opencv_threads(), 1)
