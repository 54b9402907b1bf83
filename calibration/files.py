"""The calibration steps that start from image files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from trilume.calibration.camera.boards import Board, BoardView, find_board
from trilume.calibration.lights.balls import BallSighting, Finish, sight_ball
from trilume.calibration.lights.shots import Shots
from trilume.calibration.lights.sphere import Outline, outline_of_mask
from trilume.core.batch import in_parallel
from trilume.core.captures.files.images import read_image
from trilume.core.errors import CalibrationError, InputError
from trilume.core.progress import Progress, silent


class BoardImages(NamedTuple):
    """What a batch of pictures held."""

    views: list[BoardView]
    boardless: list[Path]
    unreadable: list[InputError]


def read_board_views(paths: Sequence[Path], board: Board, progress: Progress = silent) -> BoardImages:
    """Look for the board in each file; one bad file does not stop the rest."""

    def look(path: Path) -> BoardView | InputError | None:
        try:
            return find_board(read_image(path).pixels, board, str(path))
        except InputError as error:
            return error

    found = BoardImages([], [], [])
    for done, (path, seen) in enumerate(zip(paths, in_parallel(look, paths), strict=True), 1):
        if isinstance(seen, InputError):
            found.unreadable.append(seen)
        elif seen is None:
            found.boardless.append(path)
        else:
            found.views.append(seen)
        progress(done, len(paths))
    if found.boardless and not found.views:
        raise CalibrationError(
            f"{found.boardless[0]}: no board with {board.columns}x{board.rows} inner corners here or elsewhere; "
            "count the points where four squares meet, which are one fewer each way than the squares"
        )
    return found


def sight_marked_ball(shots: Shots, finish: Finish, mark: Path | Outline | None) -> BallSighting:
    """`sight_ball` with a mask file, or with an outline in the pixels of the files as they are."""
    if isinstance(mark, Path):
        try:
            outline = outline_of_mask(shots.mask_from(mark))
        except CalibrationError as error:
            raise CalibrationError(f"{mark}: {error}") from error
        return sight_ball(shots, finish, outline)
    return sight_ball(shots, finish, mark and shots.outline_from(mark))
