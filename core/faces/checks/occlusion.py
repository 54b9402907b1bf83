"""Find what covers a face, so that it is left out, and say what to take off when too little is left."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from trilume.core.arrays import Array, quantile
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.alignment.supervised_descent import high_passed
from trilume.core.faces.model.fitted import fitted_arrays
from trilume.core.faces.model.grid import COLUMNS, ROWS, X_MM, Y_MM, mean_face
from trilume.core.filters import resized


@dataclass(frozen=True)
class OcclusionLimits:
    """Tuned on generated people, whose coverings are known; checked for false alarms on `york` and `yale`."""

    darkest: float = 0.3
    brightest: float = 2.5
    """What lies outside these multiples of the skin's albedo is frames, dark lenses, hair or a glint."""
    masked: float = 0.39
    """The `mask_score` above which nose and mouth are hidden."""
    dark_lenses: float = 0.45
    """With this share of the eyes' surroundings covered, all of them is left out."""
    least_bare: float = 0.45
    """Of the face."""


LIMITS = OcclusionLimits()
_CELLS = COLUMNS // 4, ROWS // 4


def skin_albedo(face: Face) -> float:
    """That of the nose and the cheeks below the eyes, which hair, glasses and beards leave bare."""
    return max(quantile(face.albedo[_zones()["skin"]], 0.5), 1e-6)


def uncovered(face: Face) -> Array:
    """float32 on the frontal grid: 1 where skin shows, and 0 where something covers it."""
    albedo, eyes = face.albedo / skin_albedo(face), _zones()["eyes"]
    odd = ((albedo < LIMITS.darkest) | (albedo > LIMITS.brightest)) & (face.albedo > 0)
    if odd[eyes].mean() > LIMITS.dark_lenses:
        odd |= _zones()["lenses"]
    return 1 - cv2.dilate(odd.view(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32)


def mask_features(face: Face) -> Array:
    """(cells down, cells across, 3): the fine relief of the face, as `scripts/fit_prior.py` reads masks from it."""
    normals = resized(face.normals, _CELLS)
    normals[..., 2] = 0
    return high_passed(normals, 2)


def mask_score(face: Face) -> float:
    """About 1 where something smooth lies over nose and mouth, and about 0 where they show."""
    weights = fitted_arrays("prior").arrays["mask"]
    return float(weights[:-1] @ mask_features(face).ravel() + weights[-1])


def covering_fault(face: Face) -> str | None:
    """What to take off, if too little of the face is left to tell people apart by."""
    if mask_score(face) > LIMITS.masked:
        return "Your nose and mouth are covered. Take off the mask or scarf."
    bare, region = uncovered(face), mean_face().region
    if np.vdot(bare, region) >= LIMITS.least_bare * region.sum():
        return None
    if bare[_zones()["eyes"]].mean() < 1 - LIMITS.dark_lenses:
        return "Too much of your face is covered. Take off the sunglasses, and push back your hair."
    return "Too much of your face is covered. Take off any hat or scarf, and push back your hair."


@cache
def _zones() -> dict[str, Array]:
    x, y = abs(X_MM), Y_MM
    return {
        "skin": ((x < 45) & (y < -22) & (y > -42)) | ((x < 10) & (y < -5) & (y > -42)),
        "eyes": (x > 14) & (x < 52) & (abs(y + 2) < 13),
        "lenses": ((x > 7) & (y > -24) & (y < 20)) | (abs(y - 6) < 8),
    }
