"""Genes: the numbers within an attribute or an argument of a controller, each of which is a constant of its agent."""

import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from numbers import Real
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from kessler_agent.errors import InputError
from kessler_agent.files.documents import Caseless, Section
from kessler_agent.fuzzy.definition import MAX_NUMBER, plain_number

MAX_GENES = 2_000
MAX_DEPTH = 8
Form = Literal["plain", "array", "easyga"]
FORMS: tuple[Form, ...] = ("plain", "array", "easyga")


class GeneSettings(Section):
    """A study file's [genes.NAME]."""

    start: Annotated[Any, BeforeValidator(lambda value: plain_data(value))] = None
    bounds: Annotated[Any, BeforeValidator(lambda value: plain_data(value))]
    form: Annotated[Form | None, Caseless] = None


class Setup(Section):
    """What a study file says of how its controller is built."""

    arguments: dict[str, Any] = Field(default={})
    genes: dict[str, GeneSettings] = Field(default={})


class Genes(NamedTuple):
    name: str
    start: Any  # A number, or lists, tuples and dicts of them. Whatever else they hold stays as it is.
    form: Form = "plain"
    is_argument: bool = False

    def filled(self, constants: Mapping[str, float]) -> Any:
        """The start with a trial's numbers in it. It is a new object, as a controller may use its genes up."""
        return refilled(self.name, self.start, constants)

    def value(self, constants: Mapping[str, float]) -> Any:
        return in_form(self.filled(constants), self.form)


def in_form(plain: Any, form: Form) -> Any:
    """Only a list has other forms."""
    if form == "plain" or not isinstance(plain, list | tuple):
        return plain
    if form == "array":
        return np.array(plain, dtype=float)
    return (import_module("EasyGA.structure").Chromosome if "EasyGA" in sys.modules else Chromosome)(list(plain))


class FirstAssignment:
    """An attribute that the constructor sets. It gets the tuned value instead, and is an ordinary one after that."""

    def __init__(self, name: str, value: Any) -> None:
        self.name, self.value = name, value

    def __set__(self, controller: Any, value: Any) -> None:
        vars(controller)[self.name] = value if self.name in vars(controller) else self.value


class Gene:
    def __init__(self, value: Any) -> None:
        self.value = value


class Chromosome(list[Gene]):
    """As much of EasyGA's chromosome as a controller reads."""

    def __init__(self, values: list[Any]) -> None:
        super().__init__(map(Gene, values))
        self.gene_list, self.gene_value_list, self.fitness = self, values, None


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def form_of(value: Any) -> Form:
    return "array" if isinstance(value, np.ndarray) else "easyga" if hasattr(value, "gene_list") else "plain"


def plain_data(value: Any, depth: int = 0) -> Any:
    """Without NumPy's or EasyGA's types."""
    if depth > MAX_DEPTH:
        raise InputError(f"Its lists nest more than {MAX_DEPTH} deep. Flatten them.")
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if hasattr(value, "gene_list"):
        return [plain_data(gene.value, depth + 1) for gene in value.gene_list]
    if isinstance(value, Mapping):
        return {key: plain_data(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(plain_data(each, depth + 1) for each in value)
    return value


def members(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list | tuple) else []


def numbers_in(value: Any) -> list[float]:
    return [value] if is_number(value) else [number for _, each in members(value) for number in numbers_in(each)]


def refilled(name: str, value: Any, constants: Mapping[str, float]) -> Any:
    if is_number(value):
        return plain_number(constants.get(name, value))
    filled = {key: refilled(f"{name}.{key}", each, constants) for key, each in members(value)}
    if isinstance(value, list | tuple):
        return type(value)(filled.values())
    return filled if isinstance(value, dict) else value


def bounded(name: str, value: Any, bounds: Any) -> Iterator[tuple[str, float, tuple[float, ...]]]:
    """Each number's name, start and bounds. Bounds are [low, high] or [low, high, step] for all the numbers in a
    value, or else they are laid out as the value is. What a table of bounds leaves out stays fixed."""
    for_all = isinstance(bounds, list | tuple) and len(bounds) in (2, 3) and all(map(is_number, bounds))
    if is_number(value):
        if not for_all or not all(abs(each) <= MAX_NUMBER for each in bounds) or min(bounds[2:], default=1) <= 0:
            raise InputError(f"The bounds of {name} should be [low, high] or [low, high, step].")
        if not bounds[0] <= value <= bounds[1]:
            raise InputError(f"{name} is {value:g}. Give a lower and then a higher bound, around that.")
        yield name, float(value), tuple(map(float, bounds))
        return
    parts = {str(key): each for key, each in members(value)}
    own = dict.fromkeys(parts, bounds) if for_all else {str(key): each for key, each in members(bounds)}
    if own.keys() - parts.keys() or (not isinstance(bounds, dict) and len(own) != len(parts)):
        known = ", ".join(parts) if isinstance(value, dict) else f"its {len(parts)} items"
        raise InputError(f"Give {name} one pair of bounds, or a pair for each of {known}.")
    for key, each in own.items():
        if is_number(parts[key]) or members(parts[key]):
            yield from bounded(f"{name}.{key}", parts[key], each)


def middle_of(bounds: Any) -> Any:
    """A start for genes that have none."""
    if isinstance(bounds, dict):
        return {key: middle_of(each) for key, each in bounds.items()}
    if not isinstance(bounds, list | tuple):
        return None
    if len(bounds) > 1 and all(map(is_number, bounds)):
        return (bounds[0] + bounds[1]) / 2.0
    return list(map(middle_of, bounds))
