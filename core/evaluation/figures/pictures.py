"""Faces, bands and components as pictures."""

import numpy as np

from trilume.core.arrays import Array
from trilume.core.evaluation.report import Eigenfaces
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.model.grid import mean_face
from trilume.core.recognition.methods.published.wavelet_pca import WaveletPca
from trilume.core.reconstruction.export.pictures import albedo_picture

_EIGENFACES_KEPT = 12


def portrait(face: Face) -> Array:
    """(120, 104) 8-bit: the albedo on the frontal grid, black beyond the face."""
    return (albedo_picture(face.albedo) * np.minimum(4 * mean_face().region, 1)).astype(np.uint8)


def stretched(values: Array, *, signed: bool = False) -> Array:
    """8-bit grey. A `signed` map has zero at mid-grey, and clips its few largest values, which would blank the rest."""
    if signed:
        reach = float(np.percentile(np.abs(values), 93)) or 1
        low, high = -reach, reach
    else:
        low, high = np.percentile(values, [0.5, 99.9])
    return np.rint(255 * np.clip((values - low) / (high - low or 1), 0, 1)).astype(np.uint8)


def band_picture(name: str, band: Array) -> Array:
    """8-bit grey of LL, LH, HL or HH, each at its own contrast."""
    return stretched(band, signed=name != "LL")


def eigenfaces_of(model: WaveletPca) -> Eigenfaces:
    """What a fitted method learnt."""
    return Eigenfaces(model.mean_face(), model.eigenfaces(_EIGENFACES_KEPT), model.pca.variances / model.pca.total)
