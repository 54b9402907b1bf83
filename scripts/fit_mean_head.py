"""Average the rendered heads that have true depth into assets/mean_head.npz.

Usage: python scripts/fit_mean_head.py DATA/heads
"""

import csv
import sys
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage
from scipy.interpolate import LinearNDInterpolator

from trilume.core.arrays import Array, unit
from trilume.core.captures.files.folder import read_capture
from trilume.core.captures.rig_files.camera_file import read_camera
from trilume.core.captures.shading import shading_of

ORIGIN = (110, 130)
X_MM, Y_MM = np.meshgrid(np.arange(221) - ORIGIN[0], ORIGIN[1] - np.arange(301))
DEPTH_UNITS_PER_MM = 50


def front_view(root: Path, row: dict[str, str]) -> Array:
    """One person's height and relative albedo on the grid, with the eyes level and centred; NaN outside."""
    truth, camera = root / "truth" / row["person"] / "front", read_camera(root / "camera.yml")
    # The median closes the gap between parted lips.
    depth = ndimage.median_filter(cv2.imread(str(truth / "depth.png"), -1) / DEPTH_UNITS_PER_MM, 3)
    normals = cv2.imread(str(truth / "normals.png"))[..., ::-1] / 127.5 - 1
    shading = shading_of(read_capture(root / "captures" / row["person"] / "front", response="linear"))
    albedo = shading.images.sum(0) / np.maximum(np.maximum(normals @ shading.lights.directions.T, 0).sum(-1), 0.6)

    columns, rows = np.array([[float(row[f"{side}_eye_{axis}"]) for side in ("left", "right")] for axis in "xy"])
    eyes = camera.rays(columns, rows) * depth[rows.round().astype(int), columns.round().astype(int), None]
    across = unit(eyes[1] - eyes[0])
    forward = unit(np.cross(across, [0, 1, 0]))
    seen = np.nonzero(depth)
    points = camera.rays(seen[1], seen[0]) * depth[seen][:, None] - eyes.mean(0)
    points = points @ np.array([across, np.cross(forward, across), forward]).T

    view = LinearNDInterpolator(points[:, :2], np.c_[points[:, 2], albedo[seen]])(X_MM, Y_MM)
    hits = np.histogram2d(ORIGIN[1] - points[:, 1], points[:, 0] + ORIGIN[0], [np.arange(n + 1) for n in X_MM.shape])[0]
    view[~ndimage.binary_closing(hits > 0, iterations=3)] = np.nan
    view[..., 0] = np.fmax(view[..., 0], np.where(np.hypot(X_MM, Y_MM + 68) < 28, closed(view[..., 0]), np.nan))
    view[..., 1] /= np.nanmedian(view[(abs(X_MM) < 40) & (abs(Y_MM + 30) < 20), 1])
    return view


def closed(height: Array) -> Array:
    """The height with no slit deeper than a crease."""
    return ndimage.grey_closing(np.nan_to_num(height), (7, 1)) - 2.5


def continued(view: Array) -> Array:
    """The view carried on past its outline, falling away as a head does, so that outlines can be averaged."""
    distance, nearest = ndimage.distance_transform_edt(np.isnan(view[..., 0]), return_indices=True)
    return view[tuple(nearest)] - np.dstack([4 * distance, 0 * distance])


def main(root: Path) -> None:
    rows = csv.DictReader((root / "truth" / "landmarks.csv").read_text().splitlines())
    views = [front_view(root, r) for r in rows if r["capture"] == "front" and (root / "truth" / r["person"]).exists()]
    views += [view[:, ::-1] for view in views]
    mean = np.mean([continued(view) for view in views], 0).astype(np.float32)
    mean[ndimage.gaussian_filter(np.isfinite(views).mean((0, 3)), 2) < 0.6] = np.nan
    target = Path(__file__).parents[1] / "assets" / "mean_head.npz"
    np.savez_compressed(target, height_mm=mean[..., 0], albedo=mean[..., 1], origin=ORIGIN)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
