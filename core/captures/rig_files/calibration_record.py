"""The calibration that a capture or photo was taken under, as plain values for JSON."""

from typing import Any

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.captures.capture import Capture, Source
from trilume.core.captures.lights import Lights
from trilume.core.captures.response import Response
from trilume.core.captures.rig_files.camera_file import checked_camera

VERSION = 1
_LIGHT_FIELDS = ("directions", "strengths", "positions_mm", "flat_field", "tints")


def calibration_record(source: Source) -> dict[str, Any]:
    """Everything about `source` but its pixels."""
    response, camera = source.response, source.camera
    record: dict[str, Any] = {
        "version": VERSION,
        "response": {"name": response.name, "curve": list(map(float, response.curve)), "white": response.white},
    }
    if camera:
        size = camera.size and list(map(int, camera.size))
        record["camera"] = {"matrix": camera.matrix.tolist(), "distortion": camera.distortion.tolist(), "size": size}
    if isinstance(source, Capture):
        arrays = {name: getattr(source.lights, name) for name in _LIGHT_FIELDS}
        record["lights"] = {name: array.tolist() for name, array in arrays.items() if array is not None}
    return record


def calibration_from(record: Any) -> tuple[Lights | None, Camera | None, Response]:
    """The inverse of `calibration_record`. Raises `ValueError` with the cause."""
    try:
        if record["version"] > VERSION:
            raise ValueError(f"has format version {record['version']}; update Trilume to read it")
        lights, camera = record.get("lights"), record.get("camera")
        return _lights(lights) if lights else None, _camera(camera) if camera else None, _response(record["response"])
    except KeyError as error:
        raise ValueError(f"has no {error}") from error
    except (TypeError, AttributeError, OverflowError) as error:
        raise ValueError("holds a value of the wrong kind") from error


def _camera(fields: dict[str, Any]) -> Camera:
    size = None
    if fields.get("size"):
        width, height = fields["size"]
        size = int(width), int(height)
    return checked_camera(np.array(fields["matrix"], float), np.array(fields["distortion"], float), size)


def _response(fields: dict[str, Any]) -> Response:
    name, curve, white = fields["name"], tuple(map(float, fields.get("curve", ()))), fields.get("white")
    if name not in ("linear", "srgb", "measured"):
        raise ValueError("the response must be linear, srgb or measured")
    if name == "measured" and (len(curve) < 2 or not np.isfinite(curve).all()):
        raise ValueError("a measured response needs a curve of numbers")
    if white is not None and not 1 <= white <= 65535:
        raise ValueError("the response's white must be between 1 and 65535")
    return Response(name, curve, white and int(white))


def _lights(fields: dict[str, Any]) -> Lights:
    count = len(fields["directions"])

    def per_light(name: str, axes: int, gain: bool) -> Array | None:
        if fields.get(name) is None:
            return None
        array = np.array(fields[name], float)
        fits = array.ndim == axes and len(array) == count and array.size and np.isfinite(array).all()
        if not fits or (gain and array.min() <= 0) or (axes == 2 and array.shape[1] != 3):
            raise ValueError(f"{name} needs {'positive numbers' if gain else 'x, y and z'} for each of {count} lights")
        return array

    directions = per_light("directions", 2, False)
    assert directions is not None
    return Lights(
        directions,
        per_light("strengths", 1, True),
        per_light("positions_mm", 2, False),
        per_light("flat_field", 3, True),
        per_light("tints", 2, True),
    )
