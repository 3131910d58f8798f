"""What 97ce946 and 6096f86 saved opens in every command, and goes on to its end."""

import itertools
import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import optuna
import pandas as pd
import pytest

import kessler_tuner
from kessler_tuner import InputError, tune
from kessler_tuner.api import comparing
from kessler_tuner.runtime.workers import Workers
from kessler_tuner.study.folder.contents import read_folder

FIXTURES = Path(__file__).parent / "fixtures"
KINDS = ["controller", "duels", "front", "function", "senses", "table"]
FINISHED = [
    ("release-1", "study.toml", "finished"),
    ("study-version-1", "study.toml", "out"),
    *(("release-2", f"{kind}-study.toml", f"finished/{kind}") for kind in KINDS),
]
UNFINISHED = [
    ("release-1", "study.toml", "unfinished"),
    *(("release-2", f"{kind}-study.toml", f"unfinished/{kind}") for kind in KINDS),
    *(("release-2", f"unfinished/{kind}/rerun.toml", f"unfinished/{kind}") for kind in ("function", "controller")),
]

pytestmark = pytest.mark.slow


@pytest.fixture
def enter(tmp_path, monkeypatch):
    return lambda release: monkeypatch.chdir(shutil.copytree(FIXTURES / release, tmp_path / release))


def contents(folder):
    files = (each for each in Path(folder).rglob("*") if each.is_file() and "__pycache__" not in each.parts)
    return {each: each.read_bytes() for each in files if each.name not in ("report.html", ".lock")}


def assert_keeps_trials(folder, before):
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(f"{folder}/journal.log"))
    kept = optuna.load_study(study_name=None, storage=storage).trials[: len(before)]
    assert [each.user_attrs["score"] for each in kept] == pytest.approx(before["score"].tolist())
    names = before.columns[before.columns.get_loc("shortfall") + 1 :]
    assert [[each.params[name] for name in names] for each in kept] == before[names].values.tolist()
    set_aside = {each.name for pattern in ("edited-*", "damaged-*") for each in Path(folder).rglob(pattern)}
    assert set_aside <= ({"edited-best.toml"} if folder == "out" else set())  # That one has no digest of its winner.


def old_trials(folder):
    return pd.read_csv(f"{folder}/trials.csv", keep_default_na=False)


@pytest.mark.parametrize(("release", "study", "folder"), FINISHED)
def test_a_finished_study_opens_unchanged_in_every_command_and_can_be_extended(enter, release, study, folder):
    enter(release)
    files, before = contents(folder), old_trials(folder)
    verdict = json.loads(Path(folder, "summary.json").read_text(encoding="utf-8"))["outcome"]["verdict"]
    result = tune(study, folder, jobs=1)
    assert result.summary.outcome.verdict == verdict and not result.edited
    assert [len(each.params) for each in result.study.trials] == [len(result.summary.parameters)] * len(before)
    assert kessler_tuner.report(folder).stat().st_size and kessler_tuner.figures(folder)
    assert repr(kessler_tuner.show(folder).agent.systems) == repr(result.best.systems)
    assert kessler_tuner.export(folder, "markdown", "rules.md").stat().st_size
    assert len(kessler_tuner.evaluate(folder, study=study, games=1, jobs=1).games)
    if result.summary.task == "kessler":
        assert "class TunedController" in kessler_tuner.export(folder, "controller", "a.py").read_text("utf-8")
    assert contents(folder) == files
    assert tune(study, folder, trials=len(before) + 1, jobs=1).summary.trials == len(before) + 1
    assert_keeps_trials(folder, before)


@pytest.mark.parametrize(("release", "study", "folder"), UNFINISHED)
def test_an_unfinished_study_goes_on_to_its_end_with_its_trials(enter, release, study, folder):
    enter(release)
    before, planned = old_trials(folder), read_folder(folder).summary.planned_trials
    assert "has not finished" in kessler_tuner.report(folder).read_text(encoding="utf-8")
    result = tune(study, folder, jobs=1)
    assert result.summary.outcome and len(result.trials()) == planned
    assert_keeps_trials(folder, before)
    assert tune(study, folder, jobs=1).summary == result.summary


