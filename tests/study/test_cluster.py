import pickle
import socket
from importlib.metadata import version
from pathlib import Path, PureWindowsPath

import pytest

from kessler_tuner import InputError, init, tune
from kessler_tuner.runtime import cluster as cluster_module
from kessler_tuner.runtime.parcels import pack, unpack
from kessler_tuner.runtime.user_code import UserFile
from kessler_tuner.runtime.workers import Workers

distributed = pytest.importorskip("distributed", reason="needs the dask extra")

STUDY = {"scenarios": "solo.json", "population": 8, "trials": 48, "games": 4, "validation_games": 16}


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


def test_a_users_files_run_on_a_machine_that_lacks_them(tmp_path):
    (tmp_path / "main.py").write_text("from helper import ANSWER", encoding="utf-8")
    (tmp_path / "helper.py").write_text("ANSWER = 42", encoding="utf-8")
    parcel = pack(UserFile(tmp_path / "main.py"))
    for path in tmp_path.glob("*.py"):
        path.unlink()
    assert UserFile(unpack(parcel)).module.ANSWER == 42


def test_a_windows_path_reaches_a_worker_as_a_path_of_its_own_system():
    path = PureWindowsPath(r"C:\Users\me\controller.py")
    sent = cluster_module.portable({path: [path]})
    assert b"WindowsPath" not in sent
    assert pickle.loads(sent) == {Path("C:/Users/me/controller.py"): [Path("C:/Users/me/controller.py")]}
