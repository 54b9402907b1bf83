"""The face in a range image or a mesh, on the same frontal grid as the face in a capture.

The scan is drawn as plaster under three lights, so that the detector for captures can find the face. That gives only a
first pose. The shape is the scan's own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from trilume.core.arrays import Array, Box, unit
from trilume.core.captures.camera import Camera
from trilume.core.captures.range_scans import RangeImage, RangeMesh, RangeScan
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.examination import Examination, examine
from trilume.core.faces.model.grid import COLUMNS, ROWS, STEP_MM, X_MM, Y_MM, mean_face, normals_of, points_of
from trilume.core.filters import blurred
from trilume.core.recognition.methods.published.images import ScannedFace
from trilume.core.reconstruction.plaster import plaster_capture
from trilume.core.triangles import rasterise

# The ways in which scanners and modelling programs place a face, as the rows x, y and z of a view from its front.
_PLACEMENTS = (
    *(np.diag(signs) for signs in [(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]),
    np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
)


@dataclass(frozen=True)
class _Parameters:
    """Chosen, not fitted."""

    longest_side: int = 400
    cloud_step_px: float = 1.5
    usual_slope: float = 0.6
    """The median slope of a face, which gives a first guess at the unit of an orthographic range image."""
    jump: float = 6
    """Neighbours that are this many pixel widths apart in depth are not joined."""
    good_misfit_mm: float = 2.5
    worst_misfit_mm: float = 6
    """Median distances from the mean face. Within the first no other view is tried; beyond the second it is no face."""
    outlier_mm: float = 3
    icp_rounds: int = 12


PARAMETERS = _Parameters()


class _View(NamedTuple):
    """float32 distances, NaN for no surface. Without a camera they are in pixel widths, if `true_scale`."""

    depth: Array
    camera: Camera | None
    true_scale: bool = True


def examine_scan(scan: RangeScan) -> Examination | None:
    """The face in a range image or mesh, brought to the mean face's pose and size; None if there is none."""
    best, least_mm = None, PARAMETERS.worst_misfit_mm
    for view in _mesh_views(scan) if isinstance(scan, RangeMesh) else _image_views(scan):
        found = _found(view)
        for _ in range(0 if view.true_scale else 2):
            if found and found.face:
                view = view._replace(depth=view.depth / _depth_scale(view, found.face.pose))
                found = _found(view)
        if found and found.face and (fit := _on_grid(view, found.face.pose)) and fit[1] < least_mm:
            best, least_mm = ScannedFace(found.source, fit[0], normals=_normals(view)), fit[1]
        if least_mm < PARAMETERS.good_misfit_mm:
            break
    return best


def _found(view: _View) -> Examination | None:
    found = examine(plaster_capture(_normals(view), view.camera))
    return found if found.face else None


def _image_views(image: RangeImage) -> Iterator[_View]:
    depth: Array = np.asarray(image.depth, np.float32)
    camera = image.camera
    if camera and camera.distortion.any():
        columns, rows = cv2.initUndistortRectifyMap(
            camera.matrix, camera.distortion, np.eye(3), camera.matrix, depth.shape[::-1], cv2.CV_32FC1
        )
        depth, camera = cv2.remap(depth, columns, rows, cv2.INTER_NEAREST, borderValue=np.nan), Camera(camera.matrix)
    box = Box(*cv2.boundingRect(np.isfinite(depth).view(np.uint8)))
    # The face may be a small part of a room, so a large image keeps twice the pixels that a mesh gets.
    scale = min(2 * PARAMETERS.longest_side / max(box.width, box.height), 1)
    size = max(round(box.width * scale), 2), max(round(box.height * scale), 2)
    depth = _smoothed(cv2.resize(depth[box.slices], size, interpolation=cv2.INTER_NEAREST_EXACT))
    # The detector needs some room round a face.
    margin = max(size) // 8
    depth = np.pad(depth, margin, constant_values=np.nan)
    if camera:
        matrix = camera.view(box, size).matrix + np.outer([margin, margin, 0], [0, 0, 1])
        yield _View(depth, Camera(matrix))
        return
    slopes = np.hypot(*np.gradient(depth))
    if (slopes > 0).any():
        depth = (depth - np.nanmedian(depth)) * np.float32(PARAMETERS.usual_slope / np.median(slopes[slopes > 0]))
        yield from (_View(depth * np.float32(factor), None, False) for factor in (1, -1, 0.3, -0.3))


