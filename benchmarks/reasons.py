"""Whether the replay tells the truth: of its reasons, by deciding again without them, and of its deaths.

python benchmarks/reasons.py [deaths | reasons [AGENT...]]
"""

import copy
import inspect
import math
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from kesslergame.ship import Ship

from kessler_agent.controller import FuzzyController
from kessler_agent.decision.frame import decide
from kessler_agent.explanation import target_of
from kessler_agent.game.world import MAX_THRUST, MAX_TURN_RATE
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.replay.deaths import account_of
from kessler_tuner.tasks.kessler.replay.phrases import NOTABLE_AMOUNT
from kessler_tuner.tasks.kessler.replay.reasons import PolicyReasons
from kessler_tuner.tasks.kessler.replay.witnesses import record
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game

EXAMPLES = Path(__file__).resolve().parents[1] / "docs" / "examples"
AGENTS = ("paper", "champion-1", "champion", "pilot", "course")  # One for each policy.
DECISIONS, DEATHS = 1_000, 150


class Made(NamedTuple):
    target: int
    amounts: tuple[float, float]  # The thrust and the turn, as shares of their limits.
    choices: tuple[bool, bool, int]  # To fire, to lay a mine, and the mode.
    remembered: list[float]  # Such as a speed that it will steer for in the frames to come.


class Doubter(FuzzyController):
    """Makes each decision again, from the state before it, once for each reason that the replay gives."""

    def __init__(self, agent, tally):
        super().__init__(agent)
        self.reasons, self.tally = PolicyReasons(self.wiring), tally

    def actions(self, ship_state, game_state):
        if game_state.frame == 0:  # The state to go back to is made in this frame.
            return super().actions(ship_state, game_state)
        decision, infer, self.asks = self.decision, self.decision.infer, Counter()
        decision.infer = lambda steps, first, *rest: (self.asks.update([first]), infer(steps, first, *rest))
        before = self.state()
        actions = super().actions(ship_state, game_state)
        decision.infer = infer
        if self.thought:
            after, made = self.state(), self.made()
            self.tally["decisions"] += 1
            for clause in self.reasons.clauses(decision):
                if not clause.instead:
                    called = [words for words in ("a tie", "only choice") if words in clause.why]
                    self.tally[called[0] if called else "the policy's own"] += 1
                    continue
                self.restore(before)
                holds = self.differs(clause, made, self.made_without(clause, made.target))
                self.tally.update(["changed"] if holds else ["unchanged", f"unchanged: {clause.does}"])
            self.restore(after)
        return actions

    def made(self):
        decision, action = self.decision, self.decision.action
        amounts = action.thrust / MAX_THRUST, action.turn_rate / MAX_TURN_RATE
        remembered = [each for each in vars(decision.memory).values() if isinstance(each, float)]
        return Made(target_of(decision), amounts, (action.fire, action.mine, decision.mode), remembered)

    def parts(self):
        decision = self.decision
        return decision.target, decision.gun, decision.memory, decision.routes, decision.forecast.own

    def state(self):
        parts = [{name: copy.copy(value) for name, value in vars(each).items()} for each in self.parts()]
        return parts, self.decision.has_fired, self.decision.mode

    def restore(self, state):
        parts, self.decision.has_fired, self.decision.mode = state
        for part, values in zip(self.parts(), parts, strict=True):
            vars(part).update({name: copy.copy(value) for name, value in values.items()})

    def made_without(self, clause, target):
        decision, infer = self.decision, self.decision.infer
        stage = list(self.wiring.policy.systems).index(clause.system)
        rules, asks = decision.systems[stage], count(1)
        rows = [(x, row) for each in self.wiring.layouts[stage].values() for x, row in each.inputs.items()]

        def without_the_reason(steps, first, last, buffer, cases):
            """From the system's last answer of the frame, which is the one explained, and in any that now follow."""
            for name, row in rows if first == rules.first_step and next(asks) >= self.asks[first] else ():
                if name in clause.instead and clause.runner_up is None:
                    buffer[row][0] = clause.instead[name]
                elif name in clause.instead:
                    values = buffer[row]
                    values[target], values[clause.runner_up] = values[clause.runner_up], values[target]
            infer(steps, first, last, buffer, cases)

        decision.infer = without_the_reason
        decide(decision)
        decision.infer = infer
        return self.made()

    def differs(self, clause, made, again):
        """A little more or less of a control is the same decision."""
        if clause.runner_up is not None:
            return again.target != made.target
        pairs = list(zip(made.amounts, again.amounts, strict=True))
        if limit := self.wiring.policy.systems[clause.system].limit:
            pairs += [
                (one / limit, other / limit) for one, other in zip(made.remembered, again.remembered, strict=True)
            ]
        return again.choices != made.choices or any(
            abs(one - other) > NOTABLE_AMOUNT or way(one) != way(other) for one, other in pairs
        )


