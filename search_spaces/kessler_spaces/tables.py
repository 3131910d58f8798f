"""Rules that fill a system's gaps. A table has a rule for each term of one input, so it covers every case."""

from collections.abc import Sequence
from statistics import mode
from typing import NamedTuple

from kessler_agent.fuzzy.model import And, Antecedent, Input, Is, Not, Or, Rule
from kessler_spaces.coverage import AT_ENDS, BETWEEN, Coverage
from kessler_spaces.parameters import Parameter, Plan, Values, choice
from kessler_spaces.terms import ranked

WANTED = 0.5  # A table whose rank is at least this is used if there is room.
RANK_STEP = 0.05


class Offer(NamedTuple):
    """Rules that a point would add to a system, if the agent has room for them."""

    rank: float
    forms: list[list[Rule]]  # The table in full, and then ever shorter ones to fall back on. The last is one rule.


def rows_of(variable: Input, coverage: Coverage) -> dict[str, Antecedent]:
    """Each term that holds in some gap, and then what is left of the gaps where no term holds."""
    rows: dict[str, Antecedent] = {term: Is(variable.name, term) for term in ranked(variable)}
    if (BETWEEN | AT_ENDS) & ~coverage.of(rows.values()):
        nots = tuple(map(Not, rows.values()))
        rows["else"] = nots[0] if len(nots) == 1 else And(nots)
    return {name: each for name, each in rows.items() if coverage.of([each]) & ~coverage.at_start}


class Table:
    def __init__(self, plan: Plan, variable: Input, coverage: Coverage) -> None:
        system, rows = coverage.system, rows_of(variable, coverage)
        prefix, self.consequents = f"{system.name}.by.{variable.name}", ranked(system.output)
        self.rows = list(rows.values())
        self.rank = plan.add(Parameter(f"{prefix}.rank", WANTED, 0.0, 1.0, RANK_STEP), "rules")
        middle = len(self.consequents) // 2
        self.thens = [plan.add(choice(f"{prefix}.{name}.then", self.consequents, middle), "rules") for name in rows]

    def offer(self, values: Values) -> Offer:
        """A table with one odd row is written as a term and its NOT, and one whose rows all agree as a single rule."""
        rules = [
            Rule(row, self.consequents[int(values[index])]) for row, index in zip(self.rows, self.thens, strict=True)
        ]
        usual = mode(rule.consequent for rule in rules)
        odd = [rule for rule in rules if rule.consequent != usual]
        first = next((rule for rule in odd if isinstance(rule.antecedent, Is)), rules[0])
        pair = rules if len(rules) <= 2 else [first, Rule(Not(first.antecedent), usual)]
        single = [Rule(Or(tuple(rule.antecedent for rule in pair)), usual)] if len(pair) > 1 else pair
        forms = [single] if not odd else [pair, single] if odd == [first] else [rules, pair, single]
        return Offer(values[self.rank], forms)


def share_out(tables: Sequence[Sequence[Offer]], singles: Sequence[Sequence[Rule]], room: int) -> list[list[Rule]]:
    """For each system, the rules to add: its best table, as fully as room allows; then other tables and single rules.

    Wherever room is short, the higher rank comes first.
    """
    ordered = [sorted(offers, key=lambda offer: -offer.rank) for offers in tables]
    best = {index: offers[0] for index, offers in enumerate(ordered) if offers}
    added: list[list[Rule]] = [[] for _ in tables]
    for waiting, index in reversed(list(enumerate(sorted(best, key=lambda index: best[index].rank)))):
        added[index] = next(rules for rules in best[index].forms if len(rules) <= room - waiting)
        room -= len(added[index])
    others = [
        (offer.rank, index, offer.forms[0])
        for index, offers in enumerate(ordered)
        for offer in offers[1:]
        if offer.rank >= WANTED and len(offer.forms) > 1
    ]
    others += [(WANTED, index, [rule]) for index, rules in enumerate(singles) for rule in rules]
    for _, index, rules in sorted(others, key=lambda each: -each[0]):
        if len(rules) <= room:
            added[index], room = added[index] + rules, room - len(rules)
    return added
