"""A single command from a cold process, against importing its libraries."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from io import StringIO

from harness import Row, apart, in_turn, peak_mb

# What the command's process imports; scipy.linalg comes with the first kernel that numba loads.
LIBRARIES = "click, cv2, numba, numpy, PIL.Image, platformdirs, pywt, scipy.linalg, sqlcipher3, threadpoolctl"
_TRILUME = "from trilume.app.cli.main import main; main()"


def python(code: str, *arguments: str) -> None:
    subprocess.run([sys.executable, "-c", code, *arguments], check=True, capture_output=True)


def peak_of(arguments: list[str]) -> float:
    """The peak memory of a command, to be called in a fresh process."""
    from trilume.app.cli.main import trilume

    with redirect_stdout(StringIO()), redirect_stderr(StringIO()), suppress(SystemExit):
        trilume(arguments)
    return peak_mb()


def rows(quick: bool) -> Iterator[Row]:
    # Here, so that the process of `peak_of` holds none of it.
    from people import PASSPHRASE, scratch_gallery, visit

    from trilume.core.captures.files.folder import save_capture
    from trilume.core.devices.simulated.captures import render_capture
    from trilume.core.recognition.templates import sample_of

    os.environ["TRILUME_PASSPHRASE"] = PASSPHRASE
    # The libraries were compiled when they were installed; a checkout is compiled by its first run.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    repeats = 2 if quick else 7
    with scratch_gallery() as gallery:
        for person in range(3 if quick else 101):
            gallery.add(str(person), [sample_of(visit(person, 0), None)])
        capture = gallery.path.with_name("capture")
        save_capture(render_capture(1, 10), capture)
        identify = ["identify", str(capture), "--gallery", str(gallery.path)]
        times = in_turn(partial(python, _TRILUME, *identify), partial(python, f"import {LIBRARIES}"), repeats=repeats)
        yield Row(
            "trilume identify, one capture", *times, f"import {LIBRARIES}", at_most=2, peak_mb=apart(peak_of, identify)
        )
    times = in_turn(partial(python, _TRILUME, "--help"), partial(python, "import click"), repeats=repeats)
    yield Row("trilume --help", *times, "import click", peak_mb=apart(peak_of, ["--help"]))
