"""A course on Gaussian mixtures, and the library behind it.

Each name is imported when first used, so that `import bmlip` and the command line start at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
