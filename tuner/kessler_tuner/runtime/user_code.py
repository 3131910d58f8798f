"""Running a user's Python file: with its own imports and folder, in silence, and never for ever."""

import io
import itertools
import os
import random
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, ClassVar

import numpy as np

from kessler_agent.errors import InputError
from kessler_agent.files.access import files_read, note_read
from kessler_agent.files.documents import MAX_FILE_BYTES, UTF16_MARKS, not_utf8
from kessler_tuner.runtime.compiled_game import REFUSAL, STRICT, is_called_by_the_game
from kessler_tuner.runtime.imports import CHECKOUT, CheckoutFinder, install_command, missing_modules
from kessler_tuner.runtime.runner import Glance, Result, Runner

START_SECONDS = 60.0  # To run a file, or to build a controller.
RELATIVE_IMPORT = re.compile(rb"^\s*from\s+\.", re.MULTILINE)
TRAINING = {("kessler_game.py", "run"), ("EasyGA.py", "evolve"), ("pygad.py", "run")}
GUARD = 'Put the code that starts it under if __name__ == "__main__":, or behind an argument that is off by default.'


class Home:
    """The surroundings in which some user's code runs. This plain one only keeps it quiet, and from ending us."""

    # The folder, the import path and the standard streams belong to the whole process, and so does all of this.
    turn = threading.Lock()
    runner: ClassVar[Runner | None] = None
    occupied: ClassVar["Home | None"] = None
    leaving = ExitStack()

    def call(self, function: Callable[[], Result], seconds: float, glance: Glance | None = None) -> Result:
        """Call the user's code, and raise TimeoutError if it takes longer than `seconds`."""
        runner = Home.runner
        if runner is None or threading.current_thread() is not runner:
            return supervised(lambda: self.call(function, seconds, glance))
        if Home.occupied is not self:
            leave_home()
            Home.leaving.enter_context(self.surroundings())
            Home.occupied = self
        return runner.limited(function, seconds, glance)

    @contextmanager
    def surroundings(self) -> Iterator[None]:
        before = sys.stdin, sys.stdout, sys.stderr, os._exit
        process = os.getpid()

        def exit_softly(status: int) -> None:
            if os.getpid() != process:  # As a child that the user's code has forked must.
                before[-1](status)
            raise SystemExit(f"os._exit({status})")

        sys.stdin, sys.stdout, sys.stderr, os._exit = nowhere(), nowhere(), nowhere(), exit_softly  # type: ignore[assignment]
        try:
            yield
        finally:
            sys.stdin, sys.stdout, sys.stderr, os._exit = before


call_quietly = Home().call


def supervised(function: Callable[[], Result]) -> Result:
    """Run code of ours that makes many calls of users' code, such as a game. Each then costs about a microsecond,
    as no thread is woken for it, and its home is kept until another is needed."""
    if threading.current_thread() is Home.runner:
        return function()
    with Home.turn:
        if Home.runner is None or not Home.runner.usable:
            Home.runner = Runner()
        try:
            return Home.runner.call(function)
        finally:
            leave_home()


def leave_home() -> None:
    Home.occupied = None
    Home.leaving.close()


def stop_training(innermost: FrameType) -> None:
    """A glance at code that is only being loaded or built, and so has no business playing games."""
    for frame, _ in traceback.walk_stack(innermost):
        if frame.f_code is Runner.limited.__code__:
            return
        if (Path(frame.f_code.co_filename).name, frame.f_code.co_name) in TRAINING:
            raise TrainingStartedError(traceback.extract_stack(frame))
        if is_called_by_the_game(frame):
            raise TrainingStartedError(traceback.extract_stack(frame.f_back))


class TrainingStartedError(Exception):
    def __init__(self, stack: traceback.StackSummary) -> None:
        super().__init__(f"It starts a game or a training run as it is loaded, and was stopped. {GUARD}")
        self.stack = stack


