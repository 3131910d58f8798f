"""On Windows pip installs kesslergame compiled by mypyc, which refuses some of what its source accepts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path
from types import FrameType
from unittest.mock import patch

REFUSAL = re.compile(r"object expected; got|cannot inherit from compiled")
STRICT = (
    "This kesslergame is compiled, so it takes only the exact types that it declares, and its classes cannot be "
    "subclassed. Give map_size and positions as tuples, and leave out what is None."
)


@cache
def source_class() -> type | None:
    """Scenario as its source defines it, if the installed one is compiled."""
    package = find_spec("kesslergame")
    installed = PathFinder.find_spec("scenario", package.submodule_search_locations) if package else None
    origin = Path(installed.origin or "") if installed else Path("scenario.py")
    if origin.suffix == ".py" or not (source := origin.with_name("scenario.py")).is_file():
        return None
    import_module("kesslergame")
    return run_path(str(source), run_name="kesslergame.scenario_source")["Scenario"]  # type: ignore[no-any-return]


@contextmanager
def lenient_scenarios() -> Iterator[None]:
    """A scenario file is then read alike on every system. Only its objects' attributes are used, never the objects."""
    if (kind := source_class()) is None:
        yield
        return
    with patch("kesslergame.Scenario", kind), patch("kesslergame.scenario.Scenario", kind):
        yield


def is_called_by_the_game(frame: FrameType) -> bool:
    """Compiled code leaves no frames, so a controller seems to be called by the code that said `game.run`."""
    names = frame.f_back.f_code.co_names if frame.f_back else ()
    return frame.f_code.co_name == "actions" and "run" in names and "actions" not in names
