"""`trilume reconstruct` and `trilume integrate`: surfaces of any object."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import output
from trilume.app.cli.options import PATH, Command, camera_option, folder_option, reader_options
from trilume.core import InputError, Progress

if TYPE_CHECKING:
    from trilume.app.cli.inputs import InputReader
    from trilume.core.reconstruction import Surface


def _surface_options(command: Command) -> Command:
    folder = folder_option("Where to write.")
    mask = click.option("--mask", type=PATH, metavar="IMAGE", help="White where the surface is; found if not given.")
    formats = click.Choice(["ply", "obj", "stl", "glb"])
    mesh = click.option("--mesh", type=formats, default="ply", help="The mesh's format.")
    solid = click.option("--solid", is_flag=True, help="Make the mesh one watertight body with a flat back.")
    millimetres = click.FloatRange(0, min_open=True)
    width = click.option("--width", type=millimetres, metavar="MM", help="How wide the surface is, for millimetres.")
    return folder(mask(mesh(solid(width(command)))))


@click.command()
@click.argument("path", metavar="CAPTURE", type=PATH)
@_surface_options
@click.option("--lights", type=PATH, metavar="FILE", help="An .lp file or a profile, for a folder of bare frames.")
@reader_options
def reconstruct(
    path: Path,
    folder: Path,
    mask: Path | None,
    mesh: str,
    solid: bool,
    width: float | None,
    lights: Path | None,
    reader: InputReader,
) -> None:
    """Normals, albedo, depth and a mesh from a capture."""
    from trilume.core.captures import read_mask
    from trilume.core.workflows import scan

    _check_folder(folder, path if path.is_dir() else path.parent)
    capture = reader.capture(path, lights)
    inside = read_mask(mask, capture.shape) if mask else None
    surface = _made(path, lambda progress: scan(capture, inside, width, progress))
    _save(surface, folder, mesh, solid)


@click.command()
@click.argument("path", metavar="NORMAL_MAP", type=PATH)
@_surface_options
@camera_option
@click.option("--y-down/--y-up", default=None, help="Which way green points: DirectX or OpenGL. Found if not given.")
def integrate(
    path: Path,
    folder: Path,
    mask: Path | None,
    mesh: str,
    solid: bool,
    width: float | None,
    camera: Path | None,
    y_down: bool | None,
) -> None:
    """Depth and a mesh from a normal map: an RGB image or a .npy array."""
    from trilume.core.captures import fitted, read_camera, read_mask
    from trilume.core.reconstruction import interpret_normal_map, surface_of_normals

    _check_folder(folder, path.parent)
    normals, notes = interpret_normal_map(path, y_down)
    for note in notes:
        output.note(note)
    inside = read_mask(mask, normals.shape) if mask else None
    lens = read_camera(camera) if camera else None
    lens = lens and fitted(lens, normals.shape)
    surface = _made(path, lambda progress: surface_of_normals(normals, inside, lens, progress))
    _save(surface if width is None else surface.with_width(width), folder, mesh, solid)


def _check_folder(folder: Path, inputs: Path) -> None:
    if folder.resolve() == inputs.resolve():
        raise InputError(f"{folder}: holds the input, which the results could replace; give another folder")


def _made(source: Path, work: Callable[[Progress], Surface]) -> Surface:
    try:
        with output.progress_bar("Reconstructing") as progress:
            return work(progress)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def _save(surface: Surface, folder: Path, mesh: str, solid: bool) -> None:
    from trilume.core.reconstruction import save_surface
    from trilume.core.workflows import doubt_note, scale_note

    with output.progress_bar("Writing") as progress:
        save_surface(surface, folder, mesh, progress, solid)
    output.result(f"Wrote depth, pictures and mesh.{mesh} to {folder}")
    output.result(scale_note(surface))
    if doubt := doubt_note(surface):
        output.note(f"Warning: {doubt}")
