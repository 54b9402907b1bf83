"""What an evaluation found."""

from dataclasses import dataclass, field

from trilume.core.arrays import Array
from trilume.core.evaluation.metrics import Det, Rate
from trilume.core.evaluation.protocol import Trial


@dataclass(frozen=True)
class Errors:
    """The two errors of the decisions as they were made, at the trial's false-accept rate."""

    fpir: Rate
    """Searches for a stranger that ended in a name."""
    fnir: Rate
    """Searches for a member that did not end in their name."""


@dataclass(frozen=True, eq=False)
class OpenSet:
    """People are dealt into two galleries, so that each probe is a member of one and a stranger to the other."""

    everyone: Errors
    darkest: Errors | None
    """For the third of people with the lowest albedo; None with photos, or with fewer than three people."""
    lightest: Errors | None
    det: Det


@dataclass(frozen=True)
class Confusion:
    """Probes of `person` that ranked another first; `taken_for` is None where they got no candidate at all."""

    person: str
    taken_for: str | None
    probes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Result:
    """The figures of one trial. A probe that is unreadable, refused or not enrolled counts as a miss."""

    trial: Trial
    people: int
    rank1: Rate
    cmc: Array
    """Element k is the share of probes whose person is among the first k + 1 candidates."""
    open_set: OpenSet | None
    """None where the trial only ranks, or half of the people are too few for the method."""
    confusions: tuple[Confusion, ...]
    """The most frequent first."""
    search_ms: float
    """The median for one examined probe against everyone."""


@dataclass(frozen=True, eq=False)
class Report:
    """One result for each trial that could run. `tables` turns it into text and `export` into files."""

    results: tuple[Result, ...]
    examine_ms: float
    """The median from frames to an aligned face, which all methods share."""
    problems: tuple[str, ...] = ()
    """One line for each input that could not be read or enrolled, and for each trial that could not run."""
    eigenfaces: Array | None = None
    """(components, rows, columns) of the first trial with a wavelet PCA method."""
    subbands: dict[str, Array] = field(default_factory=dict)
    """LL, LH, HL and HH of the first enrolled face: its depth, or for a photo its picture."""

    @property
    def stage_sweep(self) -> dict[str, dict[int, float]]:
        """Rank-1 by wavelet stage, for each trial name that was run at several."""
        sweeps: dict[str, dict[int, float]] = {}
        for result in self.results:
            if result.trial.settings.stage is not None:
                sweeps.setdefault(result.trial.name, {})[result.trial.settings.stage] = result.rank1.value
        return {name: rates for name, rates in sweeps.items() if len(rates) > 1}
