"""`trilume gallery`: looking after the people who are enrolled."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import output
from trilume.app.cli.options import PATH, ask_passphrase, gallery_option, interactive, json_option, open_gallery
from trilume.core import GalleryError, InputError

if TYPE_CHECKING:
    from trilume.core.gallery import Gallery, Person

_BACKUP_VARIABLES = ("TRILUME_BACKUP_PASSPHRASE", "TRILUME_PASSPHRASE")
_id_option = click.option("--id", "person_id", type=int, metavar="ID", help="Which one, where several share the name.")


@click.group()
def gallery() -> None:
    """List, rename, remove, export, back up and check the enrolled people."""


@gallery.command("list")
@click.argument("search", default="")
@json_option
@gallery_option
def list_people(search: str, as_json: bool, gallery_path: Path | None) -> None:
    """List everyone, or those whose name contains SEARCH."""
    from trilume.core.gallery import local_time

    with open_gallery(gallery_path) as opened:
        people = opened.people(search)
    if as_json:
        for person in people:
            fields = vars(person) | vars(person.membership) | {"enrolled": local_time(person.enrolled)}
            del fields["membership"]
            output.json_line(fields | {"ends": fields["ends"] and str(fields["ends"])})
    elif people:
        rows = [(p.name, str(p.id), str(p.samples), local_time(p.enrolled)[:10], p.consent or "-") for p in people]
        output.table([("name", "id", "samples", "enrolled", "consent"), *rows])
    else:
        output.note("No name contains that." if search else "Nobody is enrolled.")


@gallery.command()
@click.argument("name")
@click.argument("new_name")
@_id_option
@click.option("--namesake", is_flag=True, help="Allow a name that someone else has.")
@gallery_option
def rename(name: str, new_name: str, person_id: int | None, namesake: bool, gallery_path: Path | None) -> None:
    """Change a person's name."""
    with open_gallery(gallery_path) as opened:
        person = opened.rename(_person(opened, name, person_id).id, new_name, namesake=namesake)
    output.result(f"Renamed {name} to {person.name}.")


@gallery.command()
@click.argument("name")
@_id_option
@click.option("--yes", "-y", is_flag=True, help="Do not ask first. Nothing is asked without a terminal.")
@gallery_option
def remove(name: str, person_id: int | None, yes: bool, gallery_path: Path | None) -> None:
    """Erase a person with their frames, templates and history."""
    with open_gallery(gallery_path) as opened:
        person = _person(opened, name, person_id)
        if interactive() and not yes:
            output.note(f"Everything held about {person.name} will be erased. This cannot be undone.")
            click.confirm("Go on?", abort=True, err=True)
        opened.remove(person.id)
    output.result(f"Removed {person.name}. Earlier backups and exports still hold them.")


@gallery.command()
@click.argument("name")
@click.option("--output", "-o", "folder", type=PATH, required=True, metavar="DIR", help="Where their folder goes.")
@_id_option
@gallery_option
def export(name: str, folder: Path, person_id: int | None, gallery_path: Path | None) -> None:
    """Write everything held about one person, as files that are not encrypted."""
    from trilume.core.gallery import export_person

    with open_gallery(gallery_path) as opened:
        output.result(str(export_person(opened, _person(opened, name, person_id).id, folder)))


@gallery.command()
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, help="How many to print.")
@click.option("--output", "-o", "file", type=PATH, metavar="FILE", help="Write all of it as CSV instead.")
@json_option
@gallery_option
def history(limit: int, file: Path | None, as_json: bool, gallery_path: Path | None) -> None:
    """Show enrolments, removals and decisions, the newest first."""
    from trilume.core.gallery import export_history, local_time

    with open_gallery(gallery_path) as opened:
        if file:
            export_history(opened, file)
            return
        events = opened.history(limit=limit)
    for event in events:
        if as_json:
            output.json_line(vars(event) | {"time": local_time(event.time)})
        else:
            output.result(f"{local_time(event.time)}  {event.kind:14}  {event.person or event.reason or ''}".rstrip())


