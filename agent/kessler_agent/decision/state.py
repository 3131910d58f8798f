"""What a policy works with: the decision in hand, and its systems. Nothing is worked out until it is asked for."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from kessler_agent.fuzzy.steps import Buffer, Floats, Step
from kessler_agent.game.geometry import bearing, clamp, greater, is_within
from kessler_agent.game.state import Link, service
from kessler_agent.game.world import BULLET_SPEED, MAX_TURN_RATE, NEVER, SHIP_RADIUS, Action, Asteroids, Ship, World
from kessler_agent.intrinsics import first_highest, padded
from kessler_agent.senses.aiming import (
    Gun,
    Intercepts,
    Sectors,
    Target,
    aim_at_all,
    place_gun,
    sight_of,
    wraps_first,
)
from kessler_agent.senses.declaration import Constants
from kessler_agent.senses.forecast import NOBODY, OWN_BULLET, Forecast, first_hit, play_forward, shoot, time_off_map
from kessler_agent.senses.plans import Plan
from kessler_agent.senses.routes import Routes, begin_routes, check_stop

Command = tuple[float, float, bool, bool]  # thrust, turn_rate, fire, mine

# Steps for each asteroid, where one of inference is 1. Like each sense's `work`, they follow its time in plain Python.
WORK_OF_FORECAST, WORK_OF_AIM, WORK_OF_SCOUTING = 40, 10, 12


class Probe(NamedTuple):
    """A sense to measure into a row; or a gate, which for one case skips probes unless a row is between its bounds."""

    row: int
    sense: int = -1  # Its place among the agent's readings. A gate has none.
    first_need: int = 0  # Where the rows of the senses that it names begin, among the decision's needs.
    end: int = 0  # The probe at which a closed gate goes on.
    low: float = 0.0
    high: float = 0.0
    neutral: float = math.nan  # If it is deferred, a reading at which the rules that read it do not fire.


class Reading:
    """A sense, and its latest value for the ship or for a single asteroid."""

    measure: Callable[
        [Floats, "Decision", int, int, int], None
    ]  # Into a row: first_need, the first asteroid, how many.
    of_asteroid: bool
    follows: bool  # Whether it changes within a frame, with the forecast, the gun or the target.
    work: int
    at: int  # The clock when it was read.
    about: int
    value: float


class RuleCount:
    """How often one rule has fired."""

    row: int
    fired: int
    cases: int


class Shot:
    """The shot that was last tried."""

    at: int
    victim: int
    moment: float
    ahead_x: float
    ahead_y: float


class Decision:
    """One ship's working. Its clock moves on with each frame, and whenever the forecast, gun or target changes."""

    PUBLIC = (
        *("world", "ship", "rival", "constants", "gun", "target", "forecast", "intercepts", "routes"),
        *("choose", "choose_intercept", "enter", "try_shot", "take_shot", "foresee", "aim", "scout"),
    )

    world: Link[World]
    ship: Link[Ship]
    rival: Link[Ship]  # With no lives, it stands for none.
    asteroids: Link[Asteroids]  # The world's, or the forecast's once there is one.
    constants: Link[Constants]
    memory: Link[Any]
    play: Callable[["Decision"], None]
    infer: Callable[[Sequence[Step], int, int, Buffer, int], None]
    systems: Sequence["Rules"]
    probes: Sequence[Probe]
    needs: Sequence[int]
    readings: Sequence[Reading]
    firings: Sequence[RuleCount]
    steps: Sequence[Step]
    buffer: Buffer
    width: int  # Of the buffer.
    modes: int
    notes_own_shots: bool
    counts_firing: bool

    clock: int
    began: int  # The clock at the start of this frame.
    changed: int  # When the forecast or the gun last changed.
    loaded_at: int
    foreseen_at: int
    aimed_at: int
    chosen_at: int
    scouted_at: int
    mode: int
    work: int
    has_fired: bool  # In the frame before.
    action: Action
    gun: Gun
    target: Target
    shot: Shot
    sectors: Sectors
    plan: Plan
    intercepts: Intercepts
    forecast: Forecast
    routes: Routes

    def load_gun(self) -> None:
        if self.loaded_at < self.began:
            self.loaded_at = self.began
            place_gun(self.gun, self.world, self.ship, False, self.ship.facing_x, self.ship.facing_y)

    @service
    def foresee(self) -> None:
        """Play out the bullets and mines on the map, once in a frame."""
        if self.foreseen_at < self.began:
            self.load_gun()
            play_forward(self.forecast, self.world, self.ship, self.rival)
            self.asteroids, self.foreseen_at = self.forecast, self.began
            self.work += WORK_OF_FORECAST * self.forecast.count

    @service
    def aim(self) -> None:
        if self.aimed_at < self.changed:
            self.foresee()
            aim_at_all(self.intercepts, self.forecast, self.world, sight_of(self.gun), self.constants.aim_margin)
            self.aimed_at = self.changed
            self.work += WORK_OF_AIM * self.forecast.count
            self.sectors.filled = self.plan.swept = self.plan.screens_listed = self.plan.raced = False

    @service
    def scout(self) -> None:
        """See what braking would bring, and forget the other routes."""
        if self.scouted_at < max(self.changed, self.chosen_at):
            self.aim()
            ship, gun, self.scouted_at = self.ship, self.gun, self.clock
            begin_routes(self.routes, self.world, ship, self.rival, self.forecast, self.constants.clearance)
            self.routes.aim = self.target.turn + bearing(gun.facing_x, gun.facing_y, ship.facing_x, ship.facing_y)
            check_stop(self.routes, self.world, ship)
            self.work += WORK_OF_SCOUTING * self.forecast.count

    @service
    def enter(self, mode: int) -> None:
        """Name the policy's mode, by its place among those that it declares."""
        if not 0 <= mode < self.modes:
            raise IndexError("The policy does not declare so many modes")
        self.mode = mode

    @service
    def choose(self, i: int) -> None:
        """Make an asteroid the target. Its `turn` is to where it is now."""
        asteroids, target, ship = self.asteroids, self.target, self.ship
        check_asteroid(asteroids, i)
        self.clock = self.chosen_at = self.clock + 1
        target.number, target.chosen_at, target.size = i, self.world.time, asteroids.size[i]
        target.x, target.y, target.vx, target.vy = asteroids.x[i], asteroids.y[i], asteroids.vx[i], asteroids.vy[i]
        target.born = self.forecast.born[i] if i >= self.world.asteroids.count else 0.0
        target.turn = bearing(target.x - ship.x, target.y - ship.y, ship.facing_x, ship.facing_y)

    @service
    def choose_intercept(self, i: int) -> None:
        """Make an asteroid the target, on the side of the map where a shot can meet it. Its `turn` is to that place."""
        self.aim()
        self.choose(i)
        forecast, target = self.forecast, self.target
        target.turn = self.intercepts.turn[i]
        if wraps_first(sight_of(self.gun), target.x, target.y, target.vx, target.vy, forecast.wraps[i]):
            target.x, target.y = target.x + forecast.shift_x[i], target.y + forecast.shift_y[i]
            target.born = greater(target.born, forecast.wraps[i])

    @service
    def try_shot(self, turn_rate: float) -> int:
        """What a shot would hit after this frame's turn, or -1. It sets the sense `will_hit`."""
        self.foresee()
        forecast, gun, shot, dt = self.forecast, self.gun, self.shot, self.world.dt
        heading = math.radians(self.ship.heading + clamp(turn_rate, -MAX_TURN_RATE, MAX_TURN_RATE) * dt)
        shot.ahead_x, shot.ahead_y = ahead_x, ahead_y = math.cos(heading), math.sin(heading)
        back = SHIP_RADIUS - BULLET_SPEED * dt  # Where it would be now: the game tests the frame of the shot too.
        x, y, vx, vy = gun.x + ahead_x * back, gun.y + ahead_y * back, BULLET_SPEED * ahead_x, BULLET_SPEED * ahead_y
        shot.moment, shot.victim = first_hit(forecast, 0, x, y, vx, vy, time_off_map(self.world, x, y, vx, vy), True)
        gun.will_hit = shot.victim >= 0 and forecast.hit_by[shot.victim] != OWN_BULLET
        self.clock = shot.at = self.clock + 1
        return shot.victim

    @service
    def take_shot(self) -> None:
        """Add the shot that was just tried to the forecast, and move the gun on to its next chance."""
        forecast, shot, victim = self.forecast, self.shot, self.shot.victim
        if shot.at < self.began:
            raise ValueError("take_shot() needs a try_shot() in the same frame")
        if victim >= 0 and forecast.hit_by[victim] == NOBODY:
            vx, vy = BULLET_SPEED * shot.ahead_x, BULLET_SPEED * shot.ahead_y
            shoot(forecast, self.world, victim, shot.moment, vx, vy, OWN_BULLET)
        elif victim >= 0:  # Its fragments are in the forecast already.
            forecast.ends[victim], forecast.hit_by[victim] = shot.moment, OWN_BULLET
        place_gun(self.gun, self.world, self.ship, True, shot.ahead_x, shot.ahead_y)
        self.clock = self.changed = self.clock + 1


