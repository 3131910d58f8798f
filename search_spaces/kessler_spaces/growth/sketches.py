"""An agent that is being grown by play: a point of its space, and the rules that each system has gained."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import System
from kessler_spaces.growth.cards import Card, takes_points
from kessler_spaces.growth.decisions import Decisions, Watched
from kessler_spaces.space import Space
from kessler_spaces.terms import tops


class Stock:
    """What rules are grown on: the starting agent's space, and the systems that the agent leaves out."""

    def __init__(self, space: Space, blanks: Sequence[System]) -> None:
        self.space, self.blanks = space, tuple(blanks)
        self.systems = {
            each.name: each
            for each in (*space.agent.systems, *blanks)
            if space.may_grow(each.name) and (takes_points(each) or tops(each.output))
        }
        self.agent_at = lru_cache(maxsize=16)(lambda point: space.decode(np.array([point]))[0])

    def start(self) -> "Sketch":
        return Sketch(self, tuple(self.space.start.tolist()), {name: Card() for name in self.systems})

    def grown(self, system: System, card: Card) -> System:
        """With the card's rules, and a baseline that the space allows."""
        grown = card.added_to(system)
        if grown is system or grown.output.baseline is None:
            return grown
        low, high = self.space.baseline_bounds(system)
        baseline = min(max(grown.output.baseline, low), high)
        return replace(grown, output=replace(grown.output, baseline=baseline, default=baseline))

    def barred(self, system: str) -> Collection[str]:
        """New rules could go against a trend."""
        return [name.removeprefix(f"{system}.") for name in self.space.trends if name.startswith(f"{system}.")]


@dataclass(frozen=True)
class Sketch:
    stock: Stock = field(compare=False, repr=False)
    point: tuple[float, ...]
    cards: Mapping[str, Card]

    def with_card(self, system: str, card: Card | None) -> "Sketch | None":
        return replace(self, cards={**self.cards, system: card}) if card else None

    def has(self, system: str) -> bool:
        """Whether its agent has that system. One that has none at all may start on any."""
        return not self.agent.systems or any(each.name == system for each in self.agent.systems)

    def with_point(self, point: Sequence[float]) -> "Sketch":
        return replace(self, point=tuple(np.clip(point, 0.0, 1.0).tolist()))

    def rescaled(self, watched: Mapping[str, Watched]) -> "Sketch":
        """Where only the order of the outputs counts, the largest points are made half of the range."""
        cards = dict(self.cards)
        for names in {tuple(x.classes or [name]) for name, x in watched.items() if x.classes or x.ranks}:
            systems = [self.stock.systems.get(name) for name in names]
            if all(each and not each.rules and not each.output.default for each in systems):
                largest = max(abs(x) for name in names for x in (cards[name].shift, *cards[name].amounts))
                output = self.stock.systems[names[0]].output
                factor = (output.high - output.low) / 2.0 / largest if largest else 1.0
                cards |= {
                    x: cards[x].with_amounts([factor * y for y in cards[x].amounts], factor * cards[x].shift)
                    for x in names
                }
        return replace(self, cards=cards)

    def without_idle_rules(self) -> "Sketch":
        return replace(self, cards={name: card.without_idle_rules() for name, card in self.cards.items()})

    @cached_property
    def whole(self) -> Agent:
        """With every system that may have rules, whether it has any or not."""
        agent: Agent = self.stock.agent_at(self.point)
        systems = (*agent.systems, *self.stock.blanks)
        return replace(agent, systems=tuple(self.stock.grown(x, self.cards.get(x.name, Card())) for x in systems))

    @cached_property
    def agent(self) -> Agent:
        return replace(self.whole, systems=tuple(each for each in self.whole.systems if each not in self.stock.blanks))

    @property
    def size(self) -> int:
        return sum(len(system.rules) for system in self.agent.systems)

    def distance(self, watched: Mapping[str, Watched]) -> float:
        """How far its outputs are from the recorded ones, in each system's own size."""
        total = 0.0
        for name, each in watched.items():
            columns = {x: column.ravel().tolist() for x, column in each.columns.items()}
            outputs = RuleBase([self.whole.system(name)]).evaluate(columns)[name].output
            total += float(np.var(outputs - each.outputs.ravel())) / each.size**2
        return total

    def watched(self, decisions: Mapping[str, Decisions]) -> dict[str, Watched]:
        """The systems that may have rules, and were asked."""
        return {
            name: Watched(self.whole, system, decisions[name], self.stock.barred(name))
            for name, system in self.stock.systems.items()
            if name in decisions and decisions[name].columns
        }
