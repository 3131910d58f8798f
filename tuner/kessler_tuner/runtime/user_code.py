"""Running a user's Python file: with its own imports and folder, in silence, and never for ever."""

import copy
import io
import math
import os
import random
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, lru_cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from itertools import takewhile
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, ClassVar, TypeVar

import numpy as np

from kessler_agent.errors import InputError
from kessler_agent.files.access import note_read
from kessler_agent.files.documents import UTF16_MARKS, not_utf8, read_bytes
from kessler_agent.files.imports import imports_of
from kessler_agent.importer import RELATIVE_IMPORT, USER_PACKAGE, Importer
from kessler_tuner.runtime.packages import install_command
from kessler_tuner.runtime.runner import Monitor, Result, Runner
from kessler_tuner.runtime.snapshots import Place, Snapshot, UncopyableError, Variables, is_installed

START_SECONDS = 60.0  # To run a file, or to build a controller.
NOT_COPIED = (
    "A study's folder holds only the files that the code opened in its first moments, and no hidden ones. If this one "
    "was left behind, name it in the study's `files` list or with --files, and run tune again."
)

File = TypeVar("File", bound="UserFile")


class MissingFileError(Exception):
    pass


class StoppedError(Exception):
    """We have stopped a user's code where `stack` ends."""

    def __init__(self, problem: str, stack: traceback.StackSummary) -> None:
        super().__init__(problem)
        self.stack = stack


class Context:
    """The environment in which some user's code runs. This plain one only keeps it quiet, and from ending us."""

    # The folder, the import path and the standard streams belong to the whole process, and so does all of this.
    lock = threading.Lock()
    runner: ClassVar[Runner | None] = None
    entered: ClassVar["Context | None"] = None
    exit_stack = ExitStack()

    def call(self, function: Callable[[], Result], seconds: float, monitor: Monitor | None = None) -> Result:
        """Call the user's code, and raise TimeoutError if it takes longer than `seconds`."""
        runner = Context.runner
        if runner is None or threading.current_thread() is not runner:
            return supervised(lambda: self.call(function, seconds, monitor))
        if Context.entered is not self:
            leave_context()
            Context.exit_stack.enter_context(self.activated())
            Context.entered = self
        try:
            return runner.limited(function, seconds, monitor)
        except (FileNotFoundError, ModuleNotFoundError) as error:
            raise MissingFileError(f"{error}. {NOT_COPIED}") from error

    @contextmanager
    def activated(self) -> Iterator[None]:
        before = sys.stdin, sys.stdout, sys.stderr, os._exit
        process = os.getpid()

        def exit_softly(status: int) -> None:
            if os.getpid() != process:  # As a child that the user's code has forked must.
                before[-1](status)
            raise SystemExit(f"os._exit({status})")

        sys.stdin, sys.stdout, sys.stderr, os._exit = null_stream(), null_stream(), null_stream(), exit_softly  # type: ignore[assignment]
        try:
            yield
        finally:
            sys.stdin, sys.stdout, sys.stderr, os._exit = before


call_quietly = Context().call


def supervised(function: Callable[[], Result]) -> Result:
    """Run code of ours that makes many calls of users' code, such as a game. Each then costs about a microsecond,
    as no thread is woken for it, and its context is kept until another is needed."""
    if threading.current_thread() is Context.runner:
        return function()
    with Context.lock:
        if Context.runner is None or not Context.runner.usable:
            Context.runner = Runner()
        try:
            return Context.runner.call(function)
        finally:
            leave_context()


def leave_context() -> None:
    Context.entered = None
    Context.exit_stack.close()


