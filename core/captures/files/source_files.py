"""A capture or photo as the named files that a folder or a gallery stores: lossless frames and their calibration."""

import json

import cv2
import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.capture import Capture, Photo, Source
from trilume.core.captures.files.images import encoded
from trilume.core.captures.rig_files.calibration_record import calibration_from, calibration_record

CALIBRATION_FILE = "trilume.json"
PHOTO_FILE = "photo.png"
_AMBIENT_FILE = "ambient.png"


def frame_names(count: int) -> list[str]:
    """The file of each light's frame."""
    return [f"light{number}.png" for number in range(1, count + 1)]


def files_of(source: Source) -> dict[str, bytes]:
    """The contents of each file."""
    record = calibration_record(source)
    if isinstance(source, Photo):
        images = {PHOTO_FILE: source.pixels}
    else:
        record["frames"] = frame_names(len(source.frames))
        images = dict(zip(record["frames"], source.frames, strict=True))
        if source.ambient is not None:
            images[_AMBIENT_FILE] = source.ambient
    fields = ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    calibration = f"{{\n{fields}\n}}\n".encode()
    return {CALIBRATION_FILE: calibration} | {name: encoded(pixels) for name, pixels in images.items()}


def source_of(files: dict[str, bytes]) -> Source:
    """The inverse of `files_of`. Raises `KeyError` or `ValueError` where a file is missing or broken."""
    lights, camera, response = calibration_from(json.loads(files[CALIBRATION_FILE]))
    if lights is None:
        return Photo(_pixels(files[PHOTO_FILE]), camera, response)
    frames = np.stack([_pixels(files[name]) for name in frame_names(len(lights))])
    return Capture(frames, lights, _pixels(files[_AMBIENT_FILE]) if _AMBIENT_FILE in files else None, camera, response)


def _pixels(png: bytes) -> Array:
    pixels = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("a frame is not a PNG image")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if pixels.ndim == 3 else pixels
