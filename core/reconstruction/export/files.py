"""Surfaces as files."""

from pathlib import Path

import numpy as np

from trilume.core.captures.files.images import write_image
from trilume.core.captures.files.writing import replacing
from trilume.core.errors import InputError
from trilume.core.progress import Progress, silent
from trilume.core.reconstruction.export.mesh import mesh_of
from trilume.core.reconstruction.export.pictures import albedo_picture, depth_picture, normal_picture, relief
from trilume.core.reconstruction.surface import Surface

MESH_FORMATS = ("ply", "obj", "stl")
MESH_VERTICES = 1_000_000
"""A surface with more pixels than this is meshed on every second, third or further one."""


def save_surface(surface: Surface, folder: Path | str, mesh: str = "ply", progress: Progress = silent) -> None:
    """Write the maps as `.npy` arrays and as pictures, a shaded relief, and the mesh in the format `mesh`."""
    folder = Path(folder)
    arrays = {"depth": surface.depth}
    if surface.albedo is not None:
        arrays |= {"normals": surface.normals, "albedo": surface.albedo, "confidence": surface.confidence}
    save_mesh(surface, folder / f"mesh.{mesh}")
    progress(1, 3)
    for name, array in arrays.items():
        with replacing(folder / f"{name}.npy") as draft, draft.open("wb") as file:
            np.save(file, array)
    progress(2, 3)
    write_image(folder / "normals.png", normal_picture(surface.normals))
    write_image(folder / "depth.png", depth_picture(surface.depth))
    write_image(folder / "relief.png", relief(surface.normals))
    if surface.albedo is not None:
        write_image(folder / "albedo.png", albedo_picture(surface.albedo))
    progress(3, 3)


def save_mesh(surface: Surface, path: Path | str) -> None:
    """Write a PLY, OBJ or STL file, as the suffix says. The first two carry the albedo as vertex colours."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in MESH_FORMATS:
        raise InputError(f"{path}: a mesh is saved as .ply, .obj or .stl")
    import trimesh

    step = max(int(np.ceil(np.sqrt(np.isfinite(surface.depth).sum() / MESH_VERTICES))), 1)
    colours = None
    if surface.albedo is not None:
        grey = albedo_picture(surface.albedo[::step, ::step])[np.isfinite(surface.depth[::step, ::step])]
        colours = np.stack([grey] * 3, -1)
    mesh = trimesh.Trimesh(*mesh_of(surface.depth, surface.camera, step), vertex_colors=colours, process=False)
    with replacing(path) as draft, draft.open("wb") as file:
        mesh.export(file, file_type=kind)
