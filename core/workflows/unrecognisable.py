"""Members who can never be named, as those whom 0.1.0 enrolled in a mask."""

from trilume.core.gallery.gallery import Gallery
from trilume.core.progress import Progress
from trilume.core.recognition.recogniser import Recogniser
from trilume.core.recognition.templates import kind

_NAMES_SHOWN = 20


def enrol_again_notice(gallery: Gallery) -> str | None:
    """Who has only samples in which too little of a face was found. Those not yet examined are taken to be sound."""
    samples: dict[int, int] = {}
    for _, person_id, key in gallery.templates(kind("picture key")):
        if not key:
            samples[person_id] = samples.get(person_id, 0) + 1
    names = [p.name for p in gallery.people() if p.samples == samples.get(p.id)] if samples else []
    if not names:
        return None
    rest = f" and {len(names) - _NAMES_SHOWN:,} more" * (len(names) > _NAMES_SHOWN)
    return (
        f"{', '.join(names[:_NAMES_SHOWN])}{rest} cannot be recognised: their samples show too little of a face. "
        "Add new captures with the face uncovered."
    )


def refresh_with_notice(recogniser: Recogniser, progress: Progress) -> str | None:
    """Get ready to search. If that took a rebuild, as after an upgrade, gives the `enrol_again_notice`."""
    rebuilt = False

    def steps(done: int, total: int) -> None:
        nonlocal rebuilt
        rebuilt = True
        progress(done, total)

    recogniser.refresh(steps)
    return enrol_again_notice(recogniser.gallery) if rebuilt else None
