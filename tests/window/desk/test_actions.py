import json
import os
import sys
import wave
from dataclasses import replace
from datetime import datetime

import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory

from trilume.core import Gallery, InputError, Profile, read_profile, write_profile
from trilume.core.recognition import Candidate, Decision
from trilume.core.workflows import Actions, DeskSettings, Visit
from trilume.core.workflows.desk import deliveries, door, lanes

NAME = 'Zoë "$(touch gone)"; `id` & %PATH% \''
PROFILE = Profile("Desk", "A camera", (640, 480), "relay", {"port": "lamps"})


def visit(verdict="match", source="rig", live=True):
    return Visit(Decision(verdict, (Candidate(7, NAME, 0.9, 1), Candidate(8, "Bo", 0.2, 2)), live), source)


def settings(**table):
    return DeskSettings.of(replace(PROFILE, desk=table))


def relay(board, seconds=0.3):
    return {"driver": "relay", "port": board.port, "number": 4, "seconds": seconds}


@pytest.fixture
def reports():
    return []


@pytest.fixture
def desk(reports):
    return lambda **table: Actions(settings(**table), lambda name, error: reports.append((name, error and str(error))))


def test_the_relay_is_released_at_the_start_and_pulsed_for_a_match(desk, board, until):
    with desk(door=relay(board, 1)) as actions:
        assert until(board.commands) == [(4, 0)]
        actions.fire(visit())
        until(lambda: board.pulses == 1 and board.released)


def test_only_a_live_match_at_the_rig_opens_the_door_or_is_sent(desk, board, server):
    others = [visit(verdict) for verdict in ("unknown", "denied", "spoof", "retake", "error")]
    with desk(door=relay(board), post={"url": server.url}) as actions:
        for each in [*others, visit(source="file"), visit(source="photo", live=False), visit(live=False)]:
            actions.fire(each)
        actions.finish()
    assert (board.pulses, server.posts) == (0, [])


def test_always_tells_of_every_live_verdict_but_names_only_a_match(desk, server):
    with desk(site="Gym", post={"url": server.url, "when": "always"}) as actions:
        for each in visit("denied"), visit(source="file"), visit():
            actions.fire(each)
        actions.finish()
    assert [(post["decision"], post["person"], post["id"]) for post in server.posts] == [
        ("denied", None, None),
        ("match", NAME, 7),
    ]
    assert [post["denied"] for post in server.posts] == [
        {"person": NAME, "id": 7, "member": None, "first_visit": None},
        None,
    ]
    last = server.posts[-1]
    assert (last["site"], last["source"], "Bo" in str(server.posts)) == ("Gym", "rig", False)
    assert datetime.fromisoformat(last["time"]).tzinfo


def test_an_error_in_mid_pulse_releases_the_relay(desk, board, until):
    with pytest.raises(KeyboardInterrupt), desk(door=relay(board, 60)) as actions:
        actions.fire(visit())
        until(lambda: board.pulses)
        raise KeyboardInterrupt
    assert board.released


def test_a_board_that_is_away_is_reported_and_released_when_back_and_never_opens_late(
    desk, board, reports, until, monkeypatch
):
    monkeypatch.setattr(door, "_RETRY_S", 0.05)
    board.unplug()
    with desk(door=relay(board, 60)) as actions:
        until(lambda: reports)
        actions.fire(visit())
        until(lambda: len(reports) == 2)
        board.plug_in()
        until(lambda: reports[-1] == ("door", None))
        assert "no such port" in reports[1][1]
        assert (board.pulses, board.released) == (0, True)
        actions.fire(visit())
        until(lambda: board.pulses)


def test_a_server_that_hangs_holds_up_neither_the_desk_nor_the_door(desk, board, server, reports, until):
    server.answering.clear()
    with desk(door=relay(board, 60), post={"url": server.url}) as actions:
        for _ in range(40):
            actions.fire(visit())
        until(lambda: board.pulses and server.posts)
        assert ("post", "it is too far behind, and has missed a verdict") in reports
        server.answering.set()


@pytest.mark.parametrize(("status", "words"), [(500, "answered 500"), (307, "answered 307"), (None, "did not answer")])
def test_a_failing_server_is_reported_without_its_secret(desk, server, reports, monkeypatch, status, words):
    server.status = status or 200
    if not status:
        monkeypatch.setattr(deliveries, "POST_LIMIT_S", 0.5)
        server.answering.clear()
    with desk(post={"url": server.url.replace("//", "//me:secret@") + "/é?key=secret"}) as actions:
        actions.fire(visit())
        actions.finish()
    ((_, error),) = reports
    assert words in error and "secret" not in error
    ((path, headers),) = server.requests
    assert (path, headers["Authorization"]) == ("/visits/%C3%A9?key=secret", "Basic bWU6c2VjcmV0")


