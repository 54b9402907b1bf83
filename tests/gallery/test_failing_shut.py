"""No restore and no clock lets in someone who was barred, or erases what was to be kept."""

import time
from datetime import date, datetime, timedelta

import pytest
from click.testing import CliRunner

from trilume.app.cli.main import trilume
from trilume.core.errors import GalleryError, InputError
from trilume.core.gallery import Gallery, Membership, back_up, restore

ROUTE = "post", "Desk", "https://club.example/visits"


@pytest.fixture
def move_clock(monkeypatch):
    true = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: true() + days * 86400)


@pytest.fixture
def run(gallery, path, monkeypatch):
    monkeypatch.setenv("TRILUME_PASSPHRASE", "top secret")
    return lambda *words: CliRunner().invoke(trilume, ["gallery", *map(str, words), "--gallery", path]).output


@pytest.fixture
def backup(gallery, tmp_path):
    back_up(gallery, tmp_path / "backup", "top secret")
    return tmp_path / "backup"


def standing(gallery):
    gallery.follow_replacement()
    assert gallery.check() == []
    return {person.name: (person.samples, person.barred()) for person in gallery.people()}


def test_a_restore_keeps_out_the_suspended_and_the_removed_and_says_so(gallery, backup, run):
    gallery.set_membership(1, Membership(suspended=True))
    gallery.rename(1, "Ada King")
    gallery.remove(2)
    for _ in range(2):  # What was carried over once is carried over again.
        said = run("restore", backup, "--replace")
        assert "Still suspended: Ada." in said and "not brought back: Bo." in said
        assert standing(gallery) == {"Ada": (2, "membership is suspended")}
    run("restore", backup, "--replace", "--revive")
    assert standing(gallery) == {"Ada": (2, None), "Bo": (1, None)}


def test_a_restore_brings_back_no_deleted_face_and_no_later_end_date(gallery, backup, run, sample):
    gallery.remove_sample(2)
    gallery.set_membership(1, Membership(ends=date(2020, 1, 1)))
    gallery.add("Bo", [sample(4)], person_id=2)
    gallery.remove_sample(3)
    run("restore", backup, "--replace")
    assert standing(gallery) == {"Ada": (1, "membership ended on 2020-01-01"), "Bo": (0, None)}


def test_going_back_to_an_older_backup_and_forward_again_removes_nobody(gallery, backup, run, sample, tmp_path):
    cy = gallery.add("Cy", [sample(4)])
    back_up(gallery, tmp_path / "newer", "top secret")
    run("restore", backup, "--replace")
    assert list(standing(gallery)) == ["Ada", "Bo"]
    di = gallery.add("Di", [sample(5)])
    assert di.id > cy.id
    gallery.remove(di.id)
    run("restore", tmp_path / "newer", "--replace")
    assert list(standing(gallery)) == ["Ada", "Bo", "Cy"]


def test_in_a_gallery_that_was_made_apart_the_member_number_tells_who_is_barred(gallery, run, sample, tmp_path):
    with Gallery.open(tmp_path / "other", create=True) as other:
        for name, number in ("Ada", "2"), ("A. King", "1"):
            other.set_membership(other.add(name, [sample()]).id, Membership(number))
    gallery.set_membership(1, Membership("1", suspended=True))
    gallery.remove(2)
    run("restore", tmp_path / "other", "--replace")
    assert standing(gallery) == {"Ada": (1, None), "A. King": (1, "membership is suspended")}


def test_a_restore_over_a_gallery_that_cannot_be_read_says_what_that_means(gallery, backup, run, path):
    gallery.close()
    path.write_bytes(b"damaged")
    assert "is let in again" in run("restore", backup, "--replace")


def test_a_replaced_gallery_that_has_another_passphrase_is_not_followed(gallery, backup, path):
    restore(backup, "top secret", path, "another one", replace=True)
    with pytest.raises(GalleryError, match="wrong passphrase"):
        gallery.follow_replacement()


