"""The command line, as a newcomer meets it."""

import math
import re
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from kessler_tuner import InputError, tune
from kessler_tuner.cli import app
from kessler_tuner.study.digits import written


def run(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False)


def test_the_version_is_the_packages():
    assert run("--version").output == f"kessler-tuner {version('kessler-tuner')}\n"


def test_tune_leads_with_the_verdict_in_the_measures_own_units_and_show_has_the_rest(here):
    printed = run("tune", "study.toml", "--out=out", "--trials=48", "--jobs=1").stdout
    result = tune("study.toml", "out", trials=48, jobs=1)
    [row] = [line.split() for line in printed.splitlines() if line.startswith("cost (")]
    before, after, change, low, _, high = row[-6:]
    figures = f"from {before} to {after}, a change of {change} (95% interval {low} to {high})"
    assert printed.startswith("Tuning helped") and f"cost went {figures}" in printed.splitlines()[0]
    assert "score" not in printed.lower() and "IF " not in printed and len(printed.splitlines()) < 20
    assert figures in repr(result) and figures in (here / "out" / "report.html").read_text(encoding="utf-8")
    shown = run("show", "out").stdout
    assert figures in shown and "IF " in shown and "the score that is lost" in shown


@pytest.mark.parametrize(
    ("figure", "texts"),
    [
        ((45.31, 38.42, 52.24), ("45", "38 to 52")),
        ((-0.1953, -0.2961, -0.1062), ("-0.20", "-0.30 to -0.11")),
        ((63.3, 51.2, 75.4), ("63", "51 to 75")),
        ((13482.0, 13229.0, 13736.0), ("13,480", "13,230 to 13,740")),
        ((7.3, 0.012, 14.6), ("7", "0.01 to 15")),
        ((-0.2, -4.4, 3.9), ("0", "-4 to 4")),
        ((0.3, 0.3 - 1e-16, 0.3 + 1e-16), ("0.3000000", "0.3000000 to 0.3000000")),
        ((2.4e-11, 1.4e-11, 3.6e-11), ("2e-11", "1e-11 to 4e-11")),
        ((9.0, 9.0, 9.0), ("9", "")),
        ((12.34567, 12.34567, 12.34567), ("12.35", "")),
        ((12.34567, None, None), ("12.3", "")),
        ((-math.inf, None, None), ("-∞", "")),
    ],
)
def test_a_figure_has_the_digits_that_its_interval_supports(figure, texts):
    assert written(*figure) == texts


def test_a_single_game_is_compared_without_an_interval(here):
    printed = run("evaluate", "paper", "marksman", "--scenarios=solo.json", "--games=1", "--jobs=1").stdout
    assert "no interval" in printed and "1 game for each agent" in printed


def test_what_is_not_a_study_is_named_for_what_it_is(here):
    tune("study.toml", "out", trials=4, jobs=1)
    hints = {
        "out": "tune out/rerun.toml --out out",
        "out/resolved.toml": "tune out/rerun.toml --out out",
        "curve.toml": 'agent = "curve.toml"',
        "rammer": "init rammer",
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
