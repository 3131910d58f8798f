"""A study's folder keeps every edit and verdict, stands alone, and knows what it was made from."""

import json
import os
import random
import shlex
import shutil
import time
from functools import partial
from pathlib import Path, PureWindowsPath
from zipfile import ZipFile

import numpy as np
import pytest
from typer.testing import CliRunner

import kessler_tuner
from kessler_agent.files import access
from kessler_tuner import InputError, tune
from kessler_tuner.cli import app
from kessler_tuner.report.commands import replay_command, resume_command
from kessler_tuner.runtime.shell import command_line
from kessler_tuner.study.folder.contents import read_folder
from kessler_tuner.study.folder.heartbeat import read_beat
from kessler_tuner.tasks.kessler.scenarios.files import open_scenarios

SMALL = "population = 4\ntrials = 4\ngames = 2\nvalidation_games = 2\ntest_games = 2\n"
KINDS = {
    "built-in": 'agent = "paper"\nscenarios = "duels.json"\nrivals = ["pilot/agent.toml", "spinner.py:Spinner"]',
    "own code": 'agent = "pilot/agent.toml"\nscenarios = "games.py:games"',
    "controller": 'agent = "spinner.py"\nscenarios = "solo.json"',
    "cost": 'agent = "curve.toml"\ncost = "data_cost.py:cost"',
    "examples": 'agent = "curve.toml"\nexamples = "rows.csv"',
}

pytestmark = pytest.mark.slow


def study_of(kind):
    Path("study.toml").write_text(f"{SMALL}{KINDS[kind]}\n", encoding="utf-8")
    return "study.toml"


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), encoding="utf-8")
    return Path(path).read_bytes()


