"""`trilume identify` and `trilume verify`."""

from __future__ import annotations

import gc
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trilume.app.cli import options, output
from trilume.core import InputError, RetakeError
from trilume.core.recognition import Decision, Settings

if TYPE_CHECKING:
    from trilume.app.cli.inputs import Reader
    from trilume.core.captures import Source

    Decide = Callable[[Source], Decision]
    Answers = Generator[tuple[str, Decision]]

_STATUS = {"match": 0, "error": output.UNUSABLE}

_shared_options = options.combined(
    click.argument("inputs", nargs=-1, metavar="INPUT..."),
    options.gallery_option,
    options.photo_option,
    options.reader_options,
    options.live_option,
    click.option("--watch", is_flag=True, help="With --live: answer once for each visitor, until stopped."),
    options.profile_option,
    options.json_option,
    click.option("--ids", is_flag=True, help="Give each person's id too, which tells namesakes apart."),
    click.option("--candidates", type=click.IntRange(1), metavar="N", help="How many candidates --json lists."),
    options.method_option,
    options.settings_options,
)


@click.command()
@_shared_options
def identify(**given: Any) -> None:
    """Say who each INPUT shows: a capture folder or .lp file, or with --photo an image.

    The answer is match, unknown, spoof, retake or error, one line for each input, in order.
    """
    _recognise(None, **given)


@click.command()
@click.argument("name")
@_shared_options
def verify(name: str, **given: Any) -> None:
    """Say whether each INPUT shows NAME. The answers are those of identify, against one person."""
    _recognise(name, **given)


def _recognise(
    claimed: str | None,
    inputs: Sequence[str],
    gallery_path: Path | None,
    photo: bool,
    reader: Reader,
    live: bool,
    watch: bool,
    profile: str | None,
    as_json: bool,
    ids: bool,
    settings: Settings,
) -> None:
    options.check_source(bool(inputs), live, photo, reader, profile)
    if watch and not live:
        raise click.UsageError("--watch needs --live.")
    _warn_of_idle_options(settings)
    context, status = click.get_current_context(), 0
    if len(inputs) == 1:
        # The run is nearly all start-up, in which the collector searches the libraries' objects for nothing.
        gc.disable()
        context.call_on_close(gc.enable)
    with ThreadPoolExecutor(1) as meanwhile:
        # Deriving a key from a passphrase is slow on purpose, and leaves the other cores free.
        meanwhile.submit(import_module, "numba")
        gallery = options.open_gallery(gallery_path)
    with gallery:
        if claimed is not None and not gallery.named(claimed):
            raise InputError(f"nobody called '{claimed}' is enrolled")
        recogniser = options.open_recogniser(gallery)
        decide = partial(
            recogniser.identify if claimed is None else partial(recogniser.verify, claimed), settings=settings
        )
        read = reader.photo if photo else reader.capture
        with closing(_from_rig(decide, profile, watch) if live else _from_files(decide, read, inputs)) as answers:
            for label, decision in answers:
                if as_json:
                    output.json_line(_as_json(label, decision, ids))
                if decision.verdict == "error":
                    output.error(decision.reason or label)
                elif not as_json:
                    output.result(_as_text(label, decision, ids))
                status = max(status, _STATUS.get(decision.verdict, output.REFUSED))
    context.exit(status)


def _warn_of_idle_options(settings: Settings) -> None:
    idle = [] if settings.method == "subbands" else ["equalise", "distance", "band"]
    if settings.method == "default":
        idle += ["align", "wavelet", "stage", "components", *(["cues"] if settings.cues == "photo" else [])]
    for name in idle:
        if getattr(settings, name) != getattr(Settings, name):
            output.warn(f"this --{name} has no effect on the method {settings.method}; choose another with --method")


def _from_files(decide: Decide, read: Callable[[Path], Source], inputs: Sequence[str]) -> Answers:
    from trilume.core import in_parallel

    def answer(label: str) -> tuple[str, Decision]:
        try:
            source = read(Path(label))
        except InputError as error:
            return label, Decision("error", reason=str(error))
        try:
            return label, decide(source)
        except InputError as error:
            return label, Decision("error", reason=f"{label}: {error}")

    with output.progress_bar("Recognising") as progress:
        for done, answered in enumerate(in_parallel(answer, inputs), 1):
            yield answered
            progress(done, len(inputs))


def _from_rig(decide: Decide, profile: str | None, watch: bool) -> Answers:
    from trilume.app.cli.live import live_captures

    with closing(live_captures(profile, watch)) as captures:
        for taken in captures:
            yield "live", Decision("retake", reason=str(taken)) if isinstance(taken, RetakeError) else decide(taken)


def _as_json(label: str, decision: Decision, ids: bool) -> dict[str, Any]:
    return {
        "input": label,
        "decision": decision.verdict,
        "person": decision.match and decision.match.person,
        **({"id": decision.match and decision.match.person_id} if ids else {}),
        "live": decision.live,
        "reason": decision.reason,
        "candidates": [
            {"person": each.person, **({"id": each.person_id} if ids else {}), "score": round(float(each.score), 6)}
            for each in decision.candidates
        ],
    }


def _as_text(label: str, decision: Decision, ids: bool) -> str:
    match = decision.match
    if match is None:
        return f"{label}: {decision.verdict}" + (f", {decision.reason}" if decision.reason else "")
    details = [*([f"id {match.person_id}"] if ids else []), f"score {match.score:.2f}"]
    if not decision.live:
        details.append("not shown to be live")
    return f"{label}: match, {match.person} ({', '.join(details)})"
