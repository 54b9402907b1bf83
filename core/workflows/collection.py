"""Recording a data set at the rig, as a tree that `evaluate` reads. The Collect page and `collect` both drive this.

The folders are the state: whatever is on disk counts as taken, so a collection can stop and go on at any point.
"""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

from trilume.core.captures.capture import Capture
from trilume.core.captures.files.folder import read_capture, save_capture
from trilume.core.captures.files.frame_paths import is_capture
from trilume.core.captures.files.reading import entries, read_text
from trilume.core.captures.files.writing import check_writable, write_atomically
from trilume.core.errors import InputError
from trilume.core.faces.examination import examine
from trilume.core.text import clean_name, clean_note, file_name, normal_name
from trilume.core.workflows.enrolment.poses import TARGETS, Target
from trilume.core.workflows.enrolment.slots import Slot

MOST_SITTINGS = 99
_PLAN_FILE, _RECORD_FILE = "collection.json", "person.json"
_OFF_POSE = "The head was not in this pose."
_WIDEST_TURN_DEG = 45
_TURNS = {
    "left": (1, 0, "Turn to your left"),
    "right": (-1, 0, "Turn to your right"),
    "up": (0, 1, "Face the camera and lift your chin"),
    "down": (0, -1, "Face the camera and lower your chin"),
}
_TURN = re.compile(f"({'|'.join(_TURNS)})([0-9]{{1,3}})")


def targets_named(names: Sequence[str]) -> tuple[Target, ...]:
    """The published poses by their names, a turn in degrees such as `left40` or `down15`, or any other word."""
    if not names:
        raise InputError(f"name at least one pose, such as {', '.join(TARGETS)}")
    return tuple(map(_target, dict.fromkeys(clean_name(name).lower() for name in names)))


def agreed(note: str = "") -> str:
    """What is recorded for someone who agrees when they are asked."""
    return f"Agreed at collection: {note.strip()}" if note.strip() else "Agreed at collection"


def needs_cue(target: Target) -> bool:
    """Whether the operator has to say when: the camera can follow a turn, but not a smile or a pair of glasses."""
    return target.name not in TARGETS and not _TURN.fullmatch(target.name)


@dataclass(frozen=True)
class Participant:
    """One person's folder, which need not exist yet."""

    name: str
    folder: Path
    consent: str
    captures: frozenset[str]
    """Their folders' names."""

    def missing(self, targets: Sequence[Target], sitting: int) -> list[Target]:
        """The poses of that sitting that are still to be taken."""
        return [target for target in targets if _capture_name(target, sitting) not in self.captures]

    @property
    def sittings(self) -> list[int]:
        """Those that have begun."""
        suffixes = {name.partition("@")[2] or "1" for name in self.captures}
        return sorted(int(suffix) for suffix in suffixes if suffix.isdecimal())


