"""What a face does: blends of the model's moves, and the folds that they bring."""

import numpy as np

from trilume.core.arrays import Array
from trilume.core.devices.simulated.people.canvas import Patch, bell, ramp
from trilume.core.devices.simulated.people.model import head_model

# The least and the most of each move. A name without a side stands for both.
_RECIPES: dict[str, dict[str, tuple[float, float]]] = {
    "calm": {},
    "everyday": {},
    "smile": {"mouthSmile": (0.45, 0.9), "cheekRaiser": (0.1, 0.5), "mouthDimple": (0, 0.3), "eyeSquint": (0, 0.4)},
    "grin": {
        "mouthSmile": (0.75, 1.15),
        "cheekRaiser": (0.25, 0.7),
        "cheekSquint": (0.15, 0.6),
        "eyeSquint": (0.1, 0.7),
        "jawOpen": (0.04, 0.25),
        "mouthUpperUp": (0.2, 0.55),
        "mouthLowerDown": (0.2, 0.8),
        "mouthStretch": (0, 0.25),
        "browOuterUp": (0, 0.25),
    },
    "frown": {
        "browDown": (0.6, 1.15),
        "mouthFrown": (0.1, 1),
        "noseSneer": (0, 0.45),
        "eyeSquint": (0.1, 0.7),
        "mouthPress": (0, 0.6),
        "mouthShrugLower": (0, 0.5),
    },
    "talk": {
        "jawOpen": (0.12, 0.55),
        "mouthFunnel": (-0.3, 0.6),
        "mouthPucker": (-0.4, 0.5),
        "mouthLowerDown": (0, 0.5),
        "mouthUpperUp": (0, 0.3),
        "mouthStretch": (-0.3, 0.4),
        "browInnerUp": (-0.3, 0.4),
    },
    "blink": {"eyeBlink": (0.85, 1.05), "browDown": (0, 0.2)},
    "squint": {
        "eyeSquint": (0.7, 1.1),
        "cheekSquint": (0.3, 0.9),
        "eyeBlink": (0.1, 0.35),
        "browDown": (0.2, 0.7),
        "noseSneer": (0, 0.3),
    },
    "raised brows": {
        "browInnerUp": (0.5, 1.1),
        "browOuterUp": (0.5, 1.1),
        "eyeWide": (0.1, 0.9),
        "jawOpen": (-0.2, 0.2),
    },
    "mixed": {},
}
EXPRESSIONS = tuple(_RECIPES)
"""`calm` moves nothing; `everyday` is a resting face that is never quite the same; `mixed` draws on every move."""

_CHEEKS, _BROW, _TEMPLES = Patch(56, -24, -96), Patch(62, 72, 4), Patch(72, 14, -18)


def move_weights(rng: np.random.Generator, expression: str, strength: float) -> dict[str, float]:
    """How much of each of the model's moves one showing of an expression takes."""
    names = list(head_model().moves)
    kinds = sorted({name.split("_")[0] for name in names} - {"mouthClose"})
    amounts = {kind: max(rng.uniform(*span), 0) for kind, span in _RECIPES[expression].items()}
    if expression != "calm":
        count, most = (rng.integers(3, 8), 0.75) if expression == "mixed" else (6, 0.16)
        for kind in rng.choice(kinds, count, replace=False).tolist():
            amounts[kind] = amounts.get(kind, 0) + rng.uniform(0.15, 1) * most * (0.6 if "jaw" in kind else 1)
    if expression == "mixed":
        amounts["mouthClose"] = amounts.get("jawOpen", 0) * rng.uniform(0, 0.7)
    lopsided = 0.35 if expression == "mixed" else 0.08
    return {
        name: strength * amount * max(1 + lopsided * rng.normal() * (name != "mouthClose" and "Blink" not in name), 0)
        for name in names
        if (amount := amounts.get(name.split("_")[0], 0))
    }


def crease(rng: np.random.Generator, relief_mm: Array, weights: dict[str, float]) -> None:
    """Cut the lines of a face into its relief, in place. `rng` is the person's: they always fold in the same places."""

    def amount(*kinds: str) -> float:
        return sum(weights.get(f"{kind}_{side}", 0) for kind in kinds for side in "LR") / 2

    age, depth = rng.uniform() ** 2, rng.uniform(0.5, 1.3)
    x, y = abs(_CHEEKS.x), _CHEEKS.y
    fall = (-33 - y).clip(0) / 40
    fold = x - rng.uniform(17, 20) - rng.uniform(14, 20) * fall**0.7 * (1 - 0.25 * fall**2)
    smiling = 0.6 * age + 1.2 * depth * amount("mouthSmile") + 0.6 * amount("noseSneer", "mouthUpperUp")
    groove = 0.5 * bell(fold - 7, 4.5) - bell(fold, 1.9)
    relief_mm[_CHEEKS.slices] += smiling * groove * ramp(y, -28, -42) * ramp(y, -94, -62) * ramp(x, 56, 48)

    x, y = _BROW.x, _BROW.y
    waves = np.sin((y + 0.002 * x * x + np.sin(x / 11 + rng.uniform(0, 6))) / rng.uniform(1.3, 2) + rng.uniform(0, 6))
    raised = 0.08 * age + 0.2 * depth * amount("browInnerUp", "browOuterUp")
    furrows = bell(abs(x + rng.normal(0, 1)) - rng.uniform(3, 7) - 0.1 * (y - 20), 1.4) * bell(y - 21, 6)
    lines = raised * waves * bell(y - 48, 9) * ramp(abs(x), 60, 35)
    relief_mm[_BROW.slices] += lines - (0.25 * age + depth * amount("browDown")) * furrows

    x, y = abs(_TEMPLES.x) - 40, _TEMPLES.y + 1
    feet = np.sin(rng.uniform(9, 14) * np.arctan2(y, x.clip(1))) * bell(x - 15, 5) * bell(y, 6)
    relief_mm[_TEMPLES.slices] += (0.05 * age + 0.16 * depth * amount("cheekRaiser", "cheekSquint")) * feet
