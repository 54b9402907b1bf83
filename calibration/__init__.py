"""Calibration of the camera, the lights and their timing.

Each step raises `CalibrationError` rather than mislead. Otherwise its result has a `report` in plain words, and
`applied(profile)` gives the profile with the result in it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
