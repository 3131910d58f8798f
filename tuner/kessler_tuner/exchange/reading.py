"""What the readers of .fll, .fis and .fcl files share: the parts of a file, and how they become an agent's table."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError, located, resolve_name
from kessler_agent.fuzzy.definition import MAX_NAMES, MAX_RULES, Table
from kessler_agent.fuzzy.model import Linear, conditions
from kessler_agent.fuzzy.sentences import parse_rule

HEDGES = frozenset({"any", "extremely", "seldom", "somewhat", "very"})

log = logging.getLogger(__name__)

Meaning = TypeVar("Meaning")


class Conclusion(NamedTuple):
    """A rule, for one of its outputs."""

    place: str
    output: str
    sentence: str
    operators: Table  # Those of its rule block.


@dataclass
class Parts:
    """Variables are tables as in an agent file, but a range may be absent and a term may be a list of slopes."""

    name: str = ""
    description: str = ""
    inputs: dict[str, Table] = field(default_factory=dict)
    outputs: dict[str, Table] = field(default_factory=dict)
    settings: dict[str, Table] = field(default_factory=dict)  # For each output: inference, aggregation and centroid.
    conclusions: list[Conclusion] = field(default_factory=list)

    def add_variable(self, name: str, variable: Table, settings: Table | None = None) -> None:
        """An input, or with `settings` an output."""
        if name in self.inputs or name in self.outputs:
            raise InputError(f'The variable "{name}" is defined twice. Rename one.')
        if len(self.inputs) + len(self.outputs) >= 2 * MAX_NAMES:
            raise InputError(f"There are too many variables. The limit is {MAX_NAMES} inputs and {MAX_NAMES} outputs.")
        (self.inputs if settings is None else self.outputs)[name] = variable
        if settings is not None:
            self.settings[name] = settings

    def add_rule(self, place: str, text: str, operators: Table) -> None:
        """A rule in the words of FLL and FCL. A weight covers the conclusions before it, back to a comma, but a rule's
        only weight, at its end, covers them all."""
        if len(self.conclusions) > MAX_RULES * len(self.outputs):
            raise InputError(f"There are too many rules. The limit is {MAX_RULES:,} for each output.")
        halves = re.split(r"(?<![\w.])then(?![\w.])", text, flags=re.IGNORECASE)
        if len(halves) != 2:
            raise InputError("A rule needs one THEN. Write: if input is term then output is term")
        for hedge in re.findall(r"\bis\s+(?:not\s+)?(\w+)(?![\w.])", text, re.IGNORECASE):
            variables = [*self.inputs.values(), *self.outputs.values()]
            if hedge.lower() in HEDGES and all(hedge not in variable["terms"] for variable in variables):
                raise unsupported(f'The hedge "{hedge}"', "Define a term with that meaning instead")
        for name in re.findall(r"(?<![^\s()])([^\s()]+)\s+is\s", halves[0], re.IGNORECASE):
            if name in self.outputs:
                raise unsupported(f'A condition on the output "{name}"', "Use its own conditions instead")
        if re.search(r"\sis\s+not\s", halves[1], re.IGNORECASE):
            raise unsupported("NOT in a conclusion", "Define a term with that meaning instead")
        groups = [re.split(r"\swith\s", group, flags=re.IGNORECASE) for group in halves[1].split(",")]
        if all(len(group) == 1 for group in groups[:-1]):
            groups = [[group[0], *groups[-1][1:]] for group in groups]
        for statements, *weight in groups:
            for statement in re.split(r"\sand\s", statements, flags=re.IGNORECASE):
                output = resolve_name(next(iter(re.findall(r"[^\s()]+", statement)), ""), self.outputs, "output")
                sentence = " WITH ".join([f"{halves[0]} THEN {statement}", *weight])
                self.conclusions.append(Conclusion(place, output, sentence, operators))

    def table(self) -> Table:
        """An agent's table, with one system for each output."""
        if not self.inputs or not self.outputs:
            raise InputError("The file needs at least one input and one output. Check that it is complete.")
        for name, variable in [*self.inputs.items(), *self.outputs.items()]:
            ends = variable.get("range", [math.inf])
            # MATLAB has no use for the range of a Sugeno output, and may leave it at [0 0].
            unused = self.settings.get(name, {}).get("inference") == "tsk" and ends[1:] == ends[:1]
            if unused or not all(map(math.isfinite, ends)):
                with located(f'"{name}"'):
                    variable["range"] = extent(variable)
        for name, variable in self.inputs.items():
            if not variable["terms"]:
                log.info('"%s" has no term, so it gets "all", which always holds.', name)
                variable["terms"]["all"] = [-math.inf, 0.0, math.inf]
        systems = {name: self.system(name) for name in self.outputs}
        return {"name": self.name, "description": self.description, "systems": systems}

    def system(self, name: str) -> Table:
        conclusions = [each for each in self.conclusions if each.output == name]
        if len(conclusions) > MAX_RULES:
            raise InputError(f'"{name}" has {len(conclusions):,} rules, and the limit is {MAX_RULES:,}.')
        output, settings = self.outputs[name], dict(self.settings[name])
        terms = {source: variable["terms"] for source, variable in self.inputs.items()}
        consequents = []
        for place, _, sentence, operators in conclusions:
            with located(place):
                consequents.append(parse_rule(sentence, terms, name, output["terms"]).consequent)
                for key, value in operators.items():
                    if settings.setdefault(key, value) != value:
                        raise unsupported(f'More than one {key} for "{name}"', "Use the same in every rule block")
        if settings["inference"] == "tsk":
            settings.pop("implication", None)
            if len(set(consequents)) == len(consequents):
                settings.pop("aggregation", None)  # There is nothing to merge.
            elif settings.get("aggregation") == "max":
                log.info('"%s" counts only the strongest rule of each consequent. fuzzylite 6 would add them.', name)
        for term, value in output["terms"].items():
            if isinstance(value, list) == (settings["inference"] == "tsk"):
                problem = f'The term "{term}" of "{name}" under this defuzzifier'
                raise unsupported(problem, "Use shapes with a centroid, or constants with a weighted average")
        return {**settings, "rules": [each.sentence for each in conclusions], "inputs": self.inputs, "output": output}

    def linear(self, numbers: Sequence[float]) -> Table:
        """A slope for each input and then, if there is one more number, a constant."""
        if len(numbers) - len(self.inputs) not in (0, 1):
            raise InputError(f"A linear term needs {len(self.inputs)} slope(s), one for each input, and a constant.")
        slopes = {name: slope for name, slope in zip(self.inputs, numbers, strict=False) if slope}
        return {"constant": numbers[-1] if len(numbers) > len(self.inputs) else 0.0, "slopes": slopes}

    def term(self, shape: str, numbers: Sequence[float]) -> list[float] | float | Table:
        """A term by fuzzylite's name for its shape."""
        if shape.lower() == "linear":
            return self.linear(numbers)
        if shape.lower() == "discrete":
            return corners_of(numbers)
        counts = {"Triangle": 3, "Trapezoid": 4, "Ramp": 2, "Rectangle": 2, "Constant": 1}
        count = choose(shape, counts, "shape")
        if count == 1 < len(numbers):
            raise InputError("A constant is one number. Write decimals with a point.")
        if len(numbers) == count + 1 and numbers[-1] != 1.0:
            raise unsupported(f"A term of height {numbers[-1]:g}", f"Give {count} number(s) for a {shape}")
        if len(numbers) - count not in (0, 1):
            raise InputError(f"A {shape} needs {count} number(s), but has {len(numbers)}.")
        start, end = numbers[0], numbers[count - 1]
        if shape.lower() == "ramp":
            if start == end:
                raise InputError("A ramp needs two different ends.")
            return [start, end, math.inf] if start < end else [-math.inf, end, start]
        if shape.lower() == "rectangle":
            return [start, start, end, end]
        corners = list(numbers[:count])
        while len(corners) > 3 and corners[1] == -math.inf:
            del corners[0]
        while len(corners) > 3 and corners[-2] == math.inf:
            del corners[-1]
        return start if count == 1 else corners


