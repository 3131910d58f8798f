"""The importer of users' code: controllers, costs, scenario files, and an agent's own senses and policies."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType

USER_PACKAGE = "_user"  # The user's folder as a package, which relative imports need.
RELATIVE_IMPORT = re.compile(r"^\s*from\s+\.", re.MULTILINE)


class Importer:
    """A user's modules are in sys.modules only while it is `active`, so two users may each have a helpers.py.

    A subclass says where the modules are.
    """

    def __init__(self, names: Iterable[str]) -> None:
        """Any modules that this process has under those `names` are hidden from the user's code."""
        self.names = {USER_PACKAGE, *names}
        self.modules: dict[str, ModuleType] = {}

    def locate(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """The spec of a module, if it is the user's."""
        raise NotImplementedError

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if spec := self.locate(name, path):
            self.names.add(name)
        return spec

    @contextmanager
    def active(self) -> Iterator[None]:
        hidden = self.take_out()
        sys.modules.update(self.modules)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self.modules = self.take_out()
            sys.modules.update(hidden)

    def take_out(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self.names if name in sys.modules}
