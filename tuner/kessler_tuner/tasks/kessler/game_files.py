"""A user's Python file that uses the game: a controller, or scenarios.

On Windows pip installs kesslergame compiled by mypyc, which refuses some of what its source accepts.
"""

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path
from types import FrameType, ModuleType
from unittest.mock import patch

from kessler_agent.errors import InputError
from kessler_tuner.runtime.packages import pip_install
from kessler_tuner.runtime.runner import Runner
from kessler_tuner.runtime.user_code import StoppedError, UserFile

GAME_VERSION = "2.4"
CHECKOUT = "src"  # The folder of the game's repository that holds its package.
TRAINING = {("kessler_game.py", "run"), ("EasyGA.py", "evolve"), ("pygad.py", "run")}
WHEN_LOADED = (
    'It starts a game or a training run as it is loaded. Put the code that starts it under if __name__ == "__main__":.'
)
WHEN_BUILT = (
    "It starts a game or a training run as it is built. Move that out of __init__, and make what it found the default "
    "of an argument, such as chromosome=[...]. A study then tunes that."
)
REFUSAL = re.compile(r"object expected; got|cannot inherit from compiled")
STRICT = (
    "This kesslergame is compiled, so it takes only the exact types that it declares, and its classes cannot be "
    "subclassed. Give map_size and positions as tuples, and leave out what is None."
)


@cache
def check_game_version() -> None:
    if not (found := version("kesslergame")).startswith(f"{GAME_VERSION}."):
        fix = f'To install that:\n{pip_install()} "kesslergame=={GAME_VERSION}.*"'
        raise InputError(f"kesslergame {found} is installed, and kessler-tuner needs {GAME_VERSION}. {fix}")


class GameFile(UserFile):
    def monitor_loading(self, innermost: FrameType) -> None:
        stop_training(innermost)

    @contextmanager
    def activated(self) -> Iterator[None]:
        sys.meta_path.append(finder := CheckoutFinder(self.importer.names))
        try:
            with super().activated():
                yield
        finally:
            sys.meta_path.remove(finder)

    def fix_for(self, error: BaseException) -> str:
        if isinstance(error, TypeError) and REFUSAL.search(str(error)):
            return STRICT
        frames = traceback.extract_tb(error.__traceback__)
        if isinstance(error, StoppedError) or all(Path(x.filename).name != "kessler_game.py" for x in frames):
            return super().fix_for(error)
        return super().fix_for(error) or training_problem(frames)


class CheckoutFinder(Loader):
    """Finds `src.kesslergame` as the installed game. It is asked last, so a fork that is really there comes first."""

    def __init__(self, names: set[str]) -> None:
        self.names = names  # Of the user's modules, to which these are added.

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name == CHECKOUT or f"{name}.".startswith(f"{CHECKOUT}.kesslergame."):
            self.names.add(name)
            return ModuleSpec(name, self, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ != CHECKOUT:
            game = import_module(module.__name__.removeprefix(f"{CHECKOUT}."))
            vars(module).update({key: value for key, value in vars(game).items() if key not in vars(module)})
            module.__path__ = []  # Its own modules then come from here too, and are not run a second time.


def stop_training(innermost: FrameType) -> None:
    """Monitors code that is only being loaded or built, and so should play no games."""
    for frame, _ in traceback.walk_stack(innermost):
        if frame.f_code is Runner.limited.__code__:
            return
        if (Path(frame.f_code.co_filename).name, frame.f_code.co_name) in TRAINING:
            stack = traceback.extract_stack(frame)
            raise StoppedError(training_problem(stack), stack)
        if is_called_by_the_game(frame):
            stack = traceback.extract_stack(frame.f_back)
            raise StoppedError(training_problem(stack), stack)


def training_problem(stack: traceback.StackSummary) -> str:
    return WHEN_LOADED if any(frame.name == "<module>" for frame in stack) else WHEN_BUILT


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
