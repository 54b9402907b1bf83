from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from trilume.app.cli.main import trilume
from trilume.calibration.guided import Guide
from trilume.core.arrays import unit
from trilume.core.devices.profile import SIMULATED, Profile
from trilume.core.devices.rig import Rig
from trilume.core.devices.simulated.faults import ORDINARY
from trilume.core.devices.simulated.rig import SimulatedRig


@pytest.fixture
def run():
    return lambda *words, typed=None: CliRunner().invoke(trilume, list(map(str, words)), typed, catch_exceptions=False)


@pytest.fixture(scope="session")
def guide_for():
    """A guide on an ordinary simulated rig with further faults, uncalibrated or with its true profile."""

    def make(calibrated=False, size=(320, 240), lamp_count=3, **faults):
        simulation = SimulatedRig(replace(ORDINARY, **faults), size=size, lamp_count=lamp_count)
        blank = Profile("test", SIMULATED, size, SIMULATED, lamp_count=lamp_count)
        rig = Rig(simulation.webcam, simulation.lamps, simulation.true_profile() if calibrated else blank)
        rig.simulation = simulation
        return Guide(rig, pytest.fail, pytest.fail)

    return make


@pytest.fixture(scope="session")
def draw_ball():
    """Linear 8-bit pictures of a ball under distant lights, drawn without any of the product's geometry.

    The room behind holds a disc and a ring, both rounder and larger than the ball.
    """

    def draw(finish, directions, strengths=None, outline=(200, 130, 50), clutter=True):
        rows, columns = (np.mgrid[:480, :640] - 0.5) / 2
        x, y = (columns - outline[0]) / outline[2], (outline[1] - rows) / outline[2]
        inside = x * x + y * y < 1
        normals = np.dstack([x, y, np.sqrt(np.maximum(1 - x * x - y * y, 0))])
        room = np.full(x.shape, 0.08)
        if clutter:
            cv2.circle(room, (130, 130), 115, 0.4, -1)
            cv2.circle(room, (150, 360), 105, 0.3, 12)
        rng, frames = np.random.default_rng(0), []
        for direction, strength in zip(unit(directions), strengths or [1] * len(directions), strict=True):
            if finish == "matte":
                ball = 0.6 * np.maximum(normals @ direction, 0)
            else:
                mirrored = 2 * normals[..., 2:] * normals - (0, 0, 1)
                ball = 0.01 + 0.6 * np.exp((mirrored @ direction - 1) / 0.01)
            light = cv2.resize(strength * np.where(inside, ball, room), (320, 240), interpolation=cv2.INTER_AREA)
            frames.append(np.clip(255 * light + rng.normal(0, 0.5, light.shape), 0, 255).round().astype(np.uint8))
        return frames

    return draw
