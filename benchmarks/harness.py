"""What every benchmark shares.

A benchmark is a module in this folder, named in `run.BENCHMARKS`, with `rows(quick: bool) -> Iterator[Row]`.
`quick` asks for small inputs: a check that it runs, not a measurement. Each runs in a process of its own.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

import psutil

T = TypeVar("T")

PASSPHRASE = "a benchmark"


class UnavailableError(Exception):
    """A benchmark cannot run here; the message says what it needs."""


def peak_mb() -> float:
    """The most memory that this process has held so far."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e6
    if sys.platform == "linux":
        # Not getrusage, whose figure here starts from that of the parent process.
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


@dataclass(frozen=True)
class Row:
    """One line of the table. A target bounds ours / baseline or, with no baseline, ours itself."""

    work: str
    ours: float
    baseline: float | None = None
    against: str = ""
    """What the baseline is."""
    unit: str = "ms"
    at_most: float | None = None
    at_least: float | None = None
    peak_mb: float = field(default_factory=peak_mb)
    """By default that of the benchmark's process so far, baseline included."""
    peak_at_most_mb: float | None = None

    @property
    def figure(self) -> float:
        """What the target bounds."""
        return self.ours if self.baseline is None else self.ours / self.baseline

    @property
    def holds(self) -> bool:
        """Whether every target is met."""
        return (
            (self.at_most is None or self.figure <= self.at_most)
            and (self.at_least is None or self.figure >= self.at_least)
            and (self.peak_at_most_mb is None or self.peak_mb <= self.peak_at_most_mb)
        )


def in_turn(*works: Callable[[], object], repeats: int = 9) -> list[float]:
    """The median milliseconds of each piece of work, after one call to warm up.

    They take turns, so that a busy moment on the machine slows all alike.
    """
    times: list[list[float]] = [[] for _ in works]
    for _ in range(repeats + 1):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(1000 * (time.perf_counter() - start))
    return [statistics.median(taken[1:]) for taken in times]


def apart(function: Callable[..., T], *args: Any) -> T:
    """`function(*args)` in a fresh process, for a `peak_mb()` that owes nothing to earlier work."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def data_folder() -> Path:
    """The test data, which is not part of the repository."""
    folder = Path(os.environ.get("TRILUME_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
    if not folder.is_dir():
        raise UnavailableError(f"needs the test data in {folder}; set TRILUME_DATA")
    return folder


def with_networks() -> None:
    """Use the networks beside the test data, unless the user has their own; in child processes too."""
    from trilume.core import has_models

    if not has_models():
        os.environ["TRILUME_MODELS"] = str(data_folder().parent / "models")
    if not has_models():
        raise UnavailableError("needs the networks: trilume models fetch")
