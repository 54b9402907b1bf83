"""Remake docs/images from the demo, which shows generated people only. It needs a display:

xvfb-run -s "-screen 0 1920x1080x24" python scripts/screenshots.py

The pictures in the repository were taken with the networks installed.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit, QTabWidget, QWidget

from trilume.app.window.preferences import Preferences
from trilume.app.window.shell.application import application
from trilume.app.window.shell.demo import demo_window
from trilume.app.window.shell.main_window import MainWindow

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
_PATIENCE_S = 300


def wait(condition: Callable[[], object] = lambda: True) -> None:
    """Let the window run for a moment, and then until `condition()`."""
    deadline, loop = time.monotonic() + _PATIENCE_S, QEventLoop()
    while time.monotonic() < deadline:
        QTimer.singleShot(150, loop.quit)
        loop.exec()
        if condition():
            return
    raise TimeoutError("the window did not get there")


def usable(page: QWidget, text: str) -> QAbstractButton | None:
    """The button with this text, if it can be pressed."""
    return next(
        (b for b in page.findChildren(QAbstractButton) if b.text() == text and b.isVisible() and b.isEnabled()), None
    )


def press(page: QWidget, text: str) -> None:
    """Press a button once it can be."""
    wait(lambda: usable(page, text))
    usable(page, text).click()


def tour(window: MainWindow) -> Iterator[tuple[str, str]]:
    """Do the whole job, stopping wherever there is a picture to take: its name and its theme."""
    subject, pages = window.sidebar.simulation.subject, window.pages
    wait(lambda: "Press Identify" in window.toast.text and window.workspace.rig.ready)

    window.open_page("Calibrate")
    pages["Calibrate"].findChild(QTabWidget).setCurrentIndex(3)
    press(pages["Calibrate"], "Photograph the ball")
    wait(lambda: usable(pages["Calibrate"], "Use these lights"))
    yield "calibrate", "dark"

    window.open_page("Enrol")
    page = pages["Enrol"]
    subject.setCurrentText("Hana")
    page.form.name_field.setText("Hana")
    page.form.agreed.click()
    next(box for box in page.findChildren(QComboBox) if box.accessibleName() == "Poses").setCurrentIndex(1)
    press(page, "Start")
    wait(lambda: usable(page, "Enrol"))
    wait()
    yield "enrol", "light"
    press(page, "Enrol")
    wait(lambda: window.toast.text)

    window.open_page("Identify")
    for name in "Bo", "Farah", "Hana", "Chidi", "Dalia":
        subject.setCurrentText(name)
        press(pages["Identify"], "Identify")
        wait(lambda: not pages["Identify"].attendant.busy)
    yield "identify", "dark"

    window.open_page("Attendance")
    wait(lambda: pages["Attendance"].here.table.rows)
    yield "attendance", "light"

    window.open_page("Gallery")
    viewer = pages["Gallery"].panel.viewer
    wait(viewer.isVisible)
    viewer.tabs.setCurrentWidget(viewer.depth_view)
    yield "gallery", "light"

    window.open_page("Scan")
    viewer = pages["Scan"].viewer
    press(pages["Scan"], "Capture")
    wait(lambda: viewer.maps)
    viewer.tabs.setCurrentWidget(viewer.orbit)
    wait(lambda: viewer.orbit.picture.settled)
    yield "scan", "dark"

    window.open_page("Collect")
    page = pages["Collect"]
    next(line for line in page.findChildren(QLineEdit) if line.accessibleName() == "Name").setText("p01")
    press(page, "They agree to their face being kept, not encrypted")
    press(page, "Start")
    wait(lambda: usable(page, "Evaluate it"))
    yield "collect", "dark"

    window.open_page("Evaluate")
    press(pages["Evaluate"], "Evaluate")
    wait(pages["Evaluate"].results.isVisible)
    yield "evaluate", "light"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--font", default="Inter", help="the pictures in the repository use Inter")
    application()
    QApplication.setFont(QFont(parser.parse_args().font, 10))
    with TemporaryDirectory() as folder:
        preferences, study = Preferences(folder=Path(folder)), Path(folder, "study")
        study.mkdir()
        preferences.set("collect/folder", str(study))
        window = demo_window(preferences)
        window.resize(1366, 768)
        window.show()
        try:
            for name, look in tour(window):
                window.sidebar.look.setCurrentIndex(window.sidebar.look.findData(look))
                for _ in range(10):  # For the camera's exposure to settle.
                    wait()
                window.screen().grabWindow(window.winId()).save(str(IMAGES / f"{name}.png"))
        finally:
            window.close()


if __name__ == "__main__":
    main()
