"""The subcommands about attendance and the history."""

from __future__ import annotations

import json
from datetime import datetime
from pathlib import Path

import click

from trilume.app.cli import output
from trilume.app.cli.gallery.shared import (
    DAY,
    check_vacant,
    chosen_id,
    confirm,
    listing_options,
    overwrite_option,
    yes_option,
)
from trilume.app.cli.options import PATH, gallery_option, json_option, open_gallery


@click.command()
@click.option("--here", is_flag=True, help="Who has been seen today.")
@click.option("--date", "day", type=DAY, metavar="DATE", help="One day, as 2031-05-17.")
@click.option("--from", "since", type=DAY, metavar="DATE", help="The first day.")
@click.option("--to", "until", type=DAY, metavar="DATE", help="The last day.")
@listing_options
def attendance(
    name: str | None,
    person_id: int | None,
    here: bool,
    day: datetime | None,
    since: datetime | None,
    until: datetime | None,
    file: Path | None,
    overwrite: bool,
    as_json: bool,
    gallery_path: Path | None,
) -> None:
    """Show when everyone, or NAME, was first and last seen on each day, in local time.

    Live matches at the rig and manual check-ins count; files and photos do not.
    """
    from trilume.core.gallery import export_attendance, local_time

    if here + bool(day) + bool(since or until) > 1:
        raise click.UsageError("Give one of --here, --date, or --from and --to.")
    if here or day:
        since = until = day or datetime.now()
    if since and until and since > until:
        raise click.UsageError("--from is later than --to.")
    check_vacant(file, overwrite)
    with open_gallery(gallery_path) as opened:
        person_id = chosen_id(opened, name, person_id)
        days = opened.attendance(since.date() if since else None, until.date() if until else None, person_id=person_id)
        kept = opened.retention_days()
        if since and kept is not None and (datetime.now() - since).days >= kept:
            output.note(f"Only the last {kept} days are kept; `trilume gallery retention` changes that.")
        if file:
            export_attendance(opened, days, file)
            return
    if as_json:
        for each in days:
            times = {"day": str(each.day), "first": local_time(each.first), "last": local_time(each.last)}
            output.json_line(vars(each) | times)
    elif days:
        rows = [
            (e.person, e.number or "-", str(e.day), _clock(e.first), _clock(e.last), str(e.times), "yes" * e.manual)
            for e in days
        ]
        output.table([("name", "number", "day", "first", "last", "times", "manual"), *rows])
    else:
        output.note("Nobody was seen.")


@click.command()
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, help="How many to print.")
@click.option("--output", "-o", "file", type=PATH, metavar="FILE", help="Write all of it as CSV instead.")
@overwrite_option
@json_option
@gallery_option
def history(limit: int, file: Path | None, overwrite: bool, as_json: bool, gallery_path: Path | None) -> None:
    """Show enrolments, removals and decisions, the newest first."""
    from trilume.core.gallery import export_history, local_time

    check_vacant(file, overwrite)
    with open_gallery(gallery_path) as opened:
        if file:
            with output.progress_bar("Exporting") as progress:
                export_history(opened, file, progress)
            return
        events = opened.history(limit=limit)
    for event in events:
        if as_json:
            output.json_line(vars(event) | {"time": local_time(event.time)})
        else:
            where = ", ".join(filter(None, [event.source, event.entrance, "struck out" * event.struck]))
            what = "  ".join(filter(None, [event.person, event.reason, where and f"({where})"]))
            output.result(f"{local_time(event.time)}  {event.kind:15}  {what}".rstrip())


@click.command()
@click.argument("days", type=int, required=False)
@click.option("--forever", is_flag=True, help="Erase nothing, as a gallery does until you choose.")
@yes_option
@gallery_option
def retention(days: int | None, forever: bool, yes: bool, gallery_path: Path | None) -> None:
    """Show or set how many days history and attendance are kept. Older events are erased at once; 0 keeps none."""
    if forever and days is not None:
        raise click.UsageError("Give DAYS or --forever, but not both.")
    with open_gallery(gallery_path) as opened:
        if forever or days is not None:
            if (expiring := opened.expiring(days)).events:
                confirm(f"{expiring}, will be erased.", yes)
            opened.set_retention_days(days)
            output.result(f"Erased {expiring}." if expiring.events else "Nothing was erased.")
        kept = opened.retention_days()
    output.result(f"The history is kept for {'ever' if kept is None else f'{kept} days'}.")


@click.command()
@click.option("--trust", is_flag=True, help="This computer's clock is right now; forget any later time.")
@gallery_option
def clock(trust: bool, gallery_path: Path | None) -> None:
    """Say whether this computer's clock is behind the time that the gallery has seen. If so, the exit status is 1."""
    with open_gallery(gallery_path) as opened:
        if trust:
            opened.trust_clock()
        warning = opened.clock_warning()
    output.result(
        f"{warning} Set the clock or, if it is right, give --trust." if warning else "The clock is not behind."
    )
    click.get_current_context().exit(output.REFUSED if warning else 0)


@click.command()
@click.option("--discard", is_flag=True, help="Erase them all, so that they are never sent.")
@yes_option
@json_option
@gallery_option
def outbox(discard: bool, yes: bool, as_json: bool, gallery_path: Path | None) -> None:
    """List the messages that a desk's server has not accepted yet. A running desk goes on trying to send them."""
    from trilume.core.gallery import local_time

    with open_gallery(gallery_path) as opened:
        waiting = opened.outgoing()
        if discard and waiting:
            confirm(f"The waiting messages, {len(waiting):,} in all, will never be sent.", yes)
            opened.discard_outgoing(*(each.id for each in waiting))
            output.result(f"Messages discarded: {len(waiting):,}.")
            return
    for each in waiting:
        if as_json:
            output.json_line(vars(each) | {"time": local_time(each.time), "message": json.loads(each.message)})
        else:
            output.result(f"{local_time(each.time)}  {each.destination}  {each.message}")
    if not waiting:
        output.note("No message is waiting.")


def _clock(time: datetime) -> str:
    return time.astimezone().time().isoformat("minutes")
