"""A surface seen from any side. It is drawn here and not by OpenGL, which remote desktops often lack."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import sparse

from trilume.core.arrays import Array
from trilume.core.kernels import kernel
from trilume.core.reconstruction import surface_mesh
from trilume.core.triangles import rasterise
from trilume.core.workflows.viewing.maps import ScanMaps, lit

_MOST_VERTICES = 160_000
_RIM_SMOOTHING = 12
_FILL = 0.86
_HEADLAMP = np.array([-0.3, 0.35, 0.9])
_BACK = 62, 66, 74


@dataclass(frozen=True)
class Turn:
    """How the surface is held."""

    yaw_deg: float = 25
    """Positive: its front faces the right of the screen."""
    pitch_deg: float = 5
    zoom: float = 1
    shift: tuple[float, float] = (0, 0)
    """Right and down, in screen heights."""

    @property
    def rotation(self) -> Array:
        """From the surface's axes to the screen's."""
        pitch, yaw = (cv2.Rodrigues(turn)[0] for turn in np.radians([(-self.pitch_deg, 0, 0), (0, self.yaw_deg, 0)]))
        return pitch @ yaw


class Turntable:
    """A mesh of modest size that wears the normals and albedo at their full resolution."""

    def __init__(self, maps: ScanMaps) -> None:
        mesh = surface_mesh(maps.surface, most_vertices=_MOST_VERTICES)
        self._maps, self._triangles = maps, mesh.triangles.astype(np.uint32)
        self._backs = self._triangles[:, ::-1].copy()
        both = _with_smooth_rim(np.c_[mesh.vertices, mesh.pixels].astype(np.float32), mesh.triangles)
        self._vertices, self._pixels = both[None, :, :3].copy(), both[:, 3:].copy()
        self._extent = np.ptp(cv2.transform(self._vertices, Turn().rotation)[0, :, :2], axis=0)
        self._pixel_size = float(np.ptp(both[:, :2], axis=0).max() / np.ptp(self._pixels, axis=0).max())

    def picture(self, turn: Turn, size: tuple[int, int], textured: bool, samples: float = 1) -> tuple[Array, Array]:
        """Premultiplied RGBA of about `size`, and the column and row of the maps that each sample shows.

        With `samples` across a pixel above 1, edges are smooth; below 1, the picture is smaller and quicker.
        """
        width, height = fine = max(round(size[0] * samples), 1), max(round(size[1] * samples), 1)
        scale = turn.zoom * _FILL * float((fine / np.maximum(self._extent, 1e-9)).min())
        middle = width / 2 + turn.shift[0] * height, height / 2 + turn.shift[1] * height, 0
        projected = cv2.transform(self._vertices, np.c_[scale * turn.rotation * [[1], [-1], [-1]], middle])[0]
        depth, seen = np.full((height, width), 1e9, np.float32), np.full((height, width), -1, np.int32)
        rasterise(projected, self._triangles, 0, depth, seen)
        rasterise(projected, self._backs, len(self._triangles), depth, seen)
        pixels = _pixels_seen(projected, self._triangles, self._pixels, seen)

        normals, step = self._maps.normals.level(scale * self._pixel_size)
        places = pixels if step == 1 else (pixels - (step - 1) / 2) / step

        def worn(texture: Array) -> Array:
            return cv2.remap(texture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

        albedo = self._maps.albedo if textured else None
        colours = worn(albedo.level(scale * self._pixel_size)[0]) if albedo else None
        image = cv2.cvtColor(lit(worn(normals), _HEADLAMP @ turn.rotation, colours), cv2.COLOR_RGB2RGBA)
        packed = image.view(np.uint32)[..., 0]
        np.copyto(packed, np.array([*_BACK, 255], np.uint8).view(np.uint32), where=seen >= len(self._triangles))
        np.copyto(packed, 0, where=seen < 0)
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA) if samples > 1 else image, pixels


def _with_smooth_rim(values: Array, triangles: Array) -> Array:
    """Values of the vertices, averaged along the mesh's edge, which is a staircase of pixels."""
    count = len(values)
    edges = sparse.csr_array(
        (np.ones(triangles.size, np.float32), (triangles.ravel(), triangles[:, [1, 2, 0]].ravel())), (count, count)
    )
    rim = abs(edges - edges.T)
    on_rim = np.flatnonzero(rim.sum(1))
    rim = rim[on_rim][:, on_rim]
    for _ in range(_RIM_SMOOTHING):
        values[on_rim] = (values[on_rim] + 2 * (rim @ values[on_rim]) / rim.sum(1)[:, None]) / 3
    return values


@kernel
def _pixels_seen(projected: Array, triangles: Array, pixels: Array, seen: Array) -> Array:
    places = np.full((*seen.shape, 2), -9, np.float32)
    for row in range(seen.shape[0]):
        for column in range(seen.shape[1]):
            t = seen[row, column]
            if 0 <= t < len(triangles):
                i, j, k = triangles[t, 0], triangles[t, 1], triangles[t, 2]
                x, y = column - projected[i, 0], row - projected[i, 1]
                ax, ay = projected[j, 0] - projected[i, 0], projected[j, 1] - projected[i, 1]
                bx, by = projected[k, 0] - projected[i, 0], projected[k, 1] - projected[i, 1]
                a, b = (x * by - y * bx) / (ax * by - ay * bx), (y * ax - x * ay) / (ax * by - ay * bx)
                for n in range(2):
                    places[row, column, n] = (1 - a - b) * pixels[i, n] + a * pixels[j, n] + b * pixels[k, n]
    return places
