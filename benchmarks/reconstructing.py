"""`reconstruct` on one core, against 0.2.0. Set TRILUME_PYTHON_0_2 to a Python that has that version installed."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Row, UnavailableError, data_folder
from megapixels import write_capture

# Each version runs this: the median processor time of one call, once its kernels are compiled.
_TIMED = """
import statistics, sys, time, cv2, trilume.core as trilume
cv2.setNumThreads(1)
repeats, folder, *rig = sys.argv[1:]
capture, times = trilume.read_capture(folder, **dict(zip(("camera", "lamps_mm"), (
    read(path) for read, path in zip((trilume.read_camera, trilume.read_lamps), rig))))), []
for _ in range(int(repeats) + 1):
    start = time.process_time()
    trilume.reconstruct(capture)
    times.append(time.process_time() - start)
print(statistics.median(times[1:]))
"""


def seconds(python: str, repeats: int, *paths: Path) -> float:
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return float(subprocess.check_output([python, "-P", "-c", _TIMED, str(repeats), *paths], env=one_thread))


def rows(quick: bool) -> Iterator[Row]:
    if not (released := os.environ.get("TRILUME_PYTHON_0_2")):
        raise UnavailableError("needs TRILUME_PYTHON_0_2")
    lobby, size = data_folder() / "lobby", (800, 600) if quick else (4000, 3000)
    near_lamps = max(lobby.glob("captures/*/plain")), lobby / "camera.yml", lobby / "lamps.txt"
    with TemporaryDirectory() as work:
        write_capture(large := Path(work, "capture"), size)
        for name, repeats, paths, target in (
            ("a real face, 128x128", 9, [max(data_folder().glob("pie/captures/*/a"))], 0.25),
            ("a head under near lamps, 640x480", 5, near_lamps, 0.5),
            (f"a head, {size[0]}x{size[1]}", 1, [large], 1),
        ):
            times = (seconds(python, repeats, *paths) for python in (sys.executable, released))
            yield Row(f"Reconstruct {name}", *times, against="0.2.0", unit="s", at_most=target)
