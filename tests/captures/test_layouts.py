import numpy as np
import pytest

from trilume.core.arrays import unit
from trilume.core.captures import is_capture, read_capture, save_capture, write_image, write_lp
from trilume.core.captures.shading import shading_of
from trilume.core.errors import InputError

DIRECTIONS = unit(np.random.default_rng(0).uniform(-0.5, 0.5, (12, 3)) + np.array([0, 0, 1]))
MASK = np.arange(48).reshape(6, 8) > 20


def frame(level):
    return np.full((6, 8), level, np.uint8)


@pytest.fixture
def diligent(tmp_path):
    colours = np.random.default_rng(1).uniform(0.5, 2, (12, 3))
    for j, colour in enumerate(colours):
        write_image(tmp_path / f"{j:03}.png", np.tile(colour * [30000, 20000, 10000], (6, 8, 1)).astype(np.uint16))
    (tmp_path / "filenames.txt").write_text("".join(f"{j:03}.png\r\n" for j in range(12)))
    np.savetxt(tmp_path / "light_directions.txt", DIRECTIONS)
    np.savetxt(tmp_path / "light_intensities.txt", colours)
    write_image(tmp_path / "mask.png", MASK * np.uint8(255))
    write_image(tmp_path / "Normal_gt.png", frame(9))
    return tmp_path


def test_diligent_gives_its_mask_and_each_channels_strength(diligent):
    save_capture(capture := read_capture(diligent), diligent / "copy")
    assert is_capture(diligent)
    assert np.array_equal(capture.mask, MASK)
    assert capture.lights.directions == pytest.approx(DIRECTIONS)
    for each in capture, read_capture(diligent / "copy"):
        levels = shading_of(each).images[:, 0, 0] / each.lights.strengths
        assert levels == pytest.approx(levels[0], rel=1e-3)


def test_diligent_without_strengths_or_with_too_few(diligent):
    np.savetxt(diligent / "light_intensities.txt", np.ones((11, 3)))
    with pytest.raises(InputError, match=r"light_intensities\.txt: has 11 rows, but filenames\.txt lists 12"):
        read_capture(diligent)
    (diligent / "light_intensities.txt").unlink()
    assert read_capture(diligent).lights.strengths is None


def test_yale_takes_the_frontal_pose_and_its_angles_from_the_names(tmp_path):
    for level, name in enumerate(["P00A+000E+30", "P00A+030E+00", "P00A-090E+00", "P00_Ambient", "P01A+000E+00"]):
        write_image(tmp_path / f"yaleB01_{name}.pgm", frame(level))
    (tmp_path / "yaleB01_P00A+050E+00.pgm.bad").write_text("x")
    capture = read_capture(tmp_path)
    assert capture.lights.directions == pytest.approx(
        np.array([[0, 0.5, 0.866], [-0.5, 0, 0.866], [1, 0, 0]]), abs=1e-3
    )
    assert (list(capture.frames[:, 0, 0]), capture.ambient[0, 0], capture.response.name) == ([0, 1, 2], 3, "linear")
    write_image(tmp_path / "yaleB01_P00_Ambient.pgm", np.zeros((48, 64), np.uint8))
    assert read_capture(tmp_path).ambient is None


@pytest.mark.parametrize(
    ("names", "order"),
    [
        ([f"ball.{j}.png" for j in range(12)], range(12)),
        (sorted(f"ball.{j}.png" for j in range(12)), sorted(range(12), key=str)),
        (list("zyxwvutsrqpo"), range(12)),
    ],
    ids=["in order", "as a shell lists them", "not numbered"],
)
def test_lights_from_elsewhere_are_paired_with_the_frames_in_natural_order(tmp_path, names, order):
    for j in range(12):
        write_image(tmp_path / f"cat/cat.{j}.png", frame(j))
    write_image(tmp_path / "cat/cat.mask.png", MASK * np.uint8(255))
    write_lp(tmp_path / "ball.lp", names, DIRECTIONS[list(order)])
    capture = read_capture(tmp_path / "cat", lights=tmp_path / "ball.lp")
    assert list(capture.frames[:, 0, 0]) == list(range(12))
    assert capture.lights.directions == pytest.approx(DIRECTIONS, abs=1e-5)
    assert np.array_equal(capture.mask, MASK)
    (tmp_path / "cat/cat.4.png").unlink()
    with pytest.raises(InputError, match=r"holds 11 images .* 12 lights"):
        read_capture(tmp_path / "cat", lights=tmp_path / "ball.lp")
