"""State is declared as annotated classes.

`blank` makes them as Python objects, and the simulator as compiled records with the same names, so that one function
reads both. In a class that has a `count`, that is how much of each list is in use. Each list declares its
capacity, as `Annotated[Floats, capacity]`. A class with `PUBLIC` shows a user's code only those fields and methods.
"""

import inspect
from typing import Annotated, Any, TypeVar, get_origin

from kessler_agent.fuzzy.steps import Function
from kessler_agent.intrinsics import capacity_of

State = TypeVar("State")

Link = Annotated[State, "link"]
"""A field that refers to state which is kept elsewhere."""


def fields_of(kind: type) -> dict[str, Any]:
    """A base class's fields come first, so that its record is the start of the subclass's."""
    return {name: field for each in reversed(kind.__mro__) for name, field in inspect.get_annotations(each).items()}


def blank(kind: type[State], length: int) -> State:
    """Zeroed state, whose lists all have this `length`. Links and tables are left for the caller to set."""
    state = kind()
    for name, field in fields_of(kind).items():
        if capacity_of(field) is not None:
            setattr(state, name, [0.0] * length)
        elif get_origin(field) is None:
            setattr(state, name, field() if field in (int, float, bool) else blank(field, length))
    return state


def service(function: Function) -> Function:
    """Marks a function that is compiled once, by itself. Users' code may call it, so it checks what it is given."""
    vars(function)["is_service"] = True
    return function
