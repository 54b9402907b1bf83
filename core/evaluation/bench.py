"""Run trials on labelled inputs. Each input is read and examined once, however many trials use it."""

import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import count

from trilume.core.arrays import Array
from trilume.core.batch import in_parallel
from trilume.core.captures.capture import Capture, Source
from trilume.core.errors import InputError
from trilume.core.evaluation.figures.pictures import eigenfaces_of, portrait
from trilume.core.evaluation.items import Item
from trilume.core.evaluation.protocol import Protocol, Trial
from trilume.core.evaluation.report import InputKind, Report, Result
from trilume.core.evaluation.scoring import result_of
from trilume.core.evaluation.searches import Examined, Search, TrialGallery
from trilume.core.faces.examination import examine
from trilume.core.progress import Progress, silent
from trilume.core.recognition.methods.published.images import frontal_image
from trilume.core.recognition.methods.published.wavelet_pca import has_eigenfaces
from trilume.core.recognition.methods.registry import options_of
from trilume.core.recognition.methods.wavelets import subbands

# A stage at which the bands still look like a face.
_SUBBANDS_SHOWN = "db4", 2


def evaluate(items: Sequence[Item], trials: Sequence[Trial], progress: Progress = silent) -> Report:
    """Enrol and search as each trial says, on all cores. Only the enrolled inputs are kept in memory."""
    return Bench(items).evaluate(trials, progress)


