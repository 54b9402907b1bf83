"""A user's own code, named as `file.py:Name` or `module:Name`. It runs only when a search or a trial names it."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

from trilume.core.errors import InputError, TrilumeError

_loading = RLock()


def is_reference(name: str) -> bool:
    """Whether this has the form `WHERE:Name`."""
    where, _, attribute = name.rpartition(":")
    return bool(where) and attribute.isidentifier()


def imported(reference: str) -> Any:
    """What a reference points to. A file runs once, and again after it has been edited."""
    where, _, attribute = reference.rpartition(":")
    if where.lower().endswith(".py"):
        path = Path(where).expanduser().resolve()
        try:
            source = path.read_bytes()
        except OSError as error:
            raise InputError(f"{where}: {error.strerror}") from error
        with _loading, blamed_on(reference):
            module = _run(path, source)
    else:
        with blamed_on(reference):
            module = import_module(where)
    if not hasattr(module, attribute):
        raise InputError(f"{where} defines nothing called {attribute}")
    return getattr(module, attribute)


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Turn a method's own failure into one line, which says where in the user's file it happened."""
    try:
        yield
    except TrilumeError:
        raise
    except (Exception, SystemExit) as error:
        file = Path(name.rpartition(":")[0]).name
        lines = [each.lineno for each in traceback.extract_tb(error.__traceback__) if Path(each.filename).name == file]
        place = f" at line {lines[-1]}" if lines else ""
        raise InputError(f"{name} failed{place}: {type(error).__name__}: {' '.join(str(error).split())}") from error


@lru_cache(32)
def _run(path: Path, source: bytes) -> ModuleType:
    # Not through the import system, whose cached bytecode can miss an edit made within the same second.
    module = ModuleType(f"trilume_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    exec(compile(source, path, "exec"), module.__dict__)
    return module
