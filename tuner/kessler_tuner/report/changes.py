"""What tuning changed in an agent."""

from typing import NamedTuple

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import Consequent, Curve, Linear, Rule, System
from kessler_agent.fuzzy.sentences import format_rule
from kessler_tuner.report.pages import number
from kessler_tuner.report.rule_views import Palette, Word, moved_terms, variables_of, words_of
from kessler_tuner.study.summary import Outcome, RuleRecord


class RuleChange(NamedTuple):
    words: list[Word]
    status: str  # "changed", "new", or empty.
    was: list[Word]
    record: RuleRecord | None


class Removal(NamedTuple):
    rule: str
    pruned: RuleRecord | None  # Otherwise the search dropped it.
    was_in_start: bool  # Otherwise the search added it, and pruning took it out again.


class ValueChange(NamedTuple):
    name: str
    before: str
    after: str
    unit: str = ""
    meaning: str = ""


class SystemChange(NamedTuple):
    before: System
    after: System
    rules: list[RuleChange]
    removed: list[Removal]
    consequents: list[ValueChange]  # Of a TSK system.


def system_change(before: System, after: System, outcome: Outcome | None, palette: Palette) -> SystemChange:
    records = [each for each in outcome.rules if each.system == after.name] if outcome else []
    weighed = {each.rule: each for each in records}
    left = [rule for rule in before.rules if rule not in after.rules]
    rules = []
    for rule in after.rules:
        was: Rule | None = None
        if rule not in before.rules and (was := next((x for x in left if x.antecedent == rule.antecedent), None)):
            left.remove(was)
        status = "" if rule in before.rules else "changed" if was else "new"
        record = weighed.get(format_rule(rule, after.name))
        rules.append(
            RuleChange(words_of(after, rule, palette), status, words_of(before, was, palette) if was else [], record)
        )
    pruned = {each.rule: each for each in outcome.pruned if each.system == after.name} if outcome else {}
    removed = []
    for rule in left:  # It may have been given another consequent or weight before it was pruned.
        sentence = format_rule(rule, before.name)
        alike = [each for each in pruned if each.partition(" THEN ")[0] == sentence.partition(" THEN ")[0]]
        removed.append(Removal(sentence, pruned.pop(alike[0]) if alike else None, True))
    removed += [Removal(sentence, record, False) for sentence, record in pruned.items()]
    consequents = [
        ValueChange(name, term_numbers(before.output.terms.get(name, term)), term_numbers(term))
        for name, term in after.output.terms.items()
        if after.inference == "tsk"
    ]
    return SystemChange(before, after, rules, removed, consequents)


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


def in_brief(systems: list[SystemChange], settings: list[ValueChange]) -> list[str]:
    """A few phrases that say what changed, or none."""
    statuses = [rule.status for system in systems for rule in system.rules]
    counts = {"changed": statuses.count("changed"), "new": statuses.count("new")}
    counts["removed"] = sum(each.was_in_start for system in systems for each in system.removed)
    variables = [(system, name, x) for system in systems for name, x in variables_of(system.after).items()]
    moved = sum(len(moved_terms(system.before, system.after, name)) for system, name, _ in variables)
    phrases = [f"{count} rule{'s' * (count > 1)} {status}" for status, count in counts.items() if count]
    phrases += [f"{moved} of {sum(len(x.terms) for _, _, x in variables)} terms moved"] * bool(moved)
    phrases += [
        f"{each.after.name} is now {'TSK' if each.after.inference == 'tsk' else 'Mamdani'}"
        for each in systems
        if each.after.inference != each.before.inference
    ]
    return phrases + [f"{x.name} {x.before} → {x.after} {x.unit}".strip() for x in settings if x.before != x.after]
