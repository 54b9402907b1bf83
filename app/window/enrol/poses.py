"""The poses that a person is guided through, and when each is right."""

from typing import NamedTuple

from trilume.core.faces import Pose

_TOLERANCE_DEG = 8
_PITCH_TOLERANCE_DEG = 11
_SMALLEST, _LARGEST = 0.18, 0.9
"""The face's height, in frame heights."""


class Target(NamedTuple):
    """Left and right are the person's own, which in a mirror are also the picture's."""

    name: str
    request: str
    yaw_deg: float
    pitch_deg: float


FRONT = Target("Front", "Look straight at the camera", 0, 0)
_LEFT_15 = Target("Left 15°", "Turn a little to your left", 15, 0)
_RIGHT_15 = Target("Right 15°", "Turn a little to your right", -15, 0)
_LEFT_30 = Target("Left 30°", "Turn further to your left", 30, 0)
_RIGHT_30 = Target("Right 30°", "Turn further to your right", -30, 0)
_UP = Target("Up", "Face the camera and lift your chin", 0, 15)
PLANS = {
    1: (FRONT,),
    3: (FRONT, _LEFT_15, _RIGHT_15),
    6: (FRONT, _LEFT_15, _LEFT_30, _RIGHT_15, _RIGHT_30, _UP),
}


def correction(pose: Pose | None, target: Target, frame_size: tuple[int, int]) -> str | None:
    """What the person should change; None once they are where `target` wants them."""
    if pose is None:
        return "Bring your face into the oval"
    box = pose.box
    if box.height < _SMALLEST * frame_size[1]:
        return "Come closer"
    if box.height > _LARGEST * frame_size[1]:
        return "Move back a little"
    if box.within(frame_size[::-1]) != box:
        return "Move to the middle of the picture"
    short_deg, low_deg = target.yaw_deg - pose.yaw_deg, target.pitch_deg - pose.pitch_deg
    if abs(short_deg) > _TOLERANCE_DEG:
        overshot = short_deg * target.yaw_deg < 0
        return "Turn back a little" if overshot else target.request
    if abs(low_deg) > _PITCH_TOLERANCE_DEG:
        return "Lift your chin a little" if low_deg > 0 else "Lower your chin a little"
    return None
