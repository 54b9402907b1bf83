"""Normal maps made by other programs."""

from pathlib import Path

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.files.images import read_image
from trilume.core.captures.files.limits import MAX_PIXELS
from trilume.core.errors import InputError

_LENGTH_TOLERANCE = 0.3


def read_normal_map(path: Path | str) -> Array:
    """Unit normals from an RGB image (x, y, z from -1 to 1) or a `.npy` array.

    NaN where the map is transparent or holds nothing like a unit vector, as on a black, white or grey background.
    """
    vectors = _array(path) if Path(path).suffix.lower() == ".npy" else _picture(path)
    length = np.sqrt(np.einsum("rci,rci->rc", vectors, vectors))
    valid = np.abs(length - 1) < _LENGTH_TOLERANCE
    if not (valid & (vectors[..., 2] > 0)).any():
        raise InputError(f"{path}: is not a normal map: it holds no unit vectors that face the camera")
    return vectors / np.where(valid, length, np.nan)[..., None]


def _picture(path: Path | str) -> Array:
    pixels, alpha, _ = read_image(path)
    if pixels.ndim != 3:
        raise InputError(f"{path}: is grey; a normal map has x, y and z in red, green and blue")
    vectors = pixels * np.float32(2 / np.iinfo(pixels.dtype).max) - 1
    if alpha is not None:
        vectors[alpha < 128] = np.nan
    return vectors


def _array(path: Path | str) -> Array:
    try:
        # Mapped, so that its size is known before any of it is read.
        stored = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, EOFError) as error:
        raise InputError(f"{path}: is damaged, or not a NumPy array of numbers") from error
    if stored.ndim != 3 or stored.shape[2] != 3 or stored.dtype.kind != "f":
        raise InputError(f"{path}: holds {stored.dtype} in the shape {stored.shape}, not floats in height x width x 3")
    if stored.size > 3 * MAX_PIXELS:
        raise InputError(f"{path}: is over the limit of {MAX_PIXELS / 1e6:.3g} megapixels")
    return np.array(stored, np.float32)
