"""The trained network, on one tile. `scripts/normals/network.py` describes it, and training uses the same inputs."""

import zlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array, quantile
from trilume.core.network_pool import NetworkPool

INPUTS = "values", "clipped", "directions", "pixels", "earlier"
STRIDE = 16
"""The network takes rows and columns in multiples of this."""
_FAINT = 0.02
"""Of the usual brightness. It is added to each pixel's, so that the noise in the dark is not magnified without end."""


class Known(NamedTuple):
    """What was measured, and need not be read from the frames."""

    strengths: bool
    geometry: bool = True
    """The subject's distance from near lamps, and the tone curve. A wrong one makes the relief too deep or too flat."""


class Answer(NamedTuple):
    """What the network says of a tile."""

    maps: Array
    """(7, rows, columns): the normal; the log of albedo over brightness; the log of the normal's expected error in
    radians; and the log odds of a depth jump to the next pixel on the right, and below."""
    brightness: Array
    log_gains: Array
    """(lights,): how much stronger each lamp is than stated."""
    misread: Array
    """The log odds that linear frames were read as sRGB, and of the reverse. Only where the geometry is not known."""


def _network_file() -> bytes:
    return (files("trilume.assets") / "normals.onnx").read_bytes()


_POOL = NetworkPool(_network_file, cv2.dnn.readNetFromONNX)
release_network = _POOL.release


@cache
def network_checksum() -> int:
    """It changes with every training, so that what was made with another network can be told."""
    return zlib.crc32(_network_file())


def answer_for(
    images: Array, clipped: Array, directions: Array, usual: float, known: Known, earlier: Array | None
) -> Answer:
    """Run the network. The parameters are those of `inputs_of`."""
    inputs, brightness = inputs_of(images, clipped, directions, usual, known, earlier)
    with _POOL.lent() as network:
        for name, values in zip(INPUTS, inputs, strict=True):
            network.setInput(values, name)
        normals, extras, log_gains, faults = network.forward(["normals", "extras", "log_gains", "faults"])
        maps = np.concatenate([normals[0], extras[0]])
        return Answer(maps, brightness, log_gains[0].copy(), 10 * faults[0, 1:])


def usual_brightness(images: Array, mask: Array) -> float:
    """The mean over the lights that three quarters of the subject stay below."""
    step = int(np.sqrt(mask.size / 4000)) + 1
    sample, inside = images[:, ::step, ::step].mean(0), mask[::step, ::step]
    return max(quantile(sample[inside] if inside.any() else sample, 0.75), 1e-6)


def inputs_of(
    images: Array, clipped: Array, directions: Array, usual: float, known: Known, earlier: Array | None
) -> tuple[list[Array], Array]:
    """The network's `INPUTS`, and the brightness that each pixel's values were divided by.

    Parameters
    ----------
    images : (lights, rows, columns) float32
        Each frame's light over the brightness of its lamp at that pixel.
    clipped : (lights, rows, columns) bool
    directions : (lights, 3, rows, columns) float32
        Unit vectors to the lights, in axes in which each pixel is seen straight on.
    usual : float
        The `usual_brightness` of the whole subject.
    earlier : (3, rows, columns) float32, or None
        An earlier answer to start from: albedo over brightness, times the normal.
    """
    count, rows, columns = images.shape
    brightness = np.maximum(images.mean(0), 0) + np.float32(_FAINT * usual)
    middle = directions[:, :, rows // 2, columns // 2]
    spread = np.log(max(np.linalg.eigvalsh(middle.T @ middle / count)[0], 1e-4)) / 2 + 1.5
    facts = [(earlier is not None) - 0.5, known.strengths - 0.5, 1.0 - known.geometry, 3 / count - 0.5, spread]
    pixels = np.empty((1, 1 + len(facts), rows, columns), np.float32)
    np.log(brightness / usual, out=pixels[0, 0])
    pixels[0, 1:] = np.array(facts)[:, None, None]
    start = np.zeros((3, rows, columns), np.float32) if earlier is None else earlier
    values = (images / brightness)[:, None]
    return [values, clipped.astype(np.float32)[:, None], directions, pixels, start[None]], brightness
