import shutil
import socket
from importlib.metadata import version
from pathlib import PureWindowsPath

import pytest

from kessler_tuner import InputError, init, tune
from kessler_tuner.runtime import cluster as cluster_module
from kessler_tuner.runtime.dependencies import needed_files
from kessler_tuner.runtime.user_code import user_file
from kessler_tuner.runtime.workers import Workers

distributed = pytest.importorskip("distributed", reason="needs the dask extra")

STUDY = {"scenarios": "solo.json", "population": 8, "trials": 48, "games": 4, "validation_games": 16}

pytestmark = pytest.mark.slow


def loopback_cluster(workers, processes):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=processes,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )


def test_a_study_of_own_code_that_loses_a_worker_gives_the_local_result(here):
    init("starter", "pilot")
    study = STUDY | {"agent": "starter/agent.toml"}
    tune(study, "local", jobs=1)
    with loopback_cluster(2, processes=True) as cluster:
        victim = cluster.workers[0].process.process._process

        def kill_half_way(now):
            if now.done == 24:
                victim.kill()

        tune(study, "dask", dask=cluster.scheduler_address, progress=kill_half_way)
        assert not victim.is_alive()
    for name in ("best.toml", "trials.csv"):
        assert (here / "dask" / name).read_bytes() == (here / "local" / name).read_bytes()


def test_a_worker_with_another_version_is_named(monkeypatch):
    monkeypatch.setattr(cluster_module, "installation", lambda: "kessler-tuner 9.9")
    with loopback_cluster(1, processes=True) as cluster, Workers(1, cluster.scheduler_address) as workers:
        with pytest.raises(InputError, match=rf"worker tcp://127.0.0.1.* has kessler-tuner {version('kessler-tuner')}"):
            workers.map(abs, [1], abs)
        cluster.close()
        with pytest.raises(InputError, match="The cluster failed"):
            workers.blocks(1, 1)


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            Workers(1, f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_more_cores_than_trials_still_all_get_work():
    with Workers(8) as workers:
        blocks = workers.blocks(2, 40)
    cells = [(row, column) for rows, columns in blocks for row in range(2)[rows] for column in range(40)[columns]]
    assert len(blocks) >= 8
    assert sorted(cells) == [(row, column) for row in range(2) for column in range(40)]


def test_a_users_files_reach_a_worker_that_lacks_them(tmp_path):
    texts = {"main.py": "def answer():\n    from helper import TEXT\n    return TEXT", "data.txt": "42"}
    for name, text in (texts | {"helper.py": "TEXT = open('data.txt').read()"}).items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    def answer(path):
        file = user_file(path)
        return file.call(file.module.answer, 10)

    with loopback_cluster(1, processes=True) as cluster, Workers(1, cluster.scheduler_address) as workers:
        needed_files(user_file(tmp_path / "main.py"), [tmp_path / "data.txt"])
        workers.cluster.upload_files()
        shutil.rmtree(tmp_path)
        assert workers.map(answer, [tmp_path / "main.py"], print) == ["42"]


def test_a_windows_path_reaches_a_worker_as_the_path_of_its_copy(tmp_path):
    (copy := tmp_path / "Users" / "me" / "controller.py").parent.mkdir(parents=True)
    copy.touch()
    sent = cluster_module.portable([PureWindowsPath(r"C:\Users\me\controller.py")])
    assert b"WindowsPath" not in sent and cluster_module.arrived(sent, tmp_path) == [copy]
