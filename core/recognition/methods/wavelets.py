"""Wavelet subbands of an image."""

import pywt

from trilume.core.arrays import Array
from trilume.core.errors import InputError
from trilume.core.recognition.settings import BANDS


def subbands(image: Array, wavelet: str, stage: int, mode: str = "periodization") -> dict[str, Array]:
    """The four bands of the last stage; LH holds the horizontal edges. Any axis after the second is kept."""
    return wavelet_stages(image, wavelet, stage, mode)[-1]


def wavelet_stages(image: Array, wavelet: str, stage: int, mode: str = "periodization") -> list[dict[str, Array]]:
    """The bands of each stage of Mallat's transform of (rows, columns); each stage halves both."""
    if wavelet not in pywt.wavelist(kind="discrete"):
        raise InputError(f"there is no wavelet called {wavelet}; try db4 or sym8")
    if not 0 < stage < min(image.shape[:2]).bit_length():
        raise InputError(f"an image of {min(image.shape[:2])} pixels has no wavelet stage {stage}")
    stages = []
    for _ in range(stage):
        image, details = pywt.dwt2(image, wavelet, mode, axes=(0, 1))
        stages.append(dict(zip(BANDS, (image, *details), strict=True)))
    return stages
