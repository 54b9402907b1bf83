"""A single command from a cold process, against importing its libraries.

Set TRILUME_PYTHON_0_1 to a Python that has 0.1.0 installed, to time the first start of that beside this one.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import PASSPHRASE, Row, apart, in_turn, peak_mb

# What the command's process imports; scipy.linalg comes with the first kernel that numba loads.
LIBRARIES = "click, cv2, numba, numpy, PIL.Image, platformdirs, pywt, scipy.linalg, sqlcipher3, threadpoolctl"
TRILUME = "from trilume.app.cli.main import main; main()"


def python(code: str, *arguments: str) -> None:
    subprocess.run([sys.executable, "-c", code, *arguments], check=True, capture_output=True)


def peak_of(arguments: list[str]) -> float:
    """The peak memory of a command, to be called in a fresh process."""
    from trilume.app.cli.main import trilume

    with redirect_stdout(StringIO()), redirect_stderr(StringIO()), suppress(SystemExit):
        trilume(arguments)
    return peak_mb()


def first_identify_s(program: str, capture: Path) -> float:
    """One `identify` with nothing compiled yet, by the Trilume that a Python has, against a gallery of its own."""
    with TemporaryDirectory() as folder:
        command, gallery = [program, "-P", "-c", TRILUME], ["--gallery", f"{folder}/gallery.db"]
        subprocess.run([*command, "enroll", "Ada", capture, *gallery], check=True, capture_output=True)
        start, cold = time.perf_counter(), {**os.environ, "NUMBA_CACHE_DIR": folder}
        subprocess.run([*command, "identify", capture, *gallery], check=True, capture_output=True, env=cold)
        return time.perf_counter() - start


def rows(quick: bool) -> Iterator[Row]:
    # Here, so that the process of `peak_of` holds none of it.
    from people import scratch_gallery, visit

    from trilume.core.captures.files.folder import save_capture
    from trilume.core.devices.simulated.captures import render_capture
    from trilume.core.recognition.templates import sample_of

    os.environ["TRILUME_PASSPHRASE"] = PASSPHRASE
    # The libraries were compiled when they were installed; a checkout is compiled by its first run.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    released = os.environ.get("TRILUME_PYTHON_0_1")
    repeats = 2 if quick else 7
    with scratch_gallery() as gallery:
        for person in range(3 if quick else 101):
            gallery.add(str(person), [sample_of(visit(person, 0), None)])
        capture = gallery.path.with_name("capture")
        save_capture(render_capture(1, 10), capture)
        identify = ["identify", str(capture), "--gallery", str(gallery.path)]
        times = in_turn(partial(python, TRILUME, *identify), partial(python, f"import {LIBRARIES}"), repeats=repeats)
        yield Row(
            "trilume identify, one capture", *times, f"import {LIBRARIES}", at_most=2, peak_mb=apart(peak_of, identify)
        )
        first_s = [first_identify_s(program, capture) for program in (sys.executable, released) if program]
        yield Row(
            "The first identify, compiling",
            *first_s,
            against="0.1.0" if released else "",
            unit="s",
            at_most=1 / 3 if released else None,
        )
    times = in_turn(partial(python, TRILUME, "--help"), partial(python, "import click"), repeats=repeats)
    yield Row("trilume --help", *times, "import click", peak_mb=apart(peak_of, ["--help"]))
