"""Lamp positions, as measured with a tape."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QCheckBox, QWidget

from trilume.app.window.widgets.controls import named, number, panel, row
from trilume.app.window.widgets.dialogs import Question
from trilume.calibration import USUAL_DISTANCE_MM, LightCalibration, lights_from_tape
from trilume.core.devices import Profile

_AXES = "right", "up", "back"
_FARTHEST_MM = 20_000


def ask_positions(parent: QWidget, profile: Profile, measured: Callable[[LightCalibration], object]) -> None:
    """See `lights_from_tape`."""
    lights = profile.lights
    start = np.zeros((profile.lamp_count, 3)) if lights is None or lights.positions_mm is None else lights.positions_mm
    moved = QCheckBox("The lamps have moved since they were calibrated")
    boxes = [
        [
            number(f"Lamp {lamp}, {axis}", value, -_FARTHEST_MM, _FARTHEST_MM, f" {axis}")
            for axis, value in zip(_AXES, position, strict=True)
        ]
        for lamp, position in enumerate(start.tolist(), 1)
    ]
    distance = number("Face", profile.distance_mm or USUAL_DISTANCE_MM, 50, _FARTHEST_MM, " in front")

    def answer() -> None:
        positions_mm = np.array([[box.value() for box in lamp] for lamp in boxes])
        measured(lights_from_tape(profile, positions_mm, distance.value(), moved.isChecked()))

    lamps = [named(panel(row(*lamp)), f"Lamp {index}") for index, lamp in enumerate(boxes, 1)]
    words = (
        "In millimetres from the lens, as you stand behind the camera: to the right, up, and back towards you. "
        "Left, down and forward are negative."
    )
    Question(
        parent, "Where are the lamps?", words, "Use these", answer, [*lamps, distance, *[moved] * bool(lights)]
    ).open()
