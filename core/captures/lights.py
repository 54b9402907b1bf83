"""The lights of a rig."""

from dataclasses import dataclass, replace

from trilume.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Lights:
    """One row per light. Axes: x right, y up, z towards the camera, origin at the lens."""

    directions: Array
    """Unit vectors from the subject to each light."""
    strengths: Array | None = None
    """Relative brightness, where measured. For lamps with a position: as seen from equal distances."""
    positions_mm: Array | None = None
    """Where near lamps are; without it the lights are distant."""
    flat_field: Array | None = None
    """(lights, rows, columns): a coarse map over the frame of the gain that the rest does not explain."""
    tints: Array | None = None
    """(lights, 3): each light's red, green and blue over its strength, where they are not white."""

    def __len__(self) -> int:
        return len(self.directions)

    def chosen(self, rows: Array | list[int] | slice) -> "Lights":
        """These of the lights, in this order."""
        return replace(self, **{name: array[rows] for name, array in vars(self).items() if array is not None})
