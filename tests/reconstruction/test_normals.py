from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trilume.core.arrays import degrees_between, unit
from trilume.core.captures.camera import Camera
from trilume.core.captures.lights import Lights
from trilume.core.captures.shading import Shading
from trilume.core.errors import InputError
from trilume.core.reconstruction.lighting import light_vectors, working_distance_mm
from trilume.core.reconstruction.normals import solver, tiles
from trilume.core.reconstruction.normals.model_fit.refinement import refined
from trilume.core.reconstruction.normals.solver import plain_normals, quick_normals, solve_normals
from trilume.core.reconstruction.normals.stripes import destriped


def best_normals(shading):
    """As `reconstruct` finds them."""
    mask = np.ones(shading.shape, bool)
    return refined(solve_normals(shading, mask), shading, mask, None)


def error(solved, hills, where=...):
    return degrees_between(solved.normals, hills.normals)[where].mean()


@pytest.mark.parametrize("count", [3, 4, 7])
def test_the_plain_solve_recovers_a_matte_surface_under_unequal_lights(hills, count):
    directions, strengths = hills.lights(count, 25), np.linspace(0.7, 1.4, count)
    shading = hills.shading(hills.images(directions, noise=0) * strengths[:, None, None], directions)
    solved = plain_normals(replace(shading, lights=Lights(directions, strengths)))
    assert np.abs(solved.normals - hills.normals).max() < 1e-4
    assert np.abs(solved.albedo - hills.albedo).max() < 1e-4


@pytest.mark.parametrize("solve", [plain_normals, best_normals])
def test_near_lamps_light_each_pixel_from_their_own_direction(hills, solve):
    camera = Camera(np.array([[300.0, 0, 70], [0, 300, 55], [0, 0, 1]]))
    positions = hills.lights() * [400, 400, 0]
    lights = Lights(unit(positions - np.array([0, 0, -500])), positions_mm=positions)
    towards = positions[:, None, None] - 500 * camera.rays(np.arange(141), np.arange(111)[:, None])
    images = (1e5 * towards[..., 2] / np.linalg.norm(towards, axis=-1) ** 3).astype(np.float32)
    solved = solve(Shading(images, images > 1, lights, camera))
    assert working_distance_mm(lights) == pytest.approx(500)
    assert degrees_between(solved.normals, np.array([0, 0, 1])).max() < 0.3
    assert np.ptp(solved.albedo) < 0.005


def test_a_near_lamp_falls_off_with_the_square_of_distance():
    lights = Lights(np.array([[0.0, 0, 1]]), np.array([2.0]), np.zeros((1, 3)))
    vectors = light_vectors(lights, np.array([[0, 0, -100.0], [0, 0, -200], [0, 0, -300]]))
    assert vectors[:, 0, 2] == pytest.approx([8, 2, 8 / 9], rel=1e-5)


def test_lamps_that_point_behind_the_camera_are_refused(hills):
    with pytest.raises(InputError, match="in front of the camera"):
        working_distance_mm(Lights(hills.lights(), positions_mm=hills.lights() * [-300, -300, 0]))


@pytest.mark.parametrize(("gloss", "sharpness"), [(0.08, 15), (0.1, 36)])
def test_gloss_is_taken_out(hills, gloss, sharpness):
    shading = hills.shading(hills.images(hills.lights(), gloss, sharpness), hills.lights())
    assert error(best_normals(shading), hills) < error(plain_normals(shading), hills) / 2


def test_a_matte_surface_keeps_its_shape_and_its_texture(hills):
    speckled = replace(hills, albedo=hills.albedo * np.random.default_rng(1).uniform(0.95, 1.05, hills.albedo.shape))
    solved = best_normals(hills.shading(speckled.images(hills.lights()), hills.lights()))
    assert error(solved, hills) < 0.8
    assert np.abs(solved.albedo - speckled.albedo).mean() < 0.005


def test_a_cast_shadow_is_filled_in_and_trusted_less(hills):
    images, shadow = hills.images(hills.lights()), np.s_[40:58, 60:76]
    images[1][shadow] = 0
    shading = hills.shading(images, hills.lights())
    solved = best_normals(shading)
    assert error(plain_normals(shading), hills, shadow) > 25
    assert error(solved, hills, shadow) < 4
    assert 0 < solved.confidence[shadow].mean() < 0.75 * np.median(solved.confidence)


