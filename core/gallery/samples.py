"""Storing and erasing people's captures and photos."""

from __future__ import annotations

import hashlib
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, count
from typing import TYPE_CHECKING, Any

from trilume.core.errors import GalleryError, InputError
from trilume.core.gallery.people import People
from trilume.core.gallery.records import NewSample, Person, Sample
from trilume.core.gallery.storage import schema
from trilume.core.gallery.storage.drafts import discard_drafts
from trilume.core.gallery.storage.shrinking import shrink
from trilume.core.text import MAX_NAME_LENGTH, clean_name, clean_note, file_name, normal_name, terminal_text

if TYPE_CHECKING:
    from trilume.core.captures.capture import Source

_SAMPLES = "SELECT id, person_id, photo, poor, taken, pose, sitting, origin FROM samples"
_THUMBNAIL = "thumbnail.png"


def fingerprint(source: Source) -> bytes:
    """A hash of the pixels alone, by which a capture or photo is known when it is offered again."""
    from trilume.core.captures.capture import Photo

    pixels = source.pixels if isinstance(source, Photo) else source.frames
    digest = hashlib.sha256(repr(pixels.shape).encode())
    for part in pixels:  # A copy of a whole large photo would hold up every other thread.
        digest.update(part.tobytes())
    return digest.digest()[:16]


def sample_names(samples: Sequence[Sample]) -> list[str]:
    """What one person's samples are called in a tree and in a protocol: each a file name, and no two alike.

    That is the pose, `front@2` for the same pose in the second sitting, and the sample's number where it has no pose.
    """
    sittings = list(dict.fromkeys(sample.sitting for sample in samples))
    names: dict[str, str] = {}
    for number, sample in enumerate(samples, 1):
        name = file_name(sample.pose) if sample.pose else str(number)
        if sample.pose and sample.sitting and re.fullmatch("[2-9]|[1-9][0-9]", sample.sitting):
            name += f"@{sample.sitting}"
        elif sample.pose and name.casefold() in names and (earlier := sittings.index(sample.sitting)):
            name += f"@{earlier + 1}"
        free = next(each for each in chain([name], (f"{name} ({n})" for n in count(2))) if each.casefold() not in names)
        names[free.casefold()] = free
    return list(names.values())


