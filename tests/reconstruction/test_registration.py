from dataclasses import replace

import numpy as np
import pytest

from trilume.core import render_capture
from trilume.core.arrays import Box
from trilume.core.captures.shading import shading_of
from trilume.core.reconstruction.registration import registered

FACE = Box(60, 50, 136, 160)


@pytest.mark.parametrize("lamps", [3, 8])
def test_still_frames_are_left_as_they_are(lamps):
    shading = shading_of(render_capture(1, lamp_count=lamps)).view(FACE)
    result, moved_px = registered(shading)
    assert result is shading
    assert moved_px < 0.25


@pytest.mark.parametrize("lamps", [3, 4])
def test_a_known_movement_is_undone(lamps):
    whole = shading_of(render_capture(1, lamp_count=lamps))
    shifts = [(2, 0), (-1, 1), (-1, -1), (0, 0)][:lamps]
    moved = np.stack([np.roll(image, shift, (1, 0)) for image, shift in zip(whole.images, shifts, strict=True)])
    still, shaken = whole.view(FACE), replace(whole, images=moved).view(FACE)
    result, moved_px = registered(shaken)
    assert moved_px == pytest.approx(2, abs=0.4)
    assert abs(result.images - still.images).mean() < 0.4 * abs(shaken.images - still.images).mean()
