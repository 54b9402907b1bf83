"""Cameras, lamps and the sequence that makes a capture from them."""
