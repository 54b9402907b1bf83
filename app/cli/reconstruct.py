"""`trilume reconstruct` and `trilume integrate`: surfaces of any object."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trilume.app.cli import output
from trilume.app.cli.options import PATH, Command, camera_option, combined, folder_option, reader_options
from trilume.core import InputError, NoLightsError, TrilumeError

if TYPE_CHECKING:
    from trilume.app.cli.inputs import InputReader
    from trilume.calibration import BallLighting
    from trilume.core import Array, Capture
    from trilume.core.reconstruction import Surface


def _numbers_option(name: str, form: str, help_text: str) -> Callable[[Command], Command]:
    def parsed(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[float, ...] | None:
        if text is None:
            return None
        try:
            numbers = tuple(map(float, text.split(",")))
        except ValueError:
            numbers = ()
        if len(numbers) != form.count(",") + 1 or not all(map(math.isfinite, numbers)):
            raise click.BadParameter(f"give {form} as numbers with commas between them, not {text!r}")
        return numbers

    return click.option(name, metavar=form, callback=parsed, help=help_text)


_POSITIVE = click.FloatRange(0, min_open=True)
_SURFACE_OPTIONS = combined(
    folder_option("Where to write."),
    click.option("--mask", type=PATH, metavar="IMAGE", help="White where the surface is; found if not given."),
    _numbers_option("--circle", "X,Y,RADIUS", "Keep only this circle, in pixels from the top left."),
    click.option("--width", type=_POSITIVE, metavar="MM", help="How wide the subject is, for millimetres."),
    _numbers_option("--scale", "X1,Y1,X2,Y2,MM", "Or how far apart two pixels are, such as marks on a ruler."),
    click.option("--level", is_flag=True, help="Take out the tilt, so that a flat subject faces the camera."),
    click.option("--flatten", is_flag=True, help="Take out the broad warp too, and keep only the fine relief."),
    click.option("--mesh", type=click.Choice(["ply", "obj", "stl", "glb"]), default="ply", help="The mesh's format."),
    click.option("--solid", is_flag=True, help="Make the mesh one watertight body with a flat back."),
    click.option(
        "--exaggerate",
        type=click.FloatRange(0, 1000, min_open=True),
        default=1,
        metavar="TIMES",
        help="Multiply the mesh's relief, for printing.",
    ),
    _numbers_option("--relit", "X,Y,Z", "Also write relit.png, under a light in this direction."),
    click.option("--ptm", is_flag=True, help="Also write relightable.ptm, for RTI viewers."),
)


@dataclass(frozen=True)
class _Wishes:
    """The options of both commands. Places are pixels of the files as they are, before any --reduce."""

    mask: Path | None
    circle: tuple[float, float, float] | None
    width: float | None
    scale: tuple[float, float, float, float, float] | None
    level: bool
    flatten: bool
    mesh: str
    solid: bool
    exaggerate: float
    relit: tuple[float, float, float] | None
    ptm: bool

    def __post_init__(self) -> None:
        if self.width and self.scale:
            raise click.UsageError("Give --width or --scale, but not both.")
        if self.relit and self.relit[2] <= 0:
            raise click.UsageError("The light of --relit must be in front of the surface, with Z above 0.")

    def inside(self, shape: tuple[int, ...], reduce: int = 1) -> Array | None:
        from trilume.core import circle_mask, read_mask

        mask = read_mask(self.mask, shape, reduce) if self.mask else None
        if self.circle is None:
            return mask
        circle = circle_mask(shape, *_reduced(self.circle, reduce))
        return circle if mask is None else mask & circle

    def shaped(self, surface: Surface, capture: Capture | None = None, reduce: int = 1) -> Surface:
        import numpy as np

        from trilume.core import flatten, level

        if self.scale:
            ends = (np.reshape(self.scale[:4], (2, 2)) + 0.5) / reduce - 0.5
            ends = capture.camera.undistorted_points(ends) if capture and capture.camera else ends
            surface = surface.with_distance(ends[0], ends[1], self.scale[4])
        surface = surface if self.width is None else surface.with_width(self.width)
        return flatten(surface) if self.flatten else level(surface) if self.level else surface

    def save(self, surface: Surface, folder: Path, capture: Capture | None = None) -> None:
        from trilume.core import save_ptm, save_relit, save_surface
        from trilume.core.workflows import doubt_note, scale_note

        with output.progress_bar("Writing") as progress:
            save_surface(surface, folder, self.mesh, progress, self.solid, self.exaggerate)
            if self.relit:
                save_relit(surface, folder / "relit.png", self.relit)
            if self.ptm:
                save_ptm(surface, folder / "relightable.ptm", capture, progress)
        for note in surface.notes:
            output.note(note)
        output.result(f"Wrote depth, pictures and mesh.{self.mesh} to {folder}")
        output.result(scale_note(surface))
        if doubt := doubt_note(surface):
            output.warn(doubt)


def _surface_options(command: Command) -> Command:
    @wraps(command)
    def with_wishes(**given: Any) -> Any:
        wishes = _Wishes(**{field.name: given.pop(field.name) for field in fields(_Wishes)})
        return command(wishes=wishes, **given)

    return _SURFACE_OPTIONS(with_wishes)


@click.command()
@click.argument("paths", metavar="CAPTURE...", type=PATH, nargs=-1, required=True)
@_surface_options
@click.option("--lights", type=PATH, metavar="FILE", help="An .lp file or a profile, for a folder of bare frames.")
@_numbers_option("--ball", "X,Y,RADIUS", "Where the shiny ball is in bare frames, if it is not found.")
@click.option(
    "--falloff/--no-falloff", default=True, help="Estimate near lamps' falloff on a flat subject (the default)."
)
@click.option("--check/--no-check", default=True, help="Refuse lights or a tone curve that do not fit (the default).")
@click.option(
    "--reduce", type=click.IntRange(1, 64), default=1, metavar="N", help="Read the frames at 1/N of their size."
)
@reader_options
def reconstruct(
    paths: tuple[Path, ...],
    folder: Path,
    wishes: _Wishes,
    lights: Path | None,
    ball: tuple[float, float, float] | None,
    falloff: bool,
    check: bool,
    reduce: int,
    reader: InputReader,
) -> None:
    """Normals, albedo, depth and a mesh from a capture, or from each of several into DIR/NAME.

    A folder with no light file gets its lights from a shiny ball in the frames.
    """
    from trilume import core

    if lights and ball:
        raise click.UsageError("Give --lights or --ball, but not both.")
    places, failed = _places(paths, folder), False
    for path, place in places.items():
        try:
            capture, lighting = _read(path, reader, lights, ball, reduce)
            inside = wishes.inside(capture.shape, reduce)
            with _blamed_on(path), output.progress_bar(f"Reconstructing {path.name}") as progress:
                surface = core.scan(capture, inside, progress=progress, falloff=falloff, check=check)
                surface = wishes.shaped(surface, capture, reduce)
            wishes.save(surface, place, capture)
            if lighting:
                lighting.save(place)
            del capture, lighting, surface  # Or two captures would be in memory at once.
        except (TrilumeError, OSError) as error:
            output.error(error)
            failed = True
    click.get_current_context().exit(output.UNUSABLE if failed else 0)


@click.command()
@click.argument("path", metavar="NORMAL_MAP", type=PATH)
@_surface_options
@camera_option
@click.option("--y-down/--y-up", default=None, help="Which way green points: DirectX or OpenGL. Found if not given.")
def integrate(path: Path, folder: Path, wishes: _Wishes, camera: Path | None, y_down: bool | None) -> None:
    """Depth and a mesh from a normal map: an RGB image or a .npy array."""
    from trilume.core.captures import fitted, read_camera
    from trilume.core.reconstruction import interpret_normal_map, surface_of_normals

    _check_folder(folder, path.parent)
    normals, notes = interpret_normal_map(path, y_down)
    for note in notes:
        output.note(note)
    inside, lens = wishes.inside(normals.shape[:2]), read_camera(camera) if camera else None
    with _blamed_on(path), output.progress_bar("Reconstructing") as progress:
        surface = wishes.shaped(surface_of_normals(normals, inside, lens and fitted(lens, normals.shape), progress))
    wishes.save(surface, folder)


def _read(
    path: Path, reader: InputReader, lights: Path | None, ball: tuple[float, float, float] | None, reduce: int
) -> tuple[Capture, BallLighting | None]:
    if ball is None:
        with suppress(NoLightsError):
            return reader.capture(path, lights, reduce), None
    from trilume.calibration import read_with_ball

    try:
        outline = ball and _reduced(ball, reduce)
        lighting = read_with_ball(path, outline=outline, reduce=reduce, **reader.options)
    except NoLightsError as error:
        raise InputError(
            f"{error}; give the lights in a .lp file or with --lights, or mark the ball with --ball"
        ) from error
    reader.announce(lighting.capture.response.name)
    for note in lighting.notes:
        output.note(note)
    return lighting.capture, lighting


def _reduced(circle: tuple[float, float, float], reduce: int) -> tuple[float, float, float]:
    return (circle[0] + 0.5) / reduce - 0.5, (circle[1] + 0.5) / reduce - 0.5, circle[2] / reduce


def _places(paths: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Each capture's output folder. If two have one name, all keep the part of their paths that tells them apart."""
    whole = {Path(os.path.abspath(path)): path for path in paths}  # noqa: PTH100 (a link keeps its own name)
    homes = [path if path.is_dir() else path.parent for path in whole]
    own = [home if homes.count(home) == 1 else path.with_suffix("") for path, home in zip(whole, homes, strict=True)]
    names = [Path(each.name) for each in own]
    if len({str(name).casefold() for name in names}) < len(names):
        shared = min(sum(map(each.parent.is_relative_to, own[0].parents)) for each in own)
        names = [Path(*each.parts[max(shared, 1) :]) for each in own]
    places = {
        path: folder / name if len(whole) > 1 else folder for path, name in zip(whole.values(), names, strict=True)
    }
    for place in places.values():
        for home in homes:
            _check_folder(place, home)
    return places


def _check_folder(folder: Path, inputs: Path) -> None:
    if folder.resolve() == inputs.resolve():
        raise InputError(f"{folder}: holds the input, which the results could replace; give another folder")


@contextmanager
def _blamed_on(source: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source}: {error}") from error
