"""What the package knows of faces before anyone is enrolled."""

from trilume.core.arrays import Array
from trilume.core.faces.model.fitted import fitted_arrays


def discriminants() -> dict[str, Array]:
    """From `scripts/fit_prior.py`: the mean band, each region's LDA, and the embedding's whitening."""
    return fitted_arrays("prior").arrays


def impostors() -> dict[str, Array]:
    """From `scripts/fit_impostors.py`: a few numbers on how strangers score. No template depends on them."""
    return fitted_arrays("impostors").arrays
