"""One contract for every task, the manual's own among them."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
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
    assert tested["seed"].value_counts().tolist() == [2] * 4
    assert result.trials()["reward"].max() < 4
    assert "beyond its limits" in Path("out/errors.log").read_text(encoding="utf-8")


def test_a_task_adds_a_format_that_its_folder_is_exported_in():
    declared = re.search(r'`(\{"names": .*\})`', MANUAL)[1]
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
