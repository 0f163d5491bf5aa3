"""Finger-vein verification: regions, vein codes, distances and error rates."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use, so `fvlib --help` does not wait for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
