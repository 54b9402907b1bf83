"""What the gallery caches for each sample. All of it can be made again from the stored frames."""

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.camera import Camera
from trilume.core.captures.files.images import encoded
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.examination import Examination
from trilume.core.faces.model.grid import COLUMNS, ROWS, mean_face
from trilume.core.gallery.records import NewSample
from trilume.core.recognition.methods.default.picture import picture_key
from trilume.core.recognition.methods.default.prior import prior
from trilume.core.recognition.methods.default.signature import key_of
from trilume.core.reconstruction.export.pictures import albedo_picture, relief

# Raise this with any change to how a face is found, measured or described; galleries then rebuild their templates.
_METHOD_VERSION = 1
_PORTRAIT_LIGHT = (-0.3, 0.35, 0.89)
CORE = ("key", "picture key", "signature", "face")
"""What every sample has. A template is empty where it does not apply."""


def kind(name: str) -> str:
    """What a template is stored under: only this very method and model can read it."""
    return f"{name}/{_METHOD_VERSION}-{prior().fingerprint}"


def is_current(stored_kind: str) -> bool:
    """Whether templates of this kind were made by this method and model."""
    return stored_kind == kind(stored_kind.rpartition("/")[0])


def packed(values: Array) -> bytes:
    """Half precision is ample for templates."""
    return values.astype("<f2").tobytes()


def unpacked(template: bytes) -> Array:
    """The flat float32 values."""
    return np.frombuffer(template, "<f2").astype(np.float32)


def templates_of(examined: Examination) -> dict[str, bytes]:
    """The core templates by kind."""
    face, made = examined.face, dict.fromkeys(CORE, b"")
    if face:
        made |= {"picture key": packed(picture_key(face)), "face": _packed_face(face)}
    if examined.live:
        made |= {"key": packed(key_of(examined.signature)), "signature": packed(examined.signature)}
    return {kind(name): template for name, template in made.items()}


def sample_of(examined: Examination, poor: str | None) -> NewSample:
    """What the gallery stores of an examined capture or photo that has a face."""
    assert examined.face
    face = examined.face
    picture = relief(face.normals, _PORTRAIT_LIGHT, face.albedo) if face.measured else albedo_picture(face.albedo)
    thumbnail = (picture * np.minimum(4 * mean_face().region, 1)).astype(np.uint8)
    return NewSample(examined.source, templates_of(examined), encoded(thumbnail), poor)


def _packed_face(face: Face) -> bytes:
    pose = face.pose
    header = np.concatenate([pose.rotation.ravel(), pose.position_mm, pose.camera.matrix.ravel(), [face.measured]])
    return header.astype("<f8").tobytes() + packed(
        np.dstack([face.normals, face.albedo, face.depth_mm, face.confidence])
    )


def unpacked_face(template: bytes) -> Face:
    """The face in a `face` template."""
    header = np.frombuffer(template, "<f8", 22).copy()
    maps = unpacked(template[header.nbytes :]).reshape(ROWS, COLUMNS, 6)
    pose = Pose(header[:9].reshape(3, 3), header[9:12], Camera(header[12:21].reshape(3, 3)))
    albedo, depth_mm, confidence = np.moveaxis(maps[..., 3:], -1, 0).copy()
    return Face(pose, maps[..., :3].copy(), albedo, depth_mm, confidence, bool(header[21]))