def test_waiting_messages_outlast_a_restore_but_not_their_person(gallery, run, tmp_path):
    gallery.put_outgoing(ROUTE, '"sent since"')
    back_up(gallery, tmp_path / "backup", "top secret")
    gallery.discard_outgoing(1)
    for person_id in 1, 2:
        gallery.put_outgoing(ROUTE, f'"about {person_id}"', person_id)
    run("restore", tmp_path / "backup", "--replace")
    gallery.follow_replacement()
    gallery.remove(1)
    assert [each.message for each in gallery.outgoing(ROUTE)] == ['"about 2"']
    assert gallery.outgoing(("post", "Side door", "https://elsewhere.example")) == []
    assert "about 2" in run("outbox") and "discarded: 1" in run("outbox", "--discard")
    assert gallery.outgoing() == []


def test_attendance_is_kept_until_someone_chooses_otherwise(gallery, run, move_clock):
    gallery.check_in(1)
    for days in 100, 200, 4000:
        move_clock(days)
        gallery.check_in(2)
    assert len(gallery.attendance()) == 4
    assert "Erased 5 events, with 3 of attendance" in run("retention", 30)
    assert "Nothing was erased" in run("retention", "--forever")
    assert (len(gallery.attendance()), gallery.retention_days()) == (1, None)


@pytest.mark.parametrize("use", [("list",), ("check-in", "Bo")])
def test_a_clock_that_is_a_year_ahead_for_some_days_erases_nothing(gallery, run, move_clock, use):
    gallery.set_retention_days(90)
    gallery.check_in(1, datetime.now() - timedelta(89))
    for days in 365, 365.1, 368, 0:
        move_clock(days)
        run(*use)
    assert len(gallery.attendance(person_id=1)) == 1


def test_looking_at_the_gallery_with_the_clock_a_year_ahead_ends_no_membership(gallery, run, move_clock):
    gallery.set_membership(1, Membership(ends=date.today() + timedelta(30)))
    move_clock(365)
    run("list")
    move_clock(0)
    assert (gallery.person(1).barred(), gallery.clock_warning()) == (None, None)


def test_a_member_who_is_barred_while_inside_can_be_let_out_but_not_in(gallery):
    gallery.check_in(1, datetime.now() - timedelta(hours=1))
    gallery.set_membership(1, Membership(suspended=True))
    for direction in "in", "both":
        with pytest.raises(InputError, match="cannot be let in"):
            gallery.let_in(1, direction)
    assert len(gallery.inside()) == 1
    gallery.let_in(1, "out")
    assert gallery.inside() == []


def test_a_clock_that_was_set_back_lets_in_no_expired_member_until_it_is_trusted(gallery, run, move_clock, backup):
    today = date.today()
    move_clock(400)
    for person_id, days in (1, 398), (2, 405):
        gallery.set_membership(person_id, Membership(ends=today + timedelta(days)))
    move_clock(0)
    run("restore", backup, "--replace")
    assert "set back" in standing(gallery)["Ada"][1] and gallery.person(2).barred() is None
    for by_hand in gallery.check_in, gallery.let_in:
        with pytest.raises(InputError, match="ended"):
            by_hand(1)
    for days in 0, 4, 8:  # Time goes on passing under the wrong clock.
        move_clock(days)
        gallery.let_in()
    assert "set back" in gallery.person(2).barred() and "give --trust" in run("clock")
    run("clock", "--trust")
    assert standing(gallery) == {"Ada": (2, None), "Bo": (1, None)}


def test_a_first_visit_is_held_for_a_week_and_goes_with_its_person(gallery, sample, move_clock, path):
    ids = [gallery.hold_first_visit(1, sample(seed).source) for seed in range(4)]
    assert [visit.id for visit in gallery.first_visits()] == ids[:0:-1]
    assert (gallery.first_visit_source(ids[2]).frames == sample(2).source.frames).all()
    gallery.hold_first_visit(2, sample().source)
    gallery.remove(1)
    assert ([visit.person for visit in gallery.first_visits()], gallery.check()) == (["Bo"], [])
    move_clock(8)
    Gallery.open(path, "top secret").close()
    assert gallery.database.value("SELECT count(*) FROM files WHERE sample_id < 0") == 0
