"""The camera driver, through OpenCV's V4L2 backend."""

import sys
from contextlib import contextmanager

import pytest

# Does as each line of its input says, and answers with the result or the message.
OBEY = """
import sys
import numpy as np
from trilume.core import DeviceError
from trilume.core.devices.cameras.webcams import list_webcams, open_webcam
for line in sys.stdin:
    try:
        print(repr(eval(line)), flush=True)
    except DeviceError as error:
        print(error, flush=True)
"""
OPEN = "(cam := open_webcam('Cam', (640, 480))).name"


@contextmanager
def program(computer):
    with computer.start(sys.executable, "-c", OBEY) as process:

        def ask(line):
            print(line, file=process.stdin, flush=True)
            return process.stdout.readline().strip() or pytest.fail(computer.said())

        yield ask


def test_cameras_are_found_by_name(computer):
    for index, name in [(4, "Cam"), (0, "Other"), (2, "Cam"), (14, "bcm2835-isp-capture0")]:
        computer.plug_in(name, index, formats={b"YUYV": [(160 + 16 * index, 120)]})
    with program(computer) as ask:
        assert ask("list_webcams()") == "['Other', 'Cam', 'Cam (2)']"
        assert ask("open_webcam('Cam (2)', (640, 480)).read().shape") == "(120, 224, 3)"
        assert "'Gone' is not plugged in; there is only: Other, Cam" in ask("open_webcam('Gone', (640, 480))")


@pytest.mark.parametrize(
    ("changes", "modes"),
    [({}, (1, 3)), ({"mode": 0}, (0, 1)), ({"mode": 1, "exposure": 333, "auto_white": 0, "auto_focus": 0}, (1, 3))],
    ids=["usual", "automatic is 0", "locked by its user"],
)
def test_everything_is_held_and_then_put_back_as_it_was(computer, changes, modes):
    camera = computer.plug_in(modes=modes)
    camera.controls |= changes
    found = dict(camera.controls)
    with program(computer) as ask:
        ask(OPEN)
        for undo in "cam.request_exposure(None)", "cam.close()":
            ask("cam.request_exposure(0), cam.request_exposure(-1)")
            assert camera.controls == found | {"mode": 1, "exposure": 78, "auto_white": 0, "auto_focus": 0}
            camera.controls |= {"white": 2800, "focus": 0}  # as some cameras do when they turn manual
            ask(undo)
            assert camera.controls == found


def test_frames_are_the_callers_own_rgb_and_follow_the_exposure(computer):
    computer.plug_in()
    with program(computer) as ask:
        ask(OPEN)
        assert ask("(a := cam.read()).dtype.name, np.shares_memory(a, cam.read())") == "('uint8', False)"
        cheek = "cam.request_exposure({}) or [cam.read() for _ in range(6)][-1][230:260, 300:340].mean((0, 1)).tolist()"
        (red, _, blue), (dimmer, _, _) = (eval(ask(cheek.format(stops))) for stops in (1, 0))
        assert red > 1.1 * blue
        assert red > 1.2 * dimmer


@pytest.mark.parametrize(
    ("formats", "size", "chosen"),
    [
        (None, (640, 480), (b"YUYV", (640, 480))),
        (None, (1280, 720), (b"MJPG", (1280, 720))),
        (None, (1920, 1080), (b"MJPG", (1920, 1080))),
        ({b"YUYV": [(640, 480), (1280, 720)]}, (1920, 1080), (b"YUYV", (1280, 720))),
        ({b"MJPG": [(640, 480)]}, (640, 480), (b"MJPG", (640, 480))),
    ],
)
def test_large_frames_come_compressed_where_they_can(computer, formats, size, chosen):
    camera = computer.plug_in(**({"formats": formats} if formats else {}))
    with program(computer) as ask:
        assert ask(f"open_webcam('Cam', {size}).read().shape[1::-1]") == str(chosen[1])
    assert (camera.format, camera.size) == chosen


def test_each_fault_is_named_and_one_damaged_frame_is_none(computer):
    camera = computer.plug_in(formats={b"MJPG": [(320, 240)]}, controls={})
    computer.plug_in("unicam-image", 1)
    with program(computer) as ask:
        assert "can only be read as a stream: run" in ask("open_webcam('unicam-image', (640, 480))")
        camera.busy = True
        assert "'Cam' will not open; close other programs" in ask(OPEN)
        camera.busy = False
        ask(OPEN)
        camera.unplugged = True
        assert "'Cam' sends no pictures" in ask("cam.read()")
        ask("cam.close()")
        camera.unplugged, camera.damaged_frames = False, 2
        ask(OPEN)
        assert ask("cam.request_exposure(0) or cam.read().shape") == "(240, 320, 3)"
        camera.unplugged = True
        assert "has stopped sending pictures; check its cable" in ask("cam.read()")
        assert ask("cam.close(), cam.close()") == "(None, None)"
        assert "has stopped sending" in ask("cam.read()")
