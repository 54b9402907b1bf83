"""`gallery import`."""

import shutil
from pathlib import Path

import pytest

from trilume.core import Gallery, InputError, Membership
from trilume.core.gallery import default_path
from trilume.core.workflows import apply_import, plan_import, read_sheet


@pytest.fixture
def sheet(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def imported(text, *options):
        Path("list.csv").write_text(text, "utf-8")
        return run("gallery", "import", "list.csv", *options)

    return imported


def listed(run, *keys):
    return [tuple(row[key] for key in keys) for row in run("gallery", "list", "--json").answers]


def test_it_shows_the_changes_and_makes_them_only_when_told(sheet, run):
    first = "number,name,ends,suspended\n007,Ada,2031-12-31,\n8,Bo,,yes\n9,Bo,2031-01-31,\n10,Cy,,"
    assert "Bo (8): new; suspended" in sheet(first).stdout and not default_path().exists()
    assert sheet(first, "--yes").exit_code == 0
    assert "0 new, 0 changed, 4 unchanged" in sheet(first, "--yes").stdout
    run("gallery", "remove", "Cy")
    second = "number,name,ends,suspended\n7,Ada,never,\n8,Bo King,,\n9,,,yes\n10,Cy,,\n11,Di,,"
    result = sheet(second, "--yes")
    assert result.stdout.splitlines()[:4] == [
        "Ada (007): ends never, not 2031-12-31",
        "Bo (8): renamed to Bo King",
        "Bo (9): suspended",
        "Di (11): new",
    ]
    assert "stays suspended" in result.stderr and "10 Cy was removed" in result.stderr
    assert listed(run, "id", "name", "number", "suspended", "ends") == [
        (1, "Ada", "007", False, None),
        (3, "Bo", "9", True, "2031-01-31"),
        (2, "Bo King", "8", True, None),
        (5, "Di", "11", False, None),
    ]
    assert "Cy (10): new" in sheet(second, "--revive").stdout


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("9,Cy,\n9,Di,", "line 4: 9 is on line 3 too"),
        ("7,Cy,", "may be Ada's 007"),
        ("9,,", "needs a name"),
        ("9,Cy,01/02/2031", "--dates dmy"),
    ],
)
def test_one_bad_row_changes_nothing(sheet, run, rows, words):
    sheet("number,name\n007,Ada", "--yes")
    result = sheet(f"number,name,ends\n8,Bo,\n{rows}", "--yes")
    assert result.exit_code == 2 and words in result.stderr
    assert listed(run, "name") == [("Ada",)]


def test_a_suspension_while_the_plan_is_looked_at_is_not_overwritten(sheet):
    sheet("number,name\n1,Ada", "--yes")
    Path("list.csv").write_text("number,name,ends\n2,Bo,\n1,Ada,2031-12-31")
    with Gallery.open() as gallery:
        plan = plan_import(gallery, read_sheet("list.csv"))
        gallery.set_membership(1, Membership("1", suspended=True))
        with pytest.raises(InputError, match="changed meanwhile"):
            apply_import(gallery, plan)
        assert [(each.name, each.status) for each in gallery.people()] == [("Ada", "suspended")]


def test_photos_find_their_members_and_captures_come_later(files, models, sheet, run):
    run("enroll", "Dee", "tree/Dee/front")
    Path("ids").mkdir()
    for who, name in ("Ada", "0001.png"), ("Bo", "bo_li.PNG"), ("Cy", "IMG_1.png"), ("Cy", "4.png"), ("Cy", "99.png"):
        shutil.copy(f"photos/{who}/0.png", f"ids/{name}")
    shutil.copy("photos/Cy/1.png", "ids/6.png")
    text = "number,name,photo,consent\n1,Ada,,form 7\n2,Bo Li,,\n3,Cy,C:\\pics\\img_1.png,\n4,Dee,,\n5,Eve,,\n6,Fay,,no"
    result = sheet(text, "--photos", "ids", "--yes")
    assert (
        result.exit_code == 1 and "99.png: no member" in result.stderr and "4.png: This face is unlike" in result.stderr
    )
    expected = [("Ada", "1", 1), ("Bo Li", "2", 1), ("Cy", "3", 1), ("Dee", "4", 1), ("Eve", "5", 0), ("Fay", "6", 0)]
    assert listed(run, "name", "number", "samples") == expected
    assert run("identify", "--photo", "photos/Bo/0.png", "--json").answers[0]["person"] == "Bo Li"
    assert run("verify", "Eve", "stranger", "--json").answers[0]["decision"] == "unknown"
    assert run("enroll", "Eve", "stranger").exit_code == 0
    assert run("verify", "Eve", "stranger").exit_code == 0

    run("gallery", "remove", "Ada", "--sample", run("gallery", "samples", "Ada", "--json").answers[0]["id"])
    assert sheet(text, "--photos", "ids").stdout.splitlines()[:-1] == ["Dee (4): photo 4.png"]


@pytest.fixture
def family(files, sheet, run):
    run("enroll", "Ada King", "tree/Ada/front", "--number", 1)
    sheet("number,name\n2,Bo King", "--yes")


@pytest.mark.parametrize("rows", ["1,Bo King\n2,Ada King", "1,Bo King", "1,Al King\n2,Bo King\n3,Ada King"])
def test_a_renumbered_sheet_gives_no_face_another_name(family, sheet, run, rows):
    result = sheet(f"number,name\n{rows}", "--yes")
    assert result.exit_code == 2 and "line 2: the face of Ada King (1) would be called" in result.stderr
    assert listed(run, "name", "number") == [("Ada King", "1"), ("Bo King", "2")]


@pytest.mark.parametrize("name", ["Ada Lovelace", "Bo King", "Augusta"])
def test_a_member_with_a_face_can_change_their_name(family, sheet, run, name):
    assert sheet(f"number,name\n1,{name}\n2,Bo King", "--yes").exit_code == 0
    assert set(listed(run, "name", "samples")) == {(name, 1), ("Bo King", 0)}


def test_a_member_number_is_verified_and_never_becomes_a_name(family, run):
    assert run("verify", "1", "tree/Ada/left", "--json").answers[0]["person"] == "Ada King"
    result = run("enroll", "2", "tree/Bo/front")
    assert result.exit_code == 2 and "member number of Bo King" in result.stderr
