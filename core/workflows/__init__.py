"""What the window and the commands both drive: live capture, check-in, enrolment and collection."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
