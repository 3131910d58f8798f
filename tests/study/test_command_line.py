"""The command line, as a newcomer meets it."""

import re
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from kessler_tuner import InputError, tune
from kessler_tuner.cli import app
from kessler_tuner.report.measures import Formats
from kessler_tuner.tasks.kessler.measures import MEASURES


def run(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False)


def test_the_version_is_the_packages():
    assert run("--version").output == f"kessler-tuner {version('kessler-tuner')}\n"


def test_the_terminal_words_a_result_as_the_report_does(here):
    printed = run("tune", "study.toml", "--out=out", "--trials=48", "--jobs=1").stdout
    score = tune("study.toml", "out", trials=48, jobs=1).summary.outcome.test.figures[0]
    [row] = [
        line.split() for line in printed.splitlines() if line.strip().startswith(Formats(MEASURES).title_of("score"))
    ]
    assert row[2:4] == [
        Formats(MEASURES).amount(each.mean, "score").replace("−", "-") for each in (score.before, score.after)
    ]
    assert "worth is the score lost" in printed and "Score = − 1 × cost" in printed


def test_a_single_game_is_compared_without_an_interval(here):
    printed = run("evaluate", "paper", "marksman", "--scenarios=solo.json", "--games=1", "--jobs=1").stdout
    assert "no interval" in printed and "1 game for each agent" in printed


def test_what_is_not_a_study_is_named_for_what_it_is(here):
    tune("study.toml", "out", trials=4, jobs=1)
    hints = {
        "out": "tune out/rerun.toml --out out",
        "out/resolved.toml": "tune out/rerun.toml --out out",
        "curve.toml": 'agent = "curve.toml"',
        "marksman": "init marksman",
        "nothing": "no such study file",
    }
    for study, hint in hints.items():
        with pytest.raises(InputError, match=re.escape(hint)):
            tune(study)


def test_init_does_not_take_a_built_in_name_for_the_folder(here):
    with pytest.raises(InputError, match="init paper my-study"):
        run("init", "paper")
    assert not (here / "paper").exists()
    assert run("init", "./paper").exit_code == 0
