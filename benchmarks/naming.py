"""From frames to a name: against dlib's ResNet one capture at a time, and a batch on all cores against one."""

import importlib.util
import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from harness import Row, UnavailableError, data_folder, in_turn
from people import scratch_gallery

from trilume.core.arrays import Array
from trilume.core.batch import in_parallel
from trilume.core.captures.capture import Capture
from trilume.core.captures.files.camera_file import read_camera
from trilume.core.captures.files.folder import read_capture
from trilume.core.captures.files.lamps_file import read_lamps
from trilume.core.recognition.recogniser import Recogniser

PEOPLE = 101


def dlib_describer() -> Callable[[Array], object]:
    """Detect, find landmarks and describe, at dlib's quickest: no upsampling, no jitter, five landmarks."""
    # Not imported: that package needs pkg_resources, which setuptools no longer has.
    models = importlib.util.find_spec("face_recognition_models")
    if not (models and models.origin and importlib.util.find_spec("dlib")):
        raise UnavailableError("needs dlib: pip install '.[benchmark]'")
    import dlib

    folder = Path(models.origin).with_name("models")
    detect = dlib.get_frontal_face_detector()
    landmarks = dlib.shape_predictor(str(folder / "shape_predictor_5_face_landmarks.dat"))
    network = dlib.face_recognition_model_v1(str(folder / "dlib_face_recognition_resnet_model_v1.dat"))
    return lambda frame: [network.compute_face_descriptor(frame, landmarks(frame, box)) for box in detect(frame, 0)[:1]]


def picture_of(capture: Capture) -> Array:
    """One evenly lit RGB frame, as a 2D system would be given."""
    light = np.mean([capture.response.linearise(frame) for frame in capture.frames], 0)
    return cv2.cvtColor((255 * (light / light.max()) ** (1 / 2.2)).astype(np.uint8), cv2.COLOR_GRAY2RGB)


def against_dlib(recogniser: Recogniser, describe: Callable[[Array], object], captures: list[Capture]) -> Row:
    """Only frames in which dlib finds a face are timed: on the others it would stop early."""
    pairs = [(capture, picture) for capture in captures if describe(picture := picture_of(capture))]
    ours, theirs = map(cycle, zip(*pairs, strict=True))
    times = in_turn(lambda: recogniser.identify(next(ours)), lambda: describe(next(theirs)), repeats=len(pairs) - 1)
    height, width = captures[0].shape
    work = f"Frames to name, {width}x{height}, {recogniser.gallery.count()} people"
    return Row(work, *times, "dlib on one frame", at_most=0.5)


def on_all_cores(recogniser: Recogniser, read: Callable[[Path], Capture], paths: list[Path]) -> Row:
    """What `trilume identify` does with many inputs, reading included."""
    cores = os.cpu_count() or 1

    def batch(workers: int) -> None:
        list(in_parallel(lambda path: recogniser.identify(read(path)), paths, workers))

    rates = [1000 * len(paths) / ms for ms in in_turn(partial(batch, cores), partial(batch, 1), repeats=3)]
    return Row(f"A batch of {len(paths)} captures on {cores} cores", *rates, "one core", "/s", at_least=0.8 * cores)


def rows(quick: bool) -> Iterator[Row]:
    heads, desk, describe = data_folder() / "heads", data_folder() / "desk", dlib_describer()
    read_head = partial(read_capture, response="linear", camera=read_camera(heads / "camera.yml"))
    read_desk = partial(read_capture, camera=read_camera(desk / "camera.yml"), lamps_mm=read_lamps(desk / "lamps.txt"))
    at_desk = sorted(desk.glob("captures/*"))[: 6 if quick else None]
    posed = sorted(heads.glob("captures/*"))[-6 if quick else len(at_desk) - PEOPLE :]
    with scratch_gallery() as gallery:
        recogniser = Recogniser(gallery)
        for people, read, view in [(posed, read_head, "front"), (at_desk, read_desk, "enrol1")]:
            for person in people:
                recogniser.enroll(str(person), [read(person / view)], accept_poor=True)
        yield against_dlib(recogniser, describe, [read_head(person / "left15") for person in posed[:40]])
        yield against_dlib(recogniser, describe, [read_desk(person / "visit1") for person in at_desk])
        yield on_all_cores(recogniser, read_head, [person / view for person in posed for view in ("up", "right15")])
