"""Writing a file so that it is either whole or as it was before."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from trilume.core.errors import InputError


@contextmanager
def replacing(path: Path | str) -> Iterator[Path]:
    """An empty file beside `path`, readable by its owner alone, that takes its place if the block succeeds."""
    try:
        target = Path(os.path.realpath(path))  # Path.resolve raises for a loop of links.
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: is a folder or a device; give the name of a file")
        target.parent.mkdir(parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(dir=target.parent, prefix=".trilume-", suffix=".part")
        os.close(handle)
        draft = Path(name)
        try:
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except FileExistsError as error:
        raise InputError(f"{path}: cannot be written: {error.filename} is a file, not a folder") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error


def check_writable(path: Path, *, folder: bool = False) -> None:
    """Raise now, before work that would be lost, if a file or `folder` plainly cannot be written. It makes nothing."""
    target = Path(os.path.realpath(path))
    # Path.exists raises inside a folder that may not be entered.
    nearest = next(filter(os.path.lexists, [target, *target.parents] if folder else target.parents), target)
    if nearest == target and target.is_file():
        raise InputError(f"{path}: is a file, not a folder; give a folder for the results")
    if not nearest.is_dir():
        raise InputError(f"{path}: cannot be written: {nearest} is a file, not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{path}: cannot be written: {nearest} is read-only")
    if not folder and target.is_dir():
        raise InputError(f"{path}: is a folder; give the name of a file")
    if target.is_file() and not os.access(target, os.W_OK):
        raise InputError(f"{path}: cannot be written: it is read-only")


def write_atomically(path: Path | str, data: bytes) -> None:
    """Write `data`, making the folders on the way."""
    with replacing(path) as draft:
        draft.write_bytes(data)


def new_folder(parent: Path, name: str) -> Path:
    """Make a folder in `parent` for its owner alone: `name`, or `name (2)` and so on where that is taken."""
    folders = (parent / (name if number == 1 else f"{name} ({number})") for number in count(1))
    try:
        folder = next(folder for folder in folders if not folder.exists())
        folder.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise InputError(f"{parent / name}: cannot be made: {error.strerror}") from error
    return folder
