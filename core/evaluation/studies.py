"""The trials that make up each study, with the figures that the methods' authors published."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from trilume.core.errors import InputError
from trilume.core.evaluation.protocol import Protocol, Trial
from trilume.core.recognition.settings import PARTS, Settings

# Chen, Tseng and Chen: wavelet PCA on the depth images of 101 people.
EXPERIMENTS = (
    Protocol(("left30", "right30", "up"), ("front", "left15", "right15")),
    Protocol(("left30", "right30", "front"), ("up", "left15", "right15")),
    Protocol(("left30", "right30", "front"), ("left15", "right15")),
)
_ON_DEPTH = {
    "wp": (0.753, 0.772, 0.827),
    "wpn": (0.865, 0.865, 0.931),
    "wpl": (0.832, 0.862, 0.921),
    "wpln": (0.842, 0.888, 0.951),
}
_ON_PHOTOS = {
    "wp": (0.678, 0.689, 0.747),
    "wpn": (0.724, 0.742, 0.791),
    "wpl": (0.787, 0.808, 0.846),
    "wpln": (0.850, 0.861, 0.894),
}
CLASSIFIERS = tuple(_ON_DEPTH)
_WPN_BY_STAGE = {2: 0.703, 3: 0.743, 4: 0.809, 5: 0.865, 6: 0.799}

# Lee, Chen and Lin: weighted subbands on ten people of Yale B.
_SUBSET_EDGES_DEG = (12.5, 25.5, 52, 78)
_TRAINING_LIGHTS = ("010E+00", "025E+00", "035E+15", "070E+00")
_BY_SUBSET = {True: (1, 1, 0.971, 1), False: (1, 1, 0.902, 0.864)}
_BANDS_ON_SUBSET_3 = {"HH": 0.892, "LH": 0.864, "HL": 0.814, "LL": 0.786}


def comparison(protocol: Protocol, methods: Sequence[str], settings: Settings) -> list[Trial]:
    """Several methods under one protocol."""
    return [Trial(method, protocol, replace(settings, method=method)) for method in dict.fromkeys(methods)]


def stage_sweep(protocol: Protocol, methods: Sequence[str], settings: Settings) -> list[Trial]:
    """Each method at wavelet stages 2 to 6."""
    if "default" in methods:
        raise InputError("the method default has no wavelet stage to sweep; choose another")
    return [
        Trial(
            method,
            protocol,
            replace(settings, method=method, stage=stage),
            f"stage {stage}",
            published if method == "wpn" else None,
            open_set=False,
        )
        for method in dict.fromkeys(methods)
        for stage, published in _WPN_BY_STAGE.items()
    ]


def experiments(methods: Sequence[str], settings: Settings) -> list[Trial]:
    """The three published experiments; the wavelet PCA methods run on depth and again on plain pictures."""
    rows: list[tuple[str, Settings, Sequence[float | None]]] = []
    for method in dict.fromkeys(methods):
        chosen = replace(settings, method=method)
        if method in _ON_DEPTH:
            rows.append((f"{method} on depth", chosen, _ON_DEPTH[method]))
            rows.append((f"{method} on photos", replace(chosen, cues="photo"), _ON_PHOTOS[method]))
        else:
            rows.append((method, chosen, [None] * len(EXPERIMENTS)))
    return [
        Trial(name, protocol, chosen, f"experiment {index + 1}", published[index], open_set=chosen.method == "default")
        for name, chosen, published in rows
        for index, protocol in enumerate(EXPERIMENTS)
    ]


def lighting(names: Sequence[str], settings: Settings) -> list[Trial]:
    """`subbands` in its variants and band by band, on photos named as Yale B's are, such as `...A+035E+15`.

    Each subset is trained on two of its own photos, lit from the left and from the right.
    """
    subsets = {name: lighting_subset(name) for name in names}
    settings = replace(settings, method="subbands")
    trials = []
    for subset, light in enumerate(_TRAINING_LIGHTS, 1):
        protocol = Protocol((f"*A+{light}", f"*A-{light}"), tuple(name for name in names if subsets[name] == subset))
        condition = f"subset {subset}"
        for equalise, rates in _BY_SUBSET.items():
            for distance in ("whitened", "printed"):
                name = f"{'equalised' if equalise else 'not equalised'}, {distance}"
                variant = replace(settings, equalise=equalise, distance=distance)
                trials.append(Trial(name, protocol, variant, condition, rates[subset - 1], open_set=False))
        for band, rate in _BANDS_ON_SUBSET_3.items():
            alone, published = replace(settings, band=band), rate if subset == 3 else None
            trials.append(Trial(f"{band} alone", protocol, alone, condition, published, open_set=False))
    return trials


def lighting_subset(name: str) -> int | None:
    """Yale B's subset, 1 to 5, by how far off the camera's axis the light in a photo's name is."""
    found = re.search(r"A([+-]\d+)E([+-]\d+)$", name)
    if not found:
        return None
    azimuth, elevation = (math.radians(int(angle)) for angle in found.groups())
    return 1 + bisect_left(_SUBSET_EDGES_DEG, math.degrees(math.acos(math.cos(azimuth) * math.cos(elevation))))


def ablation(protocol: Protocol, settings: Settings) -> list[Trial]:
    """`default` whole, then with each of its parts switched off in turn."""
    whole = replace(settings, method="default")
    parts = [Trial(f"without {part}", protocol, replace(whole, without=frozenset([part]))) for part in PARTS]
    return [Trial("default", protocol, whole), *parts]
