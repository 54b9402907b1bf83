"""Stand-in USB cameras under OpenCV's real V4L2 backend, for programs that are started with `preload.c`.

They answer as Linux's UVC driver does, with the structures of `videodev2.h` on a 64-bit system, and show the simulated
rig lit by a board on a pseudo-terminal. The scene's time passes frame by frame, so a busy machine changes no picture.
"""

import errno
import math
import os
import shutil
import socketserver
import struct
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import cv2
import pytest

from trilume.core.devices import ORDINARY, SimulatedRig, Visitor

CONTROLS = {
    0x980900 + 12: "auto_white",
    0x980900 + 19: "gain",
    0x980900 + 26: "white",
    0x9A0900 + 1: "mode",
    0x9A0900 + 2: "exposure",
    0x9A0900 + 10: "focus",
    0x9A0900 + 12: "auto_focus",
}
USUAL = {"mode": 3, "exposure": 250, "gain": 20, "auto_white": 1, "white": 4600, "auto_focus": 1, "focus": 30}
MANUAL = 1
FORMATS = {b"YUYV": [(320, 240), (640, 480), (1280, 720)], b"MJPG": [(640, 480), (1280, 720), (1920, 1080)]}
BUFFERS, BUFFER_BYTES = 4, 1 << 22


def refuse(code):
    raise OSError(code, "")


class StandInCamera:
    """`modes` are the exposure modes that it has. `lit` says which lamps are on, and `staged` what is in view."""

    def __init__(self, path, controls=USUAL, modes=(1, 3), formats=FORMATS, **faults):
        self.path, self.controls, self.modes, self.formats = path, dict(controls), modes, formats
        self.faults = replace(ORDINARY, **faults)
        self.format, self.size = next(iter(formats)), (640, 480)
        self.lit, self.staged = set, lambda: Visitor(1)
        self.busy = self.unplugged = self.sought_while_away = False
        self.damaged_frames = 0
        self.controls_when_lit = []
        self._simulation, self._queued, self._due = None, deque(), 0

    def frame(self):
        """The next picture, as BGR, no sooner than a camera would send it."""
        if not self._simulation or self._simulation.size != self.size:
            self._simulation = SimulatedRig(self.faults, size=self.size)
            self._expose()
        self._simulation.scene = self.staged()
        self._simulation.lamps.show(lit := self.lit())
        if lit:
            self.controls_when_lit.append(dict(self.controls))
        frame = cv2.cvtColor(self._simulation.webcam.read(), cv2.COLOR_RGB2BGR)
        time.sleep(max(self._due - time.perf_counter(), 0))
        self._due = time.perf_counter() + 1 / 30
        return frame

    def ioctl(self, number, data):
        answers = {0: self._capabilities, 4: self._get_format, 5: self._set_format, 8: self._request_buffers}
        answers |= {9: self._describe_buffer, 15: self._queue, 17: self._dequeue, 18: len, 19: self._stream_off}
        answers |= {21: self._rate, 22: self._rate, 27: self._get, 28: self._set, 36: self._describe_control}
        self.sought_while_away |= self.unplugged and number == 0
        if self.unplugged or number not in answers:
            refuse(errno.ENODEV if self.unplugged else errno.ENOTTY)
        answers[number](data)

    def _capabilities(self, data):
        capture_and_streaming = 0x04000001
        struct.pack_into("2I", data, 84, capture_and_streaming | 1 << 31, capture_and_streaming)

    def _get_format(self, data):
        width, height = self.size
        struct.pack_into("2I4s3I", data, 8, width, height, self.format, 1, 2 * width, 2 * width * height)

    def _set_format(self, data):
        if self.busy:
            refuse(errno.EBUSY)
        *size, wanted = struct.unpack_from("2I4s", data, 8)
        self.format = wanted if wanted in self.formats else next(iter(self.formats))
        self.size = min(self.formats[self.format], key=lambda each: math.dist(each, size))
        self._get_format(data)

    def _rate(self, data):
        struct.pack_into("2I", data, 12, 1, 30)

    def _request_buffers(self, data):
        self._queued.clear()
        struct.pack_into("I", data, 0, min(*struct.unpack_from("I", data), BUFFERS))

    def _describe_buffer(self, data):
        struct.pack_into("QI", data, 64, struct.unpack_from("I", data)[0] * BUFFER_BYTES, BUFFER_BYTES)

    def _queue(self, data):
        (index,) = struct.unpack_from("I", data)
        if index in self._queued:
            refuse(errno.EINVAL)
        self._queued.append(index)

    def _dequeue(self, data):
        if not self._queued:
            refuse(errno.EINVAL)
        index, frame = self._queued.popleft(), self.frame()
        if self.format == b"MJPG":
            pixels = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
        else:
            pixels = cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_YUYV).tobytes()
        if self.damaged_frames:
            self.damaged_frames, pixels = self.damaged_frames - 1, bytes(100)
        with self.path.open("r+b") as buffers:
            buffers.seek(index * BUFFER_BYTES)
            buffers.write(pixels)
        struct.pack_into("3I", data, 0, index, 1, len(pixels))
        self._describe_buffer(data)

    def _stream_off(self, data):
        self._queued.clear()

    def _control(self, data):
        name = CONTROLS.get(*struct.unpack_from("I", data))
        return name if name in self.controls else refuse(errno.EINVAL)

    def _describe_control(self, data):
        self._control(data)
        struct.pack_into("2i", data, 40, 0, 10_000)

    def _get(self, data):
        struct.pack_into("i", data, 4, self.controls[self._control(data)])

    def _set(self, data):
        name, (value,), now = self._control(data), struct.unpack_from("i", data, 4), self.controls.get
        if {"exposure": now("mode") != MANUAL, "white": now("auto_white"), "focus": now("auto_focus")}.get(name):
            refuse(errno.EACCES)
        if name == "mode" and value not in self.modes:
            refuse(errno.EINVAL)
        self.controls[name] = value
        if self._simulation:
            self._expose()

    def _expose(self):
        manual = self.controls.get("mode") == MANUAL
        self._simulation.webcam.request_exposure(math.log2(self.controls["exposure"] * 64e-4) if manual else None)