def test_a_program_gets_the_name_as_data_and_not_the_passphrase(desk, reports, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    for name in "TRILUME_PASSPHRASE", "TRILUME_BACKUP_PASSPHRASE", "TRILUME_NEW_PASSPHRASE":
        monkeypatch.setenv(name, "not for programs")
    code = (
        "import json, os, sys; print('noise');"
        "json.dump([json.load(sys.stdin), sys.argv[1:], list(os.environ.values())], open('seen', 'w'))"
    )
    with desk(program={"command": [sys.executable, "-c", code, "$HOME *"]}) as actions:
        actions.fire(visit())
        actions.finish()
    told, arguments, values = json.loads((tmp_path / "seen").read_text())
    assert (told["person"], arguments, "not for programs" in values) == (NAME, ["$HOME *"], False)
    assert ([path.name for path in tmp_path.iterdir()], capfd.readouterr().out) == (["seen"], "")
    assert reports == [("program", None)]


@pytest.mark.parametrize(
    ("command", "limit_s", "words"),
    [
        ([sys.executable, "-c", "exit(3)"], 60, "ended with status 3"),
        ([sys.executable, "-c", "import time; time.sleep(600)"], 0.2, "stopped after 0.2 seconds"),
        (["./no-such-program"], 60, "./no-such-program: "),
    ],
)
def test_a_failing_program_is_reported(desk, reports, until, monkeypatch, command, limit_s, words):
    monkeypatch.setattr(deliveries, "PROGRAM_LIMIT_S", limit_s)
    with desk(program={"command": command}) as actions:
        actions.test("program")
        assert words in until(lambda: reports)[0][1]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows plays sounds itself")
def test_a_match_and_a_refusal_sound_different(desk, reports, tmp_path, monkeypatch, until):
    monkeypatch.setenv("PATH", str(tmp_path))
    with desk(sound={}) as actions:
        actions.test("sound")
        assert "install" in until(lambda: reports)[0][1]
        (tmp_path / "aplay").write_text(f'#!/bin/sh\necho "$1" >> "{tmp_path}/played"\n')
        (tmp_path / "aplay").chmod(0o700)
        actions.fire(visit())
        actions.fire(visit("denied"))
        actions.finish()
    heard = set()
    for path in (tmp_path / "played").read_text().splitlines():
        with wave.open(path) as sound:
            heard.add(sound.readframes(sound.getnframes()))
    assert len(heard) == 2


def test_settings_survive_the_profile_file(tmp_path):
    chosen = settings(
        site='Café "Ö"\\',
        sound={},
        door={"driver": "gpio", "number": 5},
        program={"command": ["a b", "c"]},
        post={"url": "https://example.invalid/x", "when": "always"},
    )
    write_profile(tmp_path / "rig.toml", chosen.applied(PROFILE))
    assert DeskSettings.of(read_profile(tmp_path / "rig.toml")) == chosen
    assert DeskSettings().applied(PROFILE).desk == {}


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"post": {}}, "desk.post.url"),
        ({"post": {"url": "file:///etc"}}, "starts with http"),
        ({"post": {"url": "http://example.invalid:port"}}, "desk.post.url"),
        ({"program": {"command": "one string"}}, "desk.program.command"),
        ({"words": {"flashes": " "}}, "warning of flashes cannot be empty"),
        ({"dor": {}}, "desk.dor: no such entry"),
        ({"door": {"driver": "relay", "number": 4}}, "serial port"),
        ({"door": {"driver": "relay", "port": "p", "number": 4, "seconds": 1e9}}, "desk.door.seconds"),
        ({"door": {"driver": "relay", "port": f".{os.sep}lamps", "number": 2}}, "switches one of the lamps"),
    ],
)
def test_wrong_settings_name_their_entry(table, words):
    with pytest.raises(InputError, match=words):
        settings(**table)