class FolderImporter(Importer):
    """Imports the modules that Python finds in a user's folders, or in those that the code adds to sys.path."""

    def __init__(self, roots: list[Path], package: Path) -> None:
        self.roots, self.package, self.outer_path = list(map(str, roots)), package, list(sys.path)
        imported = [name for name, each in list(sys.modules.items()) if "." not in name and self.holds(spec_of(each))]
        super().__init__(name for name in list(sys.modules) if name.partition(".")[0] in imported)

    def locate(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        if name == USER_PACKAGE:
            (package := ModuleSpec(name, None)).submodule_search_locations = [str(self.package)]
            return package
        if "." in name:
            return PathFinder.find_spec(name, path) if name.rpartition(".")[0] in self.names else None
        spec = PathFinder.find_spec(name)
        return spec if name not in sys.builtin_module_names and self.holds(spec) else None

    def holds(self, spec: ModuleSpec | None) -> bool:
        places = [Path(each) for each in spec.submodule_search_locations or [str(spec.origin)]] if spec else []
        roots = {Path(each).absolute() for each in self.current_roots()}
        return any(each.is_absolute() and each.parent in roots and not is_installed(each) for each in places)

    def current_roots(self) -> list[str]:
        return list(dict.fromkeys([*(x for x in sys.path if x in self.roots or x not in self.outer_path), *self.roots]))

    @contextmanager
    def active(self) -> Iterator[None]:
        self.outer_path, sys.path = sys.path, self.roots + sys.path
        try:
            with super().active():
                yield
        finally:
            self.roots, sys.path = self.current_roots(), self.outer_path


def spec_of(module: object) -> ModuleSpec | None:
    """A lazy module would load if it were asked, and the running script is nobody's module."""
    return vars(module).get("__spec__") if type(module) is ModuleType and module.__name__ != "__main__" else None


class UserFile(Context):
    """A Python file that has been run. Its code plays in the copies that `fresh` gives."""

    def __init__(self, path: Path, root: Path | None = None, tracer: Any = None, source: bytes | None = None) -> None:
        """Call it inside `located(path)`. `root` is a further folder to import from, in place of the working one.
        `tracer` is given the function that runs the file, and calls it. `source` stands in for the file's."""
        self.path, self.root = path.resolve(), root or Path.cwd()
        self.packages = list(takewhile(lambda folder: (folder / "__init__.py").exists(), self.path.parents))
        top = self.packages[-1].parent if self.packages else self.path.parent
        self.importer = FolderImporter(list(dict.fromkeys([self.path.parent, top, self.root])), top)
        self.package = ".".join([USER_PACKAGE, *self.path.parent.relative_to(top).parts])
        self.variables: tuple[Snapshot, Variables] | None = None
        self.source = source or read_bytes(self.path)
        if self.source.startswith(UTF16_MARKS):
            raise not_utf8(self.source)
        with self.blamed():
            run = partial(tracer, self.execute) if tracer else self.execute
            self.module = self.call(run, START_SECONDS, self.monitor_loading)
            call_quietly(lambda: None, START_SECONDS)  # Once its context is left, the importer has its modules.
        names = [vars(each).get("__file__") for each in self.importer.modules.values()]
        files = {Path(name).resolve() for name in names if name}
        self.modules = [self.path, *sorted(each for each in files - {self.path} if not is_installed(each))]
        self.needed = set(self.modules)  # With what it is later seen to need.
        note_read(*self.modules)

    def monitor_loading(self, innermost: FrameType) -> None:
        """May stop the file as it runs, by raising."""

    def execute(self) -> ModuleType:
        if self.path.name == "__init__.py":
            module = ModuleType(self.package)
            module.__path__ = [str(self.path.parent)]
        else:
            module = ModuleType(f"{self.package}.{self.path.stem.replace('.', '_')}")
            if RELATIVE_IMPORT.search(self.source.decode("latin-1")):  # For a script, Python runs no __init__.py.
                import_module(self.package)
        module.__file__, module.__package__ = str(self.path), self.package
        self.importer.names.add(module.__name__)
        sys.modules[module.__name__] = module
        exec(compile(self.source, self.path, "exec", dont_inherit=True), vars(module))
        return module

    @property
    def folders(self) -> list[Path]:
        """Those from which it imports."""
        return [(self.path.parent / root).resolve() for root in self.importer.roots]

    @property
    def sources(self) -> bytes:
        return b"".join(path.read_bytes() for path in self.modules)

    @cached_property
    def snapshot(self) -> Snapshot | None:
        try:
            return self.call(lambda: Snapshot(Place(self.importer, ["modules"]), self.folders), math.inf)
        except UncopyableError:
            return None

    def fresh(self: File) -> File:
        """The file as it was when it had just been run, for one game or one call of a cost."""
        if (snapshot := self.snapshot) is None:
            with seeded(0):
                again = type(self)(self.path, self.root, source=self.source)
            self.module = again.module  # As after a snapshot, it shows the variables of the latest.
            return again
        file = copy.copy(self)
        file.variables = snapshot, snapshot.copy()
        return file

    @contextmanager
    def activated(self) -> Iterator[None]:
        if self.variables:
            snapshot, variables = self.variables
            snapshot.install(variables)
        folder, arguments = os.getcwd(), sys.argv  # noqa: PTH109  # It may run in every frame.
        os.chdir(self.path.parent)
        sys.argv = [str(self.path)]
        try:
            with self.importer.active(), super().activated():
                yield
        finally:
            sys.argv = arguments
            os.chdir(folder)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Report whatever the file's code raises as bad input, at the file's own line."""
        try:
            yield
        except Exception as error:
            raise self.as_bad_input(error) from None

    def as_bad_input(self, error: BaseException) -> InputError:
        if isinstance(error, MissingFileError) and error.__cause__:
            error = error.__cause__
        if isinstance(error, StoppedError):
            frames, problem = error.stack, str(error)
        else:
            frames = traceback.extract_tb(error.__traceback__)
            problem = f"Running it raised {type(error).__name__}: {error}".strip()
        if fix := self.fix_for(error):
            problem = f"{problem.rstrip('.')}. {fix}"
        lines = [frame.lineno for frame in frames if frame.filename == str(self.path)]
        if isinstance(error, SyntaxError) and error.filename == str(self.path):
            lines.append(error.lineno)
        return InputError(problem, f"line {lines[-1]}" if lines else "")

    def fix_for(self, error: BaseException) -> str:
        if isinstance(error, SyntaxError):
            running = f"This is Python {sys.version_info.major}.{sys.version_info.minor}."
            return f"{running} If the file runs in a later one, install kessler-tuner there, or rewrite that line."
        if not isinstance(error, ModuleNotFoundError):
            return ""
        modules = [str(error.name).partition(".")[0], *imports_of([self.path], self.folders).required]
        command = self.call(lambda: install_command(x for x in modules if x != USER_PACKAGE), START_SECONDS)
        own = "If it is a module of your own, run kessler-tuner in the folder that holds it."
        return f"{own} To install what is missing:\n{command}" if command else own


loaded: dict[tuple[Any, ...], Any] = {}


def user_file(path: Path, root: Path | None = None, kind: type[File] = UserFile) -> File:  # type: ignore[assignment]
    """A file runs once in each process; and again if it is edited, or for another command."""
    key = kind, path, root, path.stat().st_mtime_ns if path.exists() else 0
    if key not in loaded:
        with seeded(0):
            loaded[key] = kind(path, root)
    note_read(*loaded[key].needed)
    return loaded[key]  # type: ignore[no-any-return]


@lru_cache(maxsize=1)
def begin_command(name: str) -> None:
    """A notebook and its workers outlive a command, and a file's modules or data may have changed since the last."""
    loaded.clear()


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


class NullBuffer(io.BytesIO):
    """Keeps nothing, and stays open: code that wraps `sys.stdout.buffer` anew would close it with the old wrapper."""

    def write(self, data: Any) -> int:
        return len(data)

    def close(self) -> None:
        pass


def null_stream() -> io.TextIOWrapper:
    return io.TextIOWrapper(NullBuffer(), encoding="utf-8", errors="replace")
