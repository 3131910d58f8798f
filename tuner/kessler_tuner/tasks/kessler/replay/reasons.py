"""A decision as a few sentences, each of which names the rules that did most for it."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kessler_agent.agent import Agent
from kessler_agent.decision.state import Decision
from kessler_agent.errors import plural
from kessler_agent.explanation import Verdict, keeps_target, mode_of, stages_asked, target_of, verdicts
from kessler_agent.fuzzy.model import Linear, System, conditions
from kessler_agent.fuzzy.sentences import format_rule
from kessler_agent.policies.declaration import Role
from kessler_agent.wiring import Wiring
from kessler_tuner.report.pages import number
from kessler_tuner.tasks.kessler.replay import phrases
from kessler_tuner.tasks.kessler.replay.points import Case, adds_up, case_of, deciding_rules, leads_of, points_of

TIE = 1e-9  # Of an output's range.
CLOSE_CALL = 0.02  # From the threshold of a choice.
CLOSE_RANKS = 0.001  # From the runner-up.
MOST_RULES = 2  # That a sentence names.


class Clause(NamedTuple):
    does: str
    why: str = ""  # It follows `does` in the sentence.
    aside: str = ""  # The figures, and the text of the rules.
    system: str = ""  # Empty for what the policy does without asking its rules.
    rules: Sequence[int] = ()  # Those that `why` names, from 0.
    steers: bool = False
    outcome: str = ""  # What the policy says came of it.

    def __str__(self) -> str:
        return f"{self.does}{self.why}. {self.outcome}".strip()


class Explainer:
    """Of one system."""

    def __init__(self, agent: Agent, system: System, role: Role) -> None:
        self.agent, self.system, self.role = agent, system, role
        self.conditions, self.answers = phrases.Conditions(agent, system), phrases.Answers(system, role)
        self.span = system.output.high - system.output.low

    def answer(self, working: Sequence[Verdict], asteroid: str = "the asteroid") -> Clause:
        """Of a choice or an amount."""
        system, case = self.system, case_of(self.system, working)
        does, reference, side = self.answers(case.output)

        def facts(rule: int, holds: bool = True) -> dict[str, str]:
            return self.conditions.facts(system.rules[rule].antecedent, case.readings, holds, asteroid)

        rules = self.rules_for(case, reference, side) if side else self.rules_for_level(case, does, reference)
        if rules:
            opening = "because its rules pull both ways:" if rules[1:] and not side else "because"
            why = because({rule: facts(rule) for rule in rules}, opening)
        elif rules := self.missing_rule(case, reference, side):
            extent = "is too weak" if case.strengths[rules[0]] else "does not apply"
            why = f" because {listed(facts(rules[0], holds=False).values())}, so rule {rules[0] + 1} {extent}"
        else:
            why = ", on the balance of its rules" if any(case.strengths) else ", as no rule applies"
        figures, rules = f"{system.name} is {phrases.amount(case.output, self.role.unit)}", rules[:MOST_RULES]
        if self.role.choice:
            output, threshold = phrases.told_apart(case.output, reference)
            figures = f"{system.name} is {output}, and a yes needs more than {threshold}"
            if rules and 0.0 < abs(case.output - reference) <= CLOSE_CALL * self.span:
                why = f", but only just,{why}"
        return Clause(does, why, self.aside(figures, rules, working), system.name, rules, not self.role.choice)

    def rules_for(self, case: Case, reference: float, side: int) -> list[int]:
        """Those that put the output on this side. There are none if the baseline would have done so without them."""
        points = [side * each for each in points_of(self.system, [case], reference)[0]]
        margin = side * (case.output - reference) if adds_up(self.system) else sum(points)
        needed = sum(each for each in points if each > 0.0) >= margin - TIE * self.span
        return deciding_rules(points, margin) if needed or not self.missing_rule(case, reference, side) else []

    def rules_for_level(self, case: Case, does: str, reference: float) -> list[int]:
        """The strongest rule that asks for this very output, or else the two that pull hardest either way."""
        [points], rules = points_of(self.system, [case], reference), range(len(case.levels))
        if not adds_up(self.system):
            if asking := [n for n in rules if case.strengths[n] and self.answers(case.levels[n])[0] == does]:
                return [max(asking, key=lambda n: case.strengths[n])]
        elif max(map(abs, points), default=0.0) <= self.answers.least:
            return []
        up, down = [n for n in rules if points[n] > 0.0], [n for n in rules if points[n] < 0.0]
        return [max(each, key=lambda n: abs(points[n])) for each in (up, down) if each]

    def missing_rule(self, case: Case, reference: float, side: int) -> list[int]:
        """Of those that would speak against the decision if they held in full, the nearest to turning it."""
        system, margin = self.system, abs(case.output - reference)
        if any(case.strengths) and not adds_up(system):
            return []
        unused = [max(0.0, rule.weight - each) for rule, each in zip(system.rules, case.strengths, strict=True)]
        [points] = points_of(system, [case._replace(strengths=unused)], reference)
        against = {n: abs(each) for n, each in enumerate(points) if each and side * each <= 0.0}
        return sorted(against, key=lambda n: (-min(against[n], margin), -case.strengths[n], -against[n]))[:1]

    def ranking(self, does: str, ranks: "Ranks", describe: Callable[[int], str]) -> Clause:
        system, name, (best, *rest), scores = self.system, self.system.name, ranks.order, ranks.scores
        if not rest:
            return Clause(does, ", its only choice", system=name)
        if ranks.inside[best] != ranks.inside[rest[0]]:
            why = f", its only choice within {number(ranks.zone)} px"
            return Clause(does, why, "Whatever is that near comes before the rest.", name)
        others = [scores[i] for i in rest if ranks.inside[i] == ranks.inside[best]]
        if tied := sum(scores[best] - score <= TIE * self.span for score in others):
            why = f", in a tie with {plural(tied, 'other')}, as it is the first in the game’s list"
            return Clause(does, why, f"{name} is {number(scores[best])} for each.", name)
        working = ranks.working(best)
        target, runner_up = case_of(system, working), case_of(system, ranks.working(rest[0]))
        leads = leads_of(system, target, runner_up)
        rules = deciding_rules([each if abs(each) > TIE * self.span else 0.0 for each in leads], sum(leads))
        why = because({rule: self.difference(rule, target, runner_up) for rule in rules}, "because")
        if rules and sum(leads) <= CLOSE_RANKS * self.span:
            why = f", but only just,{why}"
        rules = rules[:MOST_RULES]
        why += "".join(self.reversal(n, target.levels[n], (target.output + runner_up.output) / 2.0) for n in rules)
        figures = f"{name} is {', against '.join(phrases.told_apart(target.output, runner_up.output))}"
        aside = self.aside(f"{figures} for the runner-up, {describe(rest[0])}", rules, working)
        return Clause(does, why or ", on the balance of its rules", aside, name, rules)

    def difference(self, rule: int, target: Case, runner_up: Case) -> dict[str, str]:
        """The readings by which a rule tells the two apart: of its conditions and of its slopes, what differs most."""
        words, own, other = self.conditions, target.readings, runner_up.readings
        way = 1 if target.strengths[rule] > runner_up.strengths[rule] else -1
        gaps = [
            (way * sign * (words.truth(each, own) - words.truth(each, other)), each.variable)
            for each, sign in phrases.signed_conditions(self.system.rules[rule].antecedent)
        ]
        term = self.system.output.terms[self.system.rules[rule].consequent]
        slopes = term.slopes if isinstance(term, Linear) else {}
        steps = [(slope * (own[name] - other[name]), name) for name, slope in slopes.items()]
        greatest = [max(each) for each in (gaps, steps) if each]
        return {name: words.comparison(name, own[name], other[name]) for size, name in greatest if size > 0.0}

    def reversal(self, rule: int, level: float, reference: float) -> str:
        """In an average, a rule that reads as praise lowers an asteroid which the other rules rate higher still."""
        output, term = self.system.output, self.system.rules[rule].consequent
        as_read = (level >= (output.low + output.high) / 2.0) == (level > reference)
        if as_read or adds_up(self.system) or isinstance(output.terms[term], Linear):
            return ""
        counts, stands = ("for", "above") if level > reference else ("against", "below")
        return (
            f". Rule {rule + 1} acts against its plain reading here: it counts {counts} an asteroid,"
            f" since “{term}” ({number(level)}) is {stands} what the other rules give"
        )

    def aside(self, figures: str, rules: Sequence[int], working: Sequence[Verdict]) -> str:
        """With the strongest rule of each system that feeds those rules."""
        system, cited = self.system, [self.system.rules[rule] for rule in rules]
        lines = [figures, *(f"Rule {n + 1}: {format_rule(system.rules[n], system.name)}" for n in rules)]
        read = {each.variable for rule in cited for each in conditions(rule.antecedent)}
        for feeder in working[:-1]:
            if feeder.system in read and any(feeder.shares):
                n = feeder.shares.index(max(feeder.shares))
                text = format_rule(self.agent.system(feeder.system).rules[n], feeder.system)
                lines.append(f"The strongest rule of {feeder.system} is its rule {n + 1}: {text}")
        return ". ".join(lines) + "."


def because(facts: dict[int, dict[str, str]], opening: str) -> str:
    """From the facts behind each rule, by variable. Each is said once."""
    if not facts:
        return ""
    (first, said), *others = list(facts.items())[:MOST_RULES]
    why = f"{listed(said.values()) or 'of one rule’s strength'} (rule {first + 1})"
    for rule, more in others:
        if new := [phrase for name, phrase in more.items() if name not in said]:
            why += f", and {listed(new)} (rule {rule + 1})"
        else:
            why = f"{why[:-1]} and rule {rule + 1})"
    return f" {'mainly ' if len(facts) > MOST_RULES else ''}{opening} {why}"


def listed(parts: Iterable[str]) -> str:
    *rest, last = [*parts] or [""]
    return f"{', '.join(rest)}, and {last}" if rest else last


class Ranks:
    """All that a stage has just ranked, in the `order` in which it would choose them."""

    def __init__(self, wiring: Wiring, decision: Decision, stage: int) -> None:
        rules, asteroids, ship = decision.systems[stage], decision.asteroids, decision.ship
        self.wiring, self.decision, self.stage = wiring, decision, stage
        self.scores, self.zone = decision.buffer[rules.output][: rules.among], rules.zone
        offsets = ((asteroids.x[i] - ship.x, asteroids.y[i] - ship.y) for i in range(rules.among))
        self.inside = [dx * dx + dy * dy <= self.zone * self.zone for dx, dy in offsets]
        self.order = sorted(range(rules.among), key=lambda i: (not self.inside[i], -self.scores[i]))

    def working(self, i: int) -> list[Verdict]:
        return verdicts(self.wiring, self.decision, self.stage, i)


class PolicyReasons:
    """In the words that an agent's policy gives for its systems and its modes."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, agent = wiring, wiring.agent
        self.explainers = {
            stage: Explainer(agent, chain[-1], wiring.policy.systems[name])
            for stage, (name, chain) in enumerate(agent.chains().items())
            if chain
        }

    def clauses(self, decision: Decision) -> list[Clause]:
        mode, action, target = mode_of(self.wiring, decision), decision.action, target_of(decision) or 0

        def describe(i: int) -> str:
            size = f"size-{decision.asteroids.size[i]:g}"
            return f"a {size} asteroid" if i < decision.world.asteroids.count else f"a {size} fragment still to come"

        # A policy that has just fired may choose again in the same frame, for the shot after.
        has_fired = action.fire and decision.began <= decision.shot.at < decision.chosen_at
        targets, clauses, targeted = "Aims its next shot at" if has_fired else "Targets", [], keeps_target(decision)
        for stage in stages_asked(decision):
            rules, explainer = decision.systems[stage], self.explainers[stage]
            if rules.ranked:
                taken = rules.asteroid == target and not targeted
                does = f"{targets if taken else 'Ranks first'} {describe(rules.asteroid)}"
                clauses.append(explainer.ranking(does, Ranks(self.wiring, decision, stage), describe))
                targeted |= taken
            elif explainer.system.name not in mode.overrules:
                is_target = rules.asteroid == target and rules.asked_at >= decision.chosen_at >= decision.began
                working = verdicts(self.wiring, decision, stage, 0)
                clause = explainer.answer(working, "the target" if is_target else "the asteroid")
                if rules.reported_at >= decision.began:
                    clause = clause._replace(steers=True, outcome=phrases.outcome(explainer.role, rules.outcome))
                clauses.append(clause)
        if not targeted:
            verb = targets if decision.chosen_at >= decision.began else "Asks its rules about"
            does = f"{verb} {f'{mode.picks} asteroid' if mode.picks else describe(target)}"
            why = f" because {mode.because}" if mode.because else ", which its policy’s code picks"
            clauses.insert(0, Clause(does, why))
        if action.fire and mode.fires:
            clauses.append(Clause(mode.fires))
        if action.thrust and mode.thrusts:
            does = f"Thrusts {'forwards' if action.thrust > 0.0 else 'backwards'}"
            clauses.append(Clause(does, f" {mode.thrusts}", steers=True))
        return clauses


class RuleBaseReasons:
    """Of a user's own controller, only what each of its systems was asked is known."""

    def __init__(self, agent: Agent) -> None:
        self.explainers = {system.name: Explainer(agent, system, Role()) for system in agent.systems}

    def clauses(self, working: Sequence[Verdict]) -> list[Clause]:
        clauses, fed = [], dict[str, float]()
        for verdict in working:
            explainer, readings = self.explainers[verdict.system], fed | verdict.inputs
            read = {each.variable for rule in explainer.system.rules for each in conditions(rule.antecedent)}
            if read <= readings.keys():
                clauses.append(explainer.answer([verdict._replace(inputs=readings)]))
            if not math.isnan(verdict.output):  # One of several rule bases has that one's key before its name.
                fed[verdict.system.rpartition(".")[2]] = verdict.output
        return clauses
