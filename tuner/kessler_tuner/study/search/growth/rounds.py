"""The learner: round after round, it screens edits, tunes the numbers, drops what does not pay, and keeps what holds.

A round that gains little is followed by one with twice the effort.
"""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from kessler_agent.agent import Agent
from kessler_spaces.audit import faults
from kessler_spaces.growth.decisions import Decisions, Watched
from kessler_spaces.growth.edits import Edit, additions, revisions, switches, with_plain_rules, without_rule
from kessler_spaces.growth.sketches import Sketch, Stock
from kessler_spaces.growth.ties import with_ties_broken
from kessler_tuner.study.search.growth.effects import Memory
from kessler_tuner.study.search.growth.racing import CLEAR, Effort, Generation, Play, distinct, play_off, race
from kessler_tuner.study.search.growth.screening import screen
from kessler_tuner.study.search.growth.slopes import with_steepest_rules
from kessler_tuner.study.search.growth.tuning import tune

RESTARTS = 3  # Of a tuning that gains. Better play meets other values, so its steps are then sized afresh.
WEIGHING = 12  # Times a trial's cases, on which the sketch plays without each rule.
TAKEN_TOGETHER = (1, 2, 4, 8)  # Of the best edits.
DROPPED_TOGETHER = (1, 2, 4, 8, 16)  # Of the least useful rules.
ALONE = 5  # Of the best new rules, where there is no room for many together.
NEWCOMERS = 6  # The next best rules. They join the tuning with no points, as some rules pay only along with others.
PERSISTENCE = 8  # Times the usual effort, where that finds no rule at all, or luck may hide one.
FOR_A_RULE = 0.5  # Standard errors. Where little is left to gain, luck alone would fill an agent with rules.
NEGLIGIBLE = 0.02**2  # The variance of a change in the outputs, in units of their size.

Place = tuple[str, int]  # A system, and the index of a rule that it has grown.

log = logging.getLogger(__name__)