class UserFile(Home):
    """A Python file that has been run. Its sibling modules are importable only while its own code runs, so two
    controllers may each have an `agent.py`."""

    numbers = itertools.count()

    def __init__(self, path: Path, root: Path | None = None, around: Any = None, source: bytes | None = None) -> None:
        """Call it inside `located(path)`. `root` is a further folder to import from, in place of the working one.
        `around` is given the function that runs the file, and calls it. `source` stands in for the file's."""
        self.path = path.resolve()
        top = self.path.parent
        while (top / "__init__.py").exists() and top != top.parent:
            top = top.parent
        self.roots = list(dict.fromkeys(map(str, (self.path.parent, top, root or Path.cwd()))))
        self.siblings: dict[str, ModuleType] = {}
        # A package of its own makes relative imports work, and keeps the file's name from clashing with any other.
        self.package = ModuleType(f"_user_{next(self.numbers)}")
        self.package.__path__ = [str(top)]
        parents = [self.package.__name__, *self.path.parent.relative_to(top).parts]
        self.module = ModuleType(".".join([*parents, path.stem.replace(".", "_")]))
        self.module.__file__, self.module.__package__ = str(self.path), ".".join(parents)
        try:
            if self.path.stat().st_size > MAX_FILE_BYTES:
                raise InputError(f"The file is larger than the limit of {MAX_FILE_BYTES // 1_000_000} MB.")
            self.source = source or self.path.read_bytes()
        except OSError as error:
            raise InputError(f"The file cannot be read ({error.strerror}). Check the path.") from None
        if self.source.startswith(UTF16_MARKS):
            raise not_utf8(self.source)
        with self.blamed(), files_read() as read:
            self.call(lambda: around(self.execute) if around else self.execute(), START_SECONDS, stop_training)
        self.read = {self.path, *not_installed(read)}  # A later command that finds it already run depends on these too.

    def execute(self) -> None:
        sys.modules[self.package.__name__] = self.package
        if RELATIVE_IMPORT.search(self.source):  # Otherwise it is a script, and plain Python runs no __init__.py.
            import_module(self.module.__package__ or "")
        sys.modules[self.module.__name__] = self.module
        exec(compile(self.source, self.path, "exec", dont_inherit=True), vars(self.module))

    @contextmanager
    def surroundings(self) -> Iterator[None]:
        folder, before = os.getcwd(), (sys.path, sys.argv)  # noqa: PTH109  # It may run in every frame.
        os.chdir(self.roots[0])
        sys.path, sys.argv = self.roots + sys.path, [str(self.path)]
        sys.meta_path.append(finder := CheckoutFinder())
        sys.modules.update(self.siblings)
        known = len(sys.modules)
        try:
            with super().surroundings():
                yield
        finally:
            self.roots = list(dict.fromkeys(root for root in sys.path if root in self.roots or root not in before[0]))
            sys.path, sys.argv = before
            sys.meta_path.remove(finder)
            os.chdir(folder)
            if len(sys.modules) > known:
                self.siblings.update(filter(self.is_sibling, list(sys.modules.items())[known:]))
            for name in self.siblings:
                sys.modules.pop(name, None)

    def is_sibling(self, entry: tuple[str, ModuleType]) -> bool:
        """Whether a module was found through our roots, and not in a virtual environment that lies below one."""
        top = entry[0].partition(".")[0]
        places = [*getattr(sys.modules.get(top), "__path__", ()), getattr(sys.modules.get(top), "__file__", None)]
        roots = {(self.path.parent / root).resolve() for root in self.roots}
        found_here = any(Path(place).resolve().parent in roots for place in places if place)
        return top != self.package.__name__ and (found_here or top == CHECKOUT)

    def imported_files(self) -> list[Path]:
        """The user's other modules that it has imported so far."""
        relative = [each for name, each in sys.modules.items() if name.startswith(f"{self.package.__name__}.")]
        own = [each for each in [*self.siblings.values(), *relative] if getattr(each.__spec__, "has_location", False)]
        return sorted({Path(str(each.__file__)).resolve() for each in own} - {self.path})

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Report whatever the file's code raises as bad input, at the file's own line."""
        try:
            yield
        except Exception as error:
            training = isinstance(error, TrainingStartedError)
            frames = getattr(error, "stack") if training else traceback.extract_tb(error.__traceback__)  # noqa: B009
            lines = [frame.lineno for frame in frames if frame.filename == str(self.path)]
            problem = str(error) if training else f"Running it raised {type(error).__name__}: {error}".strip()
            fix = self.fix_for(error)
            place = f"line {lines[-1]}" if lines else ""
            raise InputError(f"{problem.rstrip('.')}. {fix}" if fix else problem, place) from None

    def fix_for(self, error: Exception) -> str:
        """What to do about the usual reasons why a file from a course or a competition does not run."""
        if isinstance(error, ModuleNotFoundError):
            modules = [str(error.name).partition(".")[0], *missing_modules(self.source, self.roots)]
            command = install_command(name for name in modules if name not in (CHECKOUT, self.package.__name__))
            own = "If it is a module of your own, run kessler-tuner in the folder that holds it."
            return f"{own} To install what is missing:\n{command}" if command else own
        if "kessler_game.py" in "".join(traceback.format_exception(error)):
            return f"It starts a game as it is loaded. {GUARD}"
        return STRICT if isinstance(error, TypeError) and REFUSAL.search(str(error)) else ""


def not_installed(paths: set[Path]) -> set[Path]:
    libraries = tuple(each + os.sep for each in (sys.prefix, sys.base_prefix))
    return {path for path in list(paths) if not str(path).startswith(libraries)}


def user_file(path: Path, root: Path | None = None) -> UserFile:
    """A file runs once in each process, as in a competition; and again if it is edited, or for another command."""
    file = run_once(path, root, path.stat().st_mtime_ns if path.exists() else 0)
    note_read(*file.read)
    return file


@cache
def run_once(path: Path, root: Path | None, modified: int) -> UserFile:
    return UserFile(path, root)


@lru_cache(maxsize=1)
def begin_command(name: str) -> None:
    """A notebook and its workers outlive a command, and a file's modules or data may have changed since the last."""
    run_once.cache_clear()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make a user's draws from the global generators repeatable, and then put those back as they were."""
    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed % 2**32)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


class Drain(io.BytesIO):
    """Keeps nothing, and stays open: code that wraps `sys.stdout.buffer` anew would close it with the old wrapper."""

    def write(self, data: Any) -> int:
        return len(data)

    def close(self) -> None:
        pass


def nowhere() -> io.TextIOWrapper:
    return io.TextIOWrapper(Drain(), encoding="utf-8", errors="replace")
