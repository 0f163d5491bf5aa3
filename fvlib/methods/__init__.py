"""The methods: for each, how a region becomes a template, and how templates are compared."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
