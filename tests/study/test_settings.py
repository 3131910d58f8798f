import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from kessler_agent.files.agents import BUILT_IN_AGENTS, read_agent
from kessler_tuner import InputError, init, tune
from kessler_tuner.api.studies import BUILT_IN_STUDIES, read_study
from kessler_tuner.api.tuning import prepare
from kessler_tuner.runtime.workers import Workers


def prepared(study):
    with Workers(1) as workers:
        return prepare(read_study(study, {}), Path("unused"), workers, print)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trails = 5", 'Did you mean "trials"'),
        ("trials = 0", "trials: This should be greater"),
        ("step = nan", "step: This should be a finite number"),
        ('optimiser = "pso"', "'cma-es', 'ga'"),
        ("objective.hit = 1", 'objective: There is no measure "hit"'),
        ("objective.deaths = -5", "Remove the minus"),
        ('constraints = ["accuracy > high"]', "is not a constraint"),
        ('constraints = ["duels.hits >= 1"]', 'no part "duels"'),
        ('pareto = ["hits"]', "two measures or more"),
        ('scenarios = ["field", "dense"]', "Give one family or file"),
        ('scenarios = "feild"', "The families are: field"),
        ('rivals = ["paper"]', "no second ship"),
        ('space = "missing.toml"', "missing.toml: The file cannot be read"),
        ('space.freeze = ["zones.thret"]', "zones.threat"),
        ('cost = "cost.py:cots"', 'no function or class "cots"'),
        ('cost = "nowhere.py:cost"', "cannot be read"),
        ('examples = "cost.py"', "No header has a column"),
        ("format_version = 99", "Upgrade"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_written(here, line, message):
    (here / "bad.toml").write_text(f'agent = "paper"\n{line}\n', encoding="utf-8")
    with pytest.raises(InputError, match=rf"^bad\.toml.*{re.escape(message)}"):
        tune("bad.toml", "out")
    assert not (here / "out").exists()


def test_letter_case_and_windows_line_ends_change_nothing(here):
    (here / "loud.toml").write_bytes(b'\xef\xbb\xbfAgent = "PAPER"\r\nOptimiser = "TPE"\r\n[Objective]\r\nHits = 2\r\n')
    run = prepared("loud.toml")
    assert (run.task.study.optimiser, run.task.objective.parts["games"].objective) == ("tpe", {"hits": 2})


@pytest.mark.parametrize("name", sorted(BUILT_IN_STUDIES.keys() - {"champion", "champion-1"}))
def test_init_writes_the_same_study_as_the_built_in(here, name):
    study, *_ = init("mine", name)
    copy, original = prepared(study), prepared(name)
    changed = {"name", "agent", "space"}
    assert copy.task.settings.model_dump(exclude=changed) == original.task.settings.model_dump(exclude=changed)
    agent, parameters = copy.space.agent, copy.space.parameters
    if agent.code:  # A starter has one more system, which reads its own sense.
        agent, parameters = (
            replace(agent, systems=agent.systems[:-1], code=None),
            parameters[: len(original.space.parameters)],
        )
    assert (agent, parameters) == (original.space.agent, original.space.parameters)
    with pytest.raises(InputError, match="already there"):
        init("mine", name)


@pytest.mark.parametrize("name", ["champion", "champion-1"])
def test_init_champion_goes_on_from_the_champion_and_plays_against_it(here, name):
    copy = prepared(init("mine", name)[0])
    assert copy.space.agent == read_agent(BUILT_IN_AGENTS[name])
    duels = [part.rivals for part in copy.task.game_parts if part.rivals]
    assert duels and all(rivals[name] == copy.space.agent and "agent.toml" not in rivals for rivals in duels)


@pytest.mark.parametrize("name", sorted(BUILT_IN_AGENTS.keys() - BUILT_IN_STUDIES.keys()))
def test_init_takes_a_built_in_agent_too(here, name):
    assert prepared(init("mine", name)[0]).space.agent == read_agent(BUILT_IN_AGENTS[name])


def test_init_copies_an_agent_that_lies_beside_a_built_in_study(here, monkeypatch):
    (here / "agents").mkdir()
    shutil.copy(BUILT_IN_AGENTS["marksman"], here / "agents" / "start.toml")
    (here / "beside.toml").write_text('agent = "agents/start.toml"', encoding="utf-8")
    monkeypatch.setitem(BUILT_IN_STUDIES, "beside", here / "beside.toml")
    assert prepared(init("mine", "beside")[0]).space.agent == read_agent(BUILT_IN_AGENTS["marksman"])


def test_the_bounds_that_init_lists_can_be_uncommented(here):
    study, _, space = init("mine", "paper")
    space.write_text(space.read_text(encoding="utf-8").replace('# "', '"'), encoding="utf-8")
    assert prepared(study).space.parameters == prepared("paper").space.parameters


def test_init_says_so_when_a_built_in_name_is_taken_as_the_folder(here, caplog):
    with caplog.at_level("INFO"):
        init("champion")
    assert "a copy of quickstart" in caplog.text and "init champion DIR" in caplog.text


def test_a_cost_whose_module_raises_is_bad_input(here, monkeypatch):
    (here / "unready.py").write_text("1 / 0", encoding="utf-8")
    monkeypatch.syspath_prepend(here)
    with pytest.raises(InputError, match=r"cannot be loaded \(ZeroDivisionError"):
        tune({"agent": "curve.toml", "cost": "unready:cost"})
