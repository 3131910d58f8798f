"""The functions that Python calls into. They take only arrays, which Numba receives fastest."""

from typing import Any

from kessler_agent.mind import Brain
from kessler_agent.observation import read_clock, read_objects, read_ships
from kessler_agent.policies.decide import decide
from kessler_tuner.sim.game import Records, forget, play_out, set_up

BrainArrays = tuple[Records, Records, Records, Records, Records]


def play_many(
    state: tuple[Records, Records, Records],
    starts: tuple[Records, Records, Records],
    first: BrainArrays,
    second: BrainArrays,
    side: int,
    scores: Records,
) -> None:
    """Play games whose starts lie end to end, and score the ship on `side`."""
    game, crafts, minds = state[0][0], state[1], state[2]
    all_rules, asteroids, ships = starts
    first_brain = Brain(first[0][0], first[1], first[2], first[3], first[4])
    second_brain = Brain(second[0][0], second[1], second[2], second[3], second[4])
    for n in range(len(all_rules)):
        rules, score = all_rules[n], scores[n]
        playing = crafts[: rules.ships]
        set_up(game, playing, rules, asteroids[: rules.asteroids], ships)
        asteroids, ships = asteroids[rules.asteroids :], ships[rules.ships :]
        play_out(game, playing, minds, first_brain, second_brain)
        tally = crafts[side].tally
        score.hits, score.bullets_hit, score.shots = tally.hits, tally.bullets_hit, tally.shots
        score.deaths, score.lives, score.frames_alive = tally.deaths, crafts[side].ship.lives, tally.frames_alive
        score.frames, score.seconds, score.cleared = game.frames, game.world.time, game.world.asteroids.count == 0
        score.rival_hits = crafts[1 - side].tally.hits if rules.ships == 2 else 0
        score.possible_hits, score.work = rules.possible_hits, minds[side].work


def decide_from_rows(
    state: tuple[Records, Records, Records], arrays: BrainArrays, starting: bool, clock: Any, counts: Any, rows: Any
) -> tuple[float, float, bool, bool]:
    """Decide one frame of kesslergame. `rows` holds its ship, ships, asteroids, bullets and mines, end to end."""
    world, crafts, mind = state[0][0].world, state[1], state[2][0]
    ships, asteroids, bullets, mines = counts
    own, rows = rows[:29], rows[29:]
    ship_rows, rows = rows[: 13 * ships].reshape(ships, 13), rows[13 * ships :]
    asteroid_rows, rows = rows[: 7 * asteroids].reshape(asteroids, 7), rows[7 * asteroids :]
    bullet_rows, mine_rows = rows[: 9 * bullets].reshape(bullets, 9), rows[9 * bullets :].reshape(mines, 5)
    if starting:
        forget(mind)
    read_clock(clock, world)
    read_objects(asteroid_rows, bullet_rows, mine_rows, world)
    read_ships(own, ship_rows, world, crafts[0].ship, crafts[1].ship)
    brain = Brain(arrays[0][0], arrays[1], arrays[2], arrays[3], arrays[4])
    decide(brain, mind, world, crafts[0].ship, crafts[1].ship)
    return mind.action.thrust, mind.action.turn_rate, mind.action.fire, mind.action.mine
