"""Fit assets/preview.npz, which finds and follows a face in one picture, to generated people.

Usage: python scripts/fit_preview.py
"""

import cv2
import numpy as np
from fit_alignment import WINDOW_ERRORS, faceness, fitted, templates, tries_of
from training_set import ALIGNMENT_PEOPLE, Truth, save, truths

from trilume.core.arrays import Array
from trilume.core.captures.shading import light_of
from trilume.core.faces.alignment.supervised_descent import TEXTURE
from trilume.core.faces.detection.preview import TURNS, spots_in
from trilume.core.faces.detection.sliding_window import window_at
from trilume.core.faces.model.relighting import logarithm, texture

STARTS = 6


def log_picture(rng: np.random.Generator, sample: Truth) -> Array:
    """Under the room's light and any mix of the lamps. Real eyes are darker than rendered ones, so peaks are cut."""
    room, *lit = (light_of(frame, sample.capture) for frame in (sample.capture.ambient, *sample.capture.frames))
    mix = np.tensordot(rng.dirichlet(np.ones(3)).astype(np.float32), lit, 1)
    picture = logarithm(room if rng.uniform() < 0.35 else mix)
    if rng.uniform() < 0.5:
        picture = np.minimum(picture, cv2.medianBlur(cv2.blur(picture, (5, 5)), 5) + np.float32(rng.uniform(0.03, 0.2)))
    return picture * np.float32(np.exp(rng.normal(0, 0.3)))


def texture_window(image: Array, pivot: Array, pixels_per_mm: float, roll_deg: float) -> Array:
    return window_at(image, texture, pivot, pixels_per_mm, roll_deg)


def main() -> None:
    rng, scenes, tries = np.random.default_rng(0), [], []
    for sample in truths(ALIGNMENT_PEOPLE):
        scenes.append((log_picture(rng, sample), sample.pose))
        errors = rng.normal(0, WINDOW_ERRORS, (STARTS, 6)) * rng.uniform(0.1, 1.3, (STARTS, 1))
        tries += tries_of(rng, TEXTURE, *scenes[-1], errors)
    arrays = fitted(TEXTURE, tries)[0] | templates(rng, scenes, TURNS, texture_window)
    save("preview", arrays)
    save("preview", arrays | {"faceness": faceness(rng, TEXTURE, tries, scenes, lambda image: spots_in(image, 1))})


if __name__ == "__main__":
    main()