class Rules:
    """One of a policy's systems, with those that feed it: the senses to measure, and then the steps to run."""

    PUBLIC = ("given", "about", "says_yes", "best", "best_foreseen", "report")

    decision: Link[Decision]
    prepare: Callable[[Decision], None]  # Works out whatever those senses name.
    given: bool  # Whether the agent has this system.
    foresees: bool  # Whether its senses need the forecast.
    yes_above: float
    first_probe: int
    first_deferred: int  # From here on, the senses can only turn a yes into a no.
    last_probe: int
    first_step: int
    last_step: int
    first_rule: int
    last_rule: int
    output: int
    work: int
    # What it was last asked.
    asked_at: int
    ranked: bool
    among: int
    zone: float
    asteroid: int  # The one that it was asked about, or that it ranked highest.
    # What came of its answer.
    reported_at: int
    outcome: float

    @service
    def about(self, i: int) -> float:
        """The output for one asteroid, or 0 if the agent has no such system."""
        return ask(self, i, False) if self.given else 0.0

    @service
    def says_yes(self, i: int) -> bool:
        return self.given and ask(self, i, True) > self.yes_above

    def best(self) -> int:
        """The asteroid that the rules rank highest."""
        return rank(self, False, NEVER)

    def best_foreseen(self, zone: float) -> int:
        """The same, with the fragments to come. Any that is within `zone` of the ship comes before the rest."""
        self.decision.foresee()
        return rank(self, True, zone)

    def report(self, outcome: float) -> None:
        """Record what came of acting on the last answer. A replay tells it in the words of the role's `outcomes`."""
        self.reported_at, self.outcome = self.decision.clock, outcome


