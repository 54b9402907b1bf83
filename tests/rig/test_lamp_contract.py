"""What every lamp driver must do, judged by what reaches the far side of it."""

from contextlib import closing

import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory
from PySide6.QtWidgets import QApplication

from trilume.app.lamp_drivers import all_drivers
from trilume.app.monitor_lamps import PATCHES
from trilume.core.devices.clock import VirtualClock
from trilume.core.devices.drivers import count_of, lamp_options
from trilume.core.devices.simulated.devices import SimulatedLamps


def firmata(request):
    end = request.getfixturevalue("far_end")

    def lit():
        states = {message[0] - 2: message[1] for message in end.received().split(b"\xf5")[1:]}
        return {lamp for lamp in range(3) if states.get(lamp, "never set")}

    return {"port": end.port}, lit


def relay(request):
    end = request.getfixturevalue("far_end")

    def lit():
        data = end.received()
        states = dict(zip(data[1::4], data[2::4], strict=True))
        return {lamp for lamp in range(3) if states.get(lamp + 1, "never set")}

    return {"port": end.port}, lit


def gpio(request):
    factory = MockFactory()
    request.getfixturevalue("monkeypatch").setattr(Device, "pin_factory", factory)
    factory.reset()
    pins = [factory.pin(number) for number in (17, 27, 22)]
    return {}, lambda: {lamp for lamp, pin in enumerate(pins) if pin.state}


def monitor(request):
    screen = request.getfixturevalue("qapp").primaryScreen()
    shown_windows = request.getfixturevalue("shown_windows")

    def lit():
        """From the display's own pixels: a widget will draw itself on request even if it is not on the screen."""
        windows = shown_windows("Trilume lamps")
        return {
            lamp
            for image in (screen.grabWindow(0 if on_x11 else window.winId()).toImage() for window in windows)
            for lamp, middle in enumerate(patch.center() for patch in PATCHES)
            if image.pixelColor(int(middle.x() * image.width()), int(middle.y() * image.height())).lightness()
        }

    on_x11 = QApplication.platformName() == "xcb"
    return {}, lit


def hand(request):
    prompts = request.getfixturevalue("prompts")
    return {}, lambda: {lamp for lamp in range(3) if f"lamp {lamp + 1}" in prompts[-1]}


@pytest.fixture
def prompts():
    return []


@pytest.fixture(params=[*all_drivers(print), "simulated"])
def driven(request, prompts):
    """Opened lamps, and a function that says which are really lit."""
    if request.param == "simulated":
        lamps = SimulatedLamps(3, VirtualClock())
        yield lamps, lambda: lamps.lit
        return
    driver = all_drivers(prompts.append)[request.param]
    given, lit = globals()[request.param](request)
    options = lamp_options(driver, given)
    with closing(driver.open(**options)) as lamps:
        assert lamps.count == count_of(options) == 3
        yield lamps, lit


def test_lamps_start_dark(driven):
    _, lit = driven
    assert lit() == set()


def test_just_the_lamps_asked_for_are_lit(driven):
    lamps, lit = driven
    for pattern in [(0,), (1,), (2,), range(3), [0, 2], {2}, {2}, ()]:
        lamps.show(pattern)
        assert lit() == set(pattern)


def test_resting_goes_dark_and_can_be_followed_by_more(driven):
    lamps, lit = driven
    lamps.show([1])
    lamps.rest()
    assert lit() == set()
    lamps.show([2])
    assert lit() == {2}


def test_closing_goes_dark_and_may_be_repeated(driven):
    lamps, lit = driven
    lamps.show([0, 1])
    lamps.close()
    lamps.close()
    assert lit() == set()
