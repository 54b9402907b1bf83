"""Checking someone in without the rig."""

from datetime import datetime

from PySide6.QtCore import QDateTime
from PySide6.QtWidgets import QDateTimeEdit, QWidget

from trilume.app.window.person_picker import PersonPicker
from trilume.app.window.widgets.controls import named
from trilume.app.window.widgets.dialogs import Question
from trilume.app.window.workspace import Workspace
from trilume.core import InputError


def ask_check_in(parent: QWidget, workspace: Workspace) -> None:
    """Ask who, and when if not now."""
    picker, opened = PersonPicker(workspace, "Choose…"), QDateTime.currentDateTime()
    when = named(QDateTimeEdit(opened), "Time")
    when.setDisplayFormat("yyyy-MM-dd HH:mm")

    def answer() -> None:
        person, gallery = picker.person, workspace.gallery
        if person is None:
            raise InputError("choose a person")
        at = None if when.dateTime() == opened else datetime.fromtimestamp(when.dateTime().toSecsSinceEpoch())
        workspace.change(lambda _: gallery.check_in(person.id, at), f"{person.name} is checked in.")

    words = "It counts as attendance, is marked as by hand, and opens no door."
    Question(parent, "Check someone in", words, "Check in", answer, [picker.search, picker.found, when]).open()
