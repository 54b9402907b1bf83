"""The gallery: people, their frames and templates, and the history, in one encrypted file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

from platformdirs import user_data_path

from trilume.core.errors import GalleryError
from trilume.core.gallery.access import Access
from trilume.core.gallery.first_visits import FirstVisits
from trilume.core.gallery.outbox import Outbox
from trilume.core.gallery.records import Revision
from trilume.core.gallery.stays import Stays
from trilume.core.gallery.storage import migration
from trilume.core.gallery.storage.database import DamagedError, Database, worded
from trilume.core.gallery.storage.drafts import (
    discard_drafts,
    drafted,
    journal_of,
    place_new,
    replace_with_copy,
    set_aside_beside,
)
from trilume.core.gallery.storage.keys import PassphraseNeededError, WrongPassphraseError, new_key, random_key
from trilume.core.gallery.storage.schema import abandoned_tables
from trilume.core.gallery.templates import Templates
from trilume.core.progress import Progress, silent

__all__ = ["Gallery", "PassphraseNeededError", "WrongPassphraseError", "default_path"]

T = TypeVar("T")


def default_path() -> Path:
    """Where the user's own gallery is."""
    return user_data_path("trilume", appauthor=False) / "gallery.db"


class Gallery(FirstVisits, Stays, Templates, Outbox, Access):
    """Safe to share between threads, and to open in several processes. Each change is one transaction."""

    _reopenings = 0

    @classmethod
    def open(
        cls,
        path: Path | str | None = None,
        passphrase: str | None = None,
        *,
        create: bool = False,
        read_only: bool = False,
    ) -> Self:
        """Open the gallery at `path`, by default the user's own; with `create`, make it if there is none.

        The passphrase defaults to TRILUME_PASSPHRASE. A new gallery without one gets a key in the system keyring.
        Raises `PassphraseNeededError` where someone has to be asked. With `read_only` no byte of the file changes:
        an older format stays as it is, expired events are only hidden, and every change raises `GalleryError`.
        """
        path = Path(path or default_path())
        if create and not read_only and not path.exists():
            key, path = new_key(path, passphrase), path.resolve()
            with drafted(path, key) as draft:
                placed = place_new(draft, path)
            if placed:
                return cls(Database(path, key))
        gallery = cls(Database.unlock(path, passphrase, read_only=read_only))
        try:
            if not read_only:
                with suppress(GalleryError):  # One on a full or read-only disk can still be looked at.
                    migration.migrate(gallery.database)
                    gallery._note_opening()
                    gallery._expire()
                    gallery._expire_first_visits()
            migration.show_as_current(gallery.database)
        except BaseException:
            gallery.close()
            raise
        return gallery

    @classmethod
    def in_memory(cls) -> Self:
        """An empty gallery that is gone once it is closed."""
        database = Database(None, random_key())
        with database.connection() as sql:
            migration.create(sql)
        return cls(database)

    def follow_replacement(self) -> bool:
        """If a restore or `mend` has put another file in this one's place, go on with that, and return True.

        Raises `GalleryError` while the new file does not open with the same passphrase or keyring.
        """
        database = self.database
        with database.lock:
            if not (database.path and database.is_open and database.replaced):
                return False
            try:
                new = Gallery.open(database.path, database.key.passphrase, read_only=database.read_only)
            except GalleryError as error:
                raise GalleryError(f"the gallery was replaced, and has to be opened again: {error}") from error
            with new:
                if new.database.key != database.key:  # A restore, after which an id may mean someone else.
                    self._waiting, self._failed = [], False
                database.reconnect(new.database.key)
            self._reopenings, self.damaged_kinds = self._reopenings + 1, frozenset()
            return True

    def close(self) -> None:
        """Write the last decisions and let go of the file."""
        try:
            self._close_history()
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

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Have every read in the block see one state of the file. Other threads and all writers wait."""
        with self.database.transaction(write=False):
            yield

    @property
    def in_transaction(self) -> bool:
        """Whether the calling thread is inside `transaction` or `reading`, and so must not wait for another thread."""
        return self.database.in_transaction

    @property
    def read_only(self) -> bool:
        """Whether every change is refused."""
        return self.database.read_only

    def revision(self) -> Revision:
        """Cheap enough to ask before every search."""
        additions, removals = self.database.rows("SELECT additions, removals FROM state")[0]
        # The counters of a restored file may by chance be those of the file before it.
        return Revision(additions, removals + (self._reopenings << 40))

    def remove(self, person_id: int, *others: int) -> list[Path]:
        """Erase a person with their frames, templates and history. The log says only that someone was removed.

        Any `others` go in the same change, which takes hardly longer than it does for one person.
        They are also erased from the galleries that a restore set aside. Returns those that may still hold them: any
        that this gallery's passphrase or the keyring does not open, or that has someone else of their name.
        """
        if self._has_abandoned_tables():  # They hold templates that cannot be erased one by one.
            with suppress(GalleryError):  # The removal itself must not wait for room on the disk.
                self.mend()
        people = {each: (self.person(each).name, self._uids(each)) for each in (person_id, *others)}
        self.mending_if_needed(lambda: self._erase(people))
        # Inside a transaction the removal may yet be undone.
        return [copy for copy in self.set_aside() if self.in_transaction or not self._erased_from(copy, people)]

    def set_aside(self) -> list[Path]:
        """The galleries that were in this one's place until a restore."""
        return set_aside_beside(self.path) if self.path else []

    def discard_set_aside(self) -> None:
        """Delete those, and any unfinished copy of this gallery."""
        with worded(self.path):
            for copy in self.set_aside():
                copy.unlink()
                journal_of(copy).unlink(missing_ok=True)
        if self.path:
            discard_drafts(self.path)

    def _erased_from(self, copy: Path, people: dict[int, tuple[str, list[str]]]) -> bool:
        """`people` gives the name and the permanent ids of each."""
        passphrase = self.database.key.passphrase
        try:
            with Gallery.open(copy, passphrase, read_only=True) as earlier:
                same = {found.id for _, uids in people.values() for found in map(earlier.with_uid, uids) if found}
                doubtful = any(other.id not in same for name, _ in people.values() for other in earlier.named(name))
            if same:
                with Gallery.open(copy, passphrase) as earlier:
                    earlier._erase(same)
        except GalleryError:
            return False
        return not doubtful

    def mend(self) -> bool:
        """Rid the file of damaged pages that hold only templates, which are made again when they are next needed.

        True if there were any. The file is then replaced by a copy, which other programs have to follow.
        """
        if self.read_only or self.in_transaction or not self.path:
            return False
        self._find_damaged_kinds()
        for kind in self.damaged_kinds:
            self.salvage_templates(kind)
        if not self._has_abandoned_tables():
            return False
        replace_with_copy(self.database, self.database.key)
        return True

    def _has_abandoned_tables(self) -> bool:
        with self.database.connection() as sql:
            return bool(abandoned_tables(sql))

    def mending_if_needed(self, work: Callable[[], T]) -> T:
        """Do `work`, which changes nothing if it fails. If it meets damage that `mend` can mend, do it once more."""
        try:
            return work()
        except DamagedError:
            if not self.mend():
                raise
        return work()

    def check(self, progress: Progress = silent) -> list[str]:
        """Read everything, and list what is wrong."""
        from trilume.core.gallery.storage.checking import problems_in

        return problems_in(self.database, self.source, progress)
