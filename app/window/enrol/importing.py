"""Captures that come as folders."""

from pathlib import Path

from trilume.app.window.reading import Reading
from trilume.core import InputError, Progress, in_parallel
from trilume.core.captures import entries, is_capture
from trilume.core.faces import examine
from trilume.core.workflows import Slot

MOST_CAPTURES = 30


def captures_in(paths: list[Path]) -> list[Path]:
    """Each path, or the captures inside one that is a person's folder."""
    found = []
    for path in paths:
        inside = [path / name for name in entries(path)] if path.is_dir() and not is_capture(path) else []
        found += [each for each in inside if is_capture(each)] or [path]
    return found


def imported(paths: list[Path], reading: Reading, progress: Progress) -> list[Slot]:
    """A slot for each capture; one that cannot be read says why, and does not stop the rest."""

    def slot_of(path: Path) -> Slot:
        slot = Slot(path.name)
        try:
            slot.fill(examine(reading.capture(path)))
        except InputError as error:
            slot.fill(error)
        return slot

    captures, slots = captures_in(paths), []
    if len(captures) > MOST_CAPTURES:
        raise InputError(f"these are {len(captures)} captures; give at most {MOST_CAPTURES}, all of one person")
    for slot in in_parallel(slot_of, captures):
        slots.append(slot)
        progress(len(slots), len(captures))
    return slots
