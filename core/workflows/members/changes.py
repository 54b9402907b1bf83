"""What a sheet would change in the gallery's list, and making those changes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from trilume.core.errors import InputError
from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.people import with_note
from trilume.core.gallery.records import Membership, Person
from trilume.core.progress import Progress
from trilume.core.workflows.members.register import Register, loose_name
from trilume.core.workflows.members.sheet import Entry, Sheet, SheetError


@dataclass(frozen=True, eq=False)
class Change:
    """A member as they are, and as a row would leave them."""

    before: Person | None
    """None for a new member."""
    name: str
    membership: Membership
    consent: str = ""
    entry: Entry | None = None

    @property
    def who(self) -> str:
        """Their present name, and their number."""
        name, number = self.before.name if self.before else self.name, self.membership.number
        return f"{name} ({number})" if number else name

    @property
    def differences(self) -> list[str]:
        """In words; none for a member who stays as they are."""
        before, new = self.before, self.membership
        held = before.membership if before else Membership(new.number)
        changed = {
            "new": not before,
            f"renamed to {self.name}": before and before.name != self.name,
            "gets this number": held.number != new.number,
            "suspended" if new.suspended else "no longer suspended": held.suspended != new.suspended,
            f"ends {new.ends or 'never'}{f', not {held.ends}' * bool(held.ends)}": held.ends != new.ends,
            "consent noted": before and with_note(before.consent, self.consent) != before.consent,
        }
        return [words for words, differs in changed.items() if differs]


def changes_from(
    sheet: Sheet, gallery: Gallery, people: Sequence[Person], revive: bool
) -> tuple[list[Change], list[str]]:
    """A change for each row that is taken, and notes for the operator. Raises `SheetError`."""
    register = Register((person.membership.number, person.name, person) for person in people)
    # Those who have a row of their own under their number are not meant by another row's name.
    claimed = {p.id for entry in sheet.entries if entry.number for p in register.numbered(entry.number)}
    names = Counter(loose_name(entry.name) for entry in sheet.entries if entry.name)
    changes, notes, problems, lines = [], [], [], dict[object, int]()
    for entry in sheet.entries:
        try:
            person = _meant_by(entry, register, claimed, names[loose_name(entry.name or "")])
            known_by = person.id if person else ((entry.number or "").casefold() or (loose_name(entry.name or ""),))
            if (first := lines.setdefault(known_by, entry.line)) != entry.line:
                raise InputError(f"{entry.number or entry.name} is on line {first} too")
            if not person and not revive and gallery.was_listed(entry.number, entry.name or ""):
                who = " ".join(filter(None, [entry.number, entry.name]))
                notes.append(f"Line {entry.line}: {who} was removed or merged, and is left out unless you revive them.")
                continue
            changes.append(change := _change(entry, person))
            notes += (f"Line {entry.line}: {change.who} {note}." for note in _doubts(change, sheet, register, claimed))
        except InputError as error:
            problems.append(f"line {entry.line}: {error}")
    if problems := problems or list(_misplaced_faces(changes, people)):
        raise SheetError(sheet.path, problems)
    return changes, notes


def make_changes(gallery: Gallery, changes: Sequence[Change], progress: Progress) -> dict[Change, Person]:
    """All or none. Raises `InputError` if another program has changed one of these people since they were planned."""
    people = {change: change.before for change in changes if change.before}
    wanted = [change for change in changes if change.differences]
    with gallery.transaction():
        for done, change in enumerate(wanted):
            progress(done, len(wanted))
            people[change] = _made(gallery, change)
    return people


def _made(gallery: Gallery, change: Change) -> Person:
    before = change.before
    if before is None:
        return gallery.add_member(change.name, change.membership, consent=change.consent, namesake=True)
    now = gallery.person(before.id)
    if (now.name, now.membership) != (before.name, before.membership):
        raise InputError(f"{change.who} was changed meanwhile, so nothing is imported; import the list again")
    if change.name != before.name:
        gallery.rename(before.id, change.name, namesake=True)
    gallery.set_membership(before.id, change.membership)
    return gallery.add_consent(before.id, change.consent)


def _meant_by(entry: Entry, register: Register[Person], claimed: set[int], rows_of_name: int) -> Person | None:
    if entry.number and (found := register.numbered(entry.number)):
        person, own = found[0], found[0].membership.number or ""
        named_alike = entry.name is None or loose_name(entry.name) == loose_name(person.name)
        if own.casefold() != entry.number.casefold() and (len(found) > 1 or not named_alike):
            raise InputError(
                f"the number {entry.number} may be {person.name}'s {own}; write it as that, or use another"
            )
        return person
    # Someone who was enrolled without a number gets theirs from the first sheet that has them.
    found = register.named(entry.name) if entry.name else []
    found = [each for each in found if each.id not in claimed and not (entry.number and each.membership.number)]
    if len(found) > 1 or (found and entry.number and rows_of_name > 1):
        raise InputError(f"several people are called {entry.name}; give each their number, here and in the gallery")
    return found[0] if found else None


def _change(entry: Entry, person: Person | None) -> Change:
    held, name = person.membership if person else Membership(), entry.name or (person.name if person else None)
    if name is None:
        raise InputError(f"nobody has the number {entry.number}, and a new member needs a name")
    suspended = held.suspended if entry.suspended is None else entry.suspended
    membership = Membership(
        held.number or entry.number, suspended, entry.ends or (None if entry.endless else held.ends)
    )
    return Change(person, name, membership, entry.consent, entry)


def _misplaced_faces(changes: Sequence[Change], people: Sequence[Person]) -> Iterator[str]:
    """Rows that would give an enrolled face what seems to be another person's name, as a renumbered sheet does."""
    named_anew = [each for each in changes if not each.before or loose_name(each.before.name) != loose_name(each.name)]
    confirmed = {each.before.id for each in set(changes).difference(named_anew) if each.before}
    arriving = {loose_name(each.name) for each in named_anew}
    # Unless a member's own row confirms their name, the same name on another row may be theirs.
    unconfirmed = {loose_name(person.name) for person in people if person.id not in confirmed}
    for change in named_anew:
        if not (change.before and change.before.samples and change.entry):
            continue
        if loose_name(change.before.name) in arriving or loose_name(change.name) in unconfirmed:
            yield (
                f"line {change.entry.line}: the face of {change.who} would be called {change.name}, and names seem to "
                "have moved between numbers; correct the numbers, or first rename that member in the gallery"
            )


def _doubts(change: Change, sheet: Sheet, register: Register[Person], claimed: set[int]) -> Iterator[str]:
    before, entry = change.before, change.entry
    assert entry
    if before is None:
        if any(each.id not in claimed for each in register.named(change.name)):
            yield "is added beside someone of that name with another number; merge them if they are one"
        return
    if before.samples and set(loose_name(before.name).split()).isdisjoint(loose_name(change.name).split()):
        yield f"has a face on record, which is then called {change.name}; if that is someone else, remove them first"
    if before.samples and entry.objects:
        yield "does not consent, but has a face on record; delete their samples"
    if before.membership.suspended and entry.suspended is None and "suspended" in sheet.columns:
        yield "stays suspended, since an empty cell changes nothing; write no to let them in"
    if change.membership.ends and not entry.ends and "ends" in sheet.columns:
        yield f"keeps the end date {change.membership.ends}, since an empty cell changes nothing; write never for none"
