"""The first start after installing or upgrading, when the kernels have to be compiled.

A second process does that, behind the open window. In this one the compiler would hold up the UI thread, could not
be cancelled, and would keep its memory for the rest of the day.
"""

import hashlib
import os
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path

from trilume.core import Progress

PARTS = 6
"""The lines that `rehearsal` prints. It goes on for a little after the last."""
_POLL_S = 0.1


def is_first_start() -> bool:
    """Whether this installation's kernels have yet to be compiled."""
    with suppress(OSError):
        return _stamp().read_bytes() != _installation().encode()
    return True


def compile_kernels(progress: Progress) -> None:
    """If this fails or is cancelled, what is finished stays cached and the window compiles the rest as it goes."""
    installation, lines = _installation(), list[bytes]()
    # -P, or a folder called trilume in the working directory would be run in place of this one.
    command = [sys.executable, "-P", "-m", "trilume.app.window.shell.rehearsal"]
    with suppress(OSError), subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as compiler:
        reader = threading.Thread(target=lines.extend, args=[compiler.stdout])
        reader.start()
        try:
            while reader.is_alive():
                progress(min(len(lines), PARTS - 1), PARTS)
                reader.join(_POLL_S)
        except BaseException:
            compiler.kill()
            reader.join()
            raise
        if compiler.wait() == 0:
            _stamp().parent.mkdir(parents=True, exist_ok=True)
            _stamp().write_text(installation)


def _stamp() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("trilume", appauthor=False)) / "compiled-for"


def _installation() -> str:
    """Changes with whatever makes numba compile again."""
    sources = [(str(path), path.stat().st_mtime_ns) for path in sorted(Path(str(files("trilume.core"))).rglob("*.py"))]
    return hashlib.sha256(repr((sys.version, version("numba"), sources)).encode()).hexdigest()
