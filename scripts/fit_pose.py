"""Fit assets/pose.npz, the last stages of supervised descent, to generated people's normals as the network gives them.

Usage: python scripts/fit_pose.py
"""

import numpy as np
from fit_alignment import fitted, tries_of
from surfaces import DETECTION_ERRORS, solved
from training_set import POSE_PEOPLE, save

from trilume.core.faces.alignment.supervised_descent import (
    COARSE,
    FINE,
    correction,
    descended,
    relief_image,
    smoothed_for,
)


def main() -> None:
    rng, tries = np.random.default_rng(0), []
    for visit in solved(POSE_PEOPLE):
        image, true = relief_image(visit.surface.normals), visit.true
        # Examination comes from the coarse stages. The second start makes the fit hold where those end badly.
        near = descended(*smoothed_for(COARSE, image, visit.surface.pose), COARSE)
        errors = [correction(true, near), rng.normal(0, DETECTION_ERRORS) * rng.uniform(0.7, 2)]
        tries += tries_of(rng, FINE, image, true, np.array(errors))
    save("pose", fitted(FINE, tries)[0])


if __name__ == "__main__":
    main()
