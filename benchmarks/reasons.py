"""Whether the replay tells the truth: its reasons against the rules themselves, and its deaths against the game.

python benchmarks/reasons.py [deaths | reasons [AGENT...]]
"""

import inspect
import math
import re
import sys
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from statistics import fmean

from kesslergame.ship import Ship

from kessler_agent.fuzzy.evaluation import RuleBase
from kessler_agent.fuzzy.model import with_feeders
from kessler_tuner.tasks.kessler.players import load_agent
from kessler_tuner.tasks.kessler.replay.deaths import accounts_of
from kessler_tuner.tasks.kessler.replay.recorders import record
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES

AGENTS = ("champion", "champion-2")
REPLAYS, DEATHS = 20, 150
CITATION = re.compile(r"\brule (\d+)( does not apply| is too weak)?")


def cited_signs(agent, noted, sentence, name):
    """For each rule that a sentence cites, whether it is cited with its sign.

    Nothing of the replay's arithmetic is used: the sentence is parsed, and the rules are run again on the readings.
    A rule's sign is that of its points, or of its consequent less the threshold or the middle of the range. In a
    ranking, a consequent at the very middle reads as a bonus.
    """
    chain, role = with_feeders(agent.systems, name), agent.plays_by.systems[name]
    system, rules, names = chain[-1], RuleBase(chain), [each.name for each in chain]
    cases = [
        {sense: value for each in working if each.system in names for sense, value in each.inputs.items()}
        for working in (noted.working, noted.runner_up)
        if any(each.system == name for each in working)
    ]
    strengths = rules.evaluate({sense: [case[sense] for case in cases] for sense in rules.inputs})[name].strengths
    neutral = role.threshold(system.output.low, system.output.high) if role.choice or cases[1:] else 0.0
    neutral = 0.0 if system.output.baseline is not None else neutral
    for number, absent in CITATION.findall(sentence):
        rule, strength = system.rules[int(number) - 1], strengths[int(number) - 1]
        term = system.output.terms[rule.consequent]
        sign = (fmean(term) if isinstance(term, tuple) else term) - neutral
        way = 1 if sentence.startswith(role.words[:1]) else -1 if sentence.startswith(role.words[1:2]) else 0
        if cases[1:]:
            yield number, (sign >= 0.0) == (strength[0] > strength[1]) and strength[0] != strength[1]
        elif absent:  # It would have spoken against the decision, or for any other than doing nothing.
            yield number, strength[0] < rule.weight and sign * way <= 0.0
        else:
            yield number, strength[0] > 0.0 and (sign * way > 0.0 or not way)


def judged_replay(agent, scenario):
    """Counts for a duel of an agent against itself. Targets, reasons and mines are the first ship's."""
    (recording, _), tally, names = record(agent, scenario, None, 0), Counter(), ["Ann", "Bob"]
    for noted in recording.decisions[0]:
        if noted.runner_up:
            [best] = [each.output for each in noted.working if each.system == noted.runner_up[-1].system]
            tally.update(targets=1, ties=math.isclose(best, noted.runner_up[-1].output, abs_tol=1e-7))
        for clause in (each for each in noted.clauses if each.system):
            signs = list(cited_signs(agent, noted, str(clause), clause.system))
            against = [f"Rule {number} acts against" in str(clause) for number, right in signs if not right]
            tally.update(reasons=bool(signs), against=bool(against), silent=not all(against))
    decisions = {noted.frame: noted for noted in recording.decisions[0]}
    for (first, *_), owner in zip(recording.mines.tracks, recording.mine_owners, strict=True):
        if owner == 0:
            said = [str(each) for each in decisions[first - 1].clauses if each.does == "Lays a mine"]
            tally.update(mines=1, named_mines=any(map(CITATION.search, said)))
    tally["deaths"] = sum(team.deaths for team in recording.score.teams)
    for account in accounts_of(recording, names):
        for ship in account.ships:
            own = [line.text for line in account.lines if re.match(rf"[^.]*\.\d+ s {names[ship]} ", line.text)]
            if any(map(CITATION.search, own)):
                tally["named_deaths"] += 1
            else:
                print(f"No rule of {names[ship]}'s is named in {scenario.name}: {account}", flush=True)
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
    accounts = {(each.frame, ship): each for each in accounts_of(recording, ["Ann", "Bob"]) for ship in each.ships}
    truth = list(dict.fromkeys(truth))  # A game whose bullets outlive its ships is played twice.
    assert len(accounts) == len(truth)
    for frame, ship, cause, place, size in truth:
        account = accounts.get((frame, ship))
        words = {
            "asteroid": f"A size-{size} ",
            "own_mine": "its own mine",
            "rival_mine": "’s mine",
            "ship": "each loses",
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
    for name in names or AGENTS:
        agent = load_agent(name)
        n = sum((judged_replay(agent, FAMILIES["mixed-duel"](seed)) for seed in range(REPLAYS)), Counter())
        print(
            f"{name}, in {REPLAYS} replays:",
            f"{n['ties']:,} of {n['targets']:,} targets are ties ({n['ties'] / n['targets']:.1%})",
            f"{n['against']:,} of {n['reasons']:,} reasons cite a rule against its sign; {n['silent']} do not say so",
            f"{n['named_deaths']} of {n['deaths']} deaths name a deciding rule",
            f"{n['named_mines']} of {n['mines']} mines name a deciding rule",
            sep="\n  ",
            flush=True,
        )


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
