"""`trilume`, `trilume demo` and `trilume shortcut`. Qt is imported only once one of them runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from trilume.app.cli import output
from trilume.app.cli.options import gallery_option
from trilume.core import TrilumeError


@click.command()
@gallery_option
def window(gallery_path: Path | None) -> None:
    """Open the window."""
    with _qt_libraries():
        from trilume.app.window.shell.application import own_window, run

    run(lambda: own_window(gallery_path))


@click.command()
def demo() -> None:
    """Open the window on a simulated rig, with generated people. Your own gallery and profiles are left alone."""
    with _qt_libraries():
        from trilume.app.window.shell.application import run
        from trilume.app.window.shell.demo import demo_window

    run(demo_window)


@click.command()
def shortcut() -> None:
    """Add Trilume to the applications menu of a Linux desktop."""
    from trilume.app.window.shell.desktop_entry import install

    output.result(str(install()))


@contextmanager
def _qt_libraries() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        if not (error.path and "PySide6" in error.path):
            raise
        raise TrilumeError(f"Qt lacks a system library, so the window cannot open: {error}") from error