@gallery.command()
@click.argument("days", type=int, required=False)
@gallery_option
def retention(days: int | None, gallery_path: Path | None) -> None:
    """Show or set how many days the history is kept. Older events are erased at once; 0 keeps none."""
    with open_gallery(gallery_path) as opened:
        if days is not None:
            opened.set_retention_days(days)
        output.result(f"The history is kept for {opened.retention_days()} days.")


@gallery.command()
@click.argument("file", type=PATH)
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@gallery_option
def backup(file: Path, overwrite: bool, gallery_path: Path | None) -> None:
    """Write an encrypted copy that opens on any machine.

    Its passphrase is TRILUME_BACKUP_PASSPHRASE, else TRILUME_PASSPHRASE, else it is asked for.
    """
    from trilume.core.gallery import back_up

    with open_gallery(gallery_path) as opened:
        secret = _passphrase("Passphrase for the backup", _BACKUP_VARIABLES, new=True)
        with output.progress_bar("Backing up") as progress:
            back_up(opened, file, secret, overwrite=overwrite, progress=progress)
        output.result(f"Backed up {_people(opened.count())} to {file}.")


@gallery.command()
@click.argument("file", type=PATH)
@click.option("--replace", is_flag=True, help="Set an existing gallery aside under another name.")
@gallery_option
def restore(file: Path, replace: bool, gallery_path: Path | None) -> None:
    """Make the gallery from a backup.

    The backup's passphrase is TRILUME_BACKUP_PASSPHRASE, else TRILUME_PASSPHRASE, else it is asked for.
    """
    from trilume.core.gallery import backup, default_path

    secret = _passphrase("Passphrase of the backup", _BACKUP_VARIABLES, new=False)
    with output.progress_bar("Restoring") as progress:
        aside = backup.restore(file, secret, gallery_path, replace=replace, progress=progress)
    output.result(f"Restored {file} to {gallery_path or default_path()}.")
    if aside:
        output.note(f"The earlier gallery is now {aside}; delete it once you no longer need it.")


@gallery.command()
@click.option("--keyring", is_flag=True, help="Keep a new key in the system keyring, in place of a passphrase.")
@gallery_option
def passphrase(keyring: bool, gallery_path: Path | None) -> None:
    """Set or change the passphrase. The new one is TRILUME_NEW_PASSPHRASE, else it is asked for."""
    from trilume.core.gallery import change_passphrase

    with open_gallery(gallery_path) as opened:
        secret = None if keyring else _passphrase("New passphrase", ("TRILUME_NEW_PASSPHRASE",), new=True)
        with output.progress_bar("Encrypting") as progress:
            change_passphrase(opened, secret, progress)
    output.result("The key is now in the system keyring." if keyring else "The passphrase is changed.")


@gallery.command()
@gallery_option
def check(gallery_path: Path | None) -> None:
    """Read the whole gallery, and report any damage."""
    with open_gallery(gallery_path) as opened:
        with output.progress_bar("Checking") as progress:
            problems = opened.check(progress)
        for problem in problems:
            output.result(problem)
        if problems:
            raise GalleryError(f"{opened.path}: is damaged; restore a backup")
        output.result(f"{opened.path} is whole: {_people(opened.count())}.")


def _person(opened: Gallery, name: str, person_id: int | None) -> Person:
    found = [person for person in opened.named(name) if person_id in (None, person.id)]
    if not found:
        raise InputError(f"nobody called {name} is enrolled" + (f" with id {person_id}" if person_id else ""))
    if len(found) > 1:
        raise InputError(f"several people are called {name}; choose with --id {' or '.join(str(p.id) for p in found)}")
    return found[0]


def _passphrase(prompt: str, variables: tuple[str, ...], *, new: bool) -> str:
    if given := next(filter(None, map(os.environ.get, variables)), None):
        return given
    if not interactive():
        raise InputError(f"there is no terminal to ask for the passphrase; set {variables[0]}")
    return ask_passphrase(prompt, new=new)


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count} people"
