"""`trilume identify` and `trilume verify`."""

from __future__ import annotations

import gc
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from importlib import import_module
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trilume.app.cli import options, output
from trilume.core import InputError
from trilume.core.recognition import Decision, Settings, check_options
from trilume.core.workflows import DecisionPool

if TYPE_CHECKING:
    from trilume.app.cli.inputs import InputReader
    from trilume.core.workflows import Identifier, Visit

_STATUS = {"match": 0, "error": output.UNUSABLE}

_shared_options = options.combined(
    click.argument("inputs", nargs=-1, metavar="INPUT..."),
    options.gallery_option,
    options.photo_option,
    options.reader_options,
    options.live_option,
    click.option("--watch", is_flag=True, help="With --live: answer once for each visitor, until stopped."),
    click.option(
        "--actions/--no-actions", default=True, help="With --live: whether a verdict sets off the profile's actions."
    ),
    options.profile_option,
    options.json_option,
    click.option("--ids", is_flag=True, help="Give each person's id, which tells namesakes apart, and member number."),
    click.option("--candidates", type=click.IntRange(1), metavar="N", help="How many candidates --json lists."),
    options.method_option,
    options.settings_options,
)


@click.command()
@_shared_options
def identify(**given: Any) -> None:
    """Say who each INPUT shows: a capture folder or .lp file, or with --photo an image.

    The answer is match, denied, unknown, spoof, retake or error, one line for each input, in order.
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
    reader: InputReader,
    live: bool,
    watch: bool,
    actions: bool,
    profile: str | None,
    as_json: bool,
    ids: bool,
    settings: Settings,
) -> None:
    if live:
        from trilume.core.workflows import release_door

        release_door(profile)
    options.check_source(bool(inputs), live, photo, reader, profile)
    if watch and not live:
        raise click.UsageError("--watch needs --live.")
    check_options(settings)
    context, status = click.get_current_context(), 0
    if len(inputs) == 1:
        # The run is nearly all start-up, in which the collector searches the libraries' objects for nothing.
        gc.disable()
        context.call_on_close(gc.enable)
    with ExitStack() as stack:
        pool = stack.enter_context(DecisionPool(len(inputs)))
        with ThreadPoolExecutor(1) as meanwhile:
            # Deriving a key from a passphrase is slow on purpose, and leaves the other cores free.
            meanwhile.submit(import_module, "numba")
            gallery = stack.enter_context(options.open_gallery(gallery_path))
        if claimed is not None and not gallery.called(claimed):
            raise InputError(f"nobody called '{claimed}' is enrolled")
        from trilume.core.workflows import Identifier

        identifier = Identifier(options.open_recogniser(gallery), settings, claimed)
        _note_missing_networks(settings)
        if live:
            from trilume.app.cli.check_in import live_visits

            visits = live_visits(identifier, profile, watch, actions)
        else:
            visits = _from_files(identifier, pool, reader, photo, inputs)
        for visit, label in zip(stack.enter_context(closing(visits)), inputs or repeat("live"), strict=False):
            decision = visit.decision
            if as_json:
                output.json_line(_as_json(label, visit, ids))
            if decision.verdict == "error":
                output.error(decision.reason or label)
            elif not as_json:
                output.result(_as_text(label, decision, ids))
            status = max(status, _STATUS.get(decision.verdict, output.REFUSED))
    context.exit(status)


def _note_missing_networks(settings: Settings) -> None:
    from trilume.core.faces import has_models, may_fetch_models

    if settings.method == "default" and settings.cues != "shape" and may_fetch_models() and not has_models():
        output.note("Appearance is not used: the face networks are missing. `trilume models fetch` gets them.")


def _from_files(
    identifier: Identifier, pool: DecisionPool, reader: InputReader, photo: bool, inputs: Sequence[str]
) -> Generator[Visit]:
    with output.progress_bar("Recognising") as progress:
        for done, (decision, response) in enumerate(pool.answers(identifier, reader.quiet(photo), inputs), 1):
            if response:
                reader.announce(response)
            yield identifier.log(decision, "photo" if photo else "file")
            progress(done, len(inputs))


def _as_json(label: str, visit: Visit, ids: bool) -> dict[str, Any]:
    candidates = [
        {"person": each.person, **({"id": each.person_id} if ids else {}), "score": round(float(each.score), 6)}
        for each in visit.decision.candidates
    ]
    told = visit.as_json(ids=ids)
    when = {key: told.pop(key) for key in ("time", "source", "event")}
    return {"input": label, **told, "candidates": candidates, **when}


def _as_text(label: str, decision: Decision, ids: bool) -> str:
    match = decision.match
    if match is None:
        who = f", {decision.candidates[0].person}" if decision.verdict == "denied" else ""
        return f"{label}: {decision.verdict}{who}" + (f", {decision.reason}" if decision.reason else "")
    details = [*([f"id {match.person_id}"] if ids else []), f"score {match.score:.2f}"]
    if not decision.live:
        details.append("not shown to be live")
    return f"{label}: match, {match.person} ({', '.join(details)})"
