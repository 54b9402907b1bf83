"""The files and data-set layouts that captures and photos come in."""
