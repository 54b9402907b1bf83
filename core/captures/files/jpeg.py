"""JPEG decoding that notices damage. Pillow and OpenCV paint over it with grey or with shifted blocks."""

import re

import numpy as np
import simplejpeg

from trilume.core.arrays import Array

_END = b"\xff\xd9"


def jpeg_pixels(data: bytes, mode: str, room: Array | None = None) -> Array | None:
    """Grey or RGB pixels as stored, given Pillow's mode; None for a sound file that is left to Pillow.

    They are put in `room` if it is of their size. Raises `ValueError` where the compressed data ends early, runs over
    or cannot be decoded.
    """
    try:
        rows, columns, *_ = simplejpeg.decode_jpeg_header(data)
    except (ValueError, KeyError):
        return None  # A quirk of the header, which says nothing of the picture.
    space, channels = {"L": ("GRAY", 1), "CMYK": ("CMYK", 4)}.get(mode, ("RGB", 3))
    fits = room is not None and room.dtype == np.uint8 and room.size == rows * columns * channels
    try:
        pixels = simplejpeg.decode_jpeg(data, space, buffer=room if fits else None)
    except ValueError as error:
        if _is_harmless(str(error), data):
            return None
        raise
    return None if mode == "CMYK" else pixels[..., 0] if mode == "L" else pixels


def _is_harmless(warning: str, data: bytes) -> bool:
    """Some phones write a scan header that is off the standard, and webcams pad the data before the end marker."""
    if extra := re.search(r"(\d+) extraneous bytes before marker 0xd9", warning):
        end = data.rfind(_END)
        return not data[end - int(extra[1]) : end].strip(b"\x00\xff")
    return "Invalid SOS parameters" in warning
