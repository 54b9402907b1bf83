"""A large capture, from its files to a surface's files: time for each megapixel, and peak memory."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import Row, apart, peak_mb

from trilume.core.arrays import Box
from trilume.core.captures.capture import Capture
from trilume.core.captures.files.folder import read_capture, save_capture
from trilume.core.devices.simulated.captures import render_capture
from trilume.core.filters import resized
from trilume.core.reconstruction.export.files import save_surface
from trilume.core.reconstruction.surface import reconstruct


def rows(quick: bool) -> Iterator[Row]:
    """The mask is the whole frame, which is the worst case."""
    small, large = [(400, 300), (800, 600)] if quick else [(1600, 1200), (4000, 3000)]
    (baseline, _), (ours, peak) = (apart(_measured, size) for size in (small, large))
    yield Row(
        f"Reconstruct {large[0]}x{large[1]}, for each megapixel",
        ours,
        baseline,
        f"the same at {small[0]}x{small[1]}",
        at_most=1.25,
        peak_mb=peak,
        peak_at_most_mb=3000,
    )


def _measured(size: tuple[int, int]) -> tuple[float, float]:
    head = render_capture(1, size=(400, 300))
    reconstruct(head)  # Loads the compiled kernels.
    with TemporaryDirectory() as work:
        save_capture(_enlarged(head, size), Path(work, "capture"))
        start = time.perf_counter()
        capture = read_capture(Path(work, "capture"))
        save_surface(reconstruct(capture, np.ones(capture.shape, bool)), Path(work, "surface"))
        return 1e9 * (time.perf_counter() - start) / (size[0] * size[1]), peak_mb()


def _enlarged(capture: Capture, size: tuple[int, int]) -> Capture:
    return replace(
        capture,
        frames=np.stack([resized(frame, size) for frame in capture.frames]),
        ambient=None if capture.ambient is None else resized(capture.ambient, size),
        camera=capture.camera and capture.camera.view(Box(0, 0, *capture.shape[::-1]), size),
    )
