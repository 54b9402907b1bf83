"""Pose estimation, and frontalisation to the fixed grid."""
