"""Write assets/sounds: a rising chime for a match, and one low note for any other verdict."""

import wave
from pathlib import Path

import numpy as np

RATE_HZ = 16_000
CHIMES = {"match": [(784, 0.0), (1175, 0.11)], "other": [(294, 0.0)]}
"""Each note's pitch in Hz, and when it is struck."""


def main() -> None:
    time_s = np.arange(round(0.45 * RATE_HZ)) / RATE_HZ
    for name, notes in CHIMES.items():
        sound = np.zeros_like(time_s)
        for pitch_hz, start_s in notes:
            age_s = np.maximum(time_s - start_s, 0)
            phase = 2 * np.pi * pitch_hz * age_s
            sound += np.minimum(age_s / 0.005, 1) * np.exp(-12 * age_s) * (np.sin(phase) + 0.3 * np.sin(2 * phase))
        with wave.open(str(Path(__file__).parents[1] / "assets" / "sounds" / f"{name}.wav"), "wb") as file:
            file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
            file.writeframes((20_000 * sound / np.abs(sound).max()).astype("<i2").tobytes())


if __name__ == "__main__":
    main()