class DataSet:
    """`FOLDER/PERSON/POSE`, and `POSE@2` in a second sitting. It is not encrypted. Safe to share between threads."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self._writing = Lock()

    def targets(self) -> tuple[Target, ...]:
        """The poses last collected here; at first, the six published ones."""
        path = self.folder / _PLAN_FILE
        names = _read(path).get("poses", list(TARGETS))
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise InputError(f"{path}: poses must be a list of names")
        return targets_named(names)

    def people(self) -> list[Participant]:
        """Everyone who has agreed, or has a capture."""
        found = [_participant(folder) for folder in self._folders()]
        return [person for person in found if person.consent or person.captures]

    def person(self, name: str) -> Participant:
        """Whoever has this name, in either case, or would get it."""
        name = clean_name(name)
        wanted = file_name(name)
        for folder in self._folders():
            if file_name(folder.name).casefold() == wanted.casefold():
                found = _participant(folder)
                if name.casefold() not in (found.name.casefold(), wanted.casefold()):
                    raise InputError(f"{name} would share the folder {folder.name} with {found.name}; use another name")
                return found
        return Participant(name, self.folder / wanted, "", frozenset())

    def begin(self, name: str, targets: Sequence[Target], consent: str = "") -> Participant:
        """Record the plan and the person's consent, without which nothing of theirs is kept."""
        with self._writing:
            person, consent = self.person(name), clean_note(consent)
            if not (consent or person.consent):
                raise InputError(f"{person.name} has not agreed yet; record that with a note of their consent")
            notes = dict.fromkeys(filter(None, [*person.consent.split("; "), *consent.split("; ")]))
            check_writable(self.folder, folder=True)
            self.folder.resolve().mkdir(0o700, parents=True, exist_ok=True)
            person.folder.mkdir(0o700, exist_ok=True)
            _update(self.folder / _PLAN_FILE, {"poses": [target.name for target in targets]})
            record = person.folder / _RECORD_FILE
            _update(
                record,
                {"name": person.name, "consent": "; ".join(notes), "agreed": _read(record).get("agreed", _now())},
            )
        return _participant(person.folder)

    def keep(self, person: Participant, sitting: int, slot: Slot, *, accept_poor: bool = False) -> str | None:
        """Save a pose in place of any earlier take, or say why not. `accept_poor` takes any that shows a face."""
        examined, objection = slot.examination, slot.refusal or (None if slot.pose else _OFF_POSE)
        if not (examined and examined.face and examined.verdict != "spoof") or (objection and not accept_poor):
            return objection
        assert slot.target and isinstance(examined.source, Capture)
        name, record, pose = _capture_name(slot.target, sitting), person.folder / _RECORD_FILE, examined.face.pose
        with self._writing:
            if not _read(record).get("consent"):
                raise InputError(f"{record}: records no consent, so nothing is saved")
            # Hidden until it is whole, so that a capture that was cut short is never taken for one.
            with TemporaryDirectory(prefix=".", dir=person.folder) as draft:
                save_capture(examined.source, Path(draft, name))
                if (person.folder / name).exists():
                    shutil.rmtree(person.folder / name)
                Path(draft, name).rename(person.folder / name)
            measured = {"yaw_deg": round(float(pose.yaw_deg), 1), "pitch_deg": round(float(pose.pitch_deg), 1)}
            taken = _read(record).get("captures", {}) | {name: {"taken": _now(), **measured, "poor": objection}}
            _update(record, {"captures": taken})
        return None

    def slots(self, person: Participant, targets: Sequence[Target], sitting: int) -> list[Slot]:
        """One for each pose, filled where it is on disk already. One that cannot be read is refused."""
        slots, missing = [Slot(target.title, target) for target in targets], person.missing(targets, sitting)
        for slot, target in zip(slots, targets, strict=True):
            try:
                if target not in missing:
                    slot.examination = examine(read_capture(person.folder / _capture_name(target, sitting)))
            except InputError as error:
                slot.fill(error)
        return slots

    def _folders(self) -> list[Path]:
        names = entries(self.folder) if self.folder.exists() else []
        return [self.folder / name for name in names if (self.folder / name).is_dir()]


def _target(name: str) -> Target:
    if name in TARGETS:
        return TARGETS[name]
    if turn := _TURN.fullmatch(name):
        (yaw, pitch, request), degrees = _TURNS[turn[1]], int(turn[2])
        if degrees > _WIDEST_TURN_DEG:
            raise InputError(
                f"{name}: a face cannot be measured when it is turned more than {_WIDEST_TURN_DEG} degrees"
            )
        return Target(name, f"{turn[1].capitalize()} {degrees}°", request, yaw * degrees, pitch * degrees)
    if name != file_name(name) or "@" in name or name.endswith((".json", ".lp")):
        raise InputError(f"a pose is also a folder's name, so it cannot be called {name}; use letters and digits")
    return Target(name, name.capitalize(), f"{name.capitalize()}: look at the camera", 0, 0)


def _capture_name(target: Target, sitting: int) -> str:
    if not 1 <= sitting <= MOST_SITTINGS:
        raise InputError(f"sittings are numbered from 1 to {MOST_SITTINGS}, not {sitting}")
    return target.name if sitting == 1 else f"{target.name}@{sitting}"


def _participant(folder: Path) -> Participant:
    record = _read(folder / _RECORD_FILE)
    captures = frozenset(normal_name(name) for name in entries(folder) if _is_saved(folder / name))
    return Participant(str(record.get("name") or folder.name), folder, str(record.get("consent") or ""), captures)


def _is_saved(path: Path) -> bool:
    return path.is_dir() and is_capture(path)


def _read(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(read_text(path)) if path.exists() else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not JSON: {error}") from error
    if not (isinstance(found, dict) and isinstance(found.get("captures", {}), dict)):
        raise InputError(f"{path}: is not a record that Trilume wrote")
    return found


def _update(path: Path, changes: Mapping[str, Any]) -> None:
    """Whatever else a user has put in the file stays."""
    write_atomically(path, f"{json.dumps({**_read(path), **changes}, indent=2, ensure_ascii=False)}\n".encode())


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
