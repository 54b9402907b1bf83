"""Find and follow the face in a camera's preview."""

from dataclasses import dataclass

from trilume.core.arrays import Array, Box, quantile
from trilume.core.captures.camera import Camera
from trilume.core.faces.alignment.portrait import srgb_of
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.alignment.supervised_descent import TEXTURE, settled_in
from trilume.core.faces.detection import from_intensity, from_network
from trilume.core.faces.detection.sliding_window import Spot, scan
from trilume.core.faces.model.relighting import texture
from trilume.core.faces.networks.files import has_models
from trilume.core.faces.networks.yunet import landmarks_in
from trilume.core.filters import resized

TURNS = (-32, 0), (-15, 0), (0, 0), (15, 0), (32, 0), (0, -26), (0, 26)
"""The yaw and roll in degrees of the templates that `scripts/fit_preview.py` makes."""


@dataclass(frozen=True)
class PreviewLimits:
    """Tuned on 60 of `portraits`, and on the boards, balls and objects of the other real sets."""

    sure: float = 0.55
    """The `faceness` of a face; no picture without one reached 0.5."""
    followed: float = 0.5
    """That which will do where a face was a moment ago, or where YuNet sees one."""
    spots: int = 8
    size_bonus: float = 0.03
    network_side: int = 320
    network_score: float = 0.8


LIMITS = PreviewLimits()


def detect_face(light: Array, camera: Camera | None = None, near: Pose | None = None) -> Pose | None:
    """The face in a linear grey picture, if there is one. A picture of a face counts.

    `near`, its pose a moment ago, is tried first, which is quicker.
    """
    small, small_lens, scale, lens, _ = picture = from_intensity.Shrunk.of(light, camera)

    def settled(start: Pose) -> tuple[float, Pose]:
        faceness, pose = settled_in(small, start.through(small_lens))
        return faceness, pose.through(lens)

    if near and (again := settled(near))[0] > LIMITS.followed:
        return again[1]
    if has_models() and (rough := _by_network(light, lens)):
        return refined[1] if (refined := settled(rough))[0] > LIMITS.followed else rough
    found = [settled(spot.pose(small_lens)) for spot in spots_in(small, scale)]
    if found and (best := settled(max(found, key=lambda pair: pair[0])[1]))[0] > LIMITS.sure:
        return best[1]
    # Slower, and rougher in pose, but it copes with a face that is half in deep shadow, as YuNet does.
    detections = [] if has_models() else from_intensity.detections_in(picture)
    return detections[0].pose if detections and detections[0].likeness > from_intensity.LIMITS.clear else None


def spots_in(log_image: Array, shrunk: float) -> list[Spot]:
    """Where the templates fit best."""
    templates = {turn: TEXTURE[0].weights[f"template {turn}"] for turn in TURNS}
    return scan(log_image, texture, templates, LIMITS.spots, shrunk, LIMITS.size_bonus)


def _by_network(light: Array, camera: Camera) -> Pose | None:
    scale = min(LIMITS.network_side / max(light.shape), 1)
    small = resized(light, size := (max(round(scale * light.shape[1]), 1), max(round(scale * len(light)), 1)))
    picture, lens = (
        srgb_of(small / (quantile(small[::2, ::2], 0.98) + 1e-4)),
        camera.view(Box(0, 0, *light.shape[::-1]), size),
    )
    faces = [face for face in landmarks_in(picture, LIMITS.network_side) if face.score > LIMITS.network_score]
    poses = [from_network.pose_of(face.points_px, lens).through(camera) for face in faces]
    return min(poses, key=lambda pose: pose.distance_mm, default=None)
