"""What the default method compares of a sample. Each piece is made, or read, only when it is first needed."""

from abc import ABC, abstractmethod

import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.caching import cached_attribute
from trilume.core.captures.capture import Photo
from trilume.core.captures.shading import light_of
from trilume.core.faces.alignment.frontalise import Face
from trilume.core.faces.checks.framing import are_apart
from trilume.core.faces.detection.from_intensity import Shrunk, detections_in, filling
from trilume.core.faces.examination import Examination
from trilume.core.faces.networks.files import has_models
from trilume.core.faces.networks.sface import EMBEDDING_LENGTH, embedding_of
from trilume.core.recognition.methods.default.features import Features, features_of
from trilume.core.recognition.methods.default.marks import marks_of
from trilume.core.recognition.methods.default.overlay import patch_of
from trilume.core.recognition.methods.default.picture import ProbePicture, albedo_patch
from trilume.core.recognition.methods.default.prior import discriminants
from trilume.core.recognition.methods.default.quality import Defects, defects_of
from trilume.core.recognition.methods.default.signature import NO_SIGNATURE, Signature, signature_of

# Tuned on the yale photos: YuNet's score, and the brightest quarter of the face over the darkest.
_CLEAR_SCORE, _EVEN_LIGHT = 0.9, 2.2
_NO_EMBEDDING = np.zeros(EMBEDDING_LENGTH, np.float32)


class Template(ABC):
    """Of a probe or of an enrolled sample."""

    @property
    @abstractmethod
    def signature(self) -> Signature | None:
        """None for a photo."""

    @property
    @abstractmethod
    def embedding(self) -> Array | None:
        """None without the networks, and for a photo in which they see no face."""

    @property
    @abstractmethod
    def face(self) -> Face | None:
        """The maps on the frontal grid."""

    @property
    @abstractmethod
    def marks(self) -> Array | None:
        """The finest detail of the face's albedo."""

    @property
    @abstractmethod
    def defects(self) -> Defects:
        """What is wrong with the sample."""

    def vector(self, appearance: bool = True) -> Array:
        """All the parts that are compared by their cosine; zeros for those that it lacks."""
        embedding = self.embedding if appearance else None
        return np.concatenate(
            [(self.signature or NO_SIGNATURE).regions, _NO_EMBEDDING if embedding is None else embedding]
        )


class FreshTemplate(Template):
    """Made from an examination that has a face."""

    def __init__(self, examined: Examination) -> None:
        assert examined.face
        # A copy: the examination keeps this template, and a cycle would hold its frames until the next collection.
        self._examined, self._face = examined.detached(), examined.face
        self._embedding: Array | None = None

    @property
    def face(self) -> Face:
        return self._face

    @property
    def is_clear(self) -> bool:
        """Whether YuNet is so sure of a photo's face that its embedding can be trusted."""
        return self._examined.landmark_score > _CLEAR_SCORE

    @cached_attribute
    def is_well_lit(self) -> bool:
        """Whether it is also lit so evenly that the embedding alone ranks people well."""
        middle, (rows, columns) = self._face.albedo[24:96, 20:-20], (36, 32)
        quarters = [middle[r : r + rows, c : c + columns].mean() for r in (0, rows) for c in (0, columns)]
        return self.is_clear and max(quarters) < _EVEN_LIGHT * min(quarters)

    @cached_attribute
    def signature(self) -> Signature | None:
        return signature_of(self._features) if self._features else None

    @cached_attribute
    def defects(self) -> Defects:
        return defects_of(self._examined, self._features)

    @cached_attribute
    def _features(self) -> Features | None:
        return features_of(self._face) if self._face.measured else None

    @property
    def embedding(self) -> Array | None:
        # Faces that YuNet cannot make out all look alike to SFace. None is not kept, as the networks may yet come.
        if self._embedding is None and (self._face.measured or self._examined.landmark_score) and has_models():
            self._embedding = unit(discriminants()["whitening"] @ embedding_of(self._examined.portrait()))
        return self._embedding

    @cached_attribute
    def marks(self) -> Array:
        return marks_of(self._face)

    @cached_attribute
    def picture(self) -> ProbePicture:
        """The face as a picture to lay enrolled faces over, from each pose worth trying."""
        source, found = self._examined.source, self._face.pose
        if not isinstance(source, Photo):
            return ProbePicture([albedo_patch(self._face)])
        light = light_of(source.pixels, source)
        detections = self._examined.detections or detections_in(Shrunk.of(light, source.camera))
        close = [one.pose for one in detections[:2] if one.likeness > detections[0].likeness - 0.1]
        poses = [pose for pose in (*close, filling(found.camera, light.shape)) if not are_apart(pose, found)]
        poses += [found] if self._examined.landmark_score or not poses else []
        return ProbePicture([patch_of(light, pose) for pose in poses])


def template_of(examined: Examination) -> FreshTemplate:
    """The template of an examination that has a face; the same one each time."""
    return examined.derived(FreshTemplate)
