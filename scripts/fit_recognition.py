"""Fit every model between the normals and a name, each on those before it.

Usage: python scripts/fit_recognition.py DATA [FIRST]

FIRST names the step to start at: after a change to the normals' network alone, that is `pose`. It needs the networks.
"""

import subprocess
import sys
from pathlib import Path

STEPS = ["clarity", "alignment", "pose", "gates", "prior", "impostors", "decision"]

if __name__ == "__main__":
    data, first = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else STEPS[0]
    for step in STEPS[STEPS.index(first) :]:
        print(f"Fitting {step}.npz", flush=True)
        script = Path(__file__).with_name(f"fit_{step}.py")
        subprocess.run([sys.executable, script, *[data] * (step in ("impostors", "decision"))], check=True)
