"""How much of the frame the board has visited, and gathering views of it from a live picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from trilume.calibration.camera.boards import Board, BoardView, find_board
from trilume.calibration.camera.parameters import COVERAGE
from trilume.calibration.camera.variations import identify_board
from trilume.core.arrays import Array

_PLACES = (
    ("top left", "top", "top right"),
    ("left", "middle", "right"),
    ("bottom left", "bottom", "bottom right"),
)


def coverage_of(views: Sequence[BoardView]) -> Array:
    """A coarse grid over the frame: True where a corner has been seen."""
    seen = np.zeros(COVERAGE.grid, bool)
    for view in views:
        columns, rows = ((view.corners + 0.5) / view.size * COVERAGE.grid[::-1]).astype(int).T
        seen[rows.clip(0, COVERAGE.grid[0] - 1), columns.clip(0, COVERAGE.grid[1] - 1)] = True
    return seen


def emptiest_place(coverage: Array) -> str:
    """The ninth of the frame that is covered least, in words."""
    ninths = cv2.resize(coverage.astype(np.float32), (3, 3), interpolation=cv2.INTER_AREA)
    row, column = divmod(int(ninths.argmin()), 3)
    return _PLACES[row][column]


class BoardCollector:
    """Is offered every frame, and keeps those in which the board is held still in a new pose.

    Until it has a view, `board` changes to whichever board is shown.
    """

    def __init__(self, board: Board) -> None:
        self.board = board
        self.views: list[BoardView] = []
        self._latest: BoardView | None = None
        self._misses = 0
        self._suspected: Board | None = None

    def offer(self, frame: Array) -> BoardView | None:
        """The board as seen in `frame`, whether kept or not."""
        before, view = self._latest, find_board(frame, self.board, f"view {len(self.views) + 1}", quick=True)
        self._latest, self._misses = view, self._misses + (view is None)
        if view is None and not self.views and self._misses % COVERAGE.misses_per_search == 0:
            # Twice in a row, since a board that is on its way into view looks like a smaller one.
            earlier, self._suspected = self._suspected, identify_board(frame, self.board)
            self.board = earlier if earlier and earlier == self._suspected else self.board
        still = view and before and _movement(view, before) < COVERAGE.still
        if view and still and all(_movement(view, kept) > COVERAGE.new for kept in self.views):
            self.views = [*self.views, view]  # a new list, as another thread may be drawing the old one
        return view

    @property
    def coverage(self) -> Array:
        """See `coverage_of`."""
        return coverage_of(self.views)

    @property
    def enough(self) -> bool:
        """More views would add little."""
        return len(self.views) >= COVERAGE.most_views or self._wanted() is None

    @property
    def advice(self) -> str:
        """What to do with the board next."""
        wanted = self._wanted()
        if wanted is None or self.enough:
            return "There are enough views."
        return wanted if self._latest else "Hold the whole board in front of the camera."

    def _wanted(self) -> str | None:
        if self.coverage.mean() < COVERAGE.good_coverage:
            return f"Move the board to the {emptiest_place(self.coverage)} of the picture and hold it still."
        if sum(_foreshortening(view) > COVERAGE.tilted for view in self.views) < COVERAGE.tilted_views:
            return "Bring the board close, tilt it by about 30 degrees, another way each time, and hold it still."
        return "Hold the board still in another pose." if len(self.views) < COVERAGE.good_views else None


def _movement(a: BoardView, b: BoardView) -> float:
    """In frame widths. A checkerboard may be numbered from either end."""
    if len(a.corners) == len(b.corners):
        shift = min(np.linalg.norm(a.corners - order, axis=1).max() for order in (b.corners, b.corners[::-1]))
    else:  # a ChArUco board that is partly hidden
        in_a, in_b = np.nonzero((a.points_mm[:, None] == b.points_mm).all(-1))
        shift = np.linalg.norm(a.corners[in_a] - b.corners[in_b], axis=1).max() if len(in_a) else np.inf
    return float(shift) / a.size[0]


def _foreshortening(view: BoardView) -> float:
    """How much farther the far side of the board is than the near side. It needs no focal length."""
    homography, _ = cv2.findHomography(view.points_mm[:, :2], view.corners)
    depths = view.points_mm[:, :2] @ homography[2, :2] + homography[2, 2]
    return float(np.ptp(depths) / np.abs(depths).mean())
