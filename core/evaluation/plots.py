"""A report as figures. They are drawn without pyplot, so any thread may make them and no window opens."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from trilume.core.arrays import Array
from trilume.core.evaluation.report import Report, Result

_TILES_ACROSS = 4
_EIGENFACES_SHOWN = 12


def figures(report: Report) -> Iterator[tuple[str, Figure]]:
    """Each figure that the report has the data for, with a name for its file."""
    yield "cmc", _cmc(report.results)
    if any(result.open_set for result in report.results):
        yield "det", _det(report.results)
    if report.stage_sweep:
        yield "stages", _stages(report.stage_sweep)
    if report.eigenfaces is not None:
        yield "eigenfaces", _tiles({str(k): face for k, face in enumerate(report.eigenfaces[:_EIGENFACES_SHOWN], 1)})
    if report.subbands:
        yield "subbands", _tiles(report.subbands)


def _cmc(results: Sequence[Result]) -> Figure:
    figure, axes = _chart("Cumulative match characteristic", "Rank", "Probes identified (%)")
    for result in results:
        axes.plot(np.arange(len(result.cmc)) + 1, 100 * result.cmc, marker=".", label=result.trial.label)
    _percent_by_count(axes)
    return _with_legend(figure, len(results))


def _det(results: Sequence[Result]) -> Figure:
    figure, axes = _chart("Detection error trade-off", "Strangers accepted, FPIR (%)", "Members missed, FNIR (%)")
    for result in results:
        if result.open_set:
            curve, chosen = result.open_set.det, result.open_set.everyone
            (line,) = axes.step(100 * curve.fpir, 100 * curve.fnir, where="post", label=result.trial.label)
            axes.plot(100 * chosen.fpir.value, 100 * chosen.fnir.value, "o", color=line.get_color(), linestyle="")
    # Logarithmic, but with room for the zeros that small sets give.
    axes.set_xscale("symlog", linthresh=0.1, linscale=0.3)
    axes.set_yscale("symlog", linthresh=0.1, linscale=0.3)
    axes.set(xlim=(-0.03, 110), ylim=(-0.03, 110))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(ScalarFormatter())
    return _with_legend(figure, len(results))


def _stages(sweep: Mapping[str, Mapping[int, float]]) -> Figure:
    figure, axes = _chart("Wavelet stage", "Stage", "Rank-1 (%)")
    for name, rates in sweep.items():
        axes.plot(list(rates), [100 * rate for rate in rates.values()], marker="o", label=name)
    _percent_by_count(axes)
    return _with_legend(figure, len(sweep))


def _tiles(pictures: Mapping[str, Array]) -> Figure:
    rows = -(-len(pictures) // _TILES_ACROSS)
    figure = Figure((8, 2.4 * rows), layout="constrained")
    for index, (title, picture) in enumerate(pictures.items(), 1):
        axes = figure.add_subplot(rows, _TILES_ACROSS, index, title=title)
        axes.imshow(picture, cmap="gray")
        axes.set_axis_off()
    return figure


def _chart(title: str, across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure((9, 5.5), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel=across, ylabel=up)
    styles, colours = zip(*product(["-", "--", ":", "-."], colormaps["tab10"](range(10))), strict=True)
    axes.set_prop_cycle(linestyle=styles, color=colours)
    axes.grid(alpha=0.3)
    return figure, axes


def _percent_by_count(axes: Axes) -> None:
    lowest = min(axes.get_ylim()[0], 95)
    axes.set_ylim(lowest, 100 + (100 - lowest) / 40)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _with_legend(figure: Figure, entries: int) -> Figure:
    figure.legend(loc="outside right upper", fontsize="small" if entries <= 24 else "x-small")
    return figure
