"""Getting the two optional networks. Nothing is downloaded until the user says so."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from trilume.app.window.widgets.controls import choice
from trilume.app.window.widgets.dialogs import Question, folder_to_use
from trilume.app.window.workspace import Workspace
from trilume.core.faces import fetch_models, has_models, may_fetch_models

_DECLINED = "networks/declined"
_SOURCES = {"hub": "huggingface.co (11 MB)", "folder": "A folder on this computer…"}


def offer_networks(parent: QWidget, workspace: Workspace) -> None:
    """On starting, unless the user has declined, or this is the demo or desk mode."""
    wanted = workspace.gallery.path and not workspace.in_desk_mode and not workspace.preferences.get(_DECLINED, False)
    if wanted and may_fetch_models() and not has_models():
        words = "Two small networks let Trilume use appearance as well as shape, which holds up better over time."
        workspace.tell(words, "info", ("Get them…", lambda: ask_for_networks(parent, workspace)))


def ask_for_networks(parent: QWidget, workspace: Workspace) -> None:
    """Ask where to get them from, and get them."""
    source = choice("From", _SOURCES)

    def answer() -> None:
        if source.currentData() == "hub":
            _fetch(workspace, None)
        elif folder := folder_to_use(parent, "The folder with the two networks"):
            _fetch(workspace, folder)

    words = (
        "OpenCV's YuNet and SFace run on this computer; no face or name is sent anywhere, and nobody needs enrolling "
        "again. Without them everything works on shape. If you cancel, the Identify page keeps the offer."
    )
    question = Question(parent, "Get the face networks", words, "Get them", answer, [source])
    question.rejected.connect(lambda: workspace.preferences.set(_DECLINED, True))
    workspace.tell("")
    question.open()


def _fetch(workspace: Workspace, folder: Path | None) -> None:
    def fetched(_: Path) -> None:
        workspace.tell("The networks are installed.")
        workspace.prepare()

    workspace.workers.run(lambda progress: fetch_models(folder, progress), fetched, label="Getting the networks")
