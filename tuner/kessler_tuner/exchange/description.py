"""An agent for a person to read: in the terminal, or as Markdown."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.definition import Table, plain_number, system_to_table
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Curve, Input, Output, System, trapezoid
from kessler_agent.fuzzy.sentences import format_rule
from kessler_spaces.audit import Audit, audit
from kessler_spaces.growth.scorecards import scorecard_lines
from kessler_spaces.terms import term_text


@dataclass(frozen=True)
class Shown:
    agent: Agent
    audit: Audit

    def __repr__(self) -> str:
        agent = self.agent
        lines = [agent.name + (f" ({agent.policy} policy)" if agent.policy else ""), *agent.description.splitlines()]
        lines += class_lines(agent)
        for system in agent.systems:
            lines += ["", f"{system.name}: {method(system)}"]
            numbered = [f"{n:>4}. {format_rule(rule, system.name)}" for n, rule in enumerate(system.rules, 1)]
            lines += scorecard_lines(system) or numbered
            for name, span, _, terms in variable_rows(agent, system):
                lines += [f"  {name}, {span}", f"      {terms}"] if terms else []
        if rows := setting_rows(agent):
            lines += [
                "",
                *(f"{name} = {value}" + (f"  ({meaning})" if meaning else "") for name, value, meaning in rows),
            ]
        return "\n".join(map(printable, [*lines, "", *self.audit.lines()]))

    def as_json(self) -> Table:
        agent = self.agent
        return {
            "name": agent.name,
            "description": agent.description,
            "policy": agent.policy,
            "systems": [system_json(system) for system in agent.systems],
            "classes": agent.classes,
            "zones": agent.zones,
            "constants": agent.constants,
            "audit": {"passed": self.audit.passed, **asdict(self.audit)},
        }


def class_lines(agent: Agent) -> list[str]:
    return [
        f"{answer} is the class with the highest score: {', '.join(words)}." for answer, words in agent.classes.items()
    ]


def scorecard_text(agent: Agent) -> str:
    """The rules of a grown agent, and below them the terms."""
    lines = class_lines(agent) + [line for system in agent.systems for line in scorecard_lines(system) or ()]
    readers: dict[tuple[str, str], list[str]] = {}
    for system in agent.systems:
        for each in [x for x in system.inputs if not x.words and x.name in RuleBase([system]).inputs]:
            text = ", ".join(f"{name} {term_text(term)}" for name, term in each.terms.items())
            readers.setdefault((each.name, text), []).append(system.name)
    names = [name for name, _ in readers]
    terms = [
        f"{name}: {text}" if names.count(name) == 1 else f"{name}, in {' and '.join(systems)}: {text}"
        for (name, text), systems in readers.items()
    ]
    return "\n".join(map(printable, [*lines, "", *terms])).rstrip()


def system_json(system: System) -> Table:
    def variable(name: str, each: Input | Output, table: Table) -> Table:
        if "words" in table:
            return {"name": name, **table}
        shapes = {name: finite(term, each) for name, term in each.terms.items() if isinstance(term, tuple)}
        for term, curve in each.terms.items():
            if isinstance(curve, Curve) and curve.shape == "corners":
                table["terms"][term]["corners"] = finite(curve.numbers, each)
        return {"name": name, **table, "terms": table["terms"] | shapes}

    table = system_to_table(system)
    output, default = variable(system.name, system.output, table["output"]), plain_number(system.output.default)
    return {
        "name": system.name,
        **table,
        "inputs": [variable(each.name, each, table["inputs"][each.name]) for each in system.inputs],
        "output": {**output, "default": None if math.isnan(default) else default},
    }


def finite(corners: tuple[float, ...], variable: Input | Output) -> list[float]:
    """JSON has no infinity, so a shoulder ends at the end of the range."""
    if all(map(math.isfinite, corners)):
        return list(map(plain_number, corners))
    a, b, c, d = trapezoid(corners)
    left = [min(variable.low, c)] * 2 if a == -math.inf else [a, b]
    right = [max(variable.high, b)] * 2 if d == math.inf else [c, d]
    return list(map(plain_number, left + right))


def markdown(agent: Agent, systems: Sequence[System]) -> str:
    lines = [f"# {escaped(agent.name)}", "", *([escaped(agent.description), ""] if agent.description else [])]
    for line in class_lines(agent):
        lines += [escaped(line), ""]
    for system in systems:
        lines += [f"## {escaped(system.name)}", "", f"{method(system)}.", ""]
        lines += [f"{n}. {escaped(format_rule(rule, system.name))}" for n, rule in enumerate(system.rules, 1)]
        lines += ["", *markdown_table(("Variable", "Range", "Meaning", "Terms"), variable_rows(agent, system)), ""]
    if rows := setting_rows(agent):
        lines += ["## Settings", "", *markdown_table(("Setting", "Value", "Meaning"), rows), ""]
    return "\n".join([*lines, "## Readability", "", *(f"- {escaped(line)}" for line in audit(agent).lines()), ""])


def markdown_table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> list[str]:
    cells = [header, ["---"] * len(header), *(map(escaped, row) for row in rows)]
    return [f"| {' | '.join(row)} |" for row in cells]


def escaped(text: str) -> str:
    """One line in which nothing is markup."""
    line = printable(" ".join(text.split())).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*|#~$]|(?<=\])[(\[:]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)|(?<=^\d)[.)](?= )", r"\\\g<0>", line)


def printable(text: str) -> str:
    """Without the control characters that would steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def method(system: System) -> str:
    parts = ["TSK" if system.inference == "tsk" else "Mamdani", f"AND is {system.conjunction}"]
    parts += [f"OR is {system.disjunction}"]
    if system.inference == "mamdani":
        name = system.defuzzifier.replace("_", " ")
        result = f"exact {name}" if system.centroid == "exact" else f"{name} of {system.samples} {system.centroid}"
        parts += [f"{system.implication} implication", f"{system.aggregation} aggregation", result]
    elif system.aggregation == "max":
        parts += ["each consequent's strongest rule counts"]
    elif system.aggregation != "sum":
        parts += [f"each consequent's rules are merged by {system.aggregation}"]
    if system.defuzzifier == "weighted_sum":
        parts += ["weighted sum"]
    if system.hedging == "strength":
        parts += ["a conclusion's hedges act on the rule's strength"]
    if system.threshold:
        parts += [f"a rule weaker than {system.threshold:g} does not fire"]
    if system.output.baseline is not None:
        return f"{', '.join(parts)}, added to a baseline of {plain_number(system.output.baseline)}"
    return f"{', '.join(parts)}; {plain_number(system.output.default)} if no rule fires"