class Bench:
    """Labelled inputs. It keeps those that it has enrolled, so that a trial can be looked into afterwards."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items
        self._kept: dict[Item, Examined | str] = {}
        self._enrolments: dict[tuple[Item, ...], TrialGallery] = {}
        self._unreadable: dict[Item, str] = {}
        self._kinds: dict[Item, InputKind] = {}
        self._examine_ms: list[float] = []

    def evaluate(self, trials: Sequence[Trial], progress: Progress = silent) -> Report:
        """The figures of each trial that can run."""
        if not trials:
            raise InputError("there is nothing to evaluate: choose a method")
        trials = list(dict.fromkeys(trials))
        splits = {protocol: protocol.split(self.items) for protocol in dict.fromkeys(t.protocol for t in trials)}
        to_enrol = list(dict.fromkeys(item for split in splits.values() for item in split.enrolled))
        trials_of: dict[Item, list[Trial]] = {}
        for trial in trials:
            for probe in splits[trial.protocol].probes:
                trials_of.setdefault(probe, []).append(trial)
        done, steps = count(1), len(to_enrol) + len(trials) + len(trials_of)

        self._keep(to_enrol, lambda: progress(next(done), steps))
        ready, failures = {}, {}
        for trial in trials:
            enrolled = self.enrolled(trial.protocol)
            try:
                enrolled.prepare(trial)
                ready[trial] = enrolled
            except InputError as error:
                failures[trial] = str(error)
            progress(next(done), steps)

        searches: dict[Trial, list[Search]] = {trial: [] for trial in ready}
        portraits = {}
        for probe, found, picture in self._searched(trials_of, ready) if ready else ():
            portraits[probe] = picture
            for trial, search in found.items():
                searches[trial].append(search)
                if search.ranking.failure:
                    failures.setdefault(trial, search.ranking.failure)
            progress(next(done), steps)

        problems = self._problems(to_enrol, list(trials_of)) + [f"{t.label}: {why}" for t, why in failures.items()]
        ran = [t for t in ready if t not in failures or any(s.ranking.scores is not None for s in searches[t])]
        if not ran:
            raise InputError(problems[-1])
        return self._report([self._result(t, ready[t], searches[t], portraits) for t in ran], ready, problems)

    def enrolled(self, protocol: Protocol, progress: Progress = silent) -> TrialGallery:
        """The people that a protocol enrols."""
        items, done = protocol.split(self.items).enrolled, count(1)
        if items not in self._enrolments:
            self._keep(items, lambda: progress(next(done), len(items)))
            usable = {item: kept for item in items if isinstance(kept := self._kept[item], Examined)}
            if not usable:
                raise InputError(f"nobody could be enrolled; {self._problems(items, ())[-1]}")
            self._enrolments[items] = TrialGallery(usable)
        return self._enrolments[items]

    def examined(self, item: Item) -> Examined | str:
        """An input's face, or why there is none to compare."""
        if item in self._kept:
            return self._kept[item]
        try:
            source = item.load()
        except InputError as error:
            self._unreadable[item] = str(error)
            return str(error)
        start = time.perf_counter()
        examination = examine(source)
        self._examine_ms.append(1000 * (time.perf_counter() - start))
        self._kinds[item] = _kind_of(source)
        usable = examination.face and examination.verdict != "spoof"
        return Examined(examination) if usable else examination.reason or "No face was found."

    def _keep(self, items: Sequence[Item], advance: Callable[[], object]) -> None:
        for item, examined in zip(items, in_parallel(self.examined, items), strict=True):
            self._kept[item] = examined
            advance()

    def _searched(
        self, trials_of: Mapping[Item, Sequence[Trial]], ready: Mapping[Trial, TrialGallery]
    ) -> Iterator[tuple[Item, dict[Trial, Search], Array | None]]:
        def searched(probe: Item) -> tuple[Item, dict[Trial, Search], Array | None]:
            examined, trials = self.examined(probe), [trial for trial in trials_of[probe] if trial in ready]
            if isinstance(examined, str):
                return probe, dict.fromkeys(trials, Search(probe, reason=examined)), None
            # Trials that differ only in their other probes share the search.
            search = cache(lambda among, settings, open_set: among.search(probe, examined, settings, open_set))
            return probe, {t: search(ready[t], t.settings, t.open_set) for t in trials}, portrait(examined.face)

        return in_parallel(searched, trials_of)

    def _problems(self, to_enrol: Sequence[Item], probes: Sequence[Item]) -> list[str]:
        refused = {item: kept for item in to_enrol if isinstance(kept := self._kept[item], str)}
        lines = [self._unreadable.get(item, f"{item.label}: not enrolled: {why}") for item, why in refused.items()]
        return list(dict.fromkeys(lines + [self._unreadable[item] for item in probes if item in self._unreadable]))

    def _result(
        self, trial: Trial, enrolled: TrialGallery, searches: Sequence[Search], portraits: Mapping[Item, Array | None]
    ) -> Result:
        result = result_of(trial, enrolled.people, searches, enrolled.albedos)
        missed = [probe for probe in result.probes if probe.rank != 1]
        shown: dict[str | Item, Array] = {p.item: face for p in missed if (face := portraits[p.item]) is not None}
        involved = {person for probe in missed for person in (probe.item.person, probe.first)}
        shown |= {person: portrait(enrolled.best_face(person)) for person in enrolled.people if person in involved}
        options = {} if trial.settings.method == "default" else options_of(enrolled.fitted(trial.settings).model)
        return replace(result, portraits=shown, method_options=options)

    def _report(
        self, results: Sequence[Result], ready: Mapping[Trial, TrialGallery], problems: Sequence[str]
    ) -> Report:
        trials = [result.trial for result in results]
        models = [ready[t].fitted(t.settings).model for t in trials if t.settings.method != "default"]
        first = ready[trials[0]].samples[0]
        return Report(
            tuple(results),
            statistics.median(self._examine_ms),
            tuple(problems),
            next((eigenfaces_of(model) for model in models if has_eigenfaces(model)), None),
            subbands(frontal_image(first.face, first.examination.live), *_SUBBANDS_SHOWN, "symmetric"),
            Counter(self._kinds[item] for item in self.items if item in self._kinds),
        )


def _kind_of(source: Source) -> InputKind:
    matrix = tuple(source.camera.matrix.ravel().tolist()) if source.camera else None
    if isinstance(source, Capture):
        return InputKind(False, source.response, matrix, source.lights.positions_mm is not None)
    return InputKind(True, source.response, matrix, False)
