"""Enrolling people: guided through poses at the rig, or from files."""
