"""A capture or photo as the named files that a gallery stores: lossless frames and their calibration."""

import json

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.calibration_record import calibration_from, calibration_record
from trilume.core.captures.capture import Capture, Photo, Source
from trilume.core.captures.images import encoded


def files_of(source: Source) -> dict[str, bytes]:
    """The contents of each file."""
    if isinstance(source, Photo):
        images = {"photo.png": source.pixels}
    else:
        images = {f"light{number}.png": frame for number, frame in enumerate(source.frames, 1)}
        if source.ambient is not None:
            images["ambient.png"] = source.ambient
    calibration = json.dumps(calibration_record(source)).encode()
    return {"calibration.json": calibration} | {name: encoded(pixels) for name, pixels in images.items()}


def source_of(files: dict[str, bytes]) -> Source:
    """The inverse of `files_of`. Raises `KeyError` or `ValueError` where a file is missing or broken."""
    lights, camera, response = calibration_from(json.loads(files["calibration.json"]))
    if lights is None:
        return Photo(_pixels(files["photo.png"]), camera, response)
    frames = np.stack([_pixels(files[f"light{number + 1}.png"]) for number in range(len(lights))])
    return Capture(frames, lights, _pixels(files["ambient.png"]) if "ambient.png" in files else None, camera, response)


def _pixels(png: bytes) -> Array:
    pixels = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("a frame is not a PNG image")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if pixels.ndim == 3 else pixels
