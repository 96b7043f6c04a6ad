"""Chromind: a lab for how people see, name, feel and prefer colour and form."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
