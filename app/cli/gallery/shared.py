"""What the subcommands of `trilume gallery` have in common."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import output
from trilume.app.cli.options import PATH, combined, gallery_option, interactive, json_option
from trilume.core import InputError

if TYPE_CHECKING:
    from trilume.core.gallery import Gallery, Person

DAY = click.DateTime(["%Y-%m-%d"])
id_option = click.option("--id", "person_id", type=int, metavar="ID", help="Which one, where several share the name.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first. Nothing is asked without a terminal.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")


TIME = click.DateTime(["%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M"])
listing_options = combined(
    click.argument("name", required=False),
    id_option,
    click.option("--output", "-o", "file", type=PATH, metavar="FILE", help="Write it as CSV instead."),
    overwrite_option,
    json_option,
    gallery_option,
)


def chosen_id(opened: Gallery, name: str | None, person_id: int | None) -> int | None:
    """Whom a name, an id or both stand for; None if neither is given."""
    if name is None:
        return None if person_id is None else opened.person(person_id).id
    return person_called(opened, name, person_id).id


def person_called(opened: Gallery, name: str, person_id: int | None, option: str = "--id") -> Person:
    """The one person of this name or, where nobody has that name, of this member number."""
    found = [person for person in opened.called(name) if person_id in (None, person.id)]
    if not found:
        raise InputError(f"nobody called {name} is enrolled" + (f" with id {person_id}" if person_id else ""))
    if len(found) > 1:
        ids = " or ".join(str(person.id) for person in found)
        raise InputError(f"several people are called {name}; choose with {option} {ids}")
    return found[0]


def confirm(warning: str, yes: bool) -> None:
    """At a terminal, stop unless the user agrees."""
    if interactive() and not yes:
        output.note(f"{warning} This cannot be undone.")
        click.confirm("Go on?", abort=True, err=True)


def check_vacant(file: Path | None, overwrite: bool) -> None:
    """Refuse to replace a file unasked."""
    if file and file.exists() and not overwrite:
        raise InputError(f"{file}: exists; give another name, or overwrite it (--overwrite)")


def counted_people(count: int) -> str:
    """As in "1 person"."""
    return "1 person" if count == 1 else f"{count} people"
