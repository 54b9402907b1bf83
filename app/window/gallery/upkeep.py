"""Looking after the gallery's file: backups, its passphrase, its history and its soundness."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from trilume.app.window.shell.unlock import BACKUP_FILES, RESTORE_WORDS, restored
from trilume.app.window.widgets.controls import counted, number
from trilume.app.window.widgets.dialogs import Question, file_to_open, file_to_save, passphrase_question
from trilume.app.window.workspace import Workspace
from trilume.core import Progress
from trilume.core.gallery import MAX_RETENTION_DAYS, Database, Gallery, back_up, change_passphrase

_PROBLEMS_SHOWN = 3


def ask_backup(parent: QWidget, workspace: Workspace) -> None:
    """Write an encrypted copy."""
    gallery = workspace.gallery
    path = file_to_save(parent, "Back up the gallery", "trilume-backup.db", BACKUP_FILES)
    if path is None:
        return

    def chosen(passphrase: str) -> None:
        # The file dialog has asked about overwriting.
        workspace.do(
            "Backing up",
            lambda each: back_up(gallery, path, passphrase, overwrite=True, progress=each),
            f"Saved {path}",
        )

    words = "The backup opens on any computer with this passphrase, and on none without it."
    passphrase_question(parent, "Choose a passphrase for the backup", words, "Back up", chosen, new=True).open()


def ask_restore(parent: QWidget, workspace: Workspace) -> None:
    """Put a backup in the gallery's place."""
    if backup := file_to_open(parent, "The backup to restore", BACKUP_FILES):
        given = lambda passphrase: _restore(workspace, backup, passphrase)  # noqa: E731
        passphrase_question(parent, "Restore a backup", RESTORE_WORDS, "Restore", given).open()


def _restore(workspace: Workspace, backup: Path, passphrase: str) -> None:
    old, path = workspace.gallery, workspace.gallery.path
    assert path is not None

    def work(progress: Progress) -> Path | None:
        old.close()
        try:
            new, aside = restored(backup, passphrase, path, progress, keep_passphrase=old.has_passphrase)
        except Exception:
            workspace.adopt(Gallery(Database(path, old.database.key)))
            raise
        workspace.adopt(new)
        return aside

    def done(aside: Path | None) -> None:
        lock = " It now opens with the backup's passphrase." * workspace.gallery.has_passphrase
        workspace.tell(f"The backup is restored.{lock} The gallery as it was is kept in {aside}", "warning")

    workspace.gallery_away.emit(True)
    task = workspace.workers.run(work, done, label="Restoring")
    task.at_end(lambda: workspace.gallery_away.emit(False))
    task.at_end(workspace.gallery_changed.emit)
    task.at_end(workspace.prepare)


def ask_passphrase(parent: QWidget, workspace: Workspace) -> None:
    """Lock the gallery with a new passphrase."""
    gallery = workspace.gallery

    def chosen(passphrase: str) -> None:
        workspace.do(
            "Encrypting", lambda each: change_passphrase(gallery, passphrase, each), "The passphrase is changed."
        )

    words = "It will be asked for whenever Trilume starts. Nobody can open the gallery without it."
    passphrase_question(parent, "Choose a new passphrase", words, "Change", chosen, new=True).open()


def ask_retention(parent: QWidget, workspace: Workspace) -> None:
    """Set how long the history is kept."""
    gallery = workspace.gallery

    def ask(now: int) -> None:
        days = number("Keep for", now, 0, MAX_RETENTION_DAYS, " days")

        def answer() -> None:
            kept = int(days.value())
            workspace.change(
                lambda _: gallery.set_retention_days(kept), f"The history is kept for {counted(kept, 'day')}."
            )

        words = "Older events are erased at once. With 0, nothing is logged."
        Question(parent, "How long is the history kept?", words, "Set", answer, [days]).open()

    workspace.workers.run(lambda _: gallery.retention_days(), ask)


def check(workspace: Workspace) -> None:
    """Read the whole gallery, and say whether it is sound."""

    def checked(problems: list[str]) -> None:
        if problems:
            found = f"{counted(len(problems), 'problem')} found; restore a backup."
            workspace.tell("\n".join([found, *problems[:_PROBLEMS_SHOWN]]), "bad")
        else:
            workspace.tell("The gallery is sound.")

    workspace.workers.run(workspace.gallery.check, checked, label="Checking the gallery")