def without_others_inputs(agent: Agent) -> Agent:
    """In a file all outputs share all inputs. Here a system leaves out those that only other systems read."""
    reads = {}
    for system in agent.systems:
        sloped = [name for term in system.output.terms.values() if isinstance(term, Linear) for name in term.slopes]
        reads[system.name] = {
            *sloped,
            *(each.variable for rule in system.rules for each in conditions(rule.antecedent)),
        }
    for system in agent.systems:
        others = set().union(*reads.values()) - reads[system.name]
        inputs = tuple(each for each in system.inputs if each.name not in others)
        agent = agent.with_system(replace(system, inputs=inputs or system.inputs))
    return agent


def add_term(variable: Table, name: str, term: object) -> None:
    if name in variable["terms"]:
        raise InputError(f'The term "{name}" is defined twice. Rename one.')
    variable["terms"][name] = term


def corners_of(numbers: Sequence[float]) -> list[float]:
    """The trapezoid through the points x1, y1, x2, y2, ..., whose end values extend."""
    xs, ys = numbers[::2], numbers[1::2]
    if len(xs) != len(ys) or list(xs) != sorted(xs):
        raise InputError("Give points as pairs of a value and a degree, with the lowest value first.")
    bends = [index for index in range(len(xs)) if not on_a_side(xs, ys, index)]
    xs, ys = [xs[index] for index in bends], [ys[index] for index in bends]
    top = [index for index, y in enumerate(ys) if y == 1.0]
    if not top or any(ys[index] != float(top[0] <= index <= top[-1]) for index in range(len(ys))):
        raise unsupported("A list of points that is not a triangle, trapezoid or shoulder", "Use degrees of 0 and 1")
    first, last = top[0], top[-1]
    left = [xs[first - 1], xs[first]] if first > 0 else [-math.inf]
    right = [xs[last], xs[last + 1]] if last + 1 < len(xs) else [math.inf]
    corners = left + right
    if len(corners) == 2:
        corners.insert(1, xs[first])
    return corners[:2] + corners[3:] if len(corners) == 4 and first == last else corners


