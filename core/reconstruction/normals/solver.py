"""Normals and albedo from shading, by the trained network, from coarse to fine."""

from dataclasses import dataclass

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.captures.shading import Shading
from trilume.core.filters import resized
from trilume.core.progress import Progress, silent
from trilume.core.reconstruction.lighting import along_rays
from trilume.core.reconstruction.normals.lambertian import Normals as Normals
from trilume.core.reconstruction.normals.lambertian import plain_normals as plain_normals
from trilume.core.reconstruction.normals.network import Answer, Known
from trilume.core.reconstruction.normals.sampling import shrunk_by, shrunk_to
from trilume.core.reconstruction.normals.strengths import with_gains, with_guessed_strengths
from trilume.core.reconstruction.normals.tiles import whole_answer


@dataclass(frozen=True)
class _Parameters:
    overview_pixels: int = 14_000
    """About the largest subject that the network was trained on. It sees a larger one at this size first."""
    growth: float = 3
    """By how much each further pass may be wider than the one before."""
    whole_pixels: int = 50_000
    """It sees a subject of up to this size whole, and a larger one at down to half its width."""
    most_values: int = 1_800_000
    """It sees no more pixels times lights than these. Finer detail comes from least squares."""
    half_sure_deg: float = 11
    """The expected error at which confidence is one half."""


PARAMETERS = _Parameters()


def solve_normals(
    shading: Shading,
    mask: Array | None = None,
    distance_mm: float | Array | None = None,
    progress: Progress = silent,
) -> Normals:
    """Normals of a subject, allowing for gloss, shadow, clipping, bounced light and errors in the lights.

    The network starts from its own answers on smaller copies.

    Parameters
    ----------
    mask : (rows, columns) bool, optional
        The subject. Confidence is 0 outside it.
    distance_mm : float or (rows, columns), optional
        Matters under near lamps; by default it is their working distance.
    """
    p, mask = PARAMETERS, np.ones(shading.shape, bool) if mask is None else np.ascontiguousarray(mask, bool)
    known, answer = Known(shading.lights.strengths is not None), None
    shading = with_guessed_strengths(shading, mask)
    wanted = max(int(np.count_nonzero(mask)) // 4, p.whole_pixels)
    seen, inside = shrunk_to(shading, mask, min(wanted, p.most_values // max(len(shading.lights), 3)))
    for pixels in _sizes_before(int(np.count_nonzero(inside))):
        answer = whole_answer(*shrunk_to(seen, inside, pixels), distance_mm, known, answer)
        seen = seen if known.strengths else with_gains(seen, answer.log_gains)
    solved = normals_of(whole_answer(seen, inside, distance_mm, known, answer, progress), seen, inside)
    return _with_detail(solved, seen, shading, mask)


def quick_normals(shading: Shading, mask: Array, distance_mm: float, side: int = 80) -> Normals:
    """The same from one pass over a copy whose longer `side` has so many pixels. The lamps' strengths are given."""
    seen, inside = shrunk_by(shading, mask, side / max(shading.shape))
    solved = normals_of(whole_answer(seen, inside, distance_mm, Known(strengths=True)), seen, inside)
    return _with_detail(solved, seen, shading, mask)


def normals_of(answer: Answer, shading: Shading, mask: Array) -> Normals:
    """The network's answer in the camera's axes, with its expected error as a confidence."""
    vectors, (log_albedo, log_error), jumps = np.split(answer.maps, [3, 5])
    normals = along_rays(unit(cv2.merge(list(vectors))), shading.camera, back=True)
    doubt = np.exp(2 * (log_error.clip(-9, 9) - np.float32(np.log(np.radians(PARAMETERS.half_sure_deg)))))
    albedo = answer.brightness * np.exp(log_albedo.clip(-9, 9))
    return Normals(normals, albedo, mask / (1 + doubt), 1 / (1 + np.exp(-jumps.clip(-30, 30))))


def _sizes_before(pixels: int) -> list[int]:
    """The pixels of the passes that lead up to one over so many."""
    p = PARAMETERS
    if pixels < 1.5 * p.overview_pixels:
        return []
    steps = int(np.ceil(np.log(pixels / p.overview_pixels) / np.log(p.growth**2)))
    return [int(size) for size in np.geomspace(p.overview_pixels, pixels, steps + 1)[:-1]]


def _with_detail(solved: Normals, small: Shading, whole: Shading, mask: Array) -> Normals:
    """`solved`, enlarged, with what least squares finds in the whole frames and not in the small ones."""
    if small.shape == whole.shape:
        return solved
    size = whole.shape[::-1]
    coarse, fine = (plain_normals(Shading(one.images, one.clipped, small.lights, None)) for one in (small, whole))
    normals, confidence = resized(solved.normals, size), resized(solved.confidence, size) * mask
    detail = np.subtract(fine.normals, resized(coarse.normals, size), out=fine.normals)
    detail *= confidence[..., None]
    normals += detail
    normals /= np.sqrt(np.einsum("rci,rci->rc", normals, normals) + np.float32(1e-12))[..., None]
    # Both are enlarged first: beside a black ground their ratio is huge, and would spread into the subject.
    albedo = resized(solved.albedo, size) * (fine.albedo + 1e-6) / (resized(coarse.albedo, size) + 1e-6)
    return Normals(normals, albedo, confidence, solved.jumps)
