import json
from dataclasses import replace
from pathlib import Path

import pytest

from trilume.app.cli import options
from trilume.core import InputError, SimulatedRig, read_capture, tree_items, write_profile
from trilume.core.workflows import DataSet, targets_named


@pytest.fixture
def collect(run, tmp_path, monkeypatch):
    """At a simulated rig, where someone faces the camera whatever they are asked."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("trilume.core.workflows.enrolment.guided.PATIENCE_S", 1)
    monkeypatch.setattr(SimulatedRig, "ask_to_turn", lambda *_: None)
    true = SimulatedRig(size=(320, 240)).true_profile()
    write_profile(Path("rig.toml"), replace(true, lamp_options={"realtime": False}))
    return lambda *args, **keywords: run("collect", "study", *args, "--profile", "rig.toml", **keywords)


def record(name):
    return json.loads(Path("study", name, "person.json").read_text("utf-8"))


def test_nothing_is_recorded_without_consent(collect):
    result = collect("Ada")
    assert (result.exit_code, "has not agreed" in result.stderr, Path("study").exists()) == (1, True, False)


def test_only_poses_that_were_held_are_saved_and_a_second_run_takes_the_rest(collect):
    result = collect("Zoë", "--poses", "front,left30", "--consent", "form 7")
    assert result.exit_code == 1
    assert result.stdout.splitlines() == ["Zoë, front: saved", "Zoë, left30: The head was not in this pose."]
    assert collect("--status").stdout.splitlines()[1].split() == ["Zoë", "1", "1/2", "left30", "form", "7"]

    result = collect("ZOË", "--accept-poor")
    assert (result.exit_code, result.stdout) == (0, "Zoë, left30: saved\n")
    assert [each["poor"] for each in record("Zoë")["captures"].values()] == [None, "The head was not in this pose."]
    assert "has every pose" in collect("Zoë").stderr

    collect("Zoë", "--sitting", 2)
    collect("Zoë", "--again", "--poses", "front")
    assert [item.label for item in tree_items("study")] == ["Zoë/front", "Zoë/front@2", "Zoë/left30"]
    assert [target.name for target in DataSet("study").targets()] == ["front", "left30"]
    assert read_capture("study/Zoë/front").camera is not None


def test_at_a_terminal_it_asks_for_each_person_and_their_consent(collect, monkeypatch):
    monkeypatch.setattr(options, "interactive", lambda: True)
    collect("--poses", "smile", input="Ada\ny\nform 1\n\nBo\nn\n\n")
    assert [(person.name, person.consent) for person in DataSet("study").people()] == [
        ("Ada", "Agreed at collection: form 1")
    ]
    assert list(record("Ada")["captures"]) == ["smile"]


def test_names_stay_inside_the_folder_and_apart(tmp_path):
    data_set, front = DataSet(tmp_path / "study"), targets_named(["front"])
    assert data_set.begin("../a", front, "yes").folder.parent == tmp_path / "study"
    assert [person.name for person in data_set.people()] == ["../a"]
    with pytest.raises(InputError, match="would share the folder"):
        data_set.begin("..:a", front, "yes")


def test_turns_are_read_from_their_names():
    targets = targets_named(["Right40", "down20", "right40", "up"])
    assert [(target.yaw_deg, target.pitch_deg) for target in targets] == [(-40, 0), (0, -20), (0, 15)]


@pytest.mark.parametrize("names", [[], ["left90"], ["../x"], ["front@2"], ["person.json"]])
def test_impossible_poses_are_refused(names):
    with pytest.raises(InputError):
        targets_named(names)


def test_a_later_consent_note_is_kept_and_a_shorter_plan_is_pointed_out(collect):
    assert "leaves out" not in collect("Ada", "--poses", "front,left30", "--consent", "asked", "--accept-poor").stderr
    assert "has every pose" in collect("Ada", "--consent", "form 7").stderr
    assert record("Ada")["consent"] == "asked; form 7"
    assert "leaves out left30" in collect("Bo", "--poses", "front", "--consent", "asked").stderr
