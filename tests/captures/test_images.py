import struct
import zlib
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps
from PIL.PngImagePlugin import PngInfo

from trilume.core.captures.files.images import encoded, read_image, read_mask, read_photo, read_stack, write_image
from trilume.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin", "ignore::PIL.Image.DecompressionBombWarning")

RGB16 = np.random.default_rng(0).integers(0, 65536, (12, 16, 3), np.uint16)
RGB = (RGB16 >> 8).astype(np.uint8)
GREY16, GREY = RGB16[..., 0].copy(), RGB[..., 0].copy()
ORIENTATION = 0x0112


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png_with(pixels, extra):
    """A PNG file with another chunk after its header."""
    data = encoded(pixels)
    return data[:33] + extra + data[33:]


@pytest.mark.parametrize(
    ("suffix", "pixels"),
    [(suffix, pixels) for suffix in (".png", ".tif", ".pnm") for pixels in (GREY, RGB, GREY16, RGB16)]
    + [(".bmp", GREY), (".bmp", RGB)],
)
def test_lossless_formats_keep_every_bit_under_any_path(tmp_path, suffix, pixels):
    write_image(tmp_path / "顔 é" / f"a{suffix}", pixels)
    found = read_image(tmp_path / "顔 é" / f"a{suffix}").pixels
    assert found.dtype == pixels.dtype and np.array_equal(found, pixels)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("pixels", [RGB, RGB16], ids=["8", "16"])
def test_opaque_alpha_changes_nothing(tmp_path, suffix, pixels):
    write_image(tmp_path / f"a{suffix}", np.dstack([pixels, np.full_like(pixels[..., 0], np.iinfo(pixels.dtype).max)]))
    assert np.array_equal(read_image(tmp_path / f"a{suffix}").pixels, pixels)


@pytest.mark.parametrize(("mode", "suffix"), [("LA", ".png"), ("P", ".png"), ("P", ".bmp"), ("CMYK", ".tif")])
def test_grey_in_other_modes_gives_the_same_light(tmp_path, mode, suffix):
    Image.fromarray(GREY).convert(mode).save(tmp_path / f"a{suffix}")
    photo = read_photo(tmp_path / f"a{suffix}", response="linear")
    assert photo.response.linearise(photo.pixels) == pytest.approx(GREY / 255, abs=1e-6)


def test_big_endian_tiff(tmp_path):
    Image.frombytes("I;16B", (16, 12), GREY16.astype(">u2").tobytes()).save(tmp_path / "a.tif")
    pixels = read_image(tmp_path / "a.tif").pixels
    assert pixels.dtype == np.uint16 and np.array_equal(pixels, GREY16)


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
def test_exif_rotation_is_applied_once(tmp_path, orientation, turns):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    ramp = np.add.outer(np.arange(12) * 8, np.arange(16) * 4).astype(np.uint8)
    for name in ("a.jpg", "a.png", "a.tif"):
        Image.fromarray(np.rot90(ramp, turns)).save(tmp_path / name, exif=exif, quality=100 if "j" in name else None)
        assert read_image(tmp_path / name).pixels == pytest.approx(ramp.astype(int), abs=2)
    (tmp_path / "deep.png").write_bytes(png_with(np.rot90(RGB16, turns), chunk(b"eXIf", exif.tobytes()[6:])))
    assert np.array_equal(read_image(tmp_path / "deep.png").pixels, RGB16)


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_fewer_bits_stored_in_16_reach_white(tmp_path, bits):
    white = 2**bits - 1
    values = np.linspace(0, white, 48).round().astype(np.uint16).reshape(6, 8)
    write_image(tmp_path / "a.png", values)
    (tmp_path / "a.pgm").write_bytes(b"P5\n# camera\n8 6\n%d\n" % white + values.astype(">u2").tobytes())
    for name in ("a.png", "a.pgm"):
        photo = read_photo(tmp_path / name)
        assert photo.response.linearise(photo.pixels) == pytest.approx(values / white, abs=1e-4)
        assert photo.response.clipped(photo.pixels).sum() == 1


