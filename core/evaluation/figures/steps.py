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
        _line(axes, line, GREEN if line.person == walk.probe.person else GREY, reach)
        axes.set_title(_who(walk, line.person))
    if not walk.by_lines:
        figure.supxlabel("For comparison only: this method's own classifier does not use the lines.", fontsize="small")


def contributions(figure: Figure, walk: Walkthrough) -> None:
    """What each cue added in each region, for the right person and the best other."""
    axes = figure.add_subplot(xlabel="Added to the similarity, in standard deviations of strangers")
    parts = list(dict.fromkeys((c.cue, c.region) for each in walk.explanations.values() for c in each.contributions))
    height, bars, captions = 0.8 / len(walk.explanations), [], []
    for number, (person, explanation) in enumerate(walk.explanations.items()):
        rows = [parts.index((c.cue, c.region)) - 0.4 + (number + 0.5) * height for c in explanation.contributions]
        added = [contribution.added for contribution in explanation.contributions]
        bars.append(axes.barh(rows, added, height, color=GREEN if person == walk.probe.person else GREY))
        axes.bar_label(bars[-1], fmt="%.2f", padding=3, fontsize="small")
        veto = "; not named, as the shapes disagree" if explanation.vetoed else ""
        captions.append(f"{_who(walk, person)}: {sum(added):.1f} in all{veto}")
    axes.set_yticks(range(len(parts)), [f"{cue.capitalize()}: {region}" for cue, region in parts])
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.grid(axis="x")
    figure.legend([each[0] for each in bars], captions, loc="outside lower center", fontsize="small")


def differences(figure: Figure, walk: Walkthrough) -> None:
    """Where the shapes differ, on one fixed scale."""
    maps = {person: each.difference for person, each in walk.explanations.items() if each.difference is not None}
    grid = figure.subplots(1, len(maps), squeeze=False)[0]
    for axes, (person, difference) in zip(grid, maps.items(), strict=True):
        image = axes.imshow(np.where(mean_face().region > 0.3, difference, np.nan), cmap="inferno", vmin=0, vmax=1.5)
        axes.set_title(_who(walk, person))
        axes.set_axis_off()
    words = "Difference in shape; 1 is usual between strangers"
    figure.colorbar(image, ax=grid, location="bottom", shrink=0.6, label=words, extend="max")


def candidates(figure: Figure, walk: Walkthrough) -> None:
    """The probe beside the people who scored best."""
    first, *rest = panels(figure, len(walk.candidates) + 1, 1.4)
    show(first, portrait(walk.face), f"Probe\n{short(walk.probe.label)}")
    for axes, each in zip(rest, walk.candidates, strict=True):
        right = ", right" if each.person == walk.probe.person else ""
        show(axes, portrait(each.face), f"{each.rank}. {short(each.person)}\nscore {each.score:.3g}{right}")


def _who(walk: Walkthrough, person: str) -> str:
    return f"{short(person)}, {'the right person' if person == walk.probe.person else 'the best other'}"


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
