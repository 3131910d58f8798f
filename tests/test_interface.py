"""The package's public names, and what each command imports."""

import pickle
import subprocess
import sys

import pytest

import kessler_tuner

SLOW = {"numba", "optuna", "pandas", "plotly", "scipy"}


def test_every_public_name_is_a_function_or_a_class_that_can_be_sent_to_a_worker():
    for name in kessler_tuner.__all__:
        found = getattr(kessler_tuner, name)
        assert found.__name__ == name and pickle.loads(pickle.dumps(found)) is found


def test_report_stays_the_function_when_its_package_is_imported_first():
    code = "import kessler_tuner.report.measures\nfrom kessler_tuner import report\nassert callable(report)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("line", "unneeded"),
    [
        ("--version", {*SLOW, "numpy", "rich"}),
        ("tune -h", {*SLOW, "numpy"}),
        ("infer pass-sugeno dc1=0 dc2=0", SLOW),
        ("show paper", SLOW),
        ("init paper copy", SLOW),
        ("export paper --format controller --out paper.py", SLOW),
        ("evaluate paper --games 1", {"optuna", "pandas", "plotly"}),
    ],
)
def test_a_command_imports_no_slow_library_that_it_does_not_need(line, unneeded, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "kessler_tuner", *line.split()]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True).stderr
    imported = {each.rpartition("|")[2].strip() for each in log.splitlines()}
    assert "typer" in imported and not imported & unneeded
