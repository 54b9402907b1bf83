"""The serial port that a lamp driver talks through."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

import serial

from trilume.core.errors import DeviceError

TIMEOUT_S = 1.5

_ADVICE = {
    errno.ENOENT: "there is no such port; check the cable and the port's name",
    errno.EACCES: "permission denied; on Linux, add yourself to the dialout group and log in again",
    errno.EBUSY: "another program is using the port",
    errno.EAGAIN: "another program is using the port",
}


def serial_ports() -> list[str]:
    """The names of the computer's serial ports, USB ones first."""
    from serial.tools.list_ports import comports

    return [port.device for port in sorted(comports(), key=lambda port: (port.vid is None, port.device))]


class SerialLine:
    """A port held by this program alone, on which nothing waits for ever."""

    def __init__(self, port: str, baud: int) -> None:
        self.port = port
        with self._reported():
            self._serial = serial.Serial(port, baud, timeout=TIMEOUT_S, write_timeout=TIMEOUT_S, exclusive=True)

    @property
    def is_open(self) -> bool:
        """False once closed."""
        return bool(self._serial.is_open)

    def write(self, data: bytes) -> None:
        """Hand the bytes to the system. They are not flushed, since pyserial's `flush` has no time limit."""
        with self._reported():
            self._serial.write(data)

    def read_after(self, marker: bytes, count: int) -> bytes:
        """The `count` bytes that follow the next `marker`; fewer if they do not come in time."""
        with self._reported():
            return self._serial.read(count) if self._serial.read_until(marker).endswith(marker) else b""

    def close(self) -> None:
        """Release the port."""
        self._serial.close()

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:  # SerialException is one; on Windows it has no errno.
            raise DeviceError(f"lamps on {self.port}: {_ADVICE.get(error.errno or 0, error)}") from error