class Learner:
    def __init__(
        self,
        stock: Stock,
        watch: Callable[[Agent], Mapping[str, Decisions]],
        max_rules: int,
        effort: Effort,
        seed: int,
    ) -> None:
        self.watch, self.max_rules, self.random = watch, max_rules, np.random.default_rng(seed)
        self.effort = effort
        self.kept = [stock.start()]  # Each beat the one before on fresh cases, or did as well with fewer rules.
        self.promising: list[Sketch] = []  # What the tuning has found since, which is still to be pruned.
        self.memory: Memory = {}  # Of the screenings.
        self.has_stalled = False  # Until then new rules are short, or a long one would do in place of two.
        self.faults = len(faults(self.kept[0].agent, stock.space.agent))
        self.latest: tuple[Agent, dict[str, Watched]] | None = None

    def learn(self) -> Play[None]:
        """Systems without rules begin with a linear model. If all have some, the agent likely lacks just one more."""
        start, newcomers, most_for_a_first_rule = self.kept[0], list[Edit](), PERSISTENCE * self.effort.most_cases
        tunes, widens = not start.size or not all(each.rules for each in start.agent.systems), True
        linear = [name for name, each in start.stock.systems.items() if not (tunes and each.rules)]
        if plays_well := self.effort.is_noisy and not tunes:
            self.effort = self.effort._replace(for_a_rule=FOR_A_RULE, most_repeats=PERSISTENCE)
        yield from self.switching(start.has)
        while True:
            yield from self.switching(lambda _: True)
            sketch, tuned = self.kept[-1], 0.0
            if tunes and plays_well:  # Luck would give points to every rule of a linear model, and few would earn them.
                wider = yield from with_steepest_rules(sketch, self.watched(sketch), self.effort, self.random)
                tuned = yield from self.tuning(wider)
            elif tunes:
                watched = {name: each for name, each in self.watched(sketch).items() if name in linear}
                wider = with_plain_rules(sketch, watched) if widens else sketch
                tuned = yield from self.tuning(with_newcomers(wider, newcomers))
                # Amid luck, many small gains show together that no screening could tell singly.
                widens = self.effort.is_noisy or (widens and tuned > CLEAR)
            revised, _ = yield from self.screening(revisions)
            added, newcomers = yield from self.screening(
                partial(additions, random=self.random, longer=self.has_stalled)
            )
            if added:
                self.keep((yield from self.pruned(self.kept[-1])))
            if not (self.kept[-1].size or self.effort.is_noisy):  # A rare reward shows only in many cases.
                widens, self.effort = True, self.effort._replace(most_cases=most_for_a_first_rule)
            tunes, gain = True, max(tuned, revised, added)
            if not gain and self.has_stalled and self.effort == self.effort.doubled():
                self.keep((yield from self.pruned(self.kept[-1])))
                if not self.effort.is_noisy or self.effort.most_repeats == PERSISTENCE:
                    return
                self.effort = self.effort._replace(most_repeats=PERSISTENCE)
            if gain < CLEAR:
                self.effort, self.has_stalled = self.effort.doubled(), True
            if not gain and not self.effort.is_noisy:
                self.effort = self.effort.doubled()

    def switching(self, may_switch: Callable[[str], bool]) -> Play[None]:
        """A choice without rules is always yes or always no. Any rule that made it say yes might pass for a gain."""
        sketch = None
        while sketch is not self.kept[-1]:
            sketch = self.kept[-1]
            watched = {name: each for name, each in self.watched(sketch).items() if may_switch(name)}
            yield from self.challenge(switches(sketch, watched))

    def tuning(self, sketch: Sketch) -> Play[float]:
        """The gain that was kept, in standard errors."""
        tuned = yield from self.tuned(sketch)
        if tuned.agent == sketch.agent:
            return 0.0
        if self.effort.is_noisy:  # Luck has given points to every rule, so most can go at once.
            tuned = yield from self.pruned(tuned)
        gain = yield from self.challenge((yield from self.within_limit(tuned)))
        if gain and not self.effort.is_noisy:
            self.keep((yield from self.pruned(self.kept[-1])))
        return gain

    def screening(
        self, propose: Callable[[Sketch, Mapping[str, Watched]], list[Edit]]
    ) -> Play[tuple[float, list[Edit]]]:
        """The gain that was kept, and the edits, the best first."""
        sketch = self.kept[-1]
        edits = propose(sketch, self.watched(sketch))
        ranked = yield from screen(sketch, edits, self.effort, self.random, self.memory)
        gaining = [edit for edit, gain in ranked if gain > 0.0]
        sets = [gaining[:count] for count in TAKEN_TOGETHER]
        if sketch.size + TAKEN_TOGETHER[-1] > self.max_rules and propose is not revisions:
            room = max(self.max_rules - sketch.size, 1)  # With none, the best rule may take the place of another.
            sets = [each for each in sets if len(each) <= room] + [[each] for each in gaining[1:ALONE]]
        edited = [made(sketch, each).without_idle_rules() for each in sets]
        winner, gain = yield from race(sketch, list(filter(self.is_readable, edited)), self.effort)
        log.debug("Screening on %d cases gained %.1f standard errors.", self.effort.cases, gain)
        for edit in sets[edited.index(winner)] if gain else ():  # What it gained is not to be had again.
            del self.memory[edit.family]
        if winner.size > self.max_rules:
            self.promising.append(winner)
            gain = yield from self.challenge((yield from self.within_limit(winner)))
        else:
            self.keep(winner)
        return gain, [edit for edit, _ in ranked]

    def challenge(self, challengers: Sequence[Sketch]) -> Play[float]:
        winner, gain = yield from race(self.kept[-1], challengers, self.effort)
        self.keep(winner)
        self.promising.clear()
        return gain

    def unproven(self) -> list[Sketch]:
        """For a search that ends within a round: its latest find, less the rules that alter its outputs least."""
        if not self.promising:
            return []
        sketch = self.promising[-1].without_idle_rules()
        watched = sketch.watched(self.watch(sketch.whole))
        while places := places_of(sketch):
            smaller = min(without(sketch, [[each] for each in places], watched), key=lambda x: x.distance(watched))
            if sketch.size <= self.max_rules and smaller.distance(watched) > NEGLIGIBLE:
                break
            sketch = smaller
        return [sketch] if self.is_readable(sketch) else []

    def decisive(self, sketch: Sketch) -> Sketch:
        """With a rule that breaks ties, where it needs one and has room."""
        more = with_ties_broken(sketch, sketch.watched(self.watch(sketch.whole)))
        return more if more.size <= self.max_rules and self.is_readable(more) else sketch

    def keep(self, sketch: Sketch) -> None:
        if sketch is not self.kept[-1] and self.is_readable(sketch):
            self.kept.append(sketch)

    def is_readable(self, sketch: Sketch) -> bool:
        """As much as the starting agent is."""
        return len(faults(sketch.agent, sketch.stock.space.agent)) <= self.faults

    def watched(self, sketch: Sketch) -> dict[str, Watched]:
        if not self.latest or self.latest[0] != sketch.whole:
            self.latest = sketch.whole, sketch.watched(self.watch(sketch.whole))
        return self.latest[1]

    def tuned(self, sketch: Sketch) -> Play[Sketch]:
        for _ in range(1 if self.effort.is_noisy else RESTARTS):
            better = yield from tune(sketch, self.watched(sketch), self.effort, self.random, self.promising.append)
            if better is sketch:
                break
            sketch = better
        return sketch.without_idle_rules()

    def within_limit(self, sketch: Sketch) -> Play[list[Sketch]]:
        """It loses rules by steps, as each alters the others' use. The rest are tuned again to make up for them."""
        while (excess := sketch.size - self.max_rules) > 0 and places_of(sketch):
            places = yield from self.least_useful(sketch)
            [sketch] = without(sketch, [places[: math.ceil(excess / 2)]], self.watched(sketch))
            if sketch.size <= self.max_rules:
                sketch = yield from self.tuned(sketch)  # Points that were rounded to 0 may come back.
        fewer = (
            [] if self.is_readable(sketch) else without(sketch, [[x] for x in places_of(sketch)], self.watched(sketch))
        )
        return [each for each in [sketch, *fewer] if self.is_readable(each) and each.size <= self.max_rules]

    def pruned(self, sketch: Sketch) -> Play[Sketch]:
        """Without as many of its least useful rules as lose nothing to speak of."""
        while places_of(sketch):
            places = yield from self.least_useful(sketch)
            smaller = without(sketch, [places[:count] for count in DROPPED_TOGETHER], self.watched(sketch))
            running, scores = yield from play_off(
                distinct([sketch, *smaller]), self.effort.race_cases, until_clear=False
            )
            losses = [self.effort.most_loss(sketch.size - each.size) for each in running]
            smallest = [each for row, each in enumerate(running) if scores.gap(0, row) <= losses[row]][-1]
            log.debug("Pruning kept %d of %d rules.", smallest.size, sketch.size)
            sketch, dropped = smallest, sketch.size - smallest.size
            if dropped < (DROPPED_TOGETHER[-2] if self.effort.is_noisy else 1):
                break
        return sketch

    def least_useful(self, sketch: Sketch) -> Play[list[Place]]:
        """Its rules, by how well it plays without each. Of equals, the longer comes first."""
        places = places_of(sketch)
        smaller = without(sketch, [[each] for each in places], self.watched(sketch))
        scores = yield Generation(smaller, WEIGHING * self.effort.cases * self.effort.repeats)
        lengths = np.array([len(sketch.cards[name].draft.rules[index].conditions) for name, index in places])
        return [places[row] for row in np.lexsort((-lengths, -scores.means, scores.violations))]


def places_of(sketch: Sketch) -> list[Place]:
    return [(name, index) for name, card in sketch.cards.items() for index in range(len(card.amounts))]


def without(sketch: Sketch, sets: Sequence[Sequence[Place]], watched: Mapping[str, Watched]) -> list[Sketch]:
    """A smaller sketch for each set of rules."""
    found = []
    for places in sets:
        cards = dict(sketch.cards)
        for name, index in places:
            cards[name] = without_rule(cards[name], index, watched.get(name))
        found.append(replace(sketch, cards=cards).without_idle_rules())
    return found


def made(sketch: Sketch, edits: Sequence[Edit]) -> Sketch:
    for edit in edits:
        sketch = edit.apply(sketch) or sketch
    return sketch


def with_newcomers(sketch: Sketch, ranked: Sequence[Edit]) -> Sketch:
    def count(each: Sketch) -> int:
        return sum(len(card.amounts) for card in each.cards.values())

    wanted = count(sketch) + NEWCOMERS
    for edit in ranked:
        if edit.idle and count(sketch) < wanted:
            sketch = edit.idle(sketch) or sketch
    return sketch
