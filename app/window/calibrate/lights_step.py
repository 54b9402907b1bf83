"""Step 4: where the lights are, and how strong."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox

from trilume.app.window.calibrate.ball_editor import BallEditor
from trilume.app.window.calibrate.dome import Dome
from trilume.app.window.calibrate.positions import ask_positions
from trilume.app.window.calibrate.step import Step
from trilume.app.window.widgets.controls import STRETCH, button, choice, column, form, number, panel, row
from trilume.app.window.wording import explained
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace
from trilume.calibration import (
    BALL_DIAMETER_MM,
    BALL_DISTANCE_MM,
    INSTRUCTIONS,
    BallSighting,
    Calibration,
    Guide,
    LightCalibration,
    Outline,
    Shots,
    ball_instruction,
    calibrate_lights,
    sight_ball,
)
from trilume.core import Progress
from trilume.core.devices import SIMULATED, Profile

_BALL = "Put the ball where a face will be, and photograph it. Then check the marks on it, and drag any that is off."
_MEASURE = "Measure from the lens to the middle of the ball, and type that in above. Or do the Camera step first."
_WAYS = {
    "chrome": ("A chrome ball", "Photograph the ball", _BALL),
    "matte": ("A matte ball", "Photograph the ball", _BALL),
    "face": ("My own face (rough)", "Photograph my face", f"No ball? {INSTRUCTIONS['face']}"),
    "tape": ("A tape measure", "Type the positions…", "Measure how far each lamp is from the lens."),
    "card": (
        "A white card (afterwards)",
        "Photograph the card",
        "Optional: a plain card that fills the picture, where a face will be, evens out the lamps' beams.",
    ),
}


class LightsStep(Step):
    """A ball's result is shown as it is corrected, and saved when the user accepts it. The others are saved at once."""

    editing = Signal(bool)
    """Whether the editor should stand in for the live picture."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.editor, self.dome = BallEditor(), Dome()
        self._solving = Latest(workspace.workers)
        self._earlier: list[BallSighting] = []
        self._shots: Shots | None = None
        self._solved: tuple[BallSighting, LightCalibration] | None = None
        self._way = choice("Using", {way: words[0] for way, words in _WAYS.items()})
        self._diameter, self._distance = _length("Ball's diameter", 1000), _length("Lens to ball", 20_000)
        self._form = form(self._way, self._diameter, self._distance)
        self._start = self.rig_button("", self._begin)
        self._accept = button("Use these lights", self._save, "primary")
        self._another = button("Add another place", self._add_place, hint="Two or more places locate near lamps")
        self._zoom = QCheckBox("Zoom in on the ball")
        self._zoom.toggled.connect(self.editor.zoom)
        self._review = panel(column(self._accept, self._another, button("Start again", self._start_again), self._zoom))
        actions = column(self._start, self._review, STRETCH)
        self.lay_out("", [self._form, row((actions, 1), self.dome, spacing=14)], "Next: test scan")
        self._way.currentIndexChanged.connect(self._start_again)
        for length in self._diameter, self._distance:
            length.valueChanged.connect(lambda: self._shots and self._solve(self.editor.outline, keep_highlights=True))
        self.editor.outline_changed.connect(lambda: self._solve(self.editor.outline))
        self.editor.highlights_changed.connect(lambda: self._solve(self.editor.outline, keep_highlights=True))
        self.reset()

    def done(self, profile: Profile) -> bool:
        return profile.lights is not None

    def enter(self) -> None:
        profile = self.workspace.rig.profile
        if profile and profile.lamp_driver == "monitor" and profile.lights is None:  # Its owner has no ball.
            self._way.setCurrentIndex(self._way.findData("face"))
        self._start_again()

    def leave(self) -> None:
        self._close_editor()
        self.workspace.prop_wanted.emit("")

    def reset(self) -> None:
        super().reset()
        way, profile = self._way.currentData(), self.workspace.rig.profile
        self._earlier = []
        self._close_editor()
        self._start.setText(_WAYS[way][1])
        self.instructions.setText(_WAYS[way][2])
        lens_known = bool(profile and profile.measured_camera)
        self._form.setRowVisible(self._diameter, way in ("chrome", "matte"))
        self._form.setRowVisible(self._distance, way in ("chrome", "matte") and not lens_known)
        if profile and profile.webcam == SIMULATED:  # No tape reaches into it.
            self._diameter.setValue(BALL_DIAMETER_MM)
            self._distance.setValue(BALL_DISTANCE_MM)
        self._another.setVisible(lens_known)
        self.dome.set(profile.lights if profile else None)

    def _start_again(self) -> None:
        self.workspace.rig.cancel_jobs()
        self.reset()
        self.workspace.prop_wanted.emit("")
        if self._way.currentData() in ("chrome", "matte", "card"):
            self.workspace.prop_wanted.emit(self._way.currentData())

    def _begin(self) -> None:
        way = self._way.currentData()
        if way == "tape":
            assert self.workspace.rig.profile is not None
            ask_positions(self, self.workspace.rig.profile, self._keep_lights)
        elif way == "face":
            self.guided("Photographing", Guide.face, self._keep_lights)
        elif way == "card":
            self.guided("Photographing", Guide.flat_field, self._keep_lights)
        else:
            self.guided("Photographing", lambda guide: guide.ball(way), self._edit)

    def _edit(self, shots: Shots) -> None:
        self._shots = shots
        self.editor.show_shots(shots)
        self.editor.mark(Outline(shots.shape[1] / 2, shots.shape[0] / 2, min(shots.shape) / 6), None)
        self._zoom.setChecked(False)
        self._show_editor(True)
        self._solve(None)

    def _solve(self, outline: Outline | None, *, keep_highlights: bool = False) -> None:
        shots, kind, earlier = self._shots, self._way.currentData(), list(self._earlier)
        if shots is None:
            return
        diameter_mm, highlights = self._diameter.value() or None, self.editor.highlights
        distance_mm = self._distance.value() or None if shots.lens_guessed else None

        def sight(_: Progress) -> BallSighting:
            if outline and keep_highlights and highlights is not None:
                return BallSighting(shots, "chrome", outline, highlights)
            return sight_ball(shots, kind, outline)

        def sighted(sighting: BallSighting) -> None:
            self.editor.mark(sighting.outline, sighting.highlights)
            if outline is None:
                self._zoom.setChecked(True)
            if shots.lens_guessed and not distance_mm:
                self.warnings.say(_MEASURE, "warning")
                self._distance.setFocus()
                return
            places = [*earlier, sighting]
            self._solving.load(
                lambda _: (sighting, calibrate_lights(places, diameter_mm, None, distance_mm)), self._offer, self.refuse
            )

        def missed(error: Exception) -> None:
            self.warnings.say(
                f"{explained(error)} Drag the green circle onto the ball, and its rim to size.", "warning"
            )

        self._offer(None)
        self._solving.load(sight, sighted, missed)

    def _offer(self, solved: tuple[BallSighting, LightCalibration] | None) -> None:
        self._solved = solved
        self._accept.setEnabled(solved is not None)
        self._another.setEnabled(solved is not None)
        self.dome.set(solved[1].lights if solved else None)
        self.show_report(*([solved[1].report] if solved else []))

    def _add_place(self) -> None:
        assert self._solved is not None
        self._earlier.append(self._solved[0])
        self._close_editor()
        self.warnings.say("")
        self.findings.say(f"{ball_instruction(self._solved[0].kind, len(self._earlier))} Move nothing else.")
        self.workspace.prop_wanted.emit(self._way.currentData())

    def _save(self) -> None:
        assert self._solved is not None
        self._keep_lights(self._solved[1])

    def _keep_lights(self, result: Calibration) -> None:
        self._earlier = []
        self._close_editor()
        self.keep(result)
        assert self.workspace.rig.profile is not None
        self.dome.set(self.workspace.rig.profile.lights)

    def _close_editor(self) -> None:
        self._solving.drop()
        self._shots = None
        self._show_editor(False)

    def _show_editor(self, shown: bool) -> None:
        self._start.setVisible(not shown)
        self._review.setVisible(shown)
        self.editing.emit(shown)


def _length(name: str, most_mm: float) -> QDoubleSpinBox:
    """A length that is 0 until someone has measured it."""
    box = number(name, 0, 0, most_mm, " mm")
    box.setSpecialValueText("Not measured")
    return box
