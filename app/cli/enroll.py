"""`trilume enroll`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import options, output
from trilume.core import InputError, RetakeError, clean_name, clean_note

if TYPE_CHECKING:
    from trilume.app.cli.inputs import Reader
    from trilume.core.captures import Source
    from trilume.core.faces import Examination
    from trilume.core.recognition import Enrolment, Recogniser

    # What to call an input in messages, and what it shows or why it cannot be read.
    Examined = tuple[str, Examination | InputError]


@click.command()
@click.argument("name", required=False)
@click.argument("inputs", nargs=-1, type=options.PATH, metavar="[INPUT]...")
@click.option("--tree", type=options.PATH, metavar="DIR", help="Enrol everyone in DIR/PERSON/CAPTURE.")
@options.gallery_option
@options.photo_option
@options.reader_options
@options.live_option
@options.profile_option
@click.option("--consent", default="", metavar="NOTE", help="How consent was given; kept with the person.")
@click.option("--accept-poor", is_flag=True, help="Take poor captures and faces unlike the name's, marked as such.")
@click.option("--namesake", is_flag=True, help="This is another person than the one who has that name already.")
@click.option("--id", "person_id", type=click.IntRange(1, 2**62), metavar="N", help="Which of several namesakes.")
def enroll(
    name: str | None,
    inputs: tuple[Path, ...],
    tree: Path | None,
    gallery_path: Path | None,
    photo: bool,
    reader: Reader,
    live: bool,
    profile: str | None,
    consent: str,
    accept_poor: bool,
    namesake: bool,
    person_id: int | None,
) -> None:
    """Enrol NAME from each INPUT: a capture folder or .lp file, or with --photo an image.

    A name that is already enrolled gets the new samples added. A spoof, a poor capture or a face unlike the one
    under that name is refused, and the rest is kept.
    """
    from trilume.app.cli import slips
    from trilume.core.captures import read_tree

    if (name is None) == (tree is None):
        raise click.UsageError("Give either NAME and its inputs, or --tree.")
    if person_id and (tree or namesake):
        raise click.UsageError("--id adds to one enrolled person; it does not go with --tree or --namesake.")
    options.check_source(bool(inputs or tree), live, photo, reader, profile)
    people = read_tree(tree, photo) if tree else {clean_name(name or ""): list(inputs)}
    with ExitStack() as stack:
        clerk = _Clerk(stack, gallery_path, clean_note(consent), accept_poor, namesake, person_id)
        if tree:
            slips.refuse_person_as_tree(tree, reader)
        elif name and inputs and not clerk.knows(name):
            slips.refuse_input_as_name(name, inputs)
        if live:
            clerk.enroll(next(iter(people)), [_from_rig(profile)])
        else:
            progress = stack.enter_context(output.progress_bar("Enrolling"))
            read = reader.photo if photo else reader.capture
            # No bar until the gallery is open: it would draw over the question for a new passphrase.
            for person, examined in _from_files(people, read, lambda *at: progress(*at) if clerk.recogniser else None):
                clerk.enroll(person, examined)
    click.get_current_context().exit(clerk.status)


def _from_files(
    people: Mapping[str, Sequence[Path]], read: Callable[[Path], Source], progress: Callable[[int, int], None]
) -> Iterator[tuple[str, list[Examined]]]:
    from trilume.core import in_parallel
    from trilume.core.faces import examine

    def examined(path: Path) -> Examined:
        try:
            return str(path), examine(read(path))
        except InputError as error:
            return str(path), error

    paths = [path for theirs in people.values() for path in theirs]
    results = enumerate(in_parallel(examined, paths), 1)
    for person, theirs in people.items():
        batch = []
        for done, result in islice(results, len(theirs)):
            batch.append(result)
            progress(done, len(paths))
        yield person, batch


def _from_rig(profile: str | None) -> Examined:
    from trilume.app.cli.live import live_captures
    from trilume.core.faces import examine

    with closing(live_captures(profile, watch=False)) as captures:
        taken = next(captures)
    if isinstance(taken, RetakeError):
        raise taken
    return "live", examine(taken)


@dataclass
class _Clerk:
    """Enrols one person after another, says what became of each input, and keeps the exit status."""

    stack: ExitStack
    path: Path | None
    consent: str
    accept_poor: bool
    namesake: bool
    person_id: int | None
    recogniser: Recogniser | None = None
    status: int = 0

    def __post_init__(self) -> None:
        from trilume.core.gallery import default_path

        if (self.path or default_path()).exists():
            self._open()

    def knows(self, name: str) -> bool:
        return bool(self.recogniser and self.recogniser.gallery.named(name))

    def enroll(self, name: str, inputs: Sequence[Examined]) -> None:
        readable = []
        for label, examined in inputs:
            if isinstance(examined, InputError):
                self._fail(str(examined))
            else:
                readable.append((label, examined))
        if not readable:
            return
        try:
            enrolment = self._stored(name, [examined for _, examined in readable])
        except InputError as error:
            self._fail(f"{readable[0][0]}: {error}")
            return
        for (label, _), refusal in zip(readable, enrolment.refusals, strict=True):
            if refusal:
                output.note(f"Refused: {label}: {refusal}")
                self.status = max(self.status, output.REFUSED)
        if person := enrolment.person:
            added = enrolment.refusals.count(None)
            output.result(f"{person.name}: enrolled {added} of {len(inputs)} (id {person.id}, {person.samples} in all)")
            if enrolment.resembles:
                output.warn(f"{person.name} resembles someone already enrolled: {', '.join(enrolment.resembles)}")

    def _stored(self, name: str, samples: Sequence[Examination]) -> Enrolment:
        from trilume.core.gallery import Gallery
        from trilume.core.recognition import Recogniser

        def into(recogniser: Recogniser) -> Enrolment:
            return recogniser.enroll(
                name,
                samples,
                person_id=self.person_id,
                namesake=self.namesake,
                consent=self.consent,
                accept_poor=self.accept_poor,
            )

        if self.recogniser:
            return into(self.recogniser)
        # A rehearsal, so that a first enrolment that fails leaves no file and no key behind.
        with Gallery.in_memory() as empty:
            rehearsal = into(Recogniser(empty))
        return into(self._open()) if rehearsal.person else rehearsal

    def _open(self) -> Recogniser:
        self.recogniser = options.open_recogniser(
            self.stack.enter_context(options.open_gallery(self.path, create=True))
        )
        return self.recogniser

    def _fail(self, message: str) -> None:
        output.error(message)
        self.status = output.UNUSABLE
