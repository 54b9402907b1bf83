"""The subcommands about who is inside, visits and their correction."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import output
from trilume.app.cli.gallery.shared import DAY, TIME, check_vacant, chosen_id, id_option, listing_options, person_called
from trilume.app.cli.options import gallery_option, json_option, open_gallery

if TYPE_CHECKING:
    from trilume.core.gallery import Direction, Passage, Stay


@click.command()
@json_option
@gallery_option
def inside(as_json: bool, gallery_path: Path | None) -> None:
    """List who came in during the last 14 hours, and has not gone out."""
    with open_gallery(gallery_path) as opened:
        _show_stays(opened.inside(), as_json, "Nobody is inside.")


@click.command()
@click.option("--from", "since", type=DAY, metavar="DATE", help="The first day; by default that of --to.")
@click.option("--to", "until", type=DAY, metavar="DATE", help="The last day; by default today.")
@listing_options
def visits(
    name: str | None,
    person_id: int | None,
    since: datetime | None,
    until: datetime | None,
    file: Path | None,
    overwrite: bool,
    as_json: bool,
    gallery_path: Path | None,
) -> None:
    """List the visits of everyone, or of NAME, with their lengths. The entries' numbers are for `correct`."""
    from trilume.core.gallery import export_stays

    last = until.date() if until else date.today()
    first = since.date() if since else last
    if first > last:
        raise click.UsageError("--from is later than --to.")
    check_vacant(file, overwrite)
    with open_gallery(gallery_path) as opened:
        stays = opened.stays(first, last, person_id=chosen_id(opened, name, person_id))
        if file:
            export_stays(opened, stays, file)
        else:
            _show_stays(stays, as_json, "There was no visit on these days.")


@click.command()
@click.option("--month", type=click.DateTime(["%Y-%m"]), metavar="MONTH", help="As 2031-05; by default this one.")
@listing_options
def totals(
    name: str | None,
    person_id: int | None,
    month: datetime | None,
    file: Path | None,
    overwrite: bool,
    as_json: bool,
    gallery_path: Path | None,
) -> None:
    """Add up the visits and hours of everyone, or of NAME, for a month."""
    from trilume.core.gallery import export_totals, hours_and_minutes, month_of, total_fields

    check_vacant(file, overwrite)
    with open_gallery(gallery_path) as opened:
        found = opened.totals(*month_of((month or datetime.now()).date()), person_id=chosen_id(opened, name, person_id))
        if file:
            export_totals(opened, found, file)
            return
    if as_json:
        for total in found:
            output.json_line(total_fields(total))
    elif found:
        rows = [(t.person, t.number or "-", t.visits, t.days, hours_and_minutes(t.time), t.incomplete) for t in found]
        output.table([("name", "number", "visits", "days", "hours", "incomplete"), *([*map(str, r)] for r in rows)])
    else:
        output.note("There was no visit in that month.")


def _by_hand(way: str, purpose: str) -> click.Command:
    @click.command(f"check-{way}", help=purpose)
    @click.argument("name")
    @id_option
    @click.option(
        "--at", type=TIME, metavar="TIME", help="An earlier local time: 09:30 for today, or '2031-05-17 09:30'."
    )
    @gallery_option
    def check(name: str, person_id: int | None, at: datetime | None, gallery_path: Path | None) -> None:
        at = _dated(at, date.today())
        with open_gallery(gallery_path) as opened:
            person = person_called(opened, name, person_id)
            (opened.check_in if way == "in" else opened.check_out)(person.id, at)
        output.result(f"Checked {way} {person.name} at {at or datetime.now():%Y-%m-%d %H:%M}.")

    return check


check_in = _by_hand("in", "Note by hand that someone is here.")
check_out = _by_hand("out", "Note by hand that someone has left.")


@click.command()
@click.argument("entry", type=click.IntRange(1, 2**62))
@click.option("--strike", is_flag=True, help="It did not happen.")
@click.option("--person", "name", metavar="NAME", help="It was this person.")
@id_option
@click.option(
    "--at",
    type=TIME,
    metavar="TIME",
    help="It was at this local time: 09:30 on the entry's own day, or '2031-05-17 09:30'.",
)
@click.option("--direction", type=click.Choice(["in", "out"]), help="They went this way.")
@gallery_option
def correct(
    entry: int,
    strike: bool,
    name: str | None,
    person_id: int | None,
    at: datetime | None,
    direction: Direction | None,
    gallery_path: Path | None,
) -> None:
    """Put right the mistaken ENTRY of the attendance, by the number that `visits` shows. The history logs this."""
    if strike == bool(name or person_id or at or direction):
        raise click.UsageError("Give either --strike, or any of --person, --at and --direction.")
    with open_gallery(gallery_path) as opened:
        at = _dated(at, opened.event(entry).time.astimezone().date())
        opened.correct(entry, person_id=chosen_id(opened, name, person_id), at=at, direction=direction)
    output.result(f"Entry {entry} is {'struck out' if strike else 'corrected'}.")


def _dated(at: datetime | None, day: date) -> datetime | None:
    """A time that was typed alone, which is read as one in 1900, is on `day`."""
    return datetime.combine(day, at.time()) if at and at.year == 1900 else at


def _show_stays(stays: Sequence[Stay], as_json: bool, nothing: str) -> None:
    from trilume.core.gallery import hours_and_minutes, stay_fields

    if as_json:
        for stay in stays:
            output.json_line(stay_fields(stay))
    elif stays:
        rows = [
            (
                *(stay.person, stay.number or "-", *_cells(stay.arrival, "not seen")),
                *(*_cells(stay.departure, "inside" if stay.inside else "not seen"), hours_and_minutes(stay.length)),
            )
            for stay in stays
        ]
        output.table([("name", "number", "in", "at", "entry", "out", "at", "entry", "hours"), *rows])
    else:
        output.note(nothing)


def _cells(passage: Passage | None, missing: str) -> tuple[str, str, str]:
    if passage is None:
        return missing, "-", "-"
    return f"{passage.time.astimezone():%Y-%m-%d %H:%M}", passage.entrance or "-", str(passage.event_id)
