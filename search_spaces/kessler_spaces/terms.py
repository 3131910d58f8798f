"""Where a variable's terms lie, whatever order its file lists them in."""

from kessler_agent.fuzzy.model import Consequent, Input, Linear, Output, System, trapezoid

Variable = Input | Output
OUTPUT = "output"  # Stands for a system's output in parameter names.


def variables(system: System) -> list[tuple[str, Variable]]:
    return [*((each.name, each) for each in system.inputs), (OUTPUT, system.output)]


def top(term: Consequent, variable: Variable) -> tuple[float, float]:
    """The ends of the stretch of the range in which a term is fully true. A constant is a stretch of no length."""
    assert not isinstance(term, Linear)
    if not isinstance(term, tuple):
        return term, term
    foot, left, right, other_foot = trapezoid(term)
    left = variable.low if foot == float("-inf") else min(max(left, variable.low), variable.high)
    right = variable.high if other_foot == float("inf") else min(max(right, variable.low), variable.high)
    return left, right


def tops(variable: Variable) -> dict[str, tuple[float, float]]:
    """Each term's top, from the lowest to the highest. Linear consequents have no place in the order."""
    found = {name: top(term, variable) for name, term in variable.terms.items() if not isinstance(term, Linear)}
    return dict(sorted(found.items(), key=lambda item: sum(item[1])))


def ranked(variable: Variable) -> list[str]:
    """The names of all the terms, lowest first, with any linear consequents last."""
    return list(dict.fromkeys([*tops(variable), *variable.terms]))


def has_shapes(variable: Variable) -> bool:
    return any(isinstance(term, tuple) for term in variable.terms.values())


def slope_span(system: System, name: str) -> float:
    """The slope at which an input, across its range, moves the output across the whole of its own."""
    variable = next(each for each in system.inputs if each.name == name)
    return (system.output.high - system.output.low) / (variable.high - variable.low)
