"""Handing a verdict to the loudspeaker, a program or a server. Each call blocks, and raises `DeviceError`."""

import base64
import http.client
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from importlib.resources import files
from pathlib import Path
from threading import Event
from urllib.parse import quote, unquote, urlsplit

from trilume.core.errors import DeviceError

PROGRAM_LIMIT_S = 10.0
POST_LIMIT_S = 5.0
_POLL_S = 0.05
_SECRET = re.compile(r"TRILUME_\w*PASSPHRASE")
_PLAYERS = "afplay", "paplay", "pw-play", "aplay"


def play(file: str, admitted: bool, stopping: Event) -> None:
    """Play the user's WAV file for a match, or else one of the two chimes."""
    chime = files("trilume.assets") / "sounds" / ("match.wav" if admitted else "other.wav")
    path = Path(file if file and admitted else str(chime)).expanduser().absolute()
    if not path.is_file():
        raise DeviceError(f"{path}: there is no such file")
    if sys.platform == "win32":
        import winsound

        winsound.PlaySound(str(path), winsound.SND_FILENAME | winsound.SND_NODEFAULT)
    elif player := next(filter(shutil.which, _PLAYERS), None):
        run_program([player, str(path)], b"", stopping)
    else:
        raise DeviceError("there is no program to play it; install paplay, pw-play or aplay")


def run_program(command: Sequence[str], message: bytes, stopping: Event) -> None:
    """Run a program, with no shell, and give it `message` on its standard input."""
    name = command[0]
    environment = {key: value for key, value in os.environ.items() if not _SECRET.fullmatch(key)}
    try:
        # Its output must not land among the lines of --json.
        child = subprocess.Popen(
            [Path(name).expanduser() if name.startswith("~") else name, *command[1:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,
        )
    except OSError as error:
        raise DeviceError(f"{name}: {error.strerror}") from error
    assert child.stdin is not None
    with suppress(OSError), child.stdin:  # It need not read. A verdict is smaller than a pipe's buffer.
        child.stdin.write(message)
    deadline = time.monotonic() + PROGRAM_LIMIT_S
    while not _ends_soon(child):
        if stopping.is_set() or time.monotonic() > deadline:
            if sys.platform == "win32":
                child.kill()
            else:
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
            raise DeviceError(f"{name} was stopped" + f" after {PROGRAM_LIMIT_S:g} seconds" * (not stopping.is_set()))
    if child.returncode:
        raise DeviceError(f"{name} ended with status {child.returncode}")


def _ends_soon(child: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(_POLL_S)
    return child.returncode is not None


def post(url: str, message: bytes) -> None:
    """POST JSON to this address and no other: redirects and proxies are not followed."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]  # Errors name this alone, since the rest may hold a secret.
    headers = {"Content-Type": "application/json"}
    if parts.username:
        credentials = unquote(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = "Basic " + base64.b64encode(credentials.encode()).decode()
    target = quote((parts.path or "/") + "?" * bool(parts.query) + parts.query, safe="%/?&=:@!$'()*+,;[]")
    connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    try:
        with closing(connect(host, timeout=POST_LIMIT_S)) as connection:
            connection.request("POST", target, message, headers)
            with connection.getresponse() as response:
                status = response.status
    except TimeoutError as error:
        raise DeviceError(f"{host} did not answer within {POST_LIMIT_S:g} seconds") from error
    except (OSError, ValueError) as error:
        raise DeviceError(f"{host}: {getattr(error, 'strerror', None) or error}") from error
    except http.client.HTTPException as error:
        raise DeviceError(f"{host} did not answer in HTTP") from error
    if not 200 <= status < 300:
        raise DeviceError(f"{host} answered {status} {http.client.responses.get(status, '')}".strip())
