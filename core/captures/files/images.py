"""Image files: photos, masks and the frames of captures."""

import io
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.captures.capture import Photo
from trilume.core.captures.files.colour_tags import printed_colours, tagged_response
from trilume.core.captures.files.jpeg import jpeg_pixels
from trilume.core.captures.files.limits import MAX_CAPTURE_PIXELS, MAX_IMAGE_BYTES, MAX_PIXELS
from trilume.core.captures.files.reading import read_bytes
from trilume.core.captures.files.writing import write_atomically
from trilume.core.captures.response import Response
from trilume.core.captures.rig_files.camera_file import fitted
from trilume.core.errors import InputError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".pgm", ".ppm", ".pnm", ".bmp", ".webp")
# The last two come last because trying them makes Pillow import all its plug-ins.
_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "TIFF", "WEBP")
_SENSOR_WHITES = (2**10 - 1, 2**12 - 1, 2**14 - 1)
_MIN_SIDE = 2
# TIFF tags.
_BITS_PER_SAMPLE, _STRIP_OFFSETS, _ORIENTATION, _STRIP_BYTES = 258, 273, 274, 279

# Pillow warns about the same damage and sizes that are reported below in one line.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class StoredImage(NamedTuple):
    """The contents of an image file, turned upright."""

    pixels: Array
    """uint8 or uint16: (rows, columns), with a last axis for RGB."""
    alpha: Array | None
    tagged: Response | None
    """The tone curve that the file's colour tags give."""


def read_image(path: Path | str, max_pixels: int = MAX_PIXELS, room: Array | None = None) -> StoredImage:
    """Read a PNG, JPEG, TIFF, PGM, PPM, BMP or WebP file, whatever its suffix. It may be decoded into `room`."""
    data = read_bytes(Path(path), MAX_IMAGE_BYTES)
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > max_pixels:
            size = f"{image.width}x{image.height}"
            raise InputError(f"{path}: is {size}; the limit is {max_pixels / 1e6:.3g} megapixels an image")
        if image.mode in ("F", "I") and image.format != "PPM":
            raise InputError(f"{path}: has signed or 32-bit pixels; save it with 8 or 16 bits")
        if image.format == "PNG":
            # Decoding alone skips the checksums. Pillow cannot decode an image that it has verified.
            image.verify()
            image = Image.open(io.BytesIO(data), formats=["PNG"])
        if (tags := getattr(image, "tag_v2", None)) and _is_cut_short(tags, len(data)):
            raise EOFError
        return StoredImage(*_decoded(image, data, room), tagged_response(image.info))
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: is over the limit of {max_pixels / 1e6:.3g} megapixels an image") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: is damaged, or not a PNG, JPEG, TIFF, PGM, BMP or WebP image") from error
    except (OSError, EOFError, ValueError, SyntaxError, TypeError, LookupError, struct.error, cv2.error) as error:
        raise InputError(f"{path}: the image is truncated or damaged") from error


def size_of(path: Path) -> tuple[int, ...]:
    """The rows and columns of an image file."""
    return read_image(path).pixels.shape[:2]


def flattened(image: StoredImage, backdrop: float) -> Array:
    """The pixels as they show over a grey from 0 to 1: what an editor has erased is still stored under the alpha."""
    pixels, alpha, _ = image
    # Some programs leave a channel of zeros where alpha would be.
    if alpha is None or alpha.min() == 255 or not alpha.any():
        return pixels
    cover = (alpha[..., None] if pixels.ndim == 3 else alpha) / np.float32(255)
    white = 255 if pixels.dtype == np.uint8 else pixels.max()
    return np.rint(cover * pixels + (1 - cover) * np.float32(backdrop * white)).astype(pixels.dtype)


def read_alike(paths: list[Path]) -> list[StoredImage]:
    """Images of one size and depth, within the limit for a capture."""
    return list(_each_alike(paths))


def read_stack(paths: list[Path]) -> tuple[Array, list[StoredImage]]:
    """The same in one array, and as views of it. Each is copied in as it is read, so none is held twice."""
    stack: Array = np.empty(0)
    tags = []

    def room(number: int) -> Array:
        return stack[number]

    for number, image in enumerate(_each_alike(paths, room)):
        pixels = flattened(image, 0)
        if number == 0:
            stack = np.empty((len(paths), *pixels.shape), pixels.dtype)
        # Editors turn grey frames into RGB, so one capture may hold both.
        if pixels.ndim == stack.ndim:
            stack = np.stack([stack] * 3, -1)
        stack[number] = pixels if pixels.ndim == stack.ndim - 1 else pixels[..., None]
        tags.append(image.tagged)
    return stack, [StoredImage(pixels, None, tagged) for pixels, tagged in zip(stack, tags, strict=True)]


