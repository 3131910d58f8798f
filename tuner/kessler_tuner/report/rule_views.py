"""A fuzzy system as the pages show it, and as their scripts read it."""

import json
import math
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import (
    Consequent,
    Curve,
    Input,
    Is,
    Linear,
    Output,
    Rule,
    System,
    Term,
    conditions,
    trapezoid,
)
from kessler_agent.fuzzy.program import Program
from kessler_agent.fuzzy.sentences import KEYWORDS, WORD, format_rule
from kessler_agent.fuzzy.steps import Step
from kessler_agent.fuzzy.terms import drawn, term_steps, top_of_curve
from kessler_agent.fuzzy.universe import as_drawn, as_sampled
from kessler_tuner.report.pages import term_colours

Palette = dict[tuple[str, str], dict[str, str]]
"""The colour of each term, by system and variable."""

MARGIN = 0.02  # The share of a variable's range that is drawn beyond each end.


class Word(NamedTuple):
    gap: str  # What comes before it.
    text: str
    keyword: bool
    colour: str | None  # Of a term.


def variables_of(system: System) -> dict[str, Input | Output]:
    return {**{each.name: each for each in system.inputs}, system.name: system.output}


def moved_terms(before: System, after: System, variable: str) -> list[str]:
    """Those that are new count too."""
    old, new = (variables_of(system)[variable].terms for system in (before, after))
    return [name for name, term in new.items() if old.get(name) != term]


def palette_of(*agents: Agent) -> Palette:
    """A term has one colour in all of these agents."""
    names: dict[tuple[str, str], list[str]] = {}
    for system in (system for agent in agents for system in agent.systems):
        for name, variable in variables_of(system).items():
            names.setdefault((system.name, name), []).extend(variable.terms)
    return {key: term_colours(*terms) for key, terms in names.items()}


def unit_of(agent: Agent, name: str, variable: Input | Output, system: System) -> str:
    """Empty where there is none to add, and in a user's own rule base, whose units we cannot know."""
    sense = agent.sense(name, system) if isinstance(variable, Input) else None
    role = agent.plays_by.systems.get(name) if agent.plays_by else None
    unit = sense.unit if sense else role.unit if role else ""
    return unit if agent.policy and unit != name else ""


def meaning_of(agent: Agent, name: str) -> str:
    return sense.meaning if (sense := agent.sense(name)) else ""


def label_of(agent: Agent, name: str, variable: Input | Output, system: System) -> str:
    """An axis's title. What has no unit gives its scale instead."""
    return f"{name} ({unit_of(agent, name, variable, system) or f'{variable.low:g} to {variable.high:g}'})"


def words_of(system: System, rule: Rule, palette: Palette) -> list[Word]:
    """A rule's sentence, with its terms in their colours."""
    sentence, terms = format_rule(rule, system.name), [*conditions(rule.antecedent), Is(system.name, rule.consequent)]
    found = list(WORD.finditer(sentence))
    words, end, term_is_due = [], 0, False
    for word, after in zip_longest(found, found[1:]):
        text, colour = word[0], None
        hedge = term_is_due and after is not None and after[0] not in ("AND", "OR", "THEN", "WITH", ")")
        if term_is_due and not hedge:
            condition, term_is_due = terms.pop(0), False
            colour = palette[system.name, condition.variable][condition.term]
        term_is_due |= text == "IS"
        words.append(Word(sentence[end : word.start()], text, hedge or text in KEYWORDS, colour))
        end = word.end()
    return words


def system_data(agent: Agent, system: System, palette: Palette) -> dict[str, Any]:
    """What fuzzy.js reads. Variables and terms go by their places, so that no name can clash with the script's."""
    places = {each.name: place for place, each in enumerate(system.inputs)}
    read = {each.variable for rule in system.rules for each in conditions(rule.antecedent)}
    read |= {name for term in system.output.terms.values() if isinstance(term, Linear) for name in term.slopes}

    def shape(term: Consequent, variable: Input | Output) -> dict[str, Any]:
        """A term's `constant` is where it pulls the output."""
        if isinstance(term, Linear):
            return {"constant": term.constant, "slopes": [[places[name], x] for name, x in term.slopes.items()]}
        if not isinstance(term, tuple | Curve):
            return {"constant": term, "slopes": []}
        term, margin = as_sampled(term, variable), MARGIN * (variable.high - variable.low)
        xs, ys = drawn(term, variable.low - margin, variable.high + margin)
        points = [(xs[0], 0.0), *zip(xs, (round(y, 4) for y in ys), strict=True), (xs[-1], 0.0)]
        return {"constant": pull_of(term, variable), "slopes": [], "points": points, "steps": listed(term_steps(term))}

    def variable(name: str, each: Input | Output) -> dict[str, Any]:
        colours = palette[system.name, name]
        return {
            "name": name,
            "unit": unit_of(agent, name, each, system),
            "label": label_of(agent, name, each, system),
            "meaning": meaning_of(agent, name),
            "read": name in read,
            "low": each.low,
            "high": each.high,
            "clamp": each.clamp,
            "terms": [
                {"name": term, "colour": colours[term], **shape(value, each)} for term, value in each.terms.items()
            ],
        }

    consequents = list(system.output.terms)
    return {
        **{key: getattr(system, key) for key in ("name", "inference", "aggregation")},
        "baseline": system.output.baseline,
        "inputs": [variable(each.name, each) for each in system.inputs],
        "output": variable(system.name, system.output),
        "rules": [{"term": consequents.index(rule.consequent), "weight": rule.weight} for rule in system.rules],
    }


def viewer_data(agent: Agent, system: System, palette: Palette) -> dict[str, Any]:
    """With the steps that infer its output, and for a Mamdani system those whose outline is drawn."""
    sketched = replace(as_drawn(system), centroid="midpoints", samples=2)
    outline = program_data(sketched) if system.inference == "mamdani" else None
    return {**system_data(agent, system, palette), "program": program_data(system), "outline": outline}


def program_data(system: System) -> dict[str, Any]:
    program = Program([system])
    layout = program.layouts[system.name]
    inputs = [layout.inputs.get(each.name) for each in system.inputs]
    return {**layout._asdict(), "inputs": inputs, "rows": program.rows, "steps": listed(program.steps)}


def listed(steps: list[Step]) -> list[list[float | str]]:
    """JSON has no infinity and no NaN, so those go as the text that JavaScript reads."""
    return [[x if math.isfinite(x) else json.dumps(x) for x in step] for step in steps]


def pull_of(term: Term, variable: Input | Output) -> float:
    """The middle of its top."""
    ends = top_of_curve(term, variable.low, variable.high) if isinstance(term, Curve) else trapezoid(term)[1:3]
    return sum(ends) / 2.0
