"""The poses that a person is guided through, and when each is right."""

from dataclasses import dataclass
from typing import NamedTuple

from trilume.core.faces.alignment.pose import Pose


@dataclass(frozen=True)
class _Tolerances:
    """Chosen so that neighbouring poses, 15 degrees apart, are not taken for one another."""

    yaw_deg: float = 8
    pitch_deg: float = 11
    """Wider, since faces differ in the pitch that they show when level."""
    lift_deg: float = 8
    """The least pitch that counts as a lifted chin. Rendered heads show up to 7 when level."""
    slack: float = 1.5
    """How much further off a capture may be: its pose is measured afresh, and the head drifts while the lamps flash."""
    smallest: float = 0.18
    largest: float = 0.9
    """The face's height, in frame heights."""


_TOLERANCES = _Tolerances()


class Target(NamedTuple):
    """Left and right are the person's own, which in a mirror are also the picture's."""

    name: str
    """What the sample is stored under, and what the published experiments call it."""
    title: str
    request: str
    yaw_deg: float
    pitch_deg: float

    def shown_by(self, pose: Pose) -> bool:
        """Whether a capture with the head in `pose` may bear this name."""
        return (
            abs(pose.yaw_deg - self.yaw_deg) <= _TOLERANCES.slack * _TOLERANCES.yaw_deg
            and abs(pose.pitch_deg - self.pitch_deg) <= _TOLERANCES.slack * _TOLERANCES.pitch_deg
            and not _too_level(pose, self)
        )


TARGETS = {
    target.name: target
    for target in (
        Target("front", "Front", "Look straight at the camera", 0, 0),
        Target("left15", "Left 15°", "Turn a little to your left", 15, 0),
        Target("left30", "Left 30°", "Turn further to your left", 30, 0),
        Target("right15", "Right 15°", "Turn a little to your right", -15, 0),
        Target("right30", "Right 30°", "Turn further to your right", -30, 0),
        Target("up", "Up", "Face the camera and lift your chin", 0, 15),
    )
}
PLANS = {
    1: (TARGETS["front"],),
    3: (TARGETS["front"], TARGETS["left15"], TARGETS["right15"]),
    6: tuple(TARGETS.values()),
}
"""By the number of poses. The six are those of Chen, Tseng and Chen."""


def correction(pose: Pose | None, target: Target, frame_size: tuple[int, int]) -> str | None:
    """What the person should change; None once they are where `target` wants them."""
    if pose is None:
        return "Bring your face into the oval"
    box = pose.box
    if box.height < _TOLERANCES.smallest * frame_size[1]:
        return "Come closer"
    if box.height > _TOLERANCES.largest * frame_size[1]:
        return "Move back a little"
    if box.within(frame_size[::-1]) != box:
        return "Move to the middle of the picture"
    short_deg, low_deg = target.yaw_deg - pose.yaw_deg, target.pitch_deg - pose.pitch_deg
    if abs(short_deg) > _TOLERANCES.yaw_deg:
        overshot = short_deg * target.yaw_deg < 0
        return "Turn back a little" if overshot else target.request
    if abs(low_deg) > _TOLERANCES.pitch_deg or _too_level(pose, target):
        return "Lift your chin a little" if low_deg > 0 else "Lower your chin a little"
    return None


def _too_level(pose: Pose, target: Target) -> bool:
    return target.pitch_deg > 0 and pose.pitch_deg < _TOLERANCES.lift_deg
