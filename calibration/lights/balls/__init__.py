"""Lights from a chrome or a matte ball."""
