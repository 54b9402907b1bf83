"""A row of cards, one for each capture of an enrolment."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from trilume.app.window.widgets.controls import STRETCH, Line, button, column, empty, named, panel, row, styled, tip
from trilume.app.window.widgets.notes import Sign, Tone, set_tone
from trilume.app.window.widgets.picture import Picture
from trilume.app.window.widgets.portraits import relief_of
from trilume.app.window.wording import sentence
from trilume.core import Array
from trilume.core.faces import Examination
from trilume.core.reconstruction import albedo_picture
from trilume.core.workflows import Slot

_PICTURE = 78, 90


class SlotStrip(QScrollArea):
    """Each card shows the relief, its quality, and a button to take it again or leave it out."""

    dismissed = Signal(object)
    """The user wants this `Slot` emptied."""

    def __init__(self) -> None:
        super().__init__()
        self._pictures: WeakKeyDictionary[Examination, Array] = WeakKeyDictionary()
        self._cards = row(spacing=6)
        self.setWidget(panel(self._cards))
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(max(_PICTURE[1], 5 * self.fontMetrics().height() + 12) + 26)

    def set(self, slots: Sequence[Slot], current: Slot | None) -> None:
        """Show these, marking the one that is being taken."""
        empty(self._cards)
        for slot in slots:
            self._cards.addWidget(self._card(slot, slot is current), 100)
        self._cards.addWidget(QWidget(), 1)

    def _picture(self, examination: Examination | None) -> Array | None:
        if examination is None or (face := examination.face) is None:
            return None
        if examination not in self._pictures:
            self._pictures[examination] = relief_of(face) if face.measured else albedo_picture(face.albedo)
        return self._pictures[examination]

    def _card(self, slot: Slot, current: bool) -> QFrame:
        picture = Picture(f"Relief of {slot.title}")
        picture.setFixedSize(*_PICTURE)
        picture.set(self._picture(slot.examination))
        if slot.refusal:
            sign, state, detail = Sign(16, "warning", "warning"), "Refused", ""
        elif grade := slot.grade:
            tone: Tone = "good" if grade.word == "Good" else "warning" if grade.advice else "info"
            sign, state, detail = Sign(16, tone, tone), grade.word, f"{grade.seen:.0%} seen"
        else:
            sign, state, detail = Sign(16, "waiting"), "Now" if current else "To take", ""
        verb = "Retake" if slot.target else "Remove"
        again = named(button(verb, lambda: self.dismissed.emit(slot)), f"{verb} {slot.title}")
        words = column(
            Line(slot.title, "strong"), row(sign, (Line(state), 1), spacing=4), Line(detail, "muted"), spacing=2
        )
        card = styled(QFrame(), "card")
        card.setLayout(row(picture, (column(words, STRETCH, again, spacing=0), 1), margin=7))
        again.setVisible(slot.tried)
        widest = max(card.fontMetrics().horizontalAdvance(verb) + 28, card.fontMetrics().horizontalAdvance("100% seen"))
        card.setMinimumWidth(_PICTURE[0] + 24 + widest)
        card.setMaximumWidth(card.minimumWidth() + 50)
        card.setToolTip(tip(sentence(slot.refusal or (slot.grade and slot.grade.advice) or "")))
        set_tone(card, "info" if current else "warning" if slot.refusal else "")
        return card
