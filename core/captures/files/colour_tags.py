"""What an image's colour tags say about its tone curve."""

import io
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from trilume.core.arrays import Array
from trilume.core.captures.response import Response

_RAMP = np.arange(256, dtype=np.uint8)[None]
# In light from 0 to 1. Wide enough to take a gamma of 2.2 for sRGB, which is what its writers mean.
_SAME_CURVE = 0.012


def tagged_response(info: dict[Any, Any]) -> Response | None:
    """The curve in Pillow's `Image.info`, with PNG's order of precedence; None where there is no usable tag."""
    if isinstance(profile := info.get("icc_profile"), bytes) and (response := _of_profile(profile)):
        return response
    if "srgb" in info:
        return Response("srgb")
    if gamma := info.get("gamma"):
        return _named((_RAMP[0] / 255) ** (1 / gamma))
    return None


def printed_colours(image: Image.Image) -> Array:
    """A CMYK image as sRGB pixels, through its profile if it has one."""
    from PIL import ImageCms

    with suppress(KeyError, OSError, ImageCms.PyCMSError):
        inks = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
        return np.array(ImageCms.profileToProfile(image, inks, ImageCms.createProfile("sRGB"), outputMode="RGB"))
    return np.array(image.convert("RGB"))


@lru_cache(maxsize=8)
def _of_profile(profile: bytes) -> Response | None:
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        ramp = Image.fromarray(_RAMP).convert("L" if source.profile.xcolor_space == "GRAY" else "RGB")
        shown = ImageCms.profileToProfile(ramp, source, ImageCms.createProfile("sRGB"), outputMode="RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    return _named(Response("srgb").linearise(np.asarray(shown))[0])


def _named(curve: Array) -> Response:
    for response in (Response("srgb"), Response("linear")):
        if np.abs(response.linearise(_RAMP)[0] - curve).max() < _SAME_CURVE:
            return response
    return Response("measured", tuple(curve.tolist()))
