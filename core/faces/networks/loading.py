"""Loaded networks. One of OpenCV's serves one thread at a time, so they are lent out, and loaded as needed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.faces.networks.files import NetworkFile, content_of

N = TypeVar("N")


class NetworkPool(Generic[N]):
    """As many copies of a network as have been in use at once."""

    def __init__(self, file: NetworkFile, load: Callable[[Array], N]) -> None:
        self._file, self._load, self._idle = file, load, list[N]()

    @contextmanager
    def lent(self) -> Iterator[N]:
        """A copy that no other thread is using."""
        try:
            network = self._idle.pop()
        except IndexError:
            # OpenCV 5 warns of its own default target as it loads.
            cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
            network = self._load(np.frombuffer(content_of(self._file), np.uint8))
        yield network
        self._idle.append(network)
