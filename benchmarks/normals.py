"""The plain solve against one matrix product over the same pixels, and the solve that recognition uses."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Row, in_turn

from trilume.core.arrays import Box
from trilume.core.captures.shading import shading_of
from trilume.core.devices.simulated.captures import render_capture
from trilume.core.reconstruction.normals.solver import plain_normals, quick_normals


def rows(quick: bool) -> Iterator[Row]:
    """At a few frame sizes."""
    head = shading_of(render_capture(1))
    inverse = np.linalg.inv(head.lights.directions).astype(np.float32)
    for side in (256,) if quick else (256, 554, 1500, 3464):
        shading = head.view(Box(0, 0, 256, 256), side / 256)
        product = partial(np.matmul, inverse, shading.images.reshape(3, -1))
        ours, baseline = in_turn(partial(plain_normals, shading), product, repeats=41 if side < 1000 else 7)
        yield Row(f"Plain normals, {side}x{side}", ours, baseline, "one float32 matrix product", at_most=2)
    face = head.view(Box(53, 43, 150, 170))
    yield Row(
        "Normals for recognition, 150x170", *in_turn(partial(quick_normals, face, np.ones(face.shape, bool), 560))
    )
