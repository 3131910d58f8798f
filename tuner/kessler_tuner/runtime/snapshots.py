"""The variables of a user's code as it was loaded, of which each game or call of a cost gets its own copy.

Running the file again would give the same, but it would repeat the file's slow work, such as building fuzzy systems or
compiling, and a class from a notebook has no file. The copy is made by pickle, so each library copies its own objects.
"""

import dis
import io
import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

import kessler_agent
import kessler_spaces

PROTOCOL = 4
ATOMS = frozenset({type(None), bool, int, float, str, bytes})
CONTAINERS = frozenset({tuple, list, dict, set, frozenset})
STATELESS = frozenset({"lock", "RLock", "Pattern", "Struct", "code", "_abc_data"})  # Of Python's own types.
LIBRARIES = [Path(str(each.__file__)).parent for each in (pickle, kessler_agent, kessler_spaces)]
LIBRARIES.append(Path(__file__).parents[1])

Variables = list[dict[str, Any]]  # The values in each of a snapshot's places.


class UncopyableError(Exception):
    """A variable holds something that play may change and that cannot be copied, such as a generator."""


class Place(NamedTuple):
    """Attributes that code can assign to: those of a module, a class, a function or a closure's cell."""

    owner: Any
    names: Sequence[str] | None = None  # Otherwise all.

    def read(self) -> dict[str, Any]:
        if self.names is None:
            return dict(vars(self.owner))
        values = {}
        for name in self.names:
            with suppress(AttributeError, ValueError):  # It has no value yet.
                values[name] = getattr(self.owner, name)
        return values

    def write(self, values: dict[str, Any], before: dict[str, Any]) -> None:
        for name in before.keys() - values.keys():
            with suppress(AttributeError):  # Two functions may name one global.
                delattr(self.owner, name)
        for name, value in values.items():
            if name not in before or before[name] is not value:
                setattr(self.owner, name, value)


class Globals:
    """A function's globals as attributes."""

    def __init__(self, function: FunctionType) -> None:
        self.__dict__ = function.__globals__


class Snapshot:
    """Of all that one place leads to, in the code that lies in `folders` or was typed at a prompt."""

    def __init__(self, first: Place, folders: Sequence[Path]) -> None:
        saver = Saver(stream := io.BytesIO(), tuple(folders))
        self.places, self.kept, self.caches = saver.places, saver.kept, saver.caches
        self.places.append(first)
        self.original: Variables = []
        self.installed = self.original
        try:
            for place in self.places:  # It grows.
                self.original.append(values := place.read())
                saver.dump({name: x for name, x in values.items() if place.names or is_variable(name, x)})
            self.pickled = stream.getvalue()
            self.copy()
        except Exception as error:
            raise UncopyableError(error) from error

    def copy(self) -> Variables:
        """Caches cannot be copied, and are emptied."""
        for cache in self.caches:
            cache.cache_clear()
        loader = Loader(io.BytesIO(self.pickled))
        loader.kept = self.kept
        return [values | loader.load() for values in self.original]

    def install(self, variables: Variables) -> None:
        """Give the code these variables. Those that it had until now keep what it has assigned to them."""
        if variables is not self.installed:
            self.installed[:] = map(Place.read, self.places)
            for place, values, before in zip(self.places, variables, self.installed, strict=True):
                place.write(values, before)
            self.installed = variables


class Loader(pickle.Unpickler):
    kept: list[Any]

    def persistent_load(self, index: int) -> Any:
        return self.kept[index]


class Saver(pickle.Pickler):
    """Keeps code and libraries' own objects as they are, and finds the places in the user's code as it meets them."""

    def __init__(self, stream: io.BytesIO, folders: tuple[Path, ...]) -> None:
        super().__init__(stream, PROTOCOL)
        self.folders = folders
        self.reducers: dict[type, Any] = {np.ndarray: reduce_array}
        if control := sys.modules.get("skfuzzy.control"):
            self.reducers[control.Antecedent] = reduce_antecedent
        self.shared = held_by_libraries(folders, len(sys.modules))
        self.places: list[Place] = []
        self.caches: list[Any] = []
        self.kept: list[Any] = []
        self.indices: dict[int, int] = {}  # In `kept`, by id.
        self.modules: set[int] = set()  # The ids of the globals that are saved whole.

    def reducer_override(self, value: Any) -> Any:
        if type(value) in self.reducers:
            return self.reducers[type(value)](value)
        return reduce_instance(value) if self.is_plain_class(type(value)) else NotImplemented

    def persistent_id(self, value: Any) -> int | None:
        if type(value) in ATOMS:
            return None
        if id(value) not in self.indices and (id(value) in self.shared or not self.can_copy(value)):
            self.indices[id(value)] = len(self.kept)
            self.kept.append(value)
            self.explore(value)
        return self.indices.get(id(value))

    def can_copy(self, value: Any) -> bool:
        kind = type(value)
        if kind is dict and "__builtins__" in value:  # It is a module's globals().
            return False
        if kind in CONTAINERS or kind in self.reducers or kind in (MethodType, partial) or self.is_plain_class(kind):
            return True
        if isinstance(value, type | ModuleType) or (hasattr(kind, "__get__") and not self.owns_class(kind)):
            return False
        try:
            return not isinstance(value.__reduce_ex__(PROTOCOL), str)
        except Exception:
            if self.owns_class(kind) or not can_be_shared(value):
                raise
            return False

    def explore(self, value: Any) -> None:
        if isinstance(value, ModuleType):
            package_folders = vars(value).get("__path__", ())  # A package may have no file.
            if is_own(vars(value), self.folders) or any(is_own_file(x, self.folders) for x in package_folders):
                self.places.append(Place(value))
                self.modules.add(id(vars(value)))
        elif isinstance(value, type):
            if self.owns_class(value):
                self.places.append(Place(value))
                for base in value.__bases__:
                    self.persistent_id(base)
        elif isinstance(value, FunctionType) and is_own(value.__globals__, self.folders):
            self.places += places_in(value)
            if id(value.__globals__) not in self.modules:  # A notebook holds much that its controller never uses.
                self.places.append(Place(Globals(value), sorted(set(globals_in(value.__code__)))))
        elif hasattr(type(value), "__get__") and id(value) not in self.shared:  # A decorator has wrapped a function.
            if hasattr(value, "cache_clear"):
                self.caches.append(value)
            for name in ("__wrapped__", "fget", "func"):
                self.persistent_id(getattr(value, name, None))

    def owns_class(self, kind: type) -> bool:
        return kind.__module__ not in sys.modules or is_own(vars(sys.modules[kind.__module__]), self.folders)

    def is_plain_class(self, kind: type) -> bool:
        """Whether it is the user's, and its objects are no more than their attributes and any items."""
        others = [each for each in kind.__mro__ if not self.owns_class(each)]
        return kind not in others and others in ([object], [dict, object]) and not hasattr(kind, "__slots__")