def _mesh_views(mesh: RangeMesh) -> Iterator[_View]:
    side = PARAMETERS.longest_side
    for placement in _PLACEMENTS:
        points = mesh.vertices @ (placement.T * (1, -1, -1))
        low, high = np.nanquantile(points, (0.002, 0.998), axis=0)
        projected = (points - (low + high) / 2) * (0.85 * side / max(*(high - low)[:2], 1e-12)) + side / 2
        triangles = _joined(projected[:, :2]) if mesh.triangles is None else mesh.triangles
        yield _View(_smoothed(_drawn(projected, triangles, (side, side))), None)


def _joined(points: Array) -> Array:
    """The triangles between neighbours in a cloud of (points, 2)."""
    from scipy.spatial import Delaunay

    # Points that are closer than the picture's pixels add nothing to it, and a scanner may give a million.
    kept = np.unique(np.floor(points / PARAMETERS.cloud_step_px) @ (1, 1j), return_index=True)[1]
    triangles = kept[Delaunay(points[kept], qhull_options="QJ").simplices]
    longest = np.linalg.norm(points[triangles] - points[np.roll(triangles, 1, 1)], axis=2).max(1)
    return triangles[longest < 5 * np.median(longest)]


def _drawn(projected: Array, triangles: Array, shape: tuple[int, int]) -> Array:
    """The nearest depth at each pixel, from vertices (column, row, depth) and triangles of either winding."""
    depth, both = np.full(shape, np.inf, np.float32), np.concatenate([triangles, triangles[:, ::-1]], dtype=np.int32)
    rasterise(np.ascontiguousarray(projected, np.float32), both, 0, depth, np.empty(shape, np.int32))
    return np.where(np.isinf(depth), np.float32(np.nan), depth)


def _smoothed(depth: Array) -> Array:
    """Without spikes, pinholes, and the steps that rounding leaves."""
    known = np.isfinite(depth).astype(np.float32)
    weight = blurred(known, 1.5)
    filled = np.where(known, depth, blurred(np.nan_to_num(depth), 1.5) / np.maximum(weight, 1e-6))
    inside = ((known > 0) | (weight > 0.6)).astype(np.float32)
    smooth = blurred(cv2.medianBlur(filled, 3) * inside, 0.8) / np.maximum(blurred(inside, 0.8), 1e-6)
    return np.where(inside, smooth, np.float32(np.nan))


def _points(depth: Array, camera: Camera | None) -> Array:
    rows, columns = np.mgrid[: depth.shape[0], : depth.shape[1]].astype(np.float32)
    return camera.rays(columns, rows) * depth[..., None] if camera else np.dstack([columns, -rows, -depth])


def _normals(view: _View) -> Array:
    down, across = np.gradient(_points(view.depth, view.camera), axis=(0, 1))
    return unit(np.cross(down, across)).astype(np.float32)


def _against_mean(view: _View, pose: Pose) -> tuple[Array, Array]:
    """For the middle of the mean face in this pose: its points in the camera's axes, in mm, and the scan's depth."""
    points = points_of(mean_face().height_mm)
    seen = cv2.remap(view.depth, pose.project(points), None, cv2.INTER_LINEAR, borderValue=np.nan)
    middle = np.isfinite(seen) & (np.abs(X_MM) < 42) & (mean_face().region == 1)
    return points[middle] @ pose.rotation.T + pose.position_mm, seen[middle]


