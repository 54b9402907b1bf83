"""Meshes as PLY, OBJ, STL and GLB files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from trilume.core.arrays import Array, unit
from trilume.core.captures.files.writing import replacing, write_atomically
from trilume.core.errors import InputError
from trilume.core.filters import resized
from trilume.core.reconstruction.export.mesh import Mesh, surface_mesh
from trilume.core.reconstruction.export.pictures import albedo_picture
from trilume.core.reconstruction.surface import Surface

MESH_FORMATS = ("ply", "obj", "stl", "glb")
_LONGEST_TEXTURE = 4096
_STL_HEADER_BYTES = 80
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])
_PART = 20_000


def save_mesh(surface: Surface, path: Path | str, solid: bool = False, exaggeration: float = 1) -> None:
    """Write the format that the suffix names; with `solid`, one watertight body with a flat back.

    PLY has the albedo as vertex colours, GLB as a texture, and OBJ as a texture in two files beside it.
    `exaggeration` multiplies the relief, so that a shallow one can be printed.
    """
    path = Path(path)
    kind = path.suffix.lower().removeprefix(".")
    if kind not in MESH_FORMATS:
        raise InputError(f"{path}: a mesh is saved as .ply, .obj, .stl or .glb")
    mesh, note = surface_mesh(surface, solid, exaggeration=exaggeration), f"Trilume, unit: {surface.unit}"
    note += f", relief x{exaggeration:g}" * (exaggeration != 1)
    if kind == "stl":
        _save_stl(mesh, path, note)
        return
    import trimesh

    albedo = surface.albedo if surface.colour is None else surface.colour
    model = trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False)
    if kind == "ply":
        if albedo is not None:
            colours = _rgb(albedo_picture(albedo[mesh.pixels[:, 1], mesh.pixels[:, 0]][None]))[0]
            model.visual = trimesh.visual.ColorVisuals(model, vertex_colors=colours)
        data = trimesh.exchange.ply.export_ply(model).replace(b"\nelement", f"\ncomment {note}\nelement".encode(), 1)
    elif kind == "obj":
        data = _obj(model, albedo if albedo is None else _texture(mesh, albedo), path, note)
    else:
        data = _glb(model, _vertex_normals(mesh), albedo if albedo is None else _texture(mesh, albedo), surface)
    write_atomically(path, data)


def _save_stl(mesh: Mesh, path: Path, note: str) -> None:
    """A part at a time. trimesh would take seven times the file's size in memory."""
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(note.encode().ljust(_STL_HEADER_BYTES) + len(mesh.triangles).to_bytes(4, "little"))
        for _, corners, areas in _parts(mesh):
            facets = np.zeros(len(corners), _STL_FACET)
            facets["normal"], facets["corners"] = unit(areas), corners
            facets.tofile(file)


def _vertex_normals(mesh: Mesh) -> Array:
    sums = np.zeros((3, len(mesh.vertices)), np.float32)
    for triangles, _, areas in _parts(mesh):
        for total, part in zip(sums, unit(areas).T, strict=True):
            np.add.at(total, triangles.ravel(), part.repeat(3))
    return unit(sums.T)


def _parts(mesh: Mesh) -> Iterator[tuple[Array, Array, Array]]:
    """Some triangles, their (triangles, 3, 3) corners, and vectors along their normals."""
    for first in range(0, len(mesh.triangles), _PART):
        corners = mesh.vertices.take(triangles := mesh.triangles[first : first + _PART], 0)
        yield triangles, corners, np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _obj(model: Any, texture: tuple[Array, Image.Image] | None, path: Path, note: str) -> bytes:
    import trimesh

    # OBJ has no way to quote a file's name.
    name = re.sub(r"[^\w.-]", "_", path.stem) + "_material"
    if texture:
        white, black = (255, 255, 255, 255), (0, 0, 0, 255)
        material = trimesh.visual.material.SimpleMaterial(texture[1], white, white, black, name=name)
        model.visual = trimesh.visual.TextureVisuals(texture[0], material)
    text, beside = trimesh.exchange.obj.export_obj(
        model, include_normals=False, return_texture=True, mtl_name=f"{name}.mtl", header=note, digits=6
    )
    for file, data in beside.items():
        write_atomically(path.with_name(file), data)
    return text.encode()


def _glb(model: Any, normals: Array, texture: tuple[Array, Image.Image] | None, surface: Surface) -> bytes:
    import trimesh

    if texture:
        material = trimesh.visual.material.PBRMaterial(
            baseColorTexture=texture[1], metallicFactor=0.0, roughnessFactor=0.8, doubleSided=True
        )
        model.visual = trimesh.visual.TextureVisuals(texture[0], material)
    # glTF is always in metres.
    model.vertices = model.vertices / 1000
    model.vertex_normals = normals
    model.metadata["unit"] = "m" if surface.unit == "mm" else f"1000 {surface.unit}"
    return trimesh.exchange.gltf.export_glb(trimesh.Scene(model), include_normals=True)


def _texture(mesh: Mesh, albedo: Array) -> tuple[Array, Image.Image]:
    """Each vertex's place on the texture, from its bottom left, and the part of the albedo that the mesh covers."""
    first, after = mesh.pixels.min(0), mesh.pixels.max(0) + 1
    picture = _rgb(albedo_picture(albedo[first[1] : after[1], first[0] : after[0]]))
    width, height = np.ceil((after - first) * min(_LONGEST_TEXTURE / (after - first).max(), 1)).astype(int)
    across, down = ((mesh.pixels - first + 0.5) / (after - first)).T
    return np.stack([across, 1 - down], -1), Image.fromarray(resized(picture, (width, height)))


def _rgb(picture: Array) -> Array:
    return picture if picture.ndim == 3 else np.dstack([picture] * 3)
