"""What can stand before the simulated camera."""

from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.devices.simulated.mesh import PaintedMesh, coat, grid_mesh
from trilume.core.devices.simulated.people.expressions import EXPRESSIONS
from trilume.core.devices.simulated.people.person import COVERINGS, figure_of, posed
from trilume.core.devices.simulated.renderer import render
from trilume.core.devices.simulated.sheet import DISTANCE_MM, Placement
from trilume.core.errors import InputError
from trilume.core.filters import blurred

_PAPER, _INK = 0.8, 0.04
_PORTRAIT_MM = (260, 340)
_FLAT_POINTS = 65
_SWAY_HZ = 0.15, 0.45
_SYLLABLES_HZ = 1.3


class Scene(Protocol):
    """Something that does not change; a rig is shown a new one instead."""

    def meshes(self) -> list[PaintedMesh]:
        """Its surfaces, in the camera's axes."""


@dataclass(frozen=True)
class Empty:
    """The wall alone."""

    def meshes(self) -> list[PaintedMesh]:
        return []


@dataclass(frozen=True)
class Visitor:
    """A generated person: calm, uncovered and still, unless told otherwise."""

    seed: int
    placement: Placement = field(default_factory=Placement)
    expression: str = "calm"
    """One of `EXPRESSIONS`."""
    wearing: tuple[str, ...] = ()
    """Any of `COVERINGS`."""
    variant: int = 0
    """Chooses how the expression is made, and the model of each covering: one variant is one model on everybody."""
    strength: float = 1
    """How much of the expression is shown."""
    sway_mm: float = 0
    """How far the head drifts to either side as time passes."""
    sway_deg: float = 0
    """How far it turns meanwhile."""

    def __post_init__(self) -> None:
        wearing = (self.wearing,) if isinstance(self.wearing, str) else tuple(self.wearing)
        object.__setattr__(self, "wearing", wearing)
        for given, known in ((self.expression,), EXPRESSIONS), (wearing, COVERINGS):
            if unknown := [name for name in given if name not in known]:
                raise InputError(f"a generated person has no {unknown[0]!r}; choose from {', '.join(known)}")

    def meshes(self) -> list[PaintedMesh]:
        return posed(figure_of(self.seed, self.expression, self.strength, self.wearing, self.variant), self.placement)


def moment_of(scene: Scene, seconds: float) -> Scene:
    """The scene after this much time. Only a visitor who sways changes, and moves their mouth if they talk."""
    if not isinstance(scene, Visitor) or not (scene.sway_mm or scene.sway_deg):
        return scene
    rng, start = np.random.default_rng([scene.seed, scene.variant, 3]), scene.placement
    phases = rng.uniform(0, 2 * np.pi, 6)
    swing = np.sin(phases + 2 * np.pi * rng.uniform(*_SWAY_HZ, 6) * seconds) - np.sin(phases)
    turn = (start.yaw_deg, start.pitch_deg, start.roll_deg) + scene.sway_deg * swing[:3] * (1, 0.7, 0.5)
    position = start.position_mm + scene.sway_mm * swing[3:] * (1, 0.5, 0.7)
    talking = 0.2 * (np.cos(2 * np.pi * _SYLLABLES_HZ * seconds) - 1) if scene.expression == "talk" else 0
    yaw, pitch, roll = turn.tolist()
    placement = Placement(yaw, pitch, roll, tuple(position.tolist()))
    return replace(scene, placement=placement, strength=scene.strength * (1 + talking), sway_mm=0, sway_deg=0)


@dataclass(frozen=True)
class Print:
    """A life-size photo of a generated person, flat, bent round an upright cylinder, or rippled."""

    seed: int
    placement: Placement = field(default_factory=Placement)
    bend_radius_mm: float | None = None
    ripple_mm: float = 0
    """How far the paper stands out in random waves, as a standard deviation."""
    gloss: float = 0.01

    def meshes(self) -> list[PaintedMesh]:
        paint = coat(_INK / 2 + _PAPER * _portrait(self.seed), self.gloss)
        points = _flat(paint, _PORTRAIT_MM[0])
        if radius := self.bend_radius_mm:
            angle = points[..., 0] / radius
            points[..., 0], points[..., 2] = radius * np.sin(angle), radius * (np.cos(angle) - 1)
        rng = np.random.default_rng([self.seed, 16])
        waves = blurred(rng.standard_normal(points.shape[:2]), rng.uniform(1.5, 6))
        points[..., 2] += waves * (self.ripple_mm / waves.std())
        return [grid_mesh(points, paint).placed(self.placement)]


