"""Use the faces that pass a rig to notice that its lamps have moved, and to improve rough lights."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.captures.capture import Capture
from trilume.core.captures.cropping import cropped, with_distortion
from trilume.core.captures.lights import Lights
from trilume.core.captures.shading import shading_of
from trilume.core.devices.profile import Profile, amend_saved
from trilume.core.devices.rig import Rig
from trilume.core.errors import CalibrationError
from trilume.core.faces.alignment.pose import Pose
from trilume.core.workflows.lamps.fit import FaceCells, face_cells, fit_lamps, moved
from trilume.core.workflows.lamps.layout import layout_of


@dataclass(frozen=True)
class LampCheckParameters:
    """Tuned with `benchmarks/lamps.py` on the first half of the people in yale, desk and lobby, unless derived."""

    least_relief: float = 0.45
    least_explained: float = 0.25
    """Both of `Layout`: below them there is no telling what is in view."""
    most_turn_deg: float = 25
    free_doubt: float = 0.3
    """Of a lamp that may have changed, in radians and in the logarithm of its strength."""
    fixed_doubt: float = 0.02
    """Derived: the same for one that has not, which is how well a ball measures it."""
    notice_deg: float = 6
    notice_faces: tuple[int, int] = 3, 5
    """The fewest and the most recent faces whose median is compared with that."""
    refusal_deg: tuple[float, ...] = 7, 17, 30
    misfits: tuple[float, ...] = 0.025, 0.04, 0.1
    """One face stops the rig at these angles, given these misfits. The last pair was set on both halves of yale."""
    worst_misfit: float = 0.25
    """Above it the head has moved, or its pose is wrong."""
    rival: float = 0.08
    """In `LampOffsets.support`. One lamp's move towards the lens can look like another's away from it."""
    batch: int = 8
    """Derived: rough lights are improved from the median of this many faces, which has under half the error of one."""
    bias_deg: float = 3
    """How far from the truth the median of very many faces is, for each lamp."""
    same_deg: float = 0.7
    """Faces that agree this well are one visitor trying again, who counts once."""


PARAMETERS = LampCheckParameters()


class LampOffsets(NamedTuple):
    """Where one face puts the lamps, from where the profile has them."""

    single_deg: Array
    """(lamps, 2): to the right and up, for each lamp if it alone has moved. A head's pose hardly affects this."""
    joint: Array
    """(lamps, 3): the argument of `moved` if all may be wrong."""
    misfit: float
    support: Array
    """(lamps,): the share of the evidence that each lamp's move would explain."""

    def suspects(self, apart_deg: Array) -> str:
        """The lamps that seem far off and explain the evidence about equally well, such as `2 or 3`."""
        support = np.where(apart_deg >= apart_deg.max() / 2, self.support, -1)
        return " or ".join(map(str, np.flatnonzero(support >= support.max() - PARAMETERS.rival) + 1))


def lamp_offsets(cells: FaceCells, lights: Lights, rounds: int = 3) -> LampOffsets:
    """Fit the lamps to a face, starting from `lights`. Three rounds settle `single_deg`; `joint` takes more."""
    free = np.full(3 * len(lights), PARAMETERS.free_doubt)
    fit = fit_lamps(cells, lambda change: moved(lights, change, cells.centre_mm), free, rounds)
    evidence, pull = fit.information - np.diag(free**-2), fit.information @ fit.change
    single, support = [], []
    for lamp in range(len(lights)):
        doubts, turns = np.full(len(free), PARAMETERS.fixed_doubt), slice(3 * lamp, 3 * lamp + 2)
        doubts[turns] = PARAMETERS.free_doubt
        change = np.linalg.solve(evidence + np.diag(doubts**-2), pull)
        single.append(change[turns])
        support.append(change @ pull / (fit.change @ pull + 1e-9))
    return LampOffsets(np.degrees(single), fit.change.reshape(-1, 3), fit.misfit, np.array(support))


def refusal_deg(misfit: float, exact: bool) -> float:
    """How far out of place one face has to put a lamp for that to be beyond doubt.

    Unless the lights and the capture are both `exact`, a close fit earns no tighter limit.
    """
    misfit = misfit if exact else max(misfit, PARAMETERS.misfits[1])
    return float(np.interp(misfit, PARAMETERS.misfits, PARAMETERS.refusal_deg))


def beyond_baseline(offsets_deg: Array, baseline_deg: Array | None) -> Array:
    """(lamps,): how far each offset is from anything between none and the baseline, which one face gave."""
    if baseline_deg is not None and baseline_deg.shape == offsets_deg.shape:
        share = (offsets_deg * baseline_deg).sum(1) / np.maximum((baseline_deg**2).sum(1), 1e-9)
        offsets_deg = offsets_deg - share.clip(0, 1)[:, None] * baseline_deg
    return np.linalg.norm(offsets_deg, axis=1)


class LampReading(NamedTuple):
    """What one face shows of the lamps."""

    swapped: Sequence[int] = ()
    """The lamps, counted from 1, that have changed places."""
    offsets: LampOffsets | None = None
    centre_mm: Array | None = None
    """Where the offsets are seen from."""


