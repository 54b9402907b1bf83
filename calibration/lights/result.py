"""The result that every way of finding the lights shares, and the checks that it has to pass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trilume.calibration.lights.parameters import LAYOUT
from trilume.calibration.report import QualityReport
from trilume.core.arrays import Array, degrees_between, roundness, unit
from trilume.core.captures.camera import Camera
from trilume.core.captures.lights import Lights
from trilume.core.captures.rig_files.camera_file import fitted
from trilume.core.devices.profile import Profile, Unknown
from trilume.core.errors import CalibrationError

USUAL_DISTANCE_MM = 550.0
_SIDES = ("right", "upper right", "top", "upper left", "left", "lower left", "bottom", "lower right")


@dataclass(frozen=True, eq=False)
class LightCalibration:
    """Lights, and how far to trust them."""

    lights: Lights
    report: QualityReport
    distance_mm: float | None = None
    """From the lens to where the directions hold, if known."""
    rough: bool = False
    unknowns: tuple[Unknown, ...] = ()
    """What is left for a rig's test scan to estimate."""
    ball_mm: Array | None = None
    """While the lamps' ranges are unknown, where the ball stood."""
    guessed_camera: Camera | None = None
    """For want of a calibrated lens, the one that these lights go with."""
    baseline_deg: Array | None = None
    """See `Profile.baseline_deg`; only a test scan gives it."""

    def applied(self, profile: Profile) -> Profile:
        """`profile` with these lights in place of all that it knew of its lights."""
        if len(self.lights) != profile.lamp_count:
            raise CalibrationError(f"the profile has {profile.lamp_count} lamps, but these are {len(self.lights)}")
        if profile.measured_camera is None:
            guess = fitted(self.guessed_camera or lens_of(profile), profile.size[::-1])
            profile = replace(profile, camera=guess, lens_guessed=True)
        return replace(
            profile,
            lights=self.lights,
            distance_mm=self.distance_mm,
            rough=self.rough,
            unknowns=tuple(each for each in self.unknowns if each != "focal_length" or profile.lens_guessed),
            ball_mm=self.ball_mm,
            baseline_deg=self.baseline_deg,
        )


def typical_camera(size: tuple[int, int]) -> Camera:
    """A common webcam. Near lamps cannot be allowed for without a lens, and a guess beats ignoring them."""
    (width, height), focal = size, LAYOUT.typical_focal * min(size)
    return Camera(np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]), size=size)


def lens_of(profile: Profile) -> Camera:
    """The profile's camera, or a typical one."""
    return profile.camera or typical_camera(profile.size)


def spot_of(profile: Profile) -> Array:
    """Where the profile's directions were taken, in mm from the lens."""
    return np.array([0, 0, -(profile.distance_mm or USUAL_DISTANCE_MM)]) if profile.ball_mm is None else profile.ball_mm


def zoomed(camera: Camera, factor: float) -> Camera:
    """The camera with its focal length multiplied."""
    return replace(camera, matrix=camera.matrix * [factor, factor, 1])


def level_with_lens(distant: Lights, spot_mm: Array, nearness: float = 1) -> Lights:
    """Near lamps that look like `distant` from `spot_mm`. They stand in the plane of the lens, as on most rigs, or
    `nearness` times as near. The strengths become those from equal distances, with a mean of 1.
    """
    ranges_mm = -spot_mm[2] / np.maximum(distant.directions[:, 2], LAYOUT.least_forward) / nearness
    positions_mm = spot_mm + distant.directions * ranges_mm[:, None]
    strengths = None if distant.strengths is None else relative(distant.strengths * ranges_mm**2)
    return Lights(directions_from(positions_mm, -spot_mm[2]), strengths, positions_mm, distant.flat_field)


def relative(strengths: Array) -> Array:
    """Strengths with a mean of 1."""
    return strengths / strengths.mean()


def judged(lights: Lights, findings: Sequence[str] = (), warnings: Sequence[str] = ()) -> QualityReport:
    """A report on lights that can be solved for normals: a line for each, followed by the caller's own."""
    spread = roundness(lights.directions)
    advice = "place them about 30 degrees off the camera's axis, evenly around it"
    if len(lights) < 3 or spread < LAYOUT.least_spread:
        raise CalibrationError(f"the lamps lie in one plane with the subject, so normals cannot be solved; {advice}")
    cautions = []
    if spread < LAYOUT.good_spread:
        cautions.append(f"The lamps are close together or nearly in a line, which makes noisy normals; {advice}.")
    slants_deg = degrees_between(lights.directions, np.array([0.0, 0, 1]))
    if (slants_deg <= LAYOUT.steep_deg).sum() < 3:
        cautions.append(f"Lamp {slants_deg.argmax() + 1} is so far to the side that it casts long shadows; {advice}.")
    if lights.strengths is not None and lights.strengths.max() > LAYOUT.unequal * lights.strengths.min():
        cautions.append(f"Lamp {lights.strengths.argmin() + 1} is much weaker than the rest, so its frame is noisy.")
    lines = [_described(lights, lamp, slant_deg) for lamp, slant_deg in enumerate(slants_deg)]
    return QualityReport((*lines, *findings), (*warnings, *cautions))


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
