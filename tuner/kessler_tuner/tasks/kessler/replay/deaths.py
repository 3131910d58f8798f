"""A death in words: what hit the ship, when that could first be foreseen, and what the ship did about it."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from kessler_agent.game.geometry import first_contact, nearest_offset
from kessler_agent.game.world import BLAST_RADIUS, BULLET_SPEED, DRAG, MAX_THRUST, RADIUS_PER_SIZE, SHIP_RADIUS
from kessler_tuner.report.pages import number
from kessler_tuner.tasks.kessler.engines.deaths import Death
from kessler_tuner.tasks.kessler.replay.phrases import NOTABLE_AMOUNT
from kessler_tuner.tasks.kessler.replay.recording import Noted, Recording, Row

FORESIGHT = 5.0  # s ahead that a collision counts as foreseeable
GRAZE = 2.0  # px by which what touched the ship may be clear of it again at the end of the frame

Motion = tuple[float, float, float, float]  # x, y, vx, vy


class Account(NamedTuple):
    frame: int
    ship: int
    cause: str
    killer: int  # An asteroid's or a mine's track, or a ship.
    foreseen: int  # A frame.
    what: str
    warning: str
    response: str

    def __str__(self) -> str:
        return f"{self.what} {self.warning} {self.response}"


def account_of(death: Death, recording: Recording, side: int) -> Account:
    """The decisions in the recording are those of the ship on this `side`."""
    victim = "the ship" if death.ship == side else "the rival"
    other = "another ship" if recording.scenario.ships > 2 else "the rival" if death.ship == side else "our ship"
    inquest, when = Inquest(death, recording, victim), f"at {recording.seconds(death.frame)}"
    if death.cause in ("own_mine", "rival_mine"):
        killer, foreseen, warning = inquest.of_mine()
        what = f"The blast of {'its own' if death.cause == 'own_mine' else f'{other}’s'} mine caught {victim} {when}."
    else:
        killer, body = inquest.asteroid() if death.cause == "asteroid" else (inquest.ship(), other.capitalize())
        foreseen, warning = inquest.of_crash(killer)
        what = f"{body} hit {victim} {when}."
    earlier = [each for each in recording.decisions if each.frame <= death.frame and death.ship == side]
    noted = earlier[max(0, sum(each.frame <= foreseen for each in earlier) - 1) :]
    response = [
        inquest.immunity(foreseen),
        inquest.too_late(foreseen) or inquest.thrust(foreseen) + inquest.steering(noted),
        inquest.aim(noted, killer) if death.cause == "asteroid" else "",
    ]
    return Account(
        death.frame, death.ship, death.cause, killer, foreseen, what, warning, " ".join(filter(None, response))
    )


class Inquest:
    def __init__(self, death: Death, recording: Recording, victim: str) -> None:
        self.death, self.recording, self.victim, self.seconds = death, recording, victim, recording.seconds
        self.dt, self.size = 1.0 / recording.scenario.frequency, recording.scenario.arguments["map_size"]
        self.place = death.x, death.y  # Of what hit the ship.
        self.states = [state for frame in recording.ships[: death.frame + 1] if (state := frame[death.ship])]

    def apart(self, one: Row, other: Row) -> float:
        """The distance between two places, the shorter way round the map."""
        return math.hypot(*(nearest_offset(one[k] - other[k], self.size[k]) for k in (0, 1)))

    def of_mine(self) -> tuple[int, int, str]:
        frame, mines = self.death.frame, self.recording.mines.tracks
        present = [n for n, (first, end, *_) in enumerate(mines) if first <= frame < end]
        mine = min(present, key=lambda n: (round(self.apart(mines[n][2:4], self.place)), mines[n][-1]))
        laid, last = int(mines[mine][0]) - 1, self.states[-1]
        gap = f"was {self.apart(last[:2], self.place):.0f} px from it, and needed {BLAST_RADIUS + SHIP_RADIUS:g}"
        return (
            mine,
            laid,
            f"It could be foreseen from {self.seconds(laid)}, when it was laid. In the end {self.victim} {gap}.",
        )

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

    def asteroid(self) -> tuple[int, str]:
        """The crash destroys it. A bullet may destroy another in that frame, or split this one just before it hits."""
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
        size = tracks[killer][-1]
        if killer in bitten:
            return killer, f"A size-{size - 1:g} fragment of a size-{size:g} asteroid, split in that frame,"
        return killer, f"A size-{size:g} asteroid"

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

    def of_crash(self, killer: int) -> tuple[int, str]:
        death, recording, motion, reach = self.death, self.recording, self.motion, self.reach(killer)

        def on_course(frame: int) -> bool:
            if (other := motion(killer, frame)) is None:
                return False
            own, left = self.states[frame], (death.frame - frame) * self.dt
            vx, vy = other[2] - own.vx, other[3] - own.vy
            # Of its images across the edges, take the one that will be nearest at the crash.
            dx = nearest_offset(other[0] - own.x + vx * left, self.size[0]) - vx * left
            dy = nearest_offset(other[1] - own.y + vy * left, self.size[1]) - vy * left
            return first_contact(dx, dy, vx, vy, reach, 0.0, FORESIGHT) <= FORESIGHT

        life = [each.frame + 1 for each in recording.deaths if each.ship == death.ship and each.frame < death.frame]
        start = max([0, death.frame - round(FORESIGHT / self.dt), *life])
        foreseen = next(filter(on_course, range(start, death.frame)), death.frame)
        lead = f"{self.seconds(death.frame - foreseen)} before" if foreseen < death.frame else "in that very frame"
        if foreseen == start:
            cause = ", when this life began" if start in life else "" if start else ", when the game began"
        elif motion(killer, foreseen - 1) is None:
            cause = ", when it split off"
        else:
            mover = "the ships’ moves" if death.cause == "ship" else f"{self.victim}’s own move"
            cause = f", when {mover} brought them on course"
        return foreseen, f"It could be foreseen from {self.seconds(foreseen)}, {lead}{cause}."

    def immunity(self, foreseen: int) -> str:
        last = max((frame for frame in range(foreseen, len(self.states)) if self.states[frame].immune), default=None)
        if last is None:
            return ""
        _, _, fire, mine = self.states[last].actions
        if fire or mine:
            how = "firing" if fire else "laying a mine"
            return f"By {how} at {self.seconds(last)}, {self.victim} gave up its immunity."
        return f"{self.victim.capitalize()} was immune until {self.seconds(last)}."

    def too_late(self, foreseen: int) -> str:
        reach = 0.5 * (MAX_THRUST - DRAG) * ((len(self.states) - foreseen) * self.dt) ** 2
        if reach >= SHIP_RADIUS:
            return ""
        return f"The warning came too late to dodge: full thrust moves a ship {number(reach, 2)} px in that time."

    def thrust(self, foreseen: int) -> str:
        thrusts = [state.actions[0] / MAX_THRUST for state in self.states[foreseen:]]
        ways = {
            "forwards": [x for x in thrusts if x > NOTABLE_AMOUNT],
            "backwards": [-x for x in thrusts if x < -NOTABLE_AMOUNT],
        }
        spells = [f"{way} for {self.seconds(len(x))} at {sum(x) / len(x):.0%}" for way, x in ways.items() if x]
        response = f"thrust {' and '.join(spells)}" if spells else "did not thrust to dodge"
        return f"After the warning {self.victim} {response}."

    def steering(self, noted: list[Noted]) -> str:
        """For each way of steering, what it did most often."""
        said = [(each.frame, clause) for each in noted for clause in each.clauses if clause.steers]
        usual = {system: does for (system, does), _ in Counter((x.system, x.does) for _, x in said).most_common()[::-1]}
        quotes = []
        for system, does in usual.items():
            alike = [(frame, clause) for frame, clause in said if (clause.system, clause.does) == (system, does)]
            frame, clause = alike[len(alike) // 2]
            quotes.append(f"“{clause.does}{clause.why}” ({self.seconds(frame)})")
        return f" Its usual decision{'s were' if quotes[1:] else ' was'} {' and '.join(quotes)}." if quotes else ""

    def aim(self, noted: list[Noted], killer: int) -> str:
        if aimed := [each.frame for each in noted if each.more.get("target") == killer]:
            return f"The asteroid was the target at {self.seconds(aimed[0])}, but was not shot in time."
        places = [place for each in noted for track, place, *_ in each.ranking if track == killer]
        best = f": its best place in the ranking was {min(places) + 1:.0f}" if places else ""
        return f"The asteroid was not made the target{best}." if any("target" in each.more for each in noted) else ""