def _depth_scale(view: _View, pose: Pose) -> np.float32:
    """How many times deeper the face is than the mean face, apart from a slope."""
    points, seen = _against_mean(view, pose)
    design = np.c_[-points[:, 2] * pose.pixels_per_mm, points[:, :2], np.ones(len(seen))]
    return np.float32(np.clip(np.linalg.lstsq(design, seen, rcond=None)[0][0], 0.2, 5))


def _on_grid(view: _View, pose: Pose) -> tuple[Face, float] | None:
    """The face, and its median distance from the mean face in mm."""
    mean, (expected, seen) = mean_face(), _against_mean(view, pose)
    if len(seen) < 0.1 * mean.region.sum():
        return None
    if view.camera:
        depth_mm = view.depth * np.median(-expected[:, 2] / seen)
    else:
        depth_mm = view.depth / pose.pixels_per_mm
        depth_mm += np.median(-expected[:, 2] - seen / pose.pixels_per_mm)
    box = pose.grown(20).within(depth_mm.shape)
    points = (_points(depth_mm, pose.camera)[box.slices].reshape(-1, 3) - pose.position_mm) @ pose.rotation
    points, misfit_mm = _registered(points)
    if not misfit_mm < PARAMETERS.worst_misfit_mm:
        return None
    number = np.arange(len(points)).reshape(box.height, box.width)
    a, b, c, d = number[:-1, :-1], number[:-1, 1:], number[1:, :-1], number[1:, 1:]
    triangles = np.concatenate([np.dstack(corners).reshape(-1, 3) for corners in ((a, c, b), (b, c, d))])
    joined = np.ptp(depth_mm[box.slices].ravel()[triangles], axis=1) < PARAMETERS.jump / pose.pixels_per_mm
    relief = -_drawn(np.c_[_cells(points), -points[:, 2]], triangles[joined], (ROWS, COLUMNS)) - mean.height_mm
    seen = np.isfinite(relief).astype(np.float32)
    # What a turned head hides is taken from its other side, and what is missing there too from round the gap.
    relief = np.where(seen, relief, relief[:, ::-1])
    around = blurred(np.nan_to_num(relief), 4) / (blurred(np.isfinite(relief).astype(np.float32), 4) + 0.01)
    height = mean.height_mm + np.where(np.isfinite(relief), relief, around)
    return Face(pose, normals_of(height, STEP_MM), np.full_like(height, 0.5), -height, seen * mean.region), misfit_mm


def _cells(points_mm: Array) -> Array:
    """(points, 2): the column and row on the frontal grid."""
    return (points_mm[:, :2] - (X_MM[0, 0], Y_MM[0, 0])) / (STEP_MM, -STEP_MM)


def _registered(points_mm: Array) -> tuple[Array, float]:
    """(points, 3) turned, moved and scaled onto the mean face by point-to-plane ICP, and their median distance."""
    mean, p = mean_face(), PARAMETERS
    maps = np.dstack([mean.normals, mean.height_mm, mean.region**2]).astype(np.float32)
    sample = np.flatnonzero(np.isfinite(points_mm[:, 2]))
    sample = sample[:: len(sample) // 6000 | 1]
    for _ in range(p.icp_rounds):
        points = points_mm[sample]
        under = cv2.remap(maps, _cells(points)[None].astype(np.float32), None, cv2.INTER_LINEAR)[0]
        normals, gaps = under[:, :3], (under[:, 3] - points[:, 2]) * under[:, 2]
        weights = under[:, 4] * under[:, 2].clip(0) / np.sqrt(1 + (gaps / p.outlier_mm) ** 2)
        design = np.c_[np.cross(points, normals), normals, (points * normals).sum(1)]
        step = np.linalg.lstsq(design * weights[:, None], gaps * weights, rcond=None)[0]
        points_mm = (1 + step[6]) * points_mm @ cv2.Rodrigues(step[:3])[0].T + step[3:6]
    on_face = under[:, 4] > 0.5
    return points_mm, float(np.median(np.abs(gaps[on_face]))) if on_face.any() else np.inf