def run(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_that_is_sent_by_itself_serves_every_command(project, kind):
    first = tune(study_of(kind), "run", jobs=1)
    trials = Path("run/trials.csv").read_bytes()
    shutil.unpack_archive(shutil.make_archive(project.parent / "sent", "zip", "run"), project.parent / "far/moved")
    os.chdir(project.parent / "far")
    shutil.rmtree(project)
    assert kessler_tuner.show("moved").agent.constants == first.best.constants
    assert kessler_tuner.report("moved").exists()
    assert kessler_tuner.export("moved", "markdown", "rules.md").exists()
    assert len(kessler_tuner.evaluate("moved", study="moved", jobs=1).games)
    if first.summary.task == "kessler":
        assert kessler_tuner.export("moved", "controller", "entry.py").exists()
        game = first.summary.outcome.test.panels[-1].replays[0]
        run(*shlex.split(replay_command(read_folder("moved"), game))[1:])
    else:
        assert kessler_tuner.infer("moved", {"x": 1}).outputs["y"] >= 0
    assert tune("moved/rerun.toml", "moved", trials=8, jobs=1).summary.trials == 8
    assert Path("moved/trials.csv").read_bytes().startswith(trials)
    again = read_folder(Path("moved").rename("moved again"))
    assert "trials = 8" in (again.folder / "rerun.toml").read_text(encoding="utf-8")
    replays = [each for panel in again.summary.outcome.test.panels for each in panel.replays]
    assert all(open_scenarios(again.kept(each.options["scenarios"]), 0) for each in replays)
    assert not list(again.folder.rglob("edited-*"))


@pytest.mark.parametrize("kind", ["built-in", "controller", "cost"])
def test_other_line_ends_are_the_same_study_and_other_data_is_not(project, kind):
    first = tune(study_of(kind), "run", jobs=1)
    for path in project.rglob("*"):
        if path.suffix in (".py", ".toml", ".json", ".csv", ".log"):
            path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    again = tune("study.toml", "run", jobs=1)
    assert (again.summary, again.edited, list(project.rglob("edited-*"))) == (first.summary, False, [])
    if kind != "built-in":
        edit("data/thrust.txt", "20", "30")
        with pytest.raises(InputError, match=r"a change in the data in thrust\.txt"):
            tune("study.toml", "run", jobs=1)


def test_a_folder_holds_only_what_play_opens_and_what_is_listed(project, caplog):
    late = "if game_state['time'] > 2.5: open('late.txt').close()\n        return self.thrust"
    edit("spinner.py", "return self.thrust", late)
    for name in ("spinner.py", "games.py"):
        edit(name, "from helper", "if __name__ == '__main__': open('.env'), open('../cost.py')\nfrom helper")
    for name in (".env", "late.txt"):
        Path(name).write_text("1", encoding="utf-8")
    Path("study.toml").write_text(f'{SMALL}agent = "spinner.py"\nscenarios = "games.py"', encoding="utf-8")
    with caplog.at_level("INFO"):
        tune("study.toml", "run", jobs=1)
    copies = {x.name for name in ("controller", "inputs") for x in Path("run", name).rglob("*") if x.is_file()}
    assert copies == {"spinner.py", "games.py", "helper.py", "thrust.txt"} and "data/thrust.txt" in caplog.text
    with pytest.raises(InputError, match=r"(?s)late\.txt.*`files` list"):
        kessler_tuner.replay("run", scenarios="solo.json")
    run("tune", "study.toml", "--out", "run", "--jobs", 1, "--files", "late.txt")
    shutil.rmtree("data")
    assert kessler_tuner.replay("run", scenarios="solo.json").exists()
    assert not read_folder("run").edited
    assert "own/late.txt" in str(ZipFile(kessler_tuner.export("run", "entry", "a.zip", team="A")).namelist())


def test_a_resumed_folder_keeps_its_copies_where_they_are(project):
    tune(study_of("controller"), "run", jobs=1, files=["../cost.py"])
    before = sorted(Path("run").rglob("*.py"))
    assert not tune("study.toml", "run", jobs=1).edited
    assert sorted(Path("run").rglob("*.py")) == before and Path("run/controller/cost.py") in before


def test_a_costs_files_are_listed_in_its_study_and_each_call_starts_anew(project):
    source = "CALLS = []\ndef cost(rules, seed):\n    CALLS.append(seed)\n    return len(CALLS)"
    Path("data_cost.py").write_text(source, encoding="utf-8")
    edit(study_of("cost"), "cost =", 'files = ["data"]\ncost =')
    assert set(tune("study.toml", "run", jobs=1).trials()["cost"]) == {1.0}
    shutil.rmtree("data")
    tune("run/rerun.toml", "again", jobs=1)
    assert Path("again/inputs/cost-1/data/thrust.txt").exists()


def test_an_entry_is_tuned_and_is_a_rival(project):
    shutil.make_archive("../theirs", "zip", ".")
    study = 'agent = "../theirs.zip"\nscenarios = "duels.json"\nrivals = ["../theirs.zip"]'
    Path("study.toml").write_text(SMALL + study, encoding="utf-8")
    tune("study.toml", "run", jobs=1)
    assert not Path("run/errors.log").exists() and len(list(Path("run").rglob("thrust.txt"))) == 2


def test_an_edited_copy_outlives_a_resume_from_the_original(project):
    tune(study_of("cost"), "run", jobs=1)
    edited = edit("run/inputs/cost-1/data_cost.py", "% 10", "% 5")
    tune("study.toml", "run", jobs=1)
    assert Path("run/inputs/cost-1/edited-data_cost.py").read_bytes() == edited
    assert Path("run/inputs/cost-1/data_cost.py").read_bytes() == Path("data_cost.py").read_bytes()


def test_workers_that_outlive_a_study_read_its_data_afresh(project):
    source = 'TARGET = float(open("data/thrust.txt").read())\ndef cost(rules, seed): return TARGET'
    Path("data_cost.py").write_text(source, encoding="utf-8")
    for target in ("20", "30"):
        Path("data/thrust.txt").write_text(target, encoding="utf-8")
        assert set(tune(study_of("cost"), target, jobs=2).trials()["cost"]) == {float(target)}


def distance(rules, seed, target):
    return abs(rules(x=seed % 10)["y"] - np.mean(target))


def closure(target):
    calls = []
    return lambda rules, seed: calls.append(seed) or distance(rules, seed, target)


class Aim:
    def __init__(self, target):
        self.target = target

    def __call__(self, rules, seed):
        return distance(rules, seed, self.target)


@pytest.mark.parametrize("making", [closure, Aim, lambda target: partial(distance, target=np.full(2_000, target))])
def test_a_cost_with_another_target_is_another_study(here, making):
    study = {"agent": "curve.toml", "population": 4, "trials": 4, "validation_games": 2, "cost": making(10)}
    first = tune(study, "out")
    assert tune(study, "out").summary == first.summary
    with pytest.raises(InputError, match='a change in the cost\'s "target"'):
        tune(study | {"cost": making(90)}, "out")


def test_an_edited_winner_is_named_and_outlives_an_extension(here):
    tune("study.toml", "out", trials=32, jobs=1)
    edited = {name: edit(f"out/{name}", "IF x IS low", "IF x IS NOT high") for name in ("best.toml", "start.toml")}
    said = run("tune", "study.toml", "--out", "out", "--trials", 32, "--jobs", 1)
    assert "has been edited since it was tested" in said
    assert "x: low" not in said
    assert (here / "out/best.toml").read_bytes() == edited["best.toml"]
    for trials in (48, 64):
        assert not tune("study.toml", "out", trials=trials, jobs=1).edited
    assert {x.name.removeprefix("edited-"): x.read_bytes() for x in here.glob("out/edited-*")} == edited


@pytest.mark.parametrize("stage", ["Searching", "Testing"])
def test_a_verdict_stands_until_there_is_a_new_one(here, stage):
    def interrupt(now):
        if now.stage == stage and now.done != 32:
            raise KeyboardInterrupt

    first = tune("study.toml", "out", trials=32, jobs=1)
    with pytest.raises(KeyboardInterrupt):
        tune("study.toml", "out", trials=64, jobs=1, progress=interrupt)
    now = read_folder("out")
    assert (now.summary.outcome, now.best) == (first.summary.outcome, first.best)
    assert (now.summary.extension.trials, now.summary.extension.planned_trials) == (len(now.trials()), 64)
    page = kessler_tuner.report("out").read_text(encoding="utf-8")
    assert "<h1>This study has not finished</h1>" in page and "--trials 64" in page and "Unfinished" in repr(now)
    last = tune("study.toml", "out", trials=64, jobs=1).summary
    assert (last.trials, last.extension) == (64, None)


@pytest.mark.parametrize(("kind", "name"), [("own code", "code/mine.py"), ("controller", "controller/helper.py")])
def test_an_edit_to_the_winners_code_is_flagged_as_one_to_its_rules_is(project, kind, name):
    assert not tune(study_of(kind), "run", jobs=1).edited
    with Path("run", name).open("a", encoding="utf-8") as file:
        file.write("FIRE = False\n")
    assert read_folder("run").edited_files == [name]
    assert f"{name} has been edited" in kessler_tuner.report("run").read_text(encoding="utf-8")


TARGET = 30


def python_cost(rules, seed):
    return abs(rules(x=seed % 10)["y"] - TARGET)


def test_the_reports_command_resumes_a_study_of_a_python_cost(here):
    def interrupt(now):
        if now.done >= 8:
            raise KeyboardInterrupt

    study = {"agent": "curve.toml", "cost": python_cost, "population": 8, "trials": 24}
    whole = tune(study, "whole")
    with pytest.raises(KeyboardInterrupt):
        tune(study, "out", progress=interrupt)
    command, _ = resume_command(read_folder("out"))
    run(*shlex.split(command)[1:], "--jobs", 1)
    assert read_folder("out").trials().equals(whole.trials())
    assert tune(study, "out", trials=32).summary.trials == 32
    edit("out/rerun_cost.py", "30", "40")
    with pytest.raises(InputError, match="a change in the cost"):
        tune("out/rerun.toml", "out", jobs=1)


@pytest.mark.parametrize("chance", [0.5, 1.0])
def test_a_study_finishes_while_its_files_are_held_open(here, monkeypatch, chance):
    """As on Windows, where an open file cannot be replaced or removed, and one that Excel has cannot be written."""
    luck, in_excel = random.Random(0), set()

    def refusing(call, refuses):
        def refuse(path, *rest, **named):
            if refuses(path, *rest):
                raise PermissionError(13, "Access is denied")
            return call(path, *rest, **named)

        return refuse

    def progress(now):
        in_excel.symmetric_difference_update({"trials.csv"} if now.done in (16, 48) else ())

    tune("study.toml", "free", trials=96, jobs=1)
    monkeypatch.setattr(access.time, "sleep", lambda _: None)
    for name in ("replace", "unlink"):
        held = lambda *paths: Path(paths[-1]).exists() and (paths[-1].name in in_excel or luck.random() < chance)  # noqa: E731
        monkeypatch.setattr(Path, name, refusing(getattr(Path, name), held))
    monkeypatch.setattr(
        Path, "open", refusing(Path.open, lambda x, mode="r", *_: x.name in in_excel and mode[0] != "r")
    )
    tune("study.toml", "held", trials=64, jobs=1, progress=progress)
    assert len(read_folder("held").trials()) == 64
    in_excel.update({"trials.csv", "test.csv", "report.html", "leader.toml", "progress.json", "resolved.toml"})
    assert tune("study.toml", "held", trials=96, jobs=1).summary.trials == 96
    assert (here / "held/new-test.csv").read_bytes() == (here / "free/test.csv").read_bytes()
    in_excel.clear()
    tune("study.toml", "held", trials=96, jobs=1)
    for name in ("best.toml", "trials.csv"):
        assert (here / "held" / name).read_bytes() == (here / "free" / name).read_bytes()


def test_a_time_limit_shrinks_the_later_stages_and_the_command_repeats_them(here):
    edit("study.toml", "trials = 200", "validation_games = 90_000\ntest_games = 90_000")
    stages = {}

    def note(now):
        stages[now.stage] = now.seconds_left
        deadline = time.monotonic() + 10
        while now.stage == "Testing" and getattr(read_beat(here / "short"), "stage", "") != "Testing":
            assert time.monotonic() < deadline

    summary = tune("study.toml", "short", time=0.1, jobs=1, progress=note).summary
    assert max(summary.outcome.validation_games, summary.outcome.test_games) < 90_000
    assert all(left > 0 for stage, left in stages.items() if stage.split()[0] not in ("Starting", "Searching"))
    assert not (here / "short/progress.json").exists()
    run(*shlex.split(summary.command)[1:], "--out", "again", "--jobs", 1)
    assert (here / "again/best.toml").read_bytes() == (here / "short/best.toml").read_bytes()
    assert tune("short/rerun.toml", "rerun", jobs=1).summary.outcome == summary.outcome
    assert tune("study.toml", "asked", time=0.001, test_games=300, jobs=1).summary.outcome.test.cases == 300


@pytest.mark.parametrize("path", [r'"C:\Users\me\curve.toml"', r'"agents\curve.toml"', r'"agents\new.toml"'])
def test_a_backslash_in_double_quotes_is_explained(here, path):
    edit("study.toml", '"curve.toml"', path)
    with pytest.raises(InputError, match="write a path with forward slashes"):
        tune("study.toml", "out", jobs=1)


def test_a_windows_path_serves_on_any_system(here):
    edit("study.toml", '"curve.toml"', r"'.\curve.toml'")
    edit("study.toml", '"cost.py', json.dumps(".\\cost.py")[:-1])
    assert tune("study.toml", "out", trials=4, jobs=1).summary.trials == 4


@pytest.mark.parametrize("name", ["study.toml", "curve.toml", "cost.py"])
def test_a_file_from_powershell_says_how_to_save_it(here, name):
    (here / name).write_text((here / name).read_text(encoding="utf-8"), encoding="utf-16")
    with pytest.raises(InputError, match=rf"{name}.*UTF-16.*Out-File -Encoding utf8"):
        tune("study.toml", "out", jobs=1)


def test_a_printed_command_has_double_quotes_and_forward_slashes():
    printed = command_line("replay", PureWindowsPath(r"C:\my runs\a"), "--rival", "it's.py:A(b=1)", "--seed", 3)
    assert printed == """kessler-tuner replay "C:/my runs/a" --rival "it's.py:A(b=1)" --seed 3"""
    assert shlex.split(command_line("$(x) `y`"))[1] == "$(x) `y`"
