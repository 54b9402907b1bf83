"""The window and `identify --watch` serve a visitor alike."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import islice

import pytest
from click.testing import CliRunner

from trilume.app.cli import check_in as terminal
from trilume.app.cli.main import trilume
from trilume.app.window.rig.simulation import CAST
from trilume.core import DeviceError, Gallery, Recogniser, RetakeError, active_profile, render_capture, save_capture
from trilume.core.devices import ORDINARY, Empty, Rig, SimulatedRig, save_profile
from trilume.core.gallery import Membership
from trilume.core.workflows import CheckIn, Identifier
from trilume.core.workflows.desk import check_in


def set_up(**desk):
    save_profile(replace(active_profile(), lamp_options={"people": [CAST["Ada"]], "realtime": False}, desk=desk))


def command(*arguments):
    result = CliRunner().invoke(trilume, [*map(str, arguments), "--json"], catch_exceptions=False)
    return result, [json.loads(line) for line in result.stdout.splitlines()]


def watch(monkeypatch, visits):
    endless = CheckIn.watch
    monkeypatch.setattr(CheckIn, "watch", lambda *given: islice(endless(*given), visits))
    return command("identify", "--live", "--watch")


def spoil_captures(monkeypatch, *faults):
    """Each fault in turn is raised by the rig, or is the reason for which recognition wants a retake."""
    sound, faults = check_in.examine_live, list(faults)

    def spoilt(*given):
        fault = faults.pop(0) if faults else None
        if isinstance(fault, Exception):
            raise fault
        examination = sound(*given)
        return replace(examination, verdict="retake", reason=fault) if fault else examination

    monkeypatch.setattr(check_in, "examine_live", spoilt)


@pytest.mark.parametrize("interface", ["window", "command"])
def test_both_kinds_of_retake_are_tried_again_logged_and_acted_on(server, operator, rig, enrol, monkeypatch, interface):
    enrol("Ada")
    set_up(post={"url": server.url, "when": "always"})
    spoil_captures(monkeypatch, RetakeError("too dark"), "face the camera")
    if interface == "window":
        page = operator.start().go("Identify")
        operator.click("Continuous")
        operator.until(lambda: page.verdict.headline.text() == "Ada" and len(server.posts) == 3)
        operator.quit()
    else:
        watch(monkeypatch, 3)
    expected = [("retake", "too dark", "rig"), ("retake", "face the camera", "rig"), ("match", None, "rig")]
    with Gallery.open() as gallery:
        assert [(event.kind, event.reason, event.source) for event in gallery.history()[-2::-1]] == expected
    assert [(post["decision"], post["reason"], post["source"]) for post in server.posts] == expected


def test_watch_never_flashes_at_an_empty_room():
    simulation = SimulatedRig(ORDINARY, size=(320, 240))
    rig, simulation.scene = Rig(simulation.webcam, simulation.lamps, simulation.true_profile()), Empty()
    simulation.faults = replace(simulation.faults, unplugged_at_s=5)
    with Gallery.in_memory() as gallery, pytest.raises(DeviceError):
        next(CheckIn().watch(rig, Identifier(Recogniser(gallery))))
    assert rig.webcam.clock.now() >= 5
    assert not [lit for _, lit in simulation.lamps.switches if lit]


def test_watch_waits_for_a_rig_that_was_unplugged(rig, enrol, monkeypatch):
    enrol("Ada")
    set_up()
    monkeypatch.setattr(terminal, "_RECONNECT_S", 0)
    spoil_captures(monkeypatch, DeviceError("the camera has stopped"))
    result, (answer,) = watch(monkeypatch, 1)
    assert (answer["person"], result.exit_code) == ("Ada", 0)
    assert "the camera has stopped" in result.stderr and "The rig is back" in result.stderr


def test_files_and_barred_members_open_no_door(rig, enrol, board, tmp_path):
    enrol("Ada")
    set_up(door={"driver": "relay", "port": board.port, "number": 4, "seconds": 0.5})
    save_capture(render_capture(CAST["Ada"], take=3), tmp_path / "visit")
    assert [(a["decision"], a["source"]) for a in command("identify", tmp_path / "visit")[1]] == [("match", "file")]
    assert command("identify", "--live", "--no-actions")[0].exit_code == 0
    with Gallery.open() as gallery:
        assert gallery.present()[0].times == 1
        gallery.set_membership(1, Membership(suspended=True))
    for asked in ["identify", "--live"], ["verify", "Ada", "--live"], ["identify", tmp_path / "visit"]:
        result, (answer,) = command(*asked)
        assert (result.exit_code, answer["decision"], answer["person"]) == (1, "denied", None)
    assert board.pulses == 0


def test_watch_releases_the_door_when_it_is_told_to_end(rig, enrol, board, until, monkeypatch):
    monkeypatch.setenv("TRILUME_PASSPHRASE", "for a test only")
    enrol("Ada")
    set_up(door={"driver": "relay", "port": board.port, "number": 4, "seconds": 60})
    program = [sys.executable, "-c", "from trilume.app.cli.main import main; main()"]
    arguments = ["identify", "--live", "--watch", "--json"]
    with subprocess.Popen(program + arguments, env=os.environ, stdout=subprocess.PIPE) as child:
        try:
            assert json.loads(child.stdout.readline())["person"] == "Ada"
            until(lambda: board.pulses)
        finally:
            child.send_signal(signal.SIGTERM)
    assert board.released
    with Gallery.open() as gallery:
        assert [each.person for each in gallery.present()] == ["Ada"]
