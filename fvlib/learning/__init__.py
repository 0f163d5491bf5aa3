"""What is trained: the networks of Qin & Wang 2019, and the fusions of Qin et al. 2013."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
