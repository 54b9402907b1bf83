"""Calibration of the camera, the lights and their timing.

Each step raises `CalibrationError` rather than mislead. Otherwise its result has a `report` in plain words, and
`applied(profile)` gives the profile with the result in it.
"""

from trilume.calibration.ball_lights import calibrate_lights
from trilume.calibration.balls import BallSighting, Finish, sight_ball
from trilume.calibration.boards import Board, BoardView, find_board
from trilume.calibration.camera import CameraCalibration, calibrate_camera
from trilume.calibration.checkup import Check, check_connections, check_profile, check_rig
from trilume.calibration.coverage import BoardCollector
from trilume.calibration.delay import DelayCalibration, calibrate_delay
from trilume.calibration.face import calibrate_from_face
from trilume.calibration.files import read_board_views, sight_marked_ball
from trilume.calibration.flat_field import FlatFieldCalibration, calibrate_flat_field
from trilume.calibration.lights import LightCalibration
from trilume.calibration.live import as_connected, measure_delay, measure_response, photograph
from trilume.calibration.positions import calibrate_from_positions
from trilume.calibration.report import Calibration, Report
from trilume.calibration.response import ResponseCalibration, response_from_exposures, response_from_lamps
from trilume.calibration.shots import Shots, read_shots, shots_of
from trilume.calibration.sphere import Outline, outline_of_mask
from trilume.calibration.targets import target_pdf

__all__ = [
    "BallSighting",
    "Board",
    "BoardCollector",
    "BoardView",
    "Calibration",
    "CameraCalibration",
    "Check",
    "DelayCalibration",
    "Finish",
    "FlatFieldCalibration",
    "LightCalibration",
    "Outline",
    "Report",
    "ResponseCalibration",
    "Shots",
    "as_connected",
    "calibrate_camera",
    "calibrate_delay",
    "calibrate_flat_field",
    "calibrate_from_face",
    "calibrate_from_positions",
    "calibrate_lights",
    "check_connections",
    "check_profile",
    "check_rig",
    "find_board",
    "measure_delay",
    "measure_response",
    "outline_of_mask",
    "photograph",
    "read_board_views",
    "read_shots",
    "response_from_exposures",
    "response_from_lamps",
    "shots_of",
    "sight_ball",
    "sight_marked_ball",
    "target_pdf",
]
