"""Growing the rules that a user's rule base lacks, in its own terms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import Input, Rule, System
from kessler_spaces.grid import round_steps
from kessler_spaces.growth.proposals import Conditions, Draft, Proposal
from kessler_spaces.growth.scorecards import Wording, points_name
from kessler_spaces.growth.search import Growth
from kessler_spaces.growth.terms import Condition, Floats, rounded
from kessler_spaces.space import Space
from kessler_spaces.terms import tops
from kessler_spaces.trends import meaning
from kessler_tuner.tasks.table.examples import copies_in
from kessler_tuner.tasks.table.judges import CONJUNCTIONS, NumberJudge, TableJudge
from kessler_tuner.tasks.table.learning import USUAL_RULES


def with_grown_rules(agent: Agent, space: Space, columns: Mapping[str, Floats]) -> Agent:
    """A new rule of a scorecard gets points of its own. Any other concludes one of its system's terms."""
    copies = copies_in(list(columns.values()))
    for system in agent.systems:
        may_grow = any(each.name.startswith(f"{system.name}.new") for each in space.parameters)
        if not (may_grow and system.name in columns and (system.output.baseline is not None or tops(system.output))):
            continue
        results = RuleBase(agent.systems).evaluate({name: column.tolist() for name, column in columns.items()})
        values = {**columns, **{name: np.array(result.output) for name, result in results.items()}}
        seen = {x.name: values[x.name].clip(x.low, x.high) if x.clamp else values[x.name] for x in system.inputs}
        wanted, outputs = columns[system.name], np.nan_to_num(values[system.name])
        judge: NumberJudge | AverageJudge = NumberJudge(seen, wanted - outputs, copies)
        if system.output.baseline is None:
            mass = np.reshape(results[system.name].strengths, (-1, len(wanted))).sum(axis=0)
            judge = AverageJudge(system, seen, wanted, outputs, mass, copies)
        inputs = {each.name: each for each in system.inputs if f"{system.name}.{each.name}" not in space.trends}
        count, most = sum(len(each.rules) for each in agent.systems), space.settings.max_rules
        start = Draft(conjunction=system.conjunction if system.conjunction in CONJUNCTIONS else "min")
        room = most - count if most else USUAL_RULES
        if isinstance(judge, AverageJudge) and not system.rules:  # A lone rule gives the same output wherever it fires.
            drafts = (judge.rule_for_each_term(each, seen[name], start) for name, each in inputs.items())
            start = min((each for each in drafts if len(each.rules) <= room), key=judge.loss, default=start)
        draft = Growth(judge, inputs, space.settings.max_conditions).grow(room, start)
        if isinstance(judge, AverageJudge):
            terms, consequents = {}, [list(tops(system.output))[rule.system] for rule in draft.rules]
        else:
            step = round_steps(system.output.high - system.output.low)[1]
            points = [rounded(each, step) for each in judge.fit(draft).points.tolist()]
            terms, consequents = {points_name(each): each for each in points}, list(map(points_name, points))
        wording, known = Wording(draft, inputs), {meaning(rule.antecedent) for rule in system.rules}
        new = [Rule(wording.antecedent(x.conditions), term) for x, term in zip(draft.rules, consequents, strict=True)]
        rules = (*system.rules, *(rule for rule in new if meaning(rule.antecedent) not in known))
        output = replace(system.output, terms={**terms, **system.output.terms})
        agent = agent.with_system(replace(system, rules=rules, output=output))
    return agent


class AverageJudge(TableJudge):
    """Scores rules that join a weighted average. A proposal's "system" is the term that it pulls the output towards.

    A Mamdani system is taken for the average of its terms' peaks, and the study's validation has the last word.
    """

    def __init__(
        self,
        system: System,
        columns: Mapping[str, Floats],
        wanted: Floats,
        outputs: Floats,
        mass: Floats,
        copies: float,
    ) -> None:
        """`outputs` is what the system's own rules give, and `mass` the sum of their strengths."""
        super().__init__(columns, len(wanted), copies)
        spread = float(wanted.std()) or 1.0
        self.levels = np.array([sum(ends) / 2.0 for ends in tops(system.output).values()]) / spread
        self.wanted, self.outputs, self.mass = wanted / spread, outputs / spread, mass
        self.systems = range(len(self.levels))

    def rule_for_each_term(self, variable: Input, values: Floats, draft: Draft) -> Draft:
        """Each concludes the term that is nearest to what is wanted where it holds."""
        rules = []
        for condition in (Condition(variable.name, term) for term in variable.terms.values()):
            if (truth := condition.truth(values)).any():
                nearest = np.argmin(np.abs(self.levels - np.average(self.wanted, weights=truth)))
                rules.append(Proposal(int(nearest), (condition,)))
        return draft._replace(rules=tuple(rules))

    def average(self, draft: Draft) -> tuple[Floats, Floats]:
        """The outputs, and the sum of all the rules' strengths."""
        strengths, levels = self.strengths(draft), self.levels[[rule.system for rule in draft.rules]]
        mass = self.mass + strengths.sum(axis=0)
        moves = (strengths * (levels[:, None] - self.outputs)).sum(axis=0)
        return self.outputs + moves / np.maximum(mass, 1e-12), mass

    def loss(self, draft: Draft) -> float:
        return self.loss_of_errors(float(np.mean((self.wanted - self.average(draft)[0]) ** 2)))

    def gains(self, draft: Draft, stems: Sequence[Conditions], conditions: Sequence[Condition]) -> Floats:
        """As if a new rule's share of the average were in proportion to its strength."""
        (outputs, mass), (first, last) = self.average(draft), self.factors(draft, stems, conditions)
        moves = (self.levels[:, None] - outputs) / (mass + 1.0)
        errors = self.wanted - outputs
        return np.array([(first * 2.0 * errors * move) @ last - (first * move) ** 2 @ last**2 for move in moves])
