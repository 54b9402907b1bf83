"""The camera's delay and tone curve."""
