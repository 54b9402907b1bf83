"""`trilume reconstruct` and `trilume integrate`: surfaces of any object."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from trilume.app.cli import output
from trilume.app.cli.options import PATH, Command, camera_option, reader_options
from trilume.core import InputError, Progress

if TYPE_CHECKING:
    from trilume.app.cli.inputs import Reader
    from trilume.core.reconstruction import Surface


def _surface_options(command: Command) -> Command:
    folder = click.option("-o", "--output", "folder", type=PATH, required=True, metavar="DIR", help="Where to write.")
    mask = click.option("--mask", type=PATH, metavar="IMAGE", help="White where the surface is; found if not given.")
    mesh = click.option("--mesh", type=click.Choice(["ply", "obj", "stl"]), default="ply", help="The mesh's format.")
    return folder(mask(mesh(command)))


@click.command()
@click.argument("path", metavar="CAPTURE", type=PATH)
@_surface_options
@reader_options
def reconstruct(path: Path, folder: Path, mask: Path | None, mesh: str, reader: Reader) -> None:
    """Normals, albedo, depth and a mesh from a capture."""
    from trilume.core.captures import read_mask
    from trilume.core.reconstruction import surface

    _check_folder(folder, path if path.is_dir() else path.parent)
    capture = reader.capture(path)
    inside = read_mask(mask, capture.shape) if mask else None
    _save(path, lambda progress: surface.reconstruct(capture, inside, progress), folder, mesh)


@click.command()
@click.argument("path", metavar="NORMAL_MAP", type=PATH)
@_surface_options
@camera_option
@click.option("--y-down", is_flag=True, help="Green points down in the map, as in DirectX.")
def integrate(path: Path, folder: Path, mask: Path | None, mesh: str, camera: Path | None, y_down: bool) -> None:
    """Depth and a mesh from a normal map: an RGB image or a .npy array."""
    from trilume.core.captures import fitted, read_camera, read_mask
    from trilume.core.reconstruction import read_normal_map, surface_of_normals

    _check_folder(folder, path.parent)
    normals = read_normal_map(path)
    if y_down:
        normals[..., 1] *= -1
    inside = read_mask(mask, normals.shape) if mask else None
    lens = read_camera(camera) if camera else None
    _save(
        path,
        lambda progress: surface_of_normals(normals, inside, lens and fitted(lens, normals.shape), progress),
        folder,
        mesh,
    )


def _check_folder(folder: Path, inputs: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; give a folder for the results")
    if folder.resolve() == inputs.resolve():
        raise InputError(f"{folder}: holds the input, which the results could replace; give another folder")


def _save(source: Path, work: Callable[[Progress], Surface], folder: Path, mesh: str) -> None:
    from trilume.core.reconstruction import save_surface

    try:
        with output.progress_bar("Reconstructing") as progress:
            surface = work(progress)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    with output.progress_bar("Writing") as progress:
        save_surface(surface, folder, mesh, progress)
    output.result(f"Wrote depth, pictures and mesh.{mesh} to {folder}")
