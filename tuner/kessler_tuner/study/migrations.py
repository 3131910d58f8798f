"""Opens what earlier releases saved. Each function takes a stored table of any version, and gives today's.

Version 1 is commit 97ce946's, and version 2 is 6096f86's. Reading a folder changes nothing in it. Only when a study
goes on are its files written again, in today's format.
"""

import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from kessler_agent.errors import InputError, plural
from kessler_agent.files.agents import format_agent, read_agent
from kessler_agent.files.documents import read_data
from kessler_spaces.parameters import Parameter
from kessler_tuner.runtime.digests import digest, file_digest
from kessler_tuner.study.file_names import BEST, COST, JOURNAL, RESOLVED, START, TRIALS
from kessler_tuner.study.measures import OF_EVERY_TASK, Measure
from kessler_tuner.study.origins import with_true_origin
from kessler_tuner.study.summary import FOLDER_VERSION, ParameterRecord

Table = dict[str, Any]

# For each version, the built-in agents whose names have come to mean better ones.
RENAMED_SINCE = {1: {"champion": "champion-1"}, 2: {"champion": "champion-2"}}
NO_GROWTH = {"grow": False}  # Versions 1 and 2 learnt rules as parameters.
FOLDERS_ABOVE = 2  # Version 1's controller is looked for this far up: runs/NAME lies two below it.
KEYS_OF_GAMES = ("engine", "copies", "arguments", "genes")  # Any study could have them, and only games read them.
SHARES = ("accuracy", "cleared", "survival", "hit_share", "wins", "margin_share")
MEASURES = {  # Versions 1 and 2 did not record theirs, as they had only these.
    **{name: Measure("maximize", "share") for name in SHARES},
    **{f"hits{by}": Measure("maximize", "a game") for by in ("", "_by_bullet", "_by_mine", "_by_ramming")},
    **{
        f"deaths{by}": Measure("minimize", "a game")
        for by in ("", "_by_asteroid", "_by_own_mine", "_by_rival_mine", "_by_ship")
    },
    "rival_deaths": Measure("maximize", "a game"),
    "mines_laid": Measure("maximize", "a game"),
    "margin": Measure("maximize", "hits a game"),
    "time_to_clear": Measure("minimize", "s"),
    "execution_time": Measure("minimize", "steps a frame", label="inference work"),
    "frame_ms": Measure("minimize", "ms a frame", label="execution time", timed=True),
    "cost": Measure("minimize", "in its own units"),
    "error": Measure("minimize", "% of range"),
    **OF_EVERY_TASK,
}


def is_old(table: Any) -> bool:
    return isinstance(table, dict) and table.get("format_version", 1) in range(1, FOLDER_VERSION)


def study_file(table: Table, known_keys: Collection[str]) -> Table:
    return {key: value for key, value in table.items() if key in known_keys or key not in KEYS_OF_GAMES}


def agent_as_it_was(spec: Any, version: int) -> Any:
    return RENAMED_SINCE.get(version, {}).get(spec.lower(), spec) if isinstance(spec, str) else spec


def study_as_it_began(table: Table, resolved: Table, built_in: bool) -> Table:
    """A folder goes on with what a built-in study's name, or a built-in agent's, meant when it began."""
    version = resolved["first_version"]
    if built_in and version < FOLDER_VERSION:
        table = {key: value for key, value in resolved["study"].items() if key != "time"}

    table = NO_GROWTH | table
    if "the controller" in resolved["digests"]:  # Its terms were tuned, even if they came from a chromosome.
        table = {"genes": {}} | table

    def as_it_was(section: Table) -> Table:
        then = dict(section)
        if "agent" in section:
            then["agent"] = agent_as_it_was(section["agent"], version)
        if "rivals" in section:
            then["rivals"] = [agent_as_it_was(each, version) for each in section["rivals"]]
        if "parts" in section:
            then["parts"] = {name: as_it_was(part) for name, part in section["parts"].items()}
        return then

    return as_it_was(table)


