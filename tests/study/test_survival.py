import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from kessler_tuner import InputError, tune
from kessler_tuner.study.folder.contents import read_folder

pytestmark = pytest.mark.slow


def files(folder):
    return [Path(folder, name).read_bytes() for name in ("best.toml", "trials.csv")]


def interrupt_at(trials):
    def progress(now):
        if now.done >= trials:
            raise KeyboardInterrupt

    return progress


def test_a_killed_study_resumes_to_the_same_result(here):
    tune("study.toml", "whole", trials=1500, jobs=1)
    command = [sys.executable, "-m", "kessler_tuner", "tune", "study.toml", "--out=killed", "--trials=1500", "--jobs=1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        table = here / "killed/trials.csv"
        while process.poll() is None and not (table.exists() and table.stat().st_size > 5_000):
            time.sleep(0.005)
        process.kill()
    assert read_folder("killed").summary.outcome is None
    tune("study.toml", "killed", trials=1500, jobs=1)
    assert files("killed") == files("whole")


def test_torn_lines_and_stale_locks_lose_only_the_torn_trial(here, caplog):
    tune("study.toml", "whole", jobs=1)
    with pytest.raises(KeyboardInterrupt):
        tune("study.toml", "torn", jobs=1, progress=interrupt_at(64))
    for path in (here / "torn/journal.log", here / "torn/trials.csv"):
        path.write_bytes(path.read_bytes()[:-30])
    (here / "torn/.lock").touch()
    (here / "torn/journal.log.lock").touch()
    assert len(read_folder("torn").trials()) == 63
    with caplog.at_level("INFO", "kessler_tuner"):
        tune("study.toml", "torn", jobs=1)
    assert "Resuming after trial 63" in caplog.text
    assert files("torn") == files("whole")


def test_a_full_disk_stops_with_a_message_and_the_study_resumes(here):
    resource = pytest.importorskip("resource", reason="needs a limit on file size")
    tune("study.toml", "whole", jobs=1)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_disk(now):
        if now.stage == "Searching":
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))

    try:
        with pytest.raises(InputError, match=r"journal.log.*cannot be written"):
            tune("study.toml", "full", jobs=1, progress=fill_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    tune("study.toml", "full", jobs=1)
    assert files("full") == files("whole")


def test_a_dead_worker_changes_nothing(here):
    dying = f"""
import os, pathlib, signal
living = cost
def cost(rules, seed):
    mark = pathlib.Path({str(here / "died")!r})
    if os.getpid() != {os.getpid()} and not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGTERM)
    return living(rules, seed)
"""
    with (here / "cost.py").open("a", encoding="utf-8") as file:
        file.write(dying)
    tune("study.toml", "one", trials=48, jobs=1)
    tune("study.toml", "two", trials=48, jobs=2)
    assert (here / "died").exists()
    assert files("one") == files("two")


def test_a_folder_in_use_is_refused(here):
    def second_tune(now):
        with pytest.raises(InputError, match="Another tune is using this folder"):
            tune("study.toml", "out", jobs=1)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune("study.toml", "out", jobs=1, progress=second_tune)


@pytest.mark.parametrize(
    ("name", "old", "new", "reason"),
    [
        ("study.toml", "population = 16", "population = 8", "population was 16, and is now 8"),
        ("curve.toml", "medium = 50", "medium = 60", "a change in the agent"),
        ("cost.py", "70 +", "60 +", "a change in the cost"),
    ],
)
def test_a_changed_study_is_refused_and_loses_nothing(here, name, old, new, reason):
    tune("study.toml", "out", trials=32, jobs=1)
    before = files("out")
    (here / name).write_text((here / name).read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=reason):
        tune("study.toml", "out", trials=64, jobs=1)
    assert files("out") == before


@pytest.mark.parametrize("name", ["best.toml", "report.html", "errors.log", "closest.toml"])
def test_a_users_own_files_are_never_overwritten(here, name):
    (here / name).write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match=f"would overwrite the {name}"):
        tune("study.toml", ".", jobs=1)


def test_a_finished_study_without_its_journal_is_not_overwritten(here):
    tune("study.toml", "out", trials=32, jobs=1)
    before = files("out")
    (here / "out/journal.log").unlink()
    with pytest.raises(InputError, match="cannot resume"):
        tune("study.toml", "out", trials=16, seed=1, jobs=1)
    assert files("out") == before


@pytest.mark.parametrize(
    ("old", "new", "notice"),
    [
        (b"\n", b"\r\n", "Resuming after trial 32"),
        (b'"number":20,', b"\0\0", "damaged at trial 20"),
        (b"study_name", b"?", "damaged at trial 0"),
    ],
)
def test_a_journal_keeps_its_trials_through_windows_line_ends_and_names_any_damage(here, caplog, old, new, notice):
    tune("study.toml", "whole", trials=48, jobs=1)
    tune("study.toml", "out", trials=32, jobs=1)
    (here / "out/journal.log").write_bytes((here / "out/journal.log").read_bytes().replace(old, new))
    (here / "out/errors.log").write_bytes(b"\xff")
    with caplog.at_level("INFO", "kessler_tuner"):
        tune("study.toml", "out", trials=48, jobs=1)
    assert notice in caplog.text
    assert files("out") == files("whole")


@pytest.mark.parametrize(("text", "message"), [("study = 3", "study: This should"), ("format_version = 99", "Upgrade")])
def test_a_resolved_study_that_cannot_be_read_is_refused(here, text, message):
    tune("study.toml", "out", trials=4, jobs=1)
    (here / "out/resolved.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        tune("study.toml", "out", jobs=1)
