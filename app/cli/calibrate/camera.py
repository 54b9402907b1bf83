"""`trilume calibrate camera` and `target`."""

from __future__ import annotations

from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trilume.app.cli import output
from trilume.app.cli.calibrate.steps import (
    Destination,
    Numbers,
    images_argument,
    live_option,
    output_option,
    profile_option,
)
from trilume.app.cli.options import PATH, Command, combined, json_option
from trilume.core import InputError

if TYPE_CHECKING:
    from trilume.calibration import Board

_BOARD_OPTIONS = combined(
    click.option(
        "--board",
        type=Numbers("9x6"),
        metavar="COLUMNSxROWS",
        help="The inner corners, one fewer each way than the squares.  [default: 9x6]",
    ),
    click.option("--square", type=float, default=25, show_default=True, metavar="MM", help="The side of a square."),
    click.option("--charuco", is_flag=True, help="The board is a ChArUco board, which may be partly out of view."),
    click.option("--dictionary", default="4X4_250", show_default=True, metavar="NAME", help="Its ArUco dictionary."),
    click.option("--marker", type=float, metavar="MM", help="The side of its markers.  [default: 70% of a square]"),
)


def board_options(command: Command) -> Command:
    """Add the options that describe a board; the command receives them as `board`."""

    @wraps(command)
    def with_board(
        board: tuple[int, int] | None, square: float, charuco: bool, dictionary: str, marker: float | None, **rest: Any
    ) -> Any:
        from trilume.calibration import Board

        share = marker / square if marker and square else Board.marker_share
        described = Board(*(board or (Board.columns, Board.rows)), square, charuco, dictionary, share)
        return command(board=described, **rest)

    return _BOARD_OPTIONS(with_board)


@click.command()
@board_options
@click.option("-o", "--output", "path", type=PATH, metavar="FILE.pdf", required=True, help="The file to write.")
def target(board: Board, path: Path) -> None:
    """Write a checkerboard or a ChArUco board to print."""
    from trilume.calibration import target_pdf
    from trilume.core.captures import write_atomically

    if path.suffix.lower() != ".pdf":
        raise click.UsageError("the target is a PDF file; give it a name that ends in .pdf")
    write_atomically(path, target_pdf(board))
    output.result(f"Print {path} at actual size, and glue it to something flat.")


@click.command()
@images_argument
@board_options
@output_option("Write an OpenCV YAML camera file.")
@live_option
@profile_option
@json_option
def camera(
    images: tuple[Path, ...], board: Board, path: Path | None, live: bool, profile: str | None, as_json: bool
) -> None:
    """Measure focal length and distortion from views of a board.

    Take ten or more, tilted in different ways and reaching the edges of the frame.
    """
    from trilume.calibration import calibrate_camera, read_board_views
    from trilume.core.captures import write_camera

    destination = Destination.of_step(profile, images, live, elsewhere=bool(path or as_json))
    unreadable: list[InputError] = []
    if live:
        with destination.guide() as guide:
            result = guide.camera(board)
    else:
        with output.progress_bar("Finding corners") as progress:
            views, boardless, unreadable, found = read_board_views(images, board, progress)
        if found != board:
            output.note(f"The pictures show {found}, so that was used.")
        for error in unreadable:
            output.error(error)
        for image in boardless:
            output.warn(f"{image}: the board was not found, so this image is left out")
        result = calibrate_camera(views)
    if path:
        write_camera(path, result.camera)
    facts = {
        "rms": result.rms_px,
        "views": len(result.views),
        "dropped": [view.label for view in result.dropped],
        "coverage": float(result.coverage.mean()),
        "focal_px": result.camera.focal_px,
    }
    destination.deliver(result, facts if as_json else None)
    if unreadable:
        raise SystemExit(output.UNUSABLE)