def lamp_reading(capture: Capture, pose: Pose, rough: bool) -> LampReading:
    """From a capture under lights that may be `rough`. A print tells nothing, and a turned head little."""
    box = with_distortion(pose.surround, capture.camera).within(capture.shape)
    if not (box.width and box.height):
        return LampReading()
    shading, pose = shading_of(cropped(capture, box)), pose.through(pose.camera.view(box, (box.width, box.height)))
    layout = layout_of(shading, pose)
    if layout is None or layout.explained < PARAMETERS.least_explained or layout.relief < PARAMETERS.least_relief:
        return LampReading()
    turned = max(abs(pose.yaw_deg), abs(pose.pitch_deg)) > PARAMETERS.most_turn_deg
    if layout.swapped or turned or (cells := face_cells(shading, pose)) is None:
        return LampReading(layout.swapped)
    return LampReading((), lamp_offsets(cells, shading.lights, 8 if rough else 3), cells.centre_mm)


class LampWatch:
    """Follows one open rig. All that it keeps of a face is where that put the lamps, and only in memory."""

    def __init__(self) -> None:
        self.tell: Callable[[str], object] = lambda _: None
        """Is called, on the capturing thread, when several faces agree that a lamp has moved too little to stop for."""
        self._told = False
        self._lineage: WeakSet[Lights] = WeakSet()
        """The lights that were given, and each improvement on them that someone still holds."""
        self._improved: Lights | None = None
        self._recent: deque[LampOffsets] = deque(maxlen=PARAMETERS.notice_faces[1])
        self._batch: list[Array] = []

    def current(self, profile: Profile) -> Profile:
        """`profile`, with its rough lights as far as they have been improved."""
        if profile.lights is not None and profile.lights not in self._lineage:
            self._lineage, self._improved, self._told, self._batch = WeakSet([profile.lights]), None, False, []
            self._recent.clear()
        return profile if self._improved is None else replace(profile, lights=self._improved, baseline_deg=None)

    def observe(self, profile: Profile, reading: LampReading, *, sound: bool) -> None:
        """Raise `CalibrationError` if the face is clearly lit from elsewhere than the profile says.

        Only a `sound` capture, one that recognition accepts, is learnt from.
        """
        profile, (swapped, offsets, centre_mm) = self.current(profile), reading
        if swapped:
            raise _misfit(profile, f"lamps {' and '.join(map(str, swapped))} have changed places; put their wires back")
        if offsets is None or centre_mm is None or offsets.misfit > PARAMETERS.worst_misfit:
            return
        apart_deg = beyond_baseline(offsets.single_deg, profile.baseline_deg)
        if apart_deg.max() > refusal_deg(offsets.misfit, sound and not profile.rough):
            raise _misfit(profile, f"lamp {offsets.suspects(apart_deg)} or the camera seems to have moved; put it back")
        if not sound:
            return
        self._recent.append(offsets)
        usual = LampOffsets._make(np.median(field, 0) for field in zip(*self._recent, strict=True))
        apart_deg = beyond_baseline(usual.single_deg, profile.baseline_deg)
        if profile.rough:
            self._learn(profile, offsets.joint, centre_mm)
        elif len(self._recent) >= PARAMETERS.notice_faces[0]:
            suspect = bool(apart_deg.max() > PARAMETERS.notice_deg)
            if suspect and not self._told:
                lamp = usual.suspects(apart_deg)
                self.tell(f"Lamp {lamp} seems to have moved or dimmed. Put it back, or calibrate the lights again.")
            self._told = suspect

    def _learn(self, profile: Profile, change: Array, centre_mm: Array) -> None:
        """Move towards a batch's median until within its margin of error.

        That is a projection onto a ball which holds the truth, so it cannot lead away from it.
        """
        change = change - [0, 0, change[:, 2].mean()]
        if all(np.degrees(np.abs(change - earlier).max()) > PARAMETERS.same_deg for earlier in self._batch):
            self._batch.append(change)
        if len(self._batch) < PARAMETERS.batch:
            return
        batch, self._batch = np.array(self._batch), []
        median = np.median(batch, 0)
        noise = np.linalg.norm(batch.std(0, ddof=1)) * np.sqrt(np.pi / 2 / len(batch))
        margin = np.hypot(np.radians(PARAMETERS.bias_deg) * np.sqrt(len(median)), noise)
        if (share := 1 - margin / np.linalg.norm(median)) > 0:
            assert profile.lights is not None
            lights = moved(profile.lights, share * median, centre_mm)
            if lights.positions_mm is not None and profile.distance_mm:
                lights = replace(lights, directions=unit(lights.positions_mm + np.array([0, 0, profile.distance_mm])))
            amend_saved(profile, lights=lights, baseline_deg=None)
            self._improved = lights
            self._lineage.add(lights)
            self._recent.clear()


_WATCHES: WeakKeyDictionary[Rig, LampWatch] = WeakKeyDictionary()


def lamp_watch(rig: Rig) -> LampWatch:
    """The watch that follows this rig for as long as it is open."""
    return _WATCHES.setdefault(rig, LampWatch())


def _misfit(profile: Profile, cause: str) -> CalibrationError:
    return CalibrationError(f"the profile '{profile.name}' no longer fits: {cause}, or calibrate the lights again")
