"""What may be proposed in play: a new rule, other points, a moved corner or constant, or a rule fewer.

Recorded decisions give each proposal its sizes, and rule out those that would alter nothing.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations, filterfalse, product
from typing import NamedTuple

import numpy as np

from kessler_agent.fuzzy.model import Input
from kessler_spaces.growth.cards import Card, takes_points
from kessler_spaces.growth.decisions import Watched
from kessler_spaces.growth.proposals import Conditions, Proposal, can_join, conditions_on
from kessler_spaces.growth.scorecards import Wording
from kessler_spaces.growth.sketches import Sketch
from kessler_spaces.growth.terms import Condition, Floats, Scale
from kessler_spaces.terms import tops
from kessler_spaces.trends import meaning

POINTS = 2.0 ** np.arange(-6, 3)  # Times the size of the system's output: the points that a new rule may have.
WEIGHTS = np.array([0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0])
ALTERING = (0.2, 0.5, 0.9)  # A rule is proposed with the least amounts that alter these shares of all that it could.
NUDGING = (0.02, 0.07)  # And with these, where the output is an amount.
SELDOM = 0.05  # Of a choice's decisions.
MOST_CONSEQUENTS = 5
FACTORS = (-0.5, -0.2, 0.25, 0.6, 1.5)  # By which a rule's amount may change.
CORNER_MOVES = (-0.5, -0.25, 0.25, 0.5)  # Of its ramp's width.
PARAMETER_MOVES = (-0.4, -0.2, -0.1, 0.1, 0.2, 0.4)  # Of a very large move.
PLAIN_INPUTS = 24  # Of one system.
PLAIN_RULES = (64, 16)  # The most of one condition, and then of two.
LONGER_RULES = 24  # Random stems and inputs for each system, besides those on the inputs that it reads.


class Edit(NamedTuple):
    """Edits at one place exclude each other. Those that go the same way there are a family, and do much the same."""

    apply: Callable[[Sketch], Sketch | None]
    system: str
    place: Hashable
    way: Hashable
    idle: Callable[[Sketch], Sketch | None] | None = None  # Of a new rule: it adds the rule, with no points yet.
    is_plain: bool = True  # Otherwise it is a rule with an unusual term.
    change: float = 1.0  # How much it alters, beside others of its system. It is negative for a no in place of a yes.

    @property
    def family(self) -> Hashable:
        return self.place, self.way


def on_card(system: str, change: Callable[[Card], Card | None]) -> Callable[[Sketch], Sketch | None]:
    return lambda sketch: sketch.with_card(system, change(sketch.cards[system]))


def revisions(sketch: Sketch, watched: Mapping[str, Watched]) -> list[Edit]:
    """The edits that add no rule."""
    edits = list(parameter_edits(sketch))
    for name, each in watched.items():
        editor = Editor(sketch, name, each)
        edits += [*editor.amount_edits(), *editor.shorter_rules(), *editor.corner_edits()]
    return edits


def additions(sketch: Sketch, watched: Mapping[str, Watched], random: np.random.Generator, longer: bool) -> list[Edit]:
    """New rules of one condition, and some `longer` ones if they are wanted."""
    editors = [Editor(sketch, name, each) for name, each in watched.items()]
    return [edit for each in editors for edit in (*each.new_rules(), *(each.longer_rules(random) if longer else ()))]


def switches(sketch: Sketch, watched: Mapping[str, Watched]) -> list[Sketch]:
    """For each choice that has no rules, the sketch with its baseline on the other side of the threshold."""
    found = []
    for name, each in watched.items():
        if isinstance(each.threshold, float) and not each.system.rules:
            card = sketch.cards[name].with_more(-1, 0.0, 2.0 * (each.threshold - each.outputs.flat[0]) or each.size)
            found.append(replace(sketch, cards={**sketch.cards, name: card}))
    return found


def with_plain_rules(sketch: Sketch, watched: Mapping[str, Watched]) -> Sketch:
    """With an idle rule for each input, in the systems where those are few; and for each pair, if those are few too.

    Together they are a linear model. As in a logistic regression, the first class needs none.
    """
    plain = {
        name: plain_conditions(each, sketch.cards[name])
        for name, each in watched.items()
        if takes_points(each.system) and [name] != each.classes[:1]
    }
    count, names = 0, sorted(plain, key=lambda name: len(plain[name]))
    for length, most in enumerate(PLAIN_RULES[: sketch.stock.space.settings.max_conditions], 1):
        for name in names:
            if (count := count + math.comb(len(plain[name]), length)) > most:
                return sketch
            editor = Editor(sketch, name, watched[name])
            for rule in filterfalse(editor.is_known, combinations(plain[name], length)):
                card = sketch.cards[name].with_rule(Proposal(0, rule), 0.0, 0.0, watched[name].inputs)
                if len({each.input for each in rule}) == length:
                    sketch = sketch.with_card(name, card) or sketch
    return sketch


def plain_conditions(watched: Watched, card: Card) -> list[Condition]:
    """Where there are too many inputs, only those that the system was given."""
    every = [each for name in watched.inputs for each in watched.plain_conditions(name, card.draft)]
    if watched.ranks:  # What is the same for every option cannot alter their order.
        every = [each for each in every if np.ptp(watched.truth((each,)), axis=1).any()]
    given = [each for each in every if isinstance(watched.inputs[each.input], Input)]
    return next((each for each in (every, given) if len(each) <= PLAIN_INPUTS), [])


def parameter_edits(sketch: Sketch) -> Iterator[Edit]:
    space = sketch.stock.space
    for index, parameter in enumerate(space.parameters):

        def moved(other: Sketch, move: float, index: int = index) -> Sketch:
            return other.with_point([x + move if place == index else x for place, x in enumerate(other.point)])

        now = space.values(np.array([sketch.point]))[0, index]
        for move in np.array(PARAMETER_MOVES) * space.scales[index]:
            if space.values(np.array([moved(sketch, move).point]))[0, index] != now:
                yield Edit(partial(moved, move=move), "", parameter.name, move > 0.0, change=abs(move))


def without_rule(card: Card, index: int, watched: Watched | None) -> Card:
    """In a scorecard, the other rules and the baseline make up for it as far as they can."""
    smaller = card.with_more(index, -card.amounts[index], 0.0)
    return watched.refitted(smaller, card) if watched else smaller


def reworded(card: Card, index: int, conditions: Conditions, watched: Watched) -> Card | None:
    rule, amount = card.draft.rules[index], card.amounts[index]
    smaller = card.with_more(index, -amount, 0.0)
    changed = smaller.with_rule(Proposal(rule.system, conditions), amount, 0.0, card.inputs)
    return changed and watched.refitted(changed, card)


class Editor:
    """The edits of one system."""

    def __init__(self, sketch: Sketch, name: str, watched: Watched) -> None:
        self.name, self.watched, self.card = name, watched, sketch.cards[name]
        self.longest = sketch.stock.space.settings.max_conditions
        self.takes_points = takes_points(sketch.stock.systems[name])
        self.is_all_grown = not sketch.stock.systems[name].rules
        self.known = {meaning(rule.antecedent) for rule in sketch.stock.systems[name].rules}

    def new_rules(self) -> Iterator[Edit]:
        for source in self.watched.inputs.values():
            for condition in self.distinct(conditions_on(source, self.card.draft)):
                yield from self.sized((condition,))

    def shorter_rules(self) -> Iterator[Edit]:
        """A rule with a condition fewer."""
        for index, rule in enumerate(self.card.draft.rules):
            for conditions in combinations(rule.conditions, len(rule.conditions) - 1):
                if conditions and not self.is_known(conditions):
                    change = partial(reworded, index=index, conditions=conditions, watched=self.watched)
                    yield Edit(on_card(self.name, change), self.name, (self.name, rule), conditions)

    def longer_rules(self, random: np.random.Generator) -> Iterator[Edit]:
        """Some that add a condition to a stem: first on the inputs that the system reads, and then on others."""
        inputs = self.watched.inputs
        on_input = {name: conditions_on(source, self.card.draft) for name, source in inputs.items()}
        stems = self.stems()
        pairs = [(stem, name) for stem in stems for name in inputs]
        read = {each.name for each in self.watched.system.inputs}
        pairs = sorted((pairs[index] for index in random.permutation(len(pairs))), key=lambda x: x[1] not in read)
        near = min(sum(name in read for _, name in pairs), LONGER_RULES)
        for stem, name in pairs[:near] + [x for x in pairs[near:] if x[1] not in read][:LONGER_RULES]:
            for index in random.permutation(len(on_input[name]))[:4]:
                if can_join(stem, on_input[name][index], inputs):
                    yield from self.sized((*stem, on_input[name][index]))

    def stems(self) -> list[Conditions]:
        """The grown rules' conditions, singly and together, and the terms of the system's own inputs."""
        rules = [each.conditions for each in self.card.draft.rules if each.inputs() <= self.watched.inputs.keys()]
        singles = [each for rule in rules for condition in rule for each in (condition, condition.opposite())]
        own = [x for x in self.watched.inputs.values() if isinstance(x, Input)]
        singles += [Condition(each.name, term) for each in own for term in each.terms.values()]
        return [stem for stem in dict.fromkeys([*((each,) for each in singles), *rules]) if len(stem) < self.longest]

    def distinct(self, conditions: list[Condition]) -> list[Condition]:
        """Points for a condition do the same as the opposite points for its opposite. So a scorecard needs only one:
        that which a rule has already, or else that which holds less often."""
        if not self.takes_points:
            return conditions
        used = [rule.conditions for rule in self.card.draft.rules]
        conditions = sorted(conditions, key=lambda each: ((each,) not in used, self.watched.truth((each,)).mean()))
        found: dict[bytes, Condition] = {}
        for each in conditions:
            truth = self.watched.truth((each,))
            if (1.0 - truth).round(6).tobytes() not in found:
                found.setdefault(truth.round(6).tobytes(), each)
        return [each for each in found.values() if (each,) not in used]

    def sized(self, conditions: Conditions) -> Iterator[Edit]:
        watched, truth = self.watched, self.watched.truth(conditions)
        inputs = {each.input: watched.inputs[each.input] for each in conditions}
        if not np.ptp(truth) or self.is_known(conditions):
            return
        rising = bool(
            np.corrcoef(truth.ravel(), watched.columns[conditions[-1].input].argsort(None).argsort())[0, 1] > 0
        )
        place = (self.name, conditions[:-1], conditions[-1].input)
        plain = [each.term for each in watched.plain_conditions(conditions[-1].input, self.card.draft)]
        usuals = [watched.usual(conditions)]
        if isinstance(watched.threshold, float) and np.mean(watched.actions_taken) < SELDOM and len(conditions) == 1:
            usuals = [0.0, 1.0]  # The rule that makes it say yes may be one that usually holds.
        with_points = (each for usual in usuals for each in self.with_points(truth, usual))
        for consequent, amount, shift, change in with_points if self.takes_points else self.with_weights(truth):
            add = partial(Card.with_rule, rule=Proposal(consequent, conditions), inputs=inputs)
            way = (amount > 0.0) == rising if self.takes_points else (consequent, rising)
            apply = on_card(self.name, partial(add, amount=amount, shift=shift))
            idle = on_card(self.name, partial(add, amount=0.0, shift=0.0))
            yield Edit(apply, self.name, place, way, idle, conditions[-1].term in plain, change)

    def is_known(self, conditions: Conditions) -> bool:
        """Whether the starting agent has a rule with these conditions."""
        inputs = {
            each.input: self.card.inputs.get(each.input) or self.watched.inputs[each.input] for each in conditions
        }
        if not self.known or not all(isinstance(each, Input) for each in inputs.values()):
            return False
        draft = self.card.draft._replace(rules=(Proposal(0, conditions),))
        return meaning(Wording(draft, inputs).antecedent(conditions)) in self.known

    def with_points(self, truth: Floats, usual: float) -> Iterator[tuple[int, float, float, float]]:
        """The baseline moves so that the output stays as it is at the `usual` truth.

        A first rule may also take the place of a constant amount, such as that of a ship which spins.
        """
        watched = self.watched
        is_constant = not watched.system.rules and watched.threshold is None
        for sign, back in product((-1.0, 1.0), {0.0, -self.card.shift} if is_constant else {0.0}):
            points = sign * POINTS * watched.size / np.abs(truth - usual).max()
            outputs = watched.outputs + points[:, None, None] * (truth - usual)
            for amount, change in self.telling(points, outputs, points[POINTS == 1.0][0]).items():
                yield 0, amount, back - amount * usual, change

    def with_weights(self, truth: Floats) -> Iterator[tuple[int, float, float, float]]:
        """A Mamdani system is taken for the average of its terms' peaks."""
        watched, peaks = self.watched, [sum(ends) / 2.0 for ends in tops(self.watched.system.output).values()]
        strengths = WEIGHTS[:, None, None] * truth
        shares = strengths / np.maximum(watched.mass + strengths, 1e-12)
        for term in np.unique(np.linspace(0, len(peaks) - 1, MOST_CONSEQUENTS).round().astype(int)).tolist():
            outputs = watched.outputs + shares * (peaks[term] - watched.outputs)
            for weight, change in self.telling(WEIGHTS, outputs, 0.5).items():
                yield term, weight, 0.0, change

    def telling(self, amounts: Floats, outputs: Floats, usual: float) -> dict[float, float]:
        """The amounts that are worth trying, each with its change.

        Where the least amount does as much as any, it only breaks ties, and so takes the `usual` one.
        """
        changes = self.watched.changes(outputs)
        altered = np.abs(changes)
        if not altered.max():
            return {}
        if altered[0] == altered.max():
            return {float(usual): changes[0]}
        shares = ALTERING if self.watched.ranks or self.watched.threshold is not None else (*NUDGING, *ALTERING)
        rows = [np.argmax(altered >= share * altered.max()) for share in shares]
        return {float(amounts[row]): changes[row] for row in rows}

    def amount_edits(self) -> Iterator[Edit]:
        name, watched = self.name, self.watched
        for index, (rule, amount) in enumerate(zip(self.card.draft.rules, self.card.amounts, strict=True)):
            truth, place = watched.truth(rule.conditions), (name, rule)
            usual = watched.usual(rule.conditions) if self.takes_points else 0.0
            for factor, more in zip(FACTORS, np.array(FACTORS) * amount, strict=True):
                if watched.changes(watched.outputs + more * (truth - usual)) or not self.takes_points:
                    change = partial(Card.with_more, index=index, amount=more, shift=-more * usual)
                    yield Edit(on_card(name, change), name, place, more > 0.0, change=abs(factor))
            yield Edit(on_card(name, partial(without_rule, index=index, watched=watched)), name, place, "drop")
        for sign in (-1.0, 1.0) if self.is_all_grown else ():  # Any other baseline is a parameter of the space.
            shifts = sign * POINTS * watched.size
            for shift in self.telling(shifts, watched.outputs + shifts[:, None, None], sign * watched.size):
                change = partial(Card.with_more, index=-1, amount=0.0, shift=shift)
                yield Edit(on_card(name, change), name, (name, "baseline"), sign)

    def corner_edits(self) -> Iterator[Edit]:
        for scale in movable_scales(self.card, self.watched):
            corners = np.ravel(self.card.draft.ramps(scale.name))
            for index, moves in enumerate(np.eye(len(corners)) * np.diff(corners)[::2].repeat(2)):
                for share in CORNER_MOVES:
                    places = self.watched.placed(scale, corners + share * moves)
                    move = partial(moved_corners, scale=scale, corners=places, watched=self.watched)
                    if (moved := move(self.card)) and moved.draft != self.card.draft:
                        place, way = (self.name, (), scale.name), (index, share > 0)
                        yield Edit(on_card(self.name, move), self.name, place, way, change=abs(share))


def moved_corners(card: Card, scale: Scale, corners: list[float], watched: Watched) -> Card | None:
    """The points follow, so that the outputs change only where the shape of the terms has."""
    moved = card.with_corners(scale, corners) if 2 * len(card.draft.ramps(scale.name)) == len(corners) else None
    return moved and watched.refitted(moved, card)


def movable_scales(card: Card, watched: Watched) -> list[Scale]:
    """A yes or no has no corners to move."""
    scales = [watched.inputs.get(name) for name in card.draft.inputs()]
    return [each for each in scales if isinstance(each, Scale) and len(each.places) > 2]
