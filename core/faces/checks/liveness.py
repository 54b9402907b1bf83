"""Tell a face from a picture of one.

A print is flat or bent one way, so it lacks the relief of nose, eyes and lips, both across and down. A screen shines
by itself and does not answer the lamps. A sculpted mask has both, and is not caught.
`scripts/fit_gates.py` fits both boundaries.
"""

import numpy as np

from trilume.core.arrays import Array
from trilume.core.captures.capture import Capture
from trilume.core.captures.quality import answers_lamps
from trilume.core.faces.alignment.pose import Pose
from trilume.core.faces.detection.relief import Relief
from trilume.core.faces.face_surface import plain_relief
from trilume.core.faces.model.fitted import log_odds


def is_live(relief: Relief) -> bool:
    """Whether the network's normals have the shape of a face, and not that of a print or of anything else."""
    return log_odds("gates", "live", relief.evidence) > 0


def signs_of_flatness(capture: Capture, seen: Pose, relief: Relief) -> Array:
    """The evidence of the network's `relief`, and that of least squares where the face is `seen`."""
    return np.append(relief.evidence, plain_relief(capture, seen).evidence)


def spoof_reason(capture: Capture, seen: Pose, relief: Relief) -> str | None:
    """Why what is `seen` as a face is only a picture of one, or None if that cannot be said."""
    if not answers_lamps(capture, seen.box):
        return "The face does not answer the lamps, like a picture on a screen."
    if log_odds("gates", "flat", signs_of_flatness(capture, seen, relief)) > 0:
        return "The face is flat, like a printed photo."
    return None
