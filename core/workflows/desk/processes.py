"""Deciding on many files with a process for each core, since threads wait on the interpreter lock.

This process is one of them. The others start while it is still starting itself, and get the gallery's key through
their pipes. Only this one writes the history.
"""

from __future__ import annotations

import os
import queue
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Self

from trilume.core.errors import InputError, lacks_memory
from trilume.core.recognition.decision import Decision
from trilume.core.workflows.desk.visit import OUT_OF_MEMORY

if TYPE_CHECKING:
    from trilume.core.captures.capture import Source
    from trilume.core.gallery.storage.keys import Key
    from trilume.core.recognition.settings import Settings
    from trilume.core.workflows.desk.identifier import Identifier

    Read = Callable[[Path], Source]
    Answer = tuple[Decision, str | None]
    """A decision, and the name of the response that its input was read with."""

_INPUTS_A_PROCESS = 12
"""With fewer, starting a process costs more than it saves."""
_BYTES_A_PROCESS = 10**9
"""Each holds its own libraries and index."""
_IN_FLIGHT = 2
"""Inputs for each other process, so that it need not wait for this one to hand it the next."""


@dataclass(frozen=True)
class _Job:
    path: Path
    key: Key
    settings: Settings
    claimed: str | None
    read: Read


class DecisionPool:
    """Make it early, for so many inputs. A small batch starts no process, and runs on threads."""

    def __init__(self, inputs: int) -> None:
        cores = _cores()
        self._others = [_started() for _ in range(min(cores, inputs // _INPUTS_A_PROCESS, _room()) - 1)]
        self._own_threads = max(cores - len(self._others), 1)
        self._replacing = threading.Lock()

    def answers(self, identifier: Identifier, read: Read, inputs: Sequence[str]) -> Iterator[Answer]:
        """One for each input, in order and not logged. `read` is pickled. A bad input is an `error` and no more."""
        from trilume.core.batch import in_parallel

        gallery = identifier.recogniser.gallery
        free: queue.SimpleQueue[Callable[[str], Answer]] = queue.SimpleQueue()
        deciders: list[Callable[[str], Answer]] = [partial(_answer, identifier, read)] * self._own_threads
        if gallery.path:
            job = _Job(gallery.path, gallery.database.key, identifier.settings, identifier.claimed, read)
            deciders += [partial(self._elsewhere, number, job) for number in range(len(self._others))] * _IN_FLIGHT
        for each in deciders:
            free.put(each)

        def answer(label: str) -> Answer:
            decider = free.get()
            try:
                return decider(label)
            finally:
                free.put(decider)

        return in_parallel(answer, inputs, len(deciders))

    def close(self) -> None:
        """End the other processes."""
        for pool in self._others:
            pool.shutdown(cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _elsewhere(self, number: int, job: _Job, label: str) -> Answer:
        pool = self._others[number]
        try:
            return pool.submit(_answer_here, job, label).result()
        except BrokenExecutor:
            with self._replacing:
                if self._others[number] is pool:
                    self._others[number] = _started()
        # The system kills a process that takes too much memory. Alone, this input shows whether it was the cause.
        with _started() as alone:
            try:
                return alone.submit(_answer_here, job, label).result()
            except BrokenExecutor:
                return Decision("error", reason=f"{label}: its process was killed, probably for lack of memory"), None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _room() -> int:
    """How many processes the memory has room for, where the system says."""
    if not hasattr(os, "sysconf"):
        return _cores()
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _BYTES_A_PROCESS


def _answer(identifier: Identifier, read: Read, label: str) -> Answer:
    source = None
    try:
        source = read(Path(label))
        return identifier.decide(source), source.response.name
    except InputError as error:  # Those of reading name the file themselves.
        reason = f"{label}: {error}" if source else str(error)
    except Exception as error:
        if not lacks_memory(error):
            raise
        reason = f"{label}: {OUT_OF_MEMORY.reason}"
    return Decision("error", reason=reason), source.response.name if source else None


def _started() -> Executor:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(1, get_context("spawn"), _begin)
    pool.submit(int)  # A pool starts its process when it is first given work.
    return pool


# What follows runs in the other processes.
_identifiers: dict[Path, Identifier] = {}


def _begin() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the first process to act on.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    import cv2
    from threadpoolctl import threadpool_limits

    for module in "trilume.core.workflows.desk.identifier", "scipy.linalg":
        import_module(module)
    cv2.setNumThreads(1)
    threadpool_limits(1)


def _end_with_parent() -> None:
    """If that is killed, no process may stay behind with the key."""
    from multiprocessing import parent_process

    parent = parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _answer_here(job: _Job, label: str) -> Answer:
    from trilume.core.gallery.gallery import Gallery
    from trilume.core.gallery.storage.database import Database
    from trilume.core.recognition.recogniser import Recogniser
    from trilume.core.workflows.desk.identifier import Identifier

    if job.path not in _identifiers:
        recogniser = Recogniser(Gallery(Database(job.path, job.key)))
        _identifiers[job.path] = Identifier(recogniser, job.settings, job.claimed)
    return _answer(_identifiers[job.path], job.read, label)