def way(share):
    return (share > NOTABLE_AMOUNT) - (share < -NOTABLE_AMOUNT)


def course_agent(folder):
    """A user's own policy and senses, which declare no words."""
    (folder / "mine.py").write_text((EXAMPLES / "course_policy.py").read_text("utf-8"), encoding="utf-8")
    rules = (EXAMPLES / "course.toml").read_text(encoding="utf-8")
    (folder / "agent.toml").write_text(f'code = "mine.py"\npolicy = "course"\n{rules}', encoding="utf-8")
    return load_agent(folder / "agent.toml")


def doubted(agent, decisions, seconds=8.0):
    """Counts of what became of the reasons, in the openings of as many mixed duels as it takes."""
    tally, seeds = Counter(), count()
    while tally["decisions"] < decisions or tally["changed"] + tally["unchanged"] < decisions:
        duel = FAMILIES["mixed-duel"](next(seeds)).lasting(seconds)
        run_game(duel, [Doubter(agent, tally), FuzzyController(load_agent("paper"))])
    return tally


@contextmanager
def true_deaths():
    """Read from the game's own variables as it takes each life, which only its uncompiled release allows."""
    deaths, destruct = [], Ship.destruct

    def noting(ship, **named):
        caller = inspect.stack(2)[1]
        game, place = caller.frame.f_locals, None
        if "closest_mine is not None" in caller.code_context[0]:
            cause, place = "own_mine" if game["closest_mine"].owner is ship else "rival_mine", game["closest_mine"]
        elif "asteroids_hit" in caller.code_context[0]:
            cause, place = "asteroid", game["asteroids"][game["ast_idx"]]
        else:
            cause = "ship"
        deaths.append((game["sim_frame"], ship.id - 1, cause, place and (place.x, place.y), getattr(place, "size", 0)))
        destruct(ship, **named)

    Ship.destruct = noting
    try:
        yield deaths
    finally:
        Ship.destruct = destruct


def judged_deaths(agent, scenario, rival, side):
    """Each true death's cause and ship, and whether the page has its frame, its words and the body that did it."""
    with true_deaths() as truth:
        recording, _ = record(agent, scenario, rival, side)
    accounts = {(each.frame, each.ship): account_of(each, recording, side) for each in recording.deaths}
    assert len(accounts) == len(truth)
    for frame, ship, cause, place, size in truth:
        account = accounts.get((frame, ship))
        words = {
            "asteroid": f"A size-{size} ",
            "own_mine": "its own mine",
            "rival_mine": "’s mine",
            "ship": " hit the ",
        }
        right = account is not None and account.cause == cause and words[cause] in account.what
        if right and place:
            first, _, x, y, vx, vy, _ = getattr(recording, "asteroids" if cause == "asteroid" else "mines").tracks[
                account.killer
            ]
            age, sides = (frame + 1 - first) / scenario.frequency, scenario.arguments["map_size"]
            right = all(
                abs(math.remainder(a - b, c)) < 0.1
                for a, b, c in zip((x + vx * age, y + vy * age), place, sides, strict=True)
            )
        yield cause, ship, right


def close_quarters(seed, mines, seconds=6.0):
    """A duel in which every kind of death is common. Without mines, the ships begin almost nose to nose."""
    duel, gap = FAMILIES["field-duel"](seed).lasting(seconds), 120 if mines else 46
    ships = [{"position": (440 + gap * n, 400), "angle": 180.0 * n, "mines_remaining": mines} for n in range(2)]
    return replace(duel, arguments={**duel.arguments, "ship_states": ships})


def reckless():
    """It lays a mine whenever it can, and drives on."""
    agent = load_agent("marksman")
    for name, level in (("mine", 1.0), ("thrust", 120.0)):
        system = agent.system(name)
        output = replace(system.output, default=level, terms=dict.fromkeys(system.output.terms, level))
        agent = agent.with_system(replace(system, output=output))
    return agent


def reasons(*names):
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or AGENTS:
            agent = course_agent(Path(scratch)) if name == "course" else load_agent(name)
            tally = doubted(agent, DECISIONS)
            share = tally["changed"] / (tally["changed"] + tally["unchanged"])
            print(f"{agent.policy} ({name}): {share:.1%} of the reasons hold. {dict(tally)}", flush=True)


def deaths():
    tally, seeds = Counter(), count()
    while tally.total() < DEATHS:
        seed = next(seeds)
        agents = [reckless(), load_agent("paper") if seed % 4 < 2 else reckless()]
        tally.update(judged_deaths(agents[0], close_quarters(seed, 0 if seed % 3 else 3), agents[1], seed % 2))
    print(
        f"{sum(n for key, n in tally.items() if key[2])} of {tally.total()} deaths are right.",
        *sorted(tally.items()),
        sep="\n",
    )


if __name__ == "__main__":
    for measure in (reasons, deaths):
        if measure.__name__ in (sys.argv[1:2] or [measure.__name__]):
            measure(*sys.argv[2:])
