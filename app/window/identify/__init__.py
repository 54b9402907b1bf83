"""The Identify page and desk mode."""
