"""Trilume's use cases and the values that pass between them.

The names are listed in `__init__.pyi`. Each is imported on first use, so a program pays only for what it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
