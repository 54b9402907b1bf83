"""The numbers of the self-calibration."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    """Tuned on heads p001 to p005 rendered under eight reflectances, on four Yale faces, and on triples of the frames
    of DiLiGenT's ball and cat and of a real grey ball. An error is the standard deviation of a prior.
    """

    pixels: int = 6000
    """The frames are halved until the mask has no more."""
    fewest_pixels: int = 150
    lit: float = 0.7
    """A pixel is used where three frames are this clear of shadow."""
    coarse_rounds: int = 6
    rounds: int = 2
    """At half that size, where rounds are cheap and highlights mild, and then at that size."""
    longest_step: float = 0.15
    settled: float = 0.003
    """A shorter step than this ends the rounds at one size. Less gloss than this needs no rounds at the larger."""

    gain_error: float = 0.012
    unknown_gain_error: float = 0.3
    """Of a lamp's logarithm: where the lamps turn out alike, and at first, where nobody has measured them."""
    turn_error: float = 0.02
    """Of a lamp's direction, in radians."""
    measured: float = 0.33
    """The factor on those errors for calibrated lamps."""
    bounce_error: float = 0.01
    good_spread: float = 0.43
    lobes_apart: float = 0.6
    """Least singular values of the lights' directions. Below the first, a small move of a lamp swings the normals far.
    Below the second the frames' highlights overlap, and the curl of uneven lighting passes for gloss."""

    sharpness: float = 24.0
    lobe_errors: tuple[float, ...] = (0.05, 0.15, 0.25, 0.25, 0.25)
    """Of the heights of `relaxation.LOBES`, in the typical albedo."""
    regions: int = 6
    region_error: float = 0.35
    """The logarithm of gloss varies on a grid of this many regions each way."""

    curl_worth: tuple[float, ...] = (80, 300, 300, 80)
    albedo_worth: tuple[float, ...] = (200, 100, 30, 10)
    frames_worth: float = 600
    """Neighbours err alike, so each kind of residual counts as only this many, for blocks of 1, 2, 4 and 8 pixels."""
    robust: float = 1.5
    """In standard deviations: where a residual counts half."""
    least_curl: float = 1e-3
    least_step: float = 2e-3
    """What is left of curl and of steps in albedo on the best of captures."""


PARAMETERS = Parameters()
