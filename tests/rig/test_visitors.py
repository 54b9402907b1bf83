import numpy as np

from trilume.core.faces.alignment.pose import Pose, lens_of
from trilume.core.workflows.visitors import Visitors


def face_at(column):
    return Pose.at(lens_of(None, (480, 640)), column, 200, 1.2)


def capture_times(face, seconds, retake=False):
    visitors, times = Visitors(), []
    for time in np.arange(0, seconds, 0.125):
        if visitors.see(face(time), time):
            visitors.served(retake)
            times.append(time)
    return times


def test_someone_who_stays_is_captured_once_even_if_lost_for_a_moment():
    assert capture_times(lambda time: None if 5 < time < 6 else face_at(300), 60) == [0.125]


def test_the_next_visitor_is_captured_after_a_gap():
    assert capture_times(lambda time: None if 5 < time < 8 else face_at(300), 20) == [0.125, 8.125]


def test_someone_who_stops_is_captured_three_frames_later():
    visitors, frame = Visitors(), 0
    while not visitors.see(face_at(100 + 5 * min(frame, 30)), frame / 30):
        assert visitors.look_every_s == 0
        frame += 1
    assert frame == 32
    visitors.served(retake=False)
    visitors.see(face_at(250), 2)
    assert visitors.look_every_s > 0.1


def test_a_sighting_that_jitters_is_captured_after_a_longer_wait():
    assert capture_times(lambda time: face_at(300 + 5 * (round(8 * time) % 2)), 5) == [0.5]


def test_someone_walking_past_is_not_flashed_at():
    assert capture_times(lambda time: face_at(100 + 100 * time), 4) == []


def test_poor_captures_are_tried_three_times_and_then_the_lamps_rest():
    times = capture_times(lambda time: face_at(300), 25, retake=True)
    assert len(times) == 4
    assert times[2] < 5
    assert times[3] - times[2] >= 20
