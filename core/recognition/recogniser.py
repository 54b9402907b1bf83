"""The use cases of recognition: enrol, identify and verify."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from trilume.core.captures.capture import Photo
from trilume.core.errors import GalleryError, InputError
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.examination import Examination, Probe, examine
from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.records import Person
from trilume.core.progress import Progress, silent
from trilume.core.recognition.decision import Candidate, Decision, Match, decide, passing
from trilume.core.recognition.enrolment import Enrolment, objections
from trilume.core.recognition.impostor_calibration import threshold
from trilume.core.recognition.index import Index
from trilume.core.recognition.methods.default.explanation import Explanation, explanation_of
from trilume.core.recognition.methods.default.method import DefaultMethod
from trilume.core.recognition.methods.ranking import Ranker
from trilume.core.recognition.methods.registry import check_options
from trilume.core.recognition.settings import Settings
from trilume.core.recognition.snapshot import Snapshot
from trilume.core.recognition.templates import head_only, sample_of
from trilume.core.text import clean_name

_DEFAULT = Settings()


class Recogniser:
    """Recognition against one gallery. Safe to share between threads; it follows changes by other processes."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._index = Index(gallery)
        self._ranker = Ranker(self._index)

    def refresh(self, progress: Progress = silent) -> None:
        """Get ready to search, rebuilding out-of-date templates. Every other call does so too, without progress."""
        self._index.snapshot(progress)

    def review(
        self, name: str, probes: Iterable[Probe], *, person_id: int | None = None, namesake: bool = False
    ) -> Enrolment:
        """What `enroll` would say, without storing anything. The name may be empty."""
        examined, person = [examine(probe) for probe in probes], self._holder(name, person_id, namesake)
        snapshot = self._index.snapshot()
        against = objections(examined, person, snapshot)
        reasons = [[sample.reason, own.reason if own else None] for sample, own in zip(examined, against, strict=True)]
        refusals = tuple(" ".join(filter(None, own)) or None for own in reasons)
        unlike = tuple(bool(own and own.unlike) for own in against)
        return Enrolment(None, refusals, self._resembled(examined, person, snapshot), unlike)

    def enroll(
        self,
        name: str,
        probes: Iterable[Probe],
        *,
        person_id: int | None = None,
        namesake: bool = False,
        consent: str = "",
        accept_poor: bool = False,
        accept_unlike: bool = False,
        poses: Sequence[str | None] | None = None,
        sitting: str | None = None,
    ) -> Enrolment:
        """Store the acceptable samples in one transaction, under the person of that name or a new one.

        `namesake` makes a second person of the same name. `accept_poor` also takes poor captures, and `accept_unlike`
        faces that seem to be someone else's, each marked as such; nothing takes a spoof or a covered face. `poses`
        names each sample. Only the head's surroundings are kept.
        """
        name, examined = clean_name(name), [examine(probe) for probe in probes]
        while True:
            holder = self._holder(name, person_id, namesake)
            holder_id = holder.id if holder else None
            review = self.review(name, examined, person_id=holder_id, namesake=holder is None)
            samples, refusals = [], list(review.refusals)
            for i, (one, pose) in enumerate(zip(examined, poses or [None] * len(examined), strict=True)):
                poor = one.verdict or (refusals[i] and not review.unlike[i])
                if (
                    one.face
                    and not one.covered
                    and (accept_poor or not poor)
                    and (accept_unlike or not review.unlike[i])
                ):
                    samples.append(
                        replace(head_only(sample_of(one, refusals[i]), one.face), pose=pose, sitting=sitting)
                    )
                    refusals[i] = None
            if not samples:
                return review
            with self.gallery.transaction():
                # Another writer may have taken the name meanwhile; then the faces have to be compared again.
                if self._holder(name, person_id, namesake) == holder:
                    person = self.gallery.add(name, samples, person_id=holder_id, consent=consent)
                    return replace(review, person=person, refusals=tuple(refusals))

    def identify(self, probe: Probe, settings: Settings = _DEFAULT, *, record: bool = True) -> Decision:
        """Say who this is. `record` writes the decision, never the frames, to the gallery's history."""
        return self._decided(examine(probe), settings, None, record)

    def verify(self, name: str, probe: Probe, settings: Settings = _DEFAULT, *, record: bool = True) -> Decision:
        """Say whether this is the person of that name or member number. It is not if someone else fits better."""
        claimed = [person.id for person in self.gallery.called(name)]
        if not claimed:
            raise InputError(f"nobody called {name} is enrolled")
        return self._decided(examine(probe), settings, claimed, record)

    def rank(self, probe: Probe, settings: Settings = _DEFAULT) -> tuple[Candidate, ...]:
        """The candidates alone, with no decision and nothing recorded."""
        check_options(settings)
        examined = examine(probe)
        return self._searched(examined, settings, None, judge=False).candidates if examined.face else ()

    def explain(self, probe: Probe, person_id: int, settings: Settings = _DEFAULT) -> Explanation | None:
        """What each cue and region of the default method adds for one person; None if there is no face to compare."""
        examined, snapshot, method = examine(probe), self._index.snapshot(), _default(settings)
        samples = snapshot.templates(person_id)
        if not examined.face or not samples:
            return None
        # The whole search, since who else is in it settles for whom marks are compared and faces relit.
        template = method.template(examined)
        people = dict.fromkeys([*snapshot.shortlist(template, settings.candidates, method.uses_appearance), person_id])
        found = (one for one in method.similarities(template, list(people), snapshot) if one.person_id == person_id)
        own = next(found, None)
        return explanation_of(own, examined.face, samples[own.sample_id].face if own else None)

    def face_of(self, sample_id: int) -> Face | None:
        """An enrolled sample on the frontal grid."""
        return self._index.snapshot().reader.face(sample_id)

    def _decided(self, probe: Examination, settings: Settings, claimed: list[int] | None, record: bool) -> Decision:
        check_options(settings)
        decision = Decision(probe.verdict or "unknown", live=probe.live, reason=probe.reason)
        if probe.face:
            searched = self._searched(probe, settings, claimed, judge=not probe.verdict)
            decision = replace(decision, candidates=searched.candidates) if probe.verdict else searched
        if record:
            self.gallery.record(decision, "photo" if isinstance(probe.source, Photo) else "file")
        return decision

    def _searched(self, probe: Examination, settings: Settings, claimed: list[int] | None, judge: bool) -> Decision:
        """The search is made again if anything was removed meanwhile, so what was removed is never matched."""
        while True:
            snapshot, allowed = self._index.snapshot(), claimed
            if settings.method == "default":
                ranked = matches = _matches(probe, settings, snapshot, claimed or [])
            else:
                count = snapshot.people if claimed else settings.candidates
                ranked = [Match(*one) for one in self._ranker.rank(probe, settings, count)]
                # Other methods rank, but cannot say "nobody": the default decides whether their choice is named.
                allowed = [one.person_id for one in ranked[:1] if claimed is None or one.person_id in claimed]
                matches = _matches(probe, replace(settings, candidates=1), snapshot, allowed) if judge else []
            least = threshold(settings.false_accept_rate, len(claimed) if claimed else snapshot.people)
            verdict, reason = decide(matches, least, allowed, snapshot.people)
            shown = [one for one in ranked if claimed is None or one.person_id in claimed][: settings.candidates]
            with self.gallery.reading():
                if self.gallery.revision().removals != snapshot.revision.removals:
                    continue
                people = [self.gallery.person(one.person_id) for one in shown]
            if verdict == "match" and (bar := people[0].barred()):
                verdict, reason = "denied", bar
            candidates = (Candidate(p.id, p.name, m.score, m.sample_id) for p, m in zip(people, shown, strict=True))
            return Decision(verdict, tuple(candidates), probe.live, reason)

    def _holder(self, name: str, person_id: int | None, namesake: bool) -> Person | None:
        """Whom new samples would be added to; None for a new person."""
        if person_id is not None:
            return self.gallery.person(person_id)
        holders = [] if namesake or not name.strip() else self.gallery.named(name)
        if len(holders) > 1:
            ids = ", ".join(str(person.id) for person in holders)
            raise InputError(f"several people are called {name}; say which by their id ({ids})")
        return holders[0] if holders else None

    def _resembled(self, examined: Sequence[Examination], person: Person | None, snapshot: Snapshot) -> tuple[str, ...]:
        least, found = threshold(_DEFAULT.false_accept_rate, snapshot.people), list[Match]()
        for probe in examined:
            if probe.face and not probe.covered:
                found += passing(_matches(probe, _DEFAULT, snapshot, [], person.id if person else None), least)
        names = []
        for person_id in dict.fromkeys(match.person_id for match in sorted(found, reverse=True)):
            with suppress(GalleryError):  # Removed meanwhile.
                names.append(self.gallery.person(person_id).name)
        return tuple(dict.fromkeys(names))


def _default(settings: Settings) -> DefaultMethod:
    return DefaultMethod(settings.cues, settings.without, settings.candidates)


def _matches(
    probe: Examination, settings: Settings, snapshot: Snapshot, also: list[int], but: int | None = None
) -> list[Match]:
    """The default method's scores for the likeliest people, and for some others."""
    method = _default(settings)
    template = method.template(probe)
    people = dict.fromkeys([*also, *snapshot.shortlist(template, settings.candidates, method.uses_appearance)])
    return method.compare(template, [person for person in people if person != but], snapshot)
