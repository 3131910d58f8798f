"""Finding the inputs that an agent should read and does not, by simultaneous perturbation (SPSA).

Each trial has a rule with a few points, up or down at random, on every such input, and its twin has the opposite.
So every case bears on every input, and the harm that any disturbance does cancels within the pair.
"""

import logging
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kessler_spaces.growth.cards import takes_points
from kessler_spaces.growth.decisions import Watched
from kessler_spaces.growth.proposals import Proposal
from kessler_spaces.growth.sketches import Sketch
from kessler_tuner.study.intervals import Floats
from kessler_tuner.study.search.growth.racing import CLEAR, Effort, Generation, Play

PAIRS_FOR_A_RULE = 5
FEWEST_PAIRS = 64
STEEPEST = 4  # The most rules that are offered.
CHOICE_STEP, STEP = 0.5, 0.2  # Of an output's size: how far all the rules together move a yes or no, and any other.
LEAST_SPREAD = 0.05  # Of a rule's truth. It limits the points of one that seldom fires.

log = logging.getLogger(__name__)


class Probe(NamedTuple):
    """A rule that is still without points."""

    system: str
    rule: Proposal
    points: float  # Of one step.
    usual: float  # Its mean truth, which the baseline makes up for.


def with_steepest_rules(
    sketch: Sketch, watched: Mapping[str, Watched], effort: Effort, random: np.random.Generator
) -> Play[Sketch]:
    """With idle rules on the few new inputs along which the score clearly rises or falls."""
    probes = [probe for name, each in watched.items() for probe in probes_of(sketch, name, each)]
    if not probes:
        return sketch
    idle = with_idle(sketch, probes, watched)
    pairs, signs, differences = max(effort.population // 2, 1), [], []
    for _ in range(effort.repeats * math.ceil(max(PAIRS_FOR_A_RULE * len(probes), FEWEST_PAIRS) / pairs)):
        signs.append(random.choice([-1.0, 1.0], (pairs, len(probes))))
        trials = [perturbed(idle, probes, each) for each in np.vstack([signs[-1], -signs[-1]])]
        scores = yield Generation(trials, math.ceil(effort.cases / 2))
        differences.append(scores.means[:pairs] - scores.means[pairs:])
    steepness = np.abs(t_values(np.vstack(signs), np.concatenate(differences)))
    steepest = [probes[index] for index in np.argsort(-steepness)[:STEEPEST] if steepness[index] > CLEAR]
    log.debug("The steepest inputs are %s.", [(each.system, *each.rule.inputs()) for each in steepest])
    return with_idle(sketch, steepest, watched)


def probes_of(sketch: Sketch, name: str, watched: Watched) -> list[Probe]:
    if not takes_points(watched.system):
        return []
    card, read = sketch.cards[name], {each.name for each in watched.system.inputs}
    plain = [x for each in watched.inputs if each not in read for x in watched.plain_conditions(each, card.draft)]
    spreads = {each: watched.truths_of(card.draft._replace(rules=(Proposal(0, (each,)),)))[1].std() for each in plain}
    plain = [each for each in plain if spreads[each] and card.with_rule(Proposal(0, (each,)), 0.0, 0.0, watched.inputs)]
    step = (STEP if watched.threshold is None else CHOICE_STEP) * watched.size / math.sqrt(len(plain) or 1)
    usuals = [0.0 if watched.ranks else float(watched.truth((each,)).mean()) for each in plain]
    return [
        Probe(name, Proposal(0, (each,)), step / (spreads[each] + LEAST_SPREAD), usual)
        for each, usual in zip(plain, usuals, strict=True)
    ]


def with_idle(sketch: Sketch, probes: Sequence[Probe], watched: Mapping[str, Watched]) -> Sketch:
    for each in probes:
        card = sketch.cards[each.system].with_rule(each.rule, 0.0, 0.0, watched[each.system].inputs)
        sketch = sketch.with_card(each.system, card) or sketch
    return sketch


def perturbed(idle: Sketch, probes: Sequence[Probe], signs: Floats) -> Sketch:
    """`idle` has the probes' rules last in each system."""
    cards = dict(idle.cards)
    for name in {each.system for each in probes}:
        own = [(each, sign) for each, sign in zip(probes, signs, strict=True) if each.system == name]
        amounts = [*cards[name].amounts[: -len(own)], *(sign * each.points for each, sign in own)]
        shift = cards[name].shift - sum(sign * each.points * each.usual for each, sign in own)
        cards[name] = cards[name].with_amounts(amounts, shift)
    return Sketch(idle.stock, idle.point, cards)


def t_values(design: Floats, scores: Floats) -> Floats:
    """Each least-squares slope, in standard errors. The design's columns are random signs."""
    slopes = np.linalg.lstsq(design, scores, rcond=None)[0]
    error = float((scores - design @ slopes).std()) * math.sqrt(len(scores)) / (len(scores) - len(slopes))
    return np.asarray(slopes / (error or math.inf))
