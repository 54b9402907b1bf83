"""What can stand before the simulated camera."""

from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.devices.simulated.people import generated_person
from trilume.core.devices.simulated.renderer import render
from trilume.core.devices.simulated.sheet import DISTANCE_MM, Placement, Sheet

_PAPER, _INK = 0.8, 0.04
_PORTRAIT_MM = (260, 340)


class Scene(Protocol):
    """Something that does not change; a rig is shown a new one instead."""

    def sheet(self) -> Sheet | None:
        """Its surface, in the camera's axes."""


@dataclass(frozen=True)
class Empty:
    """The wall alone."""

    def sheet(self) -> None:
        return None


@dataclass(frozen=True)
class Visitor:
    """A generated person."""

    seed: int
    placement: Placement = field(default_factory=Placement)

    def sheet(self) -> Sheet:
        return generated_person(self.seed).placed(self.placement)


@dataclass(frozen=True)
class Print:
    """A life-size photo of a generated person, flat or bent round an upright cylinder."""

    seed: int
    placement: Placement = field(default_factory=Placement)
    bend_radius_mm: float | None = None

    def sheet(self) -> Sheet:
        flat = _flat(_INK / 2 + _PAPER * _portrait(self.seed), _PORTRAIT_MM[0])
        if radius := self.bend_radius_mm:
            angle = flat.points_mm[..., 0] / radius
            flat.points_mm[..., 0], flat.points_mm[..., 2] = radius * np.sin(angle), radius * (np.cos(angle) - 1)
        return replace(flat, gloss=0.01).placed(self.placement)


@dataclass(frozen=True)
class Screen:
    """A display that shows a generated person at life size by its own light."""

    seed: int
    placement: Placement = field(default_factory=Placement)

    def sheet(self) -> Sheet:
        return replace(_flat(0.8 * _portrait(self.seed), _PORTRAIT_MM[0]), glows=True).placed(self.placement)


@dataclass(frozen=True, eq=False)
class Board:
    """A flat printed target, with the origin in its middle. `pattern` is uint8 grey, about a pixel to the mm."""

    pattern: Array
    width_mm: float
    placement: Placement = field(default_factory=Placement)

    def sheet(self) -> Sheet:
        albedo = _INK + (_PAPER - _INK) / 255 * self.pattern.astype(np.float32)
        return replace(_flat(cv2.merge([albedo] * 3), self.width_mm), oversampling=2).placed(self.placement)


def checkerboard(placement: Placement, corners: tuple[int, int] = (9, 6), square_mm: float = 25) -> Board:
    """A board with this many inner corners across and down, inside a margin of one square."""
    squares = np.pad(np.indices((corners[1] + 1, corners[0] + 1)).sum(0) % 2, 1, constant_values=1)
    return Board(np.kron(squares, np.full((24, 24), 255)).astype(np.uint8), squares.shape[1] * square_mm, placement)


def charuco(placement: Placement, board: cv2.aruco.CharucoBoard) -> Board:
    """A ChArUco board whose lengths are in mm, inside a margin of one square."""
    columns, rows = board.getChessboardSize()
    pattern = np.pad(board.generateImage((48 * columns, 48 * rows)), 48, constant_values=255)
    return Board(pattern, (columns + 2) * board.getSquareLength(), placement)


def card(distance_mm: float = DISTANCE_MM) -> Board:
    """A plain white card that fills the frame."""
    return Board(np.full((96, 96), 255, np.uint8), 1.4 * distance_mm, Placement(position_mm=(0, 0, -distance_mm)))


@dataclass(frozen=True)
class Ball:
    """A calibration ball."""

    finish: Literal["chrome", "matte"]
    centre_mm: tuple[float, float, float] = (0, 0, -DISTANCE_MM)
    diameter_mm: float = 100

    def sheet(self) -> Sheet:
        down, around = np.meshgrid(np.linspace(0, np.pi, 181), np.linspace(-np.pi, np.pi, 361), indexing="ij")
        normals = np.dstack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)])
        points = (normals * self.diameter_mm / 2 + self.centre_mm).astype(np.float32)
        if self.finish == "matte":
            return Sheet(points, np.full_like(points, 0.6), oversampling=3)
        # The faint matte part stands for the lit room that a mirror would show.
        return Sheet(points, np.full_like(points, 0.06), gloss=12.0, shininess=1500.0, oversampling=3)


def _flat(colour: Array, width_mm: float) -> Sheet:
    rows, columns = colour.shape[:2]
    x, y = np.meshgrid(np.arange(columns) - (columns - 1) / 2, (rows - 1) / 2 - np.arange(rows))
    return Sheet((np.dstack([x, y, 0 * x]) * width_mm / columns).astype(np.float32), colour)


def _portrait(seed: int) -> Array:
    """A person in daylight, at a pixel to the mm."""
    width, height = _PORTRAIT_MM
    camera = Camera(np.array([[DISTANCE_MM, 0, (width - 1) / 2], [0, DISTANCE_MM, (height - 1) / 2], [0, 0, 1]]))
    return render(Visitor(seed).sheet(), camera, _PORTRAIT_MM, [])[1]
