"""A death in words: what hit the ship, since when that was coming, what the ship meant to do, and why that failed."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from kessler_agent.game.world import BLAST_RADIUS, DRAG, MAX_SPEED, MAX_THRUST, SHIP_RADIUS
from kessler_tuner.report.pages import number
from kessler_tuner.tasks.kessler.engines.deaths import Death
from kessler_tuner.tasks.kessler.replay.collisions import FORESIGHT, Collision
from kessler_tuner.tasks.kessler.replay.phrases import NOTABLE_AMOUNT
from kessler_tuner.tasks.kessler.replay.reasons import Clause
from kessler_tuner.tasks.kessler.replay.recording import Noted, Recording

STOPPING_TIME = MAX_SPEED / (MAX_THRUST + DRAG)  # s. A ram that is called off later than this still lands.
UNEXPLAINED = 0.2  # s without a decision about its course, after which a ship's thrust is told instead.
MOST_SPELLS = 3  # Different things that a ship is said to have tried.


class Line(NamedTuple):
    text: str
    aside: str = ""


class Account(NamedTuple):
    """Two ships that crash into each other share one."""

    frame: int
    ships: list[int]
    cause: str
    killer: int  # An asteroid's or a mine's track, or the second of the ships.
    foreseen: int  # A frame.
    what: str
    lines: list[Line]

    def __str__(self) -> str:
        return " ".join([self.what, *(line.text for line in self.lines)])


def accounts_of(recording: Recording, names: Sequence[str]) -> list[Account]:
    accounts: list[Account] = []
    for death in recording.deaths:
        if not any(each.frame == death.frame and death.ship in each.ships for each in accounts):
            story = Story(death, recording, names)
            accounts.append({"asteroid": story.asteroid, "ship": story.crash}.get(death.cause, story.blast)())
    return accounts


class Story:
    def __init__(self, death: Death, recording: Recording, names: Sequence[str]) -> None:
        self.death, self.recording, self.names, self.seconds = death, recording, names, recording.seconds
        self.collision = Collision(death, recording)
        self.victim, self.when = names[death.ship], self.seconds(death.frame)

    def blast(self) -> Account:
        death, collision = self.death, self.collision
        mine = collision.mine()
        laid, owner = int(self.recording.mines.tracks[mine][0]) - 1, self.recording.mine_owners[mine]
        whose = "its own mine" if owner == death.ship else "a mine" if owner is None else f"{self.names[owner]}’s mine"
        gap, needed = collision.apart(collision.states[-1][:2], collision.place), BLAST_RADIUS + SHIP_RADIUS
        laying = [x for each in self.decisions(death.ship, laid)[:1] for x in each.clauses if x.system == "mine"]
        if laying and owner == death.ship:
            lines = list(self.quote(death.ship, laid, laying))
        else:
            lines = [Line(f"The mine is laid at {self.seconds(laid)}.")]
        lines += self.conduct(death.ship, laid)
        lines.append(
            Line(f"In the end {self.victim} is {gap:.0f} px from the mine, and needs {needed:g} px to be safe.")
        )
        what = f"The blast of {whose} catches {self.victim} at {self.when}."
        return Account(death.frame, [death.ship], death.cause, mine, laid, what, lines)

    def asteroid(self) -> Account:
        death, (killer, unseen) = self.death, self.collision.asteroid()
        size, (foreseen, warning) = self.recording.asteroids.tracks[killer][-1], self.warning(killer)
        body = f"A size-{size:g} asteroid"
        if unseen:
            body = f"A size-{size - 1:g} fragment of a size-{size:g} asteroid, split in that very frame,"
        lines = [warning, *self.conduct(death.ship, foreseen), *self.aim(killer, foreseen)]
        what = f"{body} hits {self.victim} at {self.when}."
        return Account(death.frame, [death.ship], death.cause, killer, foreseen, what, lines)

    def crash(self) -> Account:
        death, committed = self.death, self.death.frame - round(STOPPING_TIME / self.collision.dt)
        ships = [death.ship, self.collision.ship()]
        foreseen, warning = self.warning(ships[1])
        rams = {ship: any(each.rams for each in self.decisions(ship, committed)) for ship in ships}
        ships.sort(key=lambda ship: not rams[ship])
        one, other = (self.names[ship] for ship in ships)
        what, lines = f"{one} and {other} collide", [warning]
        if rams[ships[1]]:
            what, lines = f"{one} and {other} ram each other on purpose", []
        elif rams[ships[0]]:
            what, lines = f"{one} rams {other} on purpose", []
        for ship in ships:
            lines += self.ram(ship) if rams[ship] else self.conduct(ship, min(foreseen, committed))
        what += f" at {self.when}, and each loses a life."
        return Account(death.frame, ships, death.cause, ships[1], foreseen, what, lines)

    def ram(self, ship: int) -> list[Line]:
        """The decision that began its last run at the other ship."""
        decided = self.steered(ship, self.life_began(ship))
        runs = [next(run) for rams, run in groupby(decided, key=lambda each: each.rams) if rams]
        return list(self.quote(ship, runs[-1].frame, steering(runs[-1]))) if runs else []

    def life_began(self, ship: int) -> int:
        deaths = self.recording.deaths
        return max([0, *(each.frame + 1 for each in deaths if each.ship == ship and each.frame < self.death.frame)])

    def warning(self, killer: int) -> tuple[int, Line]:
        death, collision, began = self.death, self.collision, self.life_began(self.death.ship)
        start = max(began, death.frame - round(FORESIGHT / collision.dt))
        foreseen = next((n for n in range(start, death.frame) if collision.on_course(killer, n)), death.frame)
        if foreseen == start:
            cause = "" if start > began else ", when this life begins" if start else ", when the game begins"
        elif collision.motion(killer, foreseen - 1) is None:
            cause = ", when the asteroid splits off a larger one"
            reach = 0.5 * (MAX_THRUST - DRAG) * ((death.frame + 1 - foreseen) * collision.dt) ** 2
            if reach < SHIP_RADIUS:
                cause += f". That is too late to dodge: full thrust moves a ship {number(reach, 2)} px in that time"
        else:
            cause = "" if death.cause == "ship" else f", when {self.victim} moves into its path"
        return foreseen, Line(f"The two are first on a collision course at {self.seconds(foreseen)}{cause}.")

    def decisions(self, ship: int, since: int) -> list[Noted]:
        return [each for each in self.recording.decisions[ship] if since <= each.frame <= self.death.frame]

    def steered(self, ship: int, since: int) -> list[Noted]:
        """Its decisions about its course. If there are none since then, the one that it was still carrying out."""
        lately = min(since, self.death.frame - round(UNEXPLAINED / self.collision.dt))
        decided = list(filter(steering, self.decisions(ship, lately)))
        return [each for each in decided if each.frame >= since] or decided[-1:]

    def conduct(self, ship: int, since: int) -> list[Line]:
        """In order of time: how the ship lost any immunity, and the last few things that it tried."""
        name, since, end = self.names[ship], max(since, self.life_began(ship)), self.death.frame + 1
        states = {frame: state for frame in range(since, end) if (state := self.recording.ships[frame][ship])}
        told: list[tuple[int, Line]] = []
        if immune := [frame for frame, state in states.items() if state.immune]:
            _, _, fire, mine = states[immune[-1]].actions
            how = f" gives up its immunity by {'firing' if fire else 'laying a mine'}"
            event = how if fire or mine else "’s immunity ends"
            told.append((immune[-1], Line(f"At {self.seconds(immune[-1])} {name}{event}.")))
        decided = self.steered(ship, since)
        spells = [next(each) for _, each in groupby(decided, key=gist)]
        for noted in sorted({gist(each): each for each in spells}.values(), key=lambda x: x.frame)[-MOST_SPELLS:]:
            clauses = steering(noted) if noted is spells[-1] else steering(noted)[:1]
            told += [(noted.frame, line) for line in self.quote(ship, noted.frame, clauses)]
        rest = max([since, *(each.frame + 1 for each in decided)])
        if not decided or (end - rest) * self.collision.dt > UNEXPLAINED:
            frames = sum(abs(states[n].actions[0]) > NOTABLE_AMOUNT * MAX_THRUST for n in range(rest, end))
            effort = f"thrusts for {self.seconds(frames)}" if frames else "does not thrust to dodge"
            told.append((rest, Line(f"From {self.seconds(rest)} on, {name} {effort}.")))
        return [line for _, line in sorted(told, key=lambda pair: pair[0])]

    def quote(self, ship: int, frame: int, clauses: Sequence[Clause]) -> Iterator[Line]:
        for n, clause in enumerate(clauses):
            text, subject = str(clause), "It" if n else f"At {self.seconds(frame)} {self.names[ship]}"
            yield Line(f"{subject} {text[:1].lower()}{text[1:]}", clause.aside)

    def aim(self, killer: int, since: int) -> Iterator[Line]:
        noted = [each for each in self.decisions(self.death.ship, since) if each.aim]
        if aimed := [each.frame for each in noted if each.aim["target"] == killer]:
            yield Line(f"It targets that asteroid at {self.seconds(aimed[0])}, but does not shoot it in time.")
        elif noted[1:]:
            yield Line("In that time it never targets that asteroid.")


def steering(noted: Noted) -> list[Clause]:
    return [clause for clause in noted.clauses if clause.steers]


def gist(noted: Noted) -> str:
    """What a decision first does about the ship's course, and what comes of that, without the figures."""
    first = steering(noted)[0]
    return re.sub(r"[\d.]", "", first.does + first.outcome)
