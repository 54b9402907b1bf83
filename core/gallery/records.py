"""What goes into a gallery and what comes out."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from trilume.core.captures.capture import Source


@dataclass(frozen=True)
class Person:
    """Someone enrolled. Names need not be unique; an id is never used twice."""

    id: int
    name: str
    consent: str
    enrolled: datetime
    samples: int
    """How many captures and photos are held."""


@dataclass(frozen=True)
class Sample:
    """One stored capture or photo."""

    id: int
    person_id: int
    photo: bool
    poor: str | None
    """Why it would have been refused, where it was accepted nonetheless."""
    taken: datetime
    """When it was enrolled."""


@dataclass(frozen=True)
class NewSample:
    """A capture or photo to store."""

    source: Source
    templates: dict[str, bytes]
    """By kind."""
    thumbnail: bytes
    """A PNG file."""
    poor: str | None = None


@dataclass(frozen=True)
class Event:
    """One line of the history."""

    time: datetime
    kind: str
    """`enrolled`, `renamed`, `removed`, `sample removed`, or a decision's verdict."""
    person_id: int | None
    person: str | None
    """The present name of whoever was enrolled or matched. Nobody else is named."""
    score: float | None
    """That of the best candidate."""
    live: bool | None
    """None for what is not a decision."""
    reason: str | None


class Revision(NamedTuple):
    """Counters that rise with every change to the people, whichever process makes it."""

    additions: int
    """Enrolments and changes of name or consent."""
    removals: int
    """Of people or samples."""
