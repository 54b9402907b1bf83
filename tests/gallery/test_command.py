"""`trilume gallery`."""

import json
import sys

import pytest

from trilume.app.cli.main import main


@pytest.fixture
def run(gallery, path, monkeypatch, capsys):
    """Runs a subcommand on the gallery, and gives its status, output and errors."""
    monkeypatch.setenv("TRILUME_PASSPHRASE", "top secret")
    gallery.close()

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["trilume", "gallery", *map(str, arguments), "--gallery", str(path)])
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code or 0, *capsys.readouterr())

    return run


def listed(run, *search):
    return [(row["name"], row["id"]) for row in map(json.loads, run("list", *search, "--json")[1].splitlines())]


def test_list_rename_and_remove(run):
    assert run("list")[1].splitlines()[1].split()[:3] == ["Ada", "1", "2"]
    assert run("rename", " Bo", "[red]<b>Zoë")[0] == 0
    assert listed(run, "zoe") == [("[red]<b>Zoë", 2)]
    assert run("remove", "Ada")[0] == 0
    assert [line.split()[1:] for line in run("history", "--limit", 2)[1].splitlines()] == [
        ["removed"],
        ["renamed", "[red]<b>Zoë"],
    ]
    assert run("remove", "Ada") == (2, "", "Error: nobody called Ada is enrolled\n")


def test_a_shared_name_removes_nobody_without_an_id(run):
    assert run("rename", "Bo", "Ada")[0] == 2
    assert run("rename", "Bo", "Ada", "--namesake")[0] == 0
    assert "--id 1 or 2" in run("remove", "Ada")[2]
    assert run("remove", "Ada", "--id", 1)[0] == 0
    assert listed(run) == [("Ada", 2)]


def test_back_up_change_the_passphrase_and_restore(run, tmp_path, monkeypatch):
    monkeypatch.setenv("TRILUME_BACKUP_PASSPHRASE", "spare key")
    assert run("backup", tmp_path / "backup")[0] == run("remove", "Bo")[0] == 0
    assert "TRILUME_NEW_PASSPHRASE" in run("passphrase")[2]
    monkeypatch.setenv("TRILUME_NEW_PASSPHRASE", "second phrase")
    assert run("passphrase")[0] == 0
    assert run("list")[2].endswith("gallery.db: wrong passphrase\n")
    assert "--replace" in run("restore", tmp_path / "backup")[2]
    assert run("restore", tmp_path / "backup", "--replace")[0] == 0
    assert listed(run) == [("Ada", 1), ("Bo", 2)]


def test_export_history_and_retention(run, path, tmp_path):
    assert run("export", "Ada", "-o", tmp_path / "out")[1].strip() == str(tmp_path / "out" / "Ada")
    assert run("history", "-o", path)[0] == 2
    assert run("history", "-o", tmp_path / "log.csv")[0] == 0
    assert (tmp_path / "log.csv").read_text("utf-8-sig").count("enrolled") == 2
    assert "90 days" in run("retention")[1] and "0 days" in run("retention", 0)[1]
    assert run("history") == (0, "", "")


def test_check_tells_a_whole_gallery_from_a_damaged_one(run, path):
    assert run("check")[1].endswith("is whole: 2 people.\n")
    path.write_bytes(path.read_bytes()[:-9] + b"bit rot!!")
    status, printed, errors = run("check")
    assert (status, errors.count("\n")) == (2, 1) and "damaged" in printed


def test_the_history_is_never_written_over_a_backup(run, tmp_path):
    assert run("backup", tmp_path / "backup")[0] == 0
    before = (tmp_path / "backup").read_bytes()
    assert run("history", "-o", tmp_path / "backup")[0] == 2
    assert (tmp_path / "backup").read_bytes() == before
