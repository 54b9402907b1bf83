"""Fit assets/alignment.npz, the sliding window's templates and the first stages of descent, to generated people.

Usage: python scripts/fit_alignment.py
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import cv2
import numpy as np
from degradation import Degradation
from training_set import ALIGNMENT_PEOPLE, save, truths

from trilume.core.arrays import Array, Box
from trilume.core.captures.cropping import cropped
from trilume.core.captures.shading import shading_of
from trilume.core.faces.alignment.pose import Pose, rotation_of
from trilume.core.faces.alignment.supervised_descent import (
    COARSE,
    Stage,
    balanced,
    corrected,
    correction,
    descended,
    features_at,
    relief_image,
    smoothed_for,
)
from trilume.core.faces.detection.from_normals import SEARCH, slope_features, spots_in
from trilume.core.faces.detection.sliding_window import pivot_of, window_at
from trilume.core.filters import blurred, resized
from trilume.core.reconstruction.normals.solver import plain_normals

# The spread of the sliding window's errors: pitch, yaw and roll in radians, the shifts in mm, and the zoom.
WINDOW_ERRORS = np.array([0.2, 0.22, 0.16, 3.5, 4.5, 0.1])
MIRRORED_CHANGE = np.array([1, -1, -1, -1, 1, 1])
MIRRORED_CHANNELS = np.float32([-1, 1, 1])
STARTS, RIDGE, TEMPLATE_SHRINKAGE = 5, 0.06, 0.5


def unlike_renders(rng: np.random.Generator, image: Array) -> Array:
    """Real skin is painted otherwise, scanners smooth the shape, and a crop cuts the face's rim off."""
    x, y, albedo = cv2.split(image)
    if rng.uniform() < 0.3:
        sigma = rng.uniform(0.8, 3)
        x, y = blurred(x, sigma), blurred(y, sigma)
    if rng.uniform() < 0.6:
        albedo = np.minimum(albedo, np.median(albedo[64:-64, 64:-64] if min(albedo.shape) > 160 else albedo) + 0.03)
    blotches = cv2.resize(rng.standard_normal((16, 16), np.float32), albedo.shape[::-1], interpolation=cv2.INTER_CUBIC)
    shade = rng.normal(0, 0.25) * y + rng.normal(0, 0.1) * x - rng.uniform(0, 0.6) * (x * x + y * y)
    albedo = albedo + rng.uniform() * (shade + 0.06 * blotches)
    return cv2.merge([x, y, albedo.astype(np.float32)])


def cut_close(rng: np.random.Generator, image: Array, pose: Pose) -> tuple[Array, Pose]:
    if rng.uniform() > 0.15:
        return image, pose
    box, (left, top, right, bottom) = pose.box, (rng.uniform(0, (12, 22, 12, 18)) * pose.pixels_per_mm).astype(int)
    box = Box(box.left + left, box.top + top, box.width - left - right, box.height - top - bottom).within(image.shape)
    return image[box.slices], pose.through(pose.camera.view(box, (box.width, box.height)))


