"""Playing the game, and writing its page."""

import base64
import gzip
import json
import logging
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.explanation import Verdict
from kessler_agent.files.documents import write_text
from kessler_agent.fuzzy.model import System
from kessler_agent.fuzzy.program import Program
from kessler_agent.fuzzy.sentences import format_rule
from kessler_agent.game import world
from kessler_agent.senses.declaration import ENDLESS
from kessler_spaces.growth.scorecards import scorecard_lines
from kessler_tuner.report.javascript import inference_script
from kessler_tuner.report.pages import AFTER, band_colours
from kessler_tuner.report.rule_views import Palette, palette_of, viewer_data, words_of
from kessler_tuner.report.templates import render
from kessler_tuner.study.guard import guarded
from kessler_tuner.tasks.kessler.evaluation import names_of
from kessler_tuner.tasks.kessler.players import AgentSpec, load_player
from kessler_tuner.tasks.kessler.replay.deaths import accounts_of
from kessler_tuner.tasks.kessler.replay.phrases import Conditions, signed_conditions
from kessler_tuner.tasks.kessler.replay.points import adds_up
from kessler_tuner.tasks.kessler.replay.recorders import record
from kessler_tuner.tasks.kessler.replay.recording import MAX_FRAMES, Noted, Recording, ShipFrame, brief
from kessler_tuner.tasks.kessler.scenarios.files import open_scenarios
from kessler_tuner.tasks.kessler.scenarios.real_game import require_kesslergame

notices = logging.getLogger(__name__)

MAX_SHOWN = 2_000_000  # Numbers of the rankings in a page. Each takes about two bytes.
KEPT_BITS = 10  # Of a sense's 23, which leaves it good to three digits.
# The watched ship has the first.
SHIP_COLOURS = {"blue": AFTER, "pink": "#cc79a7", "green": "#009e73", "orange": "#e69f00", "grey": "#8a919c"}
ENDINGS = {
    "no_asteroids": "Every asteroid is destroyed",
    "no_ships": "No ship is left",
    "out_of_bullets": "The ammunition is spent",
    "time_expired": "Time is up",
}


