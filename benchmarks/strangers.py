"""Whether the default strictness means the same as a gallery of generated people grows from 1 to 5,000."""

from collections.abc import Iterator
from functools import partial

from harness import Row, with_networks
from people import scratch_gallery, visit

from trilume.core.batch import in_parallel
from trilume.core.recognition.recogniser import Recogniser
from trilume.core.recognition.templates import sample_of

FIRST_MEMBER, FIRST_STRANGER = 100_000, 200_000


def rows(quick: bool) -> Iterator[Row]:
    with_networks()
    sizes, searches = ([1, 20, 100], 60) if quick else ([1, 50, 500, 5000], 2000)
    strangers = list(in_parallel(partial(visit, take=1), range(FIRST_STRANGER, FIRST_STRANGER + searches)))
    with scratch_gallery() as gallery:
        identify = partial(Recogniser(gallery).identify, record=False)
        for size in sizes:
            newcomers = range(FIRST_MEMBER + gallery.count(), FIRST_MEMBER + size)
            with gallery.transaction():
                samples = in_parallel(lambda person: sample_of(visit(person, 0), None), newcomers)
                for person, sample in zip(newcomers, samples, strict=True):
                    gallery.add(str(person), [sample])

            accepted = sum(bool(decision.match) for decision in in_parallel(identify, strangers))
            work = f"Strangers accepted, gallery of {size:,}: {accepted} of {searches:,}"
            yield Row(work, 100 * accepted / searches, unit="%", at_most=0.5)

            visits = [(FIRST_MEMBER + number % size, 1 + number // size) for number in range(searches // 10)]
            decisions = in_parallel(lambda who: identify(visit(*who)), visits)
            missed = sum(
                not (decision.match and decision.match.person == str(person))
                for (person, _), decision in zip(visits, decisions, strict=True)
            )
            work = f"Members missed, gallery of {size:,}: {missed} of {len(visits)}"
            yield Row(work, 100 * missed / len(visits), unit="%", at_most=3)
