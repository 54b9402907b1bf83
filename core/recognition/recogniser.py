"""The use cases of recognition: enrol, identify and verify."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from trilume.core.arrays import Array
from trilume.core.errors import GalleryError, InputError
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.examination import Examination, Probe, examine
from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.records import Person
from trilume.core.progress import Progress, silent
from trilume.core.recognition.decision import Candidate, Decision
from trilume.core.recognition.enrolment import Enrolment, objections
from trilume.core.recognition.impostor_calibration import threshold
from trilume.core.recognition.index import Index
from trilume.core.recognition.methods.default.matching import Match, matches, shortlist
from trilume.core.recognition.methods.published.wavelet_pca import WaveletPca
from trilume.core.recognition.methods.ranking import Published
from trilume.core.recognition.settings import Settings
from trilume.core.recognition.templates import sample_of
from trilume.core.text import clean_name

_DEFAULT = Settings()
# Two people who both pass, with scores closer than this, cannot be told apart.
_LEAST_LEAD = 0.04


class Recogniser:
    """Recognition against one gallery. Safe to share between threads; it follows changes by other processes."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._index = Index(gallery)
        self._published = Published(self._index)

    def refresh(self, progress: Progress = silent) -> None:
        """Get ready to search, rebuilding out-of-date templates. Every other call does so too, without progress."""
        self._index.refresh(progress)
        self._index.keys("key")

    def review(
        self, name: str, probes: Iterable[Probe], *, person_id: int | None = None, namesake: bool = False
    ) -> Enrolment:
        """What `enroll` would say, without storing anything. The name may be empty."""
        examined = [examine(probe) for probe in probes]
        person = self._holder(name, person_id, namesake)
        self._index.refresh()
        return Enrolment(None, tuple(objections(examined, person, self._index)), self._resembled(examined, person))

    def enroll(
        self,
        name: str,
        probes: Iterable[Probe],
        *,
        person_id: int | None = None,
        namesake: bool = False,
        consent: str = "",
        accept_poor: bool = False,
    ) -> Enrolment:
        """Store the acceptable samples in one transaction, under the person of that name or a new one.

        `namesake` makes a second person of the same name. `accept_poor` also takes poor captures and unlike faces,
        marked as such, but never a spoof.
        """
        name, examined = clean_name(name), [examine(probe) for probe in probes]
        while True:
            holder = self._holder(name, person_id, namesake)
            holder_id = holder.id if holder else None
            review = self.review(name, examined, person_id=holder_id, namesake=holder is None)
            samples, refusals = [], []
            for sample, objection in zip(examined, review.refusals, strict=True):
                taken = not objection or (accept_poor and sample.face)
                samples += [sample_of(sample, objection)] if taken else []
                refusals.append(None if taken else objection)
            if not samples:
                return review
            with self.gallery.transaction():
                # Another writer may have taken the name meanwhile; then the faces have to be compared again.
                if self._holder(name, person_id, namesake) == holder:
                    person = self.gallery.add(name, samples, person_id=holder_id, consent=consent)
                    return Enrolment(person, tuple(refusals), review.resembles)

    def identify(self, probe: Probe, settings: Settings = _DEFAULT, *, record: bool = True) -> Decision:
        """Say who this is. `record` writes the decision, never the frames, to the gallery's history."""
        return self._decided(examine(probe), settings, None, record)

    def verify(self, name: str, probe: Probe, settings: Settings = _DEFAULT, *, record: bool = True) -> Decision:
        """Say whether this is the person of that name. It is not if someone else enrolled fits better."""
        claimed = [person.id for person in self.gallery.named(name)]
        if not claimed:
            raise InputError(f"nobody called {name} is enrolled")
        return self._decided(examine(probe), settings, claimed, record)

    def rank(self, probe: Probe, settings: Settings = _DEFAULT) -> tuple[Candidate, ...]:
        """The candidates alone, with no decision and nothing recorded."""
        examined = examine(probe)
        return self._candidates(self._ranked(examined, settings, None)[: settings.candidates]) if examined.face else ()

    def face_of(self, sample_id: int) -> Face | None:
        """An enrolled sample on the frontal grid."""
        self._index.refresh()
        return self._index.face(sample_id)

    def eigenfaces(self, settings: Settings) -> Array:
        """The first principal components of a wavelet PCA method, as images."""
        self._index.refresh()
        model = self._published.fitted(settings).model if settings.method != "default" else None
        if not isinstance(model, WaveletPca):
            raise InputError(f"{settings.method} has no eigenfaces")
        return model.eigenfaces()

    def _decided(self, probe: Examination, settings: Settings, claimed: list[int] | None, record: bool) -> Decision:
        decision = Decision(probe.verdict or "unknown", live=probe.live, reason=probe.reason)
        if probe.face:
            decision = self._searched(probe, settings, claimed, decision)
        if record:
            self.gallery.record(decision)
        return decision

    def _searched(self, probe: Examination, settings: Settings, claimed: list[int] | None, told: Decision) -> Decision:
        ranked = judged = self._ranked(probe, settings, claimed)
        if settings.method != "default":
            # The published methods rank, but cannot say "nobody": the default decides whether their choice is named.
            judged = self._matches(probe, [match.person_id for match in ranked[:1]], settings)
        shown = [match for match in ranked if claimed is None or match.person_id in claimed]
        told = replace(told, candidates=self._candidates(shown[: settings.candidates]))
        least = threshold(settings.false_accept_rate, len(claimed) if claimed else self.gallery.count())
        passed = [match for match in judged if match.score >= least]
        if told.verdict != "unknown" or not passed or passed[0].person_id not in [c.person_id for c in told.candidates]:
            return told
        if len(passed) > 1 and passed[0].score - passed[1].score < _LEAST_LEAD:
            return replace(told, reason="Two enrolled people fit this face equally well.")
        return replace(told, verdict="match")

    def _ranked(self, probe: Examination, settings: Settings, claimed: list[int] | None) -> list[Match]:
        if settings.cues == "shape" and not probe.live:
            raise InputError("a photo has no shape to match; leave out --cues shape, or give a capture")
        self._index.refresh()
        if settings.method != "default":
            return self._published.matches(probe, settings, self.gallery.count() if claimed else settings.candidates)
        people = dict.fromkeys([*(claimed or ()), *shortlist(probe, self._index, settings)])
        return self._matches(probe, people, settings)

    def _matches(self, probe: Examination, people: Iterable[int], settings: Settings) -> list[Match]:
        return matches(probe, people, self._index, settings, self._index.keys("key").cohort())

    def _candidates(self, found: Sequence[Match]) -> tuple[Candidate, ...]:
        candidates = []
        for score, person_id, sample_id in found:
            try:
                candidates.append(Candidate(person_id, self.gallery.person(person_id).name, score, sample_id))
            except GalleryError:
                if self.gallery.revision() == self._index.revision:
                    raise
        return tuple(candidates)

    def _holder(self, name: str, person_id: int | None, namesake: bool) -> Person | None:
        """Whom new samples would be added to; None for a new person."""
        if person_id is not None:
            return self.gallery.person(person_id)
        holders = [] if namesake or not name.strip() else self.gallery.named(name)
        if len(holders) > 1:
            ids = ", ".join(str(person.id) for person in holders)
            raise InputError(f"several people are called {name}; say which by their id ({ids})")
        return holders[0] if holders else None

    def _resembled(self, examined: Sequence[Examination], person: Person | None) -> tuple[str, ...]:
        least, found = threshold(_DEFAULT.false_accept_rate, self.gallery.count()), []
        for probe in examined:
            if probe.face:
                others = [
                    other for other in shortlist(probe, self._index, _DEFAULT)[:8] if not person or other != person.id
                ]
                found += [match for match in self._matches(probe, others, _DEFAULT) if match.score >= least]
        return tuple(dict.fromkeys(candidate.person for candidate in self._candidates(sorted(found, reverse=True))))