def check_asteroid(asteroids: Asteroids, i: int) -> None:
    if not 0 <= i < asteroids.count:
        raise IndexError("There is no asteroid of that number")


@service
def ask(rules: Rules, i: int, yes_or_no: bool) -> float:
    """The output for one asteroid. For a `yes_or_no`, that of a no may be too high."""
    decision = rules.decision
    rules.prepare(decision)
    check_asteroid(decision.asteroids, i)
    rules.ranked, rules.asteroid = False, i
    measure_senses(decision, rules.first_probe, rules.first_deferred, i, 1)
    if yes_or_no and rules.first_deferred < rules.last_probe:
        for n in range(rules.first_deferred, rules.last_probe):
            probe = decision.probes[n]
            if not math.isnan(probe.neutral):
                decision.buffer[probe.row][0] = probe.neutral
        output = run_rules(rules, 1)[0]
        if output <= rules.yes_above:
            note_run(rules, 1)
            return output
    measure_senses(decision, rules.first_deferred, rules.last_probe, i, 1)
    output = run_rules(rules, 1)[0]
    note_run(rules, 1)
    return output


@service
def rank(rules: Rules, fragments: bool, zone: float) -> int:
    decision = rules.decision
    if not rules.given:
        raise ValueError("The agent leaves this system out, so it ranks nothing. Test .given first")
    rules.prepare(decision)
    asteroids, x, y, width = decision.asteroids, decision.ship.x, decision.ship.y, decision.width
    count = asteroids.count if fragments else decision.world.asteroids.count
    best, best_rank, best_inside, first = 0, -math.inf, False, 0
    while first < count:
        cases = width if width < count - first else count - first
        measure_senses(decision, rules.first_probe, rules.last_probe, first, cases)
        ranks = run_rules(rules, cases)
        note_run(rules, cases)
        top = first_highest(ranks, cases)
        is_settled = is_within(asteroids, first + top, x, y, zone)  # Then none of the others can come before it.
        for i in range(top if is_settled else 0, top + 1 if is_settled else cases):
            if ranks[i] > best_rank or not best_inside:
                inside = is_within(asteroids, first + i, x, y, zone)
                if inside or (not best_inside and ranks[i] > best_rank):
                    best, best_rank, best_inside = first + i, ranks[i], inside
        first += width
    rules.ranked, rules.among, rules.zone, rules.asteroid = True, count, zone, best
    return best


def measure_senses(decision: Decision, first_probe: int, last_probe: int, first: int, cases: int) -> None:
    """For `cases` asteroids from `first` on."""
    buffer, lanes = decision.buffer, 1 if cases == 1 else padded(cases)
    n = first_probe
    while n < last_probe:
        probe, n = decision.probes[n], n + 1
        if probe.sense < 0:
            if cases == 1 and not probe.low < buffer[probe.row][0] < probe.high:
                n = probe.end
            continue
        reading, row = decision.readings[probe.sense], buffer[probe.row]
        if reading.of_asteroid and cases > 1:
            reading.measure(row, decision, probe.first_need, first, cases)
            decision.work += reading.work * cases
            continue
        about = first if reading.of_asteroid else -1
        if reading.at < (decision.clock if reading.follows else decision.began) or reading.about != about:
            reading.measure(row, decision, probe.first_need, first, 1)
            reading.at, reading.about, reading.value = decision.clock, about, row[0]
            decision.work += reading.work * (1 if reading.of_asteroid else decision.asteroids.count)
        value = reading.value
        for i in range(lanes):
            row[i] = value


def run_rules(rules: Rules, cases: int) -> Floats:
    decision, lanes = rules.decision, 1 if cases == 1 else padded(cases)
    decision.infer(decision.steps, rules.first_step, rules.last_step, decision.buffer, lanes)
    return decision.buffer[rules.output]


def note_run(rules: Rules, cases: int) -> None:
    decision = rules.decision
    decision.work += rules.work * cases
    rules.asked_at = decision.clock
    if decision.counts_firing:
        count_firing(rules, cases)


def count_firing(rules: Rules, cases: int) -> None:
    for n in range(rules.first_rule, rules.last_rule):
        firing = rules.decision.firings[n]
        truths, fired = rules.decision.buffer[firing.row], 0
        for i in range(cases):
            fired += truths[i] > 0.0
        firing.fired += fired
        firing.cases += cases