class Samples(People):
    """The part of `Gallery` that enrols and removes."""

    def add(
        self, name: str, samples: Sequence[NewSample], *, person_id: int | None = None, consent: str = ""
    ) -> Person:
        """Enrol a new person or, with `person_id`, add to one. A new consent note is kept after the earlier ones.

        A capture or photo that the person has already, whole or cropped, is not stored again.
        """
        from trilume.core.captures.files.source_files import PHOTO_FILE, files_of

        name, consent = clean_name(name), clean_note(consent)
        if not samples:
            raise InputError(f"there is no capture or photo to enrol for {name}")
        files = [{_THUMBNAIL: sample.thumbnail, **files_of(sample.source)} for sample in samples]
        digests = [fingerprint(sample.source) for sample in samples]
        with self.database.transaction() as sql:
            now = time.time()
            person = self.person(self._new_person(name, now) if person_id is None else person_id)
            held, added = self._fingerprints(person.id), 0
            for sample, contents, digest in zip(samples, files, digests, strict=True):
                known_by = {digest, sample.origin or digest}
                if held.isdisjoint(known_by):
                    sample_id = schema.insert(
                        sql,
                        "samples",
                        person_id=person.id,
                        photo=PHOTO_FILE in contents,
                        poor=sample.poor,
                        taken=sample.taken.timestamp() if sample.taken else now,
                        pose=_label(sample.pose),
                        sitting=_label(sample.sitting),
                        digest=digest,
                        origin=sample.origin,
                    )
                    schema.put_files(sql, sample_id, contents)
                    schema.put_templates(sql, sample_id, person.id, sample.templates)
                    held, added = held | known_by, added + 1
            sql.execute("UPDATE people SET samples = samples + ? WHERE id = ?", (added, person.id))
            sql.execute("UPDATE state SET additions = additions + 1")
            if added:
                self._note("enrolled", person.id)
            return self.add_consent(person.id, consent)

    def merge(self, person_id: int, into: int) -> Person:
        """Make two records of one person one, with the samples, history and consent notes of both.

        `into` keeps its name, and its number if it has one. A suspension of either, and the earlier end date, hold.
        """
        with self.database.transaction() as sql:
            gone, kept = self.person(person_id), self.person(into)
            if gone.id == kept.id:
                raise InputError(f"both are the same record of {kept.name}")
            self.flush()
            held = self._fingerprints(kept.id)
            self._fingerprints(gone.id)
            query = "SELECT id, digest, origin FROM samples WHERE person_id = ?"
            for sample_id, *known_by in sql.execute(query, (gone.id,)).fetchall():
                if not held.isdisjoint(known_by):
                    schema.erase_sample(sql, sample_id)
            schema.move_person(sql, gone.id, kept.id)
            schema.rewrite_after_erasing_people(sql)
            self.set_membership(kept.id, kept.membership.no_laxer_than(gone.membership))
            if gone.membership.number and not kept.membership.number:
                self.set_membership(kept.id, replace(self.person(kept.id).membership, number=gone.membership.number))
            self._stamp(kept.id, ["name", *vars(kept.membership)])  # No earlier export of either undoes it.
            self._note("merged", kept.id)
            return self.add_consent(kept.id, gone.consent)

    def _erase(self, person_ids: Iterable[int]) -> None:
        with self.database.transaction() as sql:
            for person_id in person_ids:
                schema.erase_person(sql, self.person(person_id).id)
                self._note("removed")
            schema.rewrite_after_erasing_people(sql)
            if self.database.path:
                discard_drafts(self.database.path)
        self._shrink()

    def samples(self, person_id: int) -> list[Sample]:
        """A person's captures and photos, the oldest first."""
        return list(map(_sample, self.database.rows(f"{_SAMPLES} WHERE person_id = ? ORDER BY id", int(person_id))))

    def sample(self, sample_id: int) -> Sample:
        """Raises `GalleryError` for one that is not, or no longer, stored."""
        return _sample(self._one(f"{_SAMPLES} WHERE id = ?", "sample", sample_id))

    def remove_sample(self, sample_id: int) -> None:
        """Erase one capture or photo. Without their last one, the person stays a member who has no face."""
        with self.database.transaction() as sql:
            sample = self.sample(sample_id)
            person = self.person(sample.person_id)
            mark = self.database.value("SELECT coalesce(origin, digest) FROM samples WHERE id = ?", sample.id)
            schema.erase_sample(sql, sample.id)
            for uid in self._uids(person.id):
                schema.insert(sql, "erased", uid=uid, person_id=person.id, sample_id=sample.id, mark=mark)
            sql.execute("UPDATE people SET samples = samples - 1 WHERE id = ?", (person.id,))
            sql.execute("UPDATE state SET removals = removals + 1")
            schema.rewrite(sql, "samples")
            self._note("sample removed", person.id)
        self._shrink()

    def source(self, sample_id: int) -> Source:
        """A capture or photo, exactly as it was enrolled."""
        try:
            return self._source_in_files(sample_id)
        except (KeyError, ValueError) as error:
            raise GalleryError(
                f"{self.database.path}: the frames of sample {self.sample(sample_id).id} are damaged"
            ) from error

    def thumbnail(self, person_id: int) -> bytes:
        """A PNG file: that of the person's first sample."""
        query = "SELECT id FROM samples WHERE person_id = ?"
        return self.sample_thumbnail(self._one(query, "a sample of person", person_id)[0])

    def sample_thumbnail(self, sample_id: int) -> bytes:
        """A PNG file."""
        query = f"SELECT data, crc FROM files WHERE sample_id = ? AND name = '{_THUMBNAIL}'"
        return self.database.verified(*self._one(query, "sample", sample_id))

    def has_capture(self, person_id: int) -> bool:
        """False for someone who is enrolled from photos alone, whose shape is therefore not known."""
        return bool(self.database.value("SELECT 1 FROM samples WHERE person_id = ? AND NOT photo", int(person_id)))

    def holds(self, person_id: int, source: Source) -> bool:
        """Whether the person has this very capture or photo, whole or cropped."""
        return fingerprint(source) in self._fingerprints(person_id)

    def had(self, person_id: int, known_by: bytes) -> bool:
        """Whether a sample of theirs with this `origin` or, having none, this `fingerprint`, was erased."""
        query = "SELECT 1 FROM erased WHERE mark = ? AND uid = ?"
        return any(self.database.value(query, known_by, uid) for uid in self._uids(person_id))

    def _uids(self, person_id: int) -> list[str]:
        query = "SELECT uid FROM people WHERE id = ?1 UNION ALL SELECT uid FROM aliases WHERE person_id = ?1"
        return [row[0] for row in self.database.rows(query, int(person_id))]

    def _source_in_files(self, sample_id: int) -> Source:
        from trilume.core.captures.files.source_files import source_of

        rows = self.database.rows("SELECT name, data, crc FROM files WHERE sample_id = ?", int(sample_id))
        return source_of({name: self.database.verified(data, crc) for name, data, crc in rows})

    def _shrink(self) -> None:
        if not self.database.in_transaction:
            with suppress(GalleryError):  # With no room for the copy, the removal still stands.
                shrink(self.database)

    def _fingerprints(self, person_id: int) -> set[bytes]:
        """Those of a person's samples, as stored and as offered. Format 1 kept none, so they are made when needed."""
        found = set()
        with self.database.transaction() as sql:
            query = "SELECT id, digest, origin FROM samples WHERE person_id = ?"
            for sample_id, digest, origin in sql.execute(query, (person_id,)).fetchall():
                found |= {digest, origin}
                if digest is None:
                    with suppress(GalleryError):  # Damaged frames must not keep a fresh copy out.
                        found.add(made := fingerprint(self.source(sample_id)))
                        sql.execute("UPDATE samples SET digest = ? WHERE id = ?", (made, sample_id))
        return found - {None}


def _label(text: str | None) -> str | None:
    return terminal_text(normal_name(text))[:MAX_NAME_LENGTH] if text else None


def _sample(row: Any) -> Sample:
    sample_id, person_id, photo, poor, taken, pose, sitting, origin = row
    return Sample(sample_id, person_id, bool(photo), poor, datetime.fromtimestamp(taken, UTC), pose, sitting, origin)
