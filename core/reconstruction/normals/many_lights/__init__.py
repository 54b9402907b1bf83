"""Normals under many lights, where the frames of each pixel say enough by themselves."""
