"""`trilume calibrate test`, and showing a test scan in a terminal."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import output
from trilume.app.cli.calibrate.steps import Destination, profile_option
from trilume.app.cli.options import PATH
from trilume.core import CalibrationError

if TYPE_CHECKING:
    from trilume.calibration import Guide, TrialScan
    from trilume.core import Array

_WIDEST = 72
_FIRST_GREY, _GREYS = 232, 24  # of a terminal's 256 colours


def _new_png(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    from trilume.core.captures import check_writable

    if path:
        check_writable(path)
    if path and (path.suffix.lower() != ".png" or path.exists()):
        raise click.BadParameter("give the name of a .png file that does not exist yet")
    return path


picture_option = click.option(
    "--picture", type=PATH, metavar="FILE.png", callback=_new_png, help="Save the picture of the test scan."
)


@click.command()
@profile_option
@picture_option
def test(profile: str | None, picture: Path | None) -> None:
    """Take a test scan of your face, or of a matte ball, and judge it.

    It also estimates whatever the other steps left unknown, which finishes the profile.
    """
    destination = Destination(profile)
    with destination.guide() as guide:
        destination.deliver(take_test_scan(guide, picture))


def take_test_scan(guide: Guide, picture: Path | None = None) -> TrialScan:
    """A test scan that has been shown, and has passed."""
    scan = guide.test_scan()
    show_scan(scan.picture, picture)
    if scan.fault:
        raise CalibrationError(scan.fault)
    return scan


def show_scan(picture: Array, path: Path | None) -> None:
    """Draw it on a terminal, two pixels to a character. It shows a face, so it is saved only when asked."""
    from trilume.core import resized
    from trilume.core.captures import write_image

    if path:
        write_image(path, picture)
        output.note(f"The test scan is in {path}.")
    if sys.stderr.isatty():
        width = max(min(shutil.get_terminal_size().columns - 1, _WIDEST), 8)
        small = resized(picture, (width, 2 * round(width * picture.shape[0] / picture.shape[1] / 2)))
        greys = (_FIRST_GREY + small.astype(int) * _GREYS // 256).tolist()
        for upper, lower in zip(greys[::2], greys[1::2], strict=True):
            cells = (click.style("\N{UPPER HALF BLOCK}", fg=a, bg=b) for a, b in zip(upper, lower, strict=True))
            click.echo("".join(cells), err=True)
