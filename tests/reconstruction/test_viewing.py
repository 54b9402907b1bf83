"""The viewer's pictures and measurements, on surfaces whose answers are known."""

import numpy as np
import pytest

from trilume.core.reconstruction import Surface
from trilume.core.workflows import Pyramid, Turn, Turntable, Viewport, contour_interval, contoured, maps_of, section_of


def ramp(rows=120, columns=200, slope=0.5):
    """A plane that comes nearer towards the right, with a red left half and a blue right one."""
    depth = np.tile(slope * np.arange(columns, dtype=np.float32)[::-1], (rows, 1))
    normals = np.full((rows, columns, 3), np.array([-slope, 0, 1]) / np.hypot(slope, 1), np.float32)
    colour = np.where(np.arange(columns)[:, None] < columns / 2, (0.8, 0.1, 0.1), (0.1, 0.1, 0.8))
    ones = np.ones_like(depth)
    return Surface(normals, ones, depth, ones, None, np.tile(colour.astype(np.float32), (rows, 1, 1)))


@pytest.mark.parametrize("scale", [0.07, 0.3, 1, 5])
def test_a_place_is_shown_where_the_viewport_says_at_any_zoom(scale):
    places = np.dstack(np.meshgrid(np.arange(1501), np.arange(1003))).astype(np.float32)
    viewport = Viewport((61, 40), (700.3, 480.6), scale)
    spots = np.dstack(np.meshgrid(np.arange(61), np.arange(40)))
    assert np.abs(Pyramid(places).seen(viewport) - viewport.to_map(spots)).max() < 0.05 / min(scale, 1)


def test_distances_on_a_plane_in_either_unit():
    maps, ends = maps_of(ramp()), np.array([(20.0, 30), (100, 90)])
    section = section_of(maps, ends)
    assert (section.distance, section.along[-1], section.rise) == pytest.approx((np.hypot(100, 40), 100, 40))
    assert section.over_surface == pytest.approx(section.distance, rel=0.01)
    steep = section_of(maps_of(ramp(slope=3)), np.array([(20.0, 10), (40, 110)]))
    assert steep.over_surface == pytest.approx(steep.distance, rel=0.001)
    tenth = maps.rescaled(maps.surface.scaled(0.1, "width"))
    assert section_of(tenth, ends).heights[-1] == pytest.approx(5, abs=0.06)
    assert "height 5.00 mm" in tenth.value_at(100, 90)
    assert tenth.value_at(-3, 90) == ""
    assert section_of(maps, ends[[0, 0]]).distance == 0


def test_contours_fall_on_round_heights():
    assert [contour_interval(relief) for relief in (19, 21, 99, 0.3)] == pytest.approx([1, 2, 5, 0.02])
    levels = np.tile(np.arange(100, dtype=np.float32) / 20 + 0.5, (8, 1))
    picture = contoured(np.full((8, 100, 3), 200, np.uint8), levels)
    assert np.flatnonzero(picture[4, :, 0] < 150).tolist() == [10, 30, 50, 70, 90]


def test_the_turntable_foreshortens_wears_the_colours_and_has_smooth_edges():
    table = Turntable(maps_of(ramp(slope=0)))
    (ahead, pixels), (turned, _), (behind, _) = (
        table.picture(Turn(yaw, 0), (300, 200), True, 2) for yaw in (0, 60, 180)
    )
    assert turned[..., 3].sum() / ahead[..., 3].sum() == pytest.approx(0.5, abs=0.01)
    assert (ahead[100, 100, :3].argmax(), ahead[100, 200, :3].argmax()) == (0, 2)
    assert pixels[200, 300] == pytest.approx((99.5, 59.5), abs=0.6)
    assert np.ptp(behind[100, 100, :3]) < 20
    tilted = table.picture(Turn(30, 30), (300, 200), True, 2)[0][..., 3]
    assert ((tilted > 0) & (tilted < 255)).sum() > 150