def regression(features: Array, changes: Array, mirrored: Array = MIRRORED_CHANGE, ridge: float = RIDGE) -> Array:
    """Ridge regression on the samples and their mirror images; the last column is the constant."""
    order = np.arange(features[0].size).reshape(features[0].shape)[:, ::-1].ravel()
    signs = np.tile(MIRRORED_CHANNELS, len(order) // 3)
    flat = features.reshape(len(features), -1)
    mean, mean_change = flat.mean(0), changes.mean(0) * (mirrored > 0)
    mean = (mean + mean[order] * signs) / 2
    flat -= mean
    gram, products = flat.T @ flat, flat.T @ (changes - mean_change).astype(np.float32)
    gram += gram[order][:, order] * signs * signs[:, None]
    products += products[order] * signs[:, None] * mirrored
    gram[np.diag_indices(len(gram))] += ridge * 2 * len(flat)
    weights = np.linalg.solve(gram, products).T
    flat += mean
    return np.column_stack([weights, mean_change - weights @ mean])


def fitted(stages: tuple[Stage, ...], tries: list[tuple[Array, Pose, Pose]]) -> tuple[dict[str, Array], Array]:
    """Each stage from the errors that the one before left; also the errors at the end."""
    arrays, (images, poses, wanted) = {}, zip(*tries, strict=True)
    for stage in stages:
        features = np.array([features_at(image, pose, stage) for image, pose in zip(images, poses, strict=True)])
        changes = np.array(list(map(correction, poses, wanted)))
        # The few that are lost must not set the fit for all the others.
        changes = changes.clip(*np.percentile(changes, [0.5, 99.5], axis=0))
        weights = arrays[stage.name] = regression(features, changes)
        poses = list(map(corrected, poses, features.reshape(len(poses), -1) @ weights[:, :-1].T + weights[:, -1]))
        errors = np.array(list(map(correction, poses, wanted)))
        print(stage.name, "median errors", np.median(abs(errors), 0).round(3), flush=True)
    return arrays, errors


def tries_of(rng: np.random.Generator, stages: tuple[Stage, ...], image: Array, true: Pose, errors: Array) -> list:
    image, true = cut_close(rng, image if stages[0].on_texture else unlike_renders(rng, image), true)
    tries = []
    for error in errors:
        smooth, start = smoothed_for(stages, image, corrected(true, error))
        tries.append((smooth, start, true.through(start.camera)))
    return tries


def relief_window(image: Array, pivot: Array, pixels_per_mm: float, roll_deg: float) -> Array:
    slopes = cv2.transform(image, rotation_of(0, roll_deg)[:2] * (1, 1, 0))
    return window_at(slopes, slope_features, pivot, pixels_per_mm, roll_deg)


def templates(
    rng: np.random.Generator, scenes: Iterable[tuple[Array, Pose]], turns: tuple, window: Callable
) -> dict[str, Array]:
    """For each turn of the head, the Fisher discriminant between windows on a face and windows anywhere."""
    faces, others = defaultdict(list), []

    for image, true in scenes:
        scale, pivot = true.pixels_per_mm, pivot_of(true)
        near = [
            (side * yaw, side * roll, side)
            for yaw, roll in turns
            for side in (1, -1)
            if abs(yaw - side * true.yaw_deg) < 13
        ]
        for yaw, roll, side in (near[i] for i in rng.permutation(len(near))[:2]):
            turn = roll - true.roll_deg + rng.uniform(-12, 12)
            seen = window(
                image, pivot + rng.uniform(-3.5, 3.5, 2) * scale, scale * np.exp(rng.uniform(-0.09, 0.09)), turn
            )
            faces[side * yaw, side * roll].append(
                seen if side > 0 else seen[..., ::-1] * MIRRORED_CHANNELS[: len(seen), None, None]
            )
        others.append(window(image, pivot + rng.normal(0, 45, 2) * scale, scale * np.exp(rng.normal(-0.3, 0.4)), 0))
    flat = {turn: np.reshape(own, (len(own), -1)) for turn, own in faces.items()}
    background = np.reshape(others, (len(others), -1))
    scatter = np.cov(np.vstack([own - own.mean(0) for own in flat.values()]).T) + np.cov(background.T)
    scatter += TEMPLATE_SHRINKAGE * scatter.diagonal().mean() * np.eye(len(scatter))
    return {
        f"template {turn}": np.linalg.solve(scatter, own.mean(0) - background.mean(0)).reshape(others[0].shape)
        for turn, own in flat.items()
    }


def faceness(
    rng: np.random.Generator, stages: tuple[Stage, ...], tries: list, scenes: list[tuple[Array, Pose]], spots: Callable
) -> Array:
    """Tell faces from where descent ends when it starts on a wrong part of a head, or on random bumps."""
    faces = [(image, descended(image, start, stages)) for image, start, _ in tries[::2]]
    others = []
    for image, true in scenes:
        bumps = blurred(rng.standard_normal((96, 96, *image.shape[2:]), np.float32), rng.uniform(0.7, 4))
        bumps = resized(bumps * np.float32(rng.uniform(0.03, 0.3) / bumps.std()), image.shape[1::-1])
        starts = [(scene, corrected(true, rng.normal(0, (0.1, 0.3, 0.3, 40, 50, 0.45)))) for scene in (image, bumps)]
        if rng.uniform() < 0.4:
            starts += [(image, spot.pose(true.camera)) for spot in spots(image)[1:5]]
        for scene, pose in starts:
            smooth, start = smoothed_for(stages, scene, pose)
            end = descended(smooth, start, stages)
            miss = correction(end, true.through(start.camera))
            if scene is not image or np.hypot(*miss[3:5]) > 14 or abs(miss[5]) > 0.3:
                others.append((smooth, end))
    features = np.array([features_at(image, pose, stages[-1]) for image, pose in faces + others])
    labels = np.r_[np.ones(len(faces)), np.zeros(len(others))][:, None]
    return regression(features, labels, np.ones(1), 10 * RIDGE)[0]


def main() -> None:
    rng, tries, scenes = np.random.default_rng(0), [], []
    samples = [truth.degraded(rng, Degradation.drawn(rng, 0.8)) for truth in truths(ALIGNMENT_PEOPLE)]
    for sample in samples:
        whole, scale = (
            Box(0, 0, *sample.capture.shape[::-1]),
            rng.choice([0.5, 1]) if sample.capture.shape[0] > 200 else 1,
        )
        small = shading_of(cropped(sample.capture, whole, scale))
        errors = rng.normal(0, WINDOW_ERRORS, (STARTS, 6)) * rng.uniform(0.4, 1.3, (STARTS, 1))
        image = relief_image(plain_normals(balanced(replace(small, camera=None))))
        scenes.append((image, sample.pose.through(small.camera)))
        tries += tries_of(rng, COARSE, *scenes[-1], errors)
    coarse = fitted(COARSE, tries)[0]
    altered = ((unlike_renders(rng, image), true) for image, true in scenes)
    coarse |= templates(rng, altered, (*SEARCH.upright, *SEARCH.turned), relief_window)
    save("alignment", coarse)
    coarse["faceness"] = faceness(rng, COARSE, tries, scenes, lambda image: spots_in(image, SEARCH.upright, 1))
    save("alignment", coarse)


if __name__ == "__main__":
    main()