@guarded()
def replay(
    agent: AgentSpec,
    out: str | Path = "replay.html",
    *,
    scenarios: str | Path = "field",
    rival: AgentSpec | None = None,
    seed: int = 0,
    side: int = 0,
    log: TextIO | None = None,
) -> Path:
    """Play the first game of `scenarios` in ship number `side`, and write its page. `log` gets the text log.

    If a controller fails, the page shows the game up to then, and the error is raised once that is written.
    """
    out = Path(out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError("A replay is a web page. Give a name that ends in .html.", str(out))
    require_kesslergame()
    player, other = load_player(agent), None if rival is None else load_player(rival)
    [scenario] = open_scenarios(scenarios, seed, 1)
    if not 0 <= side < scenario.ships:
        raise InputError(f'"{scenario.name}" has {scenario.ships} ship(s), numbered from 0.', "--side")
    if other and scenario.ships == 1:
        fix = "Give a scenario with two, such as --scenarios field-duel."
        raise InputError(f'"{scenario.name}" has only one ship. {fix}', "--rival")
    if log and not isinstance(player, Agent):
        raise InputError("Only an agent with one of our policies keeps a text log. Leave this out.", "--log")
    recording, shown = record(player, scenario, other, side, log)
    if len(recording.ships) == MAX_FRAMES:
        notices.warning("The page shows the game's first %s frames.", f"{MAX_FRAMES:,}")
    own, theirs = player.name, (other or player).name
    if own == theirs and rival is not None and rival != agent:
        own, theirs = names_of([agent, rival])
    names = [own if ship == side else theirs for ship in range(scenario.ships)]
    write_text(out, replay_page(shown or Agent(player.name, ()), names, side, recording))
    if recording.failure:
        raise InputError(f"{recording.failure}\n{out} shows the game up to then.", recording.failed)
    return out


def replay_page(agent: Agent, names: list[str], side: int, recording: Recording) -> str:
    scenario, score, palette = recording.scenario, recording.score, palette_of(agent)
    modes = agent.plays_by.modes if agent.plays_by else ()
    names, colours = told_apart(names, side)
    decisions, accounts = recording.decisions[side], accounts_of(recording, names)
    rankings = fitted([each.ranking for each in decisions])
    game = {
        "size": scenario.arguments["map_size"],
        "frequency": scenario.frequency,
        "side": side,
        "names": names,
        "zones": list(agent.zones.values()),
        "modes": [mode._asdict() for mode in modes],
        "colours": {
            "ships": colours,
            "zones": band_colours(len(agent.zones) + 1),
            "modes": band_colours(len(modes) or 1),
        },
        "radii": {"ship": world.SHIP_RADIUS, "size": world.RADIUS_PER_SIZE, "blast": world.BLAST_RADIUS},
        "endless": ENDLESS,
        "systems": [shown_system(agent, system, palette) for system in agent.systems],
        "rankingSystems": recording.ranking_systems,
        **{kind: getattr(recording, kind).tracks for kind in ("asteroids", "bullets", "mines")},
        "mineOwners": recording.mine_owners,
        "ships": [[state and shown_ship(state) for state in frame] for frame in recording.ships],
        "hits": recording.hits,
        "actions": [list(map(round, x.actions)) for frame in recording.ships if (x := frame[side]) and x.actions],
        "deaths": [each._asdict() for each in accounts],
        "decisions": [shown_decision(each, len(kept)) for each, kept in zip(decisions, rankings, strict=True)],
    }
    return render(
        Path(__file__).parent / "assets" / "replay.html.jinja",
        scenario=scenario,
        agent=agent,
        names=names,
        ship_colours=colours,
        side=side,
        score=score,
        ending=score and ENDINGS.get(score.stop_reason.name, "The game ends"),
        failure=recording.failure and f"{recording.failed}: {recording.failure}",
        accounts=accounts,
        modes=modes,
        ranks=bool(recording.ranking_systems),
        rules=[[words_of(system, rule, palette) for rule in system.rules] for system in agent.systems],
        inference=Markup(inference_script()),
        game=packed(json.dumps(game, separators=(",", ":"), allow_nan=False).encode()),
        rankings=packed(ranking_bytes(rankings)),
    )


def told_apart(names: list[str], side: int) -> tuple[list[str], list[str]]:
    """Each ship's name and colour. Ships of one name are called by their colours, or if those run out, by number."""
    words = list(islice(cycle(list(SHIP_COLOURS)[1:]), len(names) - 1))
    words.insert(side, next(iter(SHIP_COLOURS)))
    names = [f"{word} {name}" if names.count(name) > 1 else name for word, name in zip(words, names, strict=True)]
    names = [f"{name} {ship}" if names.count(name) > 1 else name for ship, name in enumerate(names)]
    return names, [SHIP_COLOURS[word] for word in words]


def packed(data: bytes) -> str:
    """As `unpacked` in replay.js reads it."""
    return base64.b64encode(gzip.compress(data, compresslevel=6, mtime=0)).decode()


def shown_system(agent: Agent, system: System, palette: Palette) -> dict[str, Any]:
    role = agent.plays_by.systems.get(system.name) if agent.plays_by else None
    conditions, output = Conditions(agent, system), system.output
    lines = scorecard_lines(system) if system.aggregation == "sum" and not system.threshold else None
    return {
        **viewer_data(agent, system, palette),
        "senses": list(Program(agent.systems).layouts[system.name].inputs),
        "words": [(conditions.words(each.name), conditions.unit(each.name)) for each in system.inputs],
        "addsUp": adds_up(system),
        "threshold": role.threshold(output.low, output.high) if role and role.choice else None,
        "labels": [line.strip() for line in lines[1:]] if lines else None,  # Of a scorecard's bars.
        "texts": [format_rule(rule, system.name) for rule in system.rules],
        "conditions": [
            [(each.variable, each.term, sign) for each, sign in signed_conditions(rule.antecedent)]
            for rule in system.rules
        ],
    }


def shown_ship(state: ShipFrame) -> list[float]:
    return [round(state.x, 1), round(state.y, 1), round(state.heading, 1), state.lives, state.immune]


def shown_decision(noted: Noted, kept: int) -> dict[str, Any]:
    return {
        "frame": noted.frame,
        "mode": noted.mode,
        "clauses": [[x.does, str(x).removeprefix(x.does), x.aside, x.system, x.rules] for x in noted.clauses],
        "working": list(map(shown_working, noted.working)),
        "runnerUpWorking": list(map(shown_working, noted.runner_up)),
        "kept": kept,
        **noted.aim,
    }


def shown_working(verdict: Verdict) -> list[Any]:
    return [verdict.system, brief(list(verdict.inputs.values())), brief(verdict.strengths), *brief([verdict.output], 7)]


def fitted(rankings: Sequence[NDArray[np.float32]]) -> list[NDArray[np.float32]]:
    """As many of each decision's best asteroids as a page has room for. In all but dense games, that is every one."""
    counts = np.array([len(each) for each in rankings], int)
    room = MAX_SHOWN // max([1, *(each.shape[1] for each in rankings)])
    most = int(counts.max(initial=0))
    while most > 1 and np.minimum(counts, most).sum() > room:
        most = int(most * 0.95)
    return [each[:most] for each in rankings]


def ranking_bytes(rankings: Sequence[NDArray[np.float32]]) -> bytes:
    """One table of 32-bit floats, by byte, then column, then row. Like bytes then lie together, and compress well."""
    tables = [each for each in rankings if len(each)]
    if not tables:
        return b""
    bits = np.concatenate(tables).astype("<f4").view("<u4")
    for columns, dropped in ((slice(2, -1), 23 - KEPT_BITS), (slice(-1, None), 8)):  # The rank itself keeps 15.
        bits[:, columns] = (bits[:, columns] + (1 << dropped - 1)) >> dropped << dropped
    return bits.view(np.uint8).reshape(*bits.shape, 4).transpose(2, 1, 0).tobytes()
