"""The serial port that a lamp driver talks through."""

import errno
import os
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import serial

from trilume.core.errors import DeviceError

TIMEOUT_S = 1.5

_ADVICE = {
    errno.ENOENT: "there is no such port; check the cable and the port's name",
    errno.EIO: "the board has stopped answering; check its cable",
    errno.EACCES: "permission denied; on Linux, add yourself to the dialout group and log in again",
    errno.EBUSY: "another program is using the port",
    errno.EAGAIN: "another program is using the port",
}


def serial_ports() -> list[str]:
    """The names of the computer's serial ports, USB ones first."""
    from serial.tools.list_ports import comports

    return [port.device for port in sorted(comports(), key=lambda port: (port.vid is None, port.device))]


class _Port:
    """An open port, and which of its board's outputs are spoken for."""

    def __init__(self, name: str, baud: int) -> None:
        self.serial = serial.Serial(name, baud, timeout=TIMEOUT_S, write_timeout=TIMEOUT_S, exclusive=True)
        self.outputs: set[int] = set()
        self.lock = threading.RLock()


_ports: dict[str, _Port] = {}
_ports_lock = threading.Lock()


class SerialLine:
    """A claim on some outputs of a board, on whose port nothing waits for ever.

    No other program can open the port. Within this one, lines to other outputs share it, from any thread.
    """

    def __init__(self, port: str, baud: int, outputs: Collection[int]) -> None:
        self.port, self._outputs = port, set(outputs)
        self.is_open = True
        device = os.path.normcase(os.path.realpath(port))
        with _ports_lock, self._reported():
            if device not in _ports or not _ports[device].serial.is_open:
                _ports[device] = _Port(port, baud)
            self._shared = shared = _ports[device]
            if shared.serial.baudrate != baud:
                raise DeviceError(f"the board on {port} is already in use as another kind of board")
            if taken := shared.outputs & self._outputs:
                raise DeviceError(f"output {min(taken)} of the board on {port} is already in use")
            shared.outputs |= self._outputs

    @contextmanager
    def turn(self) -> Iterator[serial.Serial]:
        """Keep the other lines off the port meanwhile."""
        with self._shared.lock, self._reported():
            if not (self.is_open and self._shared.serial.is_open):
                raise OSError(errno.EIO, "closed")
            try:
                yield self._shared.serial
            except serial.SerialTimeoutException:
                raise  # The board is still there, and may yet hear that it should switch off.
            except OSError:
                # While the dead port is held, Linux gives the replugged board another name.
                self._shared.serial.close()
                raise

    def write(self, data: bytes) -> None:
        """Hand the bytes to the system. They are not flushed, since pyserial's `flush` has no time limit."""
        with self.turn() as port:
            port.write(data)

    def check(self) -> None:
        """Raise `DeviceError` if the board has been unplugged."""
        with self.turn() as port:
            port.read(port.in_waiting)

    def close(self) -> None:
        """Give up the outputs, and with the last of them the port."""
        with _ports_lock, self._shared.lock:
            if self.is_open:
                self.is_open = False
                self._shared.outputs -= self._outputs
                if not self._shared.outputs:
                    self._shared.serial.close()

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:  # SerialException is one; on Windows it has no errno.
            raise DeviceError(f"the board on {self.port}: {_ADVICE.get(error.errno or 0, error)}") from error