@pytest.mark.parametrize(
    ("release", "name"), sorted((path.parts[-3], path.name) for path in FIXTURES.glob("release-*/built-in/*"))
)
def test_a_built_in_study_resumes_by_its_name_as_what_that_name_meant(enter, release, name, caplog):
    def interrupt(progress):
        raise KeyboardInterrupt

    enter(release)
    folder = f"built-in/{name}"
    then, before = read_folder(folder), old_trials(folder)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            tune(name, folder, jobs=1, progress=interrupt)
    now = read_folder(folder)
    assert (now.start, now.summary.weights) == (then.start, then.summary.weights)
    way_on = f"For today's: kessler-tuner tune {name} --out built-in/{name}-new"
    assert (way_on in caplog.text) == (name in ("quickstart", "champion"))
    assert (now.summary.trials, now.summary.planned_trials) == (2, then.summary.planned_trials)
    assert_keeps_trials(folder, before)


def test_a_folder_is_evaluated_against_the_champion_of_its_own_release(enter):
    enter("release-2")
    task, _ = comparing.test_of("built-in/champion", None, 1, Workers(1, None))
    rivals = task.game_parts[0].rivals
    assert list(rivals) == ["champion-1", "rammer", "miner", "thief", "champion-2"]
    assert rivals["champion-2"] == read_folder("built-in/champion").start


def test_an_earlier_folder_still_refuses_another_study(enter):
    enter("release-2")
    Path("cost.py").write_text("def cost(rules, seed): return 0", encoding="utf-8")
    with pytest.raises(InputError, match="a change in the cost"):
        tune("function-study.toml", "unfinished/function", jobs=1)
    with pytest.raises(InputError, match="its task was function, and is now table"):
        tune("table-study.toml", "unfinished/function", jobs=1)


def test_a_repeated_study_opens(enter):
    enter("release-2")
    then = json.loads(Path("repeated/repeats.json").read_text(encoding="utf-8"))
    now = tune("table-study.toml", "repeated", repeats=2, jobs=1).summary
    assert (now.finding, [dict(each) for each in now.repeats]) == (then["finding"], then["repeats"])
    assert kessler_tuner.evaluate("repeated", study="repeated", jobs=1).seeds == [0, 1]


def test_a_study_file_with_keys_that_only_games_read_still_runs(enter):
    enter("release-2")
    with Path("table-study.toml").open("a", encoding="utf-8") as file:
        file.write('engine = "kessler"\ncopies = false\n')
    assert tune("table-study.toml", "new", jobs=1).summary.outcome


@pytest.mark.parametrize("path", sorted((FIXTURES / "release-1" / "agents").iterdir()), ids=lambda path: path.stem)
def test_a_saved_agent_opens_and_plays(path):
    assert kessler_tuner.evaluate(path, games=1, jobs=1).games["shots"].sum() > 0


def test_a_program_that_follows_the_first_manual_runs(tmp_path):
    program = FIXTURES / "release-1" / "program.py"
    done = subprocess.run([sys.executable, program], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


class Killed(BaseException):
    pass


def test_a_conversion_and_an_extension_may_be_killed_before_any_write(enter, monkeypatch):
    def extended(folder):
        result = tune("function-study.toml", folder, trials=16, jobs=1)
        assert not result.edited and not result.summary.extension and not list(Path(folder).glob("edited-*"))
        return result.summary.outcome, *(Path(folder, name).read_bytes() for name in ("trials.csv", "rerun.toml"))

    def replace_until_killed(path, target):
        if Path(target).name != "progress.json" and next(writes) >= moment:
            raise Killed
        return replace(path, target)

    enter("release-2")
    monkeypatch.setattr("kessler_tuner.api.tuning.write_report", lambda folder: None)
    whole, replace = extended(shutil.copytree("finished/function", "whole")), Path.replace
    for moment in itertools.count():
        folder, writes = shutil.copytree("finished/function", f"killed-{moment}"), itertools.count()
        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(Path, "replace", replace_until_killed)
            extended(folder)
            break
        assert read_folder(folder).summary.outcome
        assert extended(folder) == whole, moment
    assert moment > 5