def resolved_of(table: Any, folder: Path) -> Any:
    if not (is_old(table) and isinstance(table.get("digests"), dict) and isinstance(table.get("study"), dict)):
        return table
    version, digests, study = table.get("format_version", 1), dict(table["digests"]), dict(table["study"])
    task = "function" if "the cost" in digests else "table" if "the examples" in digests else "kessler"
    if task != "kessler":
        study = {
            key: value for key, value in study.items() if key not in (*KEYS_OF_GAMES, "scenarios", "rivals", "parts")
        }
    if version == 1:  # It hashed code and agents in ways that cannot be told from an edit, so the agent is hashed anew.
        digests = {key: value for key, value in digests.items() if key.startswith(("the scenarios", "the examples"))}
        with suppress(InputError):
            digests["the agent"] = digest(format_agent(with_true_origin(read_agent(folder / START, run=False))))
    if saved := file_digest(folder / COST):
        digests["the cost, as saved"] = saved
    return table | {"first_version": version, "task": task, "study": NO_GROWTH | study, "digests": digests}


def summary_of(table: Any, folder: Path) -> Any:
    if not is_old(table):
        return table
    engine, outcome, study = table.get("engine"), table.get("outcome"), {}
    task, cases_digest, version = "kessler" if engine else "function", "", table.get("format_version", 1)
    with suppress(InputError, LookupError, TypeError):
        resolved = resolved_of(stored := read_data(folder / RESOLVED), folder)
        task, study = resolved["task"], resolved["study"]
        cases_digest = cases_digest_of(task, stored)
    added = {
        "task": task,
        "title": title_of(task, study),
        "cases_digest": cases_digest,
        "search_kind": {"fast": "games in the simulator", "kessler": "games in kesslergame"}.get(str(engine), "cases"),
        "measures": MEASURES,
        "headline": ["hits", "accuracy", "deaths", "margin", "frame_ms"] if engine else ["cost", "error"],
    }
    if isinstance(outcome, dict):
        finding = "helped" if outcome.get("helped") else "did not help"
        with suppress(LookupError, TypeError, ValueError, AttributeError):  # The pages can do without them.
            test = outcome["test"] | {"panels": panels_of(outcome["test"], len(table["weights"]), version)}
            outcome = outcome | {"test": test}
        added["outcome"] = {"finding": finding, **outcome}
        added["tested_files"] = {BEST: table["best_digest"]} if table.get("best_digest") else {}
        with suppress(OSError, TypeError), (folder / TRIALS).open("rb") as rows:
            if (played := sum(1 for _ in rows) - 1) > table["trials"]:
                added["extension"] = {"trials": played, "planned_trials": max(played, study.get("trials", 0))}
    return table | added


def controller_of_version_1(spec: str, folder: Path) -> tuple[Path, str]:
    """Its file and class. Only an absolute path was kept, and a project that has moved has the file near the folder."""
    named, _, class_name = spec.rpartition(":")
    parts, near = PureWindowsPath(named).parts[1:], [folder.resolve(), *folder.resolve().parents[:FOLDERS_ABOVE]]
    places = [each.joinpath(*parts[-count:]) for count in range(len(parts) or 1, 0, -1) for each in near]
    if path := next((each for each in [*places, Path(named)] if each.is_file()), None):
        return path, class_name
    problem = f"Its controller was {named}, which is gone. Put {PureWindowsPath(named).name} in or beside this folder."
    raise InputError(problem, str(folder))


def cases_digest_of(task: str, stored: Table) -> str:
    study, digests = stored["study"], stored["digests"]
    if task != "kessler":
        own = [each for each in digests.items() if each[0] not in ("the agent", "the parameters")]
        return digest(repr([sorted(own), str(study.get("cost", "")).rpartition(":")[2]]))
    parts = []
    for name, part in (study.get("parts") or {"games": {}}).items():
        scenarios, rivals = digests[f"the scenarios of {name}"], digests[f"the rivals of {name}"]
        family = (study | part)["scenarios"].lower() if scenarios == digest("[]") else ""
        parts.append((name, family, float(part.get("weight", 1.0)), scenarios, rivals))
    return digest(repr([sorted(parts), stored["versions"]["kesslergame"]]))


