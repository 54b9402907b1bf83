"""The Collect page."""

from pathlib import Path
from weakref import WeakSet

from PySide6.QtWidgets import QCheckBox

from trilume.app.window.enrol.sitting import Sitting
from trilume.app.window.enrol.slot_strip import SlotStrip
from trilume.app.window.page import Page
from trilume.app.window.widgets.controls import Line, button, card, column, field, form, label, number, panel, row
from trilume.app.window.widgets.dialogs import folder_to_use
from trilume.app.window.widgets.live_view import LiveView
from trilume.app.window.widgets.notes import Note, Tone
from trilume.app.window.widgets.table import Table
from trilume.app.window.wording import explained, sentence
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace
from trilume.core import MAX_NAME_LENGTH, TrilumeError
from trilume.core.devices import FLASH_NOTICE
from trilume.core.evaluation import as_typed, names_in
from trilume.core.faces import Examination
from trilume.core.workflows import (
    MOST_SITTINGS,
    TARGETS,
    DataSet,
    GuidedEnrolment,
    Participant,
    Slot,
    Target,
    agreed,
    needs_cue,
    targets_named,
)

_POSES_HINT = "front, up, left15, right30, down20, or any word, such as smile"


class CollectPage(Page):
    """Each pose is saved as it is taken. Typing a name that is there already goes on where that person stopped."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.data_set: DataSet | None = None
        self.enrolment = GuidedEnrolment()
        self._people: list[Participant] = []
        self._offered: WeakSet[Examination] = WeakSet()
        """The captures that are on disk, or were not fit to be."""
        self._loading, self._loaded, self._problem, self._writes = Latest(workspace.workers), False, "", 0
        self.view, self._strip = LiveView(workspace, for_people=True), SlotStrip()
        self.sitting = Sitting(workspace, self.view, self.enrolment)

        self._folder, self._poses = Line("None chosen", "muted"), field("Poses", _POSES_HINT)
        self._name, self._sitting = field("Name", "Or a code, such as p01"), number("Sitting", 1, 1, MOST_SITTINGS)
        self._agreed = QCheckBox("They agree to their face being kept, not encrypted")
        self._note = field("Note", "Optional, such as a consent form's number")
        self._poor = QCheckBox("Keep poor captures too, marked as such")
        self._name.setMaxLength(MAX_NAME_LENGTH)
        self._poses.setToolTip(_POSES_HINT)
        self._poses.setText(as_typed(list(TARGETS)))
        self._fields = panel(
            column(
                row(label("Data set", "heading"), (self._folder, 1), button("Choose a folder…", self._choose)),
                form(self._poses, self._poor, self._name, self._sitting, self._agreed, self._note),
            )
        )
        self._start, self._next = (
            button("Start", self._begin, "primary", FLASH_NOTICE),
            button("Next person", self._clear),
        )
        self._idle = panel(row((self._start, 1), self._next))
        now = button("Take it now", self.sitting.take_now, hint="Do not wait for the pose to be right")
        self._running = panel(row((now, 1), (button("Stop", self.sitting.stop), 1)))
        self.advice, self.table = Note(), Table("People in the data set")
        self.table.setMinimumHeight(60)
        side = card(self._fields, self.advice, self._idle, self._running, (self.table, 1))
        body = column((row((self.view, 4), (side, 3), spacing=12), 1), self._strip, spacing=12)
        self._evaluate = button("Evaluate it", self._hand_over)
        self.lay_out("Collect", "Record a data set for research, as folders. No one is enrolled.", body, self._evaluate)

        self._name.textChanged.connect(lambda: self._agreed.setChecked(False))  # Each agrees for themselves.
        for changed in self._name.textChanged, self._poses.textChanged, self._sitting.valueChanged:
            changed.connect(self._load)
        self._agreed.toggled.connect(self._show)
        self.table.clicked.connect(lambda index: self._resume(*self.table.rows[index.row()][:2]))
        self.sitting.changed.connect(self._save)
        self._strip.dismissed.connect(lambda slot: self._take([slot]))
        workspace.rig.changed.connect(self._follow_rig)
        last = workspace.preferences.get("collect/folder", "")
        if last and Path(last).is_dir():
            self._open(Path(last))
        self._load()

    def enter(self) -> None:
        self.sitting.watch()
        self._name.setFocus()

    def leave(self) -> None:
        self.sitting.stop()

    def _choose(self) -> None:
        if folder := folder_to_use(self, "An empty folder for a new data set, or one to go on with"):
            self.workspace.preferences.set("collect/folder", str(folder))
            self._open(folder)

    def _open(self, folder: Path) -> None:
        self.data_set, self._people = DataSet(folder), []
        self._folder.setText(folder.name or str(folder))
        try:
            self._poses.setText(as_typed([target.name for target in self.data_set.targets()]))
        except TrilumeError as error:
            self.workspace.complain(error)
        self._poses.setCursorPosition(0)
        self._clear()

    def _clear(self) -> None:
        for line in self._name, self._note:
            line.clear()
        self.view.prompt("")
        self._name.setFocus()
        self._load()

    def _resume(self, name: str, sitting: str) -> None:
        if self._fields.isEnabled():
            self._name.setText(name)
            self._sitting.setValue(int(sitting))

    def _load(self) -> None:
        """Read who is there, and this person's captures of this sitting."""
        data_set, name, sitting = self.data_set, self._name.text().strip(), int(self._sitting.value())
        poses = names_in(self._poses.text())

        def read(_: object) -> tuple[list[Participant], list[Slot]]:
            targets = targets_named(poses)
            if data_set and name:
                return data_set.people(), data_set.slots(data_set.person(name), targets, sitting)
            return data_set.people() if data_set else [], [Slot(target.title, target) for target in targets]

        def loaded(found: tuple[list[Participant], list[Slot]]) -> None:
            (self._people, self.enrolment.slots), self._loaded = found, True
            self._offered.update(slot.examination for slot in self.enrolment.slots if slot.examination)
            self._show()

        def failed(error: Exception) -> None:
            self._problem, self.enrolment.slots = explained(error), []
            self._show()

        self._loaded, self._problem = False, ""
        self._loading.load(read, loaded, failed)
        self._advise()

    @property
    def _targets(self) -> list[Target]:
        return [slot.target for slot in self.enrolment.slots if slot.target]

    def _begin(self) -> None:
        """Take the missing poses, up to one that the person has to get ready for."""
        first, *rest = self.enrolment.missing
        cued = [at for at, slot in enumerate(rest) if slot.target and needs_cue(slot.target)]
        self._take([first, *rest[: min(cued, default=len(rest))]])

    def _take(self, slots: list[Slot]) -> None:
        if not self._obstacle() and self._loaded:
            self.setFocus()
            self.sitting.take(slots)

    def _save(self) -> None:
        for slot in self.enrolment.slots:
            if slot.examination and slot.examination not in self._offered:
                self._offered.add(slot.examination)
                self._keep(slot)
        self._show()

    def _keep(self, slot: Slot) -> None:
        data_set, name, sitting = self.data_set, self._name.text(), int(self._sitting.value())
        targets, consent, poor = self._targets, agreed(self._note.text()), self._poor.isChecked()
        taken = Slot(slot.title, slot.target, examination=slot.examination, refusal=slot.refusal)
        assert data_set

        def write(_: object) -> tuple[str | None, list[Participant]]:
            objection = data_set.keep(data_set.begin(name, targets, consent), sitting, taken, accept_poor=poor)
            return objection, data_set.people()

        def written(outcome: tuple[str | None, list[Participant]]) -> None:
            self._writes -= 1
            objection, self._people = outcome
            if slot.examination is taken.examination:
                slot.refusal = objection
            self._show()

        def failed(error: Exception) -> None:
            self.sitting.stop()
            written((f"It could not be saved. {explained(error)}", self._people))

        self._writes += 1
        self.workspace.workers.run(write, written, failed)

    def _follow_rig(self) -> None:
        if not self.workspace.rig.ready:
            self.sitting.stop()
        self._advise()

    def _show(self) -> None:
        self._strip.set(self.enrolment.slots, self.enrolment.current)
        targets = self._targets
        rows = [
            [person.name, str(sitting), f"{len(targets) - len(person.missing(targets, sitting))} of {len(targets)}"]
            for person in self._people
            for sitting in person.sittings or [1]
        ]
        self.table.set(["Recorded so far", "Sitting", "Poses"], rows)
        self._advise()

    def _obstacle(self) -> str:
        if self.data_set is None:
            return "Choose a folder for the data set."
        if not self._name.text().strip():
            return "Type the person's name, or click one below to go on with them."
        if not self._agreed.isChecked():
            return "Ask whether they agree, and tick the box."
        return "" if self.workspace.rig.ready else "Connect a calibrated rig."

    def _advise(self) -> None:
        running, missing, obstacle = self.enrolment.current is not None, self.enrolment.missing, self._obstacle()
        busy = running or self._writes > 0
        self._idle.setVisible(not running)
        self._running.setVisible(running)
        for widget in self._fields, self._next:
            widget.setEnabled(not busy)
        self._start.setEnabled(self._loaded and bool(missing) and not (obstacle or busy))
        self._evaluate.setEnabled(any(person.captures for person in self._people) and not busy)
        self.advice.say(*self._advice(running, missing, obstacle))

    def _advice(self, running: bool, missing: list[Slot], obstacle: str) -> tuple[str, Tone]:
        if self._problem:
            return self._problem, "bad"
        if running or self._writes:
            return "Each pose is saved once the dot is in the ring and the head is still.", "info"
        if refused := [slot for slot in missing if slot.refusal]:
            return "\n".join(f"{slot.title}: {sentence(slot.refusal or '')}" for slot in refused[:2]), "warning"
        if self._loaded and not missing:
            return (
                f"Every pose of sitting {self._sitting.value():.0f} is saved for {self._name.text().strip()}.",
                "good",
            )
        if obstacle or not missing:
            return obstacle or "Reading the data set…", "info"
        target = missing[0].target
        cue = f"Get them ready for {target.name}" if target and needs_cue(target) else "Seat them at the rig"
        return f"{cue} and press Start. {FLASH_NOTICE}", "info"

    def _hand_over(self) -> None:
        self.workspace.tree_to_evaluate = self.data_set.folder if self.data_set else None
        self.workspace.page_wanted.emit("Evaluate")