@dataclass(frozen=True)
class Screen:
    """A display that shows a generated person at life size by its own light."""

    seed: int
    placement: Placement = field(default_factory=Placement)

    def meshes(self) -> list[PaintedMesh]:
        paint = coat(0.8 * _portrait(self.seed))
        return [grid_mesh(_flat(paint, _PORTRAIT_MM[0]), paint, glows=True).placed(self.placement)]


@dataclass(frozen=True, eq=False)
class PrintedTarget:
    """A flat printed target, with the origin in its middle. `pattern` is uint8 grey, about a pixel to the mm."""

    pattern: Array
    width_mm: float
    placement: Placement = field(default_factory=Placement)

    def meshes(self) -> list[PaintedMesh]:
        albedo = _INK + (_PAPER - _INK) / 255 * self.pattern.astype(np.float32)
        paint = coat(albedo[..., None])
        return [grid_mesh(_flat(paint, self.width_mm), paint, oversampling=2).placed(self.placement)]


def checkerboard(placement: Placement, corners: tuple[int, int] = (9, 6), square_mm: float = 25) -> PrintedTarget:
    """A board with this many inner corners across and down, inside a margin of one square."""
    squares = np.pad(np.indices((corners[1] + 1, corners[0] + 1)).sum(0) % 2, 1, constant_values=1)
    return PrintedTarget(
        np.kron(squares, np.full((24, 24), 255)).astype(np.uint8), squares.shape[1] * square_mm, placement
    )


def charuco(placement: Placement, board: cv2.aruco.CharucoBoard) -> PrintedTarget:
    """A ChArUco board whose lengths are in mm, inside a margin of one square."""
    columns, rows = board.getChessboardSize()
    pattern = np.pad(board.generateImage((48 * columns, 48 * rows)), 48, constant_values=255)
    return PrintedTarget(pattern, (columns + 2) * board.getSquareLength(), placement)


def card(distance_mm: float = DISTANCE_MM) -> PrintedTarget:
    """A plain white card that fills the frame."""
    return PrintedTarget(
        np.full((96, 96), 255, np.uint8), 1.4 * distance_mm, Placement(position_mm=(0, 0, -distance_mm))
    )


@dataclass(frozen=True)
class Ball:
    """A calibration ball."""

    finish: Literal["chrome", "matte"]
    centre_mm: tuple[float, float, float] = (0, 0, -DISTANCE_MM)
    diameter_mm: float = 100

    def meshes(self) -> list[PaintedMesh]:
        down, around = np.meshgrid(np.linspace(0, np.pi, 181), np.linspace(-np.pi, np.pi, 361), indexing="ij")
        normals = np.dstack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)])
        # The chrome's faint matte part stands for the lit room that a mirror would show.
        paint = coat(0.6) if self.finish == "matte" else coat(0.06, 12)
        mesh = grid_mesh(normals * self.diameter_mm / 2 + self.centre_mm, paint, shininess=1500, oversampling=3)
        return [replace(mesh, normals=normals.reshape(-1, 3).astype(np.float32))]


def _flat(paint: Array, width_mm: float) -> Array:
    """A grid from the middle of the paint's first texel to that of its last."""
    rows, columns = paint.shape[:2]
    steps = np.linspace(-0.5, 0.5, _FLAT_POINTS) * width_mm / columns
    x, y = np.meshgrid((columns - 1) * steps, (1 - rows) * steps)
    return np.dstack([x, y, 0 * x])


def _portrait(seed: int) -> Array:
    """A person in daylight, at a pixel to the mm."""
    width, height = _PORTRAIT_MM
    camera = Camera(np.array([[DISTANCE_MM, 0, (width - 1) / 2], [0, DISTANCE_MM, (height - 1) / 2], [0, 0, 1]]))
    return render(Visitor(seed).meshes(), camera, _PORTRAIT_MM, [])[1]
