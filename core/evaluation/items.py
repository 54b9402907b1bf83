"""Labelled inputs to evaluate on, from a tree of files or from a gallery."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from trilume.core.captures.capture import Source
from trilume.core.captures.files.folder import read_capture
from trilume.core.captures.files.images import read_photo
from trilume.core.captures.files.tree import read_tree
from trilume.core.gallery.gallery import Gallery
from trilume.core.text import normal_name


@dataclass(frozen=True, eq=False)
class Item:
    """A capture or photo of a known person, read when it is needed."""

    person: str
    name: str
    """What protocols call it, such as `front`."""
    load: Callable[[], Source]


def tree_items(tree: Path | str, *, photo: bool = False, read: Callable[[Path], Source] | None = None) -> list[Item]:
    """The items of `TREE/PERSON/NAME`, a file's name being taken without its suffix."""
    reader: Callable[[Path], Source] = read or (read_photo if photo else read_capture)
    return [
        Item(person, normal_name(path.name if path.is_dir() else path.stem), partial(reader, path))
        for person, paths in read_tree(tree, photo).items()
        for path in paths
    ]


def gallery_items(gallery: Gallery) -> list[Item]:
    """Each person's samples, named 1, 2, 3... in the order they were enrolled. The gallery is only read."""
    people = gallery.people()
    bearers = Counter(person.name for person in people)
    return [
        Item(
            person.name if bearers[person.name] == 1 else f"{person.name} #{person.id}",
            str(number),
            partial(gallery.source, sample.id),
        )
        for person in people
        for number, sample in enumerate(gallery.samples(person.id), 1)
    ]


def item_names(items: Sequence[Item]) -> list[str]:
    """The names that a protocol can choose from."""
    return list(dict.fromkeys(item.name for item in items))
