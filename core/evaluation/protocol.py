"""What to measure: who is enrolled from which inputs, which inputs are probes, and how they are matched."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from trilume.core.errors import InputError
from trilume.core.evaluation.items import Item, item_names
from trilume.core.recognition.settings import Settings
from trilume.core.text import normal_name


class Split(NamedTuple):
    """No item is on both sides, and every probe's person is enrolled."""

    enrolled: tuple[Item, ...]
    probes: tuple[Item, ...]


@dataclass(frozen=True)
class Protocol:
    """Names of items, or patterns of them with * and ?. An item that is in both lists is enrolled, not tested."""

    train: tuple[str, ...]
    test: tuple[str, ...]

    def split(self, items: Sequence[Item]) -> Split:
        """Divide the items; a name that fits none of them is taken for a mistake."""
        names = item_names(items)
        train, test = matching(self.train, names), matching(self.test, names)
        enrolled = tuple(item for item in items if item.name in train)
        people = {item.person for item in enrolled}
        probes = tuple(item for item in items if item.name in test and item.name not in train and item.person in people)
        if not probes:
            raise InputError("nothing is left to test: people need one input to enrol and another to test")
        return Split(enrolled, probes)


@dataclass(frozen=True)
class Trial:
    """One way of matching under one protocol. A study's trials form a grid of `name` by `condition`."""

    name: str
    protocol: Protocol
    settings: Settings = field(default_factory=Settings)
    condition: str = ""
    published: float | None = None
    """The rank-1 rate, 0 to 1, that the method's authors gave for this trial on their own data."""
    open_set: bool = True
    """Whether to search for strangers too. The published studies only rank, which is much less work."""

    @property
    def label(self) -> str:
        """What tables and legends call it."""
        return f"{self.name}, {self.condition}" if self.condition else self.name


def matching(patterns: Sequence[str], names: Sequence[str]) -> set[str]:
    """The names that any pattern fits. A pattern that is itself one of the names stands for that name alone."""
    known, chosen = set(names), set()
    for pattern in map(normal_name, patterns):
        fits = [pattern] if pattern in known else [name for name in names if fnmatchcase(name, pattern)]
        if not fits:
            raise InputError(f"nothing is called {pattern!r}; the names include {', '.join(names[:8])}")
        chosen.update(fits)
    return chosen


def of_people(items: Sequence[Item], people: Sequence[str]) -> list[Item]:
    """The items of some people, each given as a name, a pattern, or a range `FIRST..LAST` in the items' order."""
    names = list(dict.fromkeys(item.person for item in items))
    chosen = set()
    for entry in map(normal_name, people):
        first, _, last = entry.partition("..")
        if entry not in names and first in names and last in names:
            start, stop = sorted([names.index(first), names.index(last)])
            chosen.update(names[start : stop + 1])
        else:
            chosen.update(matching([entry], names))
    return [item for item in items if item.person in chosen]
