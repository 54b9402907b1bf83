"""Lamp positions, as measured with a tape."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QWidget

from trilume.app.window.widgets.controls import named, number, panel, row
from trilume.app.window.widgets.dialogs import Question
from trilume.calibration import LightCalibration, calibrate_from_positions
from trilume.core.devices import Profile

_AXES = "right", "up", "back"
_FARTHEST_MM = 20_000
_USUAL_DISTANCE_MM = 550


def ask_positions(parent: QWidget, profile: Profile, measured: Callable[[LightCalibration], object]) -> None:
    """Lights that a ball has measured check the typing; rough ones, or earlier typing, are replaced."""
    lights = profile.lights
    start = np.zeros((profile.lamp_count, 3)) if lights is None or lights.positions_mm is None else lights.positions_mm
    known = lights if lights and lights.strengths is not None and not profile.rough else None
    boxes = [
        [
            number(f"Lamp {lamp}, {axis}", value, -_FARTHEST_MM, _FARTHEST_MM, f" {axis}")
            for axis, value in zip(_AXES, position, strict=True)
        ]
        for lamp, position in enumerate(start.tolist(), 1)
    ]
    distance = number("Face", profile.distance_mm or _USUAL_DISTANCE_MM, 50, _FARTHEST_MM, " in front")

    def answer() -> None:
        positions_mm = np.array([[box.value() for box in lamp] for lamp in boxes])
        measured(calibrate_from_positions(positions_mm, distance.value(), known))

    lamps = [named(panel(row(*lamp)), f"Lamp {index}") for index, lamp in enumerate(boxes, 1)]
    words = (
        "In millimetres from the lens, as you stand behind the camera: to the right, up, and back towards you. "
        "Left, down and forward are negative."
    )
    Question(parent, "Where are the lamps?", words, "Use these", answer, [*lamps, distance]).open()
