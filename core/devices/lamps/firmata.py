"""An Arduino that runs StandardFirmata."""

import time
from collections.abc import Collection, Sequence

from trilume.core.devices.interfaces import Lamps
from trilume.core.devices.lamps.serial_line import SerialLine
from trilume.core.errors import DeviceError

_BAUD = 57600
_REPORT_VERSION = b"\xf9"
_SET_PIN_MODE, _OUTPUT = 0xF4, 0x01
_SET_PIN_VALUE = 0xF5
_FIRST_WITH_PIN_VALUE = bytes([2, 5])
_ASKS = 5
_SENDING_S = 0.02
_UNUSABLE = {0: "carries the serial line", 1: "carries the serial line", 13: "blinks whenever the board starts"}


class FirmataLamps(Lamps):
    """A high pin lights its lamp. The sketch starts with its pins low, so the opposite wiring would start lit."""

    def __init__(self, port: str, pins: Sequence[int]) -> None:
        for pin in pins:
            if pin in _UNUSABLE or pin > 127:
                raise DeviceError(f"Arduino pin {pin} {_UNUSABLE.get(pin, 'does not exist')}; use another for the lamp")
        self.count, self._pins = len(pins), pins
        self._line = SerialLine(port, _BAUD)
        try:
            self._await_board()
            self._line.write(b"".join(bytes([_SET_PIN_MODE, pin, _OUTPUT]) for pin in pins))
            self.show(())
        except BaseException:
            self._line.close()
            raise

    def show(self, lit: Collection[int]) -> None:
        off_first = sorted((lamp in lit, pin) for lamp, pin in enumerate(self._pins))
        self._line.write(b"".join(bytes([_SET_PIN_VALUE, pin, on]) for on, pin in off_first))

    def close(self) -> None:
        if self._line.is_open:
            try:
                self.show(())
                time.sleep(_SENDING_S)  # Closing may discard what has not yet left.
            finally:
                self._line.close()

    def _await_board(self) -> None:
        """Opening the port resets most boards, which then hear nothing for some seconds."""
        for _ in range(_ASKS):
            self._line.write(_REPORT_VERSION)
            version = self._line.read_after(_REPORT_VERSION, 2)
            if len(version) == 2:
                if version < _FIRST_WITH_PIN_VALUE:
                    raise DeviceError(f"lamps on {self._line.port}: the sketch is too old; upload StandardFirmata 2.5")
                return
        raise DeviceError(f"lamps on {self._line.port}: no answer; upload the StandardFirmata sketch to the board")
