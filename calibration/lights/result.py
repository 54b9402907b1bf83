"""The result that every way of finding the lights shares, and the checks that it has to pass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trilume.calibration.report import Report
from trilume.core.arrays import Array, degrees_between, unit
from trilume.core.captures.camera import Camera
from trilume.core.captures.lights import Lights
from trilume.core.devices.profile import Profile
from trilume.core.errors import CalibrationError

# The directions' least singular value over their greatest. Three lamps 30 degrees off axis give 0.41.
_GOOD_SPREAD, _LEAST_SPREAD = 0.15, 0.02
_STEEP_DEG = 55
_UNEQUAL = 3
_TYPICAL_FOCAL = 1.3  # frame heights, for a view 42 degrees high
_SIDES = ("right", "upper right", "top", "upper left", "left", "lower left", "bottom", "lower right")


@dataclass(frozen=True, eq=False)
class LightCalibration:
    """Lights, and how far to trust them."""

    lights: Lights
    report: Report
    distance_mm: float | None = None
    """From the lens to where the directions hold, if known."""
    rough: bool = False

    def applied(self, profile: Profile) -> Profile:
        """`profile` with these lights in place of all that it knew of its lights."""
        if len(self.lights) != profile.lamp_count:
            raise CalibrationError(f"the profile has {profile.lamp_count} lamps, but these are {len(self.lights)}")
        if self.lights.positions_mm is not None and profile.camera is None:
            profile = replace(profile, camera=typical_camera(profile.size), lens_guessed=True)
        return replace(profile, lights=self.lights, distance_mm=self.distance_mm, rough=self.rough)


def typical_camera(size: tuple[int, int]) -> Camera:
    """A common webcam. Near lamps cannot be allowed for without a lens, and a guess beats ignoring them."""
    (width, height), focal = size, _TYPICAL_FOCAL * min(size)
    return Camera(np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]), size=size)


def judged(lights: Lights, findings: Sequence[str] = (), warnings: Sequence[str] = ()) -> Report:
    """A report on lights that can be solved for normals: a line for each, followed by the caller's own."""
    spread = np.linalg.svd(lights.directions, compute_uv=False)
    advice = "place them about 30 degrees off the camera's axis, evenly around it"
    if len(lights) < 3 or spread[2] < _LEAST_SPREAD * spread[0]:
        raise CalibrationError(f"the lamps lie in one plane with the subject, so normals cannot be solved; {advice}")
    cautions = []
    if spread[2] < _GOOD_SPREAD * spread[0]:
        cautions.append(f"The lamps are close together or nearly in a line, which makes noisy normals; {advice}.")
    slants_deg = degrees_between(lights.directions, np.array([0.0, 0, 1]))
    if (slants_deg <= _STEEP_DEG).sum() < 3:
        cautions.append(f"Lamp {slants_deg.argmax() + 1} is so far to the side that it casts long shadows; {advice}.")
    if lights.strengths is not None and lights.strengths.max() > _UNEQUAL * lights.strengths.min():
        cautions.append(f"Lamp {lights.strengths.argmin() + 1} is much weaker than the rest, so its frame is noisy.")
    lines = [_described(lights, lamp, slant_deg) for lamp, slant_deg in enumerate(slants_deg)]
    return Report((*lines, *findings), (*warnings, *cautions))


def directions_from(positions_mm: Array, distance_mm: float) -> Array:
    """The directions of near lamps from the spot on the camera's axis where a face will be."""
    return unit(positions_mm + np.array([0, 0, distance_mm]))


def _described(lights: Lights, lamp: int, slant_deg: float) -> str:
    x, y, _ = lights.directions[lamp]
    side = _SIDES[round(np.degrees(np.arctan2(y, x)) / 45) % 8]
    line = f"Lamp {lamp + 1}: {slant_deg:.0f} degrees off axis, at the {side} of the picture"
    if lights.strengths is not None:
        line += f", strength {lights.strengths[lamp]:.2f}"
    if lights.positions_mm is not None:
        line += ", at ({}, {}, {}) mm".format(*lights.positions_mm[lamp].round().astype(int))
    return line + "."
