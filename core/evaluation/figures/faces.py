"""Figures made of faces: eigenfaces, subbands and confusions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from trilume.core.arrays import Array
from trilume.core.evaluation.figures.canvas import BLUE, ORANGE, panels, short, show
from trilume.core.evaluation.figures.pictures import band_picture, stretched
from trilume.core.evaluation.report import Eigenfaces, ProbeResult, Result
from trilume.core.faces.model.grid import COLUMNS, ROWS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BAND_NAMES = {"LL": "approximation", "LH": "horizontal edges", "HL": "vertical edges", "HH": "diagonal detail"}
CONFUSIONS_SHOWN = 6
_EIGENFACES_SHOWN, _COMPONENTS_PLOTTED = 11, 30
_GAP = 6


def eigenfaces(figure: Figure, learnt: Eigenfaces) -> None:
    """The mean face, the first eigenfaces, and the variance that each explains."""
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=[2, 1])[0]
    faces, shares = learnt.faces[:_EIGENFACES_SHOWN], 100 * learnt.shares[:_COMPONENTS_PLOTTED]
    first, *rest = panels(left, len(faces) + 1, 1.15)
    show(first, stretched(learnt.mean), "Mean face")
    for number, (axes, face) in enumerate(zip(rest, faces, strict=True)):
        show(axes, stretched(face), f"{number + 1}: {shares[number]:.1f}%")
    axes, numbers = right.add_subplot(xlabel="Component", ylabel="Variance (%)", ylim=(0, 102)), np.arange(len(shares))
    axes.bar(numbers + 1, shares, color=BLUE, label="Each")
    axes.plot(numbers + 1, shares.cumsum(), color=ORANGE, marker=".", label="So far")
    axes.locator_params("x", integer=True)
    axes.grid()
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize="small")


def subbands(figure: Figure, bands: Mapping[str, Array]) -> None:
    """The four bands of one stage."""
    for axes, (name, band) in zip(panels(figure, len(bands), 1.1), bands.items(), strict=True):
        show(axes, band_picture(name, band), f"{name}: {BAND_NAMES[name]}")


def confusions(figure: Figure, result: Result) -> None:
    """The worst misses, each beside its own person and the one it was taken for."""
    missed = [probe for probe in result.probes if probe.rank != 1 and probe.item in result.portraits]
    missed = sorted(missed, key=lambda probe: -(probe.rank or 0))[:CONFUSIONS_SHOWN]
    for axes, probe in zip(panels(figure, len(missed), 0.58), missed, strict=True):
        confusion(axes, result, probe)


def confusion(axes: Axes, result: Result, probe: ProbeResult) -> None:
    """One miss."""
    own, blank = probe.item.person, np.zeros((ROWS, COLUMNS), np.uint8)
    faces = [result.portraits.get(key or "", blank) for key in (probe.item, own, probe.first)]
    rgba = [np.dstack([face, face, face, np.full_like(face, 255)]) for face in faces]
    show(axes, np.hstack([np.pad(face, ((0, 0), (_GAP // 2, _GAP // 2), (0, 0))) for face in rgba]))
    captions = [
        f"Probe\n{short(probe.item.name, 14)}",
        f"{f'Is (rank {probe.rank})' if probe.rank else 'Is'}\n{short(own, 14)}",
        f"Taken for\n{short(probe.first or 'nobody', 14)}",
    ]
    for place, caption in enumerate(captions):
        axes.text((place + 0.5) / 3, -0.04, caption, transform=axes.transAxes, ha="center", va="top", fontsize="small")