@pytest.mark.parametrize("early", [True, False])
def test_the_door_is_shut_for_the_next_face_or_at_the_latest_for_its_refusal(desk, board, until, early):
    with desk(door=relay(board, 60) | {"shut_early": early}) as actions:
        actions.fire(visit())
        until(lambda: board.pulses)
        actions.next_face()
        actions.fire(visit())
        until(lambda: board.pulses == 1 + early and not board.released)
        actions.fire(visit("denied"))
        until(lambda: board.released)
    assert board.pulses == 1 + early


def test_no_visitor_cuts_short_what_the_operator_opened(desk, board, reports, until):
    with desk(door=relay(board, 60)) as actions:
        actions.let_in()
        actions.next_face()
        actions.fire(visit("unknown"))
        actions.fire(visit())
        actions.next_face()
        until(lambda: reports)
        assert board.commands()[-1] == (4, 1) and board.pulses == 1


@pytest.mark.parametrize("active_low", [False, True])
def test_either_kind_of_relay_rests_locked_and_an_unknown_kind_is_not_armed(
    desk, reports, until, monkeypatch, active_low
):
    monkeypatch.setattr(Device, "pin_factory", factory := MockFactory())
    factory.reset()
    pin, wiring = factory.pin(5), {"driver": "gpio", "number": 5, "seconds": 60}
    with desk(door=wiring) as actions:
        actions.fire(visit())
    assert "not armed" in reports[0][1] and pin.function == "input" and len(pin.states) == 1
    with desk(door=wiring | {"active_low": active_low}) as actions:
        until(lambda: pin.function == "output" and pin.state == active_low)
        actions.fire(visit())
        until(lambda: pin.state != active_low)
        actions.next_face()
        until(lambda: pin.state == active_low)


@pytest.fixture
def posting(server, reports, monkeypatch):
    """Makes the actions of a desk that POSTs every verdict, all on one outbox."""
    monkeypatch.setattr(lanes, "FIRST_RETRY_S", 0.02)
    table = settings(post={"url": server.url, "when": "always"})
    with Gallery.in_memory() as gallery:
        make = lambda: Actions(table, lambda name, error: reports.append(error and str(error)), gallery, "Desk")  # noqa: E731
        make.waiting = lambda: len(gallery.outgoing())
        yield make


def test_a_failed_post_is_kept_through_a_restart_and_sent_again_under_the_same_id(posting, server, reports, until):
    server.status, visits = 503, [visit("unknown") for _ in range(40)]
    with posting() as actions:
        for each in visits:
            actions.fire(each)
        until(lambda: any("answered 503" in str(report) and "later: 40" in report for report in reports))
    assert posting.waiting() == 40 and not server.posts[0]["late"]
    server.status, tried = 204, len(server.posts)
    with posting():
        until(lambda: not posting.waiting() and reports[-1] is None)
    assert [(post["event"], post["late"]) for post in server.posts[tried:]] == [(each.event, True) for each in visits]
    assert server.requests[-1][1]["Idempotency-Key"] == visits[-1].event


@pytest.mark.parametrize("fault", ["drips", "refuses"])
def test_a_message_that_never_gets_through_holds_up_no_other(posting, server, reports, until, monkeypatch, fault):
    monkeypatch.setattr(deliveries, "POST_LIMIT_S", 1)
    server.dripping = lambda post: fault == "drips" and post["decision"] == "spoof"
    server.status = lambda post: 422 if post["decision"] == "spoof" else 204
    with posting() as actions:
        for verdict in "spoof", "unknown", "retake":
            actions.fire(visit(verdict))
        until(lambda: posting.waiting() == 1 and len(server.posts) > 3)
    assert [post["decision"] for post in server.posts].count("unknown") == 1
    assert ("within 1 seconds" if fault == "drips" else "answered 422") in reports[0]


@pytest.mark.skipif(sys.platform != "linux", reason="only there does a variable name the system's certificates")
def test_https_is_checked_against_the_systems_certificates(desk, server, reports, until, tmp_path, monkeypatch):
    import ssl
    from datetime import timedelta
    from ipaddress import ip_address

    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=Club"), datetime.now()
    request = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(2), now + timedelta(2))
    request = request.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem, file = serialization.Encoding.PEM, tmp_path / "club.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(request.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(file)
    plain = server.get_request
    server.get_request = lambda: (context.wrap_socket((accepted := plain())[0], server_side=True), accepted[1])
    with desk(post={"url": server.url.replace("http", "https")}) as actions:
        actions.test("post")
        assert "CERTIFICATE_VERIFY_FAILED" in until(lambda: reports)[0][1]
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
        actions.test("post")
        assert until(lambda: reports[1:]) == [("post", None)]
