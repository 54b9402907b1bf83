"""The gallery: people, their frames and templates, and the history, in one encrypted file."""

from __future__ import annotations

import re
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from platformdirs import user_data_path

from trilume.core.errors import GalleryError, InputError
from trilume.core.gallery import schema
from trilume.core.gallery.database import Database
from trilume.core.gallery.drafts import discard_drafts, drafted, place_new
from trilume.core.gallery.history import History
from trilume.core.gallery.keys import PassphraseNeededError, WrongPassphraseError, new_key, random_key
from trilume.core.gallery.records import Event, NewSample, Person, Revision, Sample
from trilume.core.progress import Progress, silent
from trilume.core.text import clean_name, clean_note, normal_name

if TYPE_CHECKING:
    from trilume.core.captures.capture import Source
    from trilume.core.recognition.decision import Decision

__all__ = ["Gallery", "PassphraseNeededError", "WrongPassphraseError", "default_path"]

_PEOPLE = "SELECT id, name, consent, enrolled, samples FROM people"
_THUMBNAIL = "thumbnail.png"
_TEMPLATES_A_READ = 256


def default_path() -> Path:
    """Where the user's own gallery is."""
    return user_data_path("trilume", appauthor=False) / "gallery.db"


class Gallery:
    """Safe to share between threads, and to open in several processes. Each change is one transaction."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._history = History(database)

    @classmethod
    def open(cls, path: Path | str | None = None, passphrase: str | None = None, *, create: bool = False) -> Self:
        """Open the gallery at `path`, by default the user's own; with `create`, make it if there is none.

        The passphrase defaults to TRILUME_PASSPHRASE. A new gallery without one gets a key in the system keyring.
        Raises `PassphraseNeededError` where someone has to be asked.
        """
        path = Path(path or default_path())
        if create and not path.exists():
            key, path = new_key(path, passphrase), path.resolve()
            with drafted(path, key) as draft:
                placed = place_new(draft, path)
            if placed:
                return cls(Database(path, key))
        gallery = cls(Database.unlock(path, passphrase))
        with suppress(GalleryError):  # One that is read-only can still be looked at.
            gallery._history.expire()
        return gallery

    @classmethod
    def in_memory(cls) -> Self:
        """An empty gallery that is gone once it is closed."""
        database = Database(None, random_key())
        with database.connection() as sql:
            sql.executescript(schema.TABLES)
        return cls(database)

    def close(self) -> None:
        """Write the last decisions and let go of the file."""
        try:
            self._history.close()
        finally:
            self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def path(self) -> Path | None:
        """None for a gallery in memory."""
        return self.database.path

    @property
    def has_passphrase(self) -> bool:
        """False where the key is in the keyring, or in memory."""
        return self.database.key.from_passphrase

    def accepts(self, passphrase: str) -> bool:
        """Whether this is the gallery's passphrase."""
        return self.database.key.comes_from(passphrase)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make everything in the block one change. Other threads and other writers wait, so keep it short."""
        self.flush()
        with self.database.transaction():
            yield

    def revision(self) -> Revision:
        """Cheap enough to ask before every search."""
        return Revision(*self.database.rows("SELECT additions, removals FROM state")[0])

    def count(self, search: str = "") -> int:
        """How many people `people(search)` lists."""
        if not search:
            return self.database.value("SELECT people FROM state")
        return self.database.value("SELECT count(*) FROM people WHERE instr(folded, ?)", _folded(search))

    def people(self, search: str = "", offset: int = 0, limit: int | None = None) -> list[Person]:
        """Those whose name contains `search`, by name. Case and accents do not count."""
        query = f"{_PEOPLE} WHERE instr(folded, ?) ORDER BY folded, id LIMIT ? OFFSET ?"
        return list(map(_person, self.database.rows(query, _folded(search), -1 if limit is None else limit, offset)))

    def person(self, person_id: int) -> Person:
        """Raises `GalleryError` for someone who is not, or no longer, enrolled."""
        return _person(self._one(f"{_PEOPLE} WHERE id = ?", "person", person_id))

    def named(self, name: str) -> list[Person]:
        """Everyone of this name, in any Unicode form; the first enrolled comes first."""
        alike = map(_person, self.database.rows(f"{_PEOPLE} WHERE folded = ? ORDER BY id", _folded(name)))
        wanted = unicodedata.normalize("NFKC", normal_name(name))
        return [person for person in alike if unicodedata.normalize("NFKC", person.name) == wanted]

    def add(
        self, name: str, samples: Sequence[NewSample], *, person_id: int | None = None, consent: str = ""
    ) -> Person:
        """Enrol a new person or, with `person_id`, add to one. A new consent note is kept after the earlier ones."""
        from trilume.core.captures.files.source_files import PHOTO_FILE, files_of

        name, consent = clean_name(name), clean_note(consent)
        if not samples:
            raise InputError(f"there is no capture or photo to enrol for {name}")
        files = [{_THUMBNAIL: sample.thumbnail, **files_of(sample.source)} for sample in samples]
        with self.database.transaction() as sql:
            now = time.time()
            if person_id is None:
                sql.execute("UPDATE state SET people = people + 1, last_person_id = last_person_id + 1")
                person_id = self.database.value("SELECT last_person_id FROM state")
                sql.execute("INSERT INTO people VALUES (?, ?, ?, '', ?, 0)", (_folded(name), person_id, name, now))
            person = self.person(person_id)
            notes = dict.fromkeys(filter(None, [*person.consent.split("; "), *consent.split("; ")]))
            sql.execute(
                "UPDATE people SET samples = samples + ?, consent = ? WHERE id = ?",
                (len(samples), "; ".join(notes), person.id),
            )
            for sample, contents in zip(samples, files, strict=True):
                row = person.id, PHOTO_FILE in contents, sample.poor, now
                sample_id = sql.execute("INSERT INTO samples VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
                schema.put_files(sql, sample_id, contents)
                schema.put_templates(sql, sample_id, person.id, sample.templates)
            sql.execute("UPDATE state SET additions = additions + 1")
            self._history.note(sql, "enrolled", person.id)
            return self.person(person.id)

    def rename(self, person_id: int, name: str, *, namesake: bool = False) -> Person:
        """Change a name. One that someone else has needs `namesake`; the two stay two people."""
        name = clean_name(name)
        with self.database.transaction() as sql:
            person, holders = self.person(person_id), [other.id for other in self.named(name)]
            if holders and person.id not in holders and not namesake:
                raise InputError(f"someone else is already called {name}")
            sql.execute("UPDATE people SET folded = ?, name = ? WHERE id = ?", (_folded(name), name, person.id))
            sql.execute("UPDATE state SET additions = additions + 1")
            self._history.note(sql, "renamed", person.id)
            return self.person(person.id)

    def remove(self, person_id: int) -> None:
        """Erase a person with their frames, templates and history. The log says only that someone was removed."""
        with self.database.transaction() as sql:
            person = self.person(person_id)
            for sample in self.samples(person.id):
                schema.erase_sample(sql, sample.id)
            sql.execute("DELETE FROM people WHERE id = ?", (person.id,))
            sql.execute("DELETE FROM history WHERE person_id = ?", (person.id,))
            sql.execute("UPDATE state SET people = people - 1, removals = removals + 1")
            schema.rewrite(sql, "people", "samples", "history")
            self._history.note(sql, "removed")
            if self.path:
                discard_drafts(self.path)

    def samples(self, person_id: int) -> list[Sample]:
        """A person's captures and photos, the oldest first."""
        return list(map(_sample, self.database.rows("SELECT * FROM samples WHERE person_id = ?", int(person_id))))

    def sample(self, sample_id: int) -> Sample:
        """Raises `GalleryError` for one that is not, or no longer, stored."""
        return _sample(self._one("SELECT * FROM samples WHERE id = ?", "sample", sample_id))

    def remove_sample(self, sample_id: int) -> None:
        """Erase one capture or photo, unless it is the person's last."""
        with self.database.transaction() as sql:
            sample = self.sample(sample_id)
            person = self.person(sample.person_id)
            if person.samples == 1:
                raise InputError(f"this is the only sample of {person.name}; add another first, or remove the person")
            schema.erase_sample(sql, sample.id)
            sql.execute("UPDATE people SET samples = samples - 1 WHERE id = ?", (person.id,))
            sql.execute("UPDATE state SET removals = removals + 1")
            self._history.note(sql, "sample removed", person.id)

    def source(self, sample_id: int) -> Source:
        """A capture or photo, exactly as it was enrolled."""
        from trilume.core.captures.files.source_files import source_of

        rows = self.database.rows("SELECT name, data, crc FROM files WHERE sample_id = ?", int(sample_id))
        try:
            return source_of({name: self.database.verified(data, crc) for name, data, crc in rows})
        except (KeyError, ValueError) as error:
            raise GalleryError(f"{self.path}: the frames of sample {self.sample(sample_id).id} are damaged") from error

    def thumbnail(self, person_id: int) -> bytes:
        """A PNG file: that of the person's first sample."""
        return self.sample_thumbnail(self._one("SELECT id FROM samples WHERE person_id = ?", "person", person_id)[0])

    def sample_thumbnail(self, sample_id: int) -> bytes:
        """A PNG file."""
        query = f"SELECT data, crc FROM files WHERE sample_id = ? AND name = '{_THUMBNAIL}'"
        return self.database.verified(*self._one(query, "sample", sample_id))

    def kinds(self) -> list[str]:
        """The kinds of template that are stored."""
        return [row[0] for row in self.database.rows("SELECT name FROM kinds")]

    def templates(self, kind: str, after: int = 0) -> Iterator[tuple[int, int, bytes]]:
        """(sample id, person id, template) in rising order of sample id, from the first above `after`."""
        # A few at a time, so that no lock is held while the caller works.
        query = "SELECT sample_id, person_id, data, crc FROM {} WHERE sample_id > ? ORDER BY sample_id LIMIT ?"
        while rows := self._of_kind(kind, query, int(after), _TEMPLATES_A_READ):
            for sample_id, person_id, data, crc in rows:
                yield sample_id, person_id, self.database.verified(data, crc)
            after = rows[-1][0]

    def template(self, kind: str, sample_id: int) -> bytes | None:
        """None where the sample has none of this kind."""
        rows = self._of_kind(kind, "SELECT data, crc FROM {} WHERE sample_id = ?", int(sample_id))
        return self.database.verified(*rows[0]) if rows else None

    def lacking(self, kind: str) -> list[int]:
        """The ids of the samples that have no template of this kind."""
        query = "SELECT id FROM samples WHERE NOT EXISTS (SELECT 1 FROM {} WHERE sample_id = samples.id) ORDER BY id"
        rows = self._of_kind(kind, query)
        return [row[0] for row in (self.database.rows("SELECT id FROM samples ORDER BY id") if rows is None else rows)]

    def put_templates(self, sample_id: int, templates: dict[str, bytes]) -> None:
        """Store rebuilt templates. Those of a sample that was removed meanwhile are dropped."""
        with self.database.transaction() as sql:
            if person_id := self.database.value("SELECT person_id FROM samples WHERE id = ?", int(sample_id)):
                schema.put_templates(sql, int(sample_id), person_id, templates)

    def keep_templates(self, kinds: Iterable[str]) -> None:
        """Erase the templates of every other kind. Writes nothing where there are none."""
        stale = set(self.kinds()).difference(kinds)
        if stale:
            with self.database.transaction() as sql:
                for kind, table in schema.template_tables(sql).items():
                    if kind in stale:
                        sql.execute(f"DROP TABLE {table}")
                        sql.execute("DELETE FROM kinds WHERE name = ?", (kind,))

    def record(self, decision: Decision) -> None:
        """Log a decision. It reaches the disk within a second, and before `close` returns."""
        self._history.record(decision)

    def flush(self) -> None:
        """Write the decisions that are waiting."""
        self._history.flush()

    def history(self, offset: int = 0, limit: int | None = None, *, person_id: int | None = None) -> list[Event]:
        """Enrolments, removals and decisions, the newest first."""
        return self._history.events(offset, limit, person_id)

    def retention_days(self) -> int:
        """How long the history is kept."""
        return self.database.value("SELECT retention_days FROM state")

    def set_retention_days(self, days: int) -> None:
        """Older events are erased at once; 0 keeps no history."""
        self._history.set_retention(days)

    def check(self, progress: Progress = silent) -> list[str]:
        """Read everything, and list what is wrong."""
        from trilume.core.gallery.checking import problems_in

        return problems_in(self.database, self.source, progress)

    def _one(self, query: str, what: str, number: int) -> Any:
        # int(), because SQLite would take a NumPy integer for a blob and match nothing.
        rows = self.database.rows(f"{query} LIMIT 1", int(number))
        if not rows:
            raise GalleryError(f"{what} {number} is not in the gallery")
        return rows[0]

    def _of_kind(self, kind: str, query: str, *values: object) -> list[Any] | None:
        with self.database.transaction(write=False) as sql:
            table = schema.template_tables(sql).get(kind)
            return sql.execute(query.format(table), values).fetchall() if table else None


def _folded(name: str) -> str:
    """What names are sorted and searched by."""
    decomposed = unicodedata.normalize("NFKD", normal_name(name)).casefold()
    return re.sub(r"[\u0300-\u036f\ud800-\udfff]", "", decomposed)


def _person(row: Any) -> Person:
    return Person(row[0], row[1], row[2], datetime.fromtimestamp(row[3], UTC), row[4])


def _sample(row: Any) -> Sample:
    return Sample(row[0], row[1], bool(row[2]), row[3], datetime.fromtimestamp(row[4], UTC))
