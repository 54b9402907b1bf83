"""How lights are found without a ball, and judged."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LayoutParameters:
    """Judging lights, and filling in what was not measured. Derived from the geometry of ordinary rigs."""

    good_spread: float = 0.15
    least_spread: float = 0.02
    """The directions' least singular value over their greatest. Three lamps 30 degrees off axis give 0.41."""
    least_span: float = 0.12
    """Derived: in radians, a little more than a usual ring of lamps spans when it is typed in centimetres."""
    steep_deg: float = 55
    unequal: float = 3
    distant: float = 0.25
    """Lamps that swing by less than this share of the ball's own swing are distant."""
    least_forward: float = 0.4
    """A lamp further to the side is not pushed out to the plane of the lens."""
    typical_focal: float = 1.3
    """Frame heights, for a view 42 degrees high."""


@dataclass(frozen=True)
class PositionParameters:
    """Locating near lamps. Tuned on the simulated rig."""

    worst_miss_deg: float = 4
    least_doubt_deg: float = 0.2
    worst_range_doubt: float = 0.1
    worst_typed_deg: float = 10


@dataclass(frozen=True)
class FaceParameters:
    """Reading lights off a face. Tuned with `benchmarks/lamps.py` on its tuning half, and on `screen`."""

    most_turn_deg: float = 25
    least_lit: float = 0.25
    most_clipped: float = 0.2
    least_apart_deg: float = 10
    least_likeness: float = 0.25
    worst_departure_mm: float = 8
    lamp_doubt: float = 0.3
    """In radians, and in the logarithm of a strength."""
    loose_pose: float = 0.3
    """In radians: how far a pose is doubted when only strengths and ranges are sought."""
    close_misfit: float = 0.035
    firm_pose: float = 0.03
    loose_shares: float = 0.1
    """Above that misfit, these two errors let the pose decide the tilt."""
    nearness_doubt: float = 0.5
    distant: float = 0.45
    """Of the nearness of lamps level with the lens. A face makes distant lamps seem about 0.35."""
    nearest: float = 2.5
    """Times as near as the plane of the lens."""
    clearly_better: float = 0.7
    """A matte ball shows distant lamps if their misfit is under this share of that of near ones."""
    face_middle_mm: float = 15
    """Derived: how far the middle of a face lies behind the point between its eyes."""
    most_zoom: float = 4
    """A face that seems this many times nearer or farther than stated shows a wrong unit."""


@dataclass(frozen=True)
class FlatFieldParameters:
    """Fitting and judging a card. Tuned on the simulated rig's narrow beams."""

    degree: int = 4
    darkest: float = 0.01
    blemish: float = 0.08
    most_blemished: float = 0.1
    good_range: float = 2
    worst_range: float = 8
    good_agreement: float = 0.1


LAYOUT = LayoutParameters()
POSITION = PositionParameters()
FACE = FaceParameters()
FLAT_FIELD = FlatFieldParameters()
