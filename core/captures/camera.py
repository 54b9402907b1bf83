"""The geometry of a camera."""

from dataclasses import dataclass, field

import numpy as np

from trilume.core.arrays import Array, Box


@dataclass(frozen=True, eq=False)
class Camera:
    """OpenCV's camera model. `size` is the (width, height) that it was calibrated at, where known."""

    matrix: Array
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    size: tuple[int, int] | None = None

    @property
    def focal_px(self) -> float:
        """The mean of the two focal lengths."""
        return float(self.matrix[0, 0] + self.matrix[1, 1]) / 2

    def view(self, box: Box, size: tuple[int, int]) -> "Camera":
        """The camera that sees only `box`, resampled to `size` (width, height)."""
        sx, sy = size[0] / box.width, size[1] / box.height
        change = np.array([[sx, 0, (0.5 - box.left) * sx - 0.5], [0, sy, (0.5 - box.top) * sy - 0.5], [0, 0, 1]])
        return Camera(change @ self.matrix, self.distortion, size)

    def slopes(self, columns: Array, rows: Array) -> tuple[Array, Array]:
        """The x of the rays through some undistorted columns, and the y of those through some rows."""
        (across, _, middle_column), (_, down, middle_row), _ = self.matrix.tolist()
        return (columns - middle_column) / across, (middle_row - rows) / down

    def rays(self, columns: Array, rows: Array) -> Array:
        """The point at depth 1 behind each undistorted pixel: x right, y up, z = -1."""
        x, y = self.slopes(columns, rows)
        rays = np.empty((*np.broadcast(x, y).shape, 3), np.result_type(x, y))
        rays[..., 0], rays[..., 1], rays[..., 2] = x, y, -1
        return rays


def ray_slopes(camera: Camera | None, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """float32 x of the rays through each column, and y of those through each row; zeros in an orthographic view."""
    rows, columns = (np.arange(side, dtype=np.float32) for side in shape)
    if camera is None:
        return 0 * columns, 0 * rows
    return camera.slopes(columns, rows)
