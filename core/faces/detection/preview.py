"""The face in one frame of a camera's preview, by whichever detector sees it."""

from trilume.core.arrays import Array, quantile
from trilume.core.captures.camera import Camera
from trilume.core.faces.alignment.portrait import srgb_of
from trilume.core.faces.alignment.pose import Pose, lens_of
from trilume.core.faces.detection import from_network
from trilume.core.faces.detection.from_intensity import LIMITS, detections_in, followed
from trilume.core.faces.networks.files import has_models
from trilume.core.faces.networks.yunet import landmarks_in

_SIDE, _SURE_SCORE = 320, 0.8


def detect_face(light: Array, camera: Camera | None = None, near: Pose | None = None) -> Pose | None:
    """The face in a linear grey picture, if there is one. A picture of a face counts.

    `near`, its pose a moment ago, is tried first: that is quicker, and surer for a turned head.
    """
    if near and (again := followed(light, near)) and again.likeness > LIMITS.followed:
        return again.pose
    if has_models() and (rough := _by_network(light, camera)):
        refined = followed(light, rough)
        return refined.pose if refined and refined.likeness > LIMITS.usable else rough
    detections = detections_in(light, camera)
    return detections[0].pose if detections and detections[0].likeness > LIMITS.clear else None


def _by_network(light: Array, camera: Camera | None) -> Pose | None:
    picture = srgb_of(light / (quantile(light[::4, ::4], 0.98) + 1e-4))
    faces = [face.points_px for face in landmarks_in(picture, _SIDE) if face.score > _SURE_SCORE]
    poses = [from_network.pose_of(points, lens_of(camera, light.shape)) for points in faces]
    return min(poses, key=lambda pose: pose.distance_mm, default=None)
