import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from trilume.app.cli import options
from trilume.core import examine, render_capture
from trilume.core.captures import read_capture, save_capture
from trilume.core.gallery.gallery import Gallery, default_path
from trilume.core.workflows.enrolment import files as reading


def held(path=None, passphrase=None):
    with Gallery.open(path, passphrase) as gallery:
        return [(person.name, person.samples) for person in gallery.people()]


def test_a_tree_is_enrolled_with_its_consent(files, run):
    result = run("enroll", "--tree", "tree", "--gallery", "g.db", "--consent", "form 7")
    assert result.exit_code == 0
    assert held("g.db") == [("Ada", 3), ("Bo", 3), ("Cy", 3), ("Dee", 3)]
    assert result.stderr.count("Response:") == 1
    with Gallery.open("g.db") as gallery:
        assert {person.consent for person in gallery.people()} == {"form 7"}


def test_an_unreadable_input_stops_nobody_else(files, run):
    frame = Path("tree/Ada/front/light2.png")
    frame.write_bytes(frame.read_bytes()[:100])
    result = run("enroll", "--tree", "tree")
    assert result.exit_code == 2
    assert f"Error: {frame}: " in result.stderr
    assert held() == [("Ada", 2), ("Bo", 3), ("Cy", 3), ("Dee", 3)]


@pytest.mark.parametrize("bad", ["print", "empty", "clipped"])
def test_a_refusal_keeps_the_rest_and_exits_1(files, run, bad):
    result = run("enroll", "Ada", bad, "tree/Ada/front")
    assert result.exit_code == 1
    assert f"Refused: {bad}: " in result.stderr
    assert held() == [("Ada", 1)]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["Ada", "missing"], 2),
        (["Ada", "print", "--accept-poor"], 1),
        (["Ada", "clipped"], 1),
        ([" ", "tree/Ada/front"], 2),
        (["Ada", "tree/Ada/front", "--id", "3"], 2),
    ],
)
def test_a_failed_first_enrolment_leaves_no_file_and_no_key(files, run, memory_keyring, arguments, status):
    assert run("enroll", *arguments).exit_code == status
    assert not default_path().parent.exists()
    assert not memory_keyring.secrets


def test_another_face_under_a_name_needs_accept_unlike_or_namesake(enrolled, run):
    assert run("enroll", "Ada", "stranger").exit_code == 1
    assert held() == [("Ada", 1), ("Bo", 1)]
    assert run("enroll", "Bo", "tree/Cy/front", "--accept-poor").exit_code == 1
    assert run("enroll", "Bo", "tree/Cy/front", "--accept-unlike").exit_code == 0
    assert run("enroll", "Ada", "stranger", "--namesake").exit_code == 0
    assert held() == [("Ada", 1), ("Ada", 1), ("Bo", 2)]


def test_namesakes_are_told_apart_by_id(enrolled, run):
    run("enroll", "Ada", "tree/Cy/front", "--namesake")
    assert run("enroll", "Ada", "tree/Cy/left").exit_code == 2
    assert run("enroll", "Ada", "tree/Cy/left", "--id", 3).exit_code == 0
    assert [
        answer["id"] for answer in run("identify", "tree/Ada/left", "tree/Cy/right", "--json", "--ids").answers
    ] == [1, 3]


def test_a_face_enrolled_under_another_name_is_a_warning(enrolled, run):
    result = run("enroll", "Eve", "tree/Ada/left")
    assert result.exit_code == 0
    assert "Warning: Eve resembles someone already enrolled: Ada" in result.stderr


def test_a_wrong_passphrase_is_one_line_and_changes_nothing(files, run):
    run("enroll", "Ada", "tree/Ada/front", env={"TRILUME_PASSPHRASE": "the right one"})
    before = default_path().read_bytes()
    result = run("enroll", "Bo", "tree/Bo/front", env={"TRILUME_PASSPHRASE": "a wrong one"})
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 2
    assert str(default_path()) in line and "passphrase" in line
    assert default_path().read_bytes() == before


def test_without_a_keyring_only_a_terminal_is_asked_for_a_passphrase(files, run, memory_keyring, monkeypatch):
    monkeypatch.setattr(memory_keyring, "set_password", lambda *entry: None)
    assert run("enroll", "Ada", "tree/Ada/front", input="a long secret\n" * 2).exit_code == 2
    monkeypatch.setattr(options, "interactive", lambda: True)
    assert run("enroll", "Ada", "tree/Ada/front", input="a long secret\n" * 2).exit_code == 0
    assert run("enroll", "Bo", "tree/Bo/front", input="a long secret\n").exit_code == 0
    assert held(passphrase="a long secret") == [("Ada", 1), ("Bo", 1)]


