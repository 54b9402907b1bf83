"""Captures and trees on disk."""

import json
import os
import shutil

import numpy as np
import pytest

from trilume.core.captures.camera import Camera
from trilume.core.captures.capture import Capture
from trilume.core.captures.files.folder import read_capture, save_capture
from trilume.core.captures.files.images import write_image
from trilume.core.captures.files.tree import read_tree
from trilume.core.captures.files.writing import replacing
from trilume.core.captures.lights import Lights
from trilume.core.captures.response import Response
from trilume.core.captures.rig_files.lp import write_lp
from trilume.core.errors import InputError

*FRAMES, AMBIENT = np.random.default_rng(0).integers(0, 256, (4, 12, 16), np.uint8)
NAMES = ["one é.png", "two.png", "three.png"]
DIRECTIONS = np.array([[0, 0.6, 0.8], [-0.48, -0.36, 0.8], [0.48, -0.36, 0.8]])
LAMPS = DIRECTIONS * [400, 400, 0]
CALIBRATED = Capture(
    np.stack(FRAMES) * np.uint16(3),
    Lights(DIRECTIONS, np.array([1, 0.8, 1.25]), LAMPS, np.linspace(0.5, 1.5, 12).reshape(3, 2, 2)),
    AMBIENT.astype(np.uint16),
    Camera(np.array([[20, 0, 7.5], [0, 20, 5.5], [0, 0, 1]]), np.arange(5) / 70, (16, 12)),
    Response("measured", (0, 0.3, 1), 4095),
)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "Zoë" / "prise 1"
    for name, frame in zip([*NAMES, "Ambient.PNG"], [*FRAMES, AMBIENT], strict=True):
        write_image(folder / name, frame)
    write_lp(folder / "Lights.LP", NAMES, DIRECTIONS)
    return folder


def assert_clean(capture):
    assert np.array_equal(capture.frames, FRAMES) and np.array_equal(capture.ambient, AMBIENT)
    assert capture.lights.directions == pytest.approx(DIRECTIONS)


def test_a_folder_or_its_lp_file_among_litter(folder, monkeypatch):
    for name in (".DS_Store", "._Lights.LP", "._ambient.png", "Thumbs.db", "ambient.png.xmp", "notes.txt"):
        (folder / name).write_bytes(b"\0\5\26\7")
    assert_clean(read_capture(folder))
    monkeypatch.chdir(folder)
    assert_clean(read_capture("Lights.LP"))


@pytest.mark.parametrize(
    "spell",
    [
        str.upper,
        lambda name: name.replace("é", "e\u0301"),
        lambda name: f"D:\\Scans\\day 1\\{name}",
        lambda name: f"/Users/someone/{name}",
        lambda name: f"./{name}",
        lambda name: f"..\\prise 1\\{name}",
    ],
)
def test_names_from_another_machine(folder, spell):
    write_lp(folder / "Lights.LP", list(map(spell, NAMES)), DIRECTIONS)
    assert_clean(read_capture(folder))


def test_absolute_paths_serve_an_lp_kept_apart_but_never_fill_a_gap_in_a_copy(folder, tmp_path):
    write_lp(tmp_path / "apart" / "a.lp", [str(folder / name) for name in NAMES], DIRECTIONS)
    assert np.array_equal(read_capture(tmp_path / "apart").frames, FRAMES)
    shutil.copy(folder / "two.png", tmp_path / "apart")
    with pytest.raises(InputError, match=r"one é\.png is missing"):
        read_capture(tmp_path / "apart")


def test_a_frame_that_an_editor_turned_to_rgb_gives_the_same_light(folder):
    write_image(folder / "two.png", np.dstack([FRAMES[1]] * 3))
    capture = read_capture(folder, response="linear")
    assert capture.response.linearise(capture.frames[0]) == pytest.approx(FRAMES[0] / 255, abs=1e-6)


def test_the_frames_of_a_12_bit_capture_share_one_white(folder):
    for name, frame in zip([*NAMES, "Ambient.PNG"], [*FRAMES, AMBIENT], strict=True):
        write_image(folder / name, frame * np.uint16(16 if name == "two.png" else 1))
    assert read_capture(folder).response == Response("linear", white=4095)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda at: (at / "two.png").unlink(), r"Lights.LP: the image two.png is missing"),
        (lambda at: (at / "two.png").write_bytes(b""), "two.png: is empty"),
        (lambda at: write_image(at / "two.png", AMBIENT[:6]), "two.png: is 16x6, but one é.png is 16x12"),
        (lambda at: write_image(at / "Ambient.PNG", AMBIENT.astype(np.uint16)), "Ambient.PNG: has 16 bits"),
        (lambda at: write_image(at / "ambient.jpg", AMBIENT), "several ambient"),
        (lambda at: (at / "Lights.LP").unlink(), "no .lp file"),
        (lambda at: shutil.copy(at / "Lights.LP", at / "old.lp"), "several .lp"),
        (lambda at: write_lp(at / "Lights.LP", NAMES, DIRECTIONS * [1, 0, 1]), "one plane"),
        (lambda at: write_lp(at / "Lights.LP", NAMES, -DIRECTIONS), "behind"),
        (lambda at: write_lp(at / "Lights.LP", NAMES[:2], DIRECTIONS[:2]), "three or more"),
        (lambda at: write_lp(at / "Lights.LP", ["two.png", "TWO.png", "three.png"], DIRECTIONS), "twice"),
        (shutil.rmtree, "prise 1: no such file"),
    ],
)
def test_refusals_name_the_file_and_the_cause(folder, spoil, message):
    spoil(folder)
    with pytest.raises(InputError, match=message):
        read_capture(folder)