def test_a_clipped_value_is_only_a_lower_bound(hills):
    shading = hills.shading(hills.images(hills.lights()), hills.lights(), white=0.44)
    clipped = shading.clipped.any(0)
    assert clipped.mean() > 0.2
    assert error(best_normals(shading), hills, clipped) < error(plain_normals(shading), hills, clipped) / 2


def test_with_more_lights_a_wrong_value_is_outvoted(hills):
    images, glint = hills.images(hills.lights(8)), np.s_[30:70, 30:70]
    images[2][glint] += 0.4
    shading = hills.shading(images, hills.lights(8))
    assert error(plain_normals(shading), hills, glint) > 10
    assert error(best_normals(shading), hills, glint) < 2


def test_a_lamp_that_is_not_where_it_is_said_to_be_is_corrected(hills):
    true = unit(hills.lights() + np.array([[0, 0.1, 0], [0, 0, 0], [0, 0, 0]]))
    shading = hills.shading(hills.images(true), hills.lights())
    assert error(best_normals(shading), hills) < 0.7 * error(plain_normals(shading), hills)


def test_tiles_leave_no_seam(hills, monkeypatch):
    shading = hills.shading(hills.images(hills.lights()), hills.lights())
    whole = solve_normals(shading)
    monkeypatch.setattr(tiles, "_MOST_VALUES", 1)
    gaps = solve_normals(shading).normals - whole.normals
    assert 0 < np.degrees(np.abs(gaps).mean()) < 1
    assert np.degrees(np.abs(np.diff(gaps[:, 16:-16], axis=1)).mean(0).max()) < 0.75


def test_frames_too_large_for_the_network_keep_their_finest_relief(hills, monkeypatch):
    ripple = np.sin(np.arange(141) * 1.6)
    rippled = replace(hills, normals=unit(hills.normals + 0.1 * ripple[:, None] * [1, 0, 0]))
    monkeypatch.setattr(solver, "PARAMETERS", replace(solver.PARAMETERS, most_values=12_000))
    solved = solve_normals(hills.shading(rippled.images(hills.lights()), hills.lights()))
    assert 2 * ((solved.normals - hills.normals)[..., 0] * ripple).mean() > 0.06
    assert error(solved, rippled) < 5


def test_a_field_that_missed_the_light_is_made_good(hills):
    images = hills.images(hills.lights())
    striped = images.copy()
    striped[1, ::2] = 0
    assert np.abs(destriped(hills.shading(striped, hills.lights())).images - images).mean() < 0.004


def test_stripes_on_the_subject_stay(hills):
    images = hills.images(hills.lights())
    images[:, ::2] *= 0.3
    shading = hills.shading(images, hills.lights())
    assert destriped(shading) is shading


@settings(max_examples=40)
@given(
    st.integers(1, 70),
    st.integers(1, 70),
    st.integers(3, 5),
    st.sampled_from([(0, 0), (1, 1), (-0.1, 0.1), (0, 1.5)]),
    st.sampled_from([0, 0.5, 1]),
    st.sampled_from([False, True]),
)
def test_any_frames_give_unit_normals_and_no_confidence_outside_the_mask(
    hills, rows, columns, count, span, share, thorough
):
    rng = np.random.default_rng(rows * columns)
    shading = hills.shading(rng.uniform(*span, (count, rows, columns)), hills.lights(count))
    mask = rng.random((rows, columns)) < share
    masked = refined(solve_normals(shading, mask), shading, mask, None) if thorough else quick_normals(shading, mask, 1)
    for solved in plain_normals(shading), masked:
        assert np.linalg.norm(solved.normals, axis=-1) == pytest.approx(1, abs=1e-3)
        assert np.isfinite(solved.albedo).all()
        assert ((solved.confidence >= 0) & (solved.confidence <= 1)).all()
    assert not masked.confidence[~mask].any()


def test_albedo_from_a_small_copy_does_not_flare_beside_a_black_ground(hills):
    rows, columns = np.indices(hills.albedo.shape)
    subject = np.hypot(rows - 55, columns - 70) < 45
    shading = hills.shading(hills.images(hills.lights(), noise=0) * subject, hills.lights())
    albedo = quick_normals(shading, np.ones(subject.shape, bool), 500, side=60).albedo
    assert albedo.max() < 2 * hills.albedo.max()
    assert np.median(albedo[subject] / hills.albedo[subject]) == pytest.approx(1, abs=0.1)
