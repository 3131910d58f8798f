"""Compiles plain functions with Numba. Each service, sense and policy is a unit, compiled only if it is used.

Numba translates each function once, without optimising it. LLVM then optimises a whole unit once, and a unit calls the
services that it needs by name. So an edit to a user's file compiles only that file.
"""

import logging
from importlib.metadata import version

TRIED_NUMBA = ("0.62", "0.68")  # The compiler uses Numba's private names. It was tried from this version to this.


def check_numba(installed: str) -> None:
    first, found, last = (tuple(map(int, x.split(".")[:2])) for x in (TRIED_NUMBA[0], installed, TRIED_NUMBA[1]))
    if not first <= found <= last:
        logging.getLogger(__name__).warning(
            'kessler-tuner was not tried with Numba %s, only with %s to %s. To be safe: pip install "numba==%s.*"',
            *(installed, *TRIED_NUMBA, TRIED_NUMBA[1]),
        )


check_numba(version("numba"))