@pytest.mark.parametrize(
    "arguments",
    [
        ["--tree", "tree/Ada"],
        ["--tree", "tree/Ada", "--photo"],
        ["tree/Ada/front", "tree/Ada/left"],
        ["tree/Ada/front/lights.lp", "tree/Ada/left"],
        ["photos/Ada/0.png", "photos/Ada/1.png", "--photo"],
        ["stranger", "tree/Ada/left"],
    ],
)
def test_no_folder_or_file_is_enrolled_as_a_person_by_a_slip(files, run, arguments):
    result = run("enroll", *arguments)
    assert result.exit_code == 2
    assert "name" in result.stderr.lower()
    assert not default_path().exists()


def test_people_may_each_be_one_capture_folder_that_bears_their_name(files, run):
    for name in ["Ada", "Bo", "Cy"]:
        shutil.copytree(f"tree/{name}/front", f"flat/{name}")
    assert run("enroll", "--tree", "flat").exit_code == 0
    assert run("enroll", "stranger", "stranger").exit_code == 0
    assert held() == [("Ada", 1), ("Bo", 1), ("Cy", 1), ("stranger", 1)]


def test_a_folder_of_captures_given_as_one_points_to_them(files, run):
    assert f"such as {Path('tree/Ada/front')}" in run("enroll", "Ada", "tree/Ada").stderr


def test_a_poor_capture_of_a_stranger_gets_both_reasons_and_is_not_taken_as_merely_poor(enrolled, run):
    stranger = read_capture("stranger")
    save_capture(replace(stranger, frames=stranger.frames // 10, ambient=stranger.ambient // 10), "dark")
    refusal = run("enroll", "Bo", "dark").stderr
    assert "too dark" in refusal and "unlike" in refusal
    assert run("enroll", "Bo", "dark", "--accept-poor").exit_code == 1
    assert held() == [("Ada", 1), ("Bo", 1)]


def test_another_letter_case_adds_to_the_person_and_a_repeat_adds_nothing(enrolled, run):
    result = run("enroll", "ada", "tree/Ada/left", "tree/Ada/front", "tree/Ada/left/lights.lp")
    assert (result.exit_code, result.stdout) == (0, "Ada: enrolled 1 of 3 (id 1, 2 in all; 2 enrolled already)\n")


def test_a_member_number_that_is_taken_enrols_nobody(enrolled, run):
    assert run("enroll", "Ada", "tree/Ada/left", "--number", "7").exit_code == 0
    assert "Ada already has" in run("enroll", "Cy", "tree/Cy/left", "--number", "7").stderr
    assert "Ada already has" in run("enroll", "Cy", "--live", "--number", "7").stderr, "before the rig is opened"
    assert held() == [("Ada", 2), ("Bo", 1)]


def test_an_input_too_large_for_the_memory_is_one_line_and_stops_no_other(files, run, monkeypatch):
    large = read_capture("tree/Ada/left").frames
    monkeypatch.setattr(
        reading, "examine", lambda c: np.empty(2**60, np.uint8) if (c.frames == large).all() else examine(c)
    )
    result = run("enroll", "Ada", "tree/Ada/left", "tree/Ada/front")
    assert result.exit_code == 2 and "left: there is not enough memory" in result.stderr
    assert held() == [("Ada", 1)]


def test_a_refused_input_does_not_get_the_good_one_refused_in_either_order(files, run):
    stranger = read_capture("stranger")
    save_capture(replace(stranger, frames=stranger.frames // 10, ambient=stranger.ambient // 10), "dark")
    for file, inputs in ("a.db", ["dark", "tree/Ada/front"]), ("b.db", ["tree/Ada/front", "dark"]):
        assert run("enroll", "Ada", *inputs, "--gallery", file).stdout.startswith("Ada: enrolled 1 of 2")


def test_only_the_heads_surroundings_are_kept_and_neither_they_nor_the_whole_are_stored_twice(files, run):
    save_capture(whole := render_capture(1, size=(960, 540)), "wide")
    assert run("enroll", "Ada", "wide").exit_code == run("gallery", "export", "Ada", "-o", "out").exit_code == 0
    kept = read_capture("out/Ada/sample1")
    assert kept.frames.size < 0.4 * whole.frames.size
    assert np.linalg.norm(examine(kept).face.pose.position_mm - examine(whole).face.pose.position_mm) < 5
    assert "enrolled 0 of 2" in run("enroll", "Ada", "wide", "out/Ada/sample1").stdout
    assert run("identify", "tree/Ada/left").exit_code == 0
