"""The workflow under the Enrol page and `enroll --live`."""

from dataclasses import replace
from pathlib import Path

import cv2
import keyring
import numpy as np
import pytest
from click.testing import CliRunner
from keyring.backends import fail

from trilume.app.cli.main import trilume
from trilume.core import Gallery, RetakeError, SimulatedRig, examine, render_capture, write_profile
from trilume.core.devices.clock import VirtualClock
from trilume.core.devices.simulated.scenes import Visitor
from trilume.core.gallery import PassphraseNeededError, check_new_gallery
from trilume.core.workflows import PLANS, TARGETS, GuidedEnrolment, Slot, guide, open_rig


@pytest.fixture
def profile(monkeypatch):
    monkeypatch.setattr("trilume.core.devices.simulated.rig.WallClock", VirtualClock)
    return SimulatedRig(size=(320, 240)).true_profile()


def test_someone_who_does_as_asked_gives_each_pose_under_its_name(profile):
    enrolment, said = GuidedEnrolment(PLANS[3]), []
    with open_rig(profile) as rig:
        rig.simulation.scene = Visitor(1)
        guide(rig, enrolment, said.append)
    assert [slot.pose for slot in enrolment.slots] == ["front", "left15", "right15"] and not enrolment.missing
    assert said.count("Hold still") >= 3 and "Turn a little to your right" in said


def test_the_command_names_no_pose_that_the_person_did_not_take(profile, tmp_path, monkeypatch):
    monkeypatch.setattr("trilume.core.workflows.enrolment.guided.PATIENCE_S", 1)
    monkeypatch.setattr(SimulatedRig, "ask_to_turn", lambda *_: None)
    write_profile(tmp_path / "rig.toml", profile)
    arguments = ["enroll", "Ada", "--live", "--poses", "3", "--profile", str(tmp_path / "rig.toml")]
    result = CliRunner().invoke(trilume, arguments, catch_exceptions=False)
    assert "Turn a little to your left" in result.stderr and "Left 15°: The head was not in this pose" in result.stderr
    with Gallery.open() as gallery:
        assert [sample.pose for sample in gallery.samples(1)] == ["front", None, None]


@pytest.mark.parametrize(
    ("passphrase", "more", "cause"),
    [
        ("abcdefghijkl", [], "too easy to guess"),
        ("", [], "no system keyring"),
        ("four unrelated words", ["--gallery", "rig.toml/gallery.db"], "rig.toml"),
        ("four unrelated words", ["--gallery", "moved.db"], "belongs to a gallery that was here"),
        ("four unrelated words", ["--id", "3"], "3"),
        ("four unrelated words", ["--number", "7" * 500], "number"),
    ],
)
def test_a_first_enrolment_that_cannot_be_stored_is_refused_before_the_sitting(
    profile, tmp_path, monkeypatch, passphrase, more, cause
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRILUME_PASSPHRASE", passphrase)
    keyring.set_keyring(fail.Keyring())
    write_profile(tmp_path / "rig.toml", profile)
    (tmp_path / "moved.db-journal").touch()
    result = CliRunner().invoke(trilume, ["enroll", "Ada", "--live", "--poses", "6", "--profile", "rig.toml", *more])
    assert (result.exit_code, cause in result.stderr, "camera" in result.stderr) == (2, True, False)
    assert {file.name for file in tmp_path.rglob("*") if file.is_file()} == {"rig.toml", "moved.db-journal"}


@pytest.mark.parametrize("locked", ["desk", "gallery.db"])
def test_a_read_only_gallery_is_refused_before_the_sitting(profile, tmp_path, monkeypatch, locked):
    write_profile(tmp_path / "rig.toml", profile)
    Gallery.open(path := tmp_path / "desk/gallery.db", create=True).close()
    monkeypatch.setattr("os.access", lambda file, _: Path(file).name != locked)  # Modes do not bind root.
    arguments = ["enroll", "Ada", "--live", "--poses", "6", "--profile", tmp_path / "rig.toml", "--gallery", path]
    result = CliRunner().invoke(trilume, list(map(str, arguments)))
    assert (result.exit_code, "is read-only" in result.stderr, "Hold still" in result.stderr) == (2, True, False)


def test_a_keyring_that_does_not_load_counts_as_none(tmp_path, monkeypatch):
    monkeypatch.setattr(keyring, "get_keyring", lambda: keyring.core.load_keyring("no_such_backend.Keyring"))
    with pytest.raises(PassphraseNeededError, match="no system keyring"):
        check_new_gallery(tmp_path / "gallery.db")


def test_a_failed_pose_ends_the_sitting_and_a_late_capture_is_ignored():
    enrolment = GuidedEnrolment(PLANS[3])
    enrolment.take()
    first, second, _ = enrolment.slots
    enrolment.fill(first, RetakeError("too dark"))
    enrolment.fill(second, RetakeError("late"))
    assert (enrolment.current, [slot.refusal for slot in enrolment.slots]) == (None, ["too dark", None, None])


@pytest.mark.parametrize(
    ("target", "yaw_deg", "smear_px", "word"),
    [
        ("front", 0, 1, "Good"),
        ("left30", 32, 1, "Partial"),
        ("left30", 0, 1, "Off pose"),
        ("up", 0, 1, "Off pose"),
        ("front", 0, 11, "Blurred"),
    ],
)
def test_only_a_sharp_and_whole_view_in_its_pose_is_called_good(target, yaw_deg, smear_px, word):
    capture, slot = render_capture(2, yaw_deg), Slot("", TARGETS[target])
    slot.fill(
        examine(replace(capture, frames=np.stack([cv2.blur(frame, (smear_px, smear_px)) for frame in capture.frames])))
    )
    assert slot.grade.word == word
