"""What an agent that can play says, but cannot mean."""

import math
from collections.abc import Iterator

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import Linear, System, conditions
from kessler_agent.policies.declaration import Role

FEEBLE = 0.05  # An output that stays below this share of what the ship can do is on the wrong scale.
EXCESSIVE = 5.0  # So is one that reaches this many times as far.


def notices_of(agent: Agent) -> list[str]:
    policy = agent.plays_by
    if policy is None:
        return []
    found, unread = [], agent.unread()
    for system in agent.systems:
        if f"systems.{system.name}" in unread:
            reads = ", ".join(name for name in policy.systems if name in policy.arguments)
            problems = [
                f"The {agent.policy} policy never reads it. Name it one of {reads}, or make it an input of one."
            ]
        else:
            problems = [*wrong_scale(system, policy.systems.get(system.name, Role())), *lone_conclusion(agent, system)]
        found += [f'system "{system.name}": {problem}' for problem in problems]
    used = agent.names_used()
    if used is not None and "will_hit" in used and "try_shot" not in used:
        found.append(f"will_hit is always 0, because the {agent.policy} policy never tries a shot. Use another sense.")
    return found


def wrong_scale(system: System, role: Role) -> Iterator[str]:
    low, high, terms = system.output.low, system.output.high, list(system.output.terms.values())
    scale = f"Its output runs from {low:g} to {high:g}"
    if role.limit and not FEEBLE * role.limit <= max(-low, high) <= EXCESSIVE * role.limit:
        yield f"{scale} {role.unit}, and the ship can do up to {role.limit:g} {role.unit} either way. Use that scale."
    threshold, baseline = role.threshold(low, high), system.output.baseline
    if role.choice and baseline is None:
        levels = [each for each in terms if isinstance(each, float)]
        levels = levels if len(levels) == len(terms) > 1 else [low, high]
        if min(levels) > threshold or max(levels) <= threshold:
            answer = "yes" if min(levels) > threshold else "no"
            fix = f"Put a term on each side of {threshold:g}."
            yield f"{scale}, and anything above {threshold:g} is yes, so every term means {answer}. {fix}"
    elif role.choice and baseline is not None and system.rules:
        least, most = (baseline + each for each in reach_of_points(system))
        if least > threshold or most <= threshold:
            answer = "yes" if least > threshold else "no"
            total = f"Its points add up to between {least:g} and {most:g}"
            yield f"{total}, and anything above {threshold:g} is yes, so it always says {answer}. Move its baseline."


def reach_of_points(system: System) -> tuple[float, float]:
    """The most that a scorecard's rules can take away, and add."""
    terms = [(system.output.terms[rule.consequent], rule.weight) for rule in system.rules]
    if any(isinstance(term, Linear) for term, _ in terms):
        return -math.inf, math.inf
    points = [term * weight for term, weight in terms if isinstance(term, float)]
    return sum(min(each, 0.0) for each in points), sum(max(each, 0.0) for each in points)


def lone_conclusion(agent: Agent, system: System) -> Iterator[str]:
    """A weighted average of one value is that value, however weakly its rules fire."""
    concluded = {rule.consequent for rule in system.rules}
    senses = [agent.sense(each.variable, system) for rule in system.rules for each in conditions(rule.antecedent)]
    graded = not all(sense and sense.kind == "flag" for sense in senses)
    if system.inference == "tsk" and system.defuzzifier == "centroid" and len(concluded) == 1 and graded:
        [term] = concluded
        if not isinstance(system.output.terms[term], Linear):
            rules = "Its only rule says" if len(system.rules) == 1 else "All its rules say"
            yield f'{rules} "{term}", so the output is fully "{term}" at any strength. Add one for the other case.'
