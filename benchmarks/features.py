"""The daily work on large inputs: 10,000 people, a year of history, and 1080p frames."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from harness import PASSPHRASE, Row, apart, with_networks
from on_screen import STALL_MS, longest_stall_ms, shown, start_qt

if TYPE_CHECKING:
    from trilume.app.window.shell.main_window import MainWindow

_YEAR_S = 365 * 86_400


def rows(quick: bool) -> Iterator[Row]:
    with_networks()
    os.environ["TRILUME_PASSPHRASE"] = PASSPHRASE
    people, events = (300, 6000) if quick else (10_000, 200_000)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        apart(_fill, folder / "gallery.db", people, events)
        for command in "list", "attendance --here", "attendance", "history -o history.csv", "backup copy", "check":
            yield apart(_command, folder, command, f"{people:,} people, {events:,} events")
        yield from apart(_pages, folder, people)
        yield from apart(_large_frames, folder, (640, 480) if quick else (1920, 1080))


def _fill(path: Path, people: int, events: int) -> None:
    """The first visitor of the simulated rig is a member. The others have token frames, and keys made up."""
    import crowds
    import numpy as np
    from people import visit

    from trilume.app.window.rig.simulation import CAST
    from trilume.core import Gallery, Recogniser, render_capture
    from trilume.core.gallery import Event

    rng, now = np.random.default_rng(0), time.time()
    with Gallery.open(path, create=True) as gallery:
        Recogniser(gallery).enroll("Ada", [render_capture(CAST["Ada"])])
        crowds.fill(gallery, people, visit(0, 0))
        gallery.set_retention_days(400)
        with gallery.transaction():
            for person in gallery.people():
                times = (datetime.fromtimestamp(at, UTC) for at in now - _YEAR_S * rng.random(events // people))
                past = [Event(at, "match", None, None, 7.5, True, None, "rig") for at in times]
                gallery.set_past(person.id, person.enrolled, past)


def _command(folder: Path, command: str, size: str) -> Row:
    """To be called in a fresh process, whose imports count."""
    os.chdir(folder)
    start = time.perf_counter()
    from trilume.app.cli.main import trilume

    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        trilume(["gallery", *command.split(), "--gallery", "gallery.db"], standalone_mode=False)
    return Row(f"gallery {command.split(' -o')[0]}, {size}", time.perf_counter() - start, unit="s")


def _stall_ms(window: "MainWindow", *actions: Callable[[], object]) -> float:
    """The longest, from each action in turn until the work that it began has ended."""
    from PySide6.QtCore import QTimer

    def of(action: Callable[[], object]) -> float:
        begun: list[object] = []
        QTimer.singleShot(0, lambda: begun.append(action()))
        return longest_stall_ms(lambda: begun and not window.workspace.workers.tasks)

    return max(map(of, actions))


def _ready(folder: Path, size: tuple[int, int]) -> "MainWindow":
    start_qt()
    window = shown(folder, "Identify", size=size)
    longest_stall_ms(lambda: window.workspace.rig.ready and not window.workspace.workers.tasks)
    return window


def _pages(folder: Path, people: int) -> list[Row]:
    from PySide6.QtWidgets import QDateEdit, QLineEdit

    from trilume.core.gallery import back_up, export_history

    window = _ready(folder, (640, 480))
    workspace, gallery, stall_ms = window.workspace, window.workspace.gallery, partial(_stall_ms, window)

    def opening(page: str) -> Callable[[], object]:
        return partial(workspace.page_wanted.emit, page)

    def typing(page: str) -> list[Callable[[], object]]:
        fields = window.pages[page].findChildren(QLineEdit)
        search = next(field for field in fields if field.accessibleName() in ("Find", "Search"))
        return [partial(search.setText, words) for words in ("a", "ad", "ada", "")]

    def changing(work: Callable[..., object]) -> Callable[[], object]:
        return partial(workspace.change, work, "Done")

    first_ms = stall_ms(*map(opening, ("Attendance", "Gallery")))
    since, someone = window.pages["Attendance"].findChild(QDateEdit), gallery.people(limit=1)[0]
    stalls_ms = {
        "a year of attendance": stall_ms(
            opening("Attendance"), lambda: since.setDate(since.date().addYears(-1)), *typing("Attendance")
        ),
        f"searching {people:,} people": stall_ms(opening("Gallery"), *typing("Gallery")),
        "exporting the history": stall_ms(changing(partial(export_history, gallery, folder / "history.csv"))),
        "a backup, a renaming, a removal": stall_ms(
            changing(lambda progress: back_up(gallery, folder / "copy", PASSPHRASE, overwrite=True, progress=progress)),
            changing(lambda _: gallery.rename(someone.id, "Bo")),
            changing(lambda _: gallery.remove(someone.id)),
        ),
    }
    window.close()
    return [
        Row("Window: longest stall as a page is first built", first_ms),
        *(Row(f"Window: longest stall, {work}", ms, at_most=STALL_MS) for work, ms in stalls_ms.items()),
    ]


def _large_frames(folder: Path, size: tuple[int, int]) -> list[Row]:
    from PySide6.QtWidgets import QPushButton

    window = _ready(folder, size)
    identifying_ms = _stall_ms(window, *[window.pages["Identify"].attendant.capture] * 2)
    window.open_page("Scan")
    page = window.pages["Scan"]
    capture = next(button for button in page.findChildren(QPushButton) if button.text() == "Capture")
    _stall_ms(window, lambda: None)
    start, tabs = time.perf_counter(), page.viewer.tabs
    scanning_ms, scan_s = _stall_ms(window, capture.click), time.perf_counter() - start
    assert page.viewer.maps
    viewing_ms = _stall_ms(window, *(partial(tabs.setCurrentIndex, tab) for tab in [*range(tabs.count()), 0]))
    window.close()
    frames = "{}x{}".format(*size)
    return [
        Row(f"Window: longest stall, identifying at {frames}", identifying_ms, at_most=STALL_MS),
        Row(f"Window: from Capture to a surface at {frames}", scan_s, unit="s"),
        Row("Window: longest stall meanwhile", scanning_ms, at_most=STALL_MS),
        Row("Window: longest stall, going through its views", viewing_ms, at_most=STALL_MS),
    ]
