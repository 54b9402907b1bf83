"""`trilume gallery confirm`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import output
from trilume.app.cli.gallery.shared import check_vacant, chosen_id, id_option, overwrite_option
from trilume.app.cli.options import PATH, gallery_option, json_option, open_gallery, open_recogniser
from trilume.core import InputError

if TYPE_CHECKING:
    from trilume.core.gallery import FirstVisit


@click.command()
@click.argument("name", required=False)
@id_option
@click.option("--visit", "visit_id", type=int, metavar="N", help="Which visit, by its number in the list.")
@click.option("--picture", type=PATH, metavar="FILE", help="Only write what the camera saw, as a PNG file.")
@click.option("--reject", is_flag=True, help="It was not they: erase the capture.")
@overwrite_option
@json_option
@gallery_option
def confirm(
    name: str | None,
    person_id: int | None,
    visit_id: int | None,
    picture: Path | None,
    reject: bool,
    overwrite: bool,
    as_json: bool,
    gallery_path: Path | None,
) -> None:
    """Confirm the first visit of someone who is enrolled from photos alone; with no NAME or --visit, list those.

    The visit's capture is then enrolled, and that face is let in from then on. So first make sure who it was.
    """
    from trilume.core.captures import write_image
    from trilume.core.workflows import confirm_first_visit, plain_picture

    with open_gallery(gallery_path) as opened:
        whose = chosen_id(opened, name, person_id)
        waiting = [visit for visit in opened.first_visits(whose) if visit_id in (None, visit.id)]
        if name is None and visit_id is None:
            if picture or reject:
                raise click.UsageError("Give NAME or --visit.")
            _list(waiting, as_json)
            return
        if not waiting:
            raise InputError("no such visit is waiting; `trilume gallery confirm` lists those that are")
        if len(waiting) > 1:
            _list(waiting, as_json)
            raise InputError("several visits are waiting, and may be of different faces; choose one with --visit")
        (visit,) = waiting
        if picture:
            check_vacant(picture, overwrite)
            write_image(picture, plain_picture(opened.first_visit_source(visit.id)))
            output.result(f"Saved {picture}, which is not encrypted.")
        elif reject:
            opened.discard_first_visits(visit.id)
            output.result(f"Erased that capture. {visit.person} is still enrolled from photos alone.")
        else:
            person = confirm_first_visit(open_recogniser(opened), visit)
            output.result(f"Confirmed. From now on that face is {person.name} at the desk.")


def _list(waiting: list[FirstVisit], as_json: bool) -> None:
    from trilume.core.gallery import local_time

    if as_json:
        for visit in waiting:
            output.json_line(vars(visit) | {"time": local_time(visit.time)})
    elif waiting:
        output.table([("name", "visit", "time"), *((v.person, str(v.id), local_time(v.time)) for v in waiting)])
    else:
        output.note("No first visit is waiting.")
