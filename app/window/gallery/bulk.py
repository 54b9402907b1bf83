"""The questions about the members who are chosen in the table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from trilume.app.window.gallery.upkeep import ask_tidy
from trilume.app.window.last_day import last_day_field, typed_day
from trilume.app.window.widgets.controls import choice, counted, field
from trilume.app.window.widgets.dialogs import Question
from trilume.app.window.wording import moment
from trilume.app.window.workspace import Workspace
from trilume.core import Progress, clean_name
from trilume.core.gallery import Membership, Person
from trilume.core.workflows import merge_people


def ask_add(parent: QWidget, workspace: Workspace) -> None:
    """List someone who has no face yet."""
    gallery, name, number, ends = workspace.gallery, field("Name"), field("Member number", "Optional"), last_day_field()
    shared = QCheckBox("Allow a name that someone else has")

    def answer() -> None:
        new, membership = clean_name(name.text()), Membership(number.text(), ends=typed_day(ends))
        namesake = shared.isChecked()
        workspace.check_number(membership.number)
        workspace.change(lambda _: gallery.add_member(new, membership, namesake=namesake), f"{new} is added.")

    words = "They are let in once their face is enrolled."
    Question(parent, "Add a member", words, "Add", answer, [name, number, ends, shared]).open()


def ask_suspend(parent: QWidget, workspace: Workspace, people: Sequence[Person], suspended: bool) -> None:
    """Suspend or reinstate them all."""
    verb, words = (
        ("Suspend", "No entrance lets them in.") if suspended else ("Reinstate", "Their last day still holds.")
    )
    Question(
        parent, f"{verb} {_who(people)}?", words, verb, lambda: _set(workspace, people, suspended=suspended)
    ).open()


def ask_last_day(parent: QWidget, workspace: Workspace, people: Sequence[Person]) -> None:
    """Give them all one end date, or none."""
    ends = last_day_field()
    answer = lambda: _set(workspace, people, ends=typed_day(ends))  # noqa: E731
    Question(parent, f"The last day of {_who(people)}", "After it they are not let in.", "Save", answer, [ends]).open()


def ask_merge(parent: QWidget, workspace: Workspace, people: Sequence[Person]) -> None:
    """Make one record of two."""
    captions = (f"{p.name}, no. {p.membership.number or 'none'}, since {moment(p.enrolled)[:10]}" for p in people)
    kept, sure = choice("Keep", dict(enumerate(captions))), QCheckBox("Even if their faces are unlike")

    def answer() -> None:
        into, gone, unlike = people[kept.currentData()], people[1 - kept.currentData()], sure.isChecked()
        work = lambda _: merge_people(workspace.recogniser, gone, into, accept_unlike=unlike)  # noqa: E731
        workspace.when_searchable(lambda: workspace.change(work, f"The two are now {into.name}."))

    words = (
        "The record that you keep gets the samples and history of both. A suspension of either, and the earlier last "
        "day, hold. This cannot be undone."
    )
    Question(parent, "Are these one person?", words, "Merge", answer, [kept, sure], dangerous=True).open()


def ask_remove(parent: QWidget, workspace: Workspace, people: Sequence[Person]) -> None:
    """Erase them all, and say so if a gallery that was set aside may still hold them."""
    gallery, done = workspace.gallery, f"Deleted {counted(len(people), 'member')}"

    def removed(copies: list[Path]) -> None:
        if copies:
            words = f"{done}, but {counted(len(copies), 'file')} that a restore set aside may still hold them."
            workspace.tell(words, "warning", ("Delete those…", lambda: ask_tidy(parent, workspace)))
        else:
            workspace.tell(f"{done}.")

    def answer() -> None:
        task = workspace.workers.run(lambda _: gallery.remove(*(each.id for each in people)), removed, label="Deleting")
        task.at_end(workspace.gallery_changed.emit)

    words = "Their captures, templates and history are erased. This cannot be undone. Backups still hold them."
    Question(parent, f"Delete {_who(people)}?", words, "Delete", answer, dangerous=True).open()


def _set(workspace: Workspace, people: Sequence[Person], **terms: Any) -> None:
    gallery = workspace.gallery

    def work(progress: Progress) -> None:
        with gallery.transaction():
            for place, person in enumerate(people):
                progress(place, len(people))
                gallery.set_membership(person.id, replace(gallery.person(person.id).membership, **terms))

    workspace.change(work, f"Saved for {_who(people)}.")


def _who(people: Sequence[Person]) -> str:
    return people[0].name if len(people) == 1 else counted(len(people), "member")
