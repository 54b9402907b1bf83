"""Images at half the size, for solving from coarse to fine."""

import cv2
import numpy as np

from trilume.core.arrays import Array


def halved(images: Array) -> Array:
    """The mean of each two by two pixels of an image, or of a stack. Integers round up; an odd side repeats its end."""
    *stack, rows, columns = images.shape
    if (rows | columns) % 2:
        if stack:
            return np.array([halved(image) for image in images])
        images = cv2.copyMakeBorder(images, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
    tall = images.reshape(-1, images.shape[-1])
    half = cv2.resize(tall, (tall.shape[1] // 2, len(tall) // 2), interpolation=cv2.INTER_AREA)
    return half.reshape(*stack, -1, half.shape[1])
