"""Principal components and linear discriminants of a few samples with many features."""

from dataclasses import dataclass

import numpy as np

from trilume.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Subspace:
    """A linear projection."""

    mean: Array
    axes: Array
    """One a row, the most telling first."""
    variances: Array
    total: float
    """The variance along all axes, kept or not."""

    def __call__(self, samples: Array) -> Array:
        """Coordinates along the axes."""
        return (samples - self.mean) @ self.axes.T


def pca(samples: Array, components: int | None = None) -> Subspace:
    """The axes of most variance in (samples, features), as many as asked for and as the samples span."""
    mean = samples.mean(0)
    _, spread, axes = np.linalg.svd(samples - mean, full_matrices=False)
    count = min(int((spread > 1e-5 * spread[0]).sum()), components or len(spread))
    variances = spread**2 / max(len(samples) - 1, 1)
    return Subspace(mean, axes[:count], variances[:count], float(variances.sum()))


def class_centres(samples: Array, labels: Array) -> Array:
    """The mean of each class; labels count from 0."""
    centres = np.zeros((labels.max() + 1, samples.shape[1]))
    np.add.at(centres, labels, samples)
    return centres / np.bincount(labels)[:, None]


def lda(samples: Array, labels: Array) -> Subspace:
    """Fisher's discriminants of (samples, features) (Belhumeur, Hespanha and Kriegman 1997).

    A few samples a person give a poor within-class scatter, so a tenth of its mean variance is added all round.
    """
    centres = class_centres(samples, labels)
    residuals = samples - centres[labels]
    within = residuals.T @ residuals
    variances, axes = np.linalg.eigh(within + (0.1 * within.trace() / len(within) + 1e-9) * np.eye(len(within)))
    sphering = axes / np.sqrt(variances / len(samples))
    between = pca(centres @ sphering)
    return Subspace(samples.mean(0), between.axes @ sphering.T, between.variances, between.total)
