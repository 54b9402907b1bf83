"""Every lamp driver, with those that need a screen or a person."""

from collections.abc import Callable

from trilume.core.devices import COUNT, LAMP_DRIVERS, Driver, HandLamps, Lamps


def all_drivers(prompt: Callable[[str], None]) -> dict[str, Driver]:
    """The drivers by name. `prompt` shows an instruction and returns once it has been carried out."""
    return {
        **LAMP_DRIVERS,
        "monitor": Driver("The monitor", (), _monitor),
        "hand": Driver("By hand (objects only)", (COUNT,), lambda count: HandLamps(count, prompt)),
    }


def _monitor() -> Lamps:
    from trilume.app.monitor_lamps import MonitorLamps

    return MonitorLamps()
