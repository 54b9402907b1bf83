"""The Evaluate page: chooses what `core.evaluation` measures, and shows its report."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QListWidget, QListWidgetItem, QStackedWidget

from trilume.app.window.evaluate.results import Results
from trilume.app.window.page import Page
from trilume.app.window.widgets.controls import button, card, choice, column, counted, label, named, row, tip
from trilume.app.window.widgets.dialogs import folder_to_use
from trilume.app.window.widgets.notes import Placeholder
from trilume.app.window.wording import METHOD_NAMES
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace
from trilume.core.captures import Source
from trilume.core.evaluation import (
    Item,
    Protocol,
    Report,
    evaluate,
    export_report,
    gallery_items,
    item_names,
    studies,
    tree_items,
)
from trilume.core.recognition import METHODS, Settings

_SOURCES = {"gallery": "The gallery", "captures": "A folder of captures…", "photos": "A folder of photos…"}
_ADVICE = "Choose the data, the captures to enrol from and to test on, and the methods. Then press Evaluate."


class _Ticks(QListWidget):
    """Names, each with a check box."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setObjectName("ticks")
        named(self, name).setMinimumHeight(60)

    def offer(self, names: Sequence[str], ticked: Sequence[str]) -> None:
        self.clear()
        for name in names:
            QListWidgetItem(name, self).setCheckState(
                Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
            )

    @property
    def ticked(self) -> tuple[str, ...]:
        items = map(self.item, range(self.count()))
        return tuple(item.text() for item in items if item.checkState() == Qt.CheckState.Checked)


class EvaluatePage(Page):
    """The same figures as `trilume evaluate`."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._items: list[Item] = []
        self._tree: Path | None = None
        self._report: Report | None = None
        self._listing = Latest(workspace.workers)

        self._source = choice("Data", _SOURCES)
        self._source.activated.connect(self._choose_source)
        self._found = label(role="muted", wrap=True)
        self._train, self._test = _Ticks("Enrol from"), _Ticks("Test on")
        self._methods = {method: QCheckBox(method) for method in METHODS}
        methods = QGridLayout()
        for number, (method, box) in enumerate(self._methods.items()):
            box.setToolTip(tip(METHOD_NAMES[method]))
            box.setChecked(method in ("default", "wp"))
            workspace.preferences.keep_checked(f"evaluate/{method}", box)
            methods.addWidget(box, *divmod(number, 2))
        self._sweep = QCheckBox("Sweep the wavelet stage")
        self._run = button("Evaluate", self._evaluate, "primary")
        split = row(
            *(column(label(each.accessibleName(), "muted"), each, spacing=2) for each in (self._train, self._test))
        )
        choices = card(
            *(label("Data", "heading"), self._source, self._found),
            *(label("Split", "heading"), (split, 1)),
            *(label("Methods", "heading"), methods, self._sweep, self._run),
        )
        choices.setFixedWidth(270)

        self.results, self._shown = Results(), QStackedWidget()
        self._waiting = Placeholder("evaluate")
        self._shown.addWidget(self._waiting)
        self._shown.addWidget(self.results)
        self._export = button("Export…", self._save, hint="Save the tables, curves and pictures in a folder")
        self._forget()
        self._set_running(False)
        workspace.gallery_changed.connect(self._follow_gallery)
        tools = (button("File options…", lambda: workspace.choose_reading(self, self._list_items)), self._export)
        body = row(choices, (card(self._shown, margin=10), 1), spacing=12)
        self.lay_out("Evaluate", "Measure how well each method recognises known people.", body, *tools)

    def enter(self) -> None:
        if self._tree is None:
            self._list_items()

    def _choose_source(self) -> None:
        if self._source.currentData() == "gallery":
            self._tree = None
        else:
            self._tree = folder_to_use(self, "The folder that holds one folder for each person")
        if self._tree is None:
            self._source.setCurrentIndex(0)
        self._offer([])
        self._list_items()

    def _list_items(self) -> None:
        tree, photo = self._tree, self._source.currentData() == "photos"
        gallery, reading = self.workspace.gallery, self.workspace.reading
        read: Callable[[Path], Source] = reading.photo if photo else reading.capture
        self._listing.load(
            lambda _: tree_items(tree, photo=photo, read=read) if tree else gallery_items(gallery), self._offer
        )

    def _offer(self, items: list[Item]) -> None:
        names = item_names(items)
        if names != item_names(self._items):
            half = (len(names) + 1) // 2
            self._train.offer(names, names[:half])
            self._test.offer(names, names[half:])
        self._items = items
        self._enable()
        people = counted(len({item.person for item in items}), "person", "people")
        found = f"{self._tree.name}: {people}." if self._tree else f"{people}, their captures numbered as enrolled."
        self._found.setText(found if len(names) > 1 else f"{found} Each needs one input to enrol and one to test.")

    def _evaluate(self) -> None:
        protocol, items = Protocol(self._train.ticked, self._test.ticked), self._items
        methods = [method for method, box in self._methods.items() if box.isChecked()]
        if not (protocol.train and protocol.test and methods):
            self.workspace.tell("Tick at least one input to enrol from, one to test on, and one method.", "warning")
            return
        trials = studies.comparison(protocol, methods, Settings())
        if self._sweep.isChecked():
            trials += studies.stage_sweep(
                protocol, [each for each in methods if each != "default"] or ["wp"], Settings()
            )
        self._forget()
        self._set_running(True)
        task = self.workspace.workers.run(
            lambda progress: evaluate(items, trials, progress), self._show, label="Evaluating"
        )
        task.at_end(lambda: self._set_running(False))

    def _set_running(self, running: bool) -> None:
        self._running = running
        self._waiting.say(*(("Evaluating…",) if running else ("No results yet", _ADVICE)))
        self._enable()

    def _enable(self) -> None:
        self._run.setEnabled(self._train.count() > 1 and not self._running)

    def _show(self, report: Report) -> None:
        self._report = report
        self.results.set(report)
        self._shown.setCurrentWidget(self.results)
        self._export.setEnabled(True)

    def _forget(self) -> None:
        self._report = None
        self._shown.setCurrentWidget(self._waiting)
        self._export.setEnabled(False)

    def _follow_gallery(self) -> None:
        if self._tree is None:  # The report may picture someone who has just been deleted.
            self._forget()

    def _save(self) -> None:
        if (report := self._report) and (folder := folder_to_use(self, "The folder to save the report in")):
            self.workspace.do("Exporting", lambda _: export_report(report, folder), f"Saved the report in {folder}")
