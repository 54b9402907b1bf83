"""Importing a list of members and their photos: first a plan to look at, and then its carrying out."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from trilume.core.batch import in_parallel
from trilume.core.captures.capture import Photo
from trilume.core.captures.files.images import read_photo
from trilume.core.errors import InputError
from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.records import Person
from trilume.core.gallery.samples import fingerprint
from trilume.core.progress import Progress, silent
from trilume.core.workflows.members.changes import Change, changes_from, make_changes
from trilume.core.workflows.members.photos import pair_photos
from trilume.core.workflows.members.sheet import Sheet


@dataclass(frozen=True)
class ImportPlan:
    """What an import would do."""

    changes: Sequence[Change]
    """One for each row that is taken, also where it changes nothing."""
    photos: Sequence[tuple[Change, Path]]
    """Those that their members do not have yet."""
    notes: Sequence[str]
    left_out: Sequence[str]
    """For each photo that cannot be used, why."""

    @property
    def rows(self) -> list[tuple[str, str]]:
        """Who would change, and how."""
        told = {change: change.differences for change in self.changes}
        for change, path in self.photos:
            told.setdefault(change, []).append(f"photo {path.name}")
        return [(change.who, "; ".join(words)) for change, words in told.items() if words]

    @property
    def summary(self) -> str:
        """As in "2 new, 1 changed, 797 unchanged; 2 new photos"."""
        new = sum(change.before is None for change in self.changes)
        same = sum(not change.differences for change in self.changes)
        photos = f"; {len(self.photos):,} new photo{'s' * (len(self.photos) != 1)}" * bool(self.photos)
        return f"{new:,} new, {len(self.changes) - new - same:,} changed, {same:,} unchanged{photos}"


@dataclass(frozen=True)
class ImportedPhotos:
    """What came of a plan's photos."""

    enrolled: int
    refused: Sequence[str]
    resemblances: Sequence[str]


def plan_import(
    gallery: Gallery,
    sheet: Sheet | None,
    photos: Path | None = None,
    *,
    revive: bool = False,
    progress: Progress = silent,
) -> ImportPlan:
    """Compare a sheet, a folder of photos or both with the gallery, and change nothing. Raises `SheetError`.

    Members and photos that were removed stay so, unless `revive`. Members who are not in the sheet stay as they are.
    """
    people = gallery.people()
    changes, notes = changes_from(sheet, gallery, people, revive) if sheet else ([], [])
    listed = {change.before.id for change in changes if change.before}
    others = [Change(each, each.name, each.membership) for each in people if each.id not in listed]
    if sheet and sheet.unread:
        notes.insert(0, f"These columns are not read: {', '.join(sheet.unread)}.")
    if sheet and others:
        notes.append(f"In the gallery but not in the sheet, and left as they are: {len(others):,}.")
    beside = sheet.path.parent if sheet and "photo" in sheet.columns else None
    paired, left_out = pair_photos([*changes, *others], photos, beside)
    new = []
    for done, (change, path) in enumerate(paired):
        progress(done, len(paired))
        try:
            if change.entry and change.entry.objects:
                notes.append(
                    f"Line {change.entry.line}: {change.who} does not consent, so {path.name} is not enrolled."
                )
            elif change.before is None or _is_new(gallery, change.before, path, revive):
                new.append((change, path))
        except InputError as error:
            left_out.append(str(error))
    return ImportPlan(changes, new, notes, left_out)


def apply_import(gallery: Gallery, plan: ImportPlan, progress: Progress = silent) -> ImportedPhotos:
    """Change the list in one transaction, and then enrol the photos one by one, so that no door has to wait.

    A photo is judged like any sample. If this is stopped, the next import adds the photos that are missing.
    """
    people = make_changes(gallery, plan.changes, progress)
    if not plan.photos:
        return ImportedPhotos(0, [], [])
    from trilume.core.faces.examination import Examination, examine
    from trilume.core.recognition.recogniser import Recogniser

    def examined(pair: tuple[Change, Path]) -> Examination | InputError:
        try:
            return examine(_photo(pair[1]))
        except InputError as error:
            return error

    recogniser, refused, resemblances = Recogniser(gallery), list[str](), list[str]()
    with closing(seen for seen in in_parallel(examined, plan.photos)) as results:
        for done, ((change, path), seen) in enumerate(zip(plan.photos, results, strict=True)):
            progress(done, len(plan.photos))
            if isinstance(seen, InputError):
                refused.append(str(seen))
                continue
            person = change.before or people[change]
            enrolment = recogniser.enroll(change.name, [seen], person_id=person.id)
            refused += (f"{path}: {reason}" for reason in enrolment.refusals if reason)
            resemblances += (f"{change.who} resembles {name}." for name in enrolment.resembles if enrolment.person)
    return ImportedPhotos(len(plan.photos) - len(refused), refused, resemblances)


def _photo(path: Path) -> Photo:
    return read_photo(path, response="auto")


def _is_new(gallery: Gallery, person: Person, path: Path, revive: bool) -> bool:
    photo = _photo(path)
    return not gallery.holds(person.id, photo) and (revive or not gallery.had(person.id, fingerprint(photo)))
