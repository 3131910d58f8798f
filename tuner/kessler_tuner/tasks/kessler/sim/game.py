"""A frame, and a whole game."""

from collections.abc import Sequence

from kessler_agent.decision.frame import begin_game, decide
from kessler_agent.game.state import service
from kessler_agent.game.world import Ship, face, hide_ship
from kessler_tuner.tasks.kessler.sim.crashes import resolve_crashes
from kessler_tuner.tasks.kessler.sim.motion import move_objects, move_ship
from kessler_tuner.tasks.kessler.sim.start import AsteroidStart, Opening, ShipStart
from kessler_tuner.tasks.kessler.sim.state import Craft, Game, Score
from kessler_tuner.tasks.kessler.sim.weapons import resolve_bullets, resolve_mines, use_weapons
from kessler_tuner.tasks.kessler.sim.wreckage import measure_reach


@service
def set_up(
    game: Game, opening: Opening, asteroid_starts: Sequence[AsteroidStart], ship_starts: Sequence[ShipStart]
) -> None:
    world, asteroids = game.world, game.world.asteroids
    world.width, world.height, world.dt, world.time_limit = (
        opening.width,
        opening.height,
        opening.dt,
        opening.time_limit,
    )
    world.time, game.frames, game.stop_if_no_ammo = 0.0, 0, opening.stop_if_no_ammo
    world.bullets.count, world.mines.count, asteroids.count = 0, 0, opening.asteroids
    for i in range(asteroids.count):
        asteroid = asteroid_starts[i]
        asteroids.x[i], asteroids.y[i], asteroids.size[i] = asteroid.x, asteroid.y, asteroid.size
        asteroids.vx[i], asteroids.vy[i] = asteroid.vx, asteroid.vy
    game.ships, game.over, game.strays = opening.ships, False, True
    measure_reach(game, 0)
    for n in range(game.ships):
        ship, tally, start = game.crafts[n].ship, game.crafts[n].tally, ship_starts[n]
        ship.x, ship.y = start.x, start.y
        face(ship, start.heading)
        ship.lives, ship.mines, ship.bullets = start.lives, start.mines, opening.bullets
        ship.vx = ship.vy = ship.speed = ship.reload = ship.mine_reload = ship.immunity = 0.0
        tally.hits = tally.bullets_hit = tally.shots = tally.deaths = tally.frames_alive = tally.mines_laid = 0
        tally.deaths_by_asteroid = tally.deaths_by_own_mine = tally.deaths_by_rival_mine = 0
    show_second(game)


def show_second(game: Game) -> None:
    """The game updates what it shows of a ship when that ship moves or decides. So the first sees a crash late."""
    show_ship(game.crafts[game.ships - 1].ship, game.second)
    if game.ships == 1:
        game.second.lives = 0


def show_ship(ship: Ship, shown: Ship) -> None:
    """What the game shows of a ship to another."""
    shown.x, shown.y, shown.vx, shown.vy, shown.speed = ship.x, ship.y, ship.vx, ship.vy, ship.speed
    shown.heading, shown.facing_x, shown.facing_y, shown.lives = ship.heading, ship.facing_x, ship.facing_y, ship.lives


@service
def advance(game: Game) -> None:
    """Play one frame with each craft's action."""
    world = game.world
    move_objects(game)
    for n in range(game.ships):
        if game.crafts[n].ship.lives > 0:
            game.crafts[n].tally.frames_alive += 1
            move_ship(game.crafts[n], world)
            use_weapons(game, game.crafts[n], n)
    if game.ships == 2:
        show_second(game)
    resolve_bullets(game)
    resolve_mines(game)
    resolve_crashes(game)
    if game.crafts[game.ships - 1].ship.lives <= 0:
        game.second.lives = 0
    world.time += world.dt
    game.frames += 1
    game.over = is_over(game)


def is_over(game: Game) -> bool:
    world = game.world
    if world.asteroids.count == 0 or world.time > world.time_limit:
        return True
    if world.bullets.count > 0 or world.mines.count > 0:
        return False
    alive, bullets, mines = 0, 0, 0
    for n in range(game.ships):
        ship = game.crafts[n].ship
        if ship.lives > 0:
            alive, bullets, mines = alive + 1, bullets + ship.bullets, mines + ship.mines
    return alive == 0 or (game.stop_if_no_ammo and bullets <= 0 and mines == 0)


def begin_flying(craft: Craft) -> None:
    begin_game(craft.decision)
    for word in range(craft.memory_words):
        craft.memory[word] = craft.first_memory[word]


def fly(craft: Craft) -> None:
    """Have its compiled agent set its action."""
    if craft.other.lives > 0:
        show_ship(craft.other, craft.rival)
    else:
        hide_ship(craft.rival)
    decide(craft.decision)
    chosen, action = craft.decision.action, craft.action
    action.thrust, action.turn_rate, action.fire, action.mine = (
        chosen.thrust,
        chosen.turn_rate,
        chosen.fire,
        chosen.mine,
    )


def note_score(game: Game, side: int, score: Score) -> None:
    craft = game.crafts[side]
    tally = craft.tally
    score.hits, score.bullets_hit, score.shots = tally.hits, tally.bullets_hit, tally.shots
    score.deaths, score.lives, score.frames_alive = tally.deaths, craft.ship.lives, tally.frames_alive
    score.frames, score.seconds, score.cleared = game.frames, game.world.time, game.world.asteroids.count == 0
    score.rival_hits = game.crafts[1 - side].tally.hits if game.ships == 2 else 0
    score.rival_deaths = game.crafts[1 - side].tally.deaths if game.ships == 2 else 0
    score.mines_laid, score.deaths_by_asteroid = tally.mines_laid, tally.deaths_by_asteroid
    score.deaths_by_own_mine, score.deaths_by_rival_mine = tally.deaths_by_own_mine, tally.deaths_by_rival_mine
    by_mine = tally.deaths_by_own_mine + tally.deaths_by_rival_mine
    score.deaths_by_ship = tally.deaths - tally.deaths_by_asteroid - by_mine
