"""The camera contract, and what is asked of each of OpenCV's backends."""

import cv2
import numpy as np
import pytest

from trilume.core.devices.cameras import webcams
from trilume.core.devices.cameras.webcams import OpenCvWebcam, list_webcams
from trilume.core.devices.simulated.rig import SimulatedRig
from trilume.core.errors import DeviceError


@pytest.fixture(params=["opencv", "simulated"])
def webcam(request, video):
    return OpenCvWebcam("Cam", (640, 480)) if request.param == "opencv" else SimulatedRig().webcam


def test_frames_are_the_callers_own_rgb(webcam):
    webcam.request_exposure(-1)
    first, second = webcam.read(), webcam.read()
    assert (first.dtype, first.shape) == (np.uint8, (480, 640, 3))
    assert not np.shares_memory(first, second)
    red, _, blue = first[0, 0]
    assert blue > red


def test_a_closed_camera_says_so_and_may_be_closed_again(webcam):
    webcam.close()
    webcam.close()
    with pytest.raises(DeviceError):
        webcam.read()


def test_cameras_are_found_by_name(video):
    assert list_webcams() == ["Other", "Cam", "Cam (2)"]
    OpenCvWebcam("Cam (2)", (640, 480))
    assert video.opened_with[0] == 4
    with pytest.raises(DeviceError, match="'Gone' is not plugged in; there is only: Other, Cam"):
        OpenCvWebcam("Gone", (640, 480))


def test_a_busy_camera_is_named(video):
    video.opens = False
    with pytest.raises(DeviceError, match="'Cam' will not open"):
        OpenCvWebcam("Cam", (640, 480))


def test_one_lost_frame_is_passed_over(video):
    webcam = OpenCvWebcam("Cam", (640, 480))
    video.failures = 1
    assert webcam.read().any()
    video.failures = 9
    with pytest.raises(DeviceError, match="stopped sending"):
        webcam.read()


AUTO, EXPOSURE, GAIN, WHITE = cv2.CAP_PROP_AUTO_EXPOSURE, cv2.CAP_PROP_EXPOSURE, cv2.CAP_PROP_GAIN, cv2.CAP_PROP_AUTO_WB


@pytest.mark.parametrize(
    ("backend", "settings"),
    [
        (cv2.CAP_V4L2, [(WHITE, 0), (AUTO, 1), (EXPOSURE, 78), (GAIN, 32), (WHITE, 1), (AUTO, 3)]),
        (cv2.CAP_MSMF, [(EXPOSURE, -7), (AUTO, -6)]),
        (cv2.CAP_AVFOUNDATION, []),
    ],
)
def test_a_128th_of_a_second_is_asked_for_in_each_backends_terms_and_undone(video, monkeypatch, backend, settings):
    monkeypatch.setattr(webcams, "_BACKEND", backend)
    webcam = OpenCvWebcam("Cam", (640, 480))
    video.settings.clear()
    webcam.request_exposure(-1)
    webcam.close()
    assert video.settings == settings
