"""A face as one vector: wavelet approximations of how its normals, depth and albedo differ from the mean face."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.faces.alignment.frontalise import Face, completed
from trilume.core.faces.model.grid import COLUMNS, ROWS, mean_face
from trilume.core.filters import blurred, resized
from trilume.core.recognition.methods.default.prior import Whitener, prior
from trilume.core.recognition.methods.wavelets import subbands

_BAND = ROWS // 4, COLUMNS // 4
_SIZE = _BAND[0] * _BAND[1]
CUES = {"normals": slice(0, 2 * _SIZE), "depth": slice(2 * _SIZE, 3 * _SIZE), "albedo": slice(3 * _SIZE, 4 * _SIZE)}
"""Where each cue lies in a signature; each part has length one."""
KEY_LENGTH = 256

_MIRROR = np.array([-1, 1, 1, 1], np.float32)
# Per channel, the inverse of the difference beyond which more counts for little: glasses or a beard cannot take over.
_GAINS = np.array([6, 6, 0.1, 8], np.float32)


def features_of(face: Face) -> dict[str, Array]:
    """Each cue before whitening."""
    # Confidence dips in rings around highlights, most on dark skin, and those move with the pose. Normals there are
    # still good, so only what is nearly unknown is weighted down.
    mean, seen = mean_face(), np.minimum(4 * face.confidence, 1)
    weight = seen[..., None]
    floor = 0.1 * np.vdot(face.albedo, seen) / (seen.sum() + 1e-6) + 1e-6
    albedo = np.log((np.maximum(face.albedo, 0) + np.float32(floor)) / mean.albedo)
    maps = np.dstack([face.normals[..., :2] - mean.normals[..., :2], -face.depth_mm - mean.height_mm, albedo])
    # Imprecise lights bend the whole surface and shade the whole albedo, so the broadest part says nothing.
    broad = blurred(resized(maps * weight, _BAND[::-1]), 2.5)
    broad /= blurred(resized(seen, _BAND[::-1]), 2.5)[..., None] + 1e-3
    maps = completed(np.tanh((maps - resized(broad, (COLUMNS, ROWS))) * _GAINS) * weight, seen, _MIRROR)
    # A symmetric wavelet, so that the band of a mirrored face is the mirrored band.
    band = subbands(maps, "bior1.3", 2)["LL"].transpose(2, 0, 1).ravel()
    return {cue: band[part] for cue, part in CUES.items()}


def signature_of(face: Face, whiteners: Mapping[str, Whitener] | None = None) -> Array:
    """The whitened cues, end to end."""
    whiteners = whiteners or prior().whiteners
    return np.concatenate([whiteners[cue](features) for cue, features in features_of(face).items()])


class Pooled(NamedTuple):
    """One person's captures."""

    sample_ids: tuple[int, ...]
    signatures: Array
    """One row for each sample, then their mean."""


def pooled(signatures: Mapping[int, Array]) -> Pooled | None:
    """Signatures by sample id, with their mean, which has less noise than any of them; None if there are none."""
    if not signatures:
        return None
    total = np.sum(list(signatures.values()), 0)
    mean = np.concatenate([unit(total[part]) for part in CUES.values()])
    return Pooled(tuple(signatures), np.array([*signatures.values(), mean]))


def key_of(signature: Array) -> Array:
    """A short unit vector for searching many people at once: the normals' cue, folded down the middle of the face."""
    x, y = signature[CUES["normals"]].reshape(2, *_BAND)
    folded = np.dstack([x - x[:, ::-1], y + y[:, ::-1]])[:, : _BAND[1] // 2]
    return unit(resized(folded, (9, 20)).ravel()[_key_cells()])


@cache
def _key_cells() -> Array:
    weight = np.repeat(resized(mean_face().region[:, : COLUMNS // 2], (9, 20)).ravel(), 2)
    return np.sort(np.argsort(-weight, kind="stable")[:KEY_LENGTH])
