import json
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from trilume.core.captures import Camera
from trilume.core.captures.files.images import read_image
from trilume.core.errors import InputError
from trilume.core.reconstruction import MESH_FORMATS, Surface, save_mesh, save_surface, surface_mesh

CAMERA = Camera(np.array([[200.0, 0, 55], [0, 230, 64], [0, 0, 1]]))
CENTRE = np.array([10, -5, -300])


def surface_of(depth, camera=None):
    depth = depth.astype(np.float32)
    inside = np.isfinite(depth).astype(np.float32)
    return Surface(np.dstack([0 * depth, 0 * depth, 1 + 0 * depth]), inside, depth, inside, camera)


@pytest.fixture
def ball():
    """Red above, blue below."""
    rays = CAMERA.rays(np.arange(120), np.arange(120)[:, None])
    a, b = (rays**2).sum(-1), rays @ CENTRE
    with np.errstate(invalid="ignore"):
        surface = surface_of((b - np.sqrt(b * b - a * (CENTRE @ CENTRE - 60**2))) / a, CAMERA)
    colour = np.where(np.arange(120)[:, None, None] < 68, [1, 0, 0], [0, 0, 1]) * surface.albedo[..., None]
    return replace(surface, colour=colour.astype(np.float32), scale_from="lamps")


@pytest.mark.parametrize("most", [10_000, 1000])
def test_the_mesh_is_centred_lies_on_the_surface_and_faces_the_camera(ball, most):
    mesh = surface_mesh(ball, most_vertices=most)
    points = mesh.vertices + mesh.centre
    assert most / 4 < len(points) <= most
    assert mesh.vertices.max(0) == pytest.approx(-mesh.vertices.min(0), abs=1e-3)
    assert np.linalg.norm(points - CENTRE, axis=1) == pytest.approx(60, abs=0.01)
    a, b, c = points[mesh.triangles].swapaxes(0, 1)
    assert ((np.cross(b - a, c - a) * a).sum(1) < 0).all()


def test_the_mesh_is_open_at_a_jump():
    mesh = surface_mesh(surface_of(np.repeat([[0.0] * 20 + [50.0] * 20], 20, 0)))
    assert len(mesh.triangles) == 2 * 19 * 38
    assert not np.ptp(mesh.vertices[mesh.triangles, 2], axis=1).any()


@pytest.mark.parametrize("kind", ["ply", "obj", "glb"])
def test_colours_stay_where_they_were_and_upright(ball, tmp_path, kind):
    save_mesh(ball, tmp_path / f"my ball.{kind}")
    mesh = trimesh.load_mesh(tmp_path / f"my ball.{kind}")
    colours = (mesh.visual if kind == "ply" else mesh.visual.to_color()).vertex_colors[:, :3].astype(int)
    height_mm = mesh.vertices[:, 1] * (1000 if kind == "glb" else 1)
    assert np.ptp(height_mm) == pytest.approx(116, abs=4)
    assert np.median(colours[height_mm > 10], 0) == pytest.approx([243, 0, 0], abs=3)
    assert np.median(colours[height_mm < -10], 0) == pytest.approx([0, 0, 243], abs=3)


@pytest.mark.parametrize("kind", MESH_FORMATS)
def test_a_solid_is_one_watertight_body_in_every_format(ball, tmp_path, kind):
    save_mesh(ball, tmp_path / f"a.{kind}", solid=True)
    mesh = trimesh.load_mesh(tmp_path / f"a.{kind}")
    assert (mesh.is_volume, mesh.body_count) == (True, 1)
    assert 0.02 < (mesh.vertices[:, 2] == mesh.bounds[0, 2]).mean() < 0.1  # The back has only its rim.
    assert kind == "glb" or b"unit: mm" in (tmp_path / f"a.{kind}").read_bytes()[:200]


@settings(max_examples=40)
@given(st.integers(0, 1000), st.floats(0.8, 1), st.sampled_from([None, CAMERA]))
def test_any_ragged_surface_makes_a_solid(seed, share, camera):
    rng = np.random.default_rng(seed)
    depth = np.where(rng.random((24, 30)) < share, 200 + rng.normal(0, 2, (24, 30)) + 30 * (np.arange(30) > 12), np.nan)
    mesh = surface_mesh(surface_of(depth, camera), solid=True)
    solid = trimesh.Trimesh(mesh.vertices, mesh.triangles)
    assert (solid.is_volume, solid.body_count) == (True, 1)
    back = (solid.triangles[..., 2] == solid.bounds[0, 2]).all(1)
    assert solid.face_normals[back, 2] == pytest.approx(-1)


@pytest.mark.parametrize("kind", ["stl", "glb"])
def test_the_stored_normals_point_out_of_a_ball(ball, tmp_path, kind):
    save_mesh(ball, path := tmp_path / f"a.{kind}")
    if kind == "stl":
        facets = np.frombuffer(path.read_bytes(), [("normal", "<f4", 3), ("point", "<f4", 3), ("", "V26")], offset=84)
        normals, points = facets["normal"], facets["point"]
    else:
        (mesh,) = trimesh.load_scene(path).geometry.values()
        normals, points = mesh.vertex_normals, 1000 * mesh.vertices
    assert np.median((normals * (points + surface_mesh(ball).centre - CENTRE)).sum(1)) == pytest.approx(60, abs=0.05)


def test_strays_reach_neither_the_mesh_nor_the_depth_picture(tmp_path):
    depth = np.full((100, 140), np.nan)
    depth[:, :100] = np.linspace(0, 20, 100)
    depth[10, 10], depth[50:54, 50:54], depth[20:40, 110:130] = 900, -500, 5
    save_surface(surface := surface_of(depth), tmp_path)
    assert trimesh.load_mesh(tmp_path / "mesh.ply").extents == pytest.approx([99, 99, 20])
    assert read_image(tmp_path / "depth.png").pixels[80, [0, 99]].tolist() == [65535, 1]
    assert json.loads((tmp_path / "surface.json").read_text())["depth_png"] == {"white": 0, "one": 20}
    assert np.ptp(surface_mesh(surface.with_width(49.5)).vertices, axis=0) == pytest.approx([49.5, 49.5, 10])


@pytest.mark.parametrize("width", [0, -1, np.nan, np.inf])
def test_a_width_must_be_a_length(ball, width):
    with pytest.raises(InputError, match="width"):
        ball.with_width(width)
