"""Images at half the size, for solving from coarse to fine."""

import cv2

from trilume.core.arrays import Array


def halved(image: Array) -> Array:
    """The mean of each two by two pixels, rounded up from a half in integers; an odd side repeats its last pixel."""
    rows, columns = image.shape
    if (rows | columns) % 2:
        image = cv2.copyMakeBorder(image, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(image, ((columns + 1) // 2, (rows + 1) // 2), interpolation=cv2.INTER_AREA)