def panels_of(test: Table, part_count: int, version: int) -> list[Table]:
    """Versions 1 and 2 had fields for a game's duels and its families of scenarios."""
    record = "won {won:,}, drew {drawn:,} and lost {lost:,}".format_map
    duels = [
        f"Against {after['rival']}, the winner {record(after)}. The starting agent {record(before)}."
        for before, after in zip(test.get("duels_before", ()), test.get("duels_after", ()), strict=True)
    ]
    panels: list[Table] = [{"title": "Duels", "text": "\n".join(duels)}] if duels else []
    for family in test.get("families", ()):
        replays = []
        for game in family["worst"]:
            score, hits, deaths = (game["figures"][name] for name in ("score", "hits", "deaths"))
            result = f"score {score:.4g}, {hits:.0f} of {game['possible_hits']} hits, {plural(round(deaths), 'death')}"
            rival = agent_as_it_was(game["rival"], version)
            options = {"scenarios": game["source"], "rival": rival, "side": game["side"]}
            given = {key: str(value) for key, value in options.items() if value}
            replays.append({"name": game["name"], "result": result, "options": given})
        title = f"{family['family']}: {plural(family['games'], 'test game')}"
        if part_count > 1:
            title += f" of {family['part']}"
        panels.append({"title": title, "comparisons": family["figures"], "replays": replays})
    return panels


def title_of(task: str, study: Table) -> str:
    def short(path: object) -> str:
        return PurePosixPath(str(path).replace("\\", "/")).name

    if task != "kessler":
        key = "cost" if task == "function" else "examples"
        return f"{key.capitalize()}: {short(study.get(key, 'given in Python'))}"
    parts = []
    for part in (study.get("parts") or {"games": {}}).values():
        scenarios, rivals = (study | part).get("scenarios", "field"), (study | part).get("rivals")
        parts.append(f"{short(scenarios)} against {', '.join(map(short, rivals))}" if rivals else short(scenarios))
    return f"Games of {'; '.join(parts)}"


def journal_log(log: Table, parameters: Sequence[ParameterRecord]) -> Table:
    """With over 32 parameters, version 2 kept only a list of a trial's values."""
    if "params" in log or "values" not in log.get("system_attrs", ()):
        return log
    attributes, distributions = dict(log["system_attrs"]), {}
    for each in parameters:
        numbers = {"type": "float", "low": each.low, "high": each.high}
        distributions[each.name] = json.dumps(
            {"type": "categorical", "choices": each.choices} if each.choices else numbers
        )
    values = dict(zip(distributions, map(float, attributes.pop("values")), strict=True))
    return log | {"params": values, "distributions": distributions, "system_attrs": attributes}


def journal_lines(folder: Path, old: Sequence[ParameterRecord], new: Sequence[Parameter]) -> Iterator[bytes]:
    """For a study that goes on. If its space has changed, each trial gets the nearest point of the new one."""
    same_space = [(x.name, x.low, x.high, list(x.choices)) for x in new] == [tuple(dict(x).values()) for x in old]
    choices = {each.name: each.choices for each in old}
    for line in (folder / JOURNAL).read_bytes().splitlines(keepends=True):
        with suppress(ValueError, LookupError, TypeError):  # A damaged line is left for the journal to report.
            log = journal_log(json.loads(line), old)
            if "params" in log and not same_space:
                values = {name: choices[name][int(x)] if choices[name] else x for name, x in log["params"].items()}
                log["system_attrs"]["point"] = [nearest_coordinate(each, values) for each in new]
            line = json.dumps(log, separators=(",", ":")).encode() + b"\n"
        yield line


def nearest_coordinate(parameter: Parameter, values: Mapping[str, Any]) -> float:
    value = values.get(parameter.name, math.nan)
    if parameter.choices:
        value = parameter.choices.index(value) if value in parameter.choices else math.nan
    return parameter.coordinate(parameter.start if isinstance(value, str) or math.isnan(value) else value)
