"""Who is enrolled: names and membership."""

from __future__ import annotations

import json
import re
import time
import unicodedata
import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

from trilume.core.errors import InputError
from trilume.core.gallery.clock import seconds_behind
from trilume.core.gallery.history import History, Row
from trilume.core.gallery.records import Event, Membership, Person
from trilume.core.gallery.storage import schema
from trilume.core.gallery.storage.database import MissingError
from trilume.core.text import clean_name, clean_note, normal_name

_PEOPLE = (
    "SELECT id, name, consent, enrolled, samples, number, suspended, ends, uid, "
    "(SELECT latest_time FROM state), (SELECT latest_reading FROM state) FROM people"
)
_FOUND = "(instr(folded, ?1) OR number = ?2 COLLATE NOCASE)"


class TakenError(InputError):
    """Someone else has that name or member number."""


class People(History):
    """The part of `Gallery` that finds and describes people."""

    def count(self, search: str = "") -> int:
        """How many people `people(search)` lists."""
        if not search:
            return self.database.value("SELECT people FROM state")
        return self.database.value(f"SELECT count(*) FROM people WHERE {_FOUND}", *_sought(search))

    def count_with_samples(self) -> int:
        """How many people a face is compared with."""
        return self.database.value("SELECT people - (SELECT count(*) FROM people WHERE samples = 0) FROM state")

    def people(self, search: str = "", offset: int = 0, limit: int | None = None) -> list[Person]:
        """Those whose name contains `search` or whose member number it is, by name. Case and accents do not count."""
        query = f"{_PEOPLE} WHERE {_FOUND} ORDER BY folded, id LIMIT ?3 OFFSET ?4"
        return list(map(_person, self.database.rows(query, *_sought(search), -1 if limit is None else limit, offset)))

    def person(self, person_id: int) -> Person:
        """Raises `GalleryError` for someone who is not, or no longer, enrolled."""
        return _person(self._one(f"{_PEOPLE} WHERE id = ?", "person", person_id))

    def named(self, name: str) -> list[Person]:
        """Everyone of this name, in any Unicode form; the first enrolled comes first.

        Letter case counts only where it tells people apart: `ada` finds `Ada`, unless there is an `ada` too.
        """
        alike = map(_person, self.database.rows(f"{_PEOPLE} WHERE folded = ? ORDER BY id", _folded(name)))
        same = [person for person in alike if name_key(person.name) == name_key(name)]
        return [person for person in same if _plain(person.name) == _plain(name)] or same

    def numbered(self, number: str) -> Person | None:
        """Whoever has this member number, in any letter case."""
        rows = self.database.rows(f"{_PEOPLE} WHERE number = ? COLLATE NOCASE", _sought(number)[1])
        return _person(rows[0]) if rows else None

    def called(self, name: str) -> list[Person]:
        """Everyone of this name or, where nobody has it, whoever has it as their member number."""
        return self.named(name) or list(filter(None, [self.numbered(name)]))

    def with_uid(self, uid: str) -> Person | None:
        """Whoever has this permanent id, or the record that had it was merged into."""
        query = f"{_PEOPLE} WHERE uid = ?1 OR id = (SELECT person_id FROM aliases WHERE uid = ?1)"
        return next(map(_person, self.database.rows(query, uid)), None)

    def enrolled_at(self, when: datetime) -> list[Person]:
        """Those first enrolled at that very time, which an export keeps to the microsecond."""
        return list(map(_person, self.database.rows(f"{_PEOPLE} WHERE abs(enrolled - ?) < 2e-6", when.timestamp())))

    def was_removed(self, uid: str) -> bool:
        """Whether the person of this permanent id was erased from this gallery."""
        return bool(self.database.value("SELECT 1 FROM erased WHERE uid = ? AND sample_id IS NULL", uid))

    def was_listed(self, number: str | None, name: str) -> bool:
        """Whether a record that was erased or merged away had this member number or, having none, this name."""
        query = "SELECT 1 FROM erased WHERE mark = ?1 UNION ALL SELECT 1 FROM aliases WHERE mark = ?1"
        return bool(self.database.value(query, schema.mark_of(number, _folded(name))))

    def add_member(
        self, name: str, membership: Membership | None = None, *, consent: str = "", namesake: bool = False
    ) -> Person:
        """List someone who has no face yet. A name that someone else has needs `namesake`."""
        name = clean_name(name)
        with self.database.transaction() as sql:
            if not namesake and self.named(name):
                raise TakenError(f"someone else is already called {name}")
            person_id = self._new_person(name, time.time())
            self._put_membership(self.person(person_id), membership or Membership())
            sql.execute("UPDATE state SET additions = additions + 1")
            self._note("added", person_id)
            return self.add_consent(person_id, consent)

    def add_consent(self, person_id: int, note: str) -> Person:
        """Keep a consent note after the earlier ones, unless it is among them."""
        with self.database.transaction() as sql:
            person = self.person(person_id)
            if (notes := with_note(person.consent, note)) == person.consent:
                return person
            sql.execute("UPDATE people SET consent = ? WHERE id = ?", (notes, person.id))
            sql.execute("UPDATE state SET additions = additions + 1")
            return self.person(person.id)

    def add_uid(self, person_id: int, uid: str, *, own: bool = False) -> None:
        """Know a person by the permanent id that another gallery gave them: as their `own`, or beside that."""
        with self.database.transaction() as sql:
            if self.with_uid(uid) is None:
                sql.execute("DELETE FROM erased WHERE uid = ? AND sample_id IS NULL", (uid,))
                if own:
                    sql.execute("UPDATE people SET uid = ? WHERE id = ?", (uid, person_id))
                else:
                    schema.insert(sql, "aliases", uid=uid, person_id=self.person(person_id).id)

    def change_times(self, person_id: int) -> dict[str, datetime]:
        """When `name`, `number`, `suspended` and `ends` were last changed, as far as they ever were."""
        times = json.loads(self._one("SELECT changed FROM people WHERE id = ?", "person", person_id)[0] or "{}")
        return {detail: datetime.fromisoformat(at) for detail, at in times.items()}

    def set_change_times(self, person_id: int, times: Mapping[str, datetime]) -> None:
        """Replace those, for details that were changed in another gallery."""
        text = json.dumps({detail: at.isoformat() for detail, at in times.items()})
        with self.database.transaction() as sql:
            sql.execute("UPDATE people SET changed = ? WHERE id = ?", (text, person_id))

    def rename(self, person_id: int, name: str, *, namesake: bool = False) -> Person:
        """Change a name. One that someone else has needs `namesake`; the two stay two people."""
        name = clean_name(name)
        with self.database.transaction() as sql:
            person, holders = self.person(person_id), [other.id for other in self.named(name)]
            if holders and person.id not in holders and not namesake:
                raise TakenError(f"someone else is already called {name}")
            self._stamp(person.id, ["name"])
            sql.execute("UPDATE people SET folded = ?, name = ? WHERE id = ?", (_folded(name), name, person.id))
            sql.execute("UPDATE state SET additions = additions + 1")
            self._note("renamed", person.id)
            return self.person(person.id)

    def set_membership(self, person_id: int, membership: Membership) -> Person:
        """Replace a person's member number, suspension and end date. No two people have one number."""
        with self.database.transaction() as sql:
            person = self.person(person_id)
            if membership == person.membership:
                return person
            self._put_membership(person, membership)
            sql.execute("UPDATE state SET additions = additions + 1")
            change = "suspended" if membership.suspended else "reinstated"
            self._note("details changed" if membership.suspended == person.membership.suspended else change, person.id)
            return self.person(person.id)

    def set_past(self, person_id: int, enrolled: datetime, events: Sequence[Event]) -> None:
        """Give someone who came from another gallery the date and the history that they had there."""
        with self.database.transaction() as sql:
            person = self.person(person_id)
            sql.execute("UPDATE people SET enrolled = ? WHERE id = ?", (enrolled.timestamp(), person.id))
            sql.execute("DELETE FROM history WHERE person_id = ?", (person.id,))
            oldest = self._oldest_kept(time.time())
            kept = [event for event in events if event.time.timestamp() > oldest]
            self._write(
                [Row(e.time.timestamp(), e.kind, person.id, *(getattr(e, f) for f in Row._fields[3:])) for e in kept]
            )

    def check_number(self, number: str | None, person_id: int | None = None) -> None:
        """Raise `InputError` if anyone but this person has the member number."""
        if number and (holder := self.numbered(number)) and holder.id != person_id:
            raise TakenError(f"{holder.name} already has the member number {number}")

    def _put_membership(self, person: Person, membership: Membership) -> None:
        with self.database.transaction() as sql:
            self.check_number(membership.number, person.id)
            sql.execute(
                "UPDATE people SET number = ?, suspended = ?, ends = ? WHERE id = ?",
                (membership.number, membership.suspended, membership.ends and membership.ends.isoformat(), person.id),
            )
            held = vars(person.membership)
            self._stamp(person.id, [detail for detail, value in vars(membership).items() if value != held[detail]])

    def _stamp(self, person_id: int, details: Sequence[str]) -> None:
        now = datetime.fromtimestamp(time.time(), UTC)
        self.set_change_times(person_id, self.change_times(person_id) | dict.fromkeys(details, now))

    def _new_person(self, name: str, enrolled: float) -> int:
        with self.database.transaction() as sql:
            sql.execute("UPDATE state SET people = people + 1, last_person_id = last_person_id + 1")
            person_id = self.database.value("SELECT last_person_id FROM state")
            who = {"id": person_id, "uid": uuid.uuid4().hex, "name": name, "folded": _folded(name)}
            schema.insert(sql, "people", **who, consent="", enrolled=enrolled, samples=0)
            return person_id

    def _one(self, query: str, what: str, number: int) -> Any:
        # int(), because SQLite would take a NumPy integer for a blob and match nothing.
        rows = self.database.rows(f"{query} LIMIT 1", int(number))
        if not rows:
            raise MissingError(f"{what} {number} is not in the gallery")
        return rows[0]


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, Unicode form or outer spaces."""
    return _plain(_plain(name).casefold())


def with_note(notes: str, note: str) -> str:
    """Consent notes with one more, unless it is among them."""
    return "; ".join(dict.fromkeys(filter(None, [*notes.split("; "), *clean_note(note).split("; ")])))


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", normal_name(name))


def _folded(name: str) -> str:
    """What names are sorted and searched by."""
    decomposed = unicodedata.normalize("NFKD", normal_name(name)).casefold()
    return re.sub(r"[\u0300-\u036f\ud800-\udfff]", "", decomposed)


def _sought(search: str) -> tuple[str, str]:
    return _folded(search), normal_name(search).encode(errors="replace").decode()


def _person(row: Any) -> Person:
    person_id, name, consent, enrolled, samples, number, suspended, ends, uid, *clock = row
    membership = Membership(number, bool(suspended), ends and date.fromisoformat(ends))
    now = time.time()
    later_today = date.fromtimestamp(now + behind) if (behind := seconds_behind(now, *clock)) else None
    return Person(
        person_id, name, consent, datetime.fromtimestamp(enrolled, UTC), samples, membership, later_today, uid
    )
