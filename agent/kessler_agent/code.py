"""The Python file that an agent file names as its `code`, and the senses and policies that it declares.

The agent carries the text, so it plays the same in another process, on another machine and in an exported file.
"""

import ast
import importlib
import linecache
import re
import threading
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

from kessler_agent.errors import InputError
from kessler_agent.importer import RELATIVE_IMPORT, USER_PACKAGE, Importer
from kessler_agent.loops import LoopCounter, count_turn, forget_turns
from kessler_agent.policies.declaration import Policy
from kessler_agent.senses.declaration import Sense, declared_in

STAND_INS: dict[str, list[str]] = {}  # In an exported file: which of its names each module of kessler_agent has.
LOADING = threading.Lock()  # All threads share sys.modules.

Files = tuple[tuple[str, str], ...]  # The path and the text of the file, and then of the modules that it imports.


@dataclass(frozen=True)
class Declared:
    senses: dict[str, Sense]
    policies: dict[str, Policy]


@dataclass(frozen=True)
class Code:
    files: Files
    path: str = field(default="", compare=False)  # Where the first file was read.
    outline: Declared | None = field(default=None, compare=False)  # What it declares, if that is already known.

    @property
    def name(self) -> str:
        return self.files[0][0]

    @property
    def declared(self) -> Declared:
        return self.outline or run_code_once(self.files)

    def fresh(self) -> "Code":
        """With its files run again, so that a game finds nothing that another has left in their variables."""
        return Code(self.files, self.path, run_code(self.files))

    def has(self, attribute: str) -> bool:
        """Whether its text reads an attribute of this name."""
        return attribute.isidentifier() and any(re.search(rf"\.{attribute}\b", text) for _, text in self.files)


class TextImporter(Importer, Loader):
    """Imports an agent's files from their texts."""

    def __init__(self, files: Files) -> None:
        self.files = {module_name(path): (path, text) for path, text in files}
        names = {name.rsplit(".", up)[0] for name in [*self.files, *STAND_INS] for up in range(name.count(".") + 1)}
        super().__init__([*names, *(f"{USER_PACKAGE}.{name}" for name in names)])

    def locate(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        file, _ = self.files.get(name.removeprefix(f"{USER_PACKAGE}."), ("__init__.py", ""))
        return ModuleSpec(name, self, is_package=file.endswith("__init__.py")) if name in self.names else None

    def exec_module(self, module: ModuleType) -> None:
        name, names = module.__name__.removeprefix(f"{USER_PACKAGE}."), vars(module)
        if name in self.files:
            path, text = self.files[name]
            linecache.cache[path] = len(text), None, text.splitlines(keepends=True), path
            names["_count_turn"] = count_turn
            tree = ast.fix_missing_locations(LoopCounter().visit(ast.parse(text, path)))
            exec(compile(tree, path, "exec", dont_inherit=True), names)
        elif name in STAND_INS:
            names.update({each: globals()[each] for each in STAND_INS[name]}, __all__=STAND_INS[name])


def module_name(path: str) -> str:
    return path[: -len(".py")].replace(".", "_").replace("/", ".").removesuffix(".__init__")


def run_code(files: Files) -> Declared:
    path, text = files[0]
    main = f"{USER_PACKAGE}.{module_name(path)}" if RELATIVE_IMPORT.search(text) else module_name(path)
    try:
        with LOADING, TextImporter(files).active():
            forget_turns()
            for name in [*STAND_INS, main]:
                module = importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise blamed(error, dict(files)) from None
    return Declared(declared_in(vars(module), Sense), declared_in(vars(module), Policy))


run_code_once = cache(run_code)


def blamed(error: BaseException, files: Mapping[str, str]) -> InputError:
    """What a file raised as it loaded, at its own line."""
    problem = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    if isinstance(error, NameError) and error.name == "__file__":
        problem += ". The code travels without the files around it, so put its data in it"
    return InputError(f"Running it raised {problem.rstrip('.')}.", last_line(error, files))


def last_line(error: BaseException, files: Mapping[str, str]) -> str:
    """The last of the files' lines that an error passed, or else the first file."""
    places = [(each.filename, each.lineno) for each in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    lines = [f"{file}, line {line}" for file, line in places if file in files]
    return lines[-1] if lines else next(iter(files))
