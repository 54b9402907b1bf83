"""The steps of a walk-through."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from trilume.core.evaluation.figures.canvas import BLUE, GREEN, GREY, ORANGE, panels, short, show
from trilume.core.evaluation.figures.faces import BAND_NAMES
from trilume.core.evaluation.figures.pictures import band_picture, portrait, stretched
from trilume.core.faces.model.grid import mean_face
from trilume.core.reconstruction.export.pictures import albedo_picture, normal_picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from trilume.core.evaluation.walkthrough import FeatureLine, Walkthrough


def capture(figure: Figure, walk: Walkthrough) -> None:
    """The frames, and the maps that they give on the frontal grid."""
    face, inside = walk.face, np.minimum(4 * mean_face().region, 1)
    # One exposure for all the frames, since their differences are what shows the shape.
    frames = albedo_picture(np.array(walk.frames))
    tiles = {f"Light {number}" if face.measured else "Photo": frame for number, frame in enumerate(frames, 1)}
    if face.measured:
        tiles["Normals, turned to the front"] = (normal_picture(face.normals) * inside[..., None]).astype(np.uint8)
        height_mm = face.depth_mm[inside > 0.5].max() - face.depth_mm
        tiles["Depth, lighter where nearer"] = (stretched(height_mm.clip(0) * (inside > 0.5)) * inside).astype(np.uint8)
    tiles["Albedo" if face.measured else "Turned to the front"] = (albedo_picture(face.albedo) * inside).astype(
        np.uint8
    )
    for axes, (title, picture) in zip(panels(figure, len(tiles), 1.25), tiles.items(), strict=True):
        show(axes, picture, title)


def stages(figure: Figure, walk: Walkthrough) -> None:
    """Each stage splits the approximation before it into four bands of half the size."""
    grid = figure.subplots(len(BAND_NAMES), len(walk.stages), squeeze=False)
    for stage, (column, bands) in enumerate(zip(grid.T, walk.stages, strict=True), 1):
        for axes, (name, band) in zip(column, bands.items(), strict=True):
            size = "{} by {}".format(*band.shape)
            show(axes, band_picture(name, band), f"Stage {stage}: {size}" if name == "LL" else "", smooth=False)
    for axes, (name, words) in zip(grid[:, 0], BAND_NAMES.items(), strict=True):
        axes.text(-0.08, 0.5, f"{name}\n{words}", transform=axes.transAxes, ha="right", va="center", fontsize="small")


def lines(figure: Figure, walk: Walkthrough) -> None:
    """The probe and its foot on each nearest line, to one scale. Lengths and angles are true."""
    grid = panels(figure, len(walk.lines), 0.9, sharex=True, sharey=True)
    reach = max(max(line.distance, np.ptp([0, line.length, line.foot])) for line in walk.lines) or 1
    for axes, line in zip(grid, walk.lines, strict=True):
        own = line.person == walk.probe.person
        _line(axes, line, GREEN if own else GREY, reach)
        axes.set_title(f"{short(line.person)}, {'the right person' if own else 'the best other'}")
    if not walk.by_lines:
        figure.supxlabel("For comparison only: this method's own classifier does not use the lines.", fontsize="small")


def candidates(figure: Figure, walk: Walkthrough) -> None:
    """The probe beside the people who scored best."""
    first, *rest = panels(figure, len(walk.candidates) + 1, 1.4)
    show(first, portrait(walk.face), f"Probe\n{short(walk.probe.label)}")
    for axes, each in zip(rest, walk.candidates, strict=True):
        right = ", right" if each.person == walk.probe.person else ""
        show(axes, portrait(each.face), f"{each.rank}. {short(each.person)}\nscore {each.score:.3g}{right}")


def _line(axes: Axes, line: FeatureLine, colour: str, reach: float) -> None:
    middle = (min(0, line.foot) + max(line.length, line.foot)) / 2
    ends, foot = np.array([0, line.length]) - middle, line.foot - middle
    if line.length:
        axes.axhline(0, color=colour, linewidth=1, linestyle="--")
    axes.plot(ends, [0, 0], "o-", color=colour, linewidth=2.5, markersize=8)
    axes.plot([foot, foot], [0, line.distance], color=BLUE, linestyle=":")
    axes.plot(foot, line.distance, "o", color=BLUE, markersize=9)
    axes.plot(foot, 0, "X", color=ORANGE, markersize=9)
    for words, at, offset, side in [
        (short(line.ends[0], 16), (ends[0], 0), (4, -16), "right" if line.length else "center"),
        (short(line.ends[1], 16) if line.length else "", (ends[1], 0), (-4, -16), "left"),
        ("probe", (foot, line.distance), (0, 9), "center"),
        ("foot", (foot, 0), (-7, 6), "right"),
        (f"distance {line.distance:.2f}", (foot, line.distance / 2), (7, 2), "left"),
    ]:
        axes.annotate(words, at, offset, textcoords="offset points", ha=side)
    axes.set(xlim=(-0.75 * reach, 0.75 * reach), ylim=(-0.15 * reach, 1.15 * reach), aspect=1)
    axes.set_axis_off()
