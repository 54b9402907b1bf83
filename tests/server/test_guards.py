"""What the server refuses."""

import io
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from urllib.parse import urlsplit
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import httpx
import pytest
from PIL import Image

from trilume.core import InputError, back_up, restore
from trilume.core.server import Listening, Server, limits

ALLOWED = {
    "read": "GET /v1/(members|attendance|events).*",
    "identify": "POST /v1/identify",
    "manage": r"\w+ /v1/(?!entrance).*",
    "entrance": r"\w+ /v1/entrance(?!/pairing).*",
    "pairing": "POST /v1/entrance/pairing",
}


def test_every_request_needs_a_token_of_its_role(client):
    clients, nobody = {role: client(role) for role in ALLOWED}, client(None)
    paths = clients["read"].get("/openapi.json").json()["paths"]
    requests = [(method.upper(), re.sub("{.*?}", "9", path)) for path in paths for method in paths[path]]
    assert len(requests) == 18 and all(each["security"] for path in paths.values() for each in path.values())
    for method, path in [*requests, ("GET", "/openapi.json"), ("GET", "/nothing"), ("OPTIONS", "/v1/members")]:
        assert nobody.request(method, path).status_code == 401
        assert nobody.request(method, path, headers={"Authorization": "Bearer trilume_wrong"}).status_code == 401
    for role, api in clients.items():
        for method, path in requests:
            if not re.fullmatch(ALLOWED[role], f"{method} {path}"):
                assert api.request(method, path).status_code == 403, (role, method, path)
            elif role != "pairing":
                assert api.request(method, path).status_code in (200, 204, 404, 422), (role, method, path)


def test_a_token_is_kept_hashed_and_no_restore_undoes_its_revocation(client, gallery, tmp_path):
    revoked, kept = client("read"), client("manage")
    assert revoked.headers["Authorization"][-40:] not in repr(gallery.database.rows("SELECT * FROM tokens"))
    back_up(gallery, tmp_path / "backup", "four plain words")
    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(revoked.get, "/v1/events?wait=60")
        time.sleep(0.3)
        gallery.revoke_token("READ")
        assert following.result().status_code == 401
    for revive in False, True:
        restore(tmp_path / "backup", "four plain words", replace=True, revive=revive)
        assert [api.get("/v1/members").status_code for api in (revoked, kept)] == [401, 200]
    restore(tmp_path / "backup", "four plain words", tmp_path / "elsewhere.db")
    with gallery.open(tmp_path / "elsewhere.db") as elsewhere:
        assert elsewhere.tokens() == []


def test_only_loopback_goes_without_tls(owner, server):
    assert server.address.startswith("http://127.0.0.1:") and Listening().host == "127.0.0.1"
    hosts = "127.0.0.1", "::1", "localhost", "0.0.0.0", "::", "", "192.0.2.1", "desk.example"
    assert [Listening(host).encrypted for host in hosts] == [False] * 3 + [True] * 5
    with pytest.raises(InputError, match="already in use"):
        Server(owner, Listening(port=urlsplit(server.address).port))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"suspend": true}', "suspend: is not known"),
        ('{"suspended": "no"}', "suspended: "),
        ('{"suspended": null}', "suspended: "),
        ('{"ends": 0}', "ends: give a day"),
        ('{"ends": "01/02/2031"}', "ends: give a day"),
        ('{"name": ""}', "the name is empty"),
        ('{"name": "\\ud800", "suspended": true}', "name"),
        ('{"number": NaN}', "number: "),
        ("[]", "one JSON object"),
        ("{", "one JSON object"),
    ],
)
def test_a_bad_change_is_named_and_changes_nothing(client, gallery, body, words):
    ada = gallery.add_member("Ada")
    answer = client("manage").patch("/v1/members/1", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == 422 and words in answer.json()["detail"]
    assert gallery.people() == [ada]


def archive(files, method=ZIP_DEFLATED):
    with ZipFile(body := io.BytesIO(), "w", method) as made:
        for name, data in files.items():
            made.writestr(name, data)
    return body.getvalue()


def picture(side):
    Image.new("1", (side, side)).save(body := io.BytesIO(), "PNG")
    return body.getvalue()


def test_sizes_have_limits_and_damage_has_words(client):
    api, huge = client("manage"), picture(8000)
    for path in "/v1/members?nummer=7", "/v1/members?limit=1001", f"/v1/members/{2**64}", "/v1/events?wait=nan":
        assert api.get(path).status_code == 422
    assert api.get("/v1/attendance/visits?since=2001-01-01").status_code == 422
    assert api.post("/v1/members", json={"name": "x" * limits.MAX_JSON_BYTES}).status_code == 413
    assert api.post("/v1/members", content=(b" " * 50_000 for _ in range(3))).status_code == 413
    for status, body in [
        (413, bytes(limits.MAX_UPLOAD_BYTES + 1)),
        (413, huge),
        (413, archive({"trilume.json": "{}", "light1.png": huge, "light2.png": huge})),
        (413, archive({"trilume.json": bytes(limits.MAX_UPLOAD_BYTES + 1)})),
        (422, archive({"trilume.json": "{}"}, ZIP_BZIP2)),
        (422, archive({"trilume.json": "[" * 100_000})),
        (422, archive({"light1.png": picture(8)})),
        (422, picture(64)[:50]),
        (422, b"PK"),
        (422, b""),
    ]:
        answer = api.post("/v1/identify", content=body)
        assert answer.status_code == status and answer.json()["detail"], body[:30]


def test_one_tokens_haste_holds_up_no_other(client, monkeypatch):
    monkeypatch.setattr(limits, "BURST", 3)
    monkeypatch.setattr(limits, "REQUESTS_A_SECOND", 1e-6)
    for api, status in (client(None), 401), (client("read"), 200), (client("manage"), 200):
        answers = [api.get("/v1/members") for _ in range(4)]
        assert [each.status_code for each in answers] == [status] * 3 + [429] and answers[-1].headers["Retry-After"]


def test_a_request_that_never_ends_is_dropped(client, server, monkeypatch):
    monkeypatch.setattr(limits, "HEADERS_S", 0.5)
    monkeypatch.setattr(limits, "BODY_S", 0.2)
    start = f"POST /v1/identify HTTP/1.1\r\nHost: x\r\nAuthorization: {client('identify').headers['Authorization']}\r\n"
    for sent, answer in (start, b""), (f"{start}Content-Length: 9\r\n\r\nabc", b"HTTP/1.1 408"):
        with socket.create_connection(("127.0.0.1", httpx.URL(server.address).port), timeout=60) as line:
            line.sendall(sent.encode())
            assert line.recv(12) == answer


def test_requests_at_once_and_connections_have_limits(client, gallery, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_AT_ONCE", 1)
    api, other = client("read"), client("manage")
    with ThreadPoolExecutor(2) as pool:
        both = [pool.submit(api.get, "/v1/events?after=0&wait=60") for _ in range(2)]
        assert next(as_completed(both)).result().status_code == 429
        monkeypatch.setattr(limits, "CONNECTIONS_AN_ADDRESS", 1)
        with pytest.raises(httpx.TransportError):
            other.get("/v1/members")
        gallery.add_member("Ada")
        assert sorted(each.result().status_code for each in both) == [200, 429]
