"""The window on the simulated rig: its frame rate, its longest stall, and its memory over a long day.

It uses the desktop if there is one, and otherwise draws off screen. The whole takes some twenty minutes.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import psutil
from harness import PASSPHRASE, Row, apart, with_networks
from on_screen import STALL_MS, longest_stall_ms, shown, start_qt

if TYPE_CHECKING:
    from trilume.app.window.desk.attendant import Answer
    from trilume.app.window.shell.main_window import MainWindow

_THROUGH_THE_RIG = 100
_MEMBERS = 300
_SUBJECTS = "Bo", "A stranger", "Chidi", "Ada"


def rows(quick: bool) -> Iterator[Row]:
    """Each part runs in a process of its own."""
    with_networks()
    yield from apart(_identifying, 2 if quick else 20)
    if not quick:
        yield from apart(_compiling)
    yield from apart(_full_hd, 1 if quick else 8)
    yield apart(_scrolling, 300 if quick else 10_000)
    yield from apart(_long_day, 20 if quick else 10_000)


def _enrol(path: Path, people: int) -> None:
    from trilume.core.devices.simulated.captures import render_capture
    from trilume.core.gallery.gallery import Gallery
    from trilume.core.recognition.recogniser import Recogniser

    with Gallery.open(path, PASSPHRASE, create=True) as gallery:
        recogniser = Recogniser(gallery)
        for seed in range(people):
            recogniser.enroll(f"Person {seed}", [render_capture(seed)])


@contextmanager
def _window(page: str, people: int = 0, size: tuple[int, int] = (640, 480)) -> Iterator["MainWindow"]:
    """On a real gallery file, with `people` generated people."""
    start_qt()
    with TemporaryDirectory() as folder:
        apart(_enrol, Path(folder) / "gallery.db", people)
        window = shown(Path(folder), page, size=size)
        longest_stall_ms(lambda: not window.workspace.workers.tasks)
        try:
            yield window
        finally:
            window.close()


def _visits(window: "MainWindow", count: int) -> float:
    """Identify members and strangers in continuous mode; the longest stall."""
    page, subject, verdicts = window.pages["Identify"], window.sidebar.simulation.subject, []
    subjects = cycle(_SUBJECTS)

    def next_visitor(answer: "Answer") -> None:
        verdicts.append(answer.decision.verdict)  # Not the answer, which holds its frames.
        subject.setCurrentText(next(subjects))

    page.attendant.decided.connect(next_visitor)
    page.continuous.setChecked(True)
    return longest_stall_ms(lambda: len(verdicts) >= count)


def _identifying(count: int) -> list[Row]:
    with _window("Identify", people=5 * count + 1) as window:
        longest_stall_ms(lambda: window.workspace.rig.ready)
        picture, painted = window.pages["Identify"].view.picture, set()
        guide = picture.overlay
        picture.overlay = lambda *drawn: (painted.add(picture.image.cacheKey()), guide(*drawn))
        start = time.perf_counter()
        stall_ms = _visits(window, count)
        rate = len(painted) / (time.perf_counter() - start)
    return [
        Row(f"Window: frames drawn while identifying {count} visitors", rate, 30, "the camera", "/s", at_least=0.97),
        Row("Window: longest stall meanwhile", stall_ms, at_most=STALL_MS),
    ]


def _full_hd(count: int) -> list[Row]:
    """At a desk, then with a scan open, and then on each page for the first time."""
    from camera_apart import camera_apart

    def held(work: str) -> Row:
        longest_stall_ms(lambda: not workspace.workers.tasks)
        time.sleep(0.1)  # The heap is trimmed after the result is handed over.
        return Row(f"Window at 1080p: memory {work}", psutil.Process().memory_info().rss / 1e6, unit="MB", at_most=600)

    with camera_apart(), _window("Identify", 6, (1920, 1080)) as window:
        workspace = window.workspace
        longest_stall_ms(lambda: workspace.rig.ready)
        rows = [Row("Window at 1080p: longest stall identifying", _visits(window, count), at_most=STALL_MS)]
        workspace.attendant.run(False)
        rows.append(held(f"after {count} visitors"))
        for name in "Scan", *(each for each in window.pages if each not in ("Identify", "Scan")):
            window.sidebar.buttons[name].click()
            stall_ms = longest_stall_ms(
                lambda name=name: window.current == name and not workspace.workers.tasks, time.thread_time
            )
            rows.append(Row(f"Window: first opening of {name}, in processor time", stall_ms, at_most=STALL_MS))
            while name == "Scan" and not window.pages[name].viewer.maps:
                window.pages[name]._take()
                scanned = held("with a scan open")
        return [*rows, scanned]


def _compiling() -> list[Row]:
    """With nothing compiled yet. The clock starts before any of Trilume or Qt is imported."""
    with TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"], start = folder, time.perf_counter()
        start_qt()
        window = shown(Path(folder), "Calibrate", first_start=True)
        longest_stall_ms(window.windowHandle().isExposed)
        answers_s = time.perf_counter() - start
        stall_ms = longest_stall_ms(lambda: not window.workspace.loading)
        identifies_s = time.perf_counter() - start
        stall_ms = max(stall_ms, longest_stall_ms(lambda: not window.workspace.workers.tasks))
        ready_s = time.perf_counter() - start
        window.open_page("Identify")
        longest_stall_ms(lambda: window.workspace.rig.ready)
        visitor_ms = _visits(window, 1)
        window.close()
    return [
        Row("Window: answers after a first start", answers_s, unit="s", at_most=5),
        Row("Window: can identify after a first start", identifies_s, unit="s", at_most=10),
        Row("Window: has compiled everything, in the background", ready_s, unit="s"),
        Row("Window: longest stall meanwhile", stall_ms),
        Row("Window: longest stall for the first visitor", visitor_ms, at_most=STALL_MS),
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
        longest_stall_ms(lambda: page.panel.viewer.isVisible())
        bar, start = page.grid.verticalScrollBar(), time.perf_counter()

        def scroll() -> bool:
            share = (time.perf_counter() - start) / (people / 1000)
            bar.setValue(round(min(share, 1) ** 3 * bar.maximum()))  # Slowly at first, then in a rush.
            return share >= 1

        return Row(f"Window: longest stall scrolling {people:,} people", longest_stall_ms(scroll), at_most=STALL_MS)


def _save_visitors(folder: Path, count: int) -> list[Path]:
    from trilume.core.captures.files.folder import save_capture
    from trilume.core.devices.simulated.captures import render_capture
    from trilume.core.devices.simulated.faults import ORDINARY

    for seed in range(count):
        save_capture(render_capture(seed, size=(640, 480), faults=ORDINARY), folder / str(seed))
    return [folder / str(seed) for seed in range(count)]


def _long_day(count: int) -> list[Row]:
    """The preview runs throughout. The flash limit allows a capture a second at best, so most come from files.

    The visitors are many, a tenth of them strangers, and each verdict's grounds are drawn, so that every cache fills.
    """
    members = min(count // 2, _MEMBERS)
    with TemporaryDirectory() as folder, _window("Identify", people=members) as window:
        visitors = cycle(apart(_save_visitors, Path(folder), members + members // 9))
        attendant, subject, held_mb = window.pages["Identify"].attendant, window.sidebar.simulation.subject, []
        subjects = cycle(_SUBJECTS)
        longest_stall_ms(lambda: window.workspace.rig.ready)
        for number in range(count):
            if number % _THROUGH_THE_RIG:
                attendant.judge(next(visitors))
            else:
                subject.setCurrentText(next(subjects))
                attendant.capture()
            longest_stall_ms(lambda: not window.workspace.workers.tasks)
            held_mb.append(psutil.Process().memory_info().rss / 1e6)
    tenth = count // 10
    early, late = max(held_mb[tenth : 2 * tenth]), max(held_mb[-tenth:])
    work = f"Window: memory after {count:,} captures"
    return [Row(work, late, early, "after a fifth of them", "MB", at_most=1.05, peak_at_most_mb=600)]
