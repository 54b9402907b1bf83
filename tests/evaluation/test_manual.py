"""The examples of docs/research.md run as they stand."""

import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from trilume.app.cli.main import trilume
from trilume.core import render_capture, save_capture
from trilume.core.workflows import TARGETS

PAGE = (Path(__file__).resolve().parents[2] / "docs/research.md").read_text("utf-8")
METHOD, COMPARISON = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    for seed in 1, 2, 3:
        for name, target in TARGETS.items():
            save_capture(render_capture(seed, target.yaw_deg, target.pitch_deg), folder / f"study/p{seed}" / name)
    (folder / "slopes.py").write_text(METHOD)
    return folder


@pytest.mark.parametrize("method", ["slopes.py:Slopes", "sklearn.svm:SVC"])
def test_the_commands_compare_a_new_method_with_wpn(folder, monkeypatch, method):
    monkeypatch.chdir(folder)
    (line,) = re.findall(rf"^trilume (evaluate .*{method}.*?)(?: -o report/)?$", PAGE, re.MULTILINE)
    result = CliRunner().invoke(trilume, [*shlex.split(line), "--json"], catch_exceptions=False)
    results = json.loads(result.stdout)["results"]
    assert [each["name"] for each in results[::3]] == [method, "wpn on depth", "wpn on photos"]
    assert all(each["rank1"]["value"] > 0.75 for each in results[:6])


def test_the_same_from_python(folder, monkeypatch):
    monkeypatch.chdir(folder)
    exec(METHOD + COMPARISON, names := {"__name__": "__main__"})
    assert [(each.trial.name, each.rank1.value) for each in names["report"].results] == [("slopes", 1), ("wpn", 1)]
