import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh

from trilume.core import SimulatedRig, reconstruct, render_capture, save_capture, write_profile
from trilume.core.arrays import degrees_between
from trilume.core.captures import write_lp
from trilume.core.captures.files.images import read_image, write_image

SPREAD = np.linspace(-1.2, 1.2, 60)
X, Y = np.meshgrid(SPREAD, -SPREAD)
INSIDE = X**2 + Y**2 < 0.9
BALL = np.dstack([X, Y, np.sqrt((1 - X**2 - Y**2).clip(0))])
DEPTH = -BALL[..., 2] / (SPREAD[1] - SPREAD[0])


def picture(normals, background=0, dtype=np.uint8):
    white = np.iinfo(dtype).max
    return (np.where(INSIDE[..., None], normals / 2 + 0.5, background) * white).round().astype(dtype)


def assert_is_the_ball(folder):
    depth = np.load(folder / "depth.npy")
    assert (np.isfinite(depth) == INSIDE).all()
    assert np.nanstd(depth - DEPTH) < 0.05


@pytest.mark.parametrize("kind", ["ply", "obj", "stl", "glb"])
def test_reconstruct_writes_arrays_pictures_and_a_mesh(files, run, kind):
    result = run("reconstruct", "stranger", "-o", "out", "--mesh", kind)
    assert result.exit_code == 0
    assert "sRGB" in result.stderr
    depth, normals, albedo = (np.load(f"out/{name}.npy") for name in ["depth", "normals", "albedo"])
    assert depth.dtype == np.float32
    assert (depth.shape, normals.shape, albedo.shape) == ((256, 256), (256, 256, 3), (256, 256))
    shown = read_image("out/depth.png").pixels
    assert shown.flat[np.nanargmin(depth)] == 65535
    assert not shown[np.isnan(depth)].any()
    assert (shown[np.isfinite(depth)] > 0).mean() > 0.97
    assert np.nanmax(np.abs(read_image("out/normals.png").pixels / 32767.5 - 1 - normals)) < 1e-4
    assert read_image("out/relief.png").pixels[np.isfinite(depth)].std() > 10
    mesh, record = trimesh.load_mesh(f"out/mesh.{kind}"), json.loads(Path("out/surface.json").read_text())
    assert (record["depth_unit"], record["mesh_unit"], record["scale_from"]) == ("mm", "mm", "face")
    assert "millimetres" in result.stdout
    assert mesh.extents[0] * (1000 if kind == "glb" else 1) == pytest.approx(record["width"], rel=0.02)
    assert np.abs(mesh.bounds.sum(0)).max() < 1e-3


@pytest.mark.parametrize(("background", "dtype"), [(0, np.uint8), (0.5, np.uint8), (1, np.uint16)])
def test_integrate_finds_the_surface_on_any_plain_background(tmp_path, run, background, dtype):
    write_image(tmp_path / "map.png", picture(BALL, background, dtype))
    assert run("integrate", tmp_path / "map.png", "-o", tmp_path / "out").exit_code == 0
    assert_is_the_ball(tmp_path / "out")


def test_integrate_takes_an_array_a_mask_and_a_map_with_y_down(tmp_path, run):
    np.save(tmp_path / "map.npy", BALL * [1, -1, 1])
    write_image(tmp_path / "mask.png", INSIDE * np.uint8(255))
    options = ["--mask", tmp_path / "mask.png", "--y-down", "-o", tmp_path / "out"]
    assert run("integrate", tmp_path / "map.npy", *options).exit_code == 0
    assert_is_the_ball(tmp_path / "out")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("integrate missing.png -o out", "missing.png"),
        ("integrate missing.npy -o out", "missing.npy"),
        ("integrate grey.png -o out", "grey.png: is grey"),
        ("integrate black.png -o out", "black.png: is not a normal map"),
        ("integrate flat.npy -o out", "flat.npy: holds float64 in the shape (60, 60)"),
        ("integrate objects.npy -o out", "objects.npy: is damaged"),
        ("integrate cut.npy -o out", "cut.npy: is damaged"),
        ("integrate map.png --mask corner.png -o out", "map.png: there are no normals inside the mask"),
        ("integrate map.png -o grey.png", "grey.png: is a file"),
        ("reconstruct stranger --mask grey.png -o out", "grey.png: the mask is 60x60"),
        ("reconstruct stranger -o stranger", "stranger: holds the input"),
        ("integrate normals.png -o .", "holds the input"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(files, run, arguments, message):
    for name in "map.png", "normals.png":
        write_image(name, picture(BALL))
    write_image("grey.png", picture(BALL)[..., 0])
    write_image("black.png", 0 * picture(BALL))
    write_image("corner.png", (X + Y > 2) * np.uint8(255))
    np.save("flat.npy", DEPTH)
    np.save("objects.npy", BALL.astype(object))
    (files / "cut.npy").write_bytes((files / "flat.npy").read_bytes()[:500])
    before = set(files.rglob("*"))
    result = run(*arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr.splitlines()[-1]
    assert set(files.rglob("*")) == before


def test_integrate_finds_a_directx_map_out_and_makes_a_solid_of_the_given_width(tmp_path, run):
    write_image(tmp_path / "map.png", picture(BALL * [1, -1, 1]))
    assert "DirectX" in run("integrate", tmp_path / "map.png", "-o", tmp_path / "out").stderr
    assert_is_the_ball(tmp_path / "out")
    result = run("integrate", tmp_path / "map.png", "-o", tmp_path / "out", "--solid", "--width", 80, "--mesh", "stl")
    mesh = trimesh.load_mesh(tmp_path / "out/mesh.stl")
    assert "80 mm wide" in result.stdout
    assert (mesh.is_volume, mesh.extents[0]) == (True, pytest.approx(80, rel=0.05))


@pytest.mark.parametrize("lights", ["lights.lp", "rig.toml"])
def test_bare_frames_take_their_lights_from_elsewhere(tmp_path, run, lights):
    capture = render_capture(1)
    for number, frame in zip((8, 9, 10), capture.frames, strict=True):
        write_image(tmp_path / f"frames/shot{number}.png", frame)
    write_lp(tmp_path / "lights.lp", ["top", "left", "right"], capture.lights.directions)
    profile = replace(SimulatedRig().true_profile(), lights=capture.lights, camera=None, response=capture.response)
    write_profile(tmp_path / "rig.toml", profile)
    assert "in a .lp file" in run("reconstruct", tmp_path / "frames", "-o", tmp_path / "out").stderr
    result = run("reconstruct", tmp_path / "frames", "-o", tmp_path / "out", "--lights", tmp_path / lights)
    assert (result.exit_code, "doubtful" in result.stderr) == (0, False)
    assert np.nanmedian(degrees_between(np.load(tmp_path / "out/normals.npy"), reconstruct(capture).normals)) < 3
    record = json.loads((tmp_path / "out/surface.json").read_text())
    assert (record["depth_unit"], record["mesh_unit"]) == ("px", "mm")


def test_lights_in_the_wrong_order_are_refused_unless_overruled(tmp_path, run):
    capture = render_capture(1)
    save_capture(replace(capture, lights=capture.lights.chosen([1, 2, 0])), tmp_path / "in")
    refused = run("reconstruct", tmp_path / "in", "-o", tmp_path / "out")
    assert (refused.exit_code, "--no-check" in refused.stderr, (tmp_path / "out").exists()) == (2, True, False)
    assert run("reconstruct", tmp_path / "in", "-o", tmp_path / "out", "--no-check").exit_code == 0
