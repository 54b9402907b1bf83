"""The window on the simulated rig: its frame rate, its longest stall, and its memory over a long day.

It uses the desktop if there is one, and otherwise draws off screen. The whole takes some twenty minutes.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import psutil
from harness import Row, apart, with_networks

if TYPE_CHECKING:
    from trilume.app.window.shell.main_window import MainWindow

_STALL_MS = 50
_TICK_MS = 2
_PASSPHRASE = "a benchmark"
_THROUGH_THE_RIG = 100


def rows(quick: bool) -> Iterator[Row]:
    """Each part runs in a process of its own."""
    with_networks()
    yield from apart(_identifying, 2 if quick else 20)
    if not quick:
        yield from apart(_compiling)
    yield apart(_scrolling, 300 if quick else 10_000)
    yield from apart(_long_day, 20 if quick else 10_000)


def _enrol(path: Path, people: int) -> None:
    from trilume.core.devices.simulated.captures import render_capture
    from trilume.core.gallery.gallery import Gallery
    from trilume.core.recognition.recogniser import Recogniser

    with Gallery.open(path, _PASSPHRASE, create=True) as gallery:
        recogniser = Recogniser(gallery)
        for seed in range(people):
            recogniser.enroll(f"Person {seed}", [render_capture(seed)])


def _start_qt() -> None:
    from trilume.app.window.shell.application import application

    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application()


def _shown(folder: Path, page: str, first_start: bool = False) -> "MainWindow":
    from trilume.app.window.preferences import Preferences
    from trilume.app.window.rig.profiles import PassingProfiles
    from trilume.app.window.shell.application import show
    from trilume.app.window.shell.main_window import MainWindow
    from trilume.app.window.workspace import Workspace
    from trilume.core.devices.simulated.faults import ORDINARY
    from trilume.core.devices.simulated.rig import SimulatedRig
    from trilume.core.gallery.gallery import Gallery

    gallery = Gallery.open(folder / "gallery.db", _PASSPHRASE, create=True)
    profiles = PassingProfiles(SimulatedRig(ORDINARY).true_profile())
    window = MainWindow(Workspace(gallery, profiles, Preferences(folder=folder)))
    window.open_page(page)
    show(window, first_start=first_start)
    return window


@contextmanager
def _window(page: str, people: int = 0) -> Iterator["MainWindow"]:
    """On a real gallery file, with `people` generated people."""
    _start_qt()
    with TemporaryDirectory() as folder:
        apart(_enrol, Path(folder) / "gallery.db", people)
        window = _shown(Path(folder), page)
        _longest_stall_ms(lambda: not window.workspace.workers.tasks)
        try:
            yield window
        finally:
            window.close()


def _longest_stall_ms(over: Callable[[], object]) -> float:
    """Run the event loop until `over()`; the longest that a short timer had to wait."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer = QEventLoop(), QTimer(interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
    last, longest = time.perf_counter(), 0.0

    def tick() -> None:
        nonlocal last, longest
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
        if over():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return 1000 * longest


def _visits(window: "MainWindow", count: int) -> float:
    """Identify members and strangers in continuous mode; the longest stall."""
    page, subject, outcomes = window.pages["Identify"], window.sidebar.simulation.subject, []
    subjects = cycle(["Bo", "A stranger", "Chidi", "Ada"])

    def next_visitor(outcome: object) -> None:
        outcomes.append(outcome)
        subject.setCurrentText(next(subjects))

    page.attendant.decided.connect(next_visitor)
    page.continuous.setChecked(True)
    return _longest_stall_ms(lambda: len(outcomes) >= count)


def _identifying(count: int) -> list[Row]:
    with _window("Identify", people=5 * count + 1) as window:
        _longest_stall_ms(lambda: window.workspace.rig.ready)
        picture, painted = window.pages["Identify"].view.picture, set()
        guide = picture.overlay
        picture.overlay = lambda *drawn: (painted.add(picture.image.cacheKey()), guide(*drawn))
        start = time.perf_counter()
        stall_ms = _visits(window, count)
        rate = len(painted) / (time.perf_counter() - start)
    return [
        Row(f"Window: frames drawn while identifying {count} visitors", rate, 30, "the camera", "/s", at_least=0.97),
        Row("Window: longest stall meanwhile", stall_ms, at_most=_STALL_MS),
    ]


def _compiling() -> list[Row]:
    """With nothing compiled yet. The clock starts before any of Trilume or Qt is imported."""
    with TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"], start = folder, time.perf_counter()
        _start_qt()
        window = _shown(Path(folder), "Calibrate", first_start=True)
        _longest_stall_ms(window.windowHandle().isExposed)
        answers_s = time.perf_counter() - start
        stall_ms = _longest_stall_ms(lambda: not window.workspace.workers.tasks)
        ready_s = time.perf_counter() - start
        window.open_page("Identify")
        _longest_stall_ms(lambda: window.workspace.rig.ready)
        visitor_ms = _visits(window, 1)
        window.close()
    return [
        Row("Window: answers after a first start", answers_s, unit="s", at_most=5),
        Row("Window: has compiled everything, in the background", ready_s, unit="s"),
        Row("Window: longest stall meanwhile", stall_ms),
        Row("Window: longest stall for the first visitor", visitor_ms, at_most=_STALL_MS),
    ]


def _scrolling(people: int) -> Row:
    import numpy as np

    from trilume.core.captures.capture import Photo
    from trilume.core.gallery.records import NewSample

    with _window("Calibrate", people=1) as window:
        gallery = window.workspace.gallery
        sample = NewSample(Photo(np.zeros((64, 64), np.uint8)), {}, gallery.thumbnail(gallery.people()[0].id))
        with gallery.transaction():
            for number in range(1, people):
                gallery.add(f"Person {number}", [sample])
        window.open_page("Gallery")
        page = window.pages["Gallery"]
        _longest_stall_ms(lambda: page.panel.viewer.isVisible())
        bar, start = page.grid.verticalScrollBar(), time.perf_counter()

        def scroll() -> bool:
            share = (time.perf_counter() - start) / (people / 1000)
            bar.setValue(round(min(share, 1) ** 3 * bar.maximum()))  # Slowly at first, then in a rush.
            return share >= 1

        return Row(f"Window: longest stall scrolling {people:,} people", _longest_stall_ms(scroll), at_most=_STALL_MS)


def _long_day(count: int) -> list[Row]:
    """The preview runs throughout. The flash limit allows a capture a second at best, so most are replayed."""
    from trilume.core.devices.simulated.captures import render_capture
    from trilume.core.devices.simulated.faults import ORDINARY

    with _window("Identify", people=min(count, 101)) as window:
        captures = cycle([render_capture(seed, size=(640, 480), faults=ORDINARY) for seed in (0, 1, 2, 900, 3, 901)])
        attendant, held_mb = window.pages["Identify"].attendant, []

        def again(_: object = None) -> None:
            held_mb.append(psutil.Process().memory_info().rss / 1e6)
            if len(held_mb) % _THROUGH_THE_RIG:
                attendant.judge(deepcopy(next(captures)))
            else:
                attendant.capture()

        _longest_stall_ms(lambda: window.workspace.rig.ready)
        attendant.decided.connect(again)
        again()
        _longest_stall_ms(lambda: len(held_mb) > count)
    tenth = count // 10
    early, late = max(held_mb[tenth : 2 * tenth]), max(held_mb[-tenth:])
    work = f"Window: memory after {count:,} captures"
    return [Row(work, late, early, "after a fifth of them", "MB", at_most=1.05, peak_at_most_mb=600)]
