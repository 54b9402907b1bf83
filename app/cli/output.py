"""Results go to standard output; progress, notes and errors go to standard error."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from trilume.core import (
    MixedUpLightsError,
    NoLightsError,
    NoProfileError,
    PhotosGivenError,
    Progress,
    WrongResponseError,
    error_message,
    silent,
    terminal_text,
)

REFUSED = 1
"""Exit status: some input did not match, or was refused."""
UNUSABLE = 2
"""Exit status: unreadable input or wrong usage."""
_PROGRESS_LINE_S = 10


def result(line: str) -> None:
    """One line of results. Names and paths in it cannot send the terminal commands."""
    print(terminal_text(line), flush=True)


def json_line(value: Any) -> None:
    """One result for another program, in ASCII, sent at once."""
    print(json.dumps(value, allow_nan=False), flush=True)


def table(rows: Sequence[Sequence[str]]) -> None:
    """Rows of results in columns, the first aligned left and the rest right."""
    cells = [[terminal_text(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        result("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))


def note(line: str) -> None:
    """One line for the person at the terminal."""
    print(terminal_text(line), file=sys.stderr, flush=True)


def response(name: str, ambient: object = None) -> None:
    """Say which tone curve frames were read under, and what was taken off them."""
    curve = {"linear": "linear", "srgb": "sRGB", "measured": "the measured curve of their rig"}[name]
    note(f"Response: frames read as {curve}{f', less {ambient}' if ambient else ''}.")


def warn(line: str) -> None:
    """Something that did not stop the work."""
    note(f"Warning: {line}")


def error(cause: Exception | str) -> None:
    """Something that stopped the work, or one input of it."""
    note(f"Error: {describe(cause)}")


def describe(cause: Exception | str) -> str:
    """An error in words. The core names only the cause, so this adds what to type."""
    if isinstance(cause, PhotosGivenError | NoLightsError):
        return f"{cause}; single photos of people need --photo"
    if isinstance(cause, MixedUpLightsError):
        return f"{cause}. If the lights are right, use --no-check"
    if isinstance(cause, WrongResponseError) or str(cause).endswith(("frames as linear", "frames as srgb")):
        return f"{cause}, with --response"
    if isinstance(cause, NoProfileError):
        return f"{cause}; make one with `trilume calibrate rig`"
    return cause if isinstance(cause, str) else error_message(cause)


@contextmanager
def progress_bar(label: str, *, logged: bool = False) -> Iterator[Progress]:
    """A progress callback that draws a bar on a terminal, from its first call with work left until the block ends.

    With no terminal it is silent or, if `logged`, writes a line now and then.
    """
    if not sys.stderr.isatty():
        yield _progress_lines(label) if logged else silent
        return

    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True, soft_wrap=True),
        transient=True,
        # Redirected lines come out above the bar, on standard error: only right when both go to the terminal.
        redirect_stdout=sys.stdout.isatty(),
    )
    task = bar.add_task(terminal_text(label))

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if done < total:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


def _progress_lines(label: str) -> Progress:
    due_s: float | None = None

    def advance(done: int, total: int) -> None:
        nonlocal due_s
        if done < total and (due_s is None or time.monotonic() >= due_s):
            due_s = time.monotonic() + _PROGRESS_LINE_S
        elif done >= total and due_s is not None:
            due_s = None
        else:
            return
        note(f"{label}: {done} of {total}")

    return advance
