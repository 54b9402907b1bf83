"""Lamp drivers, one to a file."""
