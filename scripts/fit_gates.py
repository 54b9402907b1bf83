"""Fit assets/gates.npz: what tells a face from a print, and a head that moved from a still one.

Usage: python scripts/fit_gates.py

It needs assets/pose.npz as it will ship. What is printed is measured on every fifth person, who is held out.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from degradation import Degradation
from population import print_of
from sklearn.linear_model import LogisticRegression
from surfaces import solved
from training_set import ALIGNMENT_PEOPLE, CACHE, Truth, save, truths

from trilume.core.arrays import Array
from trilume.core.batch import in_parallel
from trilume.core.captures.capture import Capture
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.alignment.supervised_descent import corrected
from trilume.core.faces.checks.framing import are_apart, is_mostly_inside
from trilume.core.faces.checks.liveness import signs_of_flatness
from trilume.core.faces.detection.from_normals import reliefs_in
from trilume.core.faces.examination import pictured_in
from trilume.core.faces.face_surface import relief_of, surface_around

PEOPLE = ALIGNMENT_PEOPLE[:700]
FALSE_FACE_COST = FALSE_SPOOF_COST = 10
"""How many times worse than asking for a retake it is to take a print for a face, and a face for a print."""
FALSE_MOVE_COST = 2
"""And how many times worse it is to turn a still head away than to search for one that moved."""
ASTRAY = 0.1, 0.3, 0.3, 60, 70, 0.45

Findings = dict[str, list]


def evidence_at(capture: Capture, pose: Pose | None) -> list[Array]:
    return [relief_of(surface_around(capture, pose)).evidence] if pose else []


def flatness_of(capture: Capture) -> list[Array]:
    seen = pictured_in(capture)
    return [signs_of_flatness(capture, seen, relief_of(surface_around(capture, seen)))] if seen else []


def signs_after_a_jump(rng: np.random.Generator, visit: Truth) -> list[Array]:
    """With one frame 12 to 35 mm aside, unless registration undoes that."""
    frames, pixels_per_mm, turn = visit.capture.frames.copy(), visit.pose.pixels_per_mm, rng.uniform(0, 2 * np.pi)
    lamp, jump = rng.integers(3), rng.uniform(12, 35) * pixels_per_mm * np.array([np.cos(turn), np.sin(turn)])
    frames[lamp] = np.roll(frames[lamp], jump.astype(int), (1, 0))
    surface = surface_around(replace(visit.capture, frames=frames), visit.pose)
    left_mm = np.linalg.norm(1.5 * surface.shifts_px[lamp] - jump) / pixels_per_mm
    return [surface.signs] if left_mm > 8 else []


def findings_on(seed: int) -> Findings:
    """The evidence in one person's visits, on other parts of their head, and in their print."""
    rng, found = np.random.default_rng([seed, 18]), defaultdict(list)
    for visit in solved([seed]):
        if visit.faults.jolt_mm < 3:
            found["face"].append(relief_of(visit.surface).evidence)
        if not (visit.faults.jolt_mm or visit.faults.blur_mm > 2 or {"mask", "sunglasses"} & set(visit.wearing)):
            found["still head"].append(visit.surface.signs)
    for visit in truths([seed], harsh=True):
        found["moved head"] += signs_after_a_jump(rng, visit.degraded(rng, Degradation.drawn(rng, 0.5)))
        found["no print"] += flatness_of(visit.degraded(rng, Degradation.drawn(rng)).capture)
    truth = next(truths([seed]))
    astray = [one.pose for one in reliefs_in(truth.capture)[:3]] + [corrected(truth.pose, rng.normal(0, ASTRAY))]
    for pose in astray:
        if are_apart(pose, truth.pose) and is_mostly_inside(pose, truth.capture.shape):
            found["other thing"] += evidence_at(truth.capture, pose)
    # A live face whose relief is not found: its lamps are mixed up, or it moved.
    spoilt = truth.degraded(rng, replace(Degradation.drawn(rng), jolt_mm=rng.uniform(0, 8)))
    found["no print"] += flatness_of(replace(spoilt.capture, frames=rng.permutation(spoilt.capture.frames)))
    paper = CACHE.cache(print_of)(seed)
    for jolt_mm in 0, rng.uniform(0, 3):
        held = replace(Degradation.drawn(rng, 0.7), jolt_mm=jolt_mm).applied(rng, paper)
        found["print"] += flatness_of(held)
        for pose in pictured_in(held), next((one.pose for one in reliefs_in(held) if one.faceness > 0), None):
            found["other thing"] += evidence_at(held, pose)
    return found


def boundary(people: list[Findings], yes: str, no: str, cost: float) -> Array:
    """Logistic regression, with the constant last. A wrong yes is `cost` times as bad as a wrong no."""

    def table(some: list[Findings]) -> tuple[Array, Array]:
        rows = [(row, name == yes) for own in some for name in (yes, no) for row in own[name]]
        return np.array([row for row, _ in rows]), np.array([label for _, label in rows])

    model = LogisticRegression(C=3, class_weight={False: cost, True: 1}, max_iter=500)
    model.fit(*table([own for number, own in enumerate(people) if number % 5]))
    evidence, labels = table(people[::5])
    said = model.predict(evidence)
    print(f"Taken for a {yes}: {said[labels].sum()} of {labels.sum()}; of {sum(~labels)} others, {said[~labels].sum()}")
    return np.append(model.coef_[0], model.intercept_)


def main() -> None:
    people = list(in_parallel(findings_on, PEOPLE))
    gates = {
        "live": boundary(people, "face", "other thing", FALSE_FACE_COST),
        "flat": boundary(people, "print", "no print", FALSE_SPOOF_COST),
        "moved": boundary(people, "moved head", "still head", FALSE_MOVE_COST),
    }
    save("gates", gates)


if __name__ == "__main__":
    main()
