"""Taking data out of a gallery, as ordinary files that are not encrypted."""

import json
import shutil
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

from trilume.core.captures.files.writing import new_folder, replacing, write_atomically
from trilume.core.errors import InputError
from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.records import Event, Person, Presence
from trilume.core.gallery.storage.keys import is_gallery
from trilume.core.text import file_name, write_csv


def local_time(time: datetime) -> str:
    """ISO 8601 to the second, in this machine's time zone."""
    return time.astimezone().isoformat(timespec="seconds")


def export_history(gallery: Gallery, path: Path | str) -> None:
    """Write the history as CSV, the newest event first."""
    _write_table(gallery, path, _history_rows(gallery.history()))


def export_attendance(gallery: Gallery, presences: Iterable[Presence], path: Path | str) -> None:
    """Write what `gallery.attendance` gave as CSV, in local times."""
    _write_table(gallery, path, _attendance_rows(presences))


def _write_table(gallery: Gallery, path: Path | str, rows: Iterable[Iterable[object]]) -> None:
    # Its own file is told by name: closing any handle on it would drop this process's locks.
    if Path(path).resolve() == gallery.path or is_gallery(Path(path)):
        raise InputError(f"{path}: is a gallery or a backup; export to another file")
    write_csv(path, rows)


def export_person(gallery: Gallery, person_id: int, folder: Path | str) -> Path:
    """Write everything held about one person to a new folder inside `folder`, and return that.

    `folder` becomes a tree that `enroll --tree` reads, for captures and for photos alike.
    """
    person = gallery.person(person_id)
    target = new_folder(Path(folder), file_name(person.name))
    try:
        _write_person(gallery, person, target)
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        raise
    return target


def _write_person(gallery: Gallery, person: Person, target: Path) -> None:
    from trilume.core.captures.capture import Photo
    from trilume.core.captures.files.folder import save_capture
    from trilume.core.captures.files.source_files import CALIBRATION_FILE, PHOTO_FILE, files_of

    described = []
    for number, sample in enumerate(gallery.samples(person.id), 1):
        source, stem = gallery.source(sample.id), f"sample{number}"
        if isinstance(source, Photo):
            files = files_of(source)
            write_atomically(target / f"{stem}.png", files[PHOTO_FILE])
            write_atomically(target / f"{stem}.json", files[CALIBRATION_FILE])
        else:
            save_capture(source, target / stem)
        derived = {"thumbnail.png": gallery.sample_thumbnail(sample.id)}
        for index, kind in enumerate(gallery.kinds(), 1):
            if (template := gallery.template(kind, sample.id)) is not None:
                derived[f"template{index}-{file_name(kind)}.bin"] = template
        _write_zip(target / f"{stem}-derived.zip", derived)
        described.append(
            {"name": stem, "photo": sample.photo, "enrolled": local_time(sample.taken), "poor": sample.poor}
        )
    write_csv(target / "history.csv", _history_rows(gallery.history(person_id=person.id)))
    record = {"id": person.id, "name": person.name, "consent": person.consent, "enrolled": local_time(person.enrolled)}
    text = json.dumps(record | {"samples": described}, indent=2, ensure_ascii=False)
    write_atomically(target / "person.json", f"{text}\n".encode())


def _history_rows(events: Iterable[Event]) -> Iterator[tuple[object, ...]]:
    yield "time", "event", "person_id", "person", "score", "live", "reason", "source"
    for event in events:
        score = None if event.score is None else round(event.score, 4)
        who = event.person_id, event.person
        yield local_time(event.time), event.kind, *who, score, event.live, event.reason, event.source


def _attendance_rows(presences: Iterable[Presence]) -> Iterator[tuple[object, ...]]:
    yield "day", "person_id", "person", "number", "first", "last", "times", "manual"
    for each in presences:
        first, last = (time.astimezone().time().isoformat("seconds") for time in (each.first, each.last))
        yield each.day, each.person_id, each.person, each.number, first, last, each.times, each.manual


def _write_zip(path: Path, files: dict[str, bytes]) -> None:
    with replacing(path) as draft, ZipFile(draft, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
