"""Figures of a report and of a walk-through: one drawing serves the window and the exported files."""
