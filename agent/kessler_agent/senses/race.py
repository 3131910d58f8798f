"""Plays out the race for the last asteroids, in which each ship shoots whichever needs the least turn."""

import math
from typing import Annotated

from kessler_agent.fuzzy.steps import Floats
from kessler_agent.game.geometry import bearing, greater, lesser, nearest_offset
from kessler_agent.game.state import service
from kessler_agent.game.world import BULLET_SPEED, MAX_TURN_RATE, NEVER, RELOAD_TIME, Ship, hits_in
from kessler_agent.senses.aiming import Gun, Intercepts
from kessler_agent.senses.forecast import NOBODY, Forecast

RACE_HITS = 12  # The race begins once no more than these are unclaimed,
RACE_ASTEROIDS = 40  # and they are counted once the forecast is this short.

PerPrize = Annotated[Floats, RACE_HITS]


class Racer:
    bearing: PerPrize  # ° from the ship's present heading
    flight: PerPrize  # s
    heading: float  # ° at its last shot
    fired: float  # s from now, after which it is free to turn
    loaded: float  # s from now


class Race:
    prizes: int  # The asteroids that are unclaimed.
    number: PerPrize  # In the forecast.
    hits: PerPrize
    left: PerPrize  # Of those hits, as a race is played out.
    loss: PerPrize  # The hits that the rival wins if we start with it, less the fewest that it can win.
    own: Racer
    rival: Racer


@service
def run_races(race: Race, rival: Ship, forecast: Forecast, gun: Gun, intercepts: Intercepts) -> None:
    """One for each asteroid that we could start with."""
    race.prizes = 0
    if rival.lives <= 0 or forecast.count > RACE_ASTEROIDS:
        return
    hits = 0.0
    for i in range(forecast.count):
        hits += hits_in(forecast.size[i]) if forecast.hit_by[i] == NOBODY else 0.0
    if hits > RACE_HITS:
        return
    for i in range(forecast.count):
        if forecast.hit_by[i] == NOBODY:
            k, dx, dy = race.prizes, forecast.x[i] - rival.x, forecast.y[i] - rival.y
            flight = math.sqrt(dx * dx + dy * dy) / BULLET_SPEED
            dx, dy = dx + forecast.vx[i] * flight, dy + forecast.vy[i] * flight
            race.rival.bearing[k], race.rival.flight[k] = bearing(dx, dy, rival.facing_x, rival.facing_y), flight
            race.own.bearing[k], race.own.flight[k] = intercepts.turn[i], intercepts.flight[i]
            race.number[k], race.hits[k], race.prizes = float(i), hits_in(forecast.size[i]), k + 1
    least = hits
    for k in range(race.prizes):
        race.loss[k] = rival_winnings(race, gun, k, int(hits))
        least = lesser(least, race.loss[k])
    for k in range(race.prizes):
        race.loss[k] -= least


def rival_winnings(race: Race, gun: Gun, first: int, hits: int) -> float:
    """We start with one asteroid. Then each ship turns to the nearest that is left, and the sooner bullet wins."""
    own, rival, lost, ours = race.own, race.rival, 0.0, first
    own.heading, own.fired, own.loaded = 0.0, gun.ready - gun.turning, gun.ready
    rival.heading, rival.fired, rival.loaded = 0.0, 0.0, 0.5 * RELOAD_TIME
    for k in range(race.prizes):
        race.left[k] = race.hits[k]
    theirs = nearest_prize(race, rival)
    for _ in range(hits):
        if firing_time(own, ours) + own.flight[ours] < firing_time(rival, theirs) + rival.flight[theirs]:
            fire_at(own, ours)
            race.left[ours] -= 1.0
        else:
            fire_at(rival, theirs)
            race.left[theirs] -= 1.0
            lost += 1.0
            if ours == theirs and race.left[ours] == 0.0:
                turn_in_vain(own, ours, rival.fired)
        if race.left[ours] == 0.0:
            ours = nearest_prize(race, own)
        if race.left[theirs] == 0.0:
            theirs = nearest_prize(race, rival)
    return lost


def turn_to_prize(racer: Racer, k: int) -> float:
    return nearest_offset(racer.bearing[k] - racer.heading, 360.0)


def nearest_prize(race: Race, racer: Racer) -> int:
    nearest, least = 0, NEVER
    for k in range(race.prizes):
        if race.left[k] > 0.0 and abs(turn_to_prize(racer, k)) < least:
            nearest, least = k, abs(turn_to_prize(racer, k))
    return nearest


def firing_time(racer: Racer, k: int) -> float:
    return greater(racer.loaded, racer.fired + abs(turn_to_prize(racer, k)) / MAX_TURN_RATE)


def fire_at(racer: Racer, k: int) -> None:
    racer.fired, racer.heading = firing_time(racer, k), racer.bearing[k]
    racer.loaded = racer.fired + RELOAD_TIME


def turn_in_vain(racer: Racer, k: int, until: float) -> None:
    """A ship keeps turning to an asteroid until it sees the other's bullet."""
    turn, most = turn_to_prize(racer, k), greater(until - racer.fired, 0.0) * MAX_TURN_RATE
    racer.heading += math.copysign(lesser(abs(turn), most), turn)
    racer.fired = greater(racer.fired, until)
