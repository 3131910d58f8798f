"""One contract for every task, the manual's own among them."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pydantic
import pytest

import kessler_tuner
from kessler_tuner import InputError, Measure, Task, tune
from kessler_tuner.api.studies import open_task, read_study
from kessler_tuner.report.measures import formats_of
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.cases import PURPOSES, Draw
from kessler_tuner.tasks import BUILT_IN_TASKS

MANUAL = (Path(__file__).parents[1] / "docs" / "your-task.md").read_text(encoding="utf-8")
SMALL = {"population": 4, "trials": 8, "games": 4, "validation_games": 4, "test_games": 4}
STUDIES = {
    "function": {"agent": "heater.toml", "cost": "cost.py:cost"},
    "scorecard": {"examples": "rows.csv", "target": "power", "trials": 0},
    "table": {"agent": "heater.toml", "examples": "rows.csv"},
    "gym": {"environment": "CartPole-v1"},
    "kessler": {"agent": "paper", "scenarios": "short.json"},
    "own": {"agent": "heater.toml", "task": "heating.py:Heating", "wanted": 18},
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    for name, text in re.findall(r"^```\w+\n# (\S+)\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE):
        Path(name).write_text(text, encoding="utf-8")
    Path("cost.py").write_text("def cost(rules, seed): return rules(room=seed % 30)['power']", encoding="utf-8")
    pd.DataFrame({"room": np.arange(10, 30, 0.5), "power": np.linspace(3, 0, 40)}).to_csv("rows.csv", index=False)
    games = [{"num_asteroids": 3, "seed": seed, "time_limit": 2} for seed in range(10)]
    Path("short.json").write_text(json.dumps(games), encoding="utf-8")


@pytest.fixture(params=[*BUILT_IN_TASKS, "own"])
def study(request):
    return SMALL | STUDIES[request.param]


@pytest.fixture
def task(study):
    with Workers(1) as workers:
        yield open_task(read_study(study, {}), workers)


def test_a_sample_has_every_measure_within_its_limits(task):
    sample = task.sample([task.start], Draw("search", 0, 4))
    for name, measure in task.objective.measures.items():
        if not measure.timed:
            least, most = sample.limits_of_cases(name)
            assert sample.figures[name].shape == (1, sample.size)
            assert ((least <= sample.figures[name]) & (sample.figures[name] <= most)).all(), name


def test_an_agents_figures_depend_on_nothing_but_the_cases(task):
    space, draw = task.space(()), Draw("validation", 0, 4)
    [other] = space.decode(np.full((1, len(space.start)), 0.9))
    alone, second = task.sample([task.start], draw), task.sample([other, task.start], draw)
    halves = task.sample([task.start], draw._replace(stop=2)).followed_by(
        task.sample([task.start], draw._replace(start=2))
    )
    assert (
        alone.figures["score"][0].tolist() == second.figures["score"][1].tolist() == halves.figures["score"][0].tolist()
    )


def test_the_three_sets_of_cases_never_meet(task):
    groups = [set(task.sample([task.start], Draw(purpose, 0, 8)).groups.tolist()) for purpose in PURPOSES]
    assert len(set.union(*groups)) == sum(map(len, groups))


def test_a_study_is_the_same_on_two_jobs_resumed_and_from_its_own_folder(study):
    whole = tune(study, "../whole", jobs=2)
    tune(study, "../parts", trials=min(study["trials"], 5), jobs=1)
    for each in Path().iterdir():
        shutil.rmtree(each) if each.is_dir() else each.unlink()
    parts = tune("../parts/rerun.toml", "../parts", trials=study["trials"], jobs=1)
    assert parts.trials().equals(whole.trials()) and parts.best.systems == whole.best.systems
    assert [each.params for each in parts.study.trials] == [each.params for each in whole.study.trials]
    page, formats = kessler_tuner.report("../parts").read_text(encoding="utf-8"), formats_of(parts.summary)
    assert all(f"<h3>{formats.name_of(name)} " in page for name in parts.summary.headline)
    compared = kessler_tuner.evaluate("../parts", study="../parts", jobs=1).comparison.set_index("measure")
    assert compared["mean"]["score"] == pytest.approx(parts.summary.outcome.test.figures[0].after.mean)


def test_the_manuals_task_is_short():
    assert len(Path("heating.py").read_text(encoding="utf-8").splitlines()) < 40


def test_a_tasks_own_measures_and_keys_are_checked_traded_off_and_constrained():
    own = SMALL | STUDIES["own"]
    with pytest.raises(InputError, match='Did you mean "wanted"'):
        tune(own | {"wantd": 3})
    with pytest.raises(InputError, match="Use one of: discomfort, energy"):
        tune(own | {"objective": {"hits": 1}})
    outcome = tune(own | {"pareto": ["discomfort", "energy"], "constraints": "energy <= 90"}, jobs=1).summary.outcome
    assert outcome.front and all(each.tested["energy"].high <= 90 for each in outcome.front)
    assert outcome.test.panels[0].rows[0].keys() == {"kWh before", "kWh after"}


class Listed(Task):
    measures = {"reward": Measure("maximize", limits=(0, 4))}  # noqa: RUF012

    def __init__(self, study, workers):
        super().__init__(study, workers)
        self.hold_out([(room,) for room in range(10, 30)] * 2)

    def score(self, rules, case):
        return 9 if case == (12,) else rules(room=case[0])["power"]


def test_a_fixed_list_is_held_out_by_copies_and_a_case_beyond_the_limits_counts_as_the_worst():
    result = tune(SMALL | {"task": Listed, "agent": "heater.toml", "games": 40}, "out")
    tested = pd.read_csv("out/test.csv").query("agent == 'start'")
    assert tested["case"].value_counts().tolist() == [2] * 4
    assert result.trials()["reward"].max() < 4
    assert "beyond its limits" in Path("out/errors.log").read_text(encoding="utf-8")


def test_a_task_adds_a_format_that_its_folder_is_exported_in():
    declared = '{"names": lambda agent: ", ".join(each.name for each in agent.systems)}'
    with Path("heating.py").open("a", encoding="utf-8") as file:
        file.write(f"\n    exports = {declared} | {{'nothing': lambda agent: None}}\n")
    tune(SMALL | STUDIES["own"], "out", jobs=1)
    Path("heating.py").unlink()
    assert kessler_tuner.export("out", "Names", "names.txt").read_text(encoding="utf-8") == "power"
    for agent, format, options, problem in [
        ("out", "names", {"system": "power"}, "--system: The format names does not take"),
        ("out", "nothing", {}, "text or bytes"),
        ("out", "nams", {}, "Use one of: .*markdown.*controller.*names"),
        ("heater.toml", "names", {}, "no format"),
    ]:
        with pytest.raises(InputError, match=problem):
            kessler_tuner.export(agent, format, "other.txt", **options)


def own_task(**declared):
    usual = {"measures": {"power": Measure("minimize")}, "score": lambda self, rules, seed: rules(room=15)["power"]}
    return SMALL | {"agent": "heater.toml", "task": type("Own", (Task,), usual | declared)}


@pytest.mark.parametrize(
    ("declared", "problem"),
    [
        ({"measures": {}}, "Declare them like"),
        ({"measures": {"power": "minimize"}}, "Declare them like"),
        *(({"measures": {name: Measure("minimize")}}, f'Rename "{name}"') for name in ("a.b", "violation", "rules")),
        ({"Settings": pydantic.create_model("Bare")}, "subclass of Task.Settings"),
    ],
)
def test_a_faulty_declaration_is_refused_before_anything_is_written(declared, problem):
    with pytest.raises(InputError, match=problem):
        tune(own_task(**declared), "out")
    assert not Path("out").exists()


@pytest.mark.parametrize("limits", [(0, None), (1, 0)])
def test_limits_are_two_numbers_in_order(limits):
    with pytest.raises(InputError, match="limits"):
        Measure("minimize", limits=limits)


def test_a_setting_cannot_take_a_key_that_steers_the_search():
    with pytest.raises(InputError, match='Every study has the key "time"'):

        class Settings(Task.Settings):
            time: float = 24.0


def test_settings_of_any_type_and_case_reach_the_workers_and_resume():
    settings = """Kp: float = 1.0
        mode: enum.Enum("Mode", {"eco": "eco", "max": "max"}) = "max"
        days: set[str] = {"mon", "tue", "wed", "thu", "fri"}
        wanted:"""
    source = Path("heating.py").read_text(encoding="utf-8").replace("import random", "import enum, random")
    source = source.replace("wanted:", settings).replace(
        ": energy}", ": self.settings.Kp * len(self.settings.mode.name)}"
    )
    Path("heating.py").write_text(source, encoding="utf-8")
    tune(SMALL | STUDIES["own"] | {"Kp": 2, "mode": "eco"}, "out", jobs=2)
    command = [sys.executable, "-m", "kessler_tuner", "tune", "out/rerun.toml", "--out=out", "--trials=12", "--jobs=1"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")  # A set has another order there.
    assert done.returncode == 0, done.stderr
    assert pd.read_csv("out/trials.csv")["energy"].tolist() == [6.0] * 12


def test_an_event_that_was_never_seen_is_not_shown_to_be_impossible():
    measures = {"power": Measure("minimize"), "crashed": Measure("minimize", limits=(0, 1))}
    study = own_task(measures=measures, score=lambda self, rules, seed: {**rules(room=15), "crashed": 0})
    outcome = tune(study | {"constraints": "crashed <= 0.001", "test_games": 100}, "out").summary.outcome
    [crashed] = [each.after for each in outcome.test.figures if each.measure == "crashed"]
    assert outcome.finding == "cannot tell" and 0.03 <= crashed.high <= 0.05  # The rule of three gives 0.03.


def test_a_fault_in_the_panels_does_not_cost_the_verdict():
    outcome = tune(own_task(panels=lambda self, agents, sample: 1 / 0), "out").summary.outcome
    assert "ZeroDivisionError" in outcome.test.panels[0].text


def test_cases_may_come_from_a_generator_but_not_from_a_table():
    with Workers(1) as workers:
        task = open_task(read_study(own_task(), {}), workers)
    task.hold_out(room for room in range(10))
    assert (len(task.draw(Draw("test", 0, 10))[0]), task.kind) == (2, "held-out cases")
    with pytest.raises(InputError, match="to_dict"):
        task.hold_out(pd.read_csv("rows.csv"))


def test_scenario_objects_are_saved_with_the_study_and_resume_from_either_side():
    from kesslergame import Scenario

    games = [Scenario(num_asteroids=3, time_limit=1, ship_states=[{"position": (400, 400)}]) for _ in range(5)]
    study = SMALL | {"agent": "paper", "scenarios": games, "trials": 4, "seed": 1}
    result = tune(study, "out", jobs=1)
    replay = result.summary.outcome.test.panels[-1].replays[0]
    assert re.fullmatch(r"out/inputs/.*\.json:\d", result.kept(replay.options["scenarios"]))
    assert tune("out/rerun.toml", "out", jobs=1).summary == tune(study, "out", jobs=1).summary == result.summary
    with pytest.raises(InputError, match="a change in the scenarios"):
        tune(study | {"scenarios": games[:4]}, "out", jobs=1)
