import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from trilume.app.cli.main import trilume
from trilume.core.captures.files.folder import save_capture
from trilume.core.captures.files.images import write_image
from trilume.core.devices.simulated.captures import render_capture, render_scene
from trilume.core.devices.simulated.scenes import Empty, Print

PEOPLE = {"Ada": 1, "Bo": 2, "Cy": 3, "Dee": 4}
YAWS = {"front": 0, "left": -15, "right": 15}


@pytest.fixture
def run():
    """Run the command in this process. A traceback fails the test; `.answers` holds the lines of --json."""

    def invoke(*args, **keywords):
        result = CliRunner().invoke(trilume, [str(arg) for arg in args], catch_exceptions=False, **keywords)
        result.answers = [json.loads(line) for line in result.stdout.splitlines()] if "--json" in args else None
        return result

    return invoke


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered")
    for name, seed in PEOPLE.items():
        for take, (view, yaw) in enumerate(YAWS.items()):
            capture = render_capture(seed, yaw, take=10 * seed + take)
            save_capture(capture, folder / "tree" / name / view)
        for number, frame in enumerate(render_capture(seed).frames):
            write_image(folder / "photos" / name / f"{number}.png", frame)
    save_capture(render_capture(9, take=90), folder / "stranger")
    save_capture(render_scene(Print(PEOPLE["Ada"])), folder / "print")
    save_capture(render_scene(Empty()), folder / "empty")
    dim = render_capture(PEOPLE["Ada"])
    save_capture(replace(dim, frames=np.minimum(dim.frames * 3.0, 255).astype(np.uint8)), folder / "clipped")
    return folder


@pytest.fixture
def files(rendered, tmp_path, monkeypatch):
    """The working folder holds tree/PERSON/VIEW, photos/PERSON/N.png, stranger, print, empty and clipped."""
    shutil.copytree(rendered, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def enrolled(files, run):
    """Ada and Bo are in the default gallery, from the front."""
    for name in ["Ada", "Bo"]:
        assert run("enroll", name, f"tree/{name}/front").exit_code == 0
