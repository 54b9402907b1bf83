"""`trilume enroll`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import options, output
from trilume.app.cli.gallery.shared import DAY
from trilume.core import InputError, clean_name, clean_note

if TYPE_CHECKING:
    from trilume.app.cli.inputs import InputReader
    from trilume.core.workflows import Applicant, GuidedEnrolment, Importer, Receipt, Slot, Terms


@click.command()
@click.argument("name", required=False)
@click.argument("inputs", nargs=-1, type=options.PATH, metavar="[INPUT]...")
@click.option("--tree", type=options.PATH, metavar="DIR", help="Enrol everyone in DIR/PERSON/CAPTURE, or in an export.")
@options.gallery_option
@options.photo_option
@options.reader_options
@options.live_option
@click.option(
    "--poses", type=click.Choice(["1", "3", "6"]), help="With --live, guide the person through so many poses."
)
@options.profile_option
@click.option("--consent", default="", metavar="NOTE", help="How consent was given; kept with the person.")
@click.option("--accept-poor", is_flag=True, help="Take poor captures, marked as such; never another person's face.")
@click.option("--accept-unlike", is_flag=True, help="Take a face unlike the name's. It will then be given that name.")
@click.option("--number", metavar="TEXT", help="The person's member number.")
@click.option("--ends", type=DAY, metavar="DATE", help="The last day of the membership, as 2031-12-31.")
@click.option("--sitting", metavar="NAME", help="What to call the occasion on which these were taken.")
@click.option("--namesake", is_flag=True, help="This is another person than the one who has that name already.")
@click.option("--revive", is_flag=True, help="With --tree: also bring back people and samples that were removed here.")
@click.option("--id", "person_id", type=click.IntRange(1, 2**62), metavar="N", help="Which of several namesakes.")
def enroll(
    name: str | None,
    inputs: tuple[Path, ...],
    tree: Path | None,
    gallery_path: Path | None,
    photo: bool,
    reader: InputReader,
    live: bool,
    poses: str | None,
    profile: str | None,
    consent: str,
    accept_poor: bool,
    accept_unlike: bool,
    number: str | None,
    ends: datetime | None,
    sitting: str | None,
    namesake: bool,
    revive: bool,
    person_id: int | None,
) -> None:
    """Enrol NAME from each INPUT: a capture folder or .lp file, or with --photo an image.

    A name that is already enrolled gets the new samples added. A spoof, a poor capture or a face unlike the one
    under that name is refused, and the rest is kept.
    """
    from trilume.core.workflows import (
        Applicant,
        Input,
        Terms,
        applicants_in,
        read_slots,
        refuse_input_as_name,
        refuse_person_as_tree,
        release_door,
    )

    if live:
        release_door(profile)
    if (name is None) == (tree is None):
        raise click.UsageError("Give either NAME and its inputs, or --tree.")
    if person_id and (tree or namesake):
        raise click.UsageError("--id adds to one enrolled person; it does not go with --tree or --namesake.")
    if tree and (number or ends):
        raise click.UsageError("--number and --ends are one person's; with --tree, put them in each person.json.")
    if poses and not live:
        raise click.UsageError("--poses needs --live.")
    options.check_source(bool(inputs or tree), live, photo, reader, profile)
    if tree:
        applicants = applicants_in(tree, photo)
    else:
        applicants = [Applicant(clean_name(name or ""), tuple(Input(path, photo) for path in inputs))]
    day = ends.date() if ends else None
    terms = Terms(clean_note(consent), person_id, namesake, accept_poor, accept_unlike, sitting, number, day, revive)
    with ExitStack() as stack:
        clerk = _Clerk(stack, gallery_path, terms)
        if tree:
            refuse_person_as_tree(tree, reader)
        elif name and not clerk.knows(name):
            if not namesake:
                clerk.refuse_number_as_name(name)
            if inputs:
                refuse_input_as_name(name, inputs)
        if live:
            clerk.check(applicants[0].name)
            guided = _at_the_rig(profile, poses)
            slots = [replace(slot, sitting=sitting or guided.sitting) for slot in guided.slots if slot.tried]
            clerk.enroll(applicants[0], slots, len(guided.slots))
        else:
            progress = stack.enter_context(output.progress_bar("Enrolling"))
            # No bar until the gallery is open: it would draw over the question for a new passphrase.
            for applicant, slots in read_slots(
                applicants, reader, lambda *at: progress(*at) if clerk.importer else None
            ):
                clerk.enroll(applicant, slots, len(slots))
    click.get_current_context().exit(clerk.status)


def _at_the_rig(profile: str | None, poses: str | None) -> GuidedEnrolment:
    """Without `poses`, one capture at once."""
    from trilume.app.cli.live import terminal_rig
    from trilume.core.devices import find_profile
    from trilume.core.workflows import PLANS, GuidedEnrolment, guide

    enrolment, chosen = GuidedEnrolment(PLANS[int(poses or 1)]), find_profile(profile)
    with terminal_rig(chosen) as rig:
        rig.check_profile()
        if chosen.rough:
            output.warn("the lights are only roughly calibrated; a ball gives better results")
        while True:
            guide(rig, enrolment, output.note, None if poses else 0)
            if not (enrolment.missing and poses and options.interactive()):
                return enrolment
            output.note(enrolment.missing[0].refusal or "")
            if not click.confirm("Try that pose again?", default=True, err=True):
                return enrolment


class _Clerk:
    """Enrols one person after another, says what became of each input, and keeps the exit status."""

    def __init__(self, stack: ExitStack, path: Path | None, terms: Terms) -> None:
        from trilume.core.gallery import default_path

        self._stack, self._path, self._terms = stack, path or default_path(), terms
        self.importer = self._opened() if self._path.exists() else None
        self.status = 0

    def knows(self, name: str) -> bool:
        return bool(self.importer and self.importer.recogniser.gallery.named(name))

    def refuse_number_as_name(self, name: str) -> None:
        if self.importer and (holder := self.importer.recogniser.gallery.numbered(name)):
            raise InputError(
                f"{name} is the member number of {holder.name}; give their name, or --namesake for a new person"
            )

    def check(self, name: str) -> None:
        """Raise now what would otherwise waste a sitting."""
        from trilume.core.captures import check_writable
        from trilume.core.gallery import Gallery, PassphraseNeededError, check_new_gallery
        from trilume.core.workflows import check_terms

        if self.importer:
            check_writable(self._path)
            check_terms(self.importer.recogniser.gallery, name, self._terms)
            return
        with Gallery.in_memory() as empty:
            check_terms(empty, name, self._terms)
        try:
            check_new_gallery(self._path)
        except PassphraseNeededError:
            if not options.interactive():  # At a terminal it is asked for once there is someone to store.
                raise

    def enroll(self, applicant: Applicant, slots: Sequence[Slot], wanted: int) -> None:
        from trilume.core.workflows import RemovedError

        labels = [str(each.path) for each in applicant.inputs] or [slot.title for slot in slots]
        for slot in slots:
            if not (slot.examination or slot.target):
                self._fail(slot.refusal or "")
        try:
            receipt = self._stored(applicant, slots)
        except RemovedError as error:
            output.note(f"Refused: {error} without --revive")
            self.status = max(self.status, output.REFUSED)
            return
        except InputError as error:
            self._fail(applicant.fault or f"{labels[0] if labels else applicant.folder}: {error}")
            return
        for label, slot in zip(labels, slots, strict=True):
            if slot.refusal and (slot.examination or slot.target):
                output.note(f"Refused: {label}: {slot.refusal}")
                self.status = max(self.status, output.REFUSED)
            elif slot.target and slot.grade and slot.grade.advice:
                output.warn(f"{label}: {slot.grade.advice}")
        if person := receipt.person:
            repeats = sum(slot.usable for slot in slots) - receipt.added
            held = f"id {person.id}, {person.samples} in all" + f"; {repeats} enrolled already" * (repeats > 0)
            output.result(f"{person.name}: enrolled {receipt.added} of {wanted} ({held})")
            if receipt.resembles:
                output.warn(f"{person.name} resembles someone already enrolled: {', '.join(receipt.resembles)}")
            for warning in receipt.warnings:
                output.warn(f"{person.name}: {warning}")

    def _stored(self, applicant: Applicant, slots: Sequence[Slot]) -> Receipt:
        from trilume.core.gallery import Gallery
        from trilume.core.recognition import Recogniser
        from trilume.core.workflows import Importer

        if self.importer is None:
            # A rehearsal, so that a first enrolment that fails leaves no file and no key behind.
            with Gallery.in_memory() as empty:
                rehearsal = Importer(Recogniser(empty), self._terms).enrol(applicant, slots)
            if rehearsal.person is None:
                return rehearsal
            self.importer = self._opened()
        return self.importer.enrol(applicant, slots)

    def _opened(self) -> Importer:
        from trilume.core.workflows import Importer

        gallery = self._stack.enter_context(options.open_gallery(self._path, create=True))
        return Importer(options.open_recogniser(gallery), self._terms)

    def _fail(self, message: str) -> None:
        output.error(message)
        self.status = output.UNUSABLE
