"""See the method: one probe, step by step."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from trilume.app.window.evaluate.charts import ChartView
from trilume.app.window.widgets.controls import choice, column, named, refill, row
from trilume.app.window.widgets.notes import Placeholder
from trilume.app.window.wording import explained
from trilume.app.window.workers import Latest, Workers
from trilume.core.evaluation import Bench, Item, Result, Walkthrough, walk_through, walkthrough_charts


class Steps(QWidget):
    """It works only while it can be seen."""

    def __init__(self, workers: Workers) -> None:
        super().__init__()
        self.bench: Bench | None = None
        self._result: Result | None = None
        self._stale, self._walking = False, Latest(workers)
        self._probe, self._bar = choice("Probe", {}), named(QTabBar(), "Steps")
        self.view, self._waiting, self._shown = ChartView("Step", workers), Placeholder("evaluate"), QStackedWidget()
        self._shown.addWidget(self._waiting)
        self._shown.addWidget(self.view)
        self._bar.setExpanding(False)
        self.tools = row((self._probe, 2))
        self.setLayout(column(self.tools, self._bar, (self._shown, 1), spacing=6))
        self._probe.currentIndexChanged.connect(self._walk)
        self._bar.currentChanged.connect(self.view.list.setCurrentIndex)

    @property
    def probe(self) -> Item | None:
        """The one being followed."""
        return self._result.probes[self._probe.currentIndex()].item if self._result else None

    def set(self, result: Result) -> None:
        """Another trial, with the same probe if it has that one."""
        before, self._result = self.probe, result
        items = [probe.item for probe in result.probes]
        captions = [each.item.label + ("" if each.rank == 1 else " (missed)") for each in result.probes]
        refill(self._probe, dict(enumerate(captions)), items.index(before) if before in items else 0)
        self._walk()

    def follow(self, item: Item) -> None:
        """Another probe of the trial."""
        assert self._result
        self._probe.setCurrentIndex([probe.item for probe in self._result.probes].index(item))

    def forget(self) -> None:
        """Let go of every face."""
        self.bench = self._result = None
        self._walking.drop()
        self.view.set([])

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._walk()

    def _walk(self) -> None:
        bench, result, probe = self.bench, self._result, self.probe
        self._stale = not self.isVisible()
        self._walking.drop()
        self._waiting.say("Following the probe…")
        self._shown.setCurrentWidget(self._waiting)
        if bench and result and probe and not self._stale:
            self._walking.load(
                lambda progress: walk_through(bench, result.trial, probe, progress),
                self._show,
                lambda error: self._waiting.say("Nothing to follow", explained(error)),
            )

    def _show(self, walk: Walkthrough) -> None:
        charts = walkthrough_charts(walk)
        self.view.set(charts)
        self._bar.blockSignals(True)
        while self._bar.count():
            self._bar.removeTab(0)
        for chart in charts:
            self._bar.addTab(chart.title)
        self._bar.setCurrentIndex(self.view.list.currentIndex())
        self._bar.blockSignals(False)
        self._shown.setCurrentWidget(self.view)
