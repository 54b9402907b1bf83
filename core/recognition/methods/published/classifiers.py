"""The published classifiers, in scikit-learn's shape so that any of its own can take their place."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.recognition.methods.published.subspaces import class_centres


class NearestCentre:
    """The distance to the mean of each class."""

    def fit(self, samples: Array, labels: Array) -> None:
        """`samples` is (samples, features); `labels` count from 0."""
        self._centres = class_centres(samples, labels)
        self._spread = _spread(samples)

    def distances(self, probe: Array) -> Array:
        """(classes,) from one probe (features,)."""
        return np.linalg.norm(self._centres - probe, axis=1)

    def decision_function(self, probes: Array) -> Array:
        """(probes, classes): 1 at no distance, and a half at the samples' root-mean-square distance from their mean."""
        return np.array([1 / (1 + self.distances(probe) / self._spread) for probe in probes])


class Foot(NamedTuple):
    """Where the perpendicular from a probe meets the line through two samples."""

    first: int
    second: int
    position: float
    """0 at the first sample and 1 at the second; the line runs on beyond both."""
    distance: float


class NearestFeatureLine(NearestCentre):
    """The distance to the nearest line through two samples of each class (Li and Lu 1999). A lone sample is a point."""

    def fit(self, samples: Array, labels: Array) -> None:
        """`samples` is (samples, features); `labels` count from 0."""
        super().fit(samples, labels)
        members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
        self._pairs = np.array([pair for own in members for pair in list(combinations(own, 2)) or [(own[0], own[0])]])
        first, second = self._pairs.T
        self._starts, self._labels, steps = samples[first], labels[first], samples[second] - samples[first]
        self._directions, self._lengths = unit(steps), np.linalg.norm(steps, axis=1)

    def distances(self, probe: Array) -> Array:
        """(classes,) from one probe (features,)."""
        nearest = np.full(len(self._centres), np.inf)
        np.minimum.at(nearest, self._labels, self._along_and_across(probe)[1])
        return nearest

    def foot(self, probe: Array, label: int) -> Foot:
        """The probe's foot on the nearest line of one class."""
        along, across = self._along_and_across(probe)
        line = np.where(self._labels == label, across, np.inf).argmin()
        first, second = self._pairs[line].tolist()
        return Foot(first, second, float(along[line] / (self._lengths[line] or 1)), float(across[line]))

    def _along_and_across(self, probe: Array) -> tuple[Array, Array]:
        offsets = probe - self._starts
        along = np.einsum("ij,ij->i", offsets, self._directions)
        return along, np.sqrt(np.maximum(np.einsum("ij,ij->i", offsets, offsets) - along**2, 0))


def class_scores(classifier: Any, probe: Array, classes: int) -> Array:
    """(classes,) for one probe (features,), from the finest answer that a fitted classifier gives."""
    if hasattr(classifier, "decision_function"):
        scores = classifier.decision_function(probe[None])[0]
        # Of two classes, scikit-learn scores the second alone.
        return scores if np.ndim(scores) else np.array([-scores, scores])
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(probe[None])[0]
    return (np.arange(classes) == classifier.predict(probe[None])[0]).astype(float)


def _spread(samples: Array) -> float:
    return float(np.sqrt(samples.var(0).sum())) + 1e-9