def can_be_shared(value: Any) -> bool:
    """Of an object that cannot be copied. A library's, such as a loaded model, is taken to stay as it is."""
    if isinstance(value, io.IOBase):
        return value.closed or value.writable()
    is_pythons = type(value).__module__.partition(".")[0] in sys.stdlib_module_names
    return type(value).__name__ in STATELESS if is_pythons else not isinstance(value, Iterator)


def places_in(function: FunctionType) -> Iterator[Place]:
    """Only those in which it may keep something, as each costs time when two ships take turns with one file."""
    if vars(function) or function.__name__ in function.__code__.co_names:
        yield Place(function)
    if {type(each) for each in [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]} - ATOMS:
        yield Place(function, ["__defaults__", "__kwdefaults__"])
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if name != "__class__":
            yield Place(cell, ["cell_contents"])


def globals_in(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if "GLOBAL" in each.opname)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from globals_in(inner)


def is_variable(name: str, value: Any) -> bool:
    """Python's own attributes, such as __spec__ and the _member_map_ of an Enum, are not."""
    return not (name.startswith("_") and name.endswith("_")) or isinstance(value, FunctionType)


def is_own(namespace: Mapping[str, Any], folders: tuple[Path, ...]) -> bool:
    return namespace.get("__name__") == "__main__" or is_own_file(str(namespace.get("__file__")), folders)


@lru_cache(maxsize=10_000)
def is_own_file(file: str, folders: tuple[Path, ...]) -> bool:
    path = Path(file)
    return path.is_absolute() and not is_installed(path) and any(map(path.resolve().is_relative_to, folders))


def is_installed(path: Path) -> bool:
    """Whether a file belongs to Python, to a library or to us."""
    return any(part.endswith("-packages") for part in path.parts) or any(map(path.is_relative_to, LIBRARIES))


@lru_cache(maxsize=4)
def held_by_libraries(folders: tuple[Path, ...], modules: int) -> dict[int, Any]:
    """By their ids. One is the generator behind `from random import choice`, which each game seeds."""
    namespaces = [vars(each) for each in list(sys.modules.values()) if type(each) is ModuleType]
    return {id(value): value for each in namespaces if not is_own(each, folders) for value in list(each.values())}


def reduce_instance(value: Any) -> Any:
    """Without its class's own methods for this, which may give a singleton's one object or leave attributes out."""
    new, items = (dict.__new__, iter(dict.items(value))) if isinstance(value, dict) else (object.__new__, None)
    return new, (type(value),), vars(value), None, items, set_attributes


def set_attributes(value: Any, attributes: dict[str, Any]) -> None:
    """The very dict, as objects may share one."""
    object.__setattr__(value, "__dict__", attributes)


def reduce_antecedent(variable: Any) -> Any:
    """scikit-fuzzy keeps a variable's input outside the variable."""
    return object.__new__, (type(variable),), (vars(variable), variable.input["current"]), None, None, fill_antecedent


def fill_antecedent(variable: Any, state: tuple[dict[str, Any], Any]) -> None:
    attributes, value = state
    vars(variable).update(attributes)
    if value is not None:
        variable.input["current"] = value


def reduce_array(array: Any) -> Any:
    """A view stays a view of the copy of its base."""
    base = array.base
    if type(base) is not np.ndarray or not base.flags.c_contiguous or array.dtype.hasobject or not array.size:
        return NotImplemented
    return np.ndarray, (array.shape, array.dtype, base, array.ctypes.data - base.ctypes.data, array.strides)
