"""The places in which an agent differs from its start, and the agent with some of them put back.

A place is a variable, a zone, a constant or a rule.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import Output, Rule, System
from kessler_agent.fuzzy.sentences import format_rule
from kessler_spaces.audit import sums_to_one
from kessler_spaces.terms import OUTPUT, Variable, named_points, peak, term_text, tops, variables
from kessler_spaces.trends import meaning

NO_RULE = "no rule"


class Change(NamedTuple):
    places: tuple[str, ...]  # Named as parameters are. Variables that were alike and still are make one change.
    was: str
    now: str
    unit: str = ""


class Difference:
    def __init__(self, start: Agent, agent: Agent) -> None:
        self.start, self.agent = start, agent = comparable(start, agent), agent
        self.systems = list(zip(start.systems, agent.systems, strict=True))
        self.rules = {before.name: paired_rules(before, after) for before, after in self.systems}
        self.changes = [*self.changed_variables(), *self.changed_rules(), *self.changed_settings()]

    def changed_variables(self) -> list[Change]:
        found: dict[str, Change] = {}
        for before, after in self.systems:
            for (name, old), (_, new) in zip(variables(before), variables(after), strict=True):
                if old != new:
                    was, now = described(old, new)
                    if name == OUTPUT and before.inference != after.inference:
                        was, now = f"{before.inference}: {was}", f"{after.inference}: {now}"
                    sense, key = self.start.sense(name, before), repr((old, new))
                    alike = found[key].places if key in found else ()
                    unit = sense.unit if sense and name != OUTPUT else ""
                    found[key] = Change((*alike, f"{before.name}.{name}"), was, now, unit)
        return list(found.values())

    def changed_rules(self) -> Iterator[Change]:
        for system, pairs in self.rules.items():
            for place, (old, new) in pairs.items():
                if old != new:
                    yield Change((place,), *(format_rule(x, system) if x else NO_RULE for x in (old, new)))

    def changed_settings(self) -> Iterator[Change]:
        declared = self.start.settings()
        for group in ("zones", "constants"):
            for name, old in getattr(self.start, group).items():
                if old != (new := getattr(self.agent, group)[name]):
                    place = f"{group}.{name}"
                    yield Change((place,), f"{old:g}", f"{new:g}", declared[place].unit if place in declared else "")

    def baseline_of(self, change: Change) -> list[Change]:
        """Of a new rule in a scorecard: the change to that system's output, if its baseline has moved."""
        name = change.places[0].rpartition(".")[0]
        moved = any(x.name == name and x.output.baseline != y.output.baseline for x, y in self.systems)
        return [x for x in self.changes if moved and change.was == NO_RULE and f"{name}.{OUTPUT}" in x.places]

    def put_back(self, changes: Collection[Change]) -> Agent:
        places = {place for change in changes for place in change.places}
        systems = []
        for before, after in self.systems:
            pairs = zip(before.inputs, after.inputs, strict=True)
            inputs = tuple(old if f"{before.name}.{old.name}" in places else new for old, new in pairs)
            paired = self.rules[before.name]
            spliced = (old if place in places else new for place, (old, new) in paired.items())
            rules = after.rules if places.isdisjoint(paired) else tuple(filter(None, spliced))
            system = before if f"{before.name}.{OUTPUT}" in places else after  # The inference goes with the output.
            terms = system.output.terms | {x: y for x, y in after.output.terms.items() if x not in before.output.terms}
            systems.append(replace(system, inputs=inputs, rules=rules, output=replace(system.output, terms=terms)))
        start, agent = self.start, self.agent
        zones = {x: (start if f"zones.{x}" in places else agent).zones[x] for x in agent.zones}
        constants = {x: (start if f"constants.{x}" in places else agent).constants[x] for x in agent.constants}
        return replace(agent, systems=tuple(systems), zones=zones, constants=constants)


def comparable(start: Agent, agent: Agent) -> Agent:
    """The start with the systems, inputs and points that were grown, though with no rule that uses them."""
    known, systems = {system.name: system for system in start.systems}, []
    for after in agent.systems:
        before = known.pop(after.name, replace(after, rules=()))
        inputs = {each.name: each for each in (*after.inputs, *before.inputs)}
        if after.output.baseline is not None:
            was = before.output
            terms = after.output.terms | was.terms if before.rules else after.output.terms
            output = replace(after.output, terms=terms, baseline=was.default, default=was.default)
            before = replace(after, rules=before.rules, output=output)
        systems.append(replace(before, inputs=tuple(inputs.values())))
    return replace(start, systems=(*systems, *known.values()))


def paired_rules(before: System, after: System) -> dict[str, tuple[Rule | None, Rule | None]]:
    """Each rule as it was and as it is, by its conditions, in the start's order."""
    left: dict[object, list[int]] = {}
    for index, rule in enumerate(before.rules):
        left.setdefault(meaning(rule.antecedent), []).append(index)
    pairs: dict[tuple[int, int], tuple[Rule | None, Rule | None]] = {
        (i, 0): (x, None) for i, x in enumerate(before.rules)
    }
    index, added = -1, 0
    for rule in after.rules:
        if alike := left.get(meaning(rule.antecedent)):
            alike.remove(index := next((i for i in alike if before.rules[i] == rule), alike[0]))
            pairs[index, 0] = before.rules[index], rule
        else:
            added += 1
            pairs[index, added] = None, rule
    return {f"{before.name}.{f'new{new}' if new else f'rule{i + 1}'}": pairs[i, new] for i, new in sorted(pairs)}


def described(old: Variable, new: Variable) -> tuple[str, str]:
    """The terms that moved. Where each one's feet are its neighbours' peaks, the peaks say it all."""
    if old.terms.keys() != new.terms.keys():
        return terms_text(old, list(old.terms)), terms_text(new, list(new.terms))
    names = [name for name in old.terms if old.terms[name] != new.terms[name]]
    if isinstance(old, Output) and isinstance(new, Output) and old.baseline != new.baseline:
        was_text, now_text = (f"baseline = {x.baseline:g}, {terms_text(x, names)}".rstrip(", ") for x in (old, new))
        return was_text, now_text
    is_scorecard = isinstance(old, Output) and old.baseline is not None
    if not is_scorecard and sums_to_one(old) and sums_to_one(new) and len(tops(old)) == len(old.terms) > 1:
        was, now = ({name: peak(each.terms[name], each) for name in tops(old)} for each in (old, new))
        if moved := [name for name in was if was[name] != now[name]]:
            return peaks_text(was, moved), peaks_text(now, moved)
    return terms_text(old, names), terms_text(new, names)


def peaks_text(peaks: dict[str, tuple[float, float]], names: list[str]) -> str:
    return ", ".join(f"{name} {' to '.join(f'{x:g}' for x in dict.fromkeys(peaks[name]))}" for name in names)


def terms_text(variable: Variable, names: list[str]) -> str:
    points = named_points(variable) if isinstance(variable, Output) else {}
    return ", ".join(f"{points[x]:+g}" if x in points else f"{x} {term_text(variable.terms[x])}" for x in names)