def gamma_tag(gamma):
    info = PngInfo()
    info.add(b"gAMA", struct.pack(">I", round(100_000 / gamma)))
    return {"pnginfo": info}


@pytest.mark.parametrize(
    ("pixels", "tags", "name"),
    [
        (GREY, {}, "srgb"),
        (GREY16, {}, "linear"),
        (GREY, gamma_tag(1), "linear"),
        (GREY16, gamma_tag(2.2), "srgb"),
        (GREY16, {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()}, "srgb"),
        (GREY, {"icc_profile": b"not a profile"}, "srgb"),
    ],
)
def test_the_response_follows_tags_then_depth_unless_it_is_given(tmp_path, pixels, tags, name):
    Image.fromarray(pixels).save(tmp_path / "a.png", **tags)
    assert read_photo(tmp_path / "a.png").response.name == name
    assert read_photo(tmp_path / "a.png", response="linear").response.name == "linear"


def test_another_gamma_is_followed(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png", **gamma_tag(1.8))
    assert read_photo(tmp_path / "a.png").response.linearise(GREY) == pytest.approx((GREY / 255) ** 1.8, abs=1e-4)


def test_a_linear_icc_profile_is_followed(tmp_path):
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    curve = profile.index(b"para")
    profile[curve : curve + 12] = b"curv" + bytes(8)  # A curve with no points is the identity.
    Image.fromarray(RGB).save(tmp_path / "a.jpg", icc_profile=bytes(profile))
    assert read_photo(tmp_path / "a.jpg").response.name == "linear"


def test_masks_as_people_paint_them(tmp_path):
    inside = GREY > 128
    on = inside.astype(np.uint8)
    for pixels in (
        on,
        on * 255,
        on * np.uint16(65535),
        np.dstack([on * 255, 0 * on, 0 * on]),
        np.dstack([RGB, on * 255]),
    ):
        write_image(tmp_path / "mask.png", pixels)
        assert np.array_equal(read_mask(tmp_path / "mask.png", inside.shape), inside)
    with pytest.raises(InputError, match="mask is 16x12, but the images are 12x16"):
        read_mask(tmp_path / "mask.png", (16, 12))
    write_image(tmp_path / "mask.png", 0 * on)
    with pytest.raises(InputError, match="mask is empty"):
        read_mask(tmp_path / "mask.png", inside.shape)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".pnm", ".bmp", ".webp"])
@pytest.mark.parametrize("pixels", [GREY, RGB16], ids=["8", "16"])
def test_a_truncated_image_is_refused_and_nothing_else_is_printed(tmp_path, capfd, suffix, pixels):
    data = encoded(pixels if suffix in (".png", ".tif", ".pnm") else GREY, suffix)
    for share in (0.02, 0.5, 0.85):
        (tmp_path / "a.png").write_bytes(data[: int(share * len(data)) + 1])
        with pytest.raises(InputError, match=r"a\.png: .*damaged"):
            read_image(tmp_path / "a.png")
    assert capfd.readouterr().err == ""


def test_a_changed_byte_in_a_png_is_noticed(tmp_path):
    data = bytearray(encoded(GREY))
    data[-40] ^= 1
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        read_image(tmp_path / "a.png")


