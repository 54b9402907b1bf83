"""Backup, restore, change of passphrase and export."""

import csv
import json
import sys
import threading
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import keyring
import numpy as np
import pytest
from keyring.backends import fail

from trilume.core.captures.capture import Photo
from trilume.core.captures.files.folder import read_capture
from trilume.core.captures.files.images import read_photo
from trilume.core.captures.files.tree import read_tree
from trilume.core.errors import CancelledError, GalleryError
from trilume.core.gallery.backup import back_up, change_passphrase, restore
from trilume.core.gallery.export import export_gallery, export_person
from trilume.core.gallery.gallery import Gallery, WrongPassphraseError


def contents(gallery):
    frames = [gallery.source(sample_id).frames.tobytes() for sample_id in gallery.lacking("none")]
    return gallery.people(), list(gallery.templates("small")), gallery.history(), frames, gallery.check()


@pytest.mark.parametrize("has_keyring", [True, False])
def test_a_keyring_gallery_is_restored_on_another_machine(
    tmp_path, sample, match, memory_keyring, quick_keys, has_keyring
):
    with Gallery.open(create=True) as gallery:
        gallery.record(match(gallery.add("Ada", [sample()])))
        back_up(gallery, tmp_path / "backup", "spare key")
        before = contents(gallery)
    memory_keyring.secrets.clear()
    if not has_keyring:
        keyring.set_keyring(fail.Keyring())
    assert restore(tmp_path / "backup", "spare key", tmp_path / "brand new") is None
    with Gallery.open(tmp_path / "brand new", None if has_keyring else "spare key") as restored:
        assert contents(restored) == before


def test_a_backup_replaces_no_file_unasked_and_never_the_gallery(gallery, path, tmp_path):
    (tmp_path / "thesis").write_text("mine")
    with pytest.raises(GalleryError, match="exists"):
        back_up(gallery, tmp_path / "thesis", "spare key")
    with pytest.raises(GalleryError, match="gallery itself"):
        back_up(gallery, path, "spare key", overwrite=True)
    with pytest.raises(GalleryError, match="passphrase is empty"):
        back_up(gallery, tmp_path / "backup", "")
    assert (tmp_path / "thesis").read_text() == "mine"


@pytest.mark.parametrize("links", [True, False], ids=["with hard links", "as on FAT"])
def test_a_restore_keeps_the_file_that_it_replaces(gallery, path, tmp_path, monkeypatch, links):
    def unsupported(*_):
        raise PermissionError

    if not links:
        monkeypatch.setattr(Path, "hardlink_to", unsupported)
    back_up(gallery, tmp_path / "backup", "spare key")
    gallery.close()
    path.write_bytes(b"damaged")
    with pytest.raises(GalleryError, match="exists"):
        restore(tmp_path / "backup", "spare key", path)
    first, second = (restore(tmp_path / "backup", "spare key", path, "brand new", replace=True) for _ in range(2))
    assert first.read_bytes() == b"damaged"
    for file in (second, path):
        with Gallery.open(file, "brand new") as restored:
            assert restored.count() == 2


def cancel(done, total):
    raise CancelledError


def test_a_restore_that_fails_changes_nothing(gallery, path, tmp_path):
    backup = tmp_path / "backup"
    back_up(gallery, backup, "spare key")
    before = path.read_bytes()
    with pytest.raises(WrongPassphraseError):
        restore(backup, "guess", path, replace=True)
    with pytest.raises(CancelledError):
        restore(backup, "spare key", path, replace=True, progress=cancel)
    backup.write_bytes(backup.read_bytes()[:-9] + b"bit rot!!")
    with pytest.raises(GalleryError, match="backup: is damaged"):
        restore(backup, "spare key", path, replace=True)
    assert [(file, file.read_bytes()) for file in path.parent.iterdir()] == [(path, before)]


def test_the_passphrase_changes_to_another_to_the_keyring_and_back(gallery, path, sample):
    for passphrase in ("second phrase", None, "third phrase"):
        change_passphrase(gallery, passphrase)
        gallery.add("Cy", [sample()])
        with Gallery.open(path, passphrase) as other:
            assert contents(other) == contents(gallery)
    with pytest.raises(CancelledError):
        change_passphrase(gallery, "fourth phrase", cancel)
    assert gallery.accepts("third phrase") and gallery.count() == 5
    with pytest.raises(WrongPassphraseError):
        Gallery.open(path, "top secret")
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows replaces no file that is open")
def test_nobody_goes_on_writing_to_a_replaced_file(gallery, path, sample):
    with Gallery.open(path, "top secret") as other:
        change_passphrase(other, "second phrase")
    with pytest.raises(GalleryError, match="open it again"):
        gallery.add("Cy", [sample()])


def test_an_export_holds_everything_about_one_person_and_reads_as_a_tree(gallery, tmp_path, sample, match):
    photo = replace(sample(6), source=Photo(sample(6).source.frames[0]), poor="dark")
    person = gallery.add("=../x", [sample(5), photo], consent="by mail")
    gallery.record(match(person))
    folder = export_person(gallery, person.id, tmp_path / "out")
    assert folder == tmp_path / "out" / "=.._x"
    ((capture,),), ((picture,),) = read_tree(folder.parent).values(), read_tree(folder.parent, photo=True).values()
    assert np.array_equal(read_capture(capture).frames, sample(5).source.frames)
    assert np.array_equal(read_photo(picture).pixels, photo.source.pixels)
    record = json.loads((folder / "person.json").read_text("utf-8"))
    assert (record["name"], record["consent"], record["samples"][1]["poor"]) == ("=../x", "by mail", "dark")
    with ZipFile(folder / "sample1-derived.zip") as archive:
        assert [archive.read(name) for name in archive.namelist()] == [b"thumb 5", b"5"]
    rows = csv.DictReader((folder / "history.csv").read_text("utf-8-sig").splitlines())
    assert [(row["event"], row["person"]) for row in rows] == [("match", "'=../x"), ("enrolled", "'=../x")]
    assert export_person(gallery, person.id, tmp_path / "out") != folder


def test_an_export_of_everyone_that_is_cancelled_leaves_nothing_though_workers_were_writing(gallery, sample, tmp_path):
    for number in range(20):
        gallery.add(f"Person {number}", [sample(number, side=256)])

    def cancel(*_):
        raise CancelledError("cancelled")

    threads = set(threading.enumerate())
    with pytest.raises(CancelledError):
        export_gallery(gallery, tmp_path / "tree", progress=cancel)
    assert set(threading.enumerate()) <= threads
    assert not (tmp_path / "tree").exists()


def test_an_export_that_fails_leaves_no_frames_behind(gallery, tmp_path):
    gallery.database.rows("DELETE FROM files WHERE sample_id = 2")
    with pytest.raises(GalleryError, match="damaged"):
        export_person(gallery, 1, tmp_path / "out")
    assert list((tmp_path / "out").iterdir()) == []
