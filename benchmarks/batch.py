"""`trilume identify` on a large batch: all cores against one."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from harness import PASSPHRASE, Row, UnavailableError
from startup import TRILUME

_PEOPLE = 20


class Run(NamedTuple):
    whole: float
    """Inputs a second, start-up included."""
    steady: float
    """The same, from a tenth of the answers to the last."""
    cpu_s: float


def timed(arguments: list[str], cores: set[int]) -> Run:
    start, before = time.perf_counter(), os.times()
    command, pinned = [sys.executable, "-c", TRILUME, *arguments], partial(os.sched_setaffinity, 0, cores)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, preexec_fn=pinned) as child:
        times = [time.perf_counter() for _ in child.stdout]
    assert child.returncode == 0
    warm = times[len(times) // 10 :]
    cpu_s = sum(os.times()[2:4]) - sum(before[2:4])
    return Run(len(times) / (time.perf_counter() - start), (len(warm) - 1) / (warm[-1] - warm[0]), cpu_s)


def rows(quick: bool) -> Iterator[Row]:
    from people import scratch_gallery

    from trilume.core import Recogniser, render_capture, save_capture

    if not hasattr(os, "sched_setaffinity"):
        raise UnavailableError("needs a system that can hold a process to one core")
    os.environ["TRILUME_PASSPHRASE"] = PASSPHRASE
    cores = os.sched_getaffinity(0)
    count = len(cores) * (20 if quick else 400)
    with scratch_gallery() as gallery:
        folders = [gallery.path.with_name(str(person)) for person in range(3 if quick else _PEOPLE)]
        for person, folder in enumerate(folders):
            Recogniser(gallery).enroll(str(person), [render_capture(person, size=(640, 480))])
            save_capture(render_capture(person, 5, size=(640, 480), take=1), folder)
        inputs = [str(folders[number % len(folders)]) for number in range(count)]
        arguments = ["identify", *inputs, "--gallery", str(gallery.path)]
        runs = [[timed(arguments, each) for each in (cores, {min(cores)})] for _ in range(1 if quick else 2)]
    many, one = (Run(*map(statistics.median, zip(*each, strict=True))) for each in zip(*runs, strict=True))
    work = f"A batch of {count} captures on {len(cores)} cores"
    yield Row(work, many.steady, one.steady, "one core", "/s", at_least=0.9 * len(cores))
    yield Row(f"{work}, start-up included", many.whole, one.whole, "one core", "/s")
    yield Row(f"{work}, processor time", many.cpu_s, one.cpu_s, "one core", "s")
