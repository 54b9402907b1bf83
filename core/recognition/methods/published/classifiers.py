"""Distances from a probe to each class of samples."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.recognition.methods.published.subspaces import class_centres

Distances = Callable[[Array], Array]


def nearest_centre(samples: Array, labels: Array) -> Distances:
    """To the mean of each class."""
    centres = class_centres(samples, labels)
    return lambda probe: np.linalg.norm(centres - probe, axis=1)


def nearest_feature_line(samples: Array, labels: Array) -> Distances:
    """To the nearest line through two samples of each class (Li and Lu 1999); a lone sample stands as a point."""
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    first, second = np.array([pair for own in members for pair in list(combinations(own, 2)) or [(own[0], own[0])]]).T
    starts, directions = samples[first], unit(samples[second] - samples[first])

    def distances(probe: Array) -> Array:
        offsets = probe - starts
        squared = np.einsum("ij,ij->i", offsets, offsets) - np.einsum("ij,ij->i", offsets, directions) ** 2
        nearest = np.full(len(members), np.inf)
        np.minimum.at(nearest, labels[first], squared)
        return np.sqrt(np.maximum(nearest, 0))

    return distances
