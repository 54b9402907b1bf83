"""Pairing, and an entrance's verdicts."""

import ssl
import time
from contextlib import ExitStack
from dataclasses import replace

import httpx
import pytest
from click.testing import CliRunner

from trilume.app.cli.main import trilume
from trilume.core import DeviceError, Gallery, InputError, Recogniser, examine, render_capture
from trilume.core.captures.files.images import encoded
from trilume.core.devices import ORDINARY, Print, SimulatedRig, render_scene, save_profile
from trilume.core.server import (
    Entrance,
    Listening,
    Owner,
    Server,
    pair,
    pairing_code,
    saved_pairing,
    served_certificate,
)
from trilume.core.server.pairing import client_for


@pytest.fixture
def secure(owner):
    with Server(owner, Listening(port=0, tls=True)) as made:
        yield made


@pytest.fixture
def patient(monkeypatch):
    """A busy machine makes no verdict late."""
    for module in "entrance", "pairing":
        monkeypatch.setattr(f"trilume.core.server.{module}.VERDICT_S", 120)
    monkeypatch.setattr("trilume.core.server.routes.entrances._LATEST_SEARCH_S", 120)


def test_a_code_works_once_for_a_while_and_only_with_its_owner(gallery, secure, server, monkeypatch):
    code = pairing_code(gallery, "Back")
    with Gallery.in_memory() as other, pytest.raises(InputError, match="not the owner that made this code"):
        pair("Rig", secure.address, pairing_code(other, "Back"))
    with pytest.raises(InputError, match="never sent unencrypted"):
        pair("Rig", server.address, code)
    with pytest.raises(DeviceError, match="does not speak TLS"):
        pair("Rig", server.address.removeprefix("http://"), code)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="refused the code"):
        patch.setattr(time, "time", lambda now=time.time(): now + 601)  # noqa: B008
        pair("Rig", secure.address, code)
    assert saved_pairing("Rig") is None
    assert pair("Rig", secure.address, code.lower().replace("-", " ").replace("o", "0")) == saved_pairing("Rig")
    with pytest.raises(InputError, match="refused the code"):
        pair("Other", secure.address, code)
    assert [(each.name, each.role) for each in gallery.tokens()] == [("Back", "entrance")]
    trust = ssl.create_default_context(cadata=served_certificate(gallery))
    assert httpx.get(secure.address, verify=trust, trust_env=False).status_code == 401


def test_an_entrance_serves_one_visitor_and_is_forgotten(owner, gallery, secure, patient):
    def entrance(*words):
        return CliRunner().invoke(trilume, ["entrance", *words])

    rig = SimulatedRig(ORDINARY, size=(320, 240))
    save_profile(replace(rig.true_profile(), name="Rig", lamp_options={"realtime": False, "people": "49"}))
    owner.recogniser.enroll("Ada", [render_capture(49, size=rig.size, faults=ORDINARY)])
    assert entrance("pair", secure.address, pairing_code(gallery, "Back")).exit_code == 0
    served = entrance("--once")
    assert served.exit_code == 0 and "match, Ada" in served.stdout
    assert "no longer paired" in entrance("forget").stdout and saved_pairing("Rig") is None
    assert "is not paired" in entrance("--once").stderr


def test_only_the_owners_timely_word_lets_anyone_in(owner, gallery, capture, patient, monkeypatch):
    owner.recogniser.enroll("Ada", [capture(1)])
    ada, told = examine(capture(1, 1)), []
    with ExitStack() as stack:
        first = stack.enter_context(Server(owner, Listening(port=0, tls=True)))
        again = Listening(port=httpx.URL(first.address).port, tls=True)
        pairing = pair("Rig", first.address, pairing_code(gallery, "Back"))
        entrance = stack.enter_context(Entrance(pairing, "out", told.append))
        visits = [entrance.admit(seen) for seen in (ada, examine(capture(2)), examine(render_scene(Print(1))))]
        assert [(each.admitted, [c.person for c in each.decision.candidates]) for each in visits] == [
            (True, ["Ada"]),
            (False, []),
            (False, []),
        ]
        with client_for(pairing.address, pairing.certificate, pairing.token) as api:
            photo = api.post("/v1/entrance/captures?direction=in", content=encoded(capture(1).frames[0]))
            claim = api.post("/v1/entrance/refusals?direction=in", json={"verdict": "match", "live": True})
            assert photo.status_code == claim.status_code == 422
        with monkeypatch.context() as patch:
            patch.setattr("trilume.core.server.routes.entrances._LATEST_SEARCH_S", 0)
            assert "too busy" in entrance.admit(ada).decision.reason
        first.close()
        assert "cannot be reached" in entrance.admit(ada).decision.reason
        with Gallery.in_memory() as other, Server(Owner(Recogniser(other)), again):
            assert "another certificate" in entrance.admit(ada).decision.reason
        stack.enter_context(Server(owner, again))
        assert entrance.admit(ada).admitted and None in told[1:]
        gallery.revoke_token("Back")
        assert "no longer knows this entrance" in entrance.admit(ada).decision.reason
    logged = [(each.kind, each.entrance, each.direction) for each in gallery.history()[::-1] if each.source]
    assert logged == [(kind, "Back", "out") for kind in ("match", "unknown", "spoof", "match")]