def on_a_side(xs: Sequence[float], ys: Sequence[float], index: int) -> bool:
    """Whether a point lies partway up the straight line between its neighbours, and so adds nothing."""
    if not (0 < index < len(xs) - 1 and 0.0 < ys[index] < 1.0 and xs[index - 1] < xs[index] < xs[index + 1]):
        return False
    share = (xs[index] - xs[index - 1]) / (xs[index + 1] - xs[index - 1])
    return math.isclose(ys[index], ys[index - 1] + share * (ys[index + 1] - ys[index - 1]), rel_tol=1e-12)


def extent(variable: Table) -> list[float]:
    """The range that a variable's terms span, for a file that gives none."""
    terms = [term if isinstance(term, list) else [term] for term in variable["terms"].values()]
    values = [x["constant"] if isinstance(x, dict) else x for term in terms for x in term]
    points = list(filter(math.isfinite, values))
    if variable.get("clamp") or len(set(points)) < 2:
        raise InputError("Give this variable a finite range.")
    return [min(points), max(points)]


def read_numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in text.split()]
    except ValueError:
        raise InputError(f'"{text[:60].strip()}" should be numbers, such as 0.5 or -1e3.') from None


def read_one_number(text: str) -> float:
    if len(numbers := read_numbers(text)) != 1:
        raise InputError(f'"{text[:60].strip()}" should be one number.')
    return numbers[0]


def choose(word: str, meanings: Mapping[str, Meaning], kind: str) -> Meaning:
    for name, meaning in meanings.items():
        if name.lower() == word.lower():
            return meaning
    raise unsupported(f'The {kind} "{word[:60]}"', f"Use one of: {', '.join(meanings)}")


def unsupported(what: str, fix: str) -> InputError:
    return InputError(f"{what} cannot be imported. {fix}.")
