import subprocess
import sys

import click
import pytest

from trilume.app.cli import evaluate, output
from trilume.app.cli.main import COMMANDS
from trilume.core.errors import GalleryError, RetakeError
from trilume.core.gallery.gallery import Gallery


def test_no_help_page_imports_a_heavy_library():
    script = """
import sys
from trilume.core.gallery.gallery import Gallery
from trilume.app.cli.main import COMMANDS, trilume
for command in [[], *([name] for name in COMMANDS)]:
    trilume([*command, "--help"], standalone_mode=False)
heavy = {"numpy", "scipy", "cv2", "numba", "PySide6", "PIL", "matplotlib", "pydantic", "keyring", "rich"}
sys.exit(", ".join(heavy & set(sys.modules)) or None)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr == ""
    assert done.stdout.count("Usage:") == 1 + len(COMMANDS)


@pytest.mark.parametrize(
    ("raised", "status", "line"),
    [
        (GalleryError("g.db: damaged"), 2, "Error: g.db: damaged"),
        (RetakeError("too dark"), 1, "Error: too dark"),
        (OSError(28, "No space left on device", "out"), 2, "Error: out: No space left on device"),
        (GalleryError("a\nb\x1b[2J"), 2, r"Error: a\nb\x1b[2J"),
        (KeyboardInterrupt(), 130, "Interrupted."),
    ],
)
def test_a_failure_is_one_line_and_a_status(run, monkeypatch, raised, status, line):
    @click.command()
    def failing():
        raise raised

    monkeypatch.setattr(evaluate, "evaluate", failing)
    result = run("evaluate")
    assert (result.exit_code, result.stdout, result.stderr) == (status, "", line + "\n")


def test_the_progress_bar_is_drawn_only_on_a_terminal_and_never_among_results(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for terminal in [False, True]:
        monkeypatch.setattr(sys.stderr, "isatty", lambda terminal=terminal: terminal)
        with output.progress_bar("[bold]Working") as progress:
            progress(1, 2)
            output.result("an answer")
        shown = capsys.readouterr()
        assert shown.out == "an answer\n"
        assert ("[bold]Working" in shown.err) == terminal


@pytest.mark.parametrize("name", ["rig.toml", "people.db"])
def test_a_calibration_file_is_never_written_over_a_profile_or_a_gallery(run, tmp_path, name):
    Gallery.open(tmp_path / "people.db", create=True).close()
    result = run("calibrate", "camera", "board.png", "-o", tmp_path / name)
    assert result.exit_code == 2
    assert f"{name} is " in result.stderr


@pytest.mark.parametrize("command", [["calibrate", "use"], ["capture", "-o", "out", "--profile"]])
def test_a_mistyped_profile_is_called_by_its_name(run, command):
    assert "there is no profile called 'dsek'" in run(*command, "dsek").stderr


@pytest.mark.parametrize(
    "command",
    [
        "capture -o file/new",
        "reconstruct missing -o file",
        "integrate missing -o file/new",
        "evaluate missing -o file/new/deeper",
        "calibrate rig --simulated --name file/rig.toml",
        "calibrate rig --simulated --picture file/scan.png",
        "calibrate camera --live -o file/camera.yml",
        "calibrate lights --live --sphere matte -o file/lights.lp",
    ],
)
def test_a_result_that_could_not_be_saved_is_refused_before_the_work(run, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text("kept")
    result = run(*command.split())
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert "is a file, not a folder" in result.stderr
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("file", "kept")]