def test_the_pixel_limit_counts_all_frames(folder, monkeypatch):
    monkeypatch.setattr("trilume.core.captures.files.images.MAX_CAPTURE_PIXELS", 4 * AMBIENT.size - 1)
    with pytest.raises(InputError, match="limit"):
        read_capture(folder)


def test_lamps_must_agree_with_the_lp_file(folder):
    assert np.array_equal(read_capture(folder, lamps_mm=LAMPS).lights.positions_mm, LAMPS)
    with pytest.raises(InputError, match="2 lamp positions"):
        read_capture(folder, lamps_mm=LAMPS[:2])
    for wrong in (LAMPS[[0, 2, 1]], LAMPS * [1, -1, 1]):
        with pytest.raises(InputError, match="another side"):
            read_capture(folder, lamps_mm=wrong)


@pytest.mark.parametrize("columns", [[0, 2, 1], [2, 1, 0]])
@pytest.mark.parametrize("behind_mm", [0, 15])
def test_lamps_with_their_columns_mixed_up_are_refused(folder, columns, behind_mm):
    with pytest.raises(InputError, match=r"one plane|another side"):
        read_capture(folder, lamps_mm=np.add(LAMPS, [0, 0, behind_mm])[:, columns])


def test_a_saved_capture_carries_its_calibration(tmp_path):
    save_capture(CALIBRATED, tmp_path)
    capture = read_capture(tmp_path)
    assert np.array_equal(capture.frames, CALIBRATED.frames) and np.array_equal(capture.ambient, CALIBRATED.ambient)
    assert capture.response == CALIBRATED.response
    for part in ("lights", "camera"):
        for field, value in vars(getattr(CALIBRATED, part)).items():
            assert getattr(getattr(capture, part), field) == pytest.approx(value)
    assert read_capture(tmp_path, response="srgb").response.name == "srgb"
    with pytest.raises(InputError, match="already holds a capture"):
        save_capture(CALIBRATED, tmp_path)


def test_the_calibration_follows_rows_that_were_reordered(tmp_path):
    save_capture(CALIBRATED, tmp_path)
    write_lp(tmp_path / "lights.lp", ["light3.png", "light2.png", "light1.png"], DIRECTIONS[::-1])
    assert read_capture(tmp_path).lights.strengths.tolist() == [1.25, 0.8, 1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "update Trilume"),
        ({"response": {"name": "gamma"}}, "linear, srgb or measured"),
        ({"camera": {"matrix": [1]}}, "no 'distortion'"),
        ({"lights": {"directions": DIRECTIONS.tolist(), "strengths": [1, 0, 1]}}, "strengths"),
        ({"lights": 5}, "wrong kind"),
        ({"frames": ["a.png", "b.png", "c.png"]}, "light1.png"),
    ],
)
def test_a_spoilt_calibration_is_never_ignored(tmp_path, change, cause):
    save_capture(CALIBRATED, tmp_path)
    file = tmp_path / "trilume.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InputError, match=f"trilume.json: .*{cause}"):
        read_capture(tmp_path)


def test_a_tree_passes_over_litter_and_leaves_nobody_out(tmp_path):
    for name in ("Ada/take10", "Ada/take2", "Ada/.git", " Ada/x", "Bo", "__MACOSX/Ada"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("Ada/a.JPG", "Ada/._a.JPG", "Ada/Thumbs.db", "notes.txt"):
        (tmp_path / name).touch()
    ada = [tmp_path / " Ada/x", tmp_path / "Ada/take2", tmp_path / "Ada/take10"]
    assert read_tree(tmp_path) == {"Ada": ada, "Bo": [tmp_path / "Bo"]}
    assert read_tree(tmp_path, photo=True)["Ada"] == [tmp_path / " Ada", tmp_path / "Ada/a.JPG"]
    with pytest.raises(InputError, match="PERSON/CAPTURE"):
        read_tree(tmp_path / "Bo")


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(InputError, match="a: cannot be written: No space"), replacing(tmp_path / "a") as draft:
        draft.write_text("new")
        raise OSError(28, os.strerror(28))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_a_save_that_fails_can_be_tried_again(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("trilume.core.captures.files.folder.write_lp", interrupt)
        save_capture(CALIBRATED, tmp_path)
    save_capture(CALIBRATED, tmp_path)
    assert np.array_equal(read_capture(tmp_path).frames, CALIBRATED.frames)


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "out").write_text("kept")
    with pytest.raises(InputError, match="out is a file, not a folder"), replacing(tmp_path / "out" / "a"):
        pass
