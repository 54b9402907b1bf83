"""An evaluation's report, as tables, curves and pictures."""

import numpy as np
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from trilume.app.window.widgets.controls import column, label, named, panel, row
from trilume.app.window.widgets.notes import Placeholder
from trilume.app.window.widgets.plots import Plot
from trilume.app.window.widgets.table import Table
from trilume.app.window.widgets.tiles import Tiles
from trilume.core import Array
from trilume.core.evaluation import Report, tables

_EIGENFACES_SHOWN = 12
_LOWEST_PERCENT = 0.1
_PERCENT_TICKS = [[(np.log10(_LOWEST_PERCENT), f"≤ {_LOWEST_PERCENT}"), (0, "1"), (1, "10"), (2, "100")]]


class _Optional(QStackedWidget):
    """Some content, or the reason why there is none."""

    def __init__(self, content: QWidget, title: str, advice: str) -> None:
        super().__init__()
        self.addWidget(Placeholder("evaluate", title, advice))
        self.addWidget(content)

    def has(self, content: object) -> None:
        self.setCurrentIndex(int(bool(content)))


class Results(QTabWidget):
    """One tab for each part of a `Report`."""

    def __init__(self) -> None:
        super().__init__()
        named(self, "Results")
        self.summary, self._albedo = Table("Results by trial"), Table("Errors by skin albedo")
        self._confusions, self._problems = Table("Confusions"), Table("Problems")
        self.cmc = Plot("Cumulative match characteristic", "Rank", "Probes identified (%)", (-10, -10))
        self.det = Plot("Detection error trade-off", "Strangers accepted (%)", "Members missed (%)", (-10, 10))
        self.sweep = Plot("Wavelet stage sweep", "Wavelet stage", "Rank-1 (%)", (-10, -10))
        for side in "bottom", "left":
            self.det.getAxis(side).setTicks(_PERCENT_TICKS)
        self._eigenfaces, self._subbands = Tiles(), Tiles()
        self._optional = {
            "Confusions": _Optional(self._confusions, "No confusions", "Every probe ranked its own person first."),
            "Stages": _Optional(self.sweep, "No sweep", "Tick “Sweep the wavelet stage” and evaluate again."),
            "Eigenfaces": _Optional(self._eigenfaces, "No eigenfaces", "Tick wp, wpn, wpl or wpln and evaluate again."),
            "Subbands": _Optional(self._subbands, "No subbands", "No face was found in the enrolled inputs."),
            "Problems": _Optional(self._problems, "No problems", "Every input was read and every trial ran."),
        }
        by_albedo = label("The darkest and the lightest third of the people", "heading")
        self.addTab(panel(column((self.summary, 3), by_albedo, (self._albedo, 2), margin=4)), "Table")
        curves = [column(label(plot.accessibleName(), "heading"), plot) for plot in (self.cmc, self.det)]
        self.addTab(panel(row(*((each, 1) for each in curves), margin=8, spacing=16)), "CMC and DET")
        for name, tab in self._optional.items():
            tab.setContentsMargins(0, 10, 0, 0)
            self.addTab(tab, name)

    def set(self, report: Report) -> None:
        """Show another report."""
        for view, (header, *rows) in (
            (self.summary, tables.summary_table(report)),
            (self._albedo, tables.albedo_table(report)),
            (self._confusions, tables.confusion_table(report)),
        ):
            view.set([_on_two_lines(name) for name in header], rows)
        self._problems.set(["What could not be used"], [[problem] for problem in report.problems])
        faces: Array = np.empty(0) if report.eigenfaces is None else report.eigenfaces[:_EIGENFACES_SHOWN]
        self._eigenfaces.set({f"Component {number}": _stretched(face) for number, face in enumerate(faces, 1)})
        self._subbands.set({name: _stretched(band) for name, band in report.subbands.items()})
        self._plot(report)
        contents = self._confusions.rows, report.stage_sweep, len(faces), report.subbands, report.problems
        for tab, content in zip(self._optional.values(), contents, strict=True):
            tab.has(content)
        self.setTabText(self.count() - 1, f"Problems ({len(report.problems)})" if report.problems else "Problems")

    def _plot(self, report: Report) -> None:
        for plot in self.cmc, self.det, self.sweep:
            plot.clear()
        for result in report.results:
            if result.trial.settings.stage is not None:
                continue
            self.cmc.curve(np.arange(len(result.cmc)) + 1, 100 * result.cmc, result.trial.label)
            rates = (result.open_set.det.fpir, result.open_set.det.fnir) if result.open_set else ([], [])
            x, y = (np.log10(np.maximum(100 * np.asarray(rate), _LOWEST_PERCENT)) for rate in rates)
            self.det.curve(x, y, result.trial.label, marked=False)
        for name, by_stage in report.stage_sweep.items():
            self.sweep.curve(np.array(list(by_stage)), 100 * np.array(list(by_stage.values())), name)
        span = np.log10(_LOWEST_PERCENT) - 0.1, 2.1
        self.det.setRange(xRange=span, yRange=span)
        for plot in self.cmc, self.sweep:
            plot.getAxis("bottom").setTickSpacing(levels=[(5, 0), (1, 0)])
            plot.getViewBox().setLimits(yMax=100.6, yMin=-2, minYRange=10)
            plot.enableAutoRange()


def _stretched(values: Array) -> Array:
    # A detail band is all but flat beside the values at its border.
    return np.interp(values, np.nanpercentile(values, [4, 96]), [0, 255]).round().astype(np.uint8)


def _on_two_lines(heading: str) -> str:
    spaces = [place for place, letter in enumerate(heading) if letter == " "]
    if len(heading) < 10 or not spaces:
        return heading
    middle = min(spaces, key=lambda place: abs(place - len(heading) / 2))
    return f"{heading[:middle]}\n{heading[middle + 1 :]}"
