"""Tune fuzzy agents for the Kessler asteroids game, and keep their rules readable.

The names in __init__.pyi are the public interface. Everything else is private and may change. Each is imported when it
is first used, so that a quick command does not wait for Numba or Optuna.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
