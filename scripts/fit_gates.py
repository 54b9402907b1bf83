"""Fit assets/gates.npz: what tells a face from a print, and how much twist hardly any still face shows.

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
from training_set import ALIGNMENT_PEOPLE, CACHE, save, truths

from trilume.core.arrays import Array
from trilume.core.batch import in_parallel
from trilume.core.captures.capture import Capture
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.alignment.supervised_descent import corrected
from trilume.core.faces.checks.framing import are_apart, is_mostly_inside
from trilume.core.faces.checks.integrability import twist_of
from trilume.core.faces.detection.from_normals import reliefs_in
from trilume.core.faces.examination import pictured_in, relief_of, surface_around

PEOPLE = ALIGNMENT_PEOPLE[:700]
STILL_SHARE = 0.995
"""Of still, bare and sharp faces pass the limit on twist."""
FALSE_FACE_COST, FALSE_SPOOF_COST = 10, 5
"""How many times worse than asking for a retake it is to take a print for a face, and a face for a print."""
ASTRAY = 0.1, 0.3, 0.3, 60, 70, 0.45

Findings = dict[str, list]


def evidence_at(capture: Capture, pose: Pose | None) -> list[Array]:
    return [relief_of(surface_around(capture, pose)).evidence] if pose else []


def findings_on(seed: int) -> Findings:
    """The evidence in one person's visits, on other parts of their head, and in their print."""
    rng, found = np.random.default_rng([seed, 18]), defaultdict(list)
    for visit in solved([seed]):
        if visit.faults.jolt_mm < 3:
            found["face"].append(relief_of(visit.surface).evidence)
        swayed = np.linalg.norm(visit.surface.shifts_px, axis=1).max() > visit.true.pixels_per_mm
        if not (swayed or visit.faults.jolt_mm or visit.faults.blur_mm or {"mask", "sunglasses"} & set(visit.wearing)):
            found["twist"].append(twist_of(visit.surface.normals))
    truth = next(truths([seed]))
    astray = [one.pose for one in reliefs_in(truth.capture)[:3]] + [corrected(truth.pose, rng.normal(0, ASTRAY))]
    for pose in astray:
        if are_apart(pose, truth.pose) and is_mostly_inside(pose, truth.capture.shape):
            found["other thing"] += evidence_at(truth.capture, pose)
    # A live face whose relief is not found: its lamps are mixed up, or it moved.
    spoilt = truth.degraded(rng, replace(Degradation.drawn(rng), jolt_mm=rng.uniform(0, 8)))
    found["spoilt face"] += evidence_at(
        replace(spoilt.capture, frames=rng.permutation(spoilt.capture.frames)), spoilt.pose
    )
    paper = CACHE.cache(print_of)(seed)
    for jolt_mm in 0, rng.uniform(0, 3):
        held = replace(Degradation.drawn(rng, 0.7), jolt_mm=jolt_mm).applied(rng, paper)
        seen = evidence_at(held, pictured_in(held))
        found["print"] += seen
        found["other thing"] += seen + evidence_at(
            held, next((one.pose for one in reliefs_in(held) if one.faceness > 0), None)
        )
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
    print(f"Taken for a {yes}: {said[labels].sum()} of {labels.sum()}; {no}s, {said[~labels].sum()} of {sum(~labels)}")
    return np.append(model.coef_[0], model.intercept_)


def main() -> None:
    people = list(in_parallel(findings_on, PEOPLE))
    gates = {
        "live": boundary(people, "face", "other thing", FALSE_FACE_COST),
        "flat": boundary(people, "print", "spoilt face", FALSE_SPOOF_COST),
        "twist": np.quantile([twist for own in people for twist in own["twist"]], STILL_SHARE),
    }
    print(f"The most twist: {gates['twist']:.3f}")
    save("gates", gates)


if __name__ == "__main__":
    main()
