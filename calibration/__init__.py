"""Calibration of the camera, the lights and their timing."""
