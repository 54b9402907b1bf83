"""Chooses who or what is before the simulated camera."""

from PySide6.QtWidgets import QFrame

from trilume.app.window.widgets.controls import choice, column, label, styled
from trilume.app.window.workspace import Workspace
from trilume.calibration import Board, ball_scene, board_scenes
from trilume.core.devices import SIMULATED, Placement, Scene
from trilume.core.devices.simulated import scenes

CAST = {"Ada": 11, "Bo": 29, "Chidi": 13, "Dalia": 19, "Émile": 21, "Farah": 16, "Goran": 32, "Hana": 18}
"""Generated people: a name for each seed."""
NEWCOMERS = "Goran", "Hana"
"""The demo leaves these for the user to enrol."""
STRANGER = 99
PROPS = {"board": "The printed board", "chrome": "A chrome ball", "matte": "A matte ball", "card": "A white card"}

_FIRST, _FIRST_SEED = next(iter(CAST.items()))
_OTHERS: dict[str, Scene] = {
    "A printed photo": scenes.Print(_FIRST_SEED),
    "A face on a screen": scenes.Screen(_FIRST_SEED),
    "Nobody": scenes.Empty(),
}
_PEOPLE = {**CAST, "A stranger": STRANGER}
_TURNS = {
    "Facing the camera": (0, 0),
    "Turned a little left": (15, 0),
    "Turned a little right": (-15, 0),
    "Turned left": (30, 0),
    "Turned right": (-30, 0),
    "Looking up": (0, 15),
}


class SimulationPanel(QFrame):
    """Shown while the rig is the simulated one. It does what a person at a real rig would be asked to do."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._rig = workspace.rig
        self.subject = choice("At the rig", {**{name: name for name in [*_PEOPLE, *_OTHERS]}, **PROPS})
        self.subject.insertSeparator(len(_PEOPLE) + len(_OTHERS))
        self.subject.insertSeparator(len(CAST))
        self.subject.view().setMinimumWidth(self.subject.view().sizeHintForColumn(0) + 24)
        self._turn = choice("Pose", {name: name for name in _TURNS})
        self._before_prop, self._moves = _FIRST, 0
        self._board = Board()
        heading = label("At the simulated rig", "muted")
        styled(self, "note").setLayout(column(heading, self.subject, self._turn, margin=8, spacing=6))
        self.subject.currentIndexChanged.connect(self._stage)
        self.subject.currentIndexChanged.connect(workspace.subject_changed)
        self._turn.currentIndexChanged.connect(self._stage)
        workspace.turn_wanted.connect(self._oblige)
        workspace.prop_wanted.connect(self._fetch)
        self._rig.changed.connect(self._follow)
        self.hide()
        self._stage()

    def _follow(self) -> None:
        self.setVisible(self._rig.profile is not None and self._rig.profile.webcam == SIMULATED)

    def _oblige(self, yaw_deg: float, pitch_deg: float) -> None:
        gaps = [abs(yaw - yaw_deg) + abs(pitch - pitch_deg) for yaw, pitch in _TURNS.values()]
        self._turn.setCurrentIndex(gaps.index(min(gaps)))

    def _fetch(self, prop: str | Board) -> None:
        """A ball or board that is asked for again goes to another place."""
        if isinstance(prop, Board):
            self._board, prop = prop, "board"
        if not self.isHidden():
            self._moves = self._moves + 1 if prop == self.subject.currentData() else 0
            self.subject.setCurrentIndex(self.subject.findData(prop or self._before_prop))
            self._stage()

    def _stage(self) -> None:
        subject = self.subject.currentData()
        self._turn.setEnabled(subject in _PEOPLE)
        scene: Scene
        if subject in _PEOPLE:
            scene = scenes.Visitor(_PEOPLE[subject], Placement(*_TURNS[self._turn.currentData()]))
        elif subject == "board":
            poses = board_scenes(self._board)
            scene = poses[self._moves % len(poses)]
        elif subject in PROPS:
            scene = scenes.card() if subject == "card" else ball_scene(subject, self._moves)
        else:
            scene = _OTHERS[subject]
        if subject not in PROPS:
            self._before_prop = subject
        self._rig.stage(scene)
