"""Trilume in the applications menu of a freedesktop.org desktop."""

import re
import shutil
import sys
import sysconfig
from importlib.resources import files
from pathlib import Path

from platformdirs import user_data_path

from trilume.core import TrilumeError
from trilume.core.captures import write_atomically


def install() -> Path:
    """Write the entry and its icon for this user, and return the entry's path."""
    if sys.platform in ("win32", "darwin"):
        raise TrilumeError("a desktop entry is for Linux; here, make a shortcut to the `trilume` program")
    # In full, since a menu does not have the virtual environment on its path.
    program = shutil.which("trilume", path=sysconfig.get_path("scripts")) or "trilume"
    assets, data = files("trilume.assets"), user_data_path()
    entry = (assets / "trilume.desktop").read_text("utf-8").replace("Exec=trilume", f"Exec={quoted(program)}")
    place = data / "applications" / "trilume.desktop"
    for path, contents in (
        (data / "icons/hicolor/scalable/apps/trilume.svg", (assets / "icons" / "trilume.svg").read_bytes()),
        (place, entry.encode()),
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, contents)
    return place


def quoted(argument: str) -> str:
    """For an Exec line: quoted as an argument, and then escaped as any string value is."""
    return '"' + re.sub(r'["`$\\]', r"\\\g<0>", argument).replace("\\", "\\\\").replace("%", "%%") + '"'
