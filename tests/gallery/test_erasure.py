"""What someone who holds the key could still find in the file."""

import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from trilume.core import GalleryError
from trilume.core.gallery import Gallery, back_up, restore
from trilume.core.gallery.storage import database
from trilume.core.gallery.storage.migration import create


def test_the_file_shows_nothing_without_its_key(gallery, path):
    assert not re.search(rb"form 7|thumb|response|SQLite", path.read_bytes())
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_removal_leaves_no_byte_of_a_person_in_any_page(tmp_path, monkeypatch, sample):
    class Unencrypted(database.Connection):
        """The same pages as SQLCipher would encrypt, left readable."""

        def execute(self, statement, *values):
            return super().execute("" if statement.startswith("PRAGMA key") else statement, *values)

    monkeypatch.setattr(database.sqlcipher3, "connect", Unencrypted)
    path, rng = tmp_path / "plain.db", random.Random(0)
    path.touch()
    with Gallery(database.Database(path, Gallery.in_memory().database.key)) as gallery:
        with gallery.database.connection() as sql:
            create(sql)
        ids = {}
        with gallery.transaction():
            for number in rng.sample(range(600), 600):
                mark = f"<{number:03}>"
                templates = {kind: mark.encode() * rng.randint(4, 300) for kind in "abcdefghijkl"}
                marked = sample(side=2, large=mark.encode() * 2000, **templates)
                marked = replace(marked, thumbnail=mark.encode() * rng.randint(4, 300), poor=f"unlike {mark}")
                ids[number] = gallery.add(mark, [marked], consent=mark * rng.randint(1, 60)).id
        removed = rng.sample(range(600), 400)
        with gallery.transaction():
            for number in removed:
                gallery.remove(ids[number])
        found = {int(number) for number in re.findall(rb"<(\d{3})>", path.read_bytes())}
    assert found == set(ids) - set(removed)
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


def test_removal_leaves_one_nameless_event(gallery, match):
    ada = gallery.person(1)
    gallery.record(match(ada))
    gallery.flush()
    gallery.record(match(ada))
    gallery.remove(ada.id)
    assert [(event.kind, event.person_id) for event in gallery.history()] == [("removed", None), ("enrolled", 2)]
    assert list(gallery.templates("small")) == [(3, 2, b"3")]


def test_removal_deletes_the_copy_that_a_killed_restore_left(gallery, path):
    draft = path.with_name(f".{path.name}.a1b2c3d4.draft")
    draft.write_bytes(path.read_bytes())
    gallery.remove(1)
    assert not draft.exists()


@pytest.mark.parametrize("passphrase", [None, "top secret"], ids=["keyring", "passphrase"])
def test_removal_reaches_a_gallery_that_a_restore_set_aside(path, tmp_path, sample, quick_keys, passphrase):
    with Gallery.open(path, passphrase, create=True) as gallery:
        gallery.rename(gallery.add("Ada", [sample(1)]).id, "Ada King")
        back_up(gallery, tmp_path / "backup", "spare key")
        gallery.rename(1, "Ada Byron")
        gallery.add("Bo", [sample(2)])
    aside = restore(tmp_path / "backup", "spare key", path, passphrase, replace=True)
    with Gallery.open(path, passphrase) as gallery:
        assert gallery.remove(1) == []
        # With Bo's id, but someone else; and then one who may be Bo or a namesake.
        assert gallery.remove(gallery.add("Cy", [sample(3)]).id) == []
        assert gallery.remove(gallery.add("Bo", [sample(4)]).id) == [aside]
    with Gallery.open(aside, passphrase) as earlier:
        assert ([person.name for person in earlier.people()], earlier.check()) == (["Bo"], [])


def test_several_people_are_removed_together_or_not_at_all(path, tmp_path, sample, quick_keys):
    with Gallery.open(path, "top secret", create=True) as gallery:
        ada, _, cy = (gallery.add(name, [sample(seed)]).id for seed, name in enumerate(["Ada", "Bo", "Cy"]))
        back_up(gallery, tmp_path / "backup", "spare key")
    aside = restore(tmp_path / "backup", "spare key", path, "top secret", replace=True)
    with Gallery.open(path, "top secret") as gallery:
        with pytest.raises(GalleryError, match="99"):
            gallery.remove(ada, 99)
        assert gallery.count() == 3 and gallery.remove(ada, cy, ada) == []
    for each in path, aside:
        with Gallery.open(each, "top secret") as gallery:
            assert ([person.name for person in gallery.people()], gallery.check()) == (["Bo"], [])


def test_the_file_shrinks_when_frames_are_erased(gallery, path, sample):
    before = path.stat().st_size
    cy = gallery.add("Cy", [sample(4, side=600), sample(5, side=600)])
    gallery.remove_sample(gallery.samples(cy.id)[0].id)
    assert path.stat().st_size == pytest.approx(before + 3 * 600**2, rel=0.05)
    gallery.remove(cy.id)
    assert path.stat().st_size < before + 20_000 and gallery.check() == []


def test_a_file_of_format_1_shrinks_too_while_another_program_has_it_open(tmp_path, sample):
    path = Path(shutil.copy(Path(__file__).parents[1] / "fixtures" / "gallery-v1.db", tmp_path))
    before = path.stat().st_size
    with Gallery.open(path, "version 1") as gallery, Gallery.open(path, "version 1") as other:
        frames = other.source(1).frames
        gallery.remove(2)
        assert path.stat().st_size < 0.6 * before
        assert other.add("Cy", [sample()]).id == 3 and (other.source(1).frames == frames).all()
        assert (gallery.count(), gallery.check(), gallery.database.value("PRAGMA auto_vacuum")) == (2, [], 1)
    assert list(tmp_path.iterdir()) == [path]
    with Gallery.open(path, "version 1") as again:
        assert (again.database.value("PRAGMA user_version"), again.count()) == (3, 2)
