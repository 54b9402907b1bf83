"""A face's appearance as 128 numbers, by SFace (Zhong et al. 2021)."""

import cv2
import numpy as np

from trilume.core.arrays import Array, unit
from trilume.core.faces.networks.files import SFACE, content_of
from trilume.core.filters import resized
from trilume.core.network_pool import NetworkPool

EMBEDDING_LENGTH = 128
SIDE = 112
_FINEST = 8
# Where SFace was trained to find the eyes, the tip of the nose and the corners of the mouth.
LANDMARKS_PX = np.array([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]])

# Not `cv2.FaceRecognizerSF`: this file lists stale graph inputs, on which that class fails.
_POOL = NetworkPool(lambda: content_of(SFACE), cv2.dnn.readNetFromONNX)


def similarity_to_crop(landmarks_px: Array) -> Array:
    """The 2x3 least-squares turn, scale and shift that takes five (column, row) landmarks to their places."""
    seen, wanted = ((points - points.mean(0)) @ np.array([1, 1j]) for points in (landmarks_px, LANDMARKS_PX))
    factor = np.vdot(seen, wanted) / np.vdot(seen, seen)
    turn = np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])
    return np.column_stack([turn, LANDMARKS_PX.mean(0) - turn @ landmarks_px.mean(0)])


def aligned_crop(image: Array, landmarks_px: Array) -> Array:
    """The 112 x 112 view of a face that SFace expects, with the image's channels and type."""
    warp, fineness = similarity_to_crop(landmarks_px), 1
    # A warp only samples, so a large face is cut out at a multiple of the size, and averaged down from there.
    while fineness * np.linalg.norm(warp[0, :2]) < 0.6 and fineness < _FINEST:
        fineness *= 2
    warp = fineness * warp + [0, 0, (fineness - 1) / 2]
    return resized(cv2.warpAffine(image, warp, (fineness * SIDE,) * 2, borderMode=cv2.BORDER_REPLICATE), (SIDE, SIDE))


def embedding_of(crop: Array) -> Array:
    """The unit vector for an aligned 8-bit sRGB crop, grey or RGB."""
    rgb = crop if crop.ndim == 3 else cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB)
    with _POOL.lent() as network:
        network.setInput(cv2.dnn.blobFromImage(rgb), "data")
        return unit(network.forward()[0])
