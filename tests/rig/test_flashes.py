from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from trilume.core.devices.clock import VirtualClock
from trilume.core.devices.sequencing.flashes import FlashLimiter
from trilume.core.devices.simulated.devices import SimulatedLamps


def limited(infrared=False):
    clock = VirtualClock()
    lamps = SimulatedLamps(4, clock)
    return FlashLimiter(lamps, clock, infrared), lamps, clock


@given(st.lists(st.tuples(st.sets(st.integers(0, 3)), st.floats(0.001, 0.6)), max_size=40))
def test_no_second_holds_more_than_three_flashes(steps):
    limiter, lamps, clock = limited()
    for lit, seconds in steps:
        limiter.show(lit)
        clock.sleep(seconds)
    onsets = [time for (_, before), (time, after) in pairwise(lamps.switches) if after - before]
    assert all(fourth - first > 1 for first, fourth in zip(onsets, onsets[3:], strict=False))


def test_three_lamps_follow_each_other_at_once_and_going_dark_never_waits():
    limiter, _, clock = limited()
    for lit in [0], [1], [2], []:
        limiter.show(lit)
    assert clock.now() == 0
    limiter.show([3])
    assert clock.now() > 1


def test_infrared_lamps_are_not_held_back():
    limiter, _, clock = limited(infrared=True)
    for lamp in [0, 1, 2, 3] * 3:
        limiter.show([lamp])
    assert clock.now() == 0
