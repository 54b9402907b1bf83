"""Large captures: 12 megapixels from files to a surface's files, and 96 lights against reading them."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import Row, apart, data_folder, in_turn, peak_mb

from trilume.core import Box, Capture, read_capture, reconstruct, render_capture, resized, save_capture, save_surface


def rows(quick: bool) -> Iterator[Row]:
    """For the megapixels the mask is the whole frame, which is the worst case."""
    size = (800, 600) if quick else (4000, 3000)
    with TemporaryDirectory() as work:
        apart(write_capture, Path(work, "capture"), size)
        seconds, peak = apart(_measured, Path(work))
    # A third of version 0.1.0's 42 s on the machine of docs/results.md.
    yield Row(
        f"Reconstruct {size[0]}x{size[1]}, files to files",
        seconds,
        unit="s",
        at_most=14,
        peak_mb=peak,
        peak_at_most_mb=2000,
    )

    for name in ["ball"] if quick else ["ball", "cat"]:
        folder = data_folder() / "objects" / name
        capture = read_capture(folder)
        solving, reading = in_turn(partial(reconstruct, capture), partial(read_capture, folder), repeats=3)
        yield Row(f"Read and reconstruct the {name}, 96 lights", reading + solving, reading, "reading it", at_most=3)


def write_capture(folder: Path, size: tuple[int, int]) -> None:
    head = render_capture(1, size=(400, 300))
    reconstruct(_enlarged(head, (1200, 900)), np.ones((900, 1200), bool))  # Compiles the kernels.
    save_capture(_enlarged(head, size), folder)


def _measured(work: Path) -> tuple[float, float]:
    start = time.perf_counter()
    capture = read_capture(work / "capture")
    save_surface(reconstruct(capture, np.ones(capture.shape, bool)), work / "surface")
    return time.perf_counter() - start, peak_mb()


def _enlarged(capture: Capture, size: tuple[int, int]) -> Capture:
    return replace(
        capture,
        frames=np.stack([resized(frame, size) for frame in capture.frames]),
        ambient=None if capture.ambient is None else resized(capture.ambient, size),
        camera=capture.camera and capture.camera.view(Box(0, 0, *capture.shape[::-1]), size),
    )
