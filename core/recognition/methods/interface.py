"""What a recognition method is: a template from a sample, a fit to the enrolled templates, a score for each person."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trilume.core.arrays import Array
    from trilume.core.faces.examination import Examination


class Method(ABC):
    """A way to rank people. It never decides: `recognition.decision` does, from the scores.

    Its options are its constructor's keyword arguments, each with a default. Those named after a field of `Settings`,
    such as `stage`, are filled from that field, and the others from `Settings.options`. An instance is fitted once.
    `template` and `score` may be called from several threads at a time.
    """

    name: str = "this method"
    """What the user asked for it by; the registry sets it, for messages."""

    @abstractmethod
    def template(self, sample: Examination) -> Any:
        """What is compared of one sample, which always has a `face`: an array, or any object. No fit bears on it.

        Raises `InputError` for a sample that the method cannot use; an enrolled one is then left out of the fit.
        """

    @abstractmethod
    def fit(self, templates: Sequence[Any], labels: Array) -> None:
        """Learn the enrolled people. `labels` (samples,) numbers each template's person, from 0 and without gaps."""

    @abstractmethod
    def score(self, template: Any) -> Array:
        """(people,) in the order of the labels; higher is more alike."""

    def sample_scores(self, template: Any) -> Array | None:
        """Optional: (samples,) in the order of the fit, to show which of a person's samples came closest."""
        return None

    def stored_as(self) -> str | None:
        """Optional: a name to keep slow arrays under in the gallery. They come back flat, in half precision."""
        return None
