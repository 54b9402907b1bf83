"""The network's normals, moved towards those of the fitted model as far as the capture deserves.

The network allows for every fault that a rig may have, which costs it a degree or more where there is none. The model
is exact on a clean capture and badly wrong on a rough one. Their errors differ, so between the two a mean beats both.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from trilume.core.arrays import Array, degrees_between, unit
from trilume.core.captures.shading import Shading
from trilume.core.filters import blurred, resized
from trilume.core.reconstruction.normals.flatness import curvedness
from trilume.core.reconstruction.normals.lambertian import Normals, plain_normals
from trilume.core.reconstruction.normals.model_fit.evidence import Evidence, evidence_of
from trilume.core.reconstruction.normals.model_fit.relaxation import Priors, Reflectance, relax
from trilume.core.reconstruction.normals.model_fit.self_calibration.fit import self_calibrated
from trilume.core.reconstruction.normals.sampling import shrunk_to
from trilume.core.reconstruction.normals.strengths import with_guessed_strengths


@dataclass(frozen=True)
class _Parameters:
    """Set on rendered heads p001 to p005, a third of the Yale faces and the first half of the PIE faces."""

    priors: tuple[Priors, ...] = (
        Priors(smooth=256.0, crease=0.08, even=2000.0, mark=0.04, integrable=5000.0, jump=0.09, outlier=9.0),
        Priors(smooth=22.0, crease=0.11, even=500.0, mark=0.056, integrable=1250.0, jump=0.09, outlier=9.0),
        Priors(smooth=2.0, crease=0.16, even=125.0, mark=0.08, integrable=310.0, jump=0.09, outlier=9.0),
    )
    """For full, half and quarter size, where differences between neighbours are larger."""
    on_a_plane: float = 0.02
    """The factor on the priors for a flat subject: its relief and its paint are what is sought."""
    sweeps: int = 30
    most_pixels: int = 50_000
    """A larger subject is fitted at this size, and keeps the network's detail."""
    noise: tuple[float, ...] = (0.015, 0.025, 0.08, 0.2)
    share: tuple[float, ...] = (0.7, 0.5, 0.5, 0)
    """The model's share of the result, by the frames' noise over the albedo."""
    matte: tuple[float, float] = (0.03, 0.08)
    """The summed heights of the specular lobes, over the albedo, between which a surface ceases to be matte."""
    noiseless: tuple[float, float] = (0.008, 0.013)
    least_roughness: float = 0.008
    reach_px: int = 4
    """The model has no share this near to where it is twice as rough as the network's answer, in radians."""


PARAMETERS = _Parameters()


def refined(solved: Normals, shading: Shading, mask: Array, distance_mm: Array | None) -> Normals:
    """`solved` is the network's answer for the same frames and bool mask."""
    p, (small, inside) = PARAMETERS, shrunk_to(shading, mask, PARAMETERS.most_pixels)
    evidence = evidence_of(guessed := with_guessed_strengths(small, inside), inside, distance_mm)
    noise = evidence.conditions.noise / evidence.conditions.albedo
    share = float(np.interp(noise, p.noise, p.share))
    if not share:
        return solved
    curved, start = curvedness(small, inside), resized(solved.normals, small.shape[::-1])
    evidence, reflectance = self_calibrated(evidence, shading.lights.strengths is not None, curved)
    planes = np.concatenate([start.transpose(2, 0, 1), resized(solved.albedo, small.shape[::-1])[None]])
    fitted = cv2.merge(list(_relaxed(planes, evidence, reflectance, p.on_a_plane ** (1 - curved))[:3]))
    # In a highlight several normals fit the same values, and the model breaks into facets that the frames do not show.
    creased = _roughness(fitted, inside) / (_roughness(start, inside) + p.least_roughness)
    kept = blurred(cv2.erode(np.clip(2 - creased, 0, 1), np.ones((2 * p.reach_px + 1,) * 2)), p.reach_px / 2)
    # Without gloss or noise the model is exact. On a plane the network has nothing to go by.
    matte = np.interp(sum(reflectance.lobes), p.matte, (1, 0)) * np.interp(noise, p.noiseless, (1, 0))
    exact = max(float(matte), 1 - curved)
    step = resized((exact + (1 - exact) * share * kept[..., None]) * (fitted - start), shading.shape[::-1])
    apart = np.median(degrees_between(fitted, start)[inside]) * curved if inside.any() else 0
    plain = plain_normals(guessed, distance_mm)
    lighter = 1 + np.float32(matte) * plain.confidence * (plain.albedo / np.maximum(planes[3], 1e-6) - 1)
    albedo = solved.albedo * resized(lighter, shading.shape[::-1])
    return replace(solved, normals=unit(solved.normals + step), albedo=albedo, error_deg=float(apart))


def _roughness(normals: Array, inside: Array) -> Array:
    fine = normals - blurred(normals, 1)
    return np.sqrt(blurred(np.einsum("rci,rci->rc", fine, fine) * inside, 2).clip(0))


def _relaxed(start: Array, evidence: Evidence, reflectance: Reflectance, prior_factor: float) -> Array:
    """Normals and albedo (4, rows, columns), from the smallest size up."""
    pyramid = [evidence]
    while len(pyramid) < len(PARAMETERS.priors):
        pyramid.append(pyramid[-1].halved())
    for level, priors in reversed(list(zip(pyramid, PARAMETERS.priors, strict=True))):
        rows, columns = level.mask.shape
        state = np.array([np.pad(resized(plane, (columns, rows)), 1, "edge") for plane in start])
        np.maximum(state[2:], 1e-3, out=state[2:])
        state[:3] /= np.linalg.norm(state[:3], axis=0)
        weights = {name: prior_factor * getattr(priors, name) for name in ("smooth", "even", "integrable")}
        relax(state.reshape(4, -1), level.grid(), reflectance, priors._replace(**weights), PARAMETERS.sweeps)
        start = np.ascontiguousarray(state[:, 1:-1, 1:-1])
    return start
