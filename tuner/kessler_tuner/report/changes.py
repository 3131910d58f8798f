"""What tuning changed in an agent."""

from dataclasses import replace
from string import ascii_lowercase
from typing import NamedTuple

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import Consequent, Curve, Linear, Rule, System
from kessler_agent.fuzzy.sentences import format_rule
from kessler_spaces.changes import Difference, paired_rules
from kessler_spaces.terms import OUTPUT
from kessler_tuner.report.pages import number
from kessler_tuner.study.folder.contents import StudyResult
from kessler_tuner.study.summary import ChangeRecord, Outcome, RuleRecord


class RuleChange(NamedTuple):
    label: str  # Its number in the winner, as `show` prints it; or a letter, if the winner does not have it.
    place: str  # What changes and parameters call it. They number the rules as in the start.
    before: Rule | None
    after: Rule | None
    record: RuleRecord | None


class ValueChange(NamedTuple):
    name: str
    before: str
    after: str
    unit: str = ""
    meaning: str = ""


class SystemChange(NamedTuple):
    before: System
    after: System
    rules: list[RuleChange]  # The winner's in order, and then those that it has lost.
    pruned: list[RuleRecord]  # Those that the search added, and pruning took out again.
    consequents: list[ValueChange]  # Of a TSK system.

    @property
    def start_labels(self) -> list[str]:
        labels = {each.place: each.label for each in self.rules}
        return [labels[f"{self.before.name}.rule{index + 1}"] for index in range(len(self.before.rules))]


class Link(NamedTuple):
    text: str
    anchor: str  # In the report.


def system_changes(study: StudyResult) -> list[SystemChange]:
    return [system_change(study.start.system(x.name), x, study.summary.outcome) for x in study.best.systems]


def system_change(before: System, after: System, outcome: Outcome | None) -> SystemChange:
    records = {each.rule: each for each in outcome.rules if each.system == after.name} if outcome else {}
    pruned = [each for each in outcome.pruned if each.system == after.name] if outcome else []
    pairs, rules = paired_rules(before, after), []
    for count, rule in enumerate(after.rules, 1):
        place = next(place for place, (_, new) in pairs.items() if new == rule)
        rules.append(RuleChange(str(count), place, *pairs.pop(place), records.get(format_rule(rule, after.name))))
    for index, (place, (old, _)) in enumerate(pairs.items()):
        assert old is not None
        antecedent = format_rule(old, before.name).partition(" THEN ")[0]  # The rest may have changed before pruning.
        if record := next((each for each in pruned if each.rule.partition(" THEN ")[0] == antecedent), None):
            pruned.remove(record)
        repeats, letter = divmod(index, len(ascii_lowercase))
        rules.append(RuleChange(ascii_lowercase[letter] * (repeats + 1), place, old, None, record))
    consequents = [
        ValueChange(name, term_numbers(before.output.terms.get(name, term)), term_numbers(term))
        for name, term in after.output.terms.items()
        if after.inference == "tsk"
    ]
    return SystemChange(before, after, rules, pruned, consequents)


def changes_of(study: StudyResult) -> list[ChangeRecord]:
    """As they were weighed, if the winner is still what was tested. Otherwise as its file has them."""
    if study.all_grown:
        return []
    if (outcome := study.summary.outcome) and outcome.changes and not study.edited:
        return outcome.changes
    start = replace(study.start, systems=tuple(study.start.system(each.name) for each in study.best.systems))
    return [ChangeRecord(**each._asdict(), worth=None) for each in Difference(start, study.best).changes]


def links_of(systems: list[SystemChange]) -> dict[str, Link]:
    """For the place of each variable and rule, what a page calls it and where the report shows it."""
    links = {}
    for index, system in enumerate(systems):
        name = system.after.name
        for position, variable in enumerate([*(each.name for each in system.after.inputs), OUTPUT]):
            links[f"{name}.{variable}"] = Link(f"{name}.{variable}", f"terms-{index}-{position}")
        for rule in system.rules:
            links[rule.place] = Link(f"{name} rule {rule.label}", f"rule-{index}-{rule.label}")
    return links


def parameter_labels(study: StudyResult) -> dict[str, str]:
    """A rule's parameters, named by the rule's label in the page."""
    rules = {
        x.place: f"{each.after.name} rule {x.label}" for each in system_changes(study) for x in each.rules if x.before
    }
    labels = {}
    for each in study.summary.parameters:
        place, _, detail = each.name.rpartition(".")
        labels[each.name] = f"{rules[place]}: {detail}" if place in rules else rules.get(each.name, each.name)
    return labels


def term_numbers(term: Consequent) -> str:
    if isinstance(term, Linear):
        slopes = (f" {'−' if x < 0.0 else '+'} {number(abs(x), 6)} × {name}" for name, x in term.slopes.items())
        return number(term.constant, 6) + "".join(slopes)
    if isinstance(term, Curve):
        return f"{term.shape} {term_numbers(term.numbers)}"
    return f"[{', '.join(number(x, 6) for x in term)}]" if isinstance(term, tuple) else number(term, 6)


def setting_changes(before: Agent, after: Agent) -> list[ValueChange]:
    declared = after.settings()
    rows = [
        (f"{name} zone", before.zones[name], value, declared.get(f"zones.{name}"))
        for name, value in after.zones.items()
    ]
    rows += [
        (name, before.constants[name], value, declared.get(f"constants.{name}"))
        for name, value in after.constants.items()
    ]
    return [
        ValueChange(name, number(old, 6), number(new, 6), *((known.unit, known.meaning) if known else ()))
        for name, old, new, known in rows
    ]
