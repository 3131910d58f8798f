"""The simulator's state: what agents see, and what only the game knows."""

from collections.abc import MutableSequence, Sequence

from kessler_agent.decision.state import Decision
from kessler_agent.game.state import Link
from kessler_agent.game.world import Action, Asteroids, PerAsteroid, PerBullet, PerMine, Ship, World

MODELLED_SHIPS = 2
INSTANT = 1e-12  # s, or px/s: the game treats less as none.


class Leg:
    """Part of a frame in which the ship's acceleration is constant. Times count back from the end of the frame."""

    latest: float
    earliest: float
    speed: float  # At the latest time, like the heading.
    acceleration: float
    heading: float  # rad
    back_x: float  # From its end to its start.
    back_y: float


class Path:
    """How a ship or an asteroid came to where it is, during the last frame."""

    x: float
    y: float
    vx: float  # Of a body with no legs.
    vy: float
    legs: int
    spin: float  # rad/s
    last: Leg
    first: Leg


class Tally:
    hits: int
    bullets_hit: int
    shots: int
    mines_laid: int
    deaths: int
    deaths_by_asteroid: int
    deaths_by_own_mine: int
    deaths_by_rival_mine: int
    frames_alive: int


class Craft:
    ship: Ship
    action: Action
    tally: Tally
    path: Path
    just_exposed: bool  # Its immunity ran out in this frame.
    crashes_at: float
    crashes_into: int
    other: Link[Ship]
    rival: Ship  # What its agent may see of the other ship.
    decision: Link[Decision]  # Of the compiled agent that flies it, if one does.
    memory: MutableSequence[int]  # That agent's, as whole words,
    first_memory: Sequence[int]  # and what a game starts it with.
    memory_words: int


class BulletDetails:
    """What only the game knows of each bullet."""

    owner: PerBullet
    tail_x: PerBullet  # From the head.
    tail_y: PerBullet
    hits_at: PerBullet
    victim: PerBullet


class Wreckage:
    """The asteroids hit in one phase of a frame. They stay in place until it ends, and their fragments wait here."""

    count: int
    struck: PerAsteroid
    reach: PerAsteroid  # Each asteroid's radius, plus the most that it moves in a frame.
    fragments: Asteroids


class Game:
    world: World
    crafts: Sequence[Craft]
    ships: int
    frames: int
    over: bool
    stop_if_no_ammo: bool
    strays: bool  # Whether an asteroid could end the next frame a whole map outside it.
    asteroid_path: Path  # The asteroid being tested against a ship.
    second: Ship  # The second ship as the first sees it. No lives stand for none.
    mine_owner: PerMine
    bullet_details: BulletDetails
    wreckage: Wreckage


class Score:
    """How a game went for one ship."""

    hits: int
    bullets_hit: int
    shots: int
    deaths: int
    lives: int
    frames: int
    rival_hits: int
    rival_deaths: int
    mines_laid: int
    deaths_by_asteroid: int  # Each is also a hit, by ramming.
    deaths_by_own_mine: int
    deaths_by_rival_mine: int
    deaths_by_ship: int
    possible_hits: int
    frames_alive: int
    work: int  # Steps of inference and sensing: a repeatable stand-in for time.
    seconds: float  # Of game time.
    decide_seconds: float  # Spent in the controller. Only kesslergame's games are timed.
    cleared: bool
    failed: bool
