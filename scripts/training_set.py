"""Which generated people each model is fitted to, and their true poses on the mean face.

Renders are kept in the user's cache folder, about 15 GB in all. Delete `renders` there after changing the simulator,
the degradations or the solver.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from degradation import Degradation
from joblib import Memory
from platformdirs import user_cache_path
from population import Sample, random_rig, visit
from scipy.ndimage import map_coordinates
from scipy.optimize import least_squares

from trilume.core.arrays import Array
from trilume.core.captures.capture import Capture
from trilume.core.devices.simulated.people.model import SKIN, head_model
from trilume.core.devices.simulated.people.person import identity_of
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.model.fitted import fitted_arrays
from trilume.core.faces.model.mean_head import mean_head

# The demo, the tests and the benchmarks use seeds below these, so they meet people whom no model has seen.
FIRST_SEED = 1_000_000
ALIGNMENT_PEOPLE = range(FIRST_SEED, FIRST_SEED + 1100)
POSE_PEOPLE = range(FIRST_SEED, FIRST_SEED + 2000)
LDA_PEOPLE = [*POSE_PEOPLE, *range(FIRST_SEED + 5000, FIRST_SEED + 7000)]
CALIBRATION_PEOPLE = range(FIRST_SEED + 2000, FIRST_SEED + 2300)
NORMAL_PEOPLE = range(2 * FIRST_SEED, 2 * FIRST_SEED + 20_000)
VISITS = 4
SITES, PEOPLE_AT_A_SITE = range(48), 20
_FIRST_HARSH_SITE = 40
_FIRST_AT_A_SITE = FIRST_SEED + 3000

CACHE = Memory(user_cache_path("trilume", appauthor=False) / "renders", verbose=0)
rendered = CACHE.cache(visit)


@dataclass(frozen=True, eq=False)
class Truth:
    """One visit."""

    seed: int
    sample: Sample
    pose: Pose
    """That which lays the mean face over the person's own at rest, from the brows to the nose."""

    @property
    def capture(self) -> Capture:
        return self.sample.capture

    @property
    def wearing(self) -> tuple[str, ...]:
        return self.sample.visitor.wearing

    def degraded(self, rng: np.random.Generator, faults: Degradation) -> "Truth":
        """As a camera with these faults would have recorded it."""
        capture = faults.applied(rng, self.sample)
        return Truth(self.seed, replace(self.sample, capture=capture), self.pose.through(capture.camera))


def truths(seeds: Iterable[int], harsh: bool = False) -> Iterator[Truth]:
    """With `harsh`, every other person also visits a harsh rig."""
    for seed in seeds:
        scale, rotation, shift = similarity(on_mean_head(), identity_of(seed).points_mm[rigid_vertices()])
        samples = [rendered(seed, k) for k in range(VISITS)]
        samples += [rendered(seed, VISITS, rig=random_rig(seed, harsh=True))] if harsh and seed % 2 else []
        for sample in samples:
            position = (sample.eyes_mm + sample.rotation @ shift) / scale
            yield Truth(seed, sample, Pose(sample.rotation @ rotation, position, sample.capture.camera))


def visits_at(site: int) -> Iterator[list[Sample]]:
    """Each person's visits to one site: two as for enrolment, and then others as people come.

    At some sites the rig is changed before the last visit, at some everyone wears the same things, and at some
    everyone turns the same way.
    """
    rng, rig = np.random.default_rng([site, 12]), _FIRST_AT_A_SITE + 2 * site
    last_rig, uniform = rig + int(rng.uniform() < 0.5), [("glasses",), ("beard",), (), (), (), (), (), ()][site % 8]
    yaw = (-30, 20, 30, -20, 30)[site % 5]
    if site >= _FIRST_HARSH_SITE:
        rig, last_rig = (random_rig(number, harsh=True) for number in (rig, last_rig))
    for seed in (_FIRST_AT_A_SITE + site * PEOPLE_AT_A_SITE + np.arange(PEOPLE_AT_A_SITE)).tolist():
        usual = uniform or tuple(name for name in ("glasses", "beard", "fringe") if rng.uniform() < 0.15)
        own = {"wearing": usual, "variant": site if uniform else seed}
        ahead = tuple(rng.normal(0, 4, 3).tolist())
        # Where enrolment is guided everyone turns the same way, and so is shaded alike.
        guided = [
            {"turn_deg": tuple(turn)} for turn in np.random.default_rng(seed).normal((yaw, 0, 0), 2, (2, 3)).tolist()
        ]
        first, second = guided if site % 4 == 2 else ({}, {})
        yield [
            rendered(seed, 0, rig=rig, expression="everyday", turn_deg=ahead, **own),
            rendered(seed, 1, rig=rig, **own, **first),
            rendered(seed, 2, rig=rig, **second),
            rendered(seed, 3, rig=last_rig, **own),
        ]


def save(name: str, arrays: dict[str, Array], precision: type = np.float32) -> None:
    """Write assets/NAME.npz."""
    np.savez(
        Path(__file__).parents[1] / "assets" / f"{name}.npz", **{k: v.astype(precision) for k, v in arrays.items()}
    )
    fitted_arrays.cache_clear()


def similarity(source: Array, target: Array) -> tuple[float, Array, Array]:
    """The scale, rotation and shift that take (points, 3) nearest to as many others (Umeyama 1991)."""
    a, b = source - source.mean(0), target - target.mean(0)
    left, spread, right = np.linalg.svd(b.T @ a)
    scale, rotation = spread.sum() / (a * a).sum(), left @ right
    return scale, rotation, target.mean(0) - scale * rotation @ source.mean(0)


@cache
def rigid_vertices() -> Array:
    skin = head_model().parts[SKIN]
    x, y, z = skin.mean_mm.T
    return skin.vertices[(abs(x) < 60) & (y > -48) & (y < 45) & (z > -30)]


@cache
def on_mean_head() -> Array:
    """The morphable model's mean, moved into the axes of `mean_head`."""
    points, head = head_model().mean_mm[rigid_vertices()].astype(float), mean_head()

    def moved(change: Array) -> Array:
        return points @ cv2.Rodrigues(change[0] * np.eye(3)[0])[0].T + (0, *change[1:])

    def misses(change: Array) -> Array:
        x, y, z = moved(change).T
        return z - map_coordinates(np.nan_to_num(head.height_mm), [head.origin[1] - y, head.origin[0] + x], order=1)

    return moved(least_squares(misses, np.zeros(3), loss="cauchy").x)