def _each_alike(paths: list[Path], room: Callable[[int], Array | None] = lambda _: None) -> Iterator[StoredImage]:
    max_pixels = min(MAX_PIXELS, MAX_CAPTURE_PIXELS // len(paths))
    image = read_image(paths[0], max_pixels)
    shape, bits = image.pixels.shape[:2], 8 * image.pixels.itemsize
    if min(shape) < _MIN_SIDE:
        raise InputError(f"{paths[0]}: is {size_text(shape)}, too small to show a surface")
    yield image
    for number, path in enumerate(paths[1:], 1):
        image = read_image(path, max_pixels, room(number))
        if image.pixels.shape[:2] != shape:
            raise InputError(f"{path}: is {size_text(image.pixels.shape)}, but {paths[0].name} is {size_text(shape)}")
        if 8 * image.pixels.itemsize != bits:
            raise InputError(f"{path}: has {8 * image.pixels.itemsize} bits, but {paths[0].name} has {bits}")
        yield image


def _is_cut_short(tags: Any, length: int) -> bool:
    """Whether a TIFF file ends early. Left to libtiff, this would be printed to standard error."""
    ends = map(sum, zip(tags.get(_STRIP_OFFSETS, ()), tags.get(_STRIP_BYTES, ()), strict=False))
    # `next` moves on only once the whole directory has been read.
    return tags.next == tags.offset or max(ends, default=0) > length


def _decoded(image: ImageFile.ImageFile, data: bytes, room: Array | None) -> tuple[Array, Array | None]:
    """Pixels and alpha. Pillow reports damage cleanly, but cuts colour down to 8 bits."""
    tile = image.tile[0] if image.tile else None
    if tile and tile.codec_name == "ppm" and isinstance(tile.args, tuple) and (white := tile.args[-1]) > 255:
        shape = (image.height, image.width, 3) if image.mode == "RGB" else (image.height, image.width)
        values = np.frombuffer(data, ">u2", int(np.prod(shape)), tile.offset).reshape(shape)
        return (np.minimum(values, white) * np.float32(65535 / white)).round().astype(np.uint16), None
    deep = ";16B" in str(tile and tile.args) or 16 in getattr(image, "tag_v2", {}).get(_BITS_PER_SAMPLE, ())
    if deep and image.format == "PNG" and image.mode == "RGB" and not image.has_transparency_data:
        return _deep_colour(data), None
    pixels = jpeg_pixels(data, image.mode, room) if image.format in ("JPEG", "MPO") else None
    if pixels is not None:
        return _upright(pixels, image.getexif().get(_ORIENTATION)), None
    image.load()
    image.getexif()
    image.info.pop("exif", None)  # Or Pillow would write the tags back, which fails on the odd ones of some phones.
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):
        return np.array(image).astype(np.uint16, copy=False), None
    alpha = np.array(image.convert("RGBA").getchannel("A")) if image.has_transparency_data else None
    if deep:
        return _deep_colour(data), alpha
    if image.mode == "CMYK":
        return printed_colours(image), None
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    return np.array(image if image.mode == mode else image.convert(mode)), alpha


def _upright(pixels: Array, orientation: object) -> Array:
    """EXIF's orientations: 5 to 8 swap the axes, and then some reverse the rows, the columns or both."""
    if orientation in (5, 6, 7, 8):
        pixels = cv2.transpose(pixels)
    if orientation in (2, 3, 4, 6, 7, 8):
        pixels = cv2.flip(pixels, 1 if orientation in (2, 6) else 0 if orientation in (4, 8) else -1)
    return pixels


def _deep_colour(data: bytes) -> Array:
    colour = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    return cv2.cvtColor(colour, cv2.COLOR_BGR2RGB)  # type: ignore[arg-type]


def response_of(images: Sequence[StoredImage], asked: str | None) -> Response:
    """The curve that was asked for, else the one that the tags give, else sRGB for 8 bits and linear for 16."""
    deep = images[0].pixels.dtype == np.uint16
    if asked is None:
        untagged = Response("linear" if deep else "srgb")
        response, *others = {image.tagged or untagged for image in images}
        if others:
            raise InputError("the images' colour tags give different tone curves; choose with --response linear|srgb")
    elif asked in ("linear", "srgb"):
        response = Response("linear" if asked == "linear" else "srgb")
    else:
        raise InputError(f"the response must be linear or srgb, not {asked!r}")
    if not deep or images[0].tagged:
        return response
    # Cameras store 10, 12 or 14 bits in 16 without saying so. Programs that write tags use the whole range.
    brightest = max(int(image.pixels.max()) for image in images)
    return replace(response, white=next((white for white in _SENSOR_WHITES if brightest <= white), None))


def read_photo(path: Path | str, *, response: str | None = None, camera: Camera | None = None) -> Photo:
    """Read a single picture. `response` is `linear` or `srgb`, and overrules the file's tags."""
    image = read_image(path)
    try:
        return Photo(
            flattened(image, 0.5), camera and fitted(camera, image.pixels.shape), response_of([image], response)
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_mask(path: Path | str, shape: tuple[int, ...]) -> Array:
    """True where the image is bright or, for a cut-out, opaque. `shape` is that of the frames."""
    pixels, alpha, _ = read_image(path)
    if pixels.shape[:2] != tuple(shape[:2]):
        raise InputError(f"{path}: the mask is {size_text(pixels.shape)}, but the images are {size_text(shape)}")
    if alpha is not None and alpha.min() < 128:
        pixels = alpha
    level = pixels.max(axis=2) if pixels.ndim == 3 else pixels
    if not level.any():
        raise InputError(f"{path}: the mask is empty; paint the surface white")
    return level > level.max() // 2


def size_text(shape: tuple[int, ...]) -> str:
    """An array's shape as people say it: width x height."""
    return f"{shape[1]}x{shape[0]}"


def encoded(pixels: Array, suffix: str = ".png") -> bytes:
    """8- or 16-bit pixels, grey, RGB or RGBA, as the contents of an image file."""
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    return cv2.imencode(suffix, pixels)[1].tobytes()


def write_image(path: Path | str, pixels: Array) -> None:
    """Write pixels in the format that the suffix names."""
    suffix = Path(path).suffix.lower()
    if not cv2.haveImageWriter(f"image{suffix}"):
        raise InputError(f"{path}: the suffix names no image format; use .png")
    write_atomically(path, encoded(pixels, suffix))
