"""Step 3: the lens, from a printed board."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF, QTransform

from trilume.app.window.calibrate.step import Step
from trilume.app.window.widgets.controls import button, choice, form, named, number, panel, row
from trilume.app.window.widgets.dialogs import file_to_save
from trilume.app.window.widgets.live_view import LiveView
from trilume.app.window.widgets.picture import pen
from trilume.app.window.workspace import Workspace
from trilume.calibration import Board, BoardCollector, BoardView, calibrate_camera, target_pdf
from trilume.core import Array, TrilumeError
from trilume.core.captures import write_atomically
from trilume.core.devices import Profile

_COVERED, _CORNER, _GRID = QColor(60, 220, 140, 60), QColor("#ffb020"), QColor(255, 255, 255, 50)
_LOOKS_AT_A_POSE = 5
"""For which the simulated rig holds its board still."""


class CameraStep(Step):
    """Views are gathered by themselves; the step ends once there are enough, or when the user says."""

    def __init__(self, workspace: Workspace, view: LiveView) -> None:
        super().__init__(workspace)
        self._view = view
        self._collector: BoardCollector | None = None
        self._looks = 0
        self._corners: Array | None = None
        self._coverage: Array | None = None
        self._kind = choice("Board", {False: "Checkerboard", True: "ChArUco"})
        self._columns = number("Inner corners across", Board.columns, 3, 50)
        self._rows = number("Inner corners down", Board.rows, 3, 50)
        self._square = number("Square", Board.square_mm, 1, 1000, " mm", decimals=1)
        corners = named(panel(row(self._columns, self._rows)), "Inner corners")
        self._board_form = panel(form(self._kind, corners, self._square))
        self._start = self.rig_button("Start", self._gather)
        self._finish = button("Finish now", self._solve)
        self._finish.hide()
        instructions = (
            "Optional: this removes the lens's distortion. Without it, the next step asks for one distance.\n\n"
            "Print the board, keep it flat, and press Start. "
            "Hold it still in one pose after another, as the picture asks."
        )
        buttons = row((self._start, 1), (self._finish, 1), button("Save a board to print…", self._save_board))
        self.lay_out(instructions, [self._board_form, buttons], "Next: lights")

    def done(self, profile: Profile) -> bool:
        return profile.measured_camera is not None

    def leave(self) -> None:
        self._stop()

    def _board(self) -> Board:
        return Board(
            int(self._columns.value()), int(self._rows.value()), self._square.value(), self._kind.currentData()
        )

    def _save_board(self) -> None:
        if path := file_to_save(self, "Save the board", "board.pdf", "PDF (*.pdf)"):
            try:
                board = self._board()
            except TrilumeError as error:
                self.refuse(error)
                return
            saved = f"Saved {path}. Print it at actual size."
            self.workspace.do("Drawing the board", lambda _: write_atomically(path, target_pdf(board)), saved)

    def _gather(self) -> None:
        try:
            collector = BoardCollector(self._board())
        except TrilumeError as error:
            self.refuse(error)
            return

        def offer(frame: Array) -> tuple[BoardView | None, Array, str, bool]:
            return collector.offer(frame), collector.coverage, collector.advice, collector.enough

        self.reset()
        self._collector, self._corners, self._coverage = collector, None, None
        self._show_gathering(True)
        self._view.picture.overlay = self._draw
        self.workspace.prop_wanted.emit(collector.board)
        self.workspace.rig.watch(offer, self._see)

    def _see(self, seen: tuple[BoardView | None, Array, str, bool], _: float) -> None:
        assert self._collector is not None
        view, self._coverage, advice, enough = seen
        self._corners = view.corners if view else None
        self._view.prompt(advice)
        other = f"This is {self._collector.board}.\n" * (self._collector.board != self._board())
        count = len(self._collector.views)
        self.findings.say(f"{other}Views so far: {count}. Frame covered: {self._coverage.mean():.0%}.")
        self._looks += 1
        if enough:
            self._solve()
        elif self._looks % _LOOKS_AT_A_POSE == 0:
            self.workspace.prop_wanted.emit(self._collector.board)

    def _solve(self) -> None:
        assert self._collector is not None
        views = self._collector.views
        self._stop()
        self.on_rig("Calibrating the camera", lambda *_: calibrate_camera(views), self.keep)

    def _stop(self) -> None:
        if self._collector:
            self._collector = self._view.picture.overlay = None
            self.workspace.rig.stand_down()
            self.workspace.prop_wanted.emit("")
            self._view.prompt("")
            self.findings.say("")
            self._show_gathering(False)

    def follow_rig(self) -> None:
        super().follow_rig()
        if self.workspace.rig.state != "live":
            self._stop()

    def _show_gathering(self, gathering: bool) -> None:
        self._board_form.setEnabled(not gathering)
        self._start.setVisible(not gathering)
        self._finish.setVisible(gathering)

    def _draw(self, painter: QPainter, placed: QTransform) -> None:
        image = self._view.picture.image
        if self._coverage is not None and image is not None:
            rows, columns = self._coverage.shape
            width, height = image.width() / columns, image.height() / rows
            painter.setPen(pen(_GRID, 1))
            for (down, across), covered in np.ndenumerate(self._coverage):
                painter.setBrush(_COVERED if covered else Qt.BrushStyle.NoBrush)
                painter.drawRect(placed.mapRect(QRectF(across * width - 0.5, down * height - 0.5, width, height)))
        if self._corners is not None:
            painter.setPen(pen(_CORNER, 7))
            painter.drawPoints(placed.map(QPolygonF([QPointF(*corner) for corner in self._corners.tolist()])))
