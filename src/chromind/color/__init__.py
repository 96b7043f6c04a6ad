"""Colour spaces, differences and deficiencies. sRGB runs from 0 to 1; CIELAB is D65."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
