"""Weighted wavelet subbands for photos under changing light (Lee, Chen and Lin)."""

from collections.abc import Iterable

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.errors import InputError
from trilume.core.recognition.methods.published.subspaces import pca
from trilume.core.recognition.methods.wavelets import subbands
from trilume.core.recognition.settings import Settings

_WEIGHTS = {"HH": 0.4, "LH": 0.3, "HL": 0.2, "LL": 0.1}
_PUBLISHED_COMPONENTS, _COMPONENTS = 9, 64
# Without equalisation, the first components follow the light and not the face.
_LIGHT_COMPONENTS = 2


class WeightedSubbands:
    """One PCA per band, fitted to everyone enrolled."""

    def __init__(self, images: Iterable[Array], labels: Array, settings: Settings) -> None:
        self._settings, self._labels = settings, labels
        self._first = 0 if settings.equalise else _LIGHT_COMPONENTS
        if len(labels) < self._first + 3:
            raise InputError(f"subbands needs {self._first + 3} samples or more in the gallery")
        self._weights = {settings.band: 1.0} if settings.band else _WEIGHTS
        bands = [self._bands(image) for image in images]
        count = settings.components or (_PUBLISHED_COMPONENTS if settings.distance == "printed" else _COMPONENTS)
        samples = {name: np.array([own[name] for own in bands]) for name in self._weights}
        self._pcas = {name: pca(own, count + self._first) for name, own in samples.items()}
        self._points = {name: self._point(name, own) for name, own in samples.items()}

    def scores(self, image: Array) -> tuple[Array, Array]:
        """The score of each person, and how near each sample is."""
        bands = self._bands(image)
        likeness = sum(w * (self._points[name] @ self._point(name, bands[name])) for name, w in self._weights.items())
        best = np.full(self._labels.max() + 1, -np.inf)
        np.maximum.at(best, self._labels, likeness)
        scale = sum(w * (self._points[name] ** 2).sum(1).mean() for name, w in self._weights.items()) + 1e-9
        return 0.5 + np.arctan(2 * best / scale) / np.pi, np.asarray(likeness)

    def _point(self, name: str, bands: Array) -> Array:
        """Coordinates whose dot product is the negative of the band's distance."""
        space = self._pcas[name]
        point, variances = space(bands)[..., self._first :], space.variances[self._first :]
        return point / variances**0.25 if self._settings.distance == "printed" else unit(point / np.sqrt(variances))

    def _bands(self, image: Array) -> dict[str, Array]:
        if self._settings.equalise:
            _, level, counts = np.unique(image, return_inverse=True, return_counts=True)
            image = ((np.cumsum(counts) - counts / 2) / image.size)[level].reshape(image.shape)
        bands = subbands(image, self._settings.wavelet or "sym8", self._settings.stage or 3, "symmetric")
        return {name: band.ravel().astype(float) for name, band in bands.items()}
