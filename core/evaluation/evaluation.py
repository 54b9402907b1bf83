"""Run trials on labelled inputs. Each input is read and examined once, however many trials use it."""

import statistics
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cache

from trilume.core.arrays import Array
from trilume.core.batch import in_parallel
from trilume.core.errors import InputError
from trilume.core.evaluation.items import Item
from trilume.core.evaluation.protocol import Trial
from trilume.core.evaluation.report import Report
from trilume.core.evaluation.scoring import result_of
from trilume.core.evaluation.searches import Galleries, Outcome
from trilume.core.evaluation.studies import CLASSIFIERS
from trilume.core.faces.examination import Examination, examine
from trilume.core.progress import Progress, silent
from trilume.core.recognition.methods.published.images import frontal_image
from trilume.core.recognition.methods.wavelets import subbands

# A stage at which the bands still look like a face.
_SUBBANDS_SHOWN = "db4", 2


def evaluate(items: Sequence[Item], trials: Sequence[Trial], progress: Progress = silent) -> Report:
    """Enrol and search as each trial says, on all cores. Only the enrolled inputs are kept in memory."""
    if not trials:
        raise InputError("there is nothing to evaluate: choose a method")
    splits = {protocol: protocol.split(items) for protocol in dict.fromkeys(trial.protocol for trial in trials)}
    enrolments = list(dict.fromkeys(split.enrolled for split in splits.values()))
    to_enrol = list(dict.fromkeys(item for enrolled in enrolments for item in enrolled))
    trials_of: dict[Item, list[Trial]] = {}
    for trial in dict.fromkeys(trials):
        for probe in splits[trial.protocol].probes:
            trials_of.setdefault(probe, []).append(trial)

    run = _Run(progress, len(to_enrol) + sum(map(len, enrolments)) + len(trials_of))
    with ExitStack() as stack:
        run.keep(to_enrol)
        halved = any(trial.open_set for trial in trials)
        built = {enrolled: run.enroll(stack.enter_context(Galleries(halved)), enrolled) for enrolled in enrolments}
        by_protocol = {protocol: built[split.enrolled] for protocol, split in splits.items()}
        galleries = {trial: by_protocol[trial.protocol] for trial in trials}
        outcomes = run.search(trials_of, galleries)
        ran = run.those_that_ran({trial: outcomes[trial] for trial in trials})
        return Report(
            tuple(result_of(t, len(galleries[t].people), outcomes[t], galleries[t].albedos) for t in ran),
            statistics.median(run.examine_ms),
            tuple(dict.fromkeys(run.problems)),
            next((galleries[t].eigenfaces(t.settings) for t in ran if t.settings.method in CLASSIFIERS), None),
            _subbands(run.kept.values()),
        )


class _Run:
    """The work of one evaluation, and the notes taken along the way."""

    def __init__(self, progress: Progress, steps: int) -> None:
        self.kept: dict[Item, Examination | None] = {}
        self.problems: list[str] = []
        self.examine_ms: list[float] = []
        self._progress, self._done, self._steps = progress, 0, steps

    def keep(self, items: Sequence[Item]) -> None:
        for item, examination in zip(items, in_parallel(self._examine, items), strict=True):
            self.kept[item] = examination
            self._advance()

    def enroll(self, galleries: Galleries, items: Sequence[Item]) -> Galleries:
        by_person: dict[str, list[Item]] = {}
        for item in items:
            by_person.setdefault(item.person, []).append(item)
        for person, theirs in by_person.items():
            readable = {item.name: examined for item in theirs if (examined := self.kept[item])}
            refusals = galleries.enroll(person, list(readable.values())) if readable else ()
            for name, refusal in zip(readable, refusals, strict=True):
                if refusal:
                    self.problems.append(f"{person}/{name}: not enrolled: {refusal}")
            self._advance(len(theirs))
        if not galleries.people:
            raise InputError(f"nobody could be enrolled; {self.problems[-1]}")
        return galleries

    def search(
        self, trials_of: Mapping[Item, Sequence[Trial]], galleries: Mapping[Trial, Galleries]
    ) -> dict[Trial, list[Outcome]]:
        def outcomes_of(probe: Item) -> dict[Trial, Outcome]:
            examined = self.kept[probe] if probe in self.kept else self._examine(probe)
            if examined is None:
                return dict.fromkeys(trials_of[probe], Outcome(probe))
            # Trials that differ only in their other probes share the search.
            search = cache(lambda among, settings, open_set: among.search(probe, examined, settings, open_set))
            return {trial: search(galleries[trial], trial.settings, trial.open_set) for trial in trials_of[probe]}

        outcomes: dict[Trial, list[Outcome]] = {}
        for of_probe in in_parallel(outcomes_of, trials_of):
            for trial, outcome in of_probe.items():
                outcomes.setdefault(trial, []).append(outcome)
            self._advance()
        return outcomes

    def those_that_ran(self, outcomes: Mapping[Trial, Sequence[Outcome]]) -> list[Trial]:
        ran = []
        for trial, theirs in outcomes.items():
            failure = next((outcome.ranking.failure for outcome in theirs if outcome.ranking.failure), None)
            if failure:
                self.problems.append(f"{trial.label}: {failure}")
            if not failure or any(outcome.ranking.people for outcome in theirs):
                ran.append(trial)
        if not ran:
            raise InputError(self.problems[-1])
        return ran

    def _examine(self, item: Item) -> Examination | None:
        try:
            source = item.load()
        except InputError as error:
            self.problems.append(str(error))
            return None
        start = time.perf_counter()
        examination = examine(source)
        self.examine_ms.append(1000 * (time.perf_counter() - start))
        return examination

    def _advance(self, steps: int = 1) -> None:
        self._done += steps
        self._progress(self._done, self._steps)


def _subbands(examinations: Iterable[Examination | None]) -> dict[str, Array]:
    for examined in examinations:
        if examined and examined.face:
            return subbands(frontal_image(examined.face, examined.live), *_SUBBANDS_SHOWN)
    return {}
