import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from trilume.app.window.networks import offer_networks
from trilume.core.faces import has_models
from trilume.core.faces.networks.files import NETWORK_FILES


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The folder that a server on this machine gives out in the hub's place, to a user who has set nothing."""
    monkeypatch.delenv("TRILUME_MODELS")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        server.daemon_threads = False
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield tmp_path
        server.shutdown()


def started(operator):
    offer_networks(operator.start().window, operator.workspace)
    return operator


def test_the_networks_are_downloaded_when_asked_for_and_count_at_once(models, hub, operator, rig, enrol):
    enrol("Ada")
    user = started(operator)
    user.click("Get them…")
    user.click("Get them")
    user.sees("404")
    for file in NETWORK_FILES:
        (folder := hub / file.repository / "resolve" / "main").mkdir(parents=True)
        shutil.copyfile(models / file.name, folder / file.name)
    user.go("Identify")
    user.sees("Appearance is not used")
    user.click("Get them…")
    user.click("Get them")
    user.sees("The networks are installed")
    assert not user.can_click("Get them…")
    assert user.identify("Ada") == "Ada"
    user.tab("What counted")
    user.sees("Appearance: whole face")


def test_a_declined_offer_is_not_repeated_and_a_folder_serves_later(models, hub, operator, picks):
    user = started(operator)
    user.click("Get them…")
    user.click("Cancel")
    user.quit()
    assert not started(user).can_click("Get them…")
    assert not has_models()
    user.go("Identify")
    user.click("Get them…")
    user.choose("From", "A folder")
    picks.append(models)
    user.click("Get them")
    user.sees("The networks are installed")
    assert has_models()
