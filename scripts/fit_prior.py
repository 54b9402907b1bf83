"""Fit assets/prior.npz to generated people: each region's LDA, the mask detector and the embedding's whitening.

Usage: python scripts/fit_prior.py

It needs the networks, and assets/pose.npz as it will ship. Run fit_impostors.py after it.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from fit_alignment import regression
from scipy.linalg import eigh
from surfaces import Solved, solved
from training_set import LDA_PEOPLE, save

from trilume.core.arrays import Array, unit
from trilume.core.batch import in_parallel
from trilume.core.faces.alignment.frontalise import Face, frontalise
from trilume.core.faces.alignment.supervised_descent import corrected
from trilume.core.faces.checks.occlusion import mask_features
from trilume.core.faces.checks.stillness import stillness_fault
from trilume.core.faces.face_surface import relief_of
from trilume.core.faces.model.grid import normals_of
from trilume.core.faces.networks.sface import embedding_of
from trilume.core.filters import blurred
from trilume.core.recognition.methods.default.features import features_of
from trilume.core.recognition.methods.default.regions import REGIONS, values_in
from trilume.core.recognition.methods.published.subspaces import class_centres

# Real faces are aligned less exactly than rendered ones, by about this much.
POSE_ERRORS = 0.02, 0.012, 0.004, 0.2, 0.35, 0.006
# Renders vary in fewer ways than real captures, so the within-person scatter is shrunk towards a sphere by this much.
SHRINKAGE = 0.2
# At 1 a discriminant counts by how well it repeats. Real faces have more in the weak ones than renders do.
RELIABILITY_POWER = 0.75
EMBEDDED_PEOPLE, WHITENED_DIRECTIONS = 260, 24


class Visit(NamedTuple):
    seed: int
    face: Face
    wearing: tuple[str, ...]
    doubtful: bool
    embedding: Array | None


def visit_of(one: Solved) -> Visit:
    normals = one.surface.normals
    error = np.random.default_rng([one.seed, int(one.portrait.sum())]).normal(0, POSE_ERRORS)
    face = frontalise(normals, corrected(relief_of(one.surface).pose, error))
    embedding = embedding_of(one.portrait) if one.seed in LDA_PEOPLE[:EMBEDDED_PEOPLE] else None
    return Visit(one.seed, face, one.wearing, bool(stillness_fault(one.surface.signs)), embedding)


def lda(samples: Array, labels: Array, count: int) -> Array:
    """(count, values) for centred samples: Fisher's discriminants, scaled so that a cosine weighs them rightly."""
    centres = class_centres(samples, labels).astype(np.float32)
    residuals = samples - centres[labels]
    within = residuals.T @ residuals / (len(samples) - len(centres))
    between = centres.T @ centres / len(centres) - within * np.mean(1 / np.bincount(labels))
    within += SHRINKAGE * within.trace() / len(within) * np.eye(len(within))
    ratios, axes = eigh(between, within, subset_by_index=[len(within) - count, len(within) - 1])
    ratios = np.maximum(ratios, 1e-3)
    return (axes * np.sqrt((ratios / (1 + ratios)) ** RELIABILITY_POWER / (1 + ratios))).T[::-1]


def whitening(embeddings: Array) -> Array:
    """Drop what all rendered faces share, and shrink the few ways in which they differ most. Real ones lose nothing."""
    powers, axes = np.linalg.eigh(embeddings.T @ embeddings)
    gains = np.minimum(np.sqrt(powers[-WHITENED_DIRECTIONS - 1] / powers), 1)
    gains[-1] = 0
    return (axes * gains).T


def roughened(rng: np.random.Generator, face: Face) -> Face:
    """Some as if through a soft lens or very translucent skin, and some with bumps that will not be there next time."""
    normals = blurred(face.normals, rng.uniform(0.7, 2.2)) if rng.uniform() < 0.15 else face.normals
    if rng.uniform() < 0.2:
        bumps = normals_of(blurred(rng.standard_normal(face.albedo.shape, np.float32), rng.uniform(1.5, 4)), 1) * (
            1,
            1,
            0,
        )
        normals = unit(normals + bumps * rng.uniform(0.02, 0.08) / bumps[..., 0].std()).astype(np.float32)
    return replace(face, normals=normals)


def main(everyone: Iterable[Visit]) -> None:
    rng, bands, seeds, reliefs, masked, embeddings = np.random.default_rng(1), [], [], [], [], []
    for visit in everyone:
        face = roughened(rng, visit.face)
        reliefs.append(mask_features(face))
        masked.append(["mask" in visit.wearing])
        embeddings += [] if visit.embedding is None else [visit.embedding]
        if not visit.doubtful and not {"mask", "sunglasses"} & set(visit.wearing):
            bands.append(features_of(face).band)
            seeds.append(visit.seed)
    mean, labels = np.mean(bands, 0) * np.float32([1, 0])[:, None, None, None], np.unique(seeds, return_inverse=True)[1]
    centred = np.array(bands) - mean
    arrays = {
        "mean": mean,
        "variance": centred[..., :2].var(0).sum((0, -1)) + 1e-3,
        "mask": regression(np.array(reliefs), np.array(masked, float), np.ones(1), 0.3)[0],
        "whitening": whitening(np.array(embeddings)),
    }
    for region in REGIONS:
        halves = values_in(region, centred)
        arrays[region.key] = np.vstack([lda(halves[:, i], labels, count) for i, count in enumerate(region.lengths)])
    save("prior", arrays, np.float16)


if __name__ == "__main__":
    main(in_parallel(visit_of, solved(LDA_PEOPLE)))