@given(
    suffix=st.sampled_from([".jpg", ".tif", ".pnm", ".bmp"]),
    changes=st.lists(st.tuples(st.integers(-200, 200), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_damaged_headers_never_crash(tmp_path_factory, suffix, changes):
    data, path = bytearray(encoded(RGB, suffix)), tmp_path_factory.getbasetemp() / "damaged"
    for place, value in changes:
        data[place] = value
    path.write_bytes(data)
    with suppress(InputError):
        assert read_image(path).pixels.dtype in (np.uint8, np.uint16)


@pytest.mark.parametrize("side", [9_000, 12_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    data = encoded(GREY)
    header = chunk(b"IHDR", struct.pack(">II", side, side) + data[24:29])
    (tmp_path / "a.png").write_bytes(data[:8] + header + data[33:])
    with pytest.raises(InputError, match=r"limit.* 80 megapixels"):
        read_image(tmp_path / "a.png")


def test_what_is_no_usable_image_is_named(tmp_path):
    (tmp_path / "float.tif").write_bytes(cv2.imencode(".tif", GREY.astype(np.float32))[1].tobytes())
    for name, cause in [("float.tif", "8 or 16 bits"), ("gone.png", "no such file"), (".", "folder")]:
        with pytest.raises(InputError, match=cause):
            read_image(tmp_path / name)


SCENE = cv2.resize(RGB, (320, 240), interpolation=cv2.INTER_CUBIC)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data, at: data[:at] + b"\xff\xd9",
        lambda data, at: data[:at] + bytes(512) + data[at + 512 :],
        lambda data, at: data[:at] + np.random.default_rng(0).bytes(512) + data[at + 512 :],
        lambda data, at: data[:at] + data[at + 512 :],
    ],
    ids=["cut and ended", "zeroed", "overwritten", "dropped"],
)
def test_a_damaged_jpeg_is_refused(tmp_path, capfd, damage, progressive):
    Image.fromarray(SCENE).save(path := tmp_path / "a.jpg", quality=90, progressive=progressive)
    data = path.read_bytes()
    for share in 0.3, 0.6, 0.9:
        path.write_bytes(damage(data, int(share * len(data))))
        with pytest.raises(InputError, match=r"a\.jpg: .*damaged"):
            read_image(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "quirk",
    [
        lambda data: data + b"a phone's trailer",
        lambda data: data[:-2] + bytes(40) + data[-2:],
        lambda data: data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
        lambda data: data.replace(b"\x03\x11\x00\x3f\x00", b"\x03\x11\x00\x00\x00", 1),
    ],
    ids=["trailer", "padded end", "padded header", "scan header"],
)
def test_a_sound_jpeg_with_a_cameras_quirk_is_read(tmp_path, quirk):
    data = encoded(SCENE, ".jpg")
    assert quirk(data) != data
    (tmp_path / "a.jpg").write_bytes(data)
    (tmp_path / "b.jpg").write_bytes(quirk(data))
    assert np.array_equal(read_image(tmp_path / "b.jpg").pixels, read_image(tmp_path / "a.jpg").pixels)


@pytest.mark.parametrize("orientation", range(10))
def test_every_exif_orientation_shows_as_in_a_viewer(tmp_path, orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    Image.fromarray(SCENE).save(tmp_path / "a.jpg", exif=exif)
    shown = ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg"))
    assert np.array_equal(read_photo(tmp_path / "a.jpg").pixels, np.array(shown))


def test_a_cmyk_jpeg_keeps_its_colours(tmp_path):
    Image.fromarray(SCENE).convert("CMYK").save(tmp_path / "a.jpg", quality=95)
    assert np.abs(read_photo(tmp_path / "a.jpg").pixels.astype(int) - SCENE).mean() < 2


def test_what_was_erased_from_a_photo_does_not_show(tmp_path):
    kept = GREY > 100
    write_image(tmp_path / "a.png", np.dstack([RGB, kept * np.uint8(255)]))
    pixels = read_photo(tmp_path / "a.png").pixels
    assert np.array_equal(pixels[kept], RGB[kept])
    assert (pixels[~kept] == 128).all()


@pytest.mark.parametrize("seed", range(12))
def test_a_stack_of_jpegs_holds_what_each_gives_alone_whatever_their_modes_and_turns(tmp_path, seed):
    rng, paths = np.random.default_rng(seed), [tmp_path / f"{number}.jpg" for number in range(4)]
    for path in paths:
        exif, pixels = Image.Exif(), rng.integers(0, 256, (12, 16, 3), np.uint8)
        exif[ORIENTATION] = orientation = int(rng.choice([1, 1, 3, 6]))
        stored = Image.fromarray(pixels.swapaxes(0, 1) if orientation == 6 else pixels)
        stored.convert(rng.choice(["RGB", "RGB", "L", "CMYK"])).save(path, exif=exif)
    for frame, path in zip(read_stack(paths)[0], paths, strict=True):
        assert (np.atleast_3d(frame) == np.atleast_3d(read_image(path).pixels)).all()
