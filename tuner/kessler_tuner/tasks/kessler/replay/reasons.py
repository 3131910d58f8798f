"""A decision as a few sentences, each with the reason without which it would have been another."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kessler_agent.agent import Agent
from kessler_agent.decision.state import Decision
from kessler_agent.errors import plural
from kessler_agent.explanation import Verdict, keeps_target, mode_of, stages_asked, target_of, verdicts
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System, conditions
from kessler_agent.policies.declaration import Role
from kessler_agent.wiring import Wiring
from kessler_tuner.report.pages import number
from kessler_tuner.tasks.kessler.replay.contrast import Contrast, Readings
from kessler_tuner.tasks.kessler.replay.phrases import Outcomes, amount, phrase

TIE = 1e-9  # Of an output's range.
CLOSE_RANKS = 0.005
CLOSE_CALL = 0.05  # From the level at which a choice turns.


class Clause(NamedTuple):
    does: str
    why: str = ""  # It follows `does` in the sentence.
    aside: str = ""  # The figures, and what it would have done.
    system: str = ""  # Empty for what the policy does without asking its rules.
    instead: Readings | None = None  # The readings in `why`, at values that change the decision.
    runner_up: int | None = None  # Whose readings those are.
    steers: bool = False

    def __str__(self) -> str:
        return f"{self.does}{self.why}."


class Explainer:
    """Of one system, with those that feed it."""

    def __init__(self, agent: Agent, rules: RuleBase, role: Role) -> None:
        self.contrast, self.role = Contrast(rules), role
        self.system = self.contrast.system
        self.outcome = Outcomes(self.system, role)
        self.senses = {x.name: agent.sense(x.name, system) for system in rules.systems for x in system.inputs}

    def phrases(self, readings: Readings, others: Readings, stressed: bool = False) -> str:
        """Of the readings that `others` also has, each with enough digits to tell it from that."""
        phrases = []
        for name in (name for name in self.contrast.variables if name in readings and name in others):
            variable, sense = self.contrast.variables[name], self.senses[name]
            for digits in range(2, 8):
                if phrase(variable, sense, readings[name], digits) != phrase(variable, sense, others[name], digits):
                    break
            beside, more = others[name] if stressed else None, "no less than " * self.role.choice
            phrases.append(phrase(variable, sense, readings[name], digits, beside, more))
        return ", and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))

    def citations(self, working: Sequence[Verdict]) -> dict[str, float]:
        """For each variable, the shares of the rules that name it."""
        cited = defaultdict[str, float](float)
        for system, verdict in zip(self.contrast.rules.systems, working, strict=True):
            for rule, share in zip(system.rules, verdict.shares, strict=True):
                for condition in conditions(rule.antecedent) if share else ():
                    cited[condition.variable] += share
        return cited

    def answer(self, readings: Readings, working: Sequence[Verdict]) -> Clause:
        """Of a choice or an amount."""
        name, output, outcome = self.system.name, working[-1].output, self.outcome
        does, close, figure = outcome(output), "", amount(output, self.role.unit)
        if outcome.threshold is not None and (margin := abs(output - outcome.threshold) / outcome.span) <= CLOSE_CALL:
            close = ", in a tie," if margin <= TIE else ", but only just,"
            figure = f"{' against '.join(told_apart(output, outcome.threshold))}, which a yes must pass"
        aside = f"{name} is {figure}{'' if any(working[-1].shares) else ', as no rule fires'}."

        def changed(other: float) -> bool:
            return outcome(other) != does

        instead = self.contrast.otherwise(readings, changed, self.citations(working))
        if not instead:
            why = ", its only choice: no reading was found to change that"
            return Clause(does, why, aside, name, steers=not self.role.choice)
        if self.role.choice:
            whole = [name for name, sense in self.senses.items() if sense and sense.kind in ("count", "flag")]
            instead = self.contrast.sooner(readings, instead, changed, whole)
        other = outcome(*self.contrast.outputs([readings | instead]))
        why = f"{close} because {self.phrases(readings, instead, stressed=True)}"
        aside += f" If instead {self.phrases(instead, readings)}, it {other[:1].lower()}{other[1:]}."
        return Clause(does, why, aside, name, instead, steers=not self.role.choice)

    def ranking(self, does: str, ranks: "Ranks", describe: Callable[[int], str]) -> Clause:
        name, (best, *rest), scores = self.system.name, ranks.order, ranks.scores
        if not rest:
            return Clause(does, ", its only choice", system=name)
        second, span = rest[0], self.outcome.span
        if ranks.inside[best] != ranks.inside[second]:
            why = f", its only choice within {number(ranks.zone)} px"
            return Clause(does, why, "Whatever is that near comes before the rest.", name)
        gap = scores[best] - scores[second]
        if gap <= TIE * span:
            tied = sum(scores[best] - scores[i] <= TIE * span and ranks.inside[i] == ranks.inside[best] for i in rest)
            aside = f"{name} is {number(scores[best])} for each, and a tie goes to the first in the game’s list."
            return Clause(does, f", in a tie with {plural(tied, 'other')}", aside, name, runner_up=second)
        readings = ranks.readings(best)
        instead = self.contrast.against(readings, ranks.readings(second))
        close = ", but only just," if gap <= CLOSE_RANKS * span else ""
        why = f"{close} because {self.phrases(readings, instead, stressed=True)}"
        aside = f"{name} is {' against '.join(told_apart(scores[best], scores[second]))} for the runner-up, "
        aside += f"{describe(second)}: {self.phrases(instead, readings)}."
        return Clause(does, why, aside, name, instead, second)


def told_apart(one: float, other: float) -> tuple[str, str]:
    digits = next((digits for digits in range(3, 10) if number(one, digits) != number(other, digits)), 3)
    return number(one, digits), number(other, digits)


class Ranks:
    """All that a stage has just ranked, in the `order` in which it would choose them."""

    def __init__(self, wiring: Wiring, decision: Decision, stage: int) -> None:
        rules, asteroids, ship, buffer = decision.systems[stage], decision.asteroids, decision.ship, decision.buffer
        self.rows = {name: buffer[row] for each in wiring.layouts[stage].values() for name, row in each.inputs.items()}
        self.scores, self.zone = buffer[rules.output][: rules.among], rules.zone
        offsets = ((asteroids.x[i] - ship.x, asteroids.y[i] - ship.y) for i in range(rules.among))
        self.inside = [dx * dx + dy * dy <= self.zone * self.zone for dx, dy in offsets]
        self.order = sorted(range(rules.among), key=lambda i: (not self.inside[i], -self.scores[i]))

    def readings(self, i: int) -> Readings:
        return {name: row[i] for name, row in self.rows.items()}


class PolicyReasons:
    """In the words that an agent's policy gives for its systems and its modes."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, agent = wiring, wiring.agent
        chains = enumerate(agent.chains().items())
        self.explainers = {
            stage: Explainer(agent, RuleBase(chain), wiring.policy.systems[name])
            for stage, (name, chain) in chains
            if chain
        }

    def clauses(self, decision: Decision) -> list[Clause]:
        mode, action, target = mode_of(self.wiring, decision), decision.action, target_of(decision) or 0

        def describe(i: int) -> str:
            size = f"size-{decision.asteroids.size[i]:g}"
            return f"a {size} asteroid" if i < decision.world.asteroids.count else f"a forecast {size} fragment"

        # A policy that has just fired may choose again in the same frame, for the shot after.
        targets = (
            "Next targets" if action.fire and decision.began <= decision.shot.at < decision.chosen_at else "Targets"
        )
        clauses, targeted = [], keeps_target(decision)
        for stage in stages_asked(decision):
            rules, explainer = decision.systems[stage], self.explainers[stage]
            if rules.ranked:
                taken = rules.asteroid == target and not targeted
                does = f"{targets if taken else 'Ranks first'} {describe(rules.asteroid)}"
                clauses.append(explainer.ranking(does, Ranks(self.wiring, decision, stage), describe))
                targeted |= taken
            elif explainer.system.name not in mode.overrules:
                working = verdicts(self.wiring, decision, stage, 0)
                clauses.append(explainer.answer({x: y for each in working for x, y in each.inputs.items()}, working))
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

    def __init__(self, agent: Agent, rules: Callable[[Sequence[System]], RuleBase]) -> None:
        self.explainers = {system.name: Explainer(agent, rules([system]), Role()) for system in agent.systems}

    def clauses(self, working: Sequence[Verdict]) -> list[Clause]:
        clauses, fed = [], Readings()
        for verdict in working:
            explainer, readings = self.explainers[verdict.system], fed | verdict.inputs
            if readings.keys() >= explainer.contrast.variables.keys():
                clauses.append(explainer.answer(readings, [verdict]))
            if verdict.output == verdict.output:  # One of several rule bases has that one's key before its name.
                fed[verdict.system.rpartition(".")[2]] = verdict.output
        return clauses