class Computer:
    """Runs programs that find the stand-in cameras, and no others."""

    command = Path(sysconfig.get_path("scripts"), "trilume")

    def __init__(self, root, library):
        self.root, self._cameras = root, {}
        self.environment = {**os.environ, "STANDIN": str(root), "LD_PRELOAD": str(library), "no_proxy": "127.0.0.1"}
        self.environment["TRILUME_PASSPHRASE"] = "correct horse battery"
        if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            self.environment.setdefault("QT_QPA_PLATFORM", "offscreen")
        (root / "dev").mkdir()
        self._errors = root / "errors"

    def plug_in(self, name="Cam", index=0, **kind):
        device, about = self.root / f"dev/video{index}", self.root / f"sys/class/video4linux/video{index}"
        about.mkdir(parents=True)
        (about / "name").write_text(name + "\n")
        with device.open("wb") as buffers:
            buffers.truncate(BUFFERS * BUFFER_BYTES)
        self._cameras[device.stat().st_ino] = camera = StandInCamera(device, **kind)
        return camera

    def answer(self, line, *_):
        packet = line.recv(1 << 15)
        (inode, number), data, error = struct.unpack_from("2Q", packet), bytearray(packet[16:]), 0
        try:
            self._cameras[inode].ioctl(number, data)
        except OSError as refusal:
            error = refusal.errno
        line.send(struct.pack("i", error) + data)

    def said(self):
        """What the latest program has written to standard error so far."""
        return self._errors.read_text()

    def start(self, *command):
        with self._errors.open("w") as errors:
            streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            return subprocess.Popen(list(map(str, command)), env=self.environment, text=True, **streams)

    def run(self, *command, status=0):
        with self.start(*command) as process:
            try:
                printed = process.communicate(timeout=600)[0]
            finally:
                process.kill()
        assert process.returncode == status, printed + self.said()
        return printed

    def trilume(self, *words, status=0):
        return self.run(self.command, *words, status=status)


@pytest.fixture(scope="session")
def preload(tmp_path_factory):
    if sys.platform != "linux" or sys.maxsize < 1 << 32:
        pytest.skip("the stand-in speaks V4L2 as 64-bit Linux does")
    assert shutil.which("cc"), "the stand-in camera needs a C compiler; scripts/run.py installs one"
    library = tmp_path_factory.mktemp("preload") / "preload.so"
    source = Path(__file__).with_name("preload.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", "-o", library, source, "-ldl"], check=True)
    return library


@pytest.fixture
def computer(preload, home):
    class Server(socketserver.UnixStreamServer):
        socket_type = socketserver.socket.SOCK_SEQPACKET

    with tempfile.TemporaryDirectory() as root:  # The path of a socket has to be short.
        computer = Computer(Path(root), preload)
        with Server(f"{root}/socket", computer.answer) as server:
            thread = threading.Thread(target=server.serve_forever, args=(0.02,))
            thread.start()
            yield computer
            server.shutdown()
            thread.join()
