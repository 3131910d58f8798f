"""A function or a class that a user gives: as "file.py:name", as "module:name", or from Python as itself."""

import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from kessler_agent.errors import InputError, located
from kessler_tuner.runtime.digests import digest, text_digest
from kessler_tuner.runtime.user_code import UserFile, call_quietly, user_file

Result = TypeVar("Result")


@dataclass(frozen=True)
class UserObject:
    """It reaches any worker, with its file if it has one."""

    name: str
    path: Path | None = None
    module: str | None = None
    given: Any = None

    @property
    def file(self) -> UserFile | None:
        return user_file(self.path) if self.path else None

    def load(self) -> Any:
        if self.given is not None:
            return self.given
        try:
            found = getattr(self.file.module if self.file else import_module(str(self.module)), self.name, None)
        except InputError:
            raise
        except Exception as error:  # Importing a module runs it.
            fix = f'Check the name, or give a file as "file.py:{self.name}".'
            raise InputError(f"It cannot be loaded ({type(error).__name__}: {error}). {fix}") from None
        if not callable(found):
            raise InputError(f'There is no function or class "{self.name}" there. Check the name.')
        if self.file:  # Libraries such as pydantic look a class's module up by its name.
            sys.modules[self.file.module.__name__] = self.file.module
        return found

    def caller(self, afresh: bool) -> Callable[[Callable[[], Result], float], Result]:
        """What makes a call in silence, within so many seconds, and in the folder of its file.

        With `afresh`, each call finds the file's variables as they were when it had just been run.
        """
        if (file := self.file) is None:
            return call_quietly
        return (lambda function, seconds: file.fresh().call(function, seconds)) if afresh else file.call

    def digest(self) -> str:
        if self.file:
            return text_digest(self.file.sources)
        found = self.load()
        try:
            return digest(inspect.getsource(found))
        except (OSError, TypeError):  # It was typed at a prompt, or is not a plain function.
            return digest(getattr(found, "__qualname__", type(found).__qualname__))


def user_object(spec: Any, folder: Path) -> UserObject:
    """A file is looked for in `folder`."""
    if isinstance(spec, UserObject):
        return spec
    if isinstance(spec, str) and (named := re.fullmatch(r"(.+\.py):(\w+)", spec, re.IGNORECASE)):
        path = folder / named[1]
        with located(path):
            return UserObject(named[2], path=user_file(path.resolve()).path)
    if isinstance(spec, str) and (named := re.fullmatch(r"(\w[\w.]*):(\w+)", spec)):
        return UserObject(named[2], module=named[1])
    if not callable(spec):
        raise InputError('Give it as "file.py:name" or "module:name".')
    return UserObject(getattr(spec, "__name__", ""), given=spec)