def variable_rows(agent: Agent, system: System) -> list[tuple[str, ...]]:
    """Each variable's name, range, meaning and terms."""
    rows: list[tuple[str, ...]] = []
    variables: list[tuple[str, Input | Output]] = [(each.name, each) for each in system.inputs]
    for name, each in [*variables, (system.name, system.output)]:
        sense = agent.sense(name)
        unit = sense.unit if sense and not sense.unit[-1].isdigit() else ""  # "0 or 1" would repeat the range.
        span = f"{plain_number(each.low)} to {plain_number(each.high)} {unit}".strip()
        terms = ", ".join(f"{term} {term_text(value)}" for term, value in each.terms.items())
        if isinstance(each, Input) and each.words:
            span, terms = "a word", ", ".join(each.terms)
        if each is system.output and scorecard_lines(system):
            terms = ", ".join(f"{x} {term_text(y)}" for x, y in each.terms.items() if x != f"{y:+.14g}")
        rows.append((name, span, sense.meaning if sense else "output" if each is system.output else "", terms))
    return rows


def setting_rows(agent: Agent) -> list[tuple[str, ...]]:
    declared = agent.settings()
    settings = [(f"{name} zone", value, declared.get(f"zones.{name}")) for name, value in agent.zones.items()]
    settings += [(name, value, declared.get(f"constants.{name}")) for name, value in agent.constants.items()]
    return [
        (name, f"{plain_number(value)} {known.unit if known else ''}".strip(), known.meaning if known else "")
        for name, value, known in settings
    ]
