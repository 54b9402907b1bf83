"""Live calibration with a person at the rig, who is told what to hold up. On a simulated rig it is done for them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from trilume.calibration.camera.boards import Board
from trilume.calibration.camera.coverage import BoardCollector
from trilume.calibration.camera.intrinsics import CameraCalibration, calibrate_camera
from trilume.calibration.files import sight_marked_ball
from trilume.calibration.lights.ball_lights import calibrate_lights
from trilume.calibration.lights.balls import Finish
from trilume.calibration.lights.face import calibrate_from_face
from trilume.calibration.lights.flat_field import FlatFieldCalibration, calibrate_flat_field
from trilume.calibration.lights.result import LightCalibration
from trilume.calibration.lights.sphere import Outline
from trilume.calibration.live import check_fit, measure_delay, measure_response, photograph
from trilume.calibration.props import ball_scene, board_scenes
from trilume.calibration.timing.delay import DelayCalibration
from trilume.calibration.timing.response import ResponseCalibration
from trilume.core.arrays import Array
from trilume.core.devices.rig import Rig
from trilume.core.devices.simulated.scenes import Scene, Visitor, card
from trilume.core.errors import InputError

_BOARD_PATIENCE_S = 180
_FRAMES_PER_POSE = 12
_BALL_PLACES = (
    "where the middle of a face will be",
    "a hand's width nearer the camera, and to one side of the picture",
    "to the other side of the picture, and lower",
    "somewhere new",
)


@dataclass(frozen=True)
class Guide:
    """Runs each step on `rig`. `ask` returns once its instruction has been carried out; `tell` does not wait."""

    rig: Rig
    ask: Callable[[str], None]
    tell: Callable[[str], None]

    def delay(self) -> DelayCalibration:
        """See `measure_delay`."""
        self._stage("Sit still before the rig, or put something pale there.", ball_scene("matte"))
        return measure_delay(self.rig)

    def response(self) -> ResponseCalibration:
        """See `measure_response`."""
        self._stage("Stand a matte ball or a sheet of crumpled paper where a face will be.", ball_scene("matte"))
        return measure_response(self.rig)

    def camera(self, board: Board) -> CameraCalibration:
        """Watch the board until it has been seen enough, or for three minutes."""
        check_fit(self.rig)
        collector, advice = BoardCollector(board), ""
        for frame in self._board_frames(board):
            collector.offer(frame)
            if collector.enough:
                break
            if not self.rig.simulation and advice != (advice := f"{len(collector.views)} views. {collector.advice}"):
                self.tell(advice)
        return calibrate_camera(collector.views)

    def lights(
        self,
        finish: Finish,
        diameter_mm: float | None = None,
        positions_mm: Array | None = None,
        places: int | None = None,
        mark: Path | Outline | None = None,
    ) -> LightCalibration:
        """See `calibrate_lights`. By default the ball takes three places where that can locate the lamps, else one."""
        locating = diameter_mm and self.rig.profile.measured_camera and positions_mm is None and mark is None
        places = places or (3 if locating else 1)
        if places > 1 and not locating:
            raise InputError("several places take a calibrated camera, the ball's diameter and no marked outline")
        sightings = []
        for place in range(places):
            where = _BALL_PLACES[min(place, len(_BALL_PLACES) - 1)]
            self._stage(f"Stand the {finish} ball {where}, and step aside.", ball_scene(finish, place, diameter_mm))
            sightings.append(sight_marked_ball(photograph(self.rig), finish, mark))
        return calibrate_lights(sightings, diameter_mm, positions_mm)

    def face(self) -> LightCalibration:
        """See `calibrate_from_face`."""
        self._stage("Sit before the rig without glasses, look at the camera, and keep still.", Visitor(0))
        return calibrate_from_face(photograph(self.rig))

    def flat_field(self) -> FlatFieldCalibration:
        """See `calibrate_flat_field`."""
        self._stage(
            "Stand a plain white card where a face will be, square to the camera and filling the picture.", card()
        )
        return calibrate_flat_field(photograph(self.rig), self.rig.profile.lights, self.rig.profile.distance_mm)

    def _stage(self, instruction: str, scene: Scene) -> None:
        if self.rig.simulation:
            self.rig.simulation.scene = scene
        else:
            self.ask(instruction)

    def _board_frames(self, board: Board) -> Iterator[Array]:
        webcam = self.rig.webcam
        if simulation := self.rig.simulation:
            for simulation.scene in board_scenes(board):
                yield from [webcam.read() for _ in range(_FRAMES_PER_POSE)][-2:]
            return
        self.ask("Take up the printed board, in a well lit room.")
        until = webcam.clock.now() + _BOARD_PATIENCE_S
        while webcam.clock.now() < until:
            yield webcam.read()
