"""What someone who holds the key could still find in the file."""

import random
import re
from dataclasses import replace

from trilume.core.gallery.gallery import Gallery
from trilume.core.gallery.storage import database
from trilume.core.gallery.storage.schema import create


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
