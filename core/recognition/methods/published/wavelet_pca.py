"""Wavelet PCA on depth images, with four classifiers (Chen, Tseng and Chen)."""

from collections.abc import Iterable

import numpy as np
import pywt

from trilume.core.arrays import Array
from trilume.core.errors import InputError
from trilume.core.filters import resized
from trilume.core.recognition.methods.published.classifiers import nearest_centre, nearest_feature_line
from trilume.core.recognition.methods.published.subspaces import lda, pca
from trilume.core.recognition.methods.wavelets import subbands
from trilume.core.recognition.settings import Settings

CLASSIFIERS = {
    "wp": (False, nearest_centre),
    "wpn": (False, nearest_feature_line),
    "wpl": (True, nearest_centre),
    "wpln": (True, nearest_feature_line),
}
"""Whether LDA comes first, and the distance."""
_SIDE = 256


class WaveletPca:
    """Fitted to everyone enrolled."""

    def __init__(self, images: Iterable[Array], labels: Array, settings: Settings) -> None:
        self._wavelet, self._stage = settings.wavelet or "db4", settings.stage or 5
        self._photo = settings.cues == "photo"
        discriminate, classifier = CLASSIFIERS[settings.method]
        if discriminate and not 1 < labels.max() + 1 < len(labels):
            raise InputError(f"{settings.method} needs two people or more, and someone with two samples or more")
        if len(labels) < 2:
            raise InputError(f"{settings.method} needs two samples or more in the gallery")
        bands = np.array([self._band(image) for image in images])
        self._pca = pca(bands, settings.components)
        points = self._pca(bands)
        self._lda = lda(points, labels) if discriminate and points.size else None
        self.points = self._lda(points) if self._lda else points
        self._distances = classifier(self.points, labels)
        self._spread = float(np.sqrt((self.points**2).sum(1).mean())) + 1e-9

    def scores(self, image: Array) -> tuple[Array, Array]:
        """The score of each person, and how near each sample is."""
        point = self._pca(self._band(image))
        point = self._lda(point) if self._lda else point
        return 1 / (1 + self._distances(point) / self._spread), -np.linalg.norm(self.points - point, axis=1)

    def eigenfaces(self) -> Array:
        """(components, rows, columns): the principal components, taken back to image size."""
        side = _SIDE >> self._stage
        faces = self._pca.axes[:16].reshape(-1, side, side)
        for _ in range(self._stage):
            faces = pywt.idwt2((faces, (None, None, None)), self._wavelet, "periodization")
        return faces

    def _band(self, image: Array) -> Array:
        if self._photo:
            image = (image - image.mean()) / (image.std() + 1e-9)
        return subbands(resized(image, (_SIDE, _SIDE)), self._wavelet, self._stage)["LL"].ravel().astype(float)
