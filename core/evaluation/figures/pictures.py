"""Faces, bands and components as pictures."""

import numpy as np

from trilume.core.arrays import Array
from trilume.core.evaluation.report import Eigenfaces
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.model.grid import mean_face
from trilume.core.recognition.methods.published.wavelet_pca import WaveletPca
from trilume.core.recognition.methods.wavelets import wavelet_stages
from trilume.core.reconstruction.export.pictures import albedo_picture, relief

_EIGENFACES_KEPT = 12


def portrait(face: Face) -> Array:
    """(120, 104) 8-bit: the face on the frontal grid, relit if its shape was measured, and black beyond it."""
    picture = relief(face.normals, albedo=face.albedo) if face.measured else albedo_picture(face.albedo)
    return (picture * np.minimum(4 * mean_face().region, 1)).astype(np.uint8)


def stretched(values: Array, *, signed: bool = False) -> Array:
    """8-bit grey. A `signed` map has zero at mid-grey, and is exposed for its middle: the rim would blank it."""
    if signed:
        middle = values[tuple(slice(side // 5, side - side // 5) for side in values.shape)]
        reach = float(np.percentile(np.abs(middle), 95)) or 1
        low, high = -reach, reach
    else:
        low, high = np.percentile(values, [0.5, 99.9])
    return np.rint(255 * np.clip((values - low) / (high - low or 1), 0, 1)).astype(np.uint8)


def band_picture(name: str, band: Array) -> Array:
    """8-bit grey of LL, LH, HL or HH, each at its own contrast."""
    return stretched(band, signed=name != "LL")


def centred_stages(model: WaveletPca, template: Array) -> list[dict[str, Array]]:
    """The bands of each stage, rolled back by their filters' delay: the periodic transform wraps the face round."""
    impulse = np.zeros_like(model.image(template))
    impulse[len(impulse) // 2, len(impulse) // 2] = 1

    def centred(band: Array, response: Array) -> Array:
        peak = np.unravel_index(np.abs(response).argmax(), response.shape)
        return np.roll(band, [side // 2 - int(at) for side, at in zip(band.shape, peak, strict=True)], (0, 1))

    stages = zip(model.stages(template), wavelet_stages(impulse, model.wavelet, model.stage), strict=True)
    return [{name: centred(bands[name], responses[name]) for name in bands} for bands, responses in stages]


def eigenfaces_of(model: WaveletPca) -> Eigenfaces:
    """What a fitted method learnt."""
    return Eigenfaces(model.mean_face(), model.eigenfaces(_EIGENFACES_KEPT), model.pca.variances / model.pca.total)
