"""Which of the recorded bodies took a ship's life, and since when it had been coming."""

import math
from collections.abc import Iterator

from kessler_agent.game.geometry import first_contact, nearest_offset
from kessler_agent.game.world import BULLET_SPEED, RADIUS_PER_SIZE, SHIP_RADIUS
from kessler_tuner.tasks.kessler.engines.deaths import Death
from kessler_tuner.tasks.kessler.replay.recording import Recording, Row

FORESIGHT = 5.0  # s ahead that a collision counts as foreseeable
GRAZE = 2.0  # px by which what touched the ship may be clear of it again at the end of the frame

Motion = tuple[float, float, float, float]  # x, y, vx, vy


class Collision:
    def __init__(self, death: Death, recording: Recording) -> None:
        self.death, self.recording = death, recording
        self.dt, self.size = 1.0 / recording.scenario.frequency, recording.scenario.arguments["map_size"]
        self.place = death.x, death.y  # Of what hit the ship.
        self.states = [state for frame in recording.ships[: death.frame + 1] if (state := frame[death.ship])]

    def apart(self, one: Row, other: Row) -> float:
        """The distance between two places, the shorter way round the map."""
        return math.hypot(*(nearest_offset(one[k] - other[k], self.size[k]) for k in (0, 1)))

    def mine(self) -> int:
        mines = self.recording.mines.tracks
        present = [n for n, (first, end, *_) in enumerate(mines) if first <= self.death.frame < end]
        return min(present, key=lambda n: (round(self.apart(mines[n][2:4], self.place)), mines[n][-1]))

    def motion(self, n: int, frame: int) -> Motion | None:
        """Of another ship or of an asteroid's track, whichever kind did it."""
        if self.death.cause == "ship":
            state = self.recording.ships[frame][n]
            return (state.x, state.y, state.vx, state.vy) if state and n != self.death.ship else None
        first, end, x, y, vx, vy, _ = self.recording.asteroids.tracks[n]
        age = (frame - first) * self.dt
        return (x + vx * age, y + vy * age, vx, vy) if first <= frame < end else None

    def reach(self, n: int) -> float:
        if self.death.cause == "ship":
            return 2.0 * SHIP_RADIUS
        return SHIP_RADIUS + self.recording.asteroids.tracks[n][-1] * RADIUS_PER_SIZE

    def ship(self) -> int:
        others = {n: x for n in range(self.recording.scenario.ships) if (x := self.motion(n, self.death.frame))}
        return min(others, key=lambda n: self.apart(others[n], self.place))

    def asteroid(self) -> tuple[int, bool]:
        """Its track, and whether what hit the ship was a fragment of it that was never seen.

        The crash destroys it. A bullet may destroy another in that frame, or split this one just before it hits.
        """
        frame, tracks, own = self.death.frame, self.recording.asteroids.tracks, self.states[-1]
        gone = {n: x for n, track in enumerate(tracks) if track[1] == frame + 1 and (x := self.motion(n, frame))}
        ends = {n: (x + vx * self.dt, y + vy * self.dt) for n, (x, y, vx, vy) in gone.items()}
        born = [n for n, track in enumerate(tracks) if track[0] == frame + 1]
        fragments = {n: [k for k in born if self.apart(tracks[k][2:4], end) < 0.1] for n, end in ends.items()}
        # If some of a shot asteroid's three fragments are missing, a ship has met them.
        bitten = {n for n in gone if 0 < sum(tracks[k][-1] == tracks[n][-1] - 1 for k in fragments[n]) < 3}
        shot = {self.first_in_the_way(bullet, gone) for bullet in self.spent_bullets()} - bitten

        def innocence(n: int) -> tuple[float, bool, float, float]:
            """Crashes are settled after shots, so their fragments are the last to be made."""
            gap = self.apart(ends[n], (own.x + own.vx * self.dt, own.y + own.vy * self.dt)) - self.reach(n)
            return max(gap, GRAZE), n in shot, -max(fragments[n], default=math.inf), gap

        killer = min(gone, key=innocence)
        return killer, killer in bitten

    def spent_bullets(self) -> Iterator[Motion]:
        """As the fatal frame began. One that is fired and spent in the same frame is never seen, and has no track."""
        frame, dt = self.death.frame, self.dt
        for first, end, x, y, vx, vy, _ in self.recording.bullets.tracks:
            if end == frame + 1:
                yield x + vx * (frame - first) * dt, y + vy * (frame - first) * dt, vx, vy
        for ship in self.recording.ships[frame]:
            if ship and ship.actions and ship.actions[2]:
                heading, back = math.radians(ship.heading + ship.actions[1] * dt), SHIP_RADIUS - BULLET_SPEED * dt
                ahead_x, ahead_y = math.cos(heading), math.sin(heading)
                x, y = ship.x + ship.vx * dt + ahead_x * back, ship.y + ship.vy * dt + ahead_y * back
                yield x, y, BULLET_SPEED * ahead_x, BULLET_SPEED * ahead_y

    def first_in_the_way(self, bullet: Motion, asteroids: dict[int, Motion]) -> int | None:
        def moment(n: int) -> float:
            x, y, vx, vy = (one - other for one, other in zip(asteroids[n], bullet, strict=True))
            return first_contact(x, y, vx, vy, self.reach(n) - SHIP_RADIUS, 0.0, self.dt)

        return min((n for n in asteroids if moment(n) < self.dt), key=moment, default=None)

    def on_course(self, killer: int, frame: int) -> bool:
        if (other := self.motion(killer, frame)) is None:
            return False
        own, left = self.states[frame], (self.death.frame - frame) * self.dt
        vx, vy = other[2] - own.vx, other[3] - own.vy
        # Of its images across the edges, take the one that will be nearest at the crash.
        dx = nearest_offset(other[0] - own.x + vx * left, self.size[0]) - vx * left
        dy = nearest_offset(other[1] - own.y + vy * left, self.size[1]) - vy * left
        return first_contact(dx, dy, vx, vy, self.reach(killer), 0.0, FORESIGHT) <= FORESIGHT
