"""A rule to break a ranking's ties. Play would never ask for one, but "it came first in the list" is no reason."""

from collections.abc import Mapping

import numpy as np

from kessler_spaces.grid import round_steps
from kessler_spaces.growth.cards import takes_points
from kessler_spaces.growth.decisions import Watched
from kessler_spaces.growth.proposals import Proposal
from kessler_spaces.growth.sketches import Sketch
from kessler_spaces.growth.terms import Condition, Floats, Scale, above

RARE = 0.05  # Of the decisions.


def with_ties_broken(sketch: Sketch, watched: Mapping[str, Watched]) -> Sketch:
    """A scorecard that was given its rules, and often ties, loses a few points as some other input rises."""
    for name, each in watched.items():
        if not (each.ranks and each.was_given and takes_points(each.system)):
            continue
        read, output = {x.name for x in each.system.inputs}, each.system.output
        scales = [x for x in each.inputs.values() if isinstance(x, Scale) and x.name not in read]
        points = -round_steps(output.high - output.low)[1]
        rules = [(Condition(x.name, above((x.low, x.high))),) for x in scales]
        shares = [share_tied(each, points * each.truth(rule)) for rule in rules]
        if share_tied(each, 0.0) > max(RARE, min(shares, default=1.0)):
            card = sketch.cards[name].with_rule(Proposal(0, rules[np.argmin(shares)]), points, 0.0, each.inputs)
            sketch = sketch.with_card(name, card) or sketch
    return sketch


def share_tied(watched: Watched, more: Floats | float) -> float:
    """How often, with `more` points, the best option scores the same as one that is unlike it."""
    outputs, readings = watched.outputs + more, np.array(list(watched.columns.values()))
    best = outputs.argmax(axis=1)[:, None]
    unlike = (readings != np.take_along_axis(readings, best[None], axis=2)).any(axis=0)
    return float((unlike & (outputs == outputs.max(axis=1, keepdims=True))).any(axis=1).mean())
