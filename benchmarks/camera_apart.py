"""The simulated camera in a process of its own, so that what it holds does not count as the window's memory.

At 1080p its pictures of the scene take 100 MB, and drawing a new scene takes as much again.
"""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing import get_context
from unittest.mock import patch

from trilume.core.devices.simulated import rig as simulated
from trilume.core.devices.simulated.faults import ORDINARY


@contextmanager
def camera_apart() -> Iterator[None]:
    """It serves the simulated rigs that are opened meanwhile."""
    make = simulated.simulation_of

    def simulation_of(profile):
        rig, exposures = make(profile), []

        def read():
            asked, exposures[:] = exposures[:], []
            return pool.submit(_frame, rig.size, rig.scene, rig.lamps.switches, asked).result()

        rig.webcam.read, rig.webcam.request_exposure = read, exposures.append
        return rig

    with ProcessPoolExecutor(1, get_context("spawn")) as pool, patch.object(simulated, "simulation_of", simulation_of):
        yield


@cache
def _rig(size):
    return simulated.SimulatedRig(ORDINARY, size=size, realtime=True)


def _frame(size, scene, switches, exposures):
    rig = _rig(size)
    rig.scene, rig.lamps.switches = scene, switches
    for stops in exposures:
        rig.webcam.request_exposure(stops)
    return rig.webcam.read()
